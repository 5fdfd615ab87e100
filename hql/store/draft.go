package store

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// Draft is the next version of a table or view. Edit its Entry freely: Commit writes the declaration.
type Draft struct {
	*catalog.Entry
	Catalog *catalog.Catalog
	change  *Change
	before  string
	dropped bool
	places  map[string]int    // in Declared, by a partition's name
	found   map[string]string // the partitions' directories by their names, once listed, with those added since
	// manifest is the one that an import left with the data, and wrote says whether that data is changing.
	manifest *warehouse.Manifest
	wrote    bool
}

// Create starts an entry that is new, and whose Dir is set.
func (c *Change) Create(e *catalog.Entry) (*Draft, error) {
	if _, _, err := c.lock(e.Dir); err != nil {
		return nil, err
	}
	if taken, err := storage.Exists(c.store.FS, storage.Join(e.Dir, catalog.TableFile)); err != nil || taken {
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
func (c *Change) Edit(e *catalog.Entry) (*Draft, error) {
	if d := c.drafts[e.Dir]; d != nil {
		return d, nil
	}
	if _, _, err := c.lock(e.Dir); err != nil {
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
	return d.change.WriteFile(d.Dir, catalog.TableFile, []byte(script))
}

// OwnsData reports whether dropping the table or a partition deletes its files.
func (d *Draft) OwnsData() bool {
	return d.View == nil && (!d.Table.External || strings.EqualFold(d.Table.Properties["external.table.purge"], "true"))
}

// Drop removes the entry, and the data if it is the table's own.
func (d *Draft) Drop() error {
	c := d.change
	d.dropped = true
	if d.manifest != nil {
		c.txn.UpdateIndex()
	}
	if !d.OwnsData() {
		if files, err := d.Catalog.Files(d.Dir); err != nil || len(files) > 0 {
			staged, copyErr := c.copyOf(d.Dir)
			if err = errors.Join(err, copyErr); err != nil {
				return err
			}
			return c.store.FS.RemoveAll(storage.Join(staged, catalog.TableFile))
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
	if err := d.followName(database, name); err != nil {
		return err
	}
	from := d.Dir
	if d.Dir = dir; d.DataDir == from {
		d.DataDir = dir
	}
	d.SetName(database, name)
	return d.change.move(from, dir)
}

// followName moves a managed table's data, if that lies where its database's LOCATION and its old name put it.
func (d *Draft) followName(database, name string) error {
	usual, err := d.Catalog.DefaultLocation(d.Table.Database, d.Table.Name)
	if err != nil || usual == "" || usual != d.Table.Location || d.Table.External {
		return err
	}
	location, err := d.Catalog.DefaultLocation(database, name)
	if err != nil || location == "" {
		return cmp.Or(err, fmt.Errorf("%s cannot leave a database with a LOCATION for one without; copy it with CREATE TABLE ... AS", d))
	}
	from, to := d.DataDir, d.Catalog.Path(location)
	if files, _ := d.Catalog.Files(to); len(files) > 0 {
		return fmt.Errorf("%s already holds files", to)
	}
	for i, p := range d.Declared {
		if dir := d.Catalog.Path(p.Location); p.Location != "" && storage.Contains(from, dir) {
			d.Declared[i].Location = d.Catalog.Location(storage.Join(to, storage.Rel(from, dir)))
		}
	}
	d.Table.Location, d.DataDir = location, to
	return d.change.move(from, to)
}
