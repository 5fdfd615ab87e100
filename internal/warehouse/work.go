package warehouse

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
)

const (
	workPrefix   = ".sqimport-"
	recordPrefix = ".sqimport.commit-"
	oldPrefix    = ".sqimport.old-"
	markerPrefix = ".run-"
	tempSuffix   = ".tmp"

	lockName    = "lock"
	runName     = "run"
	newName     = "new"
	oldName     = "old"
	scratchName = "scratch"
	journalName = "journal"
)

// work is a locked work directory.
type work struct {
	fs   storage.FS
	dir  string
	lock io.Closer
	// installer is set on a store, which cannot swap directories.
	installer storage.Installer
}

// workPath ignores case, as table names do.
func workPath(target string) string {
	return storage.Join(storage.Dir(target), workPrefix+strings.ToLower(filepath.Base(target)))
}

func (w *work) path(name string) string { return storage.Join(w.dir, name) }

// claim locks a work directory, and finishes the commit of its last owner if that died after committing.
func claim(ctx context.Context, fsys storage.FS, dir string, patience time.Duration) (*work, error) {
	w := &work{fs: fsys, dir: dir}
	if err := w.acquire(ctx, patience); err != nil {
		return nil, err
	}
	record, err := storage.ReadFile(fsys, w.path(runName))
	if errors.Is(err, fs.ErrNotExist) {
		return w, nil
	}
	if err == nil && strings.HasPrefix(filepath.Base(string(record)), recordPrefix) {
		err = finishRecord(ctx, fsys, storage.Follow(dir, string(record)))
	}
	if err == nil && w.installer != nil { // the record may lie on another machine's disk
		err = w.installer.Finish(w.path(newName))
	}
	if err == nil {
		err = w.clear()
	}
	if err != nil {
		w.release(true)
		return nil, err
	}
	return w, nil
}

func (w *work) acquire(ctx context.Context, patience time.Duration) error {
	w.installer = w.fs.Installer(w.dir)
	return retryBusy(ctx, patience, func() error {
		err := w.tryLock()
		if errors.Is(err, fs.ErrNotExist) { // the last owner removed the directory under us
			return storage.ErrBusy
		}
		return err
	})
}

func (w *work) tryLock() (err error) {
	if w.installer == nil {
		if err := w.fs.MkdirAll(w.dir); err != nil {
			return err
		}
		f, err := w.fs.Create(w.path(lockName))
		if err != nil {
			return err
		}
		if err := f.Close(); err != nil {
			return err
		}
	}
	w.lock, err = w.fs.TryLock(w.path(lockName))
	return err
}

// clear removes all but the lock.
func (w *work) clear() error {
	entries, err := w.fs.ReadDir(w.dir)
	if err != nil {
		return err
	}
	// The journal goes first, so that it never vouches for parts that are gone, and the way to the
	// commit record last.
	rank := func(e fs.DirEntry) int { return map[string]int{journalName: -1, runName: 1}[e.Name()] }
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return rank(a) - rank(b) })
	for _, e := range entries {
		path := w.path(e.Name())
		switch {
		case strings.HasPrefix(e.Name(), lockName):
		case !e.IsDir():
			err = w.fs.Remove(path)
		default: // a replaced version may still have readers
			if err = removeUnpinned(w.fs, path); errors.Is(err, storage.ErrBusy) {
				err = w.fs.Rename(path, storage.Join(storage.Dir(w.dir), oldPrefix+rand.Text()))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *work) resumable() bool {
	found, err := storage.Exists(w.fs, w.path(journalName))
	return found || err != nil // when in doubt, keep the work
}

// release unlocks the directory and, unless keep is set, removes it. What cannot be removed now
// is harmless, and the next command tries again.
func (w *work) release(keep bool) {
	cleared := !keep && w.clear() == nil
	if cleared && w.installer == nil {
		// The lock goes last: once its name is free, another writer may move in.
		_ = w.fs.Remove(w.path(lockName))
	}
	if _ = w.lock.Close(); cleared {
		_ = w.fs.Remove(w.dir)
	}
}

func removeUnpinned(fsys storage.FS, dir string) error {
	if fsys.Installer(dir) != nil { // nothing is ever pinned there but a published directory
		return fsys.RemoveAll(dir)
	}
	lock, err := fsys.TryLock(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(fsys.RemoveAll(dir), lock.Close())
}

// forever is the patience of one who waits for a step that always ends.
const forever = time.Duration(1<<63 - 1)

func retryBusy(ctx context.Context, patience time.Duration, try func() error) error {
	for start := time.Now(); ; {
		if err := try(); !errors.Is(err, storage.ErrBusy) || time.Since(start) >= patience {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}
