package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// field is a column that the decoder has to fill.
type field struct {
	index      int
	name       string
	null       string
	separators []string
}

// Decoder reads delimited text. Imported columns are read exactly, or not at all;
// others by the rules of Hive's LazySimpleSerDe.
type Decoder struct {
	lines   *format.Lines
	dialect schema.Dialect
	exact   bool
	fields  []field
	columns int
	// width is how many fields the first row had. A file may be older than the table's last columns.
	width int

	splitter
	run
	unescaped []byte
	malformed int64
}

// NewDecoder returns a decoder of the wanted columns, or of all if wanted is nil.
func NewDecoder(lines *format.Lines, columns []schema.Column, d schema.Dialect, wanted []bool) (*Decoder, error) {
	if d.Field == "" {
		return nil, errors.New("text needs a field delimiter")
	}
	r := &Decoder{lines: lines, dialect: d, exact: format.Imported(columns), columns: len(columns)}
	if r.exact || d.Line != "\n" {
		lines.Delimiter = []byte(d.Line)
	}
	r.special = newFinder(d.Field, d.Escape, d.Enclose)
	for i, c := range columns {
		if wanted != nil && !wanted[i] {
			continue
		}
		inner, err := separators(d, c)
		if err != nil {
			return nil, err
		}
		r.fields, r.needed = append(r.fields, field{i, c.Name, nullField(d, c), inner}), i+1
	}
	if r.exact {
		r.needed = len(columns) + 1
	}
	return r, nil
}

// Read implements format.Decoder.
func (r *Decoder) Read(b *batch.Batch) error {
	if done, err := r.readRun(b); done || err != nil {
		return err
	}
	return r.lines.ReadRows(b, func(line []byte) error { return r.addRow(b, line) })
}

func (r *Decoder) addRow(b *batch.Batch, line []byte) error {
	row, marked, err := r.split(line)
	if err != nil {
		return err
	}
	starts, gap := r.starts, len(r.dialect.Field)
	count := len(starts) - 1
	if r.exact && count != r.width {
		if r.width > 0 || count > r.columns {
			return fmt.Errorf("the row does not have %d fields; a value may hold a delimiter", cmp.Or(r.width, r.columns))
		}
		r.width = count
	}
	for i := range r.fields {
		f := &r.fields[i]
		v := &b.Columns[f.index]
		if f.index >= count {
			if v.AppendNull(); !r.exact {
				r.malformed++
			}
			continue
		}
		raw := row[starts[f.index] : starts[f.index+1]-gap]
		if !marked && string(raw) != f.null && r.addUsual(v, raw) {
			continue
		}
		if err := r.add(v, raw, marked, f, f.separators); err != nil {
			return fmt.Errorf("column %s: %w", f.name, err)
		}
	}
	return nil
}

// addUsual is a short cut past add for the commonest types, spelled as they are written. It reports whether it took the value.
func (r *Decoder) addUsual(v *batch.Vector, text []byte) (ok bool) {
	var n int64
	switch t := &v.Type; t.Kind {
	case schema.String:
		if ok = r.ascii || r.exact || utf8.Valid(text); ok {
			v.Bytes = format.AppendShort(v.Bytes, text)
			v.EndEntry()
		}
		return ok
	case schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt:
		n, ok = value.ParseInt(text)
		ok = ok && format.FitsInteger(n, t.Kind)
	case schema.Decimal:
		if v.Class == batch.Ints {
			n, ok = value.ParseNarrowDecimal(text, t.Precision, t.Scale)
		}
	case schema.Date:
		n, ok = value.ParseDate(text)
	}
	if ok {
		v.AppendInt(n)
	}
	return ok
}

// add adds the value that raw spells to v, which is f's vector or a part of it. Unless marked, raw has no escape or quote.
func (r *Decoder) add(v *batch.Vector, raw []byte, marked bool, f *field, separators []string) error {
	kind, text := v.Type.Kind, raw
	switch {
	case string(raw) == f.null:
		v.AppendNull()
		return nil
	case v.Type.Union:
		return r.addUnion(v, raw, marked, f, separators)
	case kind.IsNested():
		return r.addNested(v, raw, marked, f, separators)
	case marked && (r.exact || kind.IsText() || r.dialect.Enclose != ""):
		text = r.unescape(raw)
	}
	var err error
	if kind == schema.Binary && r.dialect.HexBinary {
		var ok bool
		if v.Bytes, ok = value.DecodeSpacedHex(v.Bytes, text); ok {
			v.EndEntry()
			return nil
		}
		err = value.ErrSyntax
	} else if err = format.Parse(v, text, r.exact); err == nil {
		return nil
	}
	switch {
	case errors.Is(err, value.ErrNanos):
		return fmt.Errorf("%s: %w", format.Excerpt(text), err)
	case !r.exact:
		r.malformed++
	case string(text) != r.dialect.NullOther: // Sqoop escapes the marker like a value
		return fmt.Errorf("%s is not a valid %s", format.Excerpt(text), v.Type)
	}
	v.AppendNull()
	return nil
}

func (r *Decoder) addNested(v *batch.Vector, raw []byte, marked bool, f *field, separators []string) (err error) {
	var item []byte
	if v.Type.Kind == schema.Struct {
		more := true
		for m := range v.Children {
			if !more {
				v.Children[m].AppendNull()
				continue
			}
			item, raw, more = r.cut(raw, separators[0], marked)
			if err := r.add(&v.Children[m], item, marked, f, separators[1:]); err != nil {
				return err
			}
		}
		v.EndEntry()
		return nil
	}
	var keys format.KeySet
	for more := len(raw) > 0; more && err == nil; {
		item, raw, more = r.cut(raw, separators[0], marked)
		if v.Type.Kind == schema.Array {
			err = r.add(&v.Children[0], item, marked, f, separators[1:])
			continue
		}
		key, item, hasValue := r.cut(item, separators[1], marked)
		if err = r.add(&v.Children[0], key, marked, f, separators[2:]); err != nil || !keys.KeepLast(&v.Children[0]) {
			continue
		}
		if hasValue {
			err = r.add(&v.Children[1], item, marked, f, separators[2:])
		} else {
			v.Children[1].AppendNull()
		}
	}
	v.EndEntry()
	return err
}

// addUnion reads a tag, a separator and the value of that alternative.
func (r *Decoder) addUnion(v *batch.Vector, raw []byte, marked bool, f *field, separators []string) (err error) {
	digits, item, found := r.cut(raw, separators[0], marked)
	tag, ok := value.ParseInt(digits)
	if !ok || tag < 0 || tag >= int64(len(v.Children)-1) {
		r.malformed++
		v.AppendNull()
		return nil
	}
	v.Children[0].AppendInt(tag)
	for m := 1; m < len(v.Children); m++ {
		if found && int64(m-1) == tag {
			err = r.add(&v.Children[m], item, marked, f, separators[1:])
		} else {
			v.Children[m].AppendNull()
		}
	}
	v.EndEntry()
	return err
}

// cut is bytes.Cut at the first separator that is not escaped.
func (r *Decoder) cut(raw []byte, separator string, marked bool) (before, after []byte, found bool) {
	if !marked || r.dialect.Escape == "" {
		return bytes.Cut(raw, []byte(separator))
	}
	for i := 0; i < len(raw); i++ {
		if hasPrefix(raw[i:], separator) {
			return raw[:i], raw[i+len(separator):], true
		} else if hasPrefix(raw[i:], r.dialect.Escape) {
			i += len(r.dialect.Escape)
		}
	}
	return raw, nil, false
}

// Malformed implements format.Lenient.
func (r *Decoder) Malformed() int64 { return r.malformed }

// Close implements format.Decoder.
func (r *Decoder) Close() error { return r.lines.Close() }
