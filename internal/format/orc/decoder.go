package orc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// maxChunkSize is the most that a chunk's header can express.
const maxChunkSize = 1 << 23

// Decoder reads an ORC file.
type Decoder struct {
	file
	stripes    []message // still to be read
	cursors    []*cursor // in the order of their numbers; the first is the row
	projection *format.Projection
	clock      format.Clock // of the stripe
	epoch      int64        // from which that counts seconds
	zoneErr    error        // it matters only if a timestamp is read
	rows       int64        // left in the stripe
}

// NewDecoder returns a decoder of the wanted columns, or of all if wanted is nil.
func NewDecoder(r io.ReaderAt, size int64, columns []schema.Column, wanted []bool) (*Decoder, error) {
	d := &Decoder{file: file{r: r, size: size}}
	footer, err := d.readFooter()
	if err != nil {
		return nil, err
	}
	_, hasCalendar := footer[fileCalendar]
	d.clock.OldJava = footer.number(fileWriter) == 0
	d.clock.Julian = footer.number(fileCalendar) == julianCalendar || !hasCalendar && d.clock.OldJava
	if d.stripes, err = footer.messages(fileStripes); err != nil {
		return nil, err
	}
	types, err := footer.messages(fileTypes)
	if err != nil {
		return nil, err
	}
	row, err := d.addCursor(types, 0)
	if err != nil {
		return nil, err
	}
	fields := row.typ.Fields
	if len(fields) == 6 && fields[1].Name == "originalTransaction" && fields[5].Name == "row" && format.Match(columns, "row") < 0 {
		return nil, errors.New("it holds the changes of a transactional table, which only Hive can read; copy that table to an external one there")
	}
	// Hive 1 names columns by position.
	for i := 0; i < min(len(fields), len(columns)) && fields[i].Name == "_col"+strconv.Itoa(i); i++ {
		if format.Match(columns, fields[i].Name) < 0 {
			fields[i].Name = columns[i].Name
		}
	}
	if row.typ.Kind != schema.Struct {
		return nil, errors.New("the rows of this ORC file are not structs")
	}
	d.projection, err = format.NewProjection(fields, columns, wanted)
	return d, err
}

func (d *Decoder) readFooter() (message, error) {
	tail := make([]byte, min(d.size, 256))
	if _, err := d.r.ReadAt(tail, d.size-int64(len(tail))); err != nil {
		return nil, err
	}
	notORC := errors.New("this is not an ORC file, or it is cut short")
	if len(tail) == 0 || int(tail[len(tail)-1]) >= len(tail) {
		return nil, notORC
	}
	length := int(tail[len(tail)-1])
	post, err := parse(tail[len(tail)-1-length : len(tail)-1])
	if err != nil || string(post.bytes(postMagic)) != magic {
		return nil, notORC
	}
	number := post.number(postCodec)
	if number >= int64(len(codecs)) || codecs[number] == "" {
		return nil, errors.New("the file is compressed with LZO or Brotli, which are not supported")
	}
	d.codec, d.chunkSize = codecs[number], int(min(post.number(postChunkSize), maxChunkSize))
	return d.message(d.size-1-int64(length)-post.number(postFooterLength), post.number(postFooterLength))
}

// addCursor makes the cursors of the next type and those below it, which follow it in order.
func (d *Decoder) addCursor(types []message, depth int) (*cursor, error) {
	invalid := format.Damaged("its schema is not valid")
	if len(d.cursors) == len(types) || depth > format.MaxDepth || types[len(d.cursors)].number(typeKind) >= int64(len(kinds)) {
		return nil, invalid
	}
	m := types[len(d.cursors)]
	c := &cursor{decoder: d, id: len(d.cursors), typ: schema.Of(kinds[m.number(typeKind)]), instant: m.number(typeKind) == instantKind}
	d.cursors = append(d.cursors, c)
	for range m.count(typeChildren) {
		child, err := d.addCursor(types, depth+1)
		if err != nil {
			return nil, err
		}
		c.children = append(c.children, child)
	}
	precision, scale, n := int(m.number(typePrecision)), int(m.number(typeScale)), len(c.children)
	switch kind := c.typ.Kind; {
	case kind == schema.Array && n == 1:
		c.typ = schema.ArrayOf(c.children[0].typ)
	case kind == schema.Map && n == 2:
		c.typ = schema.MapOf(c.children[0].typ, c.children[1].typ)
	case kind == schema.Struct && n == len(m[typeNames]) && (n > 0 || depth == 0):
		for i, name := range m[typeNames] {
			c.typ.Fields = append(c.typ.Fields, schema.Column{Name: string(name), Type: c.children[i].typ})
		}
	case kind.IsNested() || n > 0 && kind != schema.Void || precision > schema.MaxPrecision || scale > precision:
		return nil, invalid
	case kind == schema.Decimal && precision == 0:
		c.typ = schema.DecimalOf(schema.MaxPrecision, 18) // as Hive reads the decimals of version 0.11
	case kind == schema.Decimal:
		c.typ = schema.DecimalOf(precision, scale)
	case kind == schema.Char || kind == schema.Varchar:
		c.typ.Length = int(m.number(typeLength))
	}
	return c, nil
}

func (d *Decoder) nextStripe() error {
	stripe := d.stripes[0]
	d.stripes, d.rows = d.stripes[1:], stripe.number(stripeRows)
	at := stripe.number(stripeOffset)
	footer, err := d.message(at+stripe.number(stripeIndexLength)+stripe.number(stripeDataLength), stripe.number(stripeFooterLength))
	if err != nil {
		return err
	}
	streams, streamsErr := footer.messages(footerStreams)
	encodings, err := footer.messages(footerEncodings)
	if streamsErr != nil || err != nil || len(encodings) < len(d.cursors) {
		return format.Damaged("a stripe's footer cannot be read")
	}
	extents := make([][streamKinds]extent, len(d.cursors))
	for _, s := range streams {
		if kind, id := s.number(streamKind), s.number(streamColumn); kind < streamKinds && id < int64(len(extents)) {
			extents[id][kind] = extent{at, s.number(streamLength)}
		}
		at = min(at+s.number(streamLength), d.size)
	}
	d.useZone(string(footer.bytes(footerTimeZone)))
	for i, c := range d.cursors[0].children {
		if d.projection.Uses(i) {
			c.open(extents, encodings)
		}
	}
	return d.err
}

func (d *Decoder) useZone(name string) {
	d.clock.Zone, d.zoneErr = format.WriterZone(cmp.Or(name, "UTC"))
	d.epoch = time.Date(2015, 1, 1, 0, 0, 0, 0, cmp.Or(d.clock.Zone, time.UTC)).Unix()
}

// Read implements format.Decoder.
func (d *Decoder) Read(b *batch.Batch) error {
	d.projection.Start(b)
	for d.rows == 0 {
		if len(d.stripes) == 0 {
			return io.EOF
		}
		if err := d.nextStripe(); err != nil {
			return err
		}
	}
	row, rows := d.cursors[0], int(min(d.rows, batch.MaxRows))
	for i, c := range row.children {
		if d.projection.Uses(i) {
			rows = c.affordable(rows)
		}
	}
	for i, c := range row.children {
		if !d.projection.Uses(i) {
			continue
		}
		if c.read(d.projection.Vector(b, i), noNulls[:rows]); d.err != nil {
			return fmt.Errorf("column %s: %w", row.typ.Fields[i].Name, d.err)
		}
	}
	d.rows -= int64(rows)
	return d.projection.Finish(b, rows)
}

// Close implements format.Decoder.
func (d *Decoder) Close() error { return nil }

// Malformed implements format.Lenient.
func (d *Decoder) Malformed() int64 { return d.projection.Lost }
