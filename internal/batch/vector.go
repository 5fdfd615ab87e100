package batch

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// Class names the slices of a Vector that hold its values.
type Class uint8

const (
	// Ints holds BOOLEAN (0 or 1), integers, DECIMAL up to 18 digits (unscaled), DATE (days),
	// TIMESTAMP (microseconds) and intervals.
	Ints Class = iota
	// Floats holds FLOAT and DOUBLE.
	Floats
	// Wide holds DECIMAL of more than 18 digits, unscaled.
	Wide
	// Bytes holds text and BINARY: entry i is Bytes[Offsets[i]:Offsets[i+1]].
	Bytes
	// List holds ARRAY and MAP: entry i is entries Offsets[i] to Offsets[i+1] of each child.
	List
	// Members holds STRUCT: entry i is entry i of each child.
	Members
)

// MaxNarrowPrecision is the most digits of a DECIMAL that is held in Ints.
const MaxNarrowPrecision = 18

// ClassOf returns where a vector of type t keeps its values.
func ClassOf(t schema.Type) Class {
	switch k := t.Kind; {
	case k == schema.Float || k == schema.Double:
		return Floats
	case k == schema.Decimal && t.Precision > MaxNarrowPrecision:
		return Wide
	case k.IsText() || k == schema.Binary:
		return Bytes
	case k == schema.Array || k == schema.Map:
		return List
	case k == schema.Struct:
		return Members
	}
	return Ints
}

// Vector is one column of a batch. A NULL takes an entry like any value: an
// arbitrary number, an empty range of Offsets, or a NULL in each member.
type Vector struct {
	Class    Class
	Nulls    []bool
	Ints     []int64
	Floats   []float64
	Wide     []value.Int128
	Offsets  []int // one more than there are entries, starting with 0
	Bytes    []byte
	Children []Vector
	Type     schema.Type
}

// NewVector returns an empty vector of type t.
func NewVector(t schema.Type) Vector {
	v := Vector{Type: t, Class: ClassOf(t), Children: vectorsOf(t.Fields)}
	if v.Class == Bytes || v.Class == List {
		v.Offsets = []int{0}
	}
	return v
}

func vectorsOf(columns []schema.Column) []Vector {
	vectors := make([]Vector, len(columns))
	for i, c := range columns {
		vectors[i] = NewVector(c.Type)
	}
	return vectors
}

// Len returns the number of entries.
func (v *Vector) Len() int { return len(v.Nulls) }

// HasNulls reports whether any entry is NULL.
func (v *Vector) HasNulls() bool {
	return bytes.IndexByte(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v.Nulls))), len(v.Nulls)), 1) >= 0
}

// Reset empties v and keeps its memory.
func (v *Vector) Reset() {
	v.Resize(0)
	v.Bytes = v.Bytes[:0]
	for i := range v.Children {
		v.Children[i].Reset()
	}
}

// Resize gives v n entries, for a producer that fills them by index. Added
// entries hold arbitrary values. Bytes and Children are left alone.
func (v *Vector) Resize(n int) {
	v.Nulls = resize(v.Nulls, n)
	switch v.Class {
	case Ints:
		v.Ints = resize(v.Ints, n)
	case Floats:
		v.Floats = resize(v.Floats, n)
	case Wide:
		v.Wide = resize(v.Wide, n)
	case Bytes, List:
		v.Offsets = resize(v.Offsets, n+1)
	case Members:
	}
}

// Truncate drops all but the first n entries.
func (v *Vector) Truncate(n int) {
	v.Resize(n)
	if v.Class == Bytes || v.Class == List {
		n = v.Offsets[n]
	}
	if v.Class == Bytes {
		v.Bytes = v.Bytes[:n]
	}
	for i := range v.Children {
		v.Children[i].Truncate(n)
	}
}

func resize[E bool | int | int64 | float64 | value.Int128](s []E, n int) []E {
	return slices.Grow(s, max(0, n-len(s)))[:n]
}

// Size returns roughly how many bytes v's values take.
func (v *Vector) Size() int {
	size := 9*len(v.Nulls) + 8*len(v.Wide) + len(v.Bytes)
	for i := range v.Children {
		size += v.Children[i].Size()
	}
	return size
}

// BytesAt returns entry i of a text or BINARY vector, without copying.
func (v *Vector) BytesAt(i int) []byte { return v.Bytes[v.Offsets[i]:v.Offsets[i+1]] }

// DecimalAt returns the unscaled entry i of a DECIMAL or integer vector.
func (v *Vector) DecimalAt(i int) value.Int128 {
	if v.Class == Wide {
		return v.Wide[i]
	}
	return value.Int128Of(v.Ints[i])
}

// AppendInt adds an entry to a vector of class Ints.
func (v *Vector) AppendInt(n int64) {
	v.Nulls = append(v.Nulls, false)
	v.Ints = append(v.Ints, n)
}

// AppendFloat adds an entry to a vector of class Floats.
func (v *Vector) AppendFloat(f float64) {
	v.Nulls = append(v.Nulls, false)
	v.Floats = append(v.Floats, f)
}

// AppendDecimal adds an unscaled value that fits v's type.
func (v *Vector) AppendDecimal(n value.Int128) {
	if v.Class == Wide {
		v.Nulls, v.Wide = append(v.Nulls, false), append(v.Wide, n)
		return
	}
	v.AppendInt(int64(n.Lo))
}

// AppendBytes adds a copy of b to a vector of class Bytes.
func (v *Vector) AppendBytes(b []byte) {
	v.Bytes = append(v.Bytes, b...)
	v.EndEntry()
}

// EndEntry makes one entry of what the caller has just appended to Bytes or to the children.
func (v *Vector) EndEntry() {
	v.Nulls = append(v.Nulls, false)
	switch v.Class {
	case Bytes:
		v.Offsets = append(v.Offsets, len(v.Bytes))
	case List:
		v.Offsets = append(v.Offsets, v.Children[0].Len())
	default:
	}
}

// AppendNull adds a NULL.
func (v *Vector) AppendNull() {
	v.Nulls = append(v.Nulls, true)
	switch v.Class {
	case Ints:
		v.Ints = append(v.Ints, 0)
	case Floats:
		v.Floats = append(v.Floats, 0)
	case Wide:
		v.Wide = append(v.Wide, value.Int128{})
	case Bytes, List:
		v.Offsets = append(v.Offsets, v.Offsets[len(v.Offsets)-1])
	case Members:
		for i := range v.Children {
			v.Children[i].AppendNull()
		}
	}
}

// AppendFrom copies entry i of src, which has the same type.
func (v *Vector) AppendFrom(src *Vector, i int) {
	if src.Nulls[i] {
		v.AppendNull()
		return
	}
	switch v.Class {
	case Ints:
		v.AppendInt(src.Ints[i])
	case Floats:
		v.AppendFloat(src.Floats[i])
	case Wide:
		v.AppendDecimal(src.Wide[i])
	case Bytes:
		v.AppendBytes(src.BytesAt(i))
	case List, Members:
		from, to := i, i+1
		if v.Class == List {
			from, to = src.Offsets[i], src.Offsets[i+1]
		}
		for c := range v.Children {
			for j := from; j < to; j++ {
				v.Children[c].AppendFrom(&src.Children[c], j)
			}
		}
		v.EndEntry()
	}
}
