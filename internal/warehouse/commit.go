package warehouse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/sqimport/sqimport/internal/storage"
)

// record is a commit record. Its paths are relative to the directory that holds it.
type record struct {
	Version int      `json:"version"`
	ID      string   `json:"id"`
	Replace []string `json:"replace,omitempty"`
	Remove  []string `json:"remove,omitempty"`
	Index   bool     `json:"index,omitempty"`
}

// ErrUnfinished marks the failure of a commit that is durable but not yet wholly visible.
var ErrUnfinished = errors.New("the run is committed, and the next sqimport command there completes it")

// Commit publishes every stage. Unless the error is ErrUnfinished, a failure has changed nothing.
func (t *Txn) Commit(ctx context.Context) error {
	if err := t.makeParents(t.root); err != nil {
		return err
	}
	path := storage.Join(t.root, recordPrefix+t.id)
	rec := record{Version: FormatVersion, ID: t.id, Index: t.index}
	var unsynced []string
	var changed []*Stage
	for _, dir := range t.created {
		unsynced = append(unsynced, storage.Dir(dir))
	}
	for _, s := range t.stages {
		if s.outcome == leave { // it guards staged directories inside it, so its next owner must finish them too
			if err := s.pointTo(path); err != nil {
				return err
			}
			continue
		}
		if name := storage.Rel(t.root, s.target); s.outcome == remove {
			rec.Remove = append(rec.Remove, name)
		} else {
			rec.Replace = append(rec.Replace, name)
		}
		changed = append(changed, s)
	}
	sealed, err := t.seal(changed, path)
	if err == nil {
		err = syncAll(t.fs, append(unsynced, sealed...))
	}
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	lock, err := t.writeRecord(path, rec)
	if lock != nil {
		defer func() { _ = lock.Close() }()
	}
	if err == nil {
		if err = rec.apply(context.WithoutCancel(ctx), t.fs, path); err != nil {
			err = fmt.Errorf("%w; %w", err, ErrUnfinished)
		}
	}
	for _, s := range t.stages {
		s.keep = errors.Is(err, ErrUnfinished)
	}
	return err
}

// seal marks the stages as belonging to this run, and returns all that must be durable before the commit.
func (t *Txn) seal(stages []*Stage, recordPath string) (unsynced []string, err error) {
	// The stages that share a directory have the same way to the record, and one file holds it for all.
	ways := map[string]string{}
	for _, s := range stages {
		if parent := storage.Dir(s.dir); s.installer == nil && ways[parent] == "" {
			ways[parent] = s.path(runName)
			if err := s.pointTo(recordPath); err != nil {
				return nil, err
			}
			unsynced = append(unsynced, parent)
		}
	}
	err = storage.InParallel(stages, func(s *Stage) error {
		if s.keep = false; s.installer != nil {
			return s.sealOnStore(t.id, recordPath)
		}
		paths, err := s.seal(t.id, ways[storage.Dir(s.dir)])
		t.mu.Lock()
		defer t.mu.Unlock()
		unsynced = append(unsynced, paths...)
		return err
	})
	return unsynced, err
}

func (s *Stage) pointTo(recordPath string) error {
	return storage.WriteFile(s.fs, s.path(runName), []byte(storage.Rel(s.dir, recordPath)))
}

// seal makes the way to the record and the marker links to way, as a link costs far less than a file.
func (s *Stage) seal(id, way string) ([]string, error) {
	if way != s.path(runName) {
		if err := s.fs.Link(way, s.path(runName)); err != nil {
			return nil, err
		}
	}
	paths := []string{s.dir, s.path(runName), s.Dir()}
	err := Walk(s.fs, s.Dir(), func(name string, _ bool) (bool, error) {
		paths = append(paths, storage.Join(s.Dir(), name))
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	return paths, s.fs.Link(s.path(runName), storage.Join(s.Dir(), markerPrefix+id))
}

func (s *Stage) sealOnStore(id, recordPath string) error {
	if err := s.pointTo(recordPath); err != nil {
		return err
	}
	if err := s.installer.Seal(s.Dir(), s.target, s.outcome == remove); err != nil {
		return err
	}
	return s.WriteFile(markerPrefix+id, nil)
}

// writeRecord commits. It holds the record's lock from before the record appears, so that others
// wait for the swaps instead of joining in.
func (t *Txn) writeRecord(path string, rec record) (io.Closer, error) {
	data, err := json.Marshal(rec)
	if err != nil {
		return nil, err
	}
	if t.fs.Installer(path) != nil { // a store writes a file in one step, and locks a name that has none
		lock, err := t.fs.TryLock(path)
		if err != nil {
			return nil, err
		}
		// A write that reports a failure may have happened.
		if err = storage.WriteFile(t.fs, path, data); err != nil && t.fs.Remove(path) != nil {
			return lock, fmt.Errorf("%w; it is unknown whether %w", err, ErrUnfinished)
		}
		return lock, err
	}
	temp := path + tempSuffix
	if len(t.stages) > 0 && storage.Dir(t.stages[0].dir) == t.root {
		temp = t.stages[0].path(filepath.Base(temp)) // where a crash leaves no stray file
	}
	var lock io.Closer
	if err = storage.WriteFile(t.fs, temp, data); err == nil {
		lock, err = t.fs.TryLock(temp)
	}
	if err == nil {
		if err = t.fs.Sync(temp); err == nil {
			err = t.fs.Rename(temp, path)
		}
		if err == nil {
			return lock, nil
		}
		_ = lock.Close()
	}
	_ = t.fs.RemoveAll(temp)
	return nil, err
}

// apply carries out the record at path and removes it. It is safe to repeat after a crash at any point.
func (r record) apply(ctx context.Context, fsys storage.FS, path string) error {
	root := storage.Dir(path)
	if err := fsys.Sync(root); err != nil {
		return err
	}
	var parents []string
	for i, names := range [][]string{r.Replace, r.Remove} {
		for _, name := range names {
			parents = append(parents, storage.Dir(storage.Follow(root, name)))
		}
		err := storage.InParallel(names, func(name string) error { return swap(ctx, fsys, storage.Follow(root, name), markerPrefix+r.ID, i == 1) })
		if err != nil {
			return err
		}
	}
	if r.Index {
		if err := writeIndex(ctx, fsys, root); err != nil {
			return err
		}
		parents = append(parents, root)
	}
	if err := syncAll(fsys, parents); err != nil {
		return err
	}
	err := storage.InParallel(r.Replace, func(name string) error {
		if target := storage.Follow(root, name); fsys.Installer(target) == nil {
			return fsys.RemoveAll(storage.Join(target, markerPrefix+r.ID))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return fsys.Remove(path)
}

// swap puts the staged version in target's place, or only takes target away. The marker travels
// with the staged version, and so tells whether that has already happened.
func swap(ctx context.Context, fsys storage.FS, target, marker string, onlyRemove bool) error {
	w := work{fs: fsys, dir: workPath(target)}
	staged := w.path(newName)
	if pending, err := storage.Exists(fsys, storage.Join(staged, marker)); err != nil || !pending {
		return err
	}
	if installer := fsys.Installer(target); installer != nil {
		return installer.Install(staged)
	}
	occupied, err := storage.Exists(fsys, target)
	switch {
	case err != nil:
		return err
	case onlyRemove && occupied:
		if err := fsys.Rename(target, w.path(oldName)); err != nil {
			return err
		}
		fallthrough
	case onlyRemove:
		return fsys.RemoveAll(storage.Join(staged, marker))
	case !occupied:
		return fsys.Rename(staged, target)
	}
	if err := fsys.Exchange(staged, target); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return retryBusy(ctx, forever, func() error {
		lock, err := fsys.TryLock(target)
		if err != nil {
			return err
		}
		if err = fsys.Rename(target, w.path(oldName)); err == nil {
			err = fsys.Rename(staged, target)
		}
		return errors.Join(err, lock.Close())
	})
}

func syncAll(fsys storage.FS, paths []string) error {
	slices.Sort(paths)
	return fsys.Sync(slices.Compact(paths)...)
}
