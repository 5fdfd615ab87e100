package store

import (
	"errors"
	"fmt"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

func (d *Draft) nameOf(values []string) string {
	return catalog.PartitionName(d.Table.PartitionKeys, values)
}

// declare returns a partition's place in the declaration, and adds it if need be.
func (d *Draft) declare(values []string, location string) *catalog.Partition {
	name := d.nameOf(values)
	if _, ok := d.places[name]; !ok {
		d.places[name], d.Declared = len(d.Declared), append(d.Declared, catalog.Partition{Values: values, Location: location})
	}
	return &d.Declared[d.places[name]]
}

// SetForm gives a partition columns and a format of its own.
func (d *Draft) SetForm(p catalog.Partition, own *schema.Table) { d.declare(p.Values, "").Own = own }

// SetLocation points a partition at another directory, and leaves its files where they are.
func (d *Draft) SetLocation(p catalog.Partition, location string) {
	d.declare(p.Values, "").Location = location
}

// Form returns the columns and format of a partition, which need not exist.
func (d *Draft) Form(values []string) *schema.Table {
	if i, ok := d.places[d.nameOf(values)]; ok && d.Declared[i].Own != nil {
		return d.Declared[i].Own
	}
	return d.Table
}

// inheritFormat gives a partition that is being written the table's format. As in Hive, it keeps its own columns.
func (d *Draft) inheritFormat(values []string, emptied bool) error {
	old := d.Form(values)
	if old == d.Table {
		return nil
	}
	own := catalog.Form(d.Table)
	if own.Columns = old.Columns; !emptied && !sameFiles(old, own) {
		return fmt.Errorf("partition %s of %s has another format than the table; overwrite it, or give it the table's format", d.nameOf(values), d)
	}
	d.declare(values, "").Own = own
	return nil
}

// AddPartition makes sure that a partition exists, and returns its directory. location is as the catalog stores it, or empty.
func (d *Draft) AddPartition(values []string, location string) (string, error) {
	if _, ok := d.places[d.nameOf(values)]; ok || len(values) > 0 && (location != "" || d.Table.Location != "" || d.View != nil) {
		location = d.declare(values, location).Location
	}
	if location != "" {
		return d.Catalog.Path(location), nil
	}
	dir := storage.Join(d.DataDir, catalog.PartitionName(d.Table.PartitionKeys, values))
	if d.Table.Location != "" || d.View != nil {
		return dir, nil
	}
	staged, err := d.change.Dir(dir)
	if err != nil {
		return "", err
	}
	return dir, d.change.store.FS.MkdirAll(staged)
}

// DropPartition removes a partition, and its files if they are the table's own.
func (d *Draft) DropPartition(p catalog.Partition) error {
	d.Forget(p)
	beside := storage.Contains(d.Dir, p.Dir) && d.View == nil
	if !d.OwnsData() && !beside {
		return nil
	}
	if files, _ := d.Catalog.Files(p.Dir); !d.OwnsData() && len(files) > 0 {
		return fmt.Errorf("partition %s of the external table %s is known by its directory; move or delete %s to drop it", p.Name, d, p.Dir)
	}
	if err := d.beginWrite(); err != nil {
		return err
	}
	d.unlist(p.Dir)
	return d.change.Remove(p.Dir)
}

// Forget removes a partition from the declaration, and touches no file.
func (d *Draft) Forget(p catalog.Partition) {
	name, last := d.nameOf(p.Values), len(d.Declared)-1
	if i, ok := d.places[name]; ok {
		d.Declared[i], d.places[d.nameOf(d.Declared[last].Values)] = d.Declared[last], i
		d.Declared = d.Declared[:last]
		delete(d.places, name)
	}
}

// MovePartition makes p's files a new partition of the table to, which may be d.
func (d *Draft) MovePartition(p catalog.Partition, to *Draft, values []string) error {
	if d.Forget(p); p.Own != nil {
		defer to.SetForm(catalog.Partition{Values: values}, p.Own)
	}
	if !d.OwnsData() && !storage.Contains(d.Dir, p.Dir) {
		_, err := to.AddPartition(values, to.Catalog.Location(p.Dir))
		return err
	}
	if err := errors.Join(d.beginWrite(), to.beginWrite()); err != nil {
		return err
	}
	d.unlist(p.Dir)
	dir, err := to.AddPartition(values, "")
	if err != nil {
		return err
	}
	return d.change.Move(p.Dir, dir)
}

func (d *Draft) beginWrite() error {
	if d.View != nil {
		return fmt.Errorf("%s is a view, and holds no rows of its own", d)
	}
	if d.wrote {
		return nil
	}
	d.wrote = true
	fsys := d.change.store.FS
	if listed, err := storage.Exists(fsys, storage.Join(d.DataDir, warehouse.ManifestFile)); err != nil || !listed {
		return nil //nolint:nilerr // writing the rows will say what is wrong with the directory
	}
	_, err := d.change.Dir(d.DataDir) // its lock comes before reading the manifest
	if err == nil {
		d.manifest, err = warehouse.ReadManifest(fsys, d.DataDir)
	}
	return err
}

// Open returns the editable copy of a partition's directory, making the partition if need be.
// With empty, the copy starts without data files. A table without partition keys takes no values.
func (d *Draft) Open(values []string, empty bool) (string, error) {
	if err := d.beginWrite(); err != nil {
		return "", err
	}
	if err := d.inheritFormat(values, empty); err != nil {
		return "", err
	}
	dir, err := d.AddPartition(values, "")
	if err != nil {
		return "", err
	}
	staged, err := d.change.Dir(dir)
	if err != nil {
		return "", err
	}
	fsys := d.change.store.FS
	if err := fsys.MkdirAll(staged); err != nil || !empty {
		return staged, err
	}
	d.unlist(dir)
	entries, err := fsys.ReadDir(staged)
	for _, entry := range entries {
		if err == nil && !storage.Hidden(entry.Name()) {
			err = fsys.RemoveAll(storage.Join(staged, entry.Name()))
		}
	}
	return staged, err
}
