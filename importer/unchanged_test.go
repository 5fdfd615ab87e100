package importer

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sqimport/sqimport/internal/testdb"
)

// TestChangesOfDefinition has its own server, as a RENAME TABLE is suspect to every import on one.
func TestChangesOfDefinition(t *testing.T) {
	server := testdb.Private(t)
	t.Run("DDLAfterTheSnapshotGivesOldRowsOrAnError", func(t *testing.T) { ddlAfterTheSnapshotGivesOldRowsOrAnError(t, server) })
	t.Run("ASwapForATwinOfTheSameSecondIsCaught", func(t *testing.T) { aSwapForATwinOfTheSameSecondIsCaught(t, server) })
	t.Run("ARenameElsewhereFailsNoIdleTable", func(t *testing.T) { aRenameElsewhereFailsNoIdleTable(t, server) })
	t.Run("AnotherTablesReplacementFailsNoImport", func(t *testing.T) { anotherTablesReplacementFailsNoImport(t, server) })
}

func ddlAfterTheSnapshotGivesOldRowsOrAnError(t *testing.T, server *testdb.Server) {
	for _, ddl := range []string{
		"TRUNCATE t", "DROP TABLE t", "DROP TABLE t; CREATE TABLE t (id INT PRIMARY KEY, v INT)", "ALTER TABLE t DROP v", "ALTER TABLE t MODIFY v TEXT",
		"ALTER TABLE t ADD w INT FIRST", "OPTIMIZE TABLE t", "ALTER TABLE t DROP v, ADD v INT", "RENAME TABLE t TO old, other TO t",
		"RENAME TABLE t TO old, other TO t, old TO other", "RENAME TABLE t TO old, other TO t; DROP TABLE old",
		"ALTER TABLE t DROP PARTITION low", "ALTER TABLE t TRUNCATE PARTITION low", "ALTER TABLE t EXCHANGE PARTITION low WITH TABLE other",
	} {
		partitions := ""
		if strings.Contains(ddl, "PARTITION") {
			partitions = "PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (2), PARTITION high VALUES LESS THAN MAXVALUE)"
		}
		f := newFixtureOn(t, server, "CREATE TABLE other (id INT PRIMARY KEY, v INT); INSERT INTO other VALUES (0, 0); CREATE TABLE t (id INT PRIMARY KEY, v INT) "+partitions+"; INSERT INTO t VALUES (1, 1), (2, 2)")
		if strings.Contains(ddl, "ADD v") { // only its time, in whole seconds, tells this definition from the old one
			time.Sleep(time.Second)
		}
		f.reading = func() { f.Exec(t, ddl) }
		_, err := f.run(Options{Table: "t"})
		if _, missing := os.Stat(f.dir); err != nil && (!errors.Is(err, errAltered) && !errors.Is(err, errMaybeSwapped) || missing == nil) {
			t.Errorf("%s: %v, and the warehouse: %v", ddl, err, missing)
		} else if err == nil && strings.Join(f.rows("t"), " ") != "1|1 2|2" {
			t.Errorf("%s: published %q", ddl, f.rows("t"))
		}
	}
}

func aSwapForATwinOfTheSameSecondIsCaught(t *testing.T, server *testdb.Server) {
	for _, ddl := range []string{"RENAME TABLE t TO old, twin TO t, old TO twin", "RENAME TABLE t TO old, twin TO t; DROP TABLE old"} {
		f := newFixtureOn(t, server, "CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE twin LIKE t; INSERT INTO t VALUES (1); INSERT INTO twin VALUES (2)")
		f.reading = func() { f.Exec(t, ddl) }
		if _, err := f.run(Options{Table: "t"}); !errors.Is(err, errAltered) && !errors.Is(err, errMaybeSwapped) {
			t.Errorf("%s: got %v", ddl, err)
		}
	}
}

func aRenameElsewhereFailsNoIdleTable(t *testing.T, server *testdb.Server) {
	f, other := newFixtureOn(t, server, bank()), newFixtureOn(t, server, "CREATE TABLE x (id INT)")
	f.reading = func() { other.Exec(t, "RENAME TABLE x TO y") }
	if f.mustRun(Options{}); f.total("a", "b") != 100*accounts {
		t.Errorf("a total of %d", f.total("a", "b"))
	}
}

func anotherTablesReplacementFailsNoImport(t *testing.T, server *testdb.Server) {
	f := newFixtureOn(t, server, "CREATE TABLE t SELECT 1 AS id; DO SLEEP(1.2); CREATE TABLE x (id INT); CREATE TABLE x_new LIKE x")
	f.reading = func() { f.Exec(t, "INSERT INTO t VALUES (2); RENAME TABLE x TO x_old, x_new TO x; DROP TABLE x_old") }
	if f.mustRun(Options{Table: "t"}); fmt.Sprint(f.rows("t")) != "[1]" {
		t.Errorf("got %q", f.rows("t"))
	}
}
