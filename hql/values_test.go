//go:build cgo

package hql

import (
	"fmt"
	"strings"
	"testing"
)

// Plain literals take a short way into a table, which must convert as CAST does.
func TestLiteralsAreInsertedAsTheyAreCast(t *testing.T) {
	run := open(t, t.TempDir(), 0)
	literals := strings.Split(`0 -0 7 -129 70000 2147483648 -2147483648 007 999999999999999999 9223372036854775807 1. .5 -.50 0.0 -0.0 1.50 100.00 12.345 0.000001 `+
		`16777217 0.1234567890123456789 1e2 3Y 1.5BD '' '12' '1.5' 'abcdef' 'false' '2024-02-30' '2024-01-02' true false NULL`, " ")
	for i, kind := range []string{"BOOLEAN", "TINYINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(5,2)", "DECIMAL(30,10)", "STRING", "CHAR(3)", "TIMESTAMP"} {
		var plain, cast []string
		for _, l := range literals {
			plain, cast = append(plain, "("+l+")"), append(cast, "(CAST("+l+" AS "+kind+"))")
		}
		if kind == "TIMESTAMP" { // finer than a microsecond
			plain[20], cast[20] = "(1)", "(1)"
		}
		insert := func(rows []string) string {
			return mustRun(t, run, fmt.Sprintf("CREATE TABLE IF NOT EXISTS t%d (v %s); INSERT OVERWRITE TABLE t%[1]d VALUES %[3]s; SELECT * FROM t%[1]d", i, kind, strings.Join(rows, ", ")))
		}
		if got, want := insert(plain), insert(cast); got != want {
			t.Errorf("%s:\n got %q\nwant %q", kind, got, want)
		}
	}
}

// Long lists are planned in another way than short ones, and must give the same answers.
func TestLongListsMeanWhatShortOnesDo(t *testing.T) {
	run := open(t, t.TempDir(), 0)
	mustRun(t, run, "CREATE TABLE t (a INT, s STRING, d DOUBLE); INSERT INTO t VALUES (1, 'x', 0), (2, 'y', '-0.0'), (NULL, 'x', 'NaN'), (1, NULL, NULL), (7, 'z', 1)")
	for _, c := range []struct{ test, filler string }{
		{"a IN (1, 7%s)", ", -%d"}, {"a NOT IN (1, NULL%s)", ", -%d"}, {"s IN ('x'%s)", ", '%d'"}, {"d IN (0, double('NaN')%s)", ", -%d"},
		{"(a, s) IN ((1, 'x'), (2, 'z')%s)", ", (1, '%d')"}, {"(a, s) IN ((1, 'x'), (2, NULL)%s)", ", (-%d, 'w')"},
		{"a = 1 OR s = 'y'%s", " OR a = -%d"}, {"a < 7 AND s = 'x'%s", " AND a <> -%d"},
	} {
		var filler strings.Builder
		for i := 1; i <= 510; i++ {
			fmt.Fprintf(&filler, c.filler, i)
		}
		query := "SELECT " + c.test + " FROM t"
		if got, want := mustRun(t, run, fmt.Sprintf(query, &filler)), mustRun(t, run, fmt.Sprintf(query, fmt.Sprintf(c.filler, 1))); got != want {
			t.Errorf("%s:\n got %q\nwant %q", c.test, got, want)
		}
	}
	if got := mustRun(t, run, "SELECT sum(n) FROM (SELECT 1 n"+strings.Repeat(" UNION ALL SELECT 2", 2000)+") u"); got != "4001\n" {
		t.Errorf("a long union gives %q", got)
	}
}
