package orc

import (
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
	julian     bool           // days before October 1582 are in the Julian calendar
	zone       *time.Location // in which the stripe's timestamps were written, or nil for UTC
	rows       int64          // left in the stripe
}

// NewDecoder returns a decoder of the wanted columns, or of all if wanted is nil.
func NewDecoder(r io.ReaderAt, size int64, columns []schema.Column, wanted []bool) (*Decoder, error) {
	d := &Decoder{file: file{r: r, size: size}}
	footer, err := d.readFooter()
	if err != nil {
		return nil, err
	}
	_, hasCalendar := footer[fileCalendar]
	d.julian = footer.number(fileCalendar) == julianCalendar || !hasCalendar && footer.number(fileWriter) == 0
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
	// Hive 1 names columns by position.
	fields := row.typ.Fields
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
	d.zone = nil
	if name := string(footer.bytes(footerTimeZone)); name != "" && name != "UTC" && name != "GMT" && name != "Etc/UTC" {
		if d.zone, err = time.LoadLocation(name); err != nil {
			d.zone = unknownZone
		}
	}
	for i, c := range d.cursors[0].children {
		if d.projection.Uses(i) {
			c.open(extents, encodings)
		}
	}
	return d.err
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
