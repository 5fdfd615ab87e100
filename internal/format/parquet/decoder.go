package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// Decoder reads a Parquet file.
type Decoder struct {
	r          io.ReaderAt
	file       *parquet.File
	projection *format.Projection
	cursors    []*cursor
	group      int   // the next one
	rows       int64 // left in the current group
}

// survive turns a panic of the library, which trusts its input, into an error.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = format.Damaged(fmt.Sprint(cause))
	}
}

// NewDecoder returns a decoder of the wanted columns, or of all if wanted is nil.
func NewDecoder(r io.ReaderAt, size int64, columns []schema.Column, wanted []bool) (_ *Decoder, err error) {
	defer survive(&err)
	if err := checkFooter(r, size); err != nil {
		return nil, err
	}
	d := &Decoder{r: r}
	if d.file, err = parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
		return nil, format.Damaged(err.Error())
	}
	elements := schemaReader{elements: d.file.Metadata().Schema}
	root := nested("", schema.Struct, position{}, elements.children(elements.take(), position{})...)
	if elements.err != nil {
		return nil, elements.err
	}
	if d.projection, err = format.NewProjection(root.Type.Fields, columns, wanted); err != nil {
		return nil, err
	}
	for i, n := range root.children {
		if d.projection.Uses(i) {
			d.addCursors([]step{{node: n, child: i, builds: true}})
		}
	}
	return d, nil
}

func (d *Decoder) addCursors(path []step) {
	n := path[len(path)-1].node
	if len(n.children) == 0 {
		d.cursors = append(d.cursors, &cursor{path: path, leaf: n, values: batch.NewVector(n.Type), dictionary: batch.NewVector(n.Type)})
	}
	for i, child := range n.children {
		below := append(slices.Clone(path), step{node: child, child: i, builds: true})
		for s := range path {
			below[s].builds = below[s].builds && i == 0
		}
		d.addCursors(below)
	}
}

// checkFooter skips through the footer, which fails at any length that the library would allocate in vain.
func checkFooter(r io.ReaderAt, size int64) error {
	var tail [8]byte
	if _, err := r.ReadAt(tail[:], max(0, size-8)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) != magic || length > size-12 {
		return errors.New("this is not a Parquet file, or it is cut short")
	}
	footer := make([]byte, length)
	if _, err := r.ReadAt(footer, size-8-length); err != nil {
		return err
	}
	if thrift.Unmarshal(new(thrift.CompactProtocol), footer, &struct{}{}) != nil {
		return format.Damaged("its footer cannot be read")
	}
	return nil
}

// checkPages does the same for the page headers of a chunk.
func (d *Decoder) checkPages(m *meta.ColumnMetaData) error {
	at := m.DataPageOffset
	if m.DictionaryPageOffset > 0 {
		at = m.DictionaryPageOffset
	}
	end := at + m.TotalCompressedSize
	if at < 0 || end < at || end > d.file.Size() {
		return format.Damaged("a column lies outside it")
	}
	for window := int64(256); at < end; {
		head := make([]byte, min(window, end-at))
		if _, err := d.r.ReadAt(head, at); err != nil {
			return err
		}
		var h meta.PageHeader
		r := new(thrift.CompactProtocol).NewReaderFromBytes(head)
		if thrift.NewDecoder(r).Decode(&h) != nil {
			if window >= end-at {
				return format.Damaged("a page header cannot be read")
			}
			window *= 8
			continue
		}
		at += int64(r.BytesRead()) + int64(h.CompressedPageSize)
		plain, entries := int64(h.UncompressedPageSize), int64(max(h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues))
		if h.CompressedPageSize < 0 || at > end || plain < 0 || plain > m.TotalUncompressedSize || entries > m.NumValues ||
			int64(h.DictionaryPageHeader.V.NumValues) > 8*plain {
			return format.Damaged("a page is larger than its column")
		}
	}
	return nil
}

// Read implements format.Decoder.
func (d *Decoder) Read(b *batch.Batch) (err error) {
	defer survive(&err)
	d.projection.Start(b)
	for d.rows <= 0 {
		if d.group == len(d.file.RowGroups()) {
			return io.EOF
		}
		if err := d.nextGroup(); err != nil {
			return err
		}
	}
	rows := int(min(d.rows, batch.MaxRows))
	for _, c := range d.cursors {
		if rows, err = c.affordable(rows); err != nil {
			return c.blame(err)
		}
	}
	for _, c := range d.cursors {
		if err := c.read(d.projection.Vector(b, c.path[0].child), rows); err != nil {
			return c.blame(err)
		}
	}
	d.rows -= int64(rows)
	return d.projection.Finish(b, rows)
}

func (d *Decoder) nextGroup() error {
	group, described := d.file.RowGroups()[d.group], d.file.Metadata().RowGroups[d.group]
	d.group, d.rows = d.group+1, group.NumRows()
	if d.rows < 0 || d.rows > d.file.NumRows() {
		return format.Damaged("a row group has more rows than the file")
	}
	for _, c := range d.cursors {
		if err := errors.Join(c.close(), d.checkPages(&described.Columns[c.leaf.index].MetaData)); err != nil {
			return c.blame(err)
		}
		c.pages = group.ColumnChunks()[c.leaf.index].Pages()
	}
	return nil
}

// Close implements format.Decoder.
func (d *Decoder) Close() (err error) {
	for _, c := range d.cursors {
		err = errors.Join(err, c.close())
	}
	return err
}
