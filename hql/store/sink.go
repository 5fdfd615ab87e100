package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/merge"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

// Sink writes rows into a table, a new file for each partition that they belong to.
type Sink struct {
	// MaxPartitions bounds the partitions, each of which has a file open.
	MaxPartitions int
	// Table describes the files. It is the sink's own copy, in which the codec may be changed.
	Table schema.Table

	ctx   context.Context
	fsys  storage.FS
	txn   *warehouse.Txn
	open  func(values []string) (Place, error)
	parts map[string]*part
}

type part struct {
	Place
	file    *writer.File
	pending *batch.Batch
}

// Sink returns a sink whose rows have the table's columns and then its partition keys. With overwrite
// they replace the partitions that they go to. A keyed table instead replaces the rows that have their keys.
func (d *Draft) Sink(overwrite bool) *Sink {
	return d.change.newSink(d.Table, func(values []string) (Place, error) { return d.Open(values, overwrite && d.Table.Handler == "") })
}

// DirectorySink returns a sink that replaces a directory with files laid out like the table's.
func (c *Change) DirectorySink(dir string, t *schema.Table) *Sink {
	return c.newSink(t, func([]string) (Place, error) { return c.replace(dir) })
}

func (c *Change) newSink(t *schema.Table, open func([]string) (Place, error)) *Sink {
	return &Sink{MaxPartitions: 1, ctx: c.ctx, fsys: c.store.FS, txn: c.txn, Table: *t, open: open, parts: map[string]*part{}}
}

// Touch makes a partition exist, and be overwritten, even if no row goes to it.
func (s *Sink) Touch(values []string) error {
	_, err := s.part(values)
	return err
}

func (s *Sink) part(values []string) (*part, error) {
	name := catalog.PartitionName(s.Table.PartitionKeys, values)
	if p := s.parts[name]; p != nil {
		return p, nil
	}
	if len(s.parts) >= s.MaxPartitions {
		return nil, fmt.Errorf("the rows go to more than %d partitions; raise hive.exec.max.dynamic.partitions", s.MaxPartitions)
	}
	place, err := s.open(values)
	if err != nil {
		return nil, err
	}
	s.parts[name] = &part{Place: place, pending: batch.New(s.Table.Columns)}
	return s.parts[name], nil
}

// Write takes a batch of rows.
func (s *Sink) Write(b *batch.Batch) error {
	keys := b.Columns[len(s.Table.Columns):]
	rows := &batch.Batch{Columns: b.Columns[:len(s.Table.Columns)], Rows: b.Rows}
	for start, end := 0, 0; start < b.Rows; start = end {
		for end = start + 1; end < b.Rows && sameKeys(keys, start, end); {
			end++
		}
		values := make([]string, len(keys))
		for i := range keys {
			values[i] = udf.PartitionText(&keys[i], start, catalog.DefaultPartition)
		}
		p, err := s.part(values)
		if err != nil {
			return err
		}
		if end-start == b.Rows && p.pending.Rows == 0 {
			return s.write(p, rows)
		}
		for row := start; row < end; row++ {
			p.pending.AppendRow(rows, row)
		}
		if p.pending.Full() {
			if err := s.flush(p); err != nil {
				return err
			}
		}
	}
	return nil
}

func sameKeys(keys []batch.Vector, i, j int) bool {
	for k := range keys {
		if udf.Compare(&keys[k], i, &keys[k], j) != 0 {
			return false
		}
	}
	return true
}

func (s *Sink) flush(p *part) error {
	defer p.pending.Reset()
	if p.pending.Rows == 0 {
		return nil
	}
	return s.write(p, p.pending)
}

func (s *Sink) write(p *part, rows *batch.Batch) (err error) {
	if s.Table.SerDe == catalog.RegexSerDe {
		return errors.New("a table of RegexSerDe can only be read and loaded")
	}
	if p.file == nil {
		if p.file, err = s.create(p.Place); err != nil {
			return err
		}
	}
	return p.file.Write(rows)
}

// create starts a file whose name sorts after those of earlier inserts.
func (s *Sink) create(place Place) (*writer.File, error) {
	names, err := place.Names()
	if err != nil {
		return nil, err
	}
	next := 0
	for name := range names {
		number, _, _ := strings.Cut(name, "_")
		if n, err := strconv.Atoi(number); err == nil {
			next = max(next, n+1)
		}
	}
	return writer.Create(s.fsys, place.Dir, s.txn.Stem(place.Dir, fmt.Sprintf("%06d_0", next)), &s.Table)
}

// Close completes the files.
func (s *Sink) Close() error {
	return storage.InParallel(slices.Collect(maps.Values(s.parts)), func(p *part) error {
		if err := s.flush(p); err != nil || p.file == nil {
			return err
		}
		written, err := p.file.Close()
		if err != nil || s.Table.Handler == "" {
			return err
		}
		return s.upsert(p.Place, written.Name)
	})
}

// Abort closes the files of a sink that failed. It does nothing after Close, so it can be deferred.
func (s *Sink) Abort() {
	for _, p := range s.parts {
		if p.file != nil {
			p.file.Abort()
		}
	}
}

// upsert rewrites the files that hold rows which the fresh file replaces.
func (s *Sink) upsert(place Place, fresh string) error {
	dir := place.Dir
	names, err := warehouse.DataFiles(s.fsys, dir)
	if err != nil {
		return err
	}
	names = append(slices.DeleteFunc(names, func(name string) bool { return name == fresh }), fresh)
	parts := make([]merge.Part, len(names))
	for i, name := range names {
		parts[i] = func(wanted []bool) (format.Decoder, error) {
			return reader.Open(s.fsys, storage.Join(dir, name), s.Table.Columns, s.Table.Layout, wanted)
		}
	}
	last := len(parts) - 1
	oldDrops, freshDrops, err := merge.Plan(s.ctx, merge.Options{Columns: s.Table.Columns, Key: []int{0}}, parts[:last], parts[last:])
	for i, drops := range append(oldDrops, freshDrops...) {
		if err == nil && drops.Count() > 0 {
			err = errors.Join(s.copyKept(place, parts[i], drops), s.fsys.RemoveAll(storage.Join(dir, names[i])))
		}
	}
	return err
}

func (s *Sink) copyKept(place Place, source merge.Part, drops merge.Drops) error {
	if drops.Count() == drops.Rows {
		return nil
	}
	file, err := s.create(place)
	if err != nil {
		return err
	}
	defer file.Abort()
	decoder, err := source(nil)
	if err != nil {
		return err
	}
	if err := errors.Join(drops.Filter(decoder, s.Table.Columns, file.Write), decoder.Close()); err != nil {
		return err
	}
	_, err = file.Close()
	return err
}
