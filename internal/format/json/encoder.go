// Package json writes and reads files of one JSON object to a line, as Hive's JSON SerDes do.
package json

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// Encoder writes JSON lines.
type Encoder struct {
	out           *format.Output
	row           batch.Vector // a struct over the batch's columns
	line, spelled []byte
}

// NewEncoder returns an encoder of the columns.
func NewEncoder(w io.Writer, columns []schema.Column) *Encoder {
	return &Encoder{out: format.NewOutput(w), row: batch.Vector{Type: schema.StructOf(columns...)}}
}

// Write implements format.Encoder.
func (e *Encoder) Write(b *batch.Batch) error {
	e.row.Children = b.Columns
	for i := range b.Rows {
		e.line = append(e.appendObject(format.Empty(e.line), &e.row, i), '\n')
		e.out.Add(e.line)
	}
	e.row.Children = nil
	return e.out.Err()
}

func (e *Encoder) appendObject(dst []byte, v *batch.Vector, i int) []byte {
	dst = append(dst, '{')
	for m := range v.Children {
		if m > 0 {
			dst = append(dst, ',')
		}
		dst = e.appendValue(append(appendString(dst, v.Type.Fields[m].Name), ':'), &v.Children[m], i)
	}
	return append(dst, '}')
}

// AppendValue appends entry i of v as JSON.
func AppendValue(dst []byte, v *batch.Vector, i int) []byte {
	return new(Encoder).appendValue(dst, v, i)
}

func (e *Encoder) appendValue(dst []byte, v *batch.Vector, i int) []byte {
	switch kind := v.Type.Kind; {
	case v.Nulls[i]:
		return append(dst, "null"...)
	case kind == schema.Struct:
		return e.appendObject(dst, v, i)
	case kind.IsNested():
		return e.appendList(dst, v, i)
	case v.Class == batch.Floats && (math.IsNaN(v.Floats[i]) || math.IsInf(v.Floats[i], 0)):
		// JSON has no such numbers, so they go in quotes.
	case kind == schema.Boolean || kind.IsNumeric():
		return format.Spell(dst, v, i)
	}
	return e.appendQuoted(dst, v, i)
}

func (e *Encoder) appendQuoted(dst []byte, v *batch.Vector, i int) []byte {
	if v.Nulls[i] {
		return append(dst, `"null"`...)
	}
	e.spelled = format.Spell(format.Empty(e.spelled), v, i)
	return appendString(dst, e.spelled)
}

func (e *Encoder) appendList(dst []byte, v *batch.Vector, i int) []byte {
	brackets := "[]"
	if v.Type.Kind == schema.Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for j := v.Offsets[i]; j < v.Offsets[i+1]; j++ {
		if j > v.Offsets[i] {
			dst = append(dst, ',')
		}
		if v.Type.Kind == schema.Map {
			dst = append(e.appendQuoted(dst, &v.Children[0], j), ':')
		}
		dst = e.appendValue(dst, &v.Children[len(v.Children)-1], j)
	}
	return append(dst, brackets[1])
}

// The characters that JSON escapes with a letter, and those letters.
const specials, letters = "\"\\\n\r\t\b\f/", `"\nrtbf/`

func appendString[T string | []byte](dst []byte, s T) []byte {
	dst = append(dst, '"')
	from := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, from = append(dst, s[from:i]...), i+1
		if at := strings.IndexByte(specials, c); at >= 0 {
			dst = append(dst, '\\', letters[at])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, c)
		}
	}
	return append(append(dst, s[from:]...), '"')
}

// Close implements format.Encoder.
func (e *Encoder) Close() error { return e.out.Close() }
