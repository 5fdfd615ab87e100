package store

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// splitBytes is how much of a file of lines one thread takes at a time.
const splitBytes = 8 << 20

// fileSource is the plan.Source of a table that Go decodes.
type fileSource struct {
	fsys            storage.FS
	table           *schema.Table
	splits          []split
	bytes           int64
	sought          *batch.Vector // if set, only rows whose first column is one of these are needed
	malformed, read *atomic.Int64
}

// split is a file, or the rows that start in a range of it.
type split struct {
	path     string
	from, to int64 // both 0 for the whole file
	keys     []*plan.Const
	serDe    *SerDe
}

func (s *fileSource) add(f catalog.File, serDe *SerDe, keys []*plan.Const) {
	s.bytes += f.Size
	if f.Size <= splitBytes || !serDe.Splittable(f.Path) {
		s.splits = append(s.splits, split{path: f.Path, keys: keys, serDe: serDe})
		return
	}
	for from := int64(0); from < f.Size; from += splitBytes {
		s.splits = append(s.splits, split{path: f.Path, from: from, to: from + splitBytes, keys: keys, serDe: serDe})
	}
}

func (s *fileSource) Splits() int { return len(s.splits) }

func (s *fileSource) Estimate() int64 {
	const bytesPerField = 8
	return 1 + s.bytes/int64(bytesPerField*max(1, len(s.table.Columns)))
}

func (s *fileSource) Open(index int, wanted []int) (format.Decoder, error) {
	part, columns := s.splits[index], s.table.Columns
	flags := make([]bool, len(columns))
	for i := range flags {
		_, flags[i] = slices.BinarySearch(wanted, i)
	}
	d := &projection{source: s, keys: part.keys, wanted: wanted, stored: batch.New(columns)}
	var err error
	if d.Decoder, err = part.serDe.Open(s.fsys, part.path, flags, part.from, part.to); err != nil {
		return nil, err
	}
	if s.sought != nil {
		reader.Seek(d.Decoder, columns[0].Name, s.sought)
	}
	return d, nil
}

// projection picks the wanted columns of a file's batches, and fills in the partition keys.
type projection struct {
	format.Decoder
	source *fileSource
	keys   []*plan.Const
	wanted []int
	stored *batch.Batch
}

func (p *projection) Read(b *batch.Batch) error {
	if err := p.Decoder.Read(p.stored); err != nil {
		return err
	}
	b.Rows = p.stored.Rows
	p.source.read.Add(int64(b.Rows))
	for i, column := range p.wanted {
		v := &b.Columns[i]
		if column < len(p.stored.Columns) {
			*v = p.stored.Columns[column]
			continue
		}
		v.Reset()
		for range b.Rows {
			v.AppendFrom(&p.keys[column-len(p.stored.Columns)].Vector, 0)
		}
	}
	return nil
}

// escapeLineFeeds turns each line feed in a string into a backslash and an n, as Cloudera's JSON SerDe does.
func escapeLineFeeds(v *batch.Vector) {
	for i := range v.Children {
		escapeLineFeeds(&v.Children[i])
	}
	if !v.Type.Kind.IsText() || bytes.IndexByte(v.Bytes, '\n') < 0 {
		return
	}
	start, added := 0, 0
	for i := range v.Len() {
		added += bytes.Count(v.Bytes[start:v.Offsets[i+1]], []byte("\n"))
		start = v.Offsets[i+1]
		v.Offsets[i+1] += added
	}
	v.Bytes = bytes.ReplaceAll(v.Bytes, []byte("\n"), []byte(`\n`))
}

func (p *projection) Close() error {
	if lenient, ok := p.Decoder.(format.Lenient); ok {
		p.source.malformed.Add(lenient.Malformed())
	}
	return p.Decoder.Close()
}

// FileSource returns the rows of one file that is laid out like the table's.
func FileSource(fsys storage.FS, t *schema.Table, f catalog.File) plan.Source {
	s := &fileSource{fsys: fsys, table: t, malformed: &atomic.Int64{}, read: &atomic.Int64{}}
	s.add(f, &SerDe{table: t.Columns, stored: t.Columns, layout: t.Layout}, nil)
	return s
}
