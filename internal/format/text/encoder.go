package text

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// route is how a column's values reach the file. All but careful write straight
// into the row, for values that cannot clash with the dialect.
type route uint8

const (
	careful route = iota
	plainText
	integer
	narrowDecimal
	date
	jdbcTimestamp
	spelled
)

type column struct {
	route  route
	vector *batch.Vector // of the batch being written
	null   []byte
	// A text may be the NULL marker only if its first eight bytes, under nullMask, are nullWord.
	nullWord, nullMask uint64
	end                string // the delimiter that follows
	separators         []string
	// special finds the characters that need care. While a plainText column is written, it runs over the whole vector.
	special finder
	schema.Column
}

// Encoder writes delimited text.
type Encoder struct {
	w       io.Writer
	dialect schema.Dialect
	columns []column
	started bool // something has been written to w

	buf, spelling []byte

	escaped    int64
	unreadable error
}

// NewEncoder returns an encoder for a dialect that has passed Check.
func NewEncoder(w io.Writer, columns []schema.Column, d schema.Dialect) (*Encoder, error) {
	e := &Encoder{w: w, dialect: d, columns: make([]column, len(columns))}
	for i, c := range columns {
		inner, err := separators(d, c)
		if err != nil {
			return nil, err
		}
		special := append([]string{d.Field, d.Line, d.Escape, d.Enclose}, inner...)
		if d.Line == "\n" || d.EscapeCRLF && escapes(d) {
			special = append(special, "\n", "\r")
		}
		e.columns[i] = column{Column: c, null: []byte(nullField(d, c)), end: d.Field, separators: inner, special: newFinder(special...)}
		e.columns[i].route = routeOf(c, d, strings.Join(special, ""))
		e.columns[i].nullWord, e.columns[i].nullMask = prefixTest(e.columns[i].null)
		if i == len(columns)-1 {
			e.columns[i].end = d.Line
		}
	}
	e.buf = format.Borrow()
	return e, nil
}

// prefixTest describes the words that start with marker. For the empty marker, which any text may read as, it describes none.
func prefixTest(marker []byte) (word, mask uint64) {
	if len(marker) == 0 {
		return 1, 0
	}
	var first [8]byte
	n := copy(first[:], marker)
	return binary.LittleEndian.Uint64(first[:]), 1<<(8*n) - 1
}

func routeOf(c schema.Column, d schema.Dialect, special string) route {
	r, alphabet := spelled, "0123456789-"
	switch k := c.Type.Kind; {
	case d.EncloseAll || k.IsNested() || k == schema.Binary || k.IsText() && d.ReplaceDelims:
		return careful
	case k.IsText():
		return plainText
	case k == schema.Boolean:
		alphabet = "truefals"
	case k.IsInteger():
		r = integer
	case k == schema.Date:
		r = date
	case k == schema.Timestamp:
		if alphabet += " :."; c.Source.Type != "" {
			r = jdbcTimestamp
		}
	case k == schema.Decimal:
		if alphabet += "."; batch.ClassOf(c.Type) == batch.Ints {
			r = narrowDecimal
		}
	default:
		alphabet += ".ENaInfity"
	}
	if marker := d.NullMarker(c); strings.ContainsAny(special, alphabet) || marker != "" && strings.Trim(marker, alphabet) == "" {
		return careful
	}
	return r
}

// Write implements format.Encoder.
func (e *Encoder) Write(b *batch.Batch) error {
	for i := range e.columns {
		c := &e.columns[i]
		if c.vector = &b.Columns[i]; c.route == plainText {
			c.special.reset(c.vector.Bytes, 0)
		}
	}
	for row := range b.Rows {
		if err := e.appendRow(row); err != nil {
			return err
		}
		if len(e.buf) >= format.FlushBytes {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Encoder) appendRow(row int) (err error) {
	const short = batch.ShortBytes
	buf, columns := e.buf, e.columns
	for i := range columns {
		c := &columns[i]
		v := c.vector
		if v.Nulls[row] {
			buf = append(append(buf, c.null...), c.end...)
			continue
		}
		switch c.route {
		case plainText:
			from, to := v.Offsets[row], v.Offsets[row+1]
			if n := len(buf); to <= c.special.at && to-from <= short && from+short <= cap(v.Bytes) && n > 0 && n+short <= cap(buf) &&
				binary.LittleEndian.Uint64(v.Bytes[from:from+short:from+short])&c.nullMask != c.nullWord {
				batch.CopyShort(buf[n:n+short:n+short], v.Bytes[from:from+short:from+short])
				buf = buf[:n+to-from]
			} else if buf, err = e.appendField(buf, c, from, to); err != nil {
				return err
			}
		case integer:
			buf = value.AppendInt(buf, v.Ints[row])
		case narrowDecimal:
			buf = value.AppendNarrowDecimal(buf, v.Ints[row], c.Type.Scale)
		case date:
			buf = value.AppendDate(buf, v.Ints[row])
		case jdbcTimestamp:
			buf = value.AppendJDBCTimestamp(buf, v.Ints[row])
		case spelled:
			buf = format.Spell(buf, v, row)
		case careful:
			if buf, err = e.appendValue(buf, c, v, row, c.separators); err != nil {
				return err
			}
		}
		if len(c.end) == 1 {
			buf = append(buf, c.end[0])
		} else {
			buf = append(buf, c.end...)
		}
	}
	e.buf = buf
	return nil
}

// appendValue appends entry i of v, which is column c or a part of it.
func (e *Encoder) appendValue(buf []byte, c *column, v *batch.Vector, i int, separators []string) (_ []byte, err error) {
	switch kind := v.Type.Kind; {
	case v.Nulls[i]:
		return append(buf, c.null...), nil
	case v.Type.Union:
		tag := v.Children[0].Ints[i]
		return e.appendValue(append(value.AppendInt(buf, tag), separators[0]...), c, &v.Children[1+tag], i, separators[1:])
	case kind == schema.Struct:
		for m := 0; m < len(v.Children) && err == nil; m++ {
			if m > 0 {
				buf = append(buf, separators[0]...)
			}
			buf, err = e.appendValue(buf, c, &v.Children[m], i, separators[1:])
		}
		return buf, err
	case kind.IsNested():
		for j := v.Offsets[i]; j < v.Offsets[i+1]; j++ {
			// An element follows the first separator, and a map's value the second.
			for m := range v.Children {
				if m > 0 || j > v.Offsets[i] {
					buf = append(buf, separators[m]...)
				}
				if buf, err = e.appendValue(buf, c, &v.Children[m], j, separators[len(v.Children):]); err != nil {
					return nil, err
				}
			}
		}
		return buf, nil
	}
	text := e.spell(c, v, i)
	c.special.reset(text, 0)
	escaped := e.escaped
	buf, err = e.appendField(buf, c, 0, len(text))
	if kind := v.Type.Kind; e.escaped > escaped && !kind.IsText() && (kind != schema.Binary || !e.dialect.HexBinary) {
		e.misread(c, "holds an escaped %s, and Hive removes escapes only from strings", kind.String())
	}
	return buf, err
}

// spell returns a value's text before any escaping. It lasts until the next call.
func (e *Encoder) spell(c *column, v *batch.Vector, i int) []byte {
	d, text := &e.dialect, e.spelling[:0]
	switch kind := v.Type.Kind; {
	case kind.IsText():
		rest := v.BytesAt(i)
		if !d.ReplaceDelims {
			return rest
		}
		for at := indexHiveDelim(rest); at >= 0; at = indexHiveDelim(rest) {
			text, rest = append(append(text, rest[:at]...), d.Replacement...), rest[at+1:]
		}
		text = append(text, rest...)
	case kind == schema.Binary && d.HexBinary:
		text = value.AppendSpacedHex(text, v.BytesAt(i))
	case kind == schema.Timestamp && c.Source.Type != "":
		text = value.AppendJDBCTimestamp(text, v.Ints[i])
	default:
		text = format.Spell(text, v, i)
	}
	e.spelling = text
	return text
}

func indexHiveDelim(text []byte) int {
	return slices.IndexFunc(text, func(c byte) bool { return c <= '\r' && (c == '\n' || c == '\r' || c == 1) })
}

func (e *Encoder) misread(c *column, reason, detail string) {
	if e.unreadable == nil {
		e.unreadable = fmt.Errorf("column %s "+reason, c.Name, detail)
	}
}

func (e *Encoder) flush() error {
	_, err := e.w.Write(e.buf)
	e.buf, e.started = e.buf[:0], true
	return err
}

// Close implements format.Encoder.
func (e *Encoder) Close() error {
	defer format.Return(&e.buf)
	return e.flush()
}

// Escaped returns how many values escaping has changed.
func (e *Encoder) Escaped() int64 { return e.escaped }

// Unreadable says, in one clause, why Hive would misread a value that was written, or returns nil.
func (e *Encoder) Unreadable() error { return e.unreadable }
