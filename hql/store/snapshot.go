package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

// Snapshot holds the tables that one statement reads, each as it was when first looked up.
type Snapshot struct {
	store    *Store
	ctx      context.Context
	tables   map[string]*catalog.Entry
	catalogs map[*catalog.Entry]*catalog.Catalog
	pins     map[string]*warehouse.Pinned // by directory
	notes    []func() string
}

// Snapshot starts a snapshot. Close it before committing a change to a table that it has read.
func (s *Store) Snapshot(ctx context.Context) *Snapshot {
	return &Snapshot{store: s, ctx: ctx, tables: map[string]*catalog.Entry{}, catalogs: map[*catalog.Entry]*catalog.Catalog{}, pins: map[string]*warehouse.Pinned{}}
}

// Close lets go of the tables. It may be called again.
func (s *Snapshot) Close() {
	for _, pin := range s.pins {
		_ = pin.Close() // nothing was written through it
	}
	clear(s.pins)
}

func (s *Snapshot) pin(dir string) (string, error) {
	if s.pins[dir] == nil {
		pin, err := warehouse.Pin(s.ctx, s.store.FS, dir)
		if err != nil {
			return "", err
		}
		s.pins[dir] = pin
	}
	return s.pins[dir].Path, nil
}

// Lookup finds a table or view. The entry's directories lead to the pinned version, and serve only for reading.
func (s *Snapshot) Lookup(database, name string) (*catalog.Entry, error) {
	key := database + "\x00" + name
	if e := s.tables[key]; e != nil {
		return e, nil
	}
	current, err := s.store.Lookup(database, name)
	if err != nil || current.View != nil {
		return current, err
	}
	dir, err := s.pin(current.Dir)
	if err != nil {
		return nil, err
	}
	home := s.store.CatalogOf(current)
	e, err := home.ReadEntry(dir)
	if err != nil {
		return nil, err
	}
	if info, err := s.store.FS.Stat(e.DataDir); e.Table.Location != "" && err == nil && info.IsDir() {
		if e.DataDir, err = s.pin(e.DataDir); err != nil {
			return nil, err
		}
	}
	e.SetName(database, name)
	s.tables[key], s.catalogs[e] = e, home
	return e, nil
}

// Partitions returns the partitions of an entry from Lookup.
func (s *Snapshot) Partitions(e *catalog.Entry) ([]catalog.Partition, error) {
	return s.catalogs[e].Partitions(e)
}

// Explain puts the names that the user knows in the place of pinned paths.
func (s *Snapshot) Explain(message string) string {
	for dir, pin := range s.pins {
		message = strings.ReplaceAll(message, pin.Path+"/", dir+"/")
	}
	return message
}

// Notes describes what was read as NULL or as empty, as Hive would without a word.
func (s *Snapshot) Notes() []string {
	var notes []string
	for _, note := range s.notes {
		if text := note(); text != "" {
			notes = append(notes, s.Explain(text))
		}
	}
	return notes
}

// Attach gives a scan of e the files of some partitions. keys has the values of each partition.
func (s *Snapshot) Attach(scan *plan.Scan, e *catalog.Entry, partitions []catalog.Partition, keys [][]*plan.Const) error {
	source := &fileSource{fsys: s.store.FS, table: e.Table, malformed: &atomic.Int64{}}
	parquet := &plan.ParquetFiles{}
	for i, p := range partitions {
		files, err := s.store.Catalog.Files(p.Dir)
		if errors.Is(err, fs.ErrNotExist) {
			s.notes = append(s.notes, func() string { return fmt.Sprintf("%s: %s does not exist, and was read as empty", e, p.Dir) })
		} else if err != nil {
			return err
		}
		for _, f := range files {
			if f.Size > 0 {
				source.add(f, keys[i])
				parquet.Paths, parquet.Keys = append(parquet.Paths, f.Path), append(parquet.Keys, keys[i])
			}
		}
	}
	// Only our own reader knows the older ways of laying out nested columns, and reaches a store.
	nested := slices.ContainsFunc(e.Table.Columns, func(c schema.Column) bool { return c.Type.Kind.IsNested() })
	if e.Table.Layout.Format == schema.Parquet && parquet.Paths != nil && !nested && !slices.ContainsFunc(parquet.Paths, storage.IsRemote) {
		scan.Parquet = parquet
		return nil
	}
	scan.Source = source
	s.notes = append(s.notes, func() string {
		if n := source.malformed.Load(); n > 0 {
			return fmt.Sprintf("%s: %d missing or malformed fields were read as NULL", e, n)
		}
		return ""
	})
	return nil
}
