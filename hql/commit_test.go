//go:build cgo && linux

package hql

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sqimport/sqimport/internal/storage"
)

// tree returns the text of every file under dir by its path, and an empty text for each directory.
func tree(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		var text []byte
		if err == nil && !entry.IsDir() {
			text, err = os.ReadFile(filepath.Join(dir, name))
		}
		files[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

const partitioned = `CREATE TABLE t (n INT) PARTITIONED BY (a STRING, b INT);
	INSERT INTO t PARTITION (a, b) VALUES (1, 'x', 1), (2, 'x', 2), (3, 'y', 1);`

// A pinned table is linked anew and a free one is changed in place. Both ways must end alike.
func TestSmallChangesEndAsWholeOnesDo(t *testing.T) {
	for script, want := range map[string]string{
		"INSERT INTO t PARTITION (a='x', b=1) VALUES (4)":                               "1x1 2x2 3y1 4x1",
		"INSERT INTO t PARTITION (a='z', b=1) VALUES (4)":                               "1x1 2x2 3y1 4z1",
		"INSERT INTO t PARTITION (a, b) VALUES (4, 'x', 1), (5, 'z', 1), (6, 'z', 2)":   "1x1 2x2 3y1 4x1 5z1 6z2",
		"INSERT OVERWRITE TABLE t PARTITION (a='x', b=1) VALUES (4)":                    "2x2 3y1 4x1",
		"INSERT OVERWRITE TABLE t PARTITION (a, b) SELECT n+5, a, b FROM t WHERE b = 1": "2x2 6x1 8y1",
		"ALTER TABLE t DROP PARTITION (a='x')":                                          "3y1",
		"ALTER TABLE t PARTITION (a='x', b=2) RENAME TO PARTITION (a='z', b=9)":         "1x1 2z9 3y1",
		"ALTER TABLE t SET TBLPROPERTIES ('k'='v')":                                     "1x1 2x2 3y1",
		"TRUNCATE TABLE t PARTITION (b=1)":                                              "2x2",
	} {
		var ends []map[string]string
		for _, pinned := range []bool{false, true} {
			dir := t.TempDir()
			run, table := open(t, dir, 0), filepath.Join(dir, "t")
			mustRun(t, run, partitioned)
			if err := os.WriteFile(filepath.Join(table, "a=x", "b=1", "_SUCCESS"), nil, 0o666); err != nil {
				t.Fatal(err)
			}
			before, _ := os.Stat(table)
			if pinned {
				writeUnderReader(t, table, func() { mustRun(t, run, script) })
			} else {
				mustRun(t, run, script)
				if after, _ := os.Stat(table); !os.SameFile(before, after) {
					t.Errorf("%s replaced the whole table", script)
				}
			}
			if got := strings.Fields(mustRun(t, run, "SELECT concat(n, a, b) c FROM t ORDER BY c")); strings.Join(got, " ") != want {
				t.Errorf("%s, pinned %v: got %s, want %s", script, pinned, got, want)
			}
			ends = append(ends, tree(t, table))
		}
		if !maps.Equal(ends[0], ends[1]) {
			t.Errorf("%s:\nin place %q\n   whole %q", script, ends[0], ends[1])
		}
	}
}

// writeUnderReader checks that a reader's files outlast a write.
func writeUnderReader(t *testing.T, table string, write func()) {
	path, pin, err := storage.Local{}.Pin(table)
	if err != nil {
		t.Fatal(err)
	}
	defer pin.Close() //nolint:errcheck // it is only read
	before := tree(t, path)
	write()
	after := tree(t, path)
	maps.DeleteFunc(after, func(name, _ string) bool { return strings.HasPrefix(name, "a=z") })
	if !maps.Equal(before, after) {
		t.Errorf("the reader had %q\nand now has %q", before, after)
	}
}

// hooked is the local disk, with a word before each swap and after each lock that was refused.
type hooked struct {
	storage.Local
	exchanging func() error
	refused    func()
}

func (h hooked) Exchange(a, b string) error {
	if err := h.exchanging(); err != nil {
		return err
	}
	return h.Local.Exchange(a, b)
}

func (h hooked) TryLock(path string) (io.Closer, error) {
	lock, err := h.Local.TryLock(path)
	if errors.Is(err, storage.ErrBusy) {
		h.refused()
	}
	return lock, err
}

func runOn(ctx context.Context, fsys storage.FS, dir, script string) error {
	s, err := Open(ctx, Options{FS: fsys, Warehouse: dir, Results: io.Discard, Messages: io.Discard})
	if err != nil {
		return err
	}
	return errors.Join(s.Run(ctx, "test", script), s.Close())
}

func TestNextWriterFinishesHalfSwappedPartitions(t *testing.T) {
	dir := t.TempDir()
	run := open(t, dir, 0)
	mustRun(t, run, partitioned)
	var swaps atomic.Int32
	failing := hooked{refused: func() {}, exchanging: func() error {
		if swaps.Add(1) > 1 {
			return errors.New("the power failed")
		}
		return nil
	}}
	if err := runOn(t.Context(), failing, dir, "INSERT OVERWRITE TABLE t PARTITION (a, b) SELECT n+5, a, b FROM t"); !strings.Contains(fmt.Sprint(err), "committed") {
		t.Fatal(err)
	}
	if got := mustRun(t, run, "INSERT INTO t PARTITION (a='z', b=1) VALUES (9); SELECT n FROM t ORDER BY n"); got != "6\n7\n8\n9\n" {
		t.Errorf("got %q", got)
	}
}

func TestOverwriteWaitsForReadersOfALocation(t *testing.T) {
	dir, data := t.TempDir(), t.TempDir()
	run := open(t, dir, 0)
	mustRun(t, run, "CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (a INT) LOCATION '"+data+"'; INSERT INTO t PARTITION (a=1) VALUES (1)")
	_, pin, err := storage.Local{}.Pin(data)
	if err != nil {
		t.Fatal(err)
	}
	seen := "the writer did not wait"
	waiting := hooked{exchanging: func() error { return nil }, refused: func() {
		seen = tree(t, data)["a=1/000000_0"]
		_ = pin.Close()
	}}
	if err := runOn(t.Context(), waiting, dir, "INSERT OVERWRITE TABLE t PARTITION (a=1) VALUES (2)"); err != nil {
		t.Fatal(err)
	}
	if got := mustRun(t, run, "SELECT n FROM t"); seen != "1\n" || got != "2\n" {
		t.Errorf("the reader saw %q, and the next one %q", seen, got)
	}
}
