//go:build cgo && slow

package hql

import "testing"

func TestFourTimesTheMemoryLimit(t *testing.T) {
	const limit = 96 << 20 // and the table has 3,000,000 rows of 136 bytes
	run := open(t, t.TempDir(), limit)
	for _, test := range []struct{ script, want string }{
		{`CREATE TABLE n AS SELECT pos FROM (SELECT posexplode(split(space(1999), ' '))) p;
			CREATE TABLE t AS SELECT id, repeat(md5(CAST(id AS STRING)), 4) AS s FROM (SELECT 2000L * a.pos + b.pos AS id FROM n a, n b WHERE a.pos < 1500) i`, ""},
		{"CREATE TABLE sorted AS SELECT * FROM t ORDER BY s; SELECT count(*) FROM sorted", "3000000\n"},
		{"SELECT count(*), sum(a.id - b.id) FROM t a JOIN sorted b ON a.s = b.s", "3000000\t0\n"},
		{"SELECT count(*), max(c) FROM (SELECT s, count(*) AS c FROM t GROUP BY s) g", "3000000\t1\n"},
	} {
		if got, err := run(test.script); got != test.want || err != nil {
			t.Fatalf("%s: %q, %v", test.script, got, err)
		}
	}
}
