package store

import (
	"fmt"
	"slices"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

func (d *Draft) declared(values []string) int {
	return slices.IndexFunc(d.Declared, func(p catalog.Partition) bool { return slices.Equal(p.Values, values) })
}

// AddPartition makes sure that a partition exists, and returns its directory. location is as the catalog stores it, or empty.
func (d *Draft) AddPartition(values []string, location string) (string, error) {
	if i := d.declared(values); i >= 0 {
		location = d.Declared[i].Location
	} else if len(values) > 0 && (location != "" || d.Table.Location != "" || d.View != nil) {
		d.Declared = append(d.Declared, catalog.Partition{Values: values, Location: location})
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
	return d.change.Remove(p.Dir)
}

// Forget removes a partition from the declaration, and touches no file.
func (d *Draft) Forget(p catalog.Partition) {
	if i := d.declared(p.Values); i >= 0 {
		d.Declared = slices.Delete(d.Declared, i, i+1)
	}
}

// MovePartition makes p's files a new partition of the table to, which may be d.
func (d *Draft) MovePartition(p catalog.Partition, to *Draft, values []string) error {
	d.Forget(p)
	if !d.OwnsData() && !storage.Contains(d.Dir, p.Dir) {
		_, err := to.AddPartition(values, to.Catalog.Location(p.Dir))
		return err
	}
	if err := d.beginWrite(); err != nil {
		return err
	}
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
	if imported, err := d.imported(); err != nil {
		return err
	} else if imported {
		return fmt.Errorf("the files of %s are kept by an import; copy it with CREATE TABLE ... AS SELECT to change its rows", d)
	}
	// An import into a table of ours leaves a manifest, which would no longer be true.
	staged, err := d.change.Dir(d.Dir)
	if err != nil {
		return err
	}
	return d.change.store.FS.RemoveAll(storage.Join(staged, warehouse.ManifestFile))
}

// Open returns the editable copy of a partition's directory, making the partition if need be.
// With empty, the copy starts without data files. A table without partition keys takes no values.
func (d *Draft) Open(values []string, empty bool) (string, error) {
	if err := d.beginWrite(); err != nil {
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
	entries, err := fsys.ReadDir(staged)
	for _, entry := range entries {
		if err == nil && !storage.Hidden(entry.Name()) {
			err = fsys.RemoveAll(storage.Join(staged, entry.Name()))
		}
	}
	return staged, err
}
