package warehouse

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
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
}

// workPath ignores case, as table names do.
func workPath(target string) string {
	return filepath.Join(filepath.Dir(target), workPrefix+strings.ToLower(filepath.Base(target)))
}

func (w *work) path(name string) string { return filepath.Join(w.dir, name) }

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
		err = finishRecord(ctx, fsys, w.path(string(record)))
	}
	if err == nil {
		err = w.dropReplaced()
	}
	if err != nil {
		w.release(true)
		return nil, err
	}
	return w, nil
}

func (w *work) acquire(ctx context.Context, patience time.Duration) error {
	return retryBusy(ctx, patience, func() error {
		err := w.tryLock()
		if errors.Is(err, fs.ErrNotExist) { // the last owner removed the directory under us
			return storage.ErrBusy
		}
		return err
	})
}

func (w *work) tryLock() error {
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
	w.lock, err = w.fs.TryLock(w.path(lockName))
	return err
}

// dropReplaced clears what a commit, or an attempt at one, left. Replaced versions may still have readers.
func (w *work) dropReplaced() error {
	if attempted, err := storage.Exists(w.fs, w.path(runName)); err != nil || !attempted {
		return err
	}
	if err := w.fs.RemoveAll(w.path(journalName)); err != nil {
		return err
	}
	for _, name := range []string{newName, oldName} {
		err := removeUnpinned(w.fs, w.path(name))
		if errors.Is(err, storage.ErrBusy) {
			err = w.fs.Rename(w.path(name), filepath.Join(filepath.Dir(w.dir), oldPrefix+rand.Text()))
		}
		if err != nil {
			return err
		}
	}
	return w.fs.RemoveAll(w.path(runName))
}

func (w *work) resumable() bool {
	found, err := storage.Exists(w.fs, w.path(journalName))
	return found || err != nil // when in doubt, keep the work
}

// release unlocks the directory and, unless keep is set, removes it. What cannot be removed now
// is harmless, and the next command tries again.
func (w *work) release(keep bool) {
	if !keep && w.dropReplaced() == nil {
		entries, _ := w.fs.ReadDir(w.dir)
		for _, e := range entries {
			if e.Name() != lockName {
				_ = w.fs.RemoveAll(w.path(e.Name()))
			}
		}
		// The lock goes last: once its name is free, another writer may move in.
		_ = w.fs.Remove(w.path(lockName))
		_ = w.fs.Remove(w.dir)
	}
	_ = w.lock.Close()
}

func removeUnpinned(fsys storage.FS, dir string) error {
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
