//go:build spark

package spark

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/testdb"
	"github.com/sqimport/sqimport/internal/testdb/tool"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

func runHQL(t *testing.T, binary, dir, script string, flags ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(binary, append([]string{"run-hql", "--warehouse-dir", dir, "-e", script}, flags...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "TZ=UTC"), &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return string(out)
}

// readWithHQL reads a warehouse as read.py does, but through run-hql.
func readWithHQL(t *testing.T, binary, dir string) reading {
	tables := catalog.Open(storage.Local{}, dir)
	names, err := tables.Tables("")
	check(t, err)
	got, script := reading{Tables: map[string]sparkTable{}}, ""
	for _, name := range names {
		e, err := tables.Lookup("", name)
		check(t, err)
		var table sparkTable
		var values []string
		for _, c := range e.Table.Columns {
			table.Names, table.Types = append(table.Names, c.Name), append(table.Types, c.Type.String())
			if value := schema.QuoteName(c.Name); c.Type.Kind == schema.Binary {
				values = append(values, "hex("+value+")")
			} else if c.Type.Kind == schema.Boolean {
				values = append(values, "lower(CAST("+value+" AS STRING))")
			} else {
				values = append(values, "CAST("+value+" AS STRING)")
			}
		}
		got.Tables[name] = table
		script += fmt.Sprintf("SELECT '%s' AS name, array(%s) AS cells FROM `%[1]s`;\n", name, strings.Join(values, ", "))
	}
	for line := range strings.Lines(runHQL(t, binary, dir, script, "--output-format", "json")) {
		var row struct {
			Name  string
			Cells []*string
		}
		check(t, json.Unmarshal([]byte(line), &row))
		table := got.Tables[row.Name]
		table.Rows = append(table.Rows, row.Cells)
		got.Tables[row.Name] = table
	}
	return got
}

// Both engines fill a table in each format from these rows, and each reads the other's.
const (
	exchangedColumns = `(n INT, big BIGINT, yes BOOLEAN, f FLOAT, x DOUBLE, d DECIMAL(22,3), s STRING, b BINARY, day DATE, at TIMESTAMP,
		list ARRAY<INT>, pairs MAP<STRING,ARRAY<STRING>>, people ARRAY<STRUCT<name:STRING,age:INT>>)`
	exchangedRows = `SELECT 1, -9007199254740993, true, CAST(1.5 AS FLOAT), CAST(0.1 AS DOUBLE), CAST('-1234567890123456789.125' AS DECIMAL(22,3)), 'né 注', unhex('41FF00'),
		DATE '1999-12-31', TIMESTAMP '2024-02-29 23:59:59.125', array(1, NULL, 3), map('k', array('a', 'b')), array(named_struct('name', 'Ada', 'age', 36))
		UNION ALL SELECT 2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL`
	exchangedText = "1\t-9007199254740993\ttrue\t1.5\t0.1\t-1234567890123456789.125\tné 注\tA\ufffd\x00\t1999-12-31\t2024-02-29 23:59:59.125\t" +
		`[1,null,3]` + "\t" + `{"k":["a","b"]}` + "\t" + `[{"name":"Ada","age":36}]` + "\n2\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\n"
)

var exchangedFormats = []string{"textfile", "parquet", "orc", "avro"}

// prepareExchange writes our tables in dir, and the script with which Spark declares them and writes its own.
func prepareExchange(t *testing.T, binary, dir string) {
	script := ""
	for _, f := range exchangedFormats {
		runHQL(t, binary, dir, fmt.Sprintf("CREATE TABLE ours_%s %s STORED AS %[1]s; INSERT INTO ours_%[1]s %[3]s", f, exchangedColumns, exchangedRows))
		e, err := catalog.Open(storage.Local{}, dir).Lookup("", "ours_"+f)
		check(t, err)
		theirs := fmt.Sprintf("CREATE EXTERNAL TABLE theirs_%s %s STORED AS %[1]s LOCATION '%[3]s-%[1]s';\n", f, exchangedColumns, dir)
		runHQL(t, binary, dir, theirs)
		script += warehouse.ClusterDDL(e.Table, e.Dir) + theirs + fmt.Sprintf("INSERT INTO theirs_%s %s;\n", f, exchangedRows)
	}
	check(t, os.WriteFile(filepath.Join(dir, warehouse.IndexFile), []byte(script), 0o666))
}

func compareExchange(t *testing.T, binary, dir string) {
	got := readBySpark(t, dir)
	for _, f := range exchangedFormats {
		ours, theirs := got.Tables["ours_"+f], got.Tables["theirs_"+f]
		for _, table := range []sparkTable{ours, theirs} {
			if len(table.Rows) == 2 && *table.Rows[0][0] == "2" {
				table.Rows[0], table.Rows[1] = table.Rows[1], table.Rows[0]
			}
		}
		if len(ours.Rows) != 2 || !reflect.DeepEqual(ours, theirs) {
			a, _ := json.Marshal(ours)
			b, _ := json.Marshal(theirs)
			t.Errorf("Spark reads our %s as\n%s\nand its own as\n%s", f, a, b)
		}
		if text := runHQL(t, binary, dir, "SELECT * FROM theirs_"+f+" ORDER BY n"); text != exchangedText {
			t.Errorf("we read Spark's %s as\n%q, want\n%q", f, text, exchangedText)
		}
	}
}

// TestRunHQLReadsLogicalAvro stands apart because Spark would move early dates in such files, so the import declares no table that has one.
func TestRunHQLReadsLogicalAvro(t *testing.T) {
	server, work := testdb.Private(t), t.TempDir()
	check(t, server.LoadScript("", "CREATE DATABASE types CHARACTER SET utf8mb4;"))
	check(t, server.LoadFile("types", "../../testdata/types.sql"))
	binary, dir := filepath.Join(work, "sqimport"), filepath.Join(work, "warehouse")
	check(t, tool.Run(exec.Command("go", "build", "-o", binary, "../../cmd/sqimport")))
	check(t, tool.Run(exec.Command(binary, "import-all-tables", "--connect", "jdbc:mysql://"+server.Addr+"/types", "--username", "root",
		"--warehouse-dir", dir, "--as-avrodatafile", "--avro-logical-types")))
	entries, err := warehouse.Entries(storage.Local{}, dir)
	check(t, err)
	for _, e := range entries {
		if m := e.Manifest; m.Table == nil {
			m.Table, err = writer.Declare(&schema.Table{Name: filepath.Base(e.Dir), External: true, Columns: m.Columns, Layout: m.Layout})
			check(t, err)
			check(t, warehouse.WriteManifest(storage.Local{}, e.Dir, m))
			runHQL(t, binary, dir, m.Table.DDL(false))
		}
	}
	db := server.Open("types")
	defer db.Close() //nolint:errcheck // only read
	compareWarehouse(t, db, dir, readWithHQL(t, binary, dir))
}
