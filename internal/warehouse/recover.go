package warehouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/storage"
)

// finishRecord waits for the record's owner, and carries the record out if that has died.
func finishRecord(ctx context.Context, fsys storage.FS, path string) error {
	var lock io.Closer
	err := retryBusy(ctx, forever, func() (err error) {
		lock, err = fsys.TryLock(path)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	var rec record
	if err := readVersioned(fsys, path, &rec, &rec.Version); errors.Is(err, fs.ErrNotExist) {
		return nil // on a store, the lock outlives the record
	} else if err != nil {
		return err
	}
	if err := rec.apply(ctx, fsys, path); err != nil {
		return fmt.Errorf("cannot complete the run that was committed in %s: %w", storage.Dir(path), err)
	}
	return nil
}

// Recover completes the runs that were committed in root by processes that died, and clears away
// their leftovers. Call it before reading. A missing root is fine.
func Recover(ctx context.Context, fsys storage.FS, root string) error {
	entries, err := fsys.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, e := range entries {
		if name, lease := strings.CutSuffix(e.Name(), storage.LeaseSuffix); strings.HasPrefix(name, recordPrefix) && !strings.HasSuffix(name, tempSuffix) {
			if lease { // without its record it is only a leftover
				if lock, err := fsys.TryLock(storage.Join(root, name)); err == nil {
					_ = lock.Close()
				}
			} else if err := finishRecord(ctx, fsys, storage.Join(root, name)); err != nil {
				return err
			}
		}
	}
	// The rest only frees space, and may belong to a live process or to another user.
	for _, e := range entries {
		switch path := storage.Join(root, e.Name()); {
		case strings.HasPrefix(e.Name(), oldPrefix):
			_ = removeUnpinned(fsys, path)
		case strings.HasPrefix(e.Name(), workPrefix) && e.IsDir() && isWork(fsys, path):
			if w, err := claim(ctx, fsys, path, 0); err == nil {
				w.release(w.resumable())
			}
		}
	}
	return nil
}

// isWork tells our directory from one of the user's that happens to have such a name.
func isWork(fsys storage.FS, dir string) bool {
	entries, err := fsys.ReadDir(dir)
	return err == nil && (len(entries) == 0 || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), lockName) }))
}
