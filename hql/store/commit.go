package store

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
)

// mostSwaps is how many of a table's directories are swapped one by one. Each costs as much as linking dozens of files.
const mostSwaps = 100

// Commit publishes the change, by the cheapest of three ways that leaves every reader its version:
// one rename, a swap of each edited partition, or a swap of whole tables.
func (c *Change) Commit() error {
	for _, d := range c.drafts {
		if err := d.finish(); err != nil {
			return err
		}
	}
	if err := c.awaitReaders(); err != nil {
		return err
	}
	var changed []*layer
	for _, l := range c.layers {
		if l.filled || len(l.edits) > 0 {
			changed = append(changed, l)
		} else {
			l.Leave()
		}
	}
	if len(changed) == 0 {
		return nil
	}
	if l := changed[0]; len(changed) == 1 {
		if name, isNew := l.onlyAddition(); name != "" && (isNew || c.shutOut(l.Target()) == nil) {
			return c.txn.Publish(c.ctx, l.Stage, name)
		}
	}
	for _, l := range changed {
		stageEdits := (*layer).fill
		if l.divisible() && c.shutOut(l.Target()) == nil {
			stageEdits = c.divide
		}
		if err := stageEdits(l); err != nil {
			return err
		}
	}
	return c.txn.Commit(c.ctx)
}

// shutOut keeps readers from pinning a directory until the change is closed. It fails with storage.ErrBusy if one has.
func (c *Change) shutOut(dir string) error {
	lock, err := c.store.FS.TryLock(dir)
	if err == nil {
		c.locks = append(c.locks, lock)
	}
	return err
}

func (c *Change) admitReaders() {
	for _, lock := range c.locks {
		_ = lock.Close() // nothing was written through it
	}
	c.locks = nil
}

// awaitReaders shuts readers out of each LOCATION in which partitions are replaced. A reader
// pins only that directory, which is the user's and stays, so there is no old version to leave it.
func (c *Change) awaitReaders() error {
	for {
		busy := false
		for dir := range c.shared {
			if _, l := c.enclosing(dir); l != nil {
				continue
			}
			if err := c.shutOut(dir); errors.Is(err, storage.ErrBusy) {
				busy = true
			} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if !busy {
			return nil
		}
		c.admitReaders() // one that waits for these may hold the other
		select {
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// onlyAddition returns the one file, or new directory, that is all of the layer's change, if there is such.
// A new directory needs no lock, because a reader lists a table's partitions once.
func (l *layer) onlyAddition() (name string, isDirectory bool) {
	if l.filled || len(l.edits) != 1 {
		return "", false
	}
	name = slices.Collect(maps.Keys(l.edits))[0]
	absent := func(name string) bool {
		_, err := l.fsys.Stat(storage.Join(l.Target(), name))
		return errors.Is(err, fs.ErrNotExist)
	}
	switch entries, err := l.fsys.ReadDir(storage.Join(l.Dir(), name)); {
	case err != nil:
	case absent(name):
		for name != "." && absent(filepath.Dir(name)) {
			name = filepath.Dir(name)
		}
		return name, true
	case l.edits[name] == added && len(entries) == 1 && !entries[0].IsDir():
		return storage.Join(name, entries[0].Name()), false
	}
	return "", false
}

// divisible reports whether the edited directories can be staged apart, which ignores letter case.
func (l *layer) divisible() bool {
	if _, whole := l.edits["."]; whole || l.filled || !l.Exists() || len(l.edits) > mostSwaps {
		return false
	}
	for a := range l.edits {
		for b := range l.edits {
			if a != b && storage.Contains(strings.ToLower(a), strings.ToLower(b)) {
				return false
			}
		}
	}
	return true
}

// divide moves each edited directory to a stage of its own. The layer then only holds the table's lock.
func (c *Change) divide(l *layer) error {
	l.Leave()
	for name, e := range l.edits {
		stage, err := c.txn.Stage(c.ctx, storage.Join(l.Target(), name))
		if err != nil {
			return err
		}
		staged := storage.Join(l.Dir(), name)
		if remains, err := storage.Exists(l.fsys, staged); err != nil {
			return err
		} else if !remains {
			stage.Remove()
			continue
		}
		if err = l.fsys.Remove(stage.Dir()); err == nil {
			err = l.fsys.Rename(staged, stage.Dir())
		}
		if err == nil && e != removed {
			err = stage.Keep(func(below string) bool { return l.keeps(storage.Join(name, below)) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
