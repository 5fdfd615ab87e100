package main

import (
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

var loadSeconds = regexp.MustCompile(` in \d+\.\ds\.`)

// says runs a command with the site's login, and compares all that it prints, less the site's directory and the time.
func (s *site) says(line, want string) {
	s.t.Helper()
	o := s.run(line, "%")
	got := strings.ReplaceAll(loadSeconds.ReplaceAllString(o.stdout+o.stderr, "."), s.dir+"/", "")
	if got != want+"\n" || strings.HasPrefix(want, "sqimport: ") != (o.code == 1) {
		s.t.Errorf("%s: exit %d\n got %swant %s", line, o.code, got, want)
	}
}

func (s *site) selects(query, want string) {
	s.t.Helper()
	if got := fmt.Sprint(s.db.Rows(s.t, query)); got != want {
		s.t.Errorf("%s\n got %.3000s\nwant %.3000s", query, got, want)
	}
}

func TestLoadCSVCommand(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, s TEXT, n DECIMAL(9,3), d DATE)")
	s.write("a.csv", "Report\n1:'caf\xe9:\\'':1.234:3/4/24\n2:-:NA:\n")
	const flags = ` --skip-lines 1 --encoding latin1 --fields-terminated-by : --enclosed-by ' --escaped-by \ ` +
		`--null-string - --null-non-string NA --decimal-separator , --date-order mdy`
	const note = "a.csv: separated by \":\"; no header, so line 2 is a row.\n"

	s.says("load-csv --table t @a.csv --dry-run"+flags, note+"Dry run: 2 rows would be loaded into t. Nothing has changed.")
	s.says("load-csv --table t @*.csv"+flags, note+"Loaded 2 rows into t.")
	s.says("load-csv --table t @a.csv --on-duplicate ignore"+flags, note+"Ignored 2 duplicates.\nLoaded 0 rows into t.")
	s.says("load-csv --table t @a.csv"+flags, `sqimport: a.csv, line 2: column id: "1" is a duplicate in key PRIMARY`)
	s.stdin = "ID\n3\nx\n"
	s.says("load-csv --table t --rejects @bad.txt",
		"standard input: separated by commas; header on line 1.\nRejected 1 row; the --rejects file gives the reasons.\nLoaded 1 row into t.")
	s.selects("SELECT * FROM t ORDER BY id", "[[1 café:' 1234.000 2024-03-04] [2 NULL NULL NULL] [3 NULL NULL NULL]]")

	for line, want := range map[string]string{
		"@a.csv":                                "--table is required",
		"--table t @none.csv":                   "none.csv: no such file or directory",
		"--table u @a.csv":                      "table " + s.db.Name + ".u does not exist, or this account has no privilege on it; --create makes it from the file",
		"--table t @a.csv --create":             "table t already exists; leave out --create to add to it",
		"--table t @a.csv --rejects @a.csv":     "--rejects: a.csv is also a file to load",
		"--table t @a.csv --on-duplicate swap":  `--on-duplicate: "swap" is not one of ["error" "ignore" "update"]`,
		"--table t -P -":                        "standard input cannot give both the password and the rows; use --password-file or SQIMPORT_PASSWORD",
		`--table t --fields-terminated-by \" -`: "the field and line delimiters, the quote and the escape must all differ",
	} {
		s.says("load-csv "+line, "sqimport: "+want)
	}
}

func TestKilledLoadLeavesNoRows(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	var file strings.Builder
	for id := range 10_000 {
		fmt.Fprintln(&file, id)
	}
	s.write("a.csv", file.String())
	// The load waits at this row, after most of the file.
	blocker, err := s.db.DB.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadUncommitted})
	if err == nil {
		_, err = blocker.Exec("INSERT INTO t VALUES (9900)")
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd, stderr := s.start("load-csv % --table t @a.csv")
	for rows, deadline := 0, time.Now().Add(time.Minute); rows < 9_000; time.Sleep(20 * time.Millisecond) {
		if err := blocker.QueryRow("SELECT COUNT(*) FROM t").Scan(&rows); err != nil || time.Now().After(deadline) {
			_, _ = cmd.Process.Kill(), cmd.Wait()
			t.Fatalf("the load stopped at %d rows: %v\n%s", rows, err, stderr)
		}
	}
	if err := errors.Join(cmd.Process.Kill(), blocker.Rollback()); err != nil || cmd.Wait() == nil {
		t.Fatalf("the load was not killed: %v", err)
	}
	s.selects("SELECT COUNT(*) FROM t FOR UPDATE", "[[0]]")
}
