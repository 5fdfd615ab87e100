package store

import (
	"context"
	"encoding/binary"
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
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

// An open file buffers megabytes, so only a few partitions get one. The rows of the others are
// held, and each time that those outgrow their share of memory, every partition's become a file.
const (
	mostOpenFiles = 32
	mostHeldBytes = 256 << 20
)

// Sink writes rows into a table, a new file for each partition that they belong to.
type Sink struct {
	// MaxPartitions bounds the partitions.
	MaxPartitions int
	// Table describes the files. It is the sink's own copy, in which the codec may be changed.
	Table schema.Table

	ctx   context.Context
	fsys  storage.FS
	txn   *warehouse.Txn
	open  func(values []string) (Place, error)
	parts map[string]*part // by name

	byKey                map[string]*part // by the spelling of a row's keys, which is quicker to make
	key                  []byte
	openFiles, heldBytes int
	mostHeldBytes        int
}

type part struct {
	Place
	file    *writer.File
	held    []*batch.Batch // come before pending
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
	return &Sink{MaxPartitions: 1, ctx: c.ctx, fsys: c.store.FS, txn: c.txn, Table: *t, open: open,
		parts: map[string]*part{}, byKey: map[string]*part{}, mostHeldBytes: mostHeldBytes}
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

// partOf returns the partition of a row.
func (s *Sink) partOf(keys []batch.Vector, row int) (p *part, err error) {
	s.key = s.key[:0]
	for i := range keys {
		if !keys[i].Nulls[row] {
			s.key = format.Spell(s.key, &keys[i], row)
		}
		s.key = binary.LittleEndian.AppendUint32(s.key, uint32(len(s.key)))
	}
	if p = s.byKey[string(s.key)]; p != nil {
		return p, nil
	}
	values := make([]string, len(keys))
	for i := range keys {
		values[i] = udf.PartitionText(&keys[i], row, catalog.DefaultPartition)
	}
	if p, err = s.part(values); err == nil {
		s.byKey[string(s.key)] = p
	}
	return p, err
}

// Write takes a batch of rows.
func (s *Sink) Write(b *batch.Batch) error {
	keys := b.Columns[len(s.Table.Columns):]
	rows := &batch.Batch{Columns: b.Columns[:len(s.Table.Columns)], Rows: b.Rows}
	for start, end := 0, 0; start < b.Rows; start = end {
		for end = start + 1; end < b.Rows && sameKeys(keys, start, end); {
			end++
		}
		p, err := s.partOf(keys, start)
		if err != nil {
			return err
		}
		if end-start == b.Rows && p.pending.Rows == 0 && p.held == nil && s.streams(p) {
			return s.write(p, rows)
		}
		if err := s.gather(p, rows, start, end); err != nil {
			return err
		}
	}
	if s.heldBytes < s.mostHeldBytes {
		return nil
	}
	return s.Close()
}

// streams reports whether a partition has an open file, or may now open one.
func (s *Sink) streams(p *part) bool {
	if p.file == nil && s.openFiles < mostOpenFiles {
		s.openFiles++
		return true
	}
	return p.file != nil
}

func (s *Sink) gather(p *part, rows *batch.Batch, start, end int) error {
	s.heldBytes -= p.pending.Size()
	for row := start; row < end; row++ {
		p.pending.AppendRow(rows, row)
	}
	full := p.pending.Full()
	if full && p.held == nil && s.streams(p) {
		defer p.pending.Reset()
		return s.write(p, p.pending)
	}
	if s.heldBytes += p.pending.Size(); full {
		p.held, p.pending = append(p.held, p.pending), batch.New(s.Table.Columns)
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

// Close completes the files. Later rows would start new ones.
func (s *Sink) Close() error {
	s.openFiles, s.heldBytes = 0, 0
	return storage.InParallel(slices.Collect(maps.Values(s.parts)), s.complete)
}

func (s *Sink) complete(p *part) error {
	for _, rows := range append(p.held, p.pending) {
		if rows.Rows > 0 {
			if err := s.write(p, rows); err != nil {
				return err
			}
		}
	}
	if p.held, p.pending = nil, batch.New(s.Table.Columns); p.file == nil {
		return nil
	}
	written, err := p.file.Close()
	if err != nil {
		return err
	}
	if p.file = nil; s.Table.Handler == "" {
		return nil
	}
	return s.upsert(p.Place, written.Name)
}

// Abort closes the files of a sink that failed. It does nothing after Close, so it can be deferred.
func (s *Sink) Abort() {
	for _, p := range s.parts {
		if p.file != nil {
			p.file.Abort()
		}
	}
}
