//go:build spark

// Package spark checks the promise that Spark, running the generated DDL unchanged, and run-hql read every value
// that MySQL held, and that each reads the tables that the other writes.
package spark

import (
	"database/sql"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/testdb"
	"github.com/sqimport/sqimport/internal/testdb/tool"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// sakilaVariable names MySQL's Sakila sample database as one SQL file, which may be gzipped.
const sakilaVariable = "SQIMPORT_TEST_SAKILA"

type layout struct{ name, flags string }

// layouts lacks zstd text, which Hadoop reads only through a native library that pyspark does not have.
var layouts = []layout{
	{"text", ""},
	{"text-gzip", "--compression-codec gzip"},
	{"text-snappy", "--compression-codec snappy"},
	{"parquet-snappy", "--as-parquetfile"},
	{"parquet-gzip", "--as-parquetfile --compression-codec gzip"},
	{"parquet-zstd", "--as-parquetfile --compression-codec zstd"},
	{"avro", "--as-avrodatafile"},
}

// rarerLayouts are tried on the table of types alone.
var rarerLayouts = []layout{
	{"text-bzip2", "--compression-codec bzip2"},
	{"text-deflate", "--compression-codec deflate"},
	{"text-lz4", "--compression-codec lz4"},
	{"orc", "--as-orcfile"},
	{"orc-zstd", "--as-orcfile --compression-codec zstd"},
	{"parquet-int64", "--as-parquetfile --parquet-int64-timestamps --compression-codec none"},
	{"avro-decimals-snappy", "-D sqoop.avro.logical_types.decimal.enable=true --as-avrodatafile --compression-codec snappy"},
}

// reading is what read.py writes for a warehouse.
type reading struct {
	Errors []string
	Tables map[string]sparkTable
}

type sparkTable struct {
	Error        string
	Names, Types []string
	Rows         [][]*string
}

func TestSparkReadsWhatMySQLHolds(t *testing.T) {
	server, work := testdb.Private(t), t.TempDir()
	databases := map[string][]layout{"types": slices.Concat(layouts, rarerLayouts)}
	check(t, server.LoadScript("", "CREATE DATABASE types CHARACTER SET utf8mb4;"))
	check(t, server.LoadFile("types", "../../testdata/types.sql"))
	if path := os.Getenv(sakilaVariable); path != "" {
		check(t, server.LoadFile("", path))
		databases["sakila"] = layouts
	}

	binary := filepath.Join(work, "sqimport")
	check(t, tool.Run(exec.Command("go", "build", "-o", binary, "../../cmd/sqimport")))
	var dirs []string
	for database, layouts := range databases {
		for _, l := range layouts {
			dir := filepath.Join(work, database+"-"+l.name)
			args := []string{"import-all-tables", "--connect", "jdbc:mysql://" + server.Addr + "/" + database, "--username", "root", "--warehouse-dir", dir, "-m", "4"}
			check(t, tool.Run(exec.Command(binary, append(args, strings.Fields(l.flags)...)...)))
			dirs = append(dirs, dir)
		}
	}
	exchange := filepath.Join(work, "exchange")
	prepareExchange(t, binary, exchange)
	runSpark(t, work, append(dirs, exchange))
	t.Run("exchange", func(t *testing.T) { compareExchange(t, binary, exchange) })

	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			database, _, _ := strings.Cut(filepath.Base(dir), "-")
			db := server.Open(database)
			defer db.Close() //nolint:errcheck // only read
			compareWarehouse(t, db, dir, readBySpark(t, dir))
			t.Run("run-hql", func(t *testing.T) { compareWarehouse(t, db, dir, readWithHQL(t, binary, dir)) })
		})
	}
}

func runSpark(t *testing.T, work string, dirs []string) {
	prefix, err := tool.Conda("spark-4.1", "pyspark=4.1", "openjdk=17")
	check(t, err)
	script, err := filepath.Abs("read.py")
	check(t, err)
	python := filepath.Join(prefix, "bin", "python")
	cmd := exec.CommandContext(t.Context(), python, append([]string{script}, dirs...)...)
	cmd.Dir = work
	cmd.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=C.UTF-8", "SPARK_LOCAL_IP=127.0.0.1", "PYSPARK_PYTHON="+python,
		"JAVA_HOME="+filepath.Join(prefix, "lib", "jvm"), "PATH="+filepath.Dir(python)+":"+os.Getenv("PATH"))
	check(t, tool.Run(cmd))
}

func readBySpark(t *testing.T, dir string) (got reading) {
	data, err := os.ReadFile(dir + ".json")
	check(t, err)
	check(t, json.Unmarshal(data, &got))
	for _, message := range got.Errors {
		t.Errorf("Spark refused the DDL:\n%s", message)
	}
	return got
}

func compareWarehouse(t *testing.T, db *sql.DB, dir string, got reading) {
	entries, err := warehouse.Entries(storage.Local{}, dir)
	check(t, err)
	manifests := map[string]*warehouse.Manifest{}
	for _, e := range entries {
		check(t, e.Err)
		manifests[e.Manifest.Source.Table] = e.Manifest
	}
	for _, row := range query(t, db, "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()") {
		name := *row[0]
		m := manifests[name]
		if m == nil || m.Table == nil {
			t.Errorf("%s has no manifest or no DDL: %+v", name, m)
			continue
		}
		table, ok := got.Tables[strings.ToLower(m.Table.Name)]
		if !ok || table.Error != "" {
			t.Errorf("Spark cannot read %s: %s", name, table.Error)
			continue
		}
		compareTable(t, db, name, m, table)
	}
}

// compareTable takes the columns and their types from MySQL, and from the manifest only their names in Hive.
func compareTable(t *testing.T, db *sql.DB, name string, m *warehouse.Manifest, table sparkTable) {
	columns := query(t, db, "SELECT column_name, data_type FROM information_schema.columns WHERE table_schema = DATABASE() "+
		"AND CAST(table_name AS BINARY) = ? ORDER BY ordinal_position", name)
	if len(columns) != len(table.Names) {
		t.Errorf("%s has %d columns, but Spark sees %q", name, len(columns), table.Names)
		return
	}
	list := make([]string, len(columns))
	for i, c := range columns {
		if list[i] = mysqldb.QuoteName(*c[0]); m.Columns[i].Source.Name != *c[0] || !strings.EqualFold(m.Table.Columns[i].Name, table.Names[i]) {
			t.Errorf("%s.%s is %s in Spark, but the manifest maps %s to %s", name, *c[0], table.Names[i], m.Columns[i].Source.Name, m.Table.Columns[i].Name)
		}
	}
	spell := func(rows [][]*string, value func(sqlType, sparkType, text string) string) []string {
		lines := make([]string, len(rows))
		for r, row := range rows {
			for i, v := range row {
				text := null
				if v != nil {
					text = value(*columns[i][1], table.Types[i], *v)
				}
				lines[r] += *columns[i][0] + "=" + text + "\n"
			}
		}
		slices.Sort(lines)
		return lines
	}
	want := spell(query(t, db, "SELECT "+strings.Join(list, ", ")+" FROM "+mysqldb.QuoteName(name)), fromMySQL)
	got := spell(table.Rows, fromSpark)
	if len(got) != len(want) {
		t.Errorf("%s has %d rows, but Spark reads %d", name, len(want), len(got))
		return
	}
	differences := 0
	for r := range want {
		wantFields, gotFields := strings.Split(want[r], "\n"), strings.Split(got[r], "\n")
		for i := range wantFields {
			if wantFields[i] != gotFields[i] && differences < 10 {
				differences++
				t.Errorf("%s, row with %s: MySQL has %.200s, and the reader gives %.200s", name, wantFields[0], wantFields[i], gotFields[i])
			}
		}
	}
}

// query reads through the driver's binary protocol, which keeps FLOAT exact.
func query(t *testing.T, db *sql.DB, text string, args ...any) (result [][]*string) {
	statement, err := db.Prepare(text)
	check(t, err)
	defer statement.Close() //nolint:errcheck // only read
	rows, err := statement.Query(args...)
	check(t, err)
	names, err := rows.Columns()
	check(t, err)
	for rows.Next() {
		row, targets := make([]*string, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		check(t, rows.Scan(targets...))
		result = append(result, row)
	}
	check(t, rows.Err())
	return result
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
