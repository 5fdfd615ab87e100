package testdb

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

var (
	shared      *Server
	startShared = sync.OnceValue(func() (err error) {
		shared, err = Default(Options{})
		return err
	})
)

// Main runs a package's tests and stops the shared server. Call it from TestMain.
func Main(m *testing.M) int {
	code := m.Run()
	if shared != nil {
		if err := shared.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	return code
}

// Shared returns the server that the environment names, or one started on first use.
// Other tests use it at the same time, so leave its global settings alone.
func Shared(t testing.TB) *Server {
	t.Helper()
	check(t, startShared())
	return shared
}

// Private starts a server for one test. See Options.Args for the arguments.
func Private(t testing.TB, mysqldArgs ...string) *Server {
	t.Helper()
	s, err := Start(Options{Args: mysqldArgs})
	check(t, err)
	t.Cleanup(func() { check(t, s.Stop()) })
	return s
}

// Restart kills a private server, and starts it again with the same address and data.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	if s == shared {
		t.Fatal("only a private server can be restarted")
	}
	s.kill()
	check(t, s.launch())
}

// Database is one test's own database.
type Database struct {
	Name string
	DB   *sql.DB // root's connections, which take several statements at once

	server *Server
}

// NewDatabase creates an empty database, which is dropped when the test ends.
func (s *Server) NewDatabase(t testing.TB) *Database {
	t.Helper()
	name := uniqueName("test")
	root := s.Open("")
	_, err := root.Exec("CREATE DATABASE " + name + " CHARACTER SET utf8mb4")
	check(t, errors.Join(err, root.Close()))
	d := &Database{Name: name, DB: s.Open(name), server: s}
	t.Cleanup(func() {
		root := s.Open("")
		closed := d.DB.Close()
		_, err := root.Exec("SET lock_wait_timeout = 30; DROP DATABASE IF EXISTS " + name)
		check(t, errors.Join(closed, err, root.Close()))
	})
	return d
}

// URL returns the database's JDBC URL.
func (d *Database) URL() string { return "jdbc:mysql://" + d.server.Addr + "/" + d.Name }

// Exec runs one or more statements on one connection.
func (d *Database) Exec(t testing.TB, statements string) {
	t.Helper()
	if _, err := d.DB.Exec(statements); err != nil {
		t.Fatalf("%.300s: %v", statements, err)
	}
}

// Rows returns a query's result as text, with "NULL" for NULL.
func (d *Database) Rows(t testing.TB, query string) [][]string {
	t.Helper()
	rows, err := d.DB.Query(query)
	if err != nil {
		t.Fatalf("%.300s: %v", query, err)
	}
	defer rows.Close() //nolint:errcheck // Err reports the same
	columns, err := rows.Columns()
	check(t, err)
	values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	var result [][]string
	for rows.Next() {
		check(t, rows.Scan(targets...))
		row := make([]string, len(values))
		for i, v := range values {
			if row[i] = v.String; !v.Valid {
				row[i] = "NULL"
			}
		}
		result = append(result, row)
	}
	check(t, rows.Err())
	return result
}

// NewUser creates an account with privileges such as "SELECT, LOCK TABLES" on this database, or with none.
func (d *Database) NewUser(t testing.TB, privileges string) (name, password string) {
	t.Helper()
	name, password = uniqueName("user"), rand.Text()
	d.Exec(t, fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", name, password))
	t.Cleanup(func() { d.Exec(t, "DROP USER IF EXISTS "+name) })
	if privileges != "" {
		d.Exec(t, fmt.Sprintf("GRANT %s ON %s.* TO %s", privileges, d.Name, name))
	}
	return name, password
}

func uniqueName(prefix string) string { return prefix + strings.ToLower(rand.Text()[:12]) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
