package warehouse

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/storage/faultfs"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unsynced is the local disk without the waiting.
type unsynced struct{ faultfs.FS }

func (u unsynced) Sync(paths ...string) error {
	return storage.InParallel(paths, func(path string) error { return u.Before("sync", path) })
}

func quick(before func(op, path string) error) storage.FS {
	return unsynced{faultfs.FS{Before: before}}
}

var healthy = quick(func(string, string) error { return nil })

// publish replaces a and sub/b, adds to c, and removes gone, in one transaction.
func publish(ctx context.Context, fsys storage.FS, root, version string) error {
	txn, err := Begin(ctx, fsys, root)
	if err != nil {
		return err
	}
	defer txn.Close()
	for _, name := range []string{"a", "sub/b", "c", "gone"} {
		s, err := txn.Stage(ctx, filepath.Join(root, name))
		if err == nil {
			err = s.WriteFile(version, []byte(version))
		}
		if err == nil && name == "c" {
			err = s.Keep(func(string) bool { return true })
		}
		if err != nil {
			return err
		}
		if name == "gone" && version != "1" {
			s.Remove()
		}
	}
	txn.UpdateIndex()
	return txn.Commit(ctx)
}

// tree lists the files below root: the visible ones, or all and the hidden directories too.
func tree(t *testing.T, root string, all bool) string {
	var names []string
	check(t, Walk(storage.Local{}, root, func(name string, isDir bool) (bool, error) {
		hidden := storage.Hidden(filepath.Base(name))
		if hidden && all || !hidden && !isDir {
			names = append(names, name)
		}
		return !hidden, nil
	}))
	return strings.Join(names, " ")
}

func TestACrashAtAnyOperationLeavesAllOldOrAllNew(t *testing.T) {
	const old, fresh = "a/1 c/1 gone/1 sub/b/1", "a/2 c/1 c/2 sub/b/2"
	for _, exchange := range []bool{true, false} {
		for at := int64(1); ; at++ {
			root := t.TempDir()
			check(t, publish(t.Context(), healthy, root, "1"))
			var ops atomic.Int64
			err := publish(t.Context(), quick(func(op, _ string) error {
				if ops.Add(1) >= at {
					return errors.New("crashed")
				} else if op == "exchange" && !exchange {
					return errors.ErrUnsupported
				}
				return nil
			}), root, "2")
			want := old
			if err == nil || errors.Is(err, ErrUnfinished) {
				want = fresh
			}
			// A copy must recover by itself, and a writer of one table must first finish the whole commit.
			copied := filepath.Join(t.TempDir(), "copy")
			check(t, os.CopyFS(copied, os.DirFS(root)))
			check(t, Recover(t.Context(), healthy, copied))
			txn, err := Begin(t.Context(), healthy, filepath.Join(root, "sub"))
			check(t, err)
			_, err = txn.Stage(t.Context(), filepath.Join(root, "sub/b"))
			check(t, err)
			txn.Close()
			for _, dir := range []string{copied, root} {
				if got := tree(t, dir, false); got != want {
					t.Fatalf("a crash at operation %d (exchange: %v) left %s, want %s", at, exchange, got, want)
				}
			}
			check(t, publish(t.Context(), healthy, root, "2"))
			if got := tree(t, root, true); got != fresh {
				t.Fatalf("after a crash at operation %d, the next run left %s", at, got)
			}
			if ops.Load() < at {
				break
			}
		}
	}
}

func TestCommitSyncsInOrder(t *testing.T) {
	root := t.TempDir()
	check(t, os.Mkdir(filepath.Join(root, "t"), 0o777))
	events := make(chan string, 100)
	txn, err := Begin(t.Context(), quick(func(op, path string) error {
		if op == "sync" || op == "rename" || op == "exchange" {
			name, _, _ := strings.Cut(strings.TrimPrefix(path, root), ".commit-")
			events <- op + " " + name
		}
		return nil
	}), root)
	check(t, err)
	defer txn.Close()
	s, err := txn.Stage(t.Context(), filepath.Join(root, "t"))
	check(t, err)
	check(t, s.WriteFile("part", nil))
	check(t, txn.Commit(t.Context()))
	close(events)
	var got []string
	for e := range events {
		got = append(got, e)
	}
	slices.Sort(got[:5]) // these run at once
	want := []string{
		"sync ", "sync /.sqimport-t", "sync /.sqimport-t/new", "sync /.sqimport-t/new/part", "sync /.sqimport-t/run",
		"sync /.sqimport-t/.sqimport", "rename /.sqimport", "sync ", "exchange /t",
	}
	if !slices.Equal(got[:len(want)], want) || got[len(got)-1] != "sync " {
		t.Errorf("got %q", got)
	}
}

func TestWritersExcludeEachOtherInAnyCase(t *testing.T) {
	root := filepath.Join(t.TempDir(), "new")
	first, err := Begin(t.Context(), healthy, root)
	check(t, err)
	_, err = first.Stage(t.Context(), filepath.Join(root, "A"))
	check(t, err)
	if err := publish(t.Context(), healthy, root, "1"); err == nil || !strings.Contains(err.Error(), "another sqimport is writing") {
		t.Errorf("got %v", err)
	}
	first.Close()
	if _, err := os.Stat(root); err == nil {
		t.Error("an abandoned transaction left its root")
	}
	check(t, publish(t.Context(), healthy, root, "1"))
}

func TestAPinnedVersionStaysWhole(t *testing.T) {
	root := t.TempDir()
	check(t, publish(t.Context(), healthy, root, "1"))
	pinned, err := Pin(t.Context(), healthy, filepath.Join(root, "a"))
	check(t, err)
	published := make(chan error)
	go func() { published <- publish(t.Context(), healthy, root, "2") }()
	if pinned.Path != filepath.Join(root, "a") { // elsewhere the commit waits for the pin
		check(t, <-published)
		close(published)
	}
	if got := tree(t, pinned.Path, false); got != "1" {
		t.Errorf("the pinned version holds %q", got)
	}
	check(t, pinned.Close())
	check(t, <-published)
	check(t, Recover(t.Context(), healthy, root))
	if got := tree(t, root, true); got != "a/2 c/1 c/2 sub/b/2" {
		t.Errorf("left %s", got)
	}
}

func TestManifestOfALaterRelease(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, ManifestFile), []byte(`{"version": 99, "parts": 7}`), 0o666))
	if _, err := ReadManifest(healthy, dir); err == nil || !strings.Contains(err.Error(), "upgrade sqimport") {
		t.Errorf("got %v", err)
	}
}

func TestNames(t *testing.T) {
	got := TableNames([]string{"orders", "Orders", "order items", "_x", "таблица", "a/../b"}, func(string) bool { return false })
	if want := "[orders Orders_b7e8ac order_items_d92063 x_a01e47 x_282a48 a____b_900ea8]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
	if got := TableNames([]string{"orders", "Orders"}, func(name string) bool { return name == "Orders" }); got[1] != "Orders" {
		t.Errorf("an established table lost its name: %v", got)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var names []string
		for range 8 {
			var name []rune
			for range 1 + random.IntN(3) {
				name = append(name, []rune("aA_ ./,`é")[random.IntN(9)])
			}
			names = append(names, string(name))
		}
		slices.Sort(names)
		names = slices.Compact(names)
		tables := TableNames(names, func(string) bool { return false })
		for _, safe := range [][]string{tables, ColumnNames(names)} {
			lower := strings.Split(strings.ToLower(strings.Join(safe, "\n")), "\n")
			if slices.Sort(lower); len(slices.Compact(lower)) != len(names) || slices.ContainsFunc(tables, func(name string) bool { return !ValidTableName(name) }) {
				t.Fatalf("%q gives %q", names, safe)
			}
		}
	}
}
