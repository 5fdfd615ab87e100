package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// Decoder reads a Parquet file.
type Decoder struct {
	r          io.ReaderAt
	size       int64
	footer     meta.FileMetaData
	metadata   map[string]string
	stored     []byte // a page as the file has it
	projection *format.Projection
	cursors    []*cursor
	pairs      bool  // a map is read from a list, whose keys may repeat
	group      int   // the next one
	rows       int64 // left in the current group
}

// survive turns into an error the panic of a page whose levels, values and indexes do not agree.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = format.Damaged(fmt.Sprint(cause))
	}
}

// NewDecoder returns a decoder of the wanted columns, or of all if wanted is nil.
func NewDecoder(r io.ReaderAt, size int64, columns []schema.Column, wanted []bool) (_ *Decoder, err error) {
	defer survive(&err)
	d := &Decoder{r: r, size: size}
	if err := d.readFooter(); err != nil {
		return nil, err
	}
	elements := schemaReader{elements: d.footer.Schema}
	root := nested("", schema.Struct, position{}, elements.children(elements.take(), position{})...)
	if elements.err != nil {
		return nil, elements.err
	}
	if !format.Imported(columns) {
		d.pairs = root.adapt(schema.StructOf(columns...))
	}
	if d.projection, err = format.NewProjection(root.Type.Fields, columns, wanted); err != nil {
		return nil, err
	}
	for i, n := range root.children {
		if d.projection.Uses(i) {
			d.addCursors([]step{{node: n, child: i, builds: true}})
		}
	}
	for _, c := range d.cursors {
		if c.leaf.clock, err = d.clock(c.leaf); err != nil {
			return nil, err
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

func (d *Decoder) readFooter() error {
	var tail [8]byte
	if _, err := d.r.ReadAt(tail[:], max(0, d.size-8)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) == "PARE" {
		return errors.New("the file is encrypted, which is not supported")
	} else if string(tail[4:]) != magic || length > d.size-12 {
		return errors.New("this is not a Parquet file, or it is cut short")
	}
	footer := make([]byte, length)
	if _, err := d.r.ReadAt(footer, d.size-8-length); err != nil {
		return err
	}
	// Skipping through it first fails at any false length, which decoding would allocate.
	protocol := new(thrift.CompactProtocol)
	if thrift.Unmarshal(protocol, footer, &struct{}{}) != nil || thrift.Unmarshal(protocol, footer, &d.footer) != nil {
		return format.Damaged("its footer cannot be read")
	}
	d.metadata = map[string]string{}
	for _, pair := range d.footer.KeyValueMetadata {
		d.metadata[pair.Key] = pair.Value
	}
	var rows int64
	for _, group := range d.footer.RowGroups {
		rows += max(group.NumRows, 0)
	}
	if rows != d.footer.NumRows {
		return format.Damaged("its row counts disagree")
	}
	return nil
}

// Read implements format.Decoder.
func (d *Decoder) Read(b *batch.Batch) (err error) {
	defer survive(&err)
	d.projection.Start(b)
	for d.rows <= 0 {
		if d.group == len(d.footer.RowGroups) {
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
	err = d.projection.Finish(b, rows)
	for i := 0; d.pairs && err == nil && i < len(b.Columns); i++ {
		keepLastOfKeys(&b.Columns[i])
	}
	return err
}

func (d *Decoder) nextGroup() error {
	group := &d.footer.RowGroups[d.group]
	d.group, d.rows = d.group+1, group.NumRows
	for _, c := range d.cursors {
		c.source, c.entry, c.entries = nil, 0, 0
		c.dictionary.Reset()
		if err := c.pages.open(d, &group.Columns[c.leaf.index].MetaData); err != nil {
			return c.blame(err)
		}
	}
	return nil
}

// Close implements format.Decoder.
func (d *Decoder) Close() error { return nil }

// Malformed implements format.Lenient.
func (d *Decoder) Malformed() int64 { return d.projection.Lost }
