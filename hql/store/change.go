package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// Change is the writes of one statement. Each directory that it touches is locked and gets a layer,
// in which the statement works unseen until Commit.
type Change struct {
	store  *Store
	ctx    context.Context
	txn    *warehouse.Txn
	layers map[string]*layer // by directory
	above  map[string]string // for each directory that holds locked ones, one of those
	drafts map[string]*Draft // by the directory in which each began
	shared map[string]bool   // see awaitReaders
	locks  []io.Closer       // that shut readers out
}

// Change starts a change. Always call Close.
func (s *Store) Change(ctx context.Context) (_ *Change, err error) {
	if s.txn != nil {
		s.txn = s.txn.Next()
	} else if s.txn, err = warehouse.Begin(ctx, s.FS, s.Root); err != nil {
		return nil, err
	}
	return &Change{store: s, ctx: ctx, txn: s.txn,
		layers: map[string]*layer{}, above: map[string]string{}, drafts: map[string]*Draft{}, shared: map[string]bool{}}, nil
}

// Close discards what was not committed.
func (c *Change) Close() {
	c.admitReaders()
	c.txn.Close()
}

// enclosing returns the locked directory that is or holds dir, if there is one.
func (c *Change) enclosing(dir string) (string, *layer) {
	for below := ""; dir != below; below, dir = dir, storage.Dir(dir) {
		if l := c.layers[dir]; l != nil {
			return dir, l
		}
	}
	return "", nil
}

// lock returns the layer that covers dir, and dir's name in it. If there is none, it locks dir.
func (c *Change) lock(dir string) (l *layer, name string, err error) {
	if target, l := c.enclosing(dir); l != nil {
		return l, storage.Rel(target, dir), nil
	}
	l, err = c.lockAlone(dir)
	return l, ".", err
}

func (c *Change) lockAlone(dir string) (*layer, error) {
	if storage.Contains(dir, c.store.Root) {
		return nil, fmt.Errorf("%s holds the warehouse, and cannot be replaced", dir)
	}
	if outer, _ := c.enclosing(dir); outer != "" || c.above[dir] != "" {
		return nil, fmt.Errorf("one statement cannot change both %s and %s", dir, cmp.Or(outer, c.above[dir]))
	}
	stage, err := c.txn.Stage(c.ctx, dir)
	if err != nil {
		return nil, err
	}
	c.layers[dir] = &layer{Stage: stage, fsys: c.store.FS, edits: map[string]edit{}}
	for up := storage.Dir(dir); c.above[up] == ""; up = storage.Dir(up) {
		c.above[up] = dir
	}
	return c.layers[dir], nil
}

// open edits a directory, which need not exist.
func (c *Change) open(dir string, e edit) (Place, error) {
	l, name, err := c.lock(dir)
	if err != nil {
		return Place{}, err
	}
	staged, err := l.open(name, e)
	return Place{Dir: staged, layer: l, name: name}, err
}

// WriteFile adds or replaces a small file in a directory.
func (c *Change) WriteFile(dir, name string, data []byte) error {
	place, err := c.open(dir, added)
	if err != nil {
		return err
	}
	return storage.WriteFile(c.store.FS, storage.Join(place.Dir, name), data)
}

// copyOf returns the whole next version of a directory, to be edited freely. That takes a link for each of its table's files.
func (c *Change) copyOf(dir string) (string, error) {
	l, name, err := c.lock(dir)
	if err != nil {
		return "", err
	}
	return storage.Join(l.Dir(), name), l.fill()
}

// replace returns an empty directory that takes the place of dir.
func (c *Change) replace(dir string) (Place, error) {
	l, err := c.lockAlone(dir)
	if err != nil {
		return Place{}, err
	}
	l.filled = true
	return Place{Dir: l.Dir(), layer: l, name: "."}, nil
}

// Remove deletes a directory with all that it holds.
func (c *Change) Remove(dir string) error {
	l, name, err := c.lock(dir)
	if err != nil {
		return err
	}
	if name == "." {
		l.filled = true
		l.Remove()
		return nil
	}
	_, err = l.open(name, removed)
	return err
}

// move gives a directory's files another directory, and deletes the first.
func (c *Change) move(from, to string) error {
	place, err := c.open(to, added)
	if err != nil {
		return err
	}
	fsys := c.store.FS
	err = warehouse.Walk(fsys, from, func(name string, isDir bool) (bool, error) {
		if isDir {
			return true, fsys.MkdirAll(storage.Join(place.Dir, name))
		}
		return false, fsys.Link(storage.Join(from, name), storage.Join(place.Dir, name))
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.Remove(from)
}
