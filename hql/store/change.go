package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// Change is the writes of one statement. Each directory that it touches is locked and copied by
// hard links; the statement edits the copy as it likes, and Commit swaps all the copies in.
type Change struct {
	store  *Store
	ctx    context.Context
	txn    *warehouse.Txn
	stages map[string]*warehouse.Stage // by directory
	above  map[string]string           // for each directory that holds staged ones, one of those
	drafts map[string]*Draft           // by the directory in which each began
}

// Change starts a change. Always call Close.
func (s *Store) Change(ctx context.Context) (_ *Change, err error) {
	if s.txn != nil {
		s.txn = s.txn.Next()
	} else if s.txn, err = warehouse.Begin(ctx, s.FS, s.Root); err != nil {
		return nil, err
	}
	return &Change{store: s, ctx: ctx, txn: s.txn, stages: map[string]*warehouse.Stage{}, above: map[string]string{}, drafts: map[string]*Draft{}}, nil
}

// Close discards what was not committed.
func (c *Change) Close() { c.txn.Close() }

// Commit publishes the change.
func (c *Change) Commit() error {
	for _, d := range c.drafts {
		if err := d.finish(); err != nil {
			return err
		}
	}
	return c.txn.Commit(c.ctx)
}

// stage locks dir and returns its next version, which starts empty.
func (c *Change) stage(dir string) (*warehouse.Stage, error) {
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
	c.stages[dir] = stage
	for up := storage.Dir(dir); c.above[up] == ""; up = storage.Dir(up) {
		c.above[up] = dir
	}
	return stage, nil
}

// enclosing returns the staged directory that is or holds dir, if there is one.
func (c *Change) enclosing(dir string) (string, *warehouse.Stage) {
	for below := ""; dir != below; below, dir = dir, storage.Dir(dir) {
		if stage := c.stages[dir]; stage != nil {
			return dir, stage
		}
	}
	return "", nil
}

// Dir returns the editable copy of a directory, which need not exist.
func (c *Change) Dir(dir string) (string, error) {
	if target, stage := c.enclosing(dir); stage != nil {
		return storage.Join(stage.Dir(), storage.Rel(target, dir)), nil
	}
	stage, err := c.stage(dir)
	if err != nil {
		return "", err
	}
	return stage.Dir(), stage.Keep(outlasts)
}

// Replace returns an empty directory that takes the place of dir.
func (c *Change) Replace(dir string) (string, error) {
	stage, err := c.stage(dir)
	if err != nil {
		return "", err
	}
	return stage.Dir(), nil
}

// Remove deletes a directory with all that it holds.
func (c *Change) Remove(dir string) error {
	if target, stage := c.enclosing(dir); target == dir {
		stage.Remove()
		return nil
	} else if stage != nil {
		return c.store.FS.RemoveAll(storage.Join(stage.Dir(), storage.Rel(target, dir)))
	}
	stage, err := c.stage(dir)
	if err == nil {
		stage.Remove()
	}
	return err
}

// Move gives a directory's files another directory, and deletes the first.
func (c *Change) Move(from, to string) error {
	staged, err := c.Dir(to)
	if err != nil {
		return err
	}
	fsys := c.store.FS
	if err := fsys.MkdirAll(staged); err != nil {
		return err
	}
	err = warehouse.Walk(fsys, from, func(name string, isDir bool) (bool, error) {
		if isDir {
			return true, fsys.MkdirAll(storage.Join(staged, name))
		}
		return false, fsys.Link(storage.Join(from, name), storage.Join(staged, name))
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.Remove(from)
}

// Draft is the next version of a table or view. Edit its Entry freely: Commit writes the declaration.
type Draft struct {
	*catalog.Entry
	Catalog *catalog.Catalog
	change  *Change
	before  string
	dropped bool
	places  map[string]int // in Declared, by a partition's name
	// manifest is the one that an import left with the data, and wrote says whether that data is changing.
	manifest *warehouse.Manifest
	wrote    bool
}

// Create starts an entry that is new, and whose Dir is set.
func (c *Change) Create(e *catalog.Entry) (*Draft, error) {
	staged, err := c.Dir(e.Dir)
	if err != nil {
		return nil, err
	}
	if taken, err := storage.Exists(c.store.FS, storage.Join(staged, catalog.TableFile)); err != nil || taken {
		return nil, errors.Join(err, fmt.Errorf("%s already exists", e))
	}
	d := c.draft(e, "")
	if e.DataDir = e.Dir; e.Table.Location != "" {
		e.DataDir = d.Catalog.Path(e.Table.Location)
	}
	if !e.Table.External {
		// Dropping a managed table deletes its directory, so it must not adopt someone's files.
		for _, dir := range []string{e.Dir, e.DataDir} {
			if files, _ := d.Catalog.Files(dir); len(files) > 0 {
				return nil, fmt.Errorf("%s already holds files; declare the table EXTERNAL, or choose another name or LOCATION", dir)
			}
		}
	}
	return d, nil
}

// Edit locks an existing entry.
func (c *Change) Edit(e *catalog.Entry) (*Draft, error) { return c.EditPartition(e, nil) }

// EditPartition is Edit for a statement that writes only the partition with these values, if there are any.
// A new partition appears by one rename, so the rest of the table, however large, is not copied.
func (c *Change) EditPartition(e *catalog.Entry, values []string) (*Draft, error) {
	if d := c.drafts[e.Dir]; d != nil {
		return d, nil
	}
	if values == nil || storage.IsRemote(e.Dir) {
		if _, err := c.Dir(e.Dir); err != nil {
			return nil, err
		}
	} else if err := c.lockForPartition(e, catalog.PartitionName(e.Table.PartitionKeys, values)); err != nil {
		return nil, err
	}
	locked, err := c.store.CatalogOf(e).Lookup(e.Table.Database, e.Table.Name)
	if err != nil {
		return nil, err
	}
	d := c.draft(locked, locked.Script())
	if d.manifest, err = warehouse.ReadManifest(c.store.FS, d.Dir); errors.Is(err, warehouse.ErrDamaged) {
		return d, nil // the table can still be dropped, and beginWrite refuses the rest
	}
	return d, err
}

func (c *Change) lockForPartition(e *catalog.Entry, name string) error {
	stage, err := c.stage(e.Dir)
	if err != nil {
		return err
	}
	absent := func(name string) bool {
		_, err := c.store.FS.Stat(storage.Join(e.Dir, name))
		return errors.Is(err, fs.ErrNotExist)
	}
	locked, err := c.store.CatalogOf(e).Lookup(e.Table.Database, e.Table.Name)
	if err != nil || e.View != nil || e.Table.Location != "" || locked.Script() != e.Script() || !absent(name) || !absent(warehouse.ManifestFile) ||
		slices.ContainsFunc(e.Declared, func(p catalog.Partition) bool { return catalog.PartitionName(e.Table.PartitionKeys, p.Values) == name }) {
		return stage.Keep(outlasts)
	}
	stage.Leave()
	delete(c.stages, e.Dir)
	return nil
}

// outlasts leaves behind the staging directory of a partition whose writer died.
func outlasts(name string) bool { return !strings.HasPrefix(filepath.Base(name), ".sqimport-") }

func (c *Change) draft(e *catalog.Entry, before string) *Draft {
	d := &Draft{Entry: e, Catalog: c.store.CatalogOf(e), change: c, before: before}
	c.drafts[e.Dir], d.places = d, map[string]int{}
	for i, p := range e.Declared {
		d.places[d.nameOf(p.Values)] = i
	}
	return d
}

func (d *Draft) finish() error {
	script := d.Script()
	if d.dropped {
		return nil
	}
	if err := d.updateManifest(script != d.before); err != nil || script == d.before {
		return err
	}
	staged, err := d.change.Dir(d.Dir)
	if err != nil {
		return err
	}
	return storage.WriteFile(d.change.store.FS, storage.Join(staged, catalog.TableFile), []byte(script))
}

// OwnsData reports whether dropping the table or a partition deletes its files.
func (d *Draft) OwnsData() bool { return !d.Table.External && d.View == nil }

// Drop removes the entry, and the data if it is the table's own.
func (d *Draft) Drop() error {
	c := d.change
	d.dropped = true
	if d.manifest != nil {
		c.txn.UpdateIndex()
	}
	if !d.OwnsData() {
		if files, err := d.Catalog.Files(d.Dir); err != nil || len(files) > 0 {
			staged, _ := c.Dir(d.Dir)
			return errors.Join(err, c.store.FS.RemoveAll(storage.Join(staged, catalog.TableFile)))
		}
		return c.Remove(d.Dir)
	}
	for _, p := range d.Declared {
		if dir := d.Catalog.Path(p.Location); p.Location != "" && !storage.Contains(d.DataDir, dir) {
			if err := c.Remove(dir); err != nil {
				return err
			}
		}
	}
	return errors.Join(c.Remove(d.DataDir), c.Remove(d.Dir))
}

// Rename moves the entry, with any data beside it, to a name that is free.
func (d *Draft) Rename(database, name string) error {
	dir, err := d.Catalog.TableDir(database, name)
	if err != nil {
		return err
	}
	if files, _ := d.Catalog.Files(dir); len(files) > 0 {
		return fmt.Errorf("%s already holds files", dir)
	}
	from := d.Dir
	if d.Dir = dir; d.DataDir == from {
		d.DataDir = dir
	}
	d.SetName(database, name)
	return d.change.Move(from, dir)
}
