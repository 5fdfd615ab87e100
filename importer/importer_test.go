package importer

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/testdb"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

// fixture is a database, an account and a warehouse.
type fixture struct {
	*testdb.Database
	t              *testing.T
	dir            string
	user, password string

	mu    sync.Mutex
	notes []string
	// reading runs when the snapshot has begun, and statement before each split.
	reading   func()
	statement func(string)
}

func newFixture(t *testing.T, sql string) *fixture { return newFixtureOn(t, testdb.Shared(t), sql) }

func newFixtureOn(t *testing.T, server *testdb.Server, sql string) *fixture {
	t.Helper()
	f := &fixture{Database: server.NewDatabase(t), t: t, dir: filepath.Join(t.TempDir(), "warehouse"), user: "root"}
	f.Exec(t, sql)
	return f
}

func (f *fixture) Note(line string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.notes = append(f.notes, line)
}

func (f *fixture) Detail(line string) {
	if f.statement != nil {
		f.statement(line)
	}
}

func (f *fixture) Reading([]*Progress, int) {
	if f.reading != nil {
		f.reading()
	}
}

func (f *fixture) noted(part string) bool {
	return slices.ContainsFunc(f.notes, func(line string) bool { return strings.Contains(line, part) })
}

// run imports into the warehouse, by default every table, as text, on four readers.
func (f *fixture) run(o Options) (*Report, error) {
	config, err := mysqldb.ParseURL(f.URL()+"?useSSL=false", nil)
	if err != nil {
		return nil, err
	}
	config.User, config.Password = f.user, f.password
	db, err := mysqldb.Open(config)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	o.Observer, o.Existing, f.notes = f, max(o.Existing, Replace), nil
	if o.TargetDir == "" {
		o.WarehouseDir = f.dir
	}
	if o.Readers == 0 {
		o.Readers = 4
	}
	if o.FS == nil {
		o.FS = storage.Local{}
	}
	if o.Layout.Format == "" {
		o.Layout = schema.Layout{Format: schema.Text, Dialect: schema.ImportDialect()}
	}
	return Run(f.t.Context(), db, o)
}

func (f *fixture) mustRun(o Options) *Report {
	f.t.Helper()
	report, err := f.run(o)
	if err != nil {
		f.t.Fatal(err)
	}
	return report
}

// rows returns a published table's rows, sorted, each as its values with bars between.
func (f *fixture) rows(table string) []string {
	f.t.Helper()
	dir := filepath.Join(f.dir, table)
	m, err := warehouse.ReadManifest(storage.Local{}, dir)
	if err != nil || m == nil {
		f.t.Fatalf("no manifest in %s: %v", dir, err)
	}
	names, err := warehouse.DataFiles(storage.Local{}, dir)
	if err != nil || len(names) != len(m.Parts) {
		f.t.Fatalf("%s holds %q, and its manifest %v: %v", dir, names, m.Parts, err)
	}
	var rows []string
	for _, name := range names {
		r := &run{Options: Options{FS: storage.Local{}}}
		err := r.scan(context.Background(), filepath.Join(dir, name), m.Columns, m.Layout, func(b *batch.Batch) error {
			for i := range b.Rows {
				values := make([]string, len(b.Columns))
				for c := range b.Columns {
					if values[c] = "NULL"; !b.Columns[c].Nulls[i] {
						values[c] = string(format.Spell(nil, &b.Columns[c], i))
					}
				}
				rows = append(rows, strings.Join(values, "|"))
			}
			return nil
		})
		if err != nil {
			f.t.Fatal(err)
		}
	}
	slices.Sort(rows)
	return rows
}

// sequence returns SQL for a derived table whose column n runs from 1 to count.
func sequence(count int) string {
	return fmt.Sprintf("(WITH RECURSIVE s(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 499) "+
		"SELECT a.i * 500 + b.i + 1 AS n FROM s a, s b WHERE a.i <= %[1]d DIV 500 AND a.i * 500 + b.i < %[1]d) AS numbers", count)
}

func TestComputedBitsKeepTheirValue(t *testing.T) {
	const computed = "SELECT COALESCE(b, b) AS b, IF(f, f, f) AS f, (SELECT MAX(b) FROM t) AS m FROM t"
	f := newFixture(t, "CREATE TABLE t (b BIT(7), f BIT(1)); INSERT INTO t VALUES (5, 1); CREATE VIEW v AS "+computed)
	f.mustRun(Options{Table: "v"})
	f.mustRun(Options{Query: computed, TargetDir: f.dir + "/q"})
	if got := fmt.Sprint(f.rows("v"), f.rows("q")); got != "[5|true|5] [5|true|5]" {
		t.Errorf("got %s", got)
	}
}
