package importer

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/storage/faultfs"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// TestAFailureAtEachFileOperation fails one operation, or that one and all after it, as a crash or a full disk would.
func TestAFailureAtEachFileOperation(t *testing.T) {
	lastValue := "2024-02-01"
	merge := Options{Table: "t", Existing: Merge, Incremental: &Incremental{Mode: ModeLastModified, Column: "u", LastValue: &lastValue, MergeKey: []string{"id"}}}
	for name, o := range map[string]Options{"replace": {Table: "t"}, "merge": merge} {
		f := newFixture(t, "CREATE TABLE t (id INT PRIMARY KEY, u DATE); INSERT INTO t VALUES (1, '2024-01-01'), (2, '2024-01-01')")
		f.mustRun(Options{Table: "t"})
		old := f.dir
		f.Exec(t, "UPDATE t SET u = '2024-03-01' WHERE id = 2")
		const before, after = "1|2024-01-01 2|2024-01-01", "1|2024-01-01 2|2024-03-01"
		for n := int64(2); ; n += faultStride {
			f.dir = filepath.Join(t.TempDir(), "warehouse")
			if err := os.CopyFS(f.dir, os.DirFS(old)); err != nil {
				t.Fatal(err)
			}
			var ops atomic.Int64
			at, lasting := n/2, n%2 == 1
			o.FS = faultfs.FS{Before: func(string, string) error {
				if op := ops.Add(1); op == at || op > at && lasting {
					return syscall.ENOSPC
				}
				return nil
			}}
			_, err := f.run(o)
			if ops.Load() < at {
				break
			}
			if got := strings.Join(f.rows("t"), " "); got != before && got != after {
				t.Fatalf("%s, operation %d: %v, leaving %s", name, at, err, got)
			}
			if err := warehouse.Recover(t.Context(), storage.Local{}, f.dir); err != nil {
				t.Fatal(err)
			}
			committed := err == nil || errors.Is(err, warehouse.ErrUnfinished)
			if got := strings.Join(f.rows("t"), " "); (got == after) != committed || err != nil && !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("%s, operation %d: %v, leaving %s after recovery", name, at, err, got)
			}
			o.FS = nil
			f.mustRun(o)
			if left, _ := os.ReadDir(f.dir); strings.Join(f.rows("t"), " ") != after || len(left) != 2 {
				t.Fatalf("%s, operation %d: the next run left %v with %q", name, at, left, f.rows("t"))
			}
		}
	}
}

func TestValidateCatchesAWrongByte(t *testing.T) {
	f := newFixture(t, "CREATE TABLE t SELECT 12345 AS v")
	var once atomic.Bool
	_, err := f.run(Options{Validate: true, FS: faultfs.FS{Before: func(op, path string) error {
		if op == "open" && strings.Contains(path, "part-m-") && !once.Swap(true) {
			return os.WriteFile(path, []byte("12346\n"), 0o666)
		}
		return nil
	}}})
	if _, missing := os.Stat(f.dir); err == nil || !strings.Contains(err.Error(), "does not read back") || missing == nil {
		t.Errorf("got %v, and the warehouse: %v", err, missing)
	}
}
