// Package store connects statements to the files of a warehouse. A Snapshot reads one version of each
// table for a whole statement, and a Change publishes all of a statement's writes or none.
package store

import (
	"errors"
	"os"
	"slices"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// Store is a warehouse, and the temporary tables of one session, which hide permanent ones of the same name.
type Store struct {
	FS      storage.FS
	Root    string // absolute
	Catalog *catalog.Catalog

	txn       *warehouse.Txn // the latest
	scratch   string
	temporary *catalog.Catalog
}

// Open returns the store of the warehouse at root.
func Open(fsys storage.FS, root string) (*Store, error) {
	root, err := storage.Abs(root)
	return &Store{FS: fsys, Root: root, Catalog: catalog.Open(fsys, root)}, err
}

// Scratch returns a private local directory that Close removes.
func (s *Store) Scratch() (dir string, err error) {
	if s.scratch == "" {
		s.scratch, err = os.MkdirTemp("", "sqimport-")
	}
	return s.scratch, err
}

// Close removes the temporary tables.
func (s *Store) Close() error {
	if s.scratch == "" {
		return nil
	}
	return os.RemoveAll(s.scratch)
}

// Temporary returns the catalog of the temporary tables.
func (s *Store) Temporary() (*catalog.Catalog, error) {
	if s.temporary == nil {
		dir, err := s.Scratch()
		if err != nil {
			return nil, err
		}
		s.temporary = catalog.Open(s.FS, storage.Join(dir, "tables"))
	}
	return s.temporary, nil
}

// CatalogOf returns the catalog that holds an entry.
func (s *Store) CatalogOf(e *catalog.Entry) *catalog.Catalog {
	if s.temporary != nil && storage.Contains(s.scratch, e.Dir) {
		return s.temporary
	}
	return s.Catalog
}

// Lookup is catalog.Lookup over the temporary tables and then the others.
func (s *Store) Lookup(database, name string) (*catalog.Entry, error) {
	if s.temporary != nil {
		if e, err := s.temporary.Lookup(database, name); !errors.Is(err, catalog.ErrNotFound) {
			return e, err
		}
	}
	return s.Catalog.Lookup(database, name)
}

// Tables is catalog.Tables with the temporary tables.
func (s *Store) Tables(database string) ([]string, error) {
	names, err := s.Catalog.Tables(database)
	if err != nil || s.temporary == nil {
		return names, err
	}
	temporary, err := s.temporary.Tables(database)
	if err != nil && !errors.Is(err, catalog.ErrNotFound) {
		return nil, err
	}
	return slices.Compact(slices.Sorted(slices.Values(append(names, temporary...)))), nil
}
