package importer

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestManySmallTables(t *testing.T) {
	const tables = tablesPerStatement + 3
	var sql strings.Builder
	for i := range tables { // each has its own columns, and every seventh a value that widens one
		fmt.Fprintf(&sql, "CREATE TABLE t%d (id INT PRIMARY KEY, flag%[1]d TINYINT(1)); INSERT INTO t%[1]d VALUES (%[1]d, %d);", i, 1+i%7/6)
	}
	f := newFixture(t, sql.String())
	f.reading = func() { f.Exec(t, "UPDATE t9 SET id = 0") }
	f.mustRun(Options{})
	for i := range tables {
		if got, want := f.rows(fmt.Sprint("t", i)), fmt.Sprintf("[%d|%s]", i, []string{"true", "2"}[i%7/6]); fmt.Sprint(got) != want {
			t.Errorf("t%d holds %s, want %s", i, got, want)
		}
	}
	for table, ddl := range map[string]string{"t20": "DROP TABLE t20", "t30": "TRUNCATE t30"} {
		f.reading = func() { f.Exec(t, ddl) }
		if _, err := f.run(Options{}); !errors.Is(err, errAltered) || !strings.HasPrefix(err.Error(), table+": ") {
			t.Errorf("%s: got %v", ddl, err)
		}
	}
}
