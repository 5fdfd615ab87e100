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
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

// Snapshot holds the tables that one statement reads, each as it was when first looked up.
type Snapshot struct {
	store      *Store
	ctx        context.Context
	tables     map[string]*catalog.Entry
	catalogs   map[*catalog.Entry]*catalog.Catalog
	pins       map[string]*warehouse.Pinned // by directory
	partitions map[*catalog.Entry][]catalog.Partition
	unchecked  []*fileSource // what the engine reads by itself
	notes      []func() string
	read       *atomic.Int64
}

// Snapshot starts a snapshot, which counts in read the rows that it decodes.
// Close it before committing a change to a table that it has read.
func (s *Store) Snapshot(ctx context.Context, read *atomic.Int64) *Snapshot {
	return &Snapshot{store: s, ctx: ctx, read: read, partitions: map[*catalog.Entry][]catalog.Partition{},
		tables: map[string]*catalog.Entry{}, catalogs: map[*catalog.Entry]*catalog.Catalog{}, pins: map[string]*warehouse.Pinned{}}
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
	if e.SetName(database, name); e.Unreadable != nil {
		return nil, fmt.Errorf("%s: %w", e, e.Unreadable)
	}
	s.tables[key], s.catalogs[e] = e, home
	return e, nil
}

// Partitions returns the partitions of an entry from Lookup.
func (s *Snapshot) Partitions(e *catalog.Entry) ([]catalog.Partition, error) {
	if s.partitions[e] == nil { // listed once, because a new partition appears even in a pinned directory
		partitions, err := s.catalogs[e].Partitions(e)
		if err != nil {
			return nil, err
		}
		s.partitions[e] = append([]catalog.Partition{}, partitions...)
	}
	return s.partitions[e], nil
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
// If sought is not nil, the scan may leave out rows whose first column is none of its values.
func (s *Snapshot) Attach(scan *plan.Scan, e *catalog.Entry, partitions []catalog.Partition, keys [][]*plan.Const, sought *batch.Vector) error {
	source := &fileSource{fsys: s.store.FS, table: e.Table, malformed: &atomic.Int64{}, read: s.read, sought: sought}
	parquet := &plan.ParquetFiles{}
	serDes := map[*schema.Table]*SerDe{}
	var all []catalog.File
	for i, p := range partitions {
		if serDes[p.Own] == nil {
			serDe, err := NewSerDe(e.Table, p.Own)
			if err != nil {
				return err
			}
			serDes[p.Own] = serDe
		}
		files, err := s.store.Catalog.Files(p.Dir)
		if errors.Is(err, fs.ErrNotExist) {
			s.notes = append(s.notes, func() string { return fmt.Sprintf("%s: %s does not exist, and was read as empty", e, p.Dir) })
		} else if err != nil {
			return err
		}
		for _, f := range files {
			if f.Size == 0 {
				continue
			}
			constants := keys[i]
			if scan.Columns[len(scan.Columns)-1] == scan.FileName {
				constants = append(slices.Clip(constants), plan.Text(strings.ToValidUTF8(storage.URL(s.Explain(f.Path)), "\ufffd")))
			}
			all = append(all, f)
			source.add(f, serDes[p.Own], constants)
			parquet.Paths, parquet.Keys = append(parquet.Paths, f.Path), append(parquet.Keys, constants)
		}
	}
	if len(serDes) == 1 && serDes[nil] != nil && sought == nil && s.engineReads(e.Table, all, source.bytes) {
		scan.Parquet, s.unchecked = parquet, append(s.unchecked, source)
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

// engineReads reports whether to leave a table's files to the engine's own Parquet reader, which is faster on large ones.
// Only ours knows the older ways of laying out nested columns, converts as Hive does, and reaches a store.
func (s *Snapshot) engineReads(t *schema.Table, files []catalog.File, bytes int64) bool {
	const manyFiles, smallFile = 64, 256 << 10
	if t.Layout.Format != schema.Parquet || len(files) == 0 || len(files) > manyFiles && bytes/int64(len(files)) < smallFile ||
		slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return c.Type.Kind.IsNested() }) {
		return false
	}
	return !slices.ContainsFunc(files, func(f catalog.File) bool {
		return storage.IsRemote(f.Path) || !reader.PlainParquet(s.store.FS, f.Path, f.Size, t.Columns)
	})
}

// FindDamage reads through the files that were left to the engine, which does not say what is wrong with one, and returns the first fault.
func (s *Snapshot) FindDamage() error {
	for _, source := range s.unchecked {
		for _, part := range source.splits {
			if s.ctx.Err() != nil {
				return nil //nolint:nilerr // the search is given up
			}
			if _, err := part.serDe.count(source.fsys, part.path, nil); err != nil {
				return err
			}
		}
	}
	return nil
}
