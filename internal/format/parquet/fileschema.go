package parquet

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// node is a type in a file's schema, with lists and maps freed of their inner groups.
type node struct {
	schema.Column
	children []*node
	// An entry is not NULL from definition level present. A list has
	// elements from one level higher, and gains another at repetition level rep.
	present, rep byte

	// These are for a leaf. Times are multiplied by toMicros, or divided by 1000 if that is 0.
	index    int
	width    int  // of a fixed-length value
	lists    byte // the highest repetition level
	physical meta.Type
	unsigned bool
	toMicros int64
	instant  bool // a timestamp that was converted to UTC
	clock    format.Clock
	// unread is set for a logical type that is passed over, such as TIME or UUID.
	unread bool
}

// schemaReader walks the elements of a footer.
type schemaReader struct {
	elements []meta.SchemaElement
	leaves   int
	err      error
}

func (r *schemaReader) take() meta.SchemaElement {
	if len(r.elements) == 0 {
		r.err = format.Damaged("its schema is cut short")
		return meta.SchemaElement{}
	}
	e := r.elements[0]
	r.elements = r.elements[1:]
	return e
}

func (r *schemaReader) children(parent meta.SchemaElement, p position) (nodes []*node) {
	if len(p.names) > 2*format.MaxDepth {
		r.err = format.Damaged("its types nest too deeply")
	}
	for i := int32(0); i < parent.NumChildren.V && r.err == nil; i++ {
		e := r.take()
		n := r.node(e, p.below(e.Name, e.RepetitionType.V))
		if e.RepetitionType.V == meta.Repeated {
			n = nested(e.Name, schema.Array, p, n)
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// node reads what lies below e, whose own position is p.
func (r *schemaReader) node(e meta.SchemaElement, p position) *node {
	if e.NumChildren.V == 0 {
		n := leafNode(e)
		n.Name, n.present, n.lists, n.index = e.Name, p.def, p.rep, r.leaves
		r.leaves++
		return n
	}
	_, isList := e.LogicalType.Value.(*meta.ListType)
	_, isMap := e.LogicalType.Value.(*meta.MapType)
	if converted, ok := e.ConvertedType.Get(); ok {
		isList, isMap = converted == deprecated.List, converted == deprecated.Map || converted == deprecated.MapKeyValue
	}
	wraps := e.NumChildren.V == 1 && len(r.elements) > 0 && r.elements[0].RepetitionType.V == meta.Repeated
	if !wraps || !isList && (!isMap || r.elements[0].NumChildren.V != 2) {
		return nested(e.Name, schema.Struct, p, r.children(e, p)...)
	}
	inner := r.take()
	below := p.below(inner.Name, meta.Repeated)
	switch {
	case isMap:
		return nested(e.Name, schema.Map, p, r.children(inner, below)...)
	case inner.NumChildren.V != 1 || inner.Name == "array" || strings.HasSuffix(inner.Name, "_tuple"):
		// In the lists of older writers, the repeated node is itself the element.
		return nested(e.Name, schema.Array, p, r.node(inner, below))
	}
	return nested(e.Name, schema.Array, p, r.children(inner, below)...)
}

func nested(name string, kind schema.Kind, p position, children ...*node) *node {
	n := &node{Column: schema.Column{Name: name, Type: schema.Of(kind)}, children: children, present: p.def, rep: p.rep + 1}
	for i, child := range children {
		c := child.Column
		switch kind {
		case schema.Array:
			c.Name = "element"
		case schema.Map:
			c.Name = []string{"key", "value"}[i]
		}
		n.Type.Fields = append(n.Type.Fields, c)
	}
	return n
}

// adapt takes a list of pairs for a map where the table says that it is one, as Hive does. It reports whether it found one.
func (n *node) adapt(declared schema.Type) (pairs bool) {
	if n.Type.Kind == schema.Array && declared.Kind == schema.Map && n.children[0].Type.Kind == schema.Struct && len(n.children[0].children) == 2 {
		pair := n.children[0]
		*n = *nested(n.Name, schema.Map, position{def: n.present, rep: n.rep - 1}, pair.children...)
		pairs = true
	}
	for i, child := range n.children {
		at := i
		if n.Type.Kind == schema.Struct {
			at = format.Match(declared.Fields, child.Name)
		}
		if n.Type.Kind == declared.Kind && at >= 0 {
			pairs = child.adapt(declared.Fields[at].Type) || pairs
			n.Type.Fields[i].Type = child.Type
		}
	}
	return pairs
}

// keepLastOfKeys leaves each map in v one entry for a key, with the last of its values, and none for NULL.
func keepLastOfKeys(v *batch.Vector) {
	for i := range v.Children {
		keepLastOfKeys(&v.Children[i])
	}
	if v.Type.Kind != schema.Map {
		return
	}
	kept, last := batch.NewVector(v.Type), map[string]int{}
	keys, values := &v.Children[0], &v.Children[1]
	for row, null := range v.Nulls {
		if clear(last); null {
			kept.AppendNull()
			continue
		}
		for j := v.Offsets[row]; j < v.Offsets[row+1]; j++ {
			last[string(keys.AppendKey(nil, j))] = j
		}
		for j := v.Offsets[row]; j < v.Offsets[row+1]; j++ {
			key := string(keys.AppendKey(nil, j))
			if at, first := last[key]; first && !keys.Nulls[j] {
				kept.Children[0].AppendFrom(keys, j)
				kept.Children[1].AppendFrom(values, at)
				delete(last, key)
			}
		}
		kept.EndEntry()
	}
	*v = kept
}

var physicalKinds = map[meta.Type]schema.Kind{
	meta.Boolean: schema.Boolean, meta.Int32: schema.Int, meta.Int64: schema.BigInt, meta.Int96: schema.Timestamp,
	meta.Float: schema.Float, meta.Double: schema.Double, meta.ByteArray: schema.Binary, meta.FixedLenByteArray: schema.Binary,
}

func leafNode(e meta.SchemaElement) *node {
	n := &node{toMicros: 1, width: int(e.TypeLength.V), physical: e.Type.V}
	kind := physicalKinds[e.Type.V]
	is := func(types ...deprecated.ConvertedType) bool {
		return e.ConvertedType.Valid && slices.Contains(types, e.ConvertedType.V)
	}
	precision, scale := int(e.Precision.V), int(e.Scale.V)
	timestamp, isTimestamp := e.LogicalType.Value.(*meta.TimestampType)
	_, isNull := e.LogicalType.Value.(*meta.NullType)
	n.instant = e.Type.V == meta.Int96 || isTimestamp && timestamp.IsAdjustedToUTC
	switch n.Type = schema.Of(kind); {
	case isNull:
		n.Type = schema.Of(schema.Void)
	case is(deprecated.Decimal) && (kind.IsInteger() || kind == schema.Binary):
		if 0 <= scale && scale <= precision && precision <= schema.MaxPrecision {
			n.Type = schema.DecimalOf(precision, scale)
		} else {
			n.unread = true
		}
	case kind == schema.Binary && is(deprecated.UTF8, deprecated.Enum, deprecated.Json):
		n.Type = schema.Of(schema.String)
	case kind == schema.Int && is(deprecated.Date):
		n.Type = schema.Of(schema.Date)
	case kind == schema.Int && is(deprecated.Int8):
		n.Type = schema.Of(schema.TinyInt)
	case kind == schema.Int && is(deprecated.Int16):
		n.Type = schema.Of(schema.SmallInt)
	case kind == schema.Int && is(deprecated.Uint32, deprecated.Uint16, deprecated.Uint8):
		n.Type, n.unsigned = schema.Of(schema.BigInt), true
	case kind == schema.BigInt && is(deprecated.Uint64):
		n.Type, n.unsigned = schema.DecimalOf(20, 0), true
	case kind == schema.BigInt && isTimestamp && timestamp.Unit.Value != nil:
		n.Type, n.toMicros = schema.Of(schema.Timestamp), timestamp.Unit.Value.Duration().Microseconds()
	case kind == schema.BigInt && is(deprecated.TimestampMicros):
		n.Type = schema.Of(schema.Timestamp)
	case kind == schema.BigInt && is(deprecated.TimestampMillis):
		n.Type, n.toMicros = schema.Of(schema.Timestamp), 1000
	case !is(deprecated.Int32, deprecated.Int64):
		n.unread = e.ConvertedType.Valid || e.LogicalType.Value != nil
	}
	return n
}
