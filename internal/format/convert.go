package format

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// MaxDepth is how deep the types in a file may nest.
const MaxDepth = 100

// ErrDamaged is the cause when a file's bytes contradict its format.
var ErrDamaged = errors.New("the file is damaged")

// Damaged returns ErrDamaged with what was found.
func Damaged(problem string) error { return fmt.Errorf("%w: %s", ErrDamaged, problem) }

// Projection fills a table's columns from those of a file that has its own schema.
// Columns and struct members match by name, ignoring case, and one that the file lacks is NULL.
type Projection struct {
	Converter

	columns []schema.Column
	wanted  []bool
	sources []int          // for each of the table's columns, the file's, or -1
	staged  []batch.Vector // for each of the file's columns, where it is read before conversion
	targets []int          // for each of the file's columns, the table's that it is read straight into, or -1
	used    []bool
}

// NewProjection returns the projection onto the wanted columns, or onto all if wanted is nil.
func NewProjection(file, columns []schema.Column, wanted []bool) (*Projection, error) {
	p := &Projection{Converter: Converter{Exact: Imported(columns)}, columns: columns, wanted: wanted, staged: batch.New(file).Columns, used: make([]bool, len(file))}
	p.sources, p.targets = slices.Repeat([]int{-1}, len(columns)), slices.Repeat([]int{-1}, len(file))
	for i, c := range columns {
		at := Match(file, c.Name)
		if at < 0 || wanted != nil && !wanted[i] {
			continue
		}
		if !Convertible(file[at].Type, c.Type) {
			return nil, fmt.Errorf("column %s is %s in the file, which cannot be read as %s", c.Name, file[at].Type, c.Type)
		}
		if !p.used[at] && file[at].Type.Equal(c.Type) {
			p.targets[at] = i
		}
		p.sources[i], p.used[at] = at, true
	}
	return p, nil
}

// Match returns the position of the column called name, preferring the same letter case, or -1.
func Match(columns []schema.Column, name string) int {
	if at := slices.IndexFunc(columns, func(c schema.Column) bool { return c.Name == name }); at >= 0 {
		return at
	}
	return schema.IndexOf(columns, name)
}

// Uses reports whether column i of the file has to be read.
func (p *Projection) Uses(i int) bool { return p.used[i] }

// Start resets b, and the vectors that Vector returns.
func (p *Projection) Start(b *batch.Batch) {
	b.Reset()
	for i := range p.staged {
		p.staged[i].Reset()
	}
}

// Vector returns where to read column i of the file, in the file's type.
func (p *Projection) Vector(b *batch.Batch, i int) *batch.Vector {
	if p.targets[i] >= 0 {
		return &b.Columns[p.targets[i]]
	}
	return &p.staged[i]
}

// Finish completes b, once so many rows of each used column have been read.
func (p *Projection) Finish(b *batch.Batch, rows int) error {
	b.Rows = rows
	for i, at := range p.sources {
		v := &b.Columns[i]
		switch {
		case p.wanted != nil && !p.wanted[i]:
		case at < 0:
			for range rows {
				v.AppendNull()
			}
		case !whole(p.Vector(b, at), rows):
			return Damaged("the parts of column " + p.columns[i].Name + " differ in length")
		case p.targets[at] != i:
			if err := p.Convert(v, p.Vector(b, at)); err != nil {
				return fmt.Errorf("column %s: %w", p.columns[i].Name, err)
			}
		}
	}
	return nil
}

// whole reports whether v has n entries, and its children as many as it refers to. It also repairs invalid UTF-8, as Hive does.
func whole(v *batch.Vector, n int) bool {
	if v.Len() != n {
		return false
	}
	if v.Type.Kind.IsText() && !validText(v) {
		broken := *v
		*v = batch.NewVector(v.Type)
		_ = new(Converter).Convert(v, &broken) // between texts it cannot fail
	}
	if v.Class == batch.List {
		n = v.Offsets[n]
	}
	for i := range v.Children {
		if !whole(&v.Children[i], n) {
			return false
		}
	}
	return true
}

func validText(v *batch.Vector) bool {
	for _, at := range v.Offsets {
		if at < len(v.Bytes) && !utf8.RuneStart(v.Bytes[at]) {
			return false
		}
	}
	return utf8.Valid(v.Bytes)
}

// Convertible reports whether a Converter goes from one type to the other.
func Convertible(from, to schema.Type) bool {
	f, t := from.Kind, to.Kind
	isTime := func(k schema.Kind) bool { return k == schema.Date || k == schema.Timestamp }
	switch {
	case f == schema.Void:
		return true
	case f.IsNested() || t.IsNested():
		for i := 0; f == t && i < len(to.Fields); i++ {
			if at := childOf(from, to, i); at >= 0 && !Convertible(from.Fields[at].Type, to.Fields[i].Type) {
				return false
			}
		}
		return f == t
	}
	return f == t || f.IsText() || t.IsText() || (f.IsNumeric() || f == schema.Boolean) && t.IsNumeric() || isTime(f) && isTime(t)
}

// childOf returns which child of from feeds child i of to, or -1.
func childOf(from, to schema.Type, i int) int {
	if to.Kind == schema.Struct {
		return Match(from.Fields, to.Fields[i].Name)
	}
	return i
}

// Converter changes the type of values. Where the new type cannot hold one, it rounds it or makes it NULL, as Hive does.
type Converter struct {
	// Exact makes such a value an error instead.
	Exact bool
	// Lost counts the values that became NULL.
	Lost int64
}

// Convert fills the empty dst from src.
func (c *Converter) Convert(dst, src *batch.Vector) error {
	if src.Type.Kind.IsNested() {
		dst.Nulls, dst.Offsets = append(dst.Nulls, src.Nulls...), append(dst.Offsets[:0], src.Offsets...)
		for i := range dst.Children {
			if at := childOf(src.Type, dst.Type, i); at < 0 {
				for range src.Len() {
					dst.Children[i].AppendNull()
				}
			} else if err := c.Convert(&dst.Children[i], &src.Children[at]); err != nil {
				return err
			}
		}
		return nil
	}
	var text []byte
	from, to := src.Type.Kind, dst.Type.Kind
	for i, null := range src.Nulls {
		switch {
		case null:
			dst.AppendNull()
		case src.Class == batch.Bytes && to == schema.Binary:
			dst.AppendBytes(src.BytesAt(i))
		case src.Class == batch.Bytes && to.IsText():
			AppendText(dst, src.BytesAt(i))
		case (from.IsInteger() || from == schema.Boolean) && to.IsInteger() && FitsInteger(src.Ints[i], to):
			dst.AppendInt(src.Ints[i])
		case src.Class == batch.Floats && (to == schema.Double || to == schema.Float && isFloat32(src.Floats[i])):
			dst.AppendFloat(src.Floats[i])
		case from == schema.Timestamp && to == schema.Date && src.Ints[i]%value.MicrosPerDay == 0:
			dst.AppendInt(src.Ints[i] / value.MicrosPerDay)
		case !c.Exact:
			if text = Spell(text[:0], src, i); !appendNearest(dst, src, i) {
				if err := Parse(dst, text, false); errors.Is(err, value.ErrNanos) {
					return fmt.Errorf("%s: %w", Excerpt(text), err)
				} else if err != nil {
					dst.AppendNull()
					c.Lost++
				}
			}
		default:
			// The rest are rare or have no quicker way, and go through their text.
			text = Spell(text[:0], src, i)
			if Parse(dst, text, !to.IsText()) != nil || dst.Class == batch.Floats && !from.IsText() && !sameNumber(src, dst, i) {
				return fmt.Errorf("the file's value %s does not fit %s", Excerpt(text), dst.Type)
			}
		}
	}
	return nil
}

// appendNearest makes the conversions that would go wrong by way of text, and reports whether this was one.
func appendNearest(dst, src *batch.Vector, i int) bool {
	switch from, to := src.Type.Kind, dst.Type.Kind; {
	case from == schema.Boolean && to.IsNumeric():
		return Parse(dst, value.AppendInt(nil, src.Ints[i]), false) == nil
	case from == schema.Boolean && to.IsText():
		AppendText(dst, bytes.ToUpper(Spell(nil, src, i)))
	case from == schema.Decimal && to.IsText() && src.Type.Scale > 0:
		AppendText(dst, bytes.TrimSuffix(bytes.TrimRight(Spell(nil, src, i), "0"), []byte(".")))
	case src.Class == batch.Floats && to == schema.Float:
		dst.AppendFloat(float64(float32(src.Floats[i])))
	case src.Class == batch.Floats && to.IsInteger() && math.Abs(src.Floats[i]) < 1<<63 && FitsInteger(int64(src.Floats[i]), to):
		dst.AppendInt(int64(src.Floats[i]))
	default:
		return false
	}
	return true
}

func isFloat32(f float64) bool { return float64(float32(f)) == f || math.IsNaN(f) }

// sameNumber reports whether entry i of a vector of floats prints as the integer or decimal that it came from.
func sameNumber(src, floats *batch.Vector, i int) bool {
	if src.Class == batch.Floats {
		return false
	}
	n, ok := value.ParseRoundedDecimal(Spell(nil, floats, i), schema.MaxPrecision, src.Type.Scale)
	return ok && n == src.DecimalAt(i)
}

// KeySet holds the keys of one map while it is read.
type KeySet struct {
	few   [8]string
	count int
	many  map[string]bool
}

// KeepLast reports whether the last entry of keys is a new key and not NULL. If not it removes the entry, as Hive does.
func (s *KeySet) KeepLast(keys *batch.Vector) bool {
	last := keys.Len() - 1
	key := string(keys.AppendKey(make([]byte, 0, 32), last))
	if keys.Nulls[last] || slices.Contains(s.few[:s.count], key) || s.many[key] {
		keys.Truncate(last)
		return false
	}
	switch {
	case s.count < len(s.few):
		s.few[s.count] = key
		s.count++
	case s.many == nil:
		s.many = map[string]bool{key: true}
	default:
		s.many[key] = true
	}
	return true
}
