// Package opencsv writes and reads files as Hive's OpenCSVSerde does: a row to
// a line, every value in quotes, and no way to tell NULL from the empty string.
package opencsv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

type characters struct {
	separator, quote, escape byte
	// quoteEscape goes before a quote. By default the SerDe doubles quotes, yet reads a backslash as an escape.
	quoteEscape byte
}

// charactersOf takes the separator, quote and escape from a dialect's Field, Enclose and Escape.
func charactersOf(d schema.Dialect) (characters, error) {
	separator, quote, escape := cmp.Or(d.Field, ","), cmp.Or(d.Enclose, `"`), cmp.Or(d.Escape, `"`)
	c := characters{separator[0], quote[0], escape[0], escape[0]}
	if escape == `"` {
		c.escape, c.quoteEscape = '\\', c.quote
	}
	if len(separator+quote+escape) != 3 || c.separator == c.quote || c.separator == c.escape || c.quote == c.escape {
		return c, errors.New("the separator, quote and escape of OpenCSV must be three different ASCII characters")
	}
	return c, nil
}

// Encoder writes OpenCSV.
type Encoder struct {
	characters
	out           *format.Output
	columns       []schema.Column
	line, spelled []byte
}

// NewEncoder returns an encoder of flat columns.
func NewEncoder(w io.Writer, columns []schema.Column, d schema.Dialect) (*Encoder, error) {
	for _, c := range columns {
		if c.Type.Kind.IsNested() {
			return nil, fmt.Errorf("column %s: OpenCSV cannot hold %s", c.Name, c.Type)
		}
	}
	c, err := charactersOf(d)
	return &Encoder{characters: c, out: format.NewOutput(w), columns: columns}, err
}

// Write implements format.Encoder.
func (e *Encoder) Write(b *batch.Batch) error {
	for row := range b.Rows {
		line := format.Empty(e.line)
		for i := range b.Columns {
			if v := &b.Columns[i]; !v.Nulls[row] {
				if e.spelled = format.Spell(format.Empty(e.spelled), v, row); bytes.ContainsAny(e.spelled, "\r\n") {
					return fmt.Errorf("column %s: the value %s holds a line break, which would break its row; store the table as Parquet",
						e.columns[i].Name, format.Excerpt(e.spelled))
				}
				line = e.appendQuoted(line, e.spelled)
			}
			line = append(line, e.separator)
		}
		line[len(line)-1], e.line = '\n', line
		e.out.Add(line)
	}
	return e.out.Err()
}

func (e *Encoder) appendQuoted(dst, text []byte) []byte {
	dst = append(dst, e.quote)
	for _, c := range text {
		switch c {
		case e.quote:
			dst = append(dst, e.quoteEscape)
		case e.escape:
			dst = append(dst, e.escape)
		}
		dst = append(dst, c)
	}
	return append(dst, e.quote)
}

// Close implements format.Encoder.
func (e *Encoder) Close() error { return e.out.Close() }

// Decoder reads OpenCSV. Hive declares all its columns STRING; those of other types are parsed as in delimited text.
type Decoder struct {
	characters
	lines     *format.Lines
	wanted    []bool
	field     []byte
	malformed int64
}

// NewDecoder returns a decoder of the wanted columns, or of all if wanted is nil.
func NewDecoder(lines *format.Lines, d schema.Dialect, wanted []bool) (*Decoder, error) {
	c, err := charactersOf(d)
	return &Decoder{characters: c, lines: lines, wanted: wanted}, err
}

// Read implements format.Decoder.
func (d *Decoder) Read(b *batch.Batch) error {
	return d.lines.ReadRows(b, func(line []byte) error {
		at := 0
		for i := range b.Columns {
			err := value.ErrSyntax
			var found bool
			if at, found = d.next(line, at); d.wanted != nil && !d.wanted[i] {
				continue
			} else if found {
				err = format.Parse(&b.Columns[i], d.field, false)
			}
			if errors.Is(err, value.ErrNanos) {
				return fmt.Errorf("%s: %w", format.Excerpt(d.field), err)
			} else if err != nil {
				b.Columns[i].AppendNull()
				d.malformed++
			}
		}
		return nil
	})
}

// next reads the field at i into d.field, with the quirks of opencsv 2.3, and returns where the one after it starts.
// A field whose quotes do not close is not found.
func (d *Decoder) next(line []byte, i int) (after int, found bool) {
	if len(line) == 0 || i > len(line) {
		return i, false
	}
	field, inQuotes, inField := d.field[:0], false, false
	for ; i < len(line) && (inQuotes || line[i] != d.separator); i++ {
		c, canEscape := line[i], (inQuotes || inField) && i+1 < len(line)
		switch {
		case c != d.quote && c != d.escape:
			field, inField = append(field, c), true
			continue
		case canEscape && (line[i+1] == d.quote || c == d.escape && line[i+1] == c):
			i++
			field = append(field, line[i])
		case c == d.quote:
			// A quote in the middle of a field is kept, and blanks before an opening one are not.
			if inQuotes = !inQuotes; i > 2 && line[i-1] != d.separator && i+1 < len(line) && line[i+1] != d.separator {
				if len(field) > 0 && len(bytes.TrimSpace(field)) == 0 {
					field = field[:0]
				} else {
					field = append(field, c)
				}
			}
		}
		inField = inField != (c == d.quote)
	}
	d.field = field
	return i + 1, !inQuotes
}

// Malformed implements format.Lenient.
func (d *Decoder) Malformed() int64 { return d.malformed }

// Close implements format.Decoder.
func (d *Decoder) Close() error { return d.lines.Close() }
