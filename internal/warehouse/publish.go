package warehouse

import (
	"context"

	"github.com/sqimport/sqimport/internal/storage"
)

// Publish takes the place of Commit when the whole change is one file, or one directory that the target
// lacks, at name in a stage on the local disk. One rename is all or nothing by itself, and needs no record.
// The name "." is the target itself.
func (t *Txn) Publish(ctx context.Context, s *Stage, name string) error {
	from, to := storage.Join(s.Dir(), name), storage.Join(s.target, name)
	info, err := t.fs.Stat(from)
	if err != nil {
		return err
	}
	unsynced := []string{from}
	for _, dir := range t.created {
		unsynced = append(unsynced, storage.Dir(dir))
	}
	if info.IsDir() {
		err = Walk(t.fs, from, func(name string, _ bool) (bool, error) {
			unsynced = append(unsynced, storage.Join(from, name))
			return true, nil
		})
	}
	if err == nil {
		err = syncAll(t.fs, unsynced)
	}
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := t.fs.Rename(from, to); err != nil {
		return err
	}
	return t.fs.Sync(storage.Dir(to))
}
