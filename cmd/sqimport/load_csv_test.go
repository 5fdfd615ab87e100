package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/testdb"
)

// loadBench runs commands against one database, in an empty working directory.
type loadBench struct {
	*testdb.Database
	t     *testing.T
	stdin string
}

func newLoadBench(t *testing.T, server *testdb.Server) *loadBench {
	t.Chdir(t.TempDir())
	return &loadBench{Database: server.NewDatabase(t), t: t}
}

var loadSeconds = regexp.MustCompile(` in \d+\.\ds\.`)

// run returns what a command line printed. Its exit code must agree with that.
func (b *loadBench) run(line string) string {
	b.t.Helper()
	var out strings.Builder
	c := &console{stdin: strings.NewReader(b.stdin), stdout: &out, stderr: &out}
	args := strings.Fields(line)
	code := c.main(b.t.Context(), slices.Concat([]string{"sqimport", args[0], "--connect", b.URL(), "--username", "root"}, args[1:]))
	if failed := strings.Contains(out.String(), "sqimport: "); failed != (code == 1) {
		b.t.Errorf("%s: exit code %d after %s", line, code, &out)
	}
	return strings.TrimSpace(loadSeconds.ReplaceAllString(out.String(), "."))
}

func (b *loadBench) expect(line, want string) {
	b.t.Helper()
	if got := b.run(line); got != want {
		b.t.Errorf("%s\n got %s\nwant %s", line, got, want)
	}
}

func (b *loadBench) expectRows(query, want string) {
	b.t.Helper()
	if got := fmt.Sprint(b.Rows(b.t, query)); got != want {
		b.t.Errorf("%s\n got %.3000s\nwant %.3000s", query, got, want)
	}
}

func (b *loadBench) write(path, text string) {
	b.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		b.t.Fatal(err)
	}
}

func TestLoadCSVCommand(t *testing.T) {
	b := newLoadBench(t, testdb.Shared(t))
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, s TEXT, n DECIMAL(9,3), d DATE)")
	b.write("a.csv", "Report\n1:'caf\xe9:\\'':1.234:3/4/24\n2:-:NA:\n")
	const flags = ` --skip-lines 1 --encoding latin1 --fields-terminated-by : --enclosed-by ' --escaped-by \ ` +
		`--null-string - --null-non-string NA --decimal-separator , --date-order mdy`
	const note = "a.csv: separated by \":\"; no header, so line 2 is a row.\n"

	b.expect("load-csv --table t a.csv --dry-run"+flags, note+"Dry run: 2 rows would be loaded into t. Nothing has changed.")
	b.expect("load-csv --table t *.csv"+flags, note+"Loaded 2 rows into t.")
	b.expect("load-csv --table t a.csv --on-duplicate ignore"+flags, note+"Ignored 2 duplicates.\nLoaded 0 rows into t.")
	b.expect("load-csv --table t a.csv"+flags, `sqimport: a.csv, line 2: column id: "1" is a duplicate in key PRIMARY`)
	b.stdin = "ID\n3\nx\n"
	b.expect("load-csv --table t --rejects bad.txt",
		"standard input: separated by commas; header on line 1.\nRejected 1 row; the --rejects file gives the reasons.\nLoaded 1 row into t.")
	b.expectRows("SELECT * FROM t ORDER BY id", "[[1 café:' 1234.000 2024-03-04] [2 NULL NULL NULL] [3 NULL NULL NULL]]")

	for line, want := range map[string]string{
		"a.csv":                                 "--table is required",
		"--table t none.csv":                    "none.csv: no such file or directory",
		"--table u a.csv":                       "table " + b.Name + ".u does not exist, or this account has no privilege on it; --create makes it from the file",
		"--table t a.csv --create":              "table t already exists; leave out --create to add to it",
		"--table t a.csv --rejects ./a.csv":     "--rejects: ./a.csv is also a file to load",
		"--table t a.csv --on-duplicate swap":   `--on-duplicate: "swap" is not one of ["error" "ignore" "update"]`,
		"--table t -P -":                        "standard input cannot give both the password and the rows; use --password-file or SQIMPORT_PASSWORD",
		`--table t --fields-terminated-by \" -`: "the field and line delimiters, the quote and the escape must all differ",
	} {
		b.expect("load-csv "+line, "sqimport: "+want)
	}
}
