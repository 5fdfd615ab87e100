//go:build cgo

package hql

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/storage"
)

// open returns a function that runs scripts in one session, on the warehouse in dir.
func open(t *testing.T, dir string, memoryLimit int64) func(script string) (string, error) {
	var out strings.Builder
	s, err := Open(t.Context(), Options{FS: storage.Local{}, Warehouse: dir, Results: &out, Messages: io.Discard, MemoryLimit: memoryLimit})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return func(script string) (string, error) {
		out.Reset()
		err := s.Run(t.Context(), "test", script)
		return out.String(), err
	}
}

func mustRun(t *testing.T, run func(string) (string, error), script string) string {
	t.Helper()
	out, err := run(script)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestAbsurdNestingIsRefused(t *testing.T) {
	dir := t.TempDir()
	run := open(t, dir, 0)
	deep := func(before, inside, after string) string {
		return strings.Repeat(before, 100_000) + inside + strings.Repeat(after, 100_000)
	}
	if _, err := run("CREATE TABLE j (a STRING) STORED AS JSONFILE"); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "j", "deep"), []byte(deep(`{"a":`, "1", "}")), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, script := range []string{
		"SELECT " + deep("(", "1", ")"), "SELECT " + deep("abs(", "1", ")"), "SELECT " + deep("NOT ", "true", ""), "SELECT " + deep("", "1", " + 1"),
		"SELECT " + deep("CASE WHEN true THEN ", "1", " END"), deep("SELECT * FROM (", "SELECT 1", ") t"), deep("EXPLAIN ", "SELECT 1", ""),
		"CREATE TABLE t (a " + deep("ARRAY<", "INT", ">") + ")", "SELECT * FROM j",
	} {
		if _, err := run(script); err == nil || !strings.Contains(err.Error(), "deep") || len(err.Error()) > 600 {
			t.Errorf("%.40s: %.700v", script, err)
		}
	}
}

func TestDamagedFilesAreNamed(t *testing.T) {
	dir := t.TempDir()
	run := open(t, dir, 0)
	for _, format := range []string{"parquet", "orc", "avro", "textfile"} {
		if _, err := run("SET hive.exec.compress.output=true; CREATE TABLE " + format + " STORED AS " + format + " AS SELECT posexplode(split(repeat('ab ', 500), ' '))"); err != nil {
			t.Fatal(err)
		}
		paths, _ := filepath.Glob(filepath.Join(dir, format, "0*"))
		whole, err := os.ReadFile(paths[0])
		if err != nil {
			t.Fatal(err)
		}
		for _, damaged := range [][]byte{whole[:len(whole)-9], whole[9:], append(make([]byte, len(whole)*3/4), whole[len(whole)*3/4:]...)} {
			if err := os.WriteFile(paths[0], damaged, 0o666); err != nil {
				t.Fatal(err)
			}
			if _, err := run("SELECT max(pos), max(val) FROM " + format); err == nil || !strings.Contains(err.Error(), filepath.Base(paths[0])) {
				t.Errorf("%s, %d of %d bytes: %v", format, len(damaged), len(whole), err)
			}
		}
	}
}

func TestOnlyNeededPartitionsAreRead(t *testing.T) {
	dir := t.TempDir()
	run := open(t, dir, 0)
	if _, err := run("CREATE TABLE t (n INT) PARTITIONED BY (day INT) STORED AS ORC; INSERT INTO t PARTITION (day) VALUES (10, 1), (20, 2)"); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "t", "day=2", "junk"), []byte("junk"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, query := range []string{"SELECT n FROM t WHERE day + 1 < 3", "SELECT n FROM (SELECT * FROM t) u WHERE day = 1", "WITH u AS (SELECT n, day AS d FROM t) SELECT n FROM u WHERE d IN (1, 5)"} {
		if got, err := run(query); got != "10\n" || err != nil {
			t.Errorf("%s: %q, %v", query, got, err)
		}
	}
	if _, err := run("SELECT n FROM t"); err == nil {
		t.Error("the junk was not noticed")
	}
}
