package orc

import (
	"cmp"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/codec"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// A stripe ends at the first of these.
const (
	stripeBytes   = 16 << 20
	maxStripeRows = 1 << 20
)

// Encoder writes an ORC file, with direct encodings and no row index.
type Encoder struct {
	out       *format.Output
	codec     schema.Codec
	chunkSize int
	columns   []*column // in the order of their numbers; the first is the row
	footer    builder   // the types, and the stripes so far
	spool     format.Spool

	zone           zone // of the stripe
	rows, fileRows int64
	ints, more     []int64
	compressed     []byte
	err            error // from compression
}

// NewEncoder returns an encoder for a codec that ORC has.
func NewEncoder(w io.Writer, columns []schema.Column, c schema.Codec) *Encoder {
	if c == "" || c == schema.Gzip {
		c = schema.Deflate
	}
	e := &Encoder{out: format.NewOutput(w), codec: c}
	e.addColumn("", schema.StructOf(columns...))
	for _, c := range e.columns {
		e.footer = e.footer.bytes(fileTypes, c.describe())
	}
	e.chunkSize = min(max(4<<20/len(e.columns), 4<<10), 128<<10)
	e.out.Add([]byte(magic))
	return e
}

func (e *Encoder) addColumn(name string, t schema.Type) *column {
	if t.Kind == schema.Void {
		t.Kind = schema.Int
	}
	c := &column{file: e, id: int64(len(e.columns)), name: name, typ: t}
	e.columns = append(e.columns, c)
	for _, f := range t.Fields {
		c.children = append(c.children, e.addColumn(f.Name, f.Type))
	}
	return c
}

func (c *column) describe() builder {
	t := builder{}.number(typeKind, int64(slices.Index(kinds, c.typ.Kind)))
	for _, child := range c.children {
		if t = t.number(typeChildren, child.id); c.typ.Kind == schema.Struct {
			t = t.bytes(typeNames, []byte(child.name))
		}
	}
	if c.typ.Length > 0 {
		t = t.number(typeLength, int64(c.typ.Length))
	}
	if c.typ.Kind == schema.Decimal {
		t = t.number(typePrecision, int64(c.typ.Precision)).number(typeScale, int64(c.typ.Scale))
	}
	return t
}

// Write implements format.Encoder.
func (e *Encoder) Write(b *batch.Batch) error { return e.writeRows(b, 0, b.Rows) }

func (e *Encoder) writeRows(b *batch.Batch, from, to int) error {
	var unfit uint
	for i := range b.Columns {
		unfit |= unfitZones(&b.Columns[i], from, to)
	}
	switch fit := zone(bits.TrailingZeros(^unfit)); {
	case fit == zones && to-from == 1:
		return errors.New("a row holds the last second of every hour from 11:00 on 1969-12-31, which ORC cannot; use Parquet")
	case fit == zones:
		return cmp.Or(e.writeRows(b, from, (from+to)/2), e.writeRows(b, (from+to)/2, to))
	case e.rows == 0 || unfit>>e.zone&1 == 1:
		e.endStripe()
		e.zone = fit
	}
	row := e.columns[0]
	row.chosen = row.chosen[:0]
	for i := from; i < to; i++ {
		row.chosen = append(row.chosen, i)
	}
	for i, c := range row.children {
		c.write(&b.Columns[i], row.chosen)
	}
	held := e.spool.Len()
	for _, c := range e.columns {
		held += len(c.present.bytes) + len(c.flags.bytes)
	}
	if e.rows += int64(to - from); held >= stripeBytes || e.rows >= maxStripeRows {
		e.endStripe()
	}
	return cmp.Or(e.err, e.out.Err())
}

// stream is the bytes of one kind, for one column and stripe.
type stream struct {
	pending []byte
	pieces  [][]byte
}

// seal compresses the stream's whole chunks, and with all the rest too.
func (e *Encoder) seal(s *stream, all bool) {
	if len(s.pending) < e.chunkSize && !all {
		return
	}
	rest := s.pending
	for len(rest) >= e.chunkSize || all && len(rest) > 0 {
		chunk := rest[:min(len(rest), e.chunkSize)]
		if rest = rest[len(chunk):]; e.codec != schema.Uncompressed {
			var err error
			e.compressed, err = codec.Compress(e.compressed[:0], chunk, e.codec)
			header := len(chunk)<<1 | 1
			if e.err = cmp.Or(e.err, err); len(e.compressed) < len(chunk) {
				chunk, header = e.compressed, len(e.compressed)<<1
			}
			s.pieces = e.spool.Keep(s.pieces, []byte{byte(header), byte(header >> 8), byte(header >> 16)})
		}
		s.pieces = e.spool.Keep(s.pieces, chunk)
	}
	s.pending = append(format.Empty(s.pending), rest...)
}

// flush writes a stream to the file, and returns its length there.
func (e *Encoder) flush(s *stream) int64 {
	start := e.out.Offset()
	e.seal(s, true)
	e.out.Add(s.pieces...)
	s.pieces = nil
	return e.out.Offset() - start
}

func (e *Encoder) endStripe() {
	if e.rows == 0 {
		return
	}
	start := e.out.Offset()
	var footer builder
	for _, c := range e.columns {
		used, encoding := c.endStripe()
		for _, kind := range used {
			described := builder{}.number(streamKind, kind).number(streamColumn, c.id)
			footer = footer.bytes(footerStreams, described.number(streamLength, e.flush(&c.streams[kind])))
		}
		footer = footer.bytes(footerEncodings, builder{}.number(encodingKind, encoding))
	}
	stripe := builder{}.number(stripeOffset, start).number(stripeIndexLength, 0).number(stripeDataLength, e.out.Offset()-start)
	stripe = stripe.number(stripeFooterLength, e.flush(&stream{pending: footer.bytes(footerTimeZone, []byte(e.zone.String()))}))
	e.footer = e.footer.bytes(fileStripes, stripe.number(stripeRows, e.rows))
	e.fileRows, e.rows = e.fileRows+e.rows, 0
	e.spool.Reset()
}

// Close implements format.Encoder.
func (e *Encoder) Close() error {
	e.endStripe()
	footer := e.footer.number(fileHeaderLength, int64(len(magic))).number(fileContentLength, e.out.Offset()).number(fileRows, e.fileRows)
	e.columns[0].values = e.fileRows
	for _, c := range e.columns {
		footer = footer.bytes(fileStatistics, builder{}.number(statisticsValues, c.values).number(statisticsHasNull, min(c.nulls, 1)))
	}
	footer = footer.number(fileIndexStride, 0).number(fileCalendar, prolepticCalendar)
	// Readers work around the faults of writer versions below this one.
	const writerVersion = 6
	post := builder{}.number(postFooterLength, e.flush(&stream{pending: footer})).number(postCodec, int64(slices.Index(codecs, e.codec)))
	post = post.number(postChunkSize, int64(e.chunkSize)).bytes(postVersion, []byte{0, 12})
	post = post.number(postWriterVersion, writerVersion).bytes(postMagic, []byte(magic))
	e.out.Add(post, []byte{byte(len(post))})
	e.spool.Reset()
	return cmp.Or(e.err, e.out.Close())
}
