package loader

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/testdb"
	"github.com/sqimport/sqimport/loader/delimited"
)

// server is this package's own, since the tests switch local_infile.
var server *testdb.Server

func TestMain(m *testing.M) {
	m.Run()
	if server != nil {
		if err := server.Stop(); err != nil {
			panic(err)
		}
	}
}

func newDatabase(t *testing.T) *testdb.Database {
	if server == nil {
		var err error
		server, err = testdb.Start(testdb.Options{Args: []string{"--max-allowed-packet=4M"}})
		check(t, err)
	}
	return server.NewDatabase(t)
}

// onBothPaths runs a test with LOAD DATA LOCAL allowed, and with it refused.
func onBothPaths(t *testing.T, test func(t *testing.T, d *testdb.Database, localInfile bool)) {
	for name, on := range map[string]bool{"LOAD DATA": true, "INSERT": false} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t)
			d.Exec(t, fmt.Sprintf("SET GLOBAL local_infile = %t", on))
			t.Chdir(t.TempDir())
			test(t, d, on)
		})
	}
}

// request is a load of f.csv into t.
type request struct {
	Options
	CSV
	user, password string
}

func newRequest() *request {
	return &request{Options{Table: "t"}, CSV{Paths: []string{"f.csv"}, Format: delimited.Format{Quote: '"'}}, "root", ""}
}

func (r *request) run(ctx context.Context, t *testing.T, d *testdb.Database) (Result, error) {
	t.Helper()
	config, err := mysqldb.ParseURL(d.URL()+"?sslMode=DISABLED", nil)
	check(t, err)
	config.User, config.Password = r.user, r.password
	db, err := mysqldb.Open(config)
	check(t, err)
	defer db.Close()
	conn, err := db.Connect(ctx)
	check(t, err)
	return LoadCSV(ctx, conn, r.Options, r.CSV)
}

func write(t *testing.T, name, text string) {
	t.Helper()
	check(t, os.WriteFile(name, []byte(text), 0o644))
}

// show returns a query's rows as "1|a / 2|b".
func show(t *testing.T, d *testdb.Database, query string) string {
	t.Helper()
	var lines []string
	for _, row := range d.Rows(t, query) {
		lines = append(lines, strings.Join(row, "|"))
	}
	return strings.Join(lines, " / ")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s\n got %v\nwant %v", what, got, want)
	}
}
