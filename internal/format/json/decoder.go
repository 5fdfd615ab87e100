package json

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// shape is what the decoder looks for in a value.
type shape struct {
	members  map[string]int // the wanted members of a struct, by their names in lower case
	children []*shape       // nil for a member that is not wanted
}

func shapeOf(t schema.Type, wanted []bool) *shape {
	s := &shape{members: map[string]int{}, children: make([]*shape, len(t.Fields))}
	for i, f := range t.Fields {
		if wanted == nil || wanted[i] {
			s.members[strings.ToLower(f.Name)], s.children[i] = i, shapeOf(f.Type, nil)
		}
	}
	return s
}

// Decoder reads JSON lines. Names match ignoring case, and the last of two wins. A value of
// another kind than its column is converted through its text, or is NULL.
type Decoder struct {
	scanner
	lines           *format.Lines
	row             *shape
	ignoreMalformed bool
	malformed       int64
	lowered         []byte
	refused         error
}

// NewDecoder returns a decoder of the wanted columns, or of all if wanted is nil.
func NewDecoder(lines *format.Lines, columns []schema.Column, layout schema.Layout, wanted []bool) *Decoder {
	return &Decoder{lines: lines, row: shapeOf(schema.StructOf(columns...), wanted), ignoreMalformed: layout.IgnoreMalformed}
}

// Read implements format.Decoder.
func (d *Decoder) Read(b *batch.Batch) error {
	return d.lines.ReadRows(b, func(line []byte) error {
		d.text, d.at, d.depth, d.err = line, 0, 0, nil
		blank := d.peek() == 0 && d.at == len(line)
		if d.peek() != '{' {
			d.expected("an object")
		} else if d.readMembers(d.row, b.Columns, b.Rows); d.peek() != 0 || d.at < len(line) {
			d.expected("the end of the line")
		}
		if d.err == nil || d.refused != nil {
			return d.refused
		}
		if !blank && !d.ignoreMalformed {
			return d.err
		}
		d.malformed++
		for i, wanted := range d.row.children {
			if wanted != nil {
				b.Columns[i].Truncate(min(b.Rows, b.Columns[i].Len()))
				b.Columns[i].AppendNull()
			}
		}
		return nil
	})
}

// readMembers reads an object into vectors that have so many entries before it.
func (d *Decoder) readMembers(s *shape, vectors []batch.Vector, before int) {
	for more := d.enter('}'); more; more = d.more('}') {
		i, ok := s.members[string(d.lower(d.key()))]
		if !ok {
			d.skip()
			continue
		}
		if vectors[i].Len() > before {
			vectors[i].Truncate(before)
		}
		d.read(s.children[i], &vectors[i])
	}
	for i, wanted := range s.children {
		if wanted != nil && vectors[i].Len() == before {
			vectors[i].AppendNull()
		}
	}
}

func (d *Decoder) lower(name []byte) []byte {
	d.lowered = append(d.lowered[:0], name...)
	for i, c := range name {
		if c >= 0x80 {
			return bytes.ToLower(name)
		} else if c-'A' < 26 {
			d.lowered[i] |= 0x20
		}
	}
	return d.lowered
}

// read adds one entry to v, even if the JSON is invalid.
func (d *Decoder) read(s *shape, v *batch.Vector) {
	switch first, kind := d.peek(), v.Type.Kind; {
	case first == '{' && kind == schema.Struct:
		d.readMembers(s, v.Children, v.Len())
	case first == '[' && kind == schema.Array:
		for more := d.enter(']'); more; more = d.more(']') {
			d.read(s.children[0], &v.Children[0])
		}
	case first == '{' && kind == schema.Map:
		var keys format.KeySet
		for more := d.enter('}'); more; more = d.more('}') {
			if d.add(&v.Children[0], d.key()); keys.KeepLast(&v.Children[0]) {
				d.read(s.children[1], &v.Children[1])
			} else {
				d.skip()
			}
		}
	case first == '"':
		d.add(v, d.string())
		return
	default:
		if text := d.skip(); string(text) == "null" || d.err != nil {
			v.AppendNull()
		} else {
			d.add(v, text)
		}
		return
	}
	v.EndEntry()
}

func (d *Decoder) add(v *batch.Vector, text []byte) {
	err := format.Parse(v, text, false)
	if err == nil {
		return
	}
	if v.AppendNull(); errors.Is(err, value.ErrNanos) {
		d.refused = fmt.Errorf("%s: %w", format.Excerpt(text), err)
	}
	d.malformed++
}

// Malformed implements format.Lenient.
func (d *Decoder) Malformed() int64 { return d.malformed }

// Close implements format.Decoder.
func (d *Decoder) Close() error { return d.lines.Close() }
