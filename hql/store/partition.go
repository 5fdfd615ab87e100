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
	if d.Table.Location != "" || d.View != nil {
		return storage.Join(d.DataDir, d.nameOf(values)), nil
	}
	name := d.nameOf(values)
	dir, err := d.directoryOf(name)
	if err != nil {
		return "", err
	}
	if dir == "" {
		dir = storage.Join(d.DataDir, name)
		d.found[name] = dir
	}
	_, err = d.change.open(dir, added)
	return dir, err
}

// HasPartition reports whether a partition exists or has been added.
func (d *Draft) HasPartition(values []string) (bool, error) {
	name := d.nameOf(values)
	if _, declared := d.places[name]; declared || d.Table.Location != "" || d.View != nil {
		return declared, nil
	}
	dir, err := d.directoryOf(name)
	return dir != "", err
}

// directoryOf returns the directory that a partition has beside the declaration, however that is spelled, or "".
func (d *Draft) directoryOf(name string) (string, error) {
	if d.found == nil {
		usual := storage.Join(d.DataDir, name)
		if exists, err := storage.Exists(d.change.store.FS, usual); exists || err != nil {
			return usual, err
		}
		partitions, err := d.Catalog.Discover(d.Entry)
		if err != nil {
			return "", err
		}
		d.found = map[string]string{}
		for _, p := range partitions {
			d.found[p.Name] = p.Dir
		}
	}
	return d.found[name], nil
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
	d.guardReaders(p.Dir)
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
	d.guardReaders(p.Dir)
	dir, err := to.AddPartition(values, "")
	if err != nil {
		return err
	}
	return d.change.move(p.Dir, dir)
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
	_, err := d.change.copyOf(d.DataDir) // its lock comes before reading the manifest
	if err == nil {
		d.manifest, err = warehouse.ReadManifest(fsys, d.DataDir)
	}
	return err
}

// guardReaders notes that files in a partition's directory are going, which those who read the table's LOCATION may have listed.
func (d *Draft) guardReaders(dir string) {
	if d.DataDir != d.Dir && dir != d.DataDir && !storage.IsRemote(d.DataDir) {
		d.change.shared[d.DataDir] = true
	}
}

// Open returns the place for a partition's new files, making the partition if need be.
// With empty, its present data files go. A table without partition keys takes no values.
func (d *Draft) Open(values []string, empty bool) (Place, error) {
	if err := d.beginWrite(); err != nil {
		return Place{}, err
	}
	if err := d.inheritFormat(values, empty); err != nil {
		return Place{}, err
	}
	dir, err := d.AddPartition(values, "")
	if err != nil {
		return Place{}, err
	}
	if d.Table.Handler != "" { // an upsert rewrites the present files
		if _, err := d.change.copyOf(dir); err != nil {
			return Place{}, err
		}
	}
	if !empty {
		return d.change.open(dir, added)
	}
	d.unlist(dir)
	if present, _ := storage.Exists(d.change.store.FS, dir); present {
		d.guardReaders(dir)
	}
	return d.change.open(dir, emptied)
}
