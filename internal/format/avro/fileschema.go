package avro

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// maxTypes bounds a schema once its named types are written out, which can double it at every level.
const maxTypes = 200_000

// node is a type in a file's schema.
type node struct {
	form     form
	typ      schema.Type
	children []*node // a union's branches, a record's fields, or the item of an array or map
	size     int     // of a fixed, or -1
	symbols  []string
	places   int           // of a duration's seconds
	fields   []fieldJSON   // of a record, as far as the file has them
	fallback *batch.Vector // the one value of asDefault
	local    bool          // a timestamp that is no instant
	mixed    bool          // it is or holds a union of several types, which can only be skipped
	weight   int           // how many types it holds
	depth    int
}

var primitives = map[string]node{
	"null": {form: asNull}, "boolean": {form: asBoolean, typ: schema.Of(schema.Boolean)},
	"int": {form: asLong, typ: schema.Of(schema.Int)}, "long": {form: asLong, typ: schema.Of(schema.BigInt)},
	"float": {form: asFloat, typ: schema.Of(schema.Float)}, "double": {form: asDouble, typ: schema.Of(schema.Double)},
	"bytes": {form: asBytes, typ: schema.Of(schema.Binary), size: -1}, "string": {form: asBytes, typ: schema.Of(schema.String), size: -1},
}

// named holds the types that a schema has defined so far, by full name.
type named map[string]*node

// Columns returns the columns that Hive derives from a schema, such as a table's avro.schema.literal.
func Columns(schemaJSON []byte) ([]schema.Column, error) {
	root, err := parseSchema(schemaJSON)
	if err != nil {
		return nil, err
	}
	if root.mixed {
		return nil, errMixed
	}
	return root.typ.Fields, nil
}

var errMixed = errors.New("a union of several types is not supported")

func parseSchema(text []byte) (*node, error) {
	root, err := named{}.parse(text, "", 0)
	if err == nil && root.form != asRecord {
		err = errors.New("it is not a record")
	}
	if err != nil {
		return nil, fmt.Errorf("invalid Avro schema: %s", err.Error())
	}
	return root, nil
}

func (types named) parse(text json.RawMessage, namespace string, depth int) (n *node, err error) {
	var name string
	var branches []json.RawMessage
	var t typeJSON
	switch first := strings.TrimSpace(string(text[:min(len(text), 1024)])) + " "; {
	case depth > format.MaxDepth:
		return nil, errTooLarge
	case first[0] == '"' && json.Unmarshal(text, &name) == nil:
		if p, ok := primitives[name]; ok {
			return &p, nil
		}
		if n = cmp.Or(types[namespace+"."+name], types[name], types["."+name]); n == nil {
			return nil, fmt.Errorf("the type %q is unknown or contains itself", name)
		}
		return n, nil
	case first[0] == '[' && json.Unmarshal(text, &branches) == nil:
		if n, err = types.parent(asUnion, branches, namespace, depth); err != nil {
			return nil, err
		}
		for _, branch := range n.children {
			if branch.form != asNull {
				n.mixed, n.typ = n.mixed || n.typ.Kind != schema.Void, branch.typ
			}
		}
		return n, nil
	}
	if err := json.Unmarshal(text, &t); err != nil {
		return nil, err
	}
	namespace = cmp.Or(t.Namespace, namespace)
	if dot := strings.LastIndexByte(t.Name, '.'); dot >= 0 {
		namespace, t.Name = t.Name[:dot], t.Name[dot+1:]
	}
	if n, err = types.define(t, namespace, depth); err == nil && t.Name != "" {
		types[namespace+"."+t.Name] = n
	}
	return n, err
}

var errTooLarge = fmt.Errorf("it has more than %d types, or nests deeper than %d", maxTypes, format.MaxDepth)

func (types named) parent(f form, children []json.RawMessage, namespace string, depth int) (*node, error) {
	n := &node{form: f}
	for _, text := range children {
		child, err := types.parse(text, namespace, depth+1)
		if err != nil {
			return nil, err
		}
		n.children, n.mixed = append(n.children, child), n.mixed || child.mixed
		if n.weight, n.depth = n.weight+child.weight+1, max(n.depth, child.depth+1); n.weight > maxTypes || n.depth > format.MaxDepth {
			return nil, errTooLarge
		}
	}
	return n, nil
}

func (types named) define(t typeJSON, namespace string, depth int) (n *node, err error) {
	switch string(t.Type) {
	case `"record"`, `"error"`:
		fields := make([]json.RawMessage, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.Type
		}
		if n, err = types.parent(asRecord, fields, namespace, depth); err != nil {
			return nil, err
		}
		n.typ.Kind, n.fields = schema.Struct, t.Fields
		for i, f := range t.Fields {
			n.typ.Fields = append(n.typ.Fields, schema.Column{Name: f.Name, Type: n.children[i].typ, Comment: f.Doc})
		}
		return n, nil
	case `"array"`:
		if n, err = types.parent(asArray, []json.RawMessage{t.Items}, namespace, depth); err == nil {
			n.typ = schema.ArrayOf(n.children[0].typ)
		}
		return n, err
	case `"map"`:
		if n, err = types.parent(asMap, []json.RawMessage{t.Values}, namespace, depth); err == nil {
			n.typ = schema.MapOf(schema.Of(schema.String), n.children[0].typ)
		}
		return n, err
	case `"enum"`:
		return &node{form: asEnum, typ: schema.Of(schema.String), symbols: t.Symbols}, nil
	case `"fixed"`:
		n = &node{form: asBytes, typ: schema.Of(schema.Binary), size: max(t.Size, 0)}
	default:
		if n, err = types.parse(t.Type, namespace, depth+1); err != nil {
			return nil, err
		}
	}
	return annotated(*n, t), nil
}

// annotated applies t's logical type to n. As Avro asks, one that is unknown or does not suit n is ignored.
func annotated(n node, t typeJSON) *node {
	name, scale := strings.TrimPrefix(t.LogicalType, "local-"), *cmp.Or(t.Scale, new(int))
	timestamps := map[string]form{"timestamp-millis": asTimestampMillis, "timestamp-micros": asLong, "timestamp-nanos": asTimestampNanos}
	switch kind := n.typ.Kind; {
	case n.form != asLong && n.form != asBytes:
	case kind == schema.Binary && name == "decimal" && 0 <= scale && max(scale, 1) <= t.Precision && t.Precision <= schema.MaxPrecision:
		n.form, n.typ = asDecimal, schema.DecimalOf(t.Precision, scale)
	case kind == schema.String && name == "char" && t.MaxLength > 0:
		n.typ = schema.Type{Kind: schema.Char, Length: t.MaxLength}
	case kind == schema.String && name == "varchar" && t.MaxLength > 0:
		n.typ = schema.Type{Kind: schema.Varchar, Length: t.MaxLength}
	case kind == schema.Int && name == "date":
		n.typ = schema.Of(schema.Date)
	case kind == schema.BigInt && timestamps[name] != asNull:
		n.form, n.typ, n.local = timestamps[name], schema.Of(schema.Timestamp), name != t.LogicalType
	}
	return &n
}

// adapt names the fields of a file's record after the columns that they hold, and
// takes a bare number for the time that its column says it is.
func (root *node) adapt(columns []schema.Column) {
	sources := slices.Clone(columns)
	for i, c := range columns {
		sources[i].Name = cmp.Or(c.Source.Name, c.Name)
	}
	imported := format.Imported(columns)
	var origins []string
	for _, f := range root.fields {
		origins = append(origins, f.ColumnName)
	}
	for i, origin := range origins {
		field := &root.typ.Fields[i]
		at := format.Match(columns, field.Name)
		if origin != "" && (imported || at < 0) {
			// Field names depend on the other columns, so only the original is sure.
			at = format.Match(sources, origin)
			if field.Name = ""; at >= 0 && (sources[at].Name == origin || !slices.Contains(origins, sources[at].Name)) {
				field.Name = columns[at].Name
			}
		}
		if at >= 0 {
			root.children[i] = root.children[i].timeFor(columns[at])
			field.Type = root.children[i].typ
		}
	}
}

func (n *node) timeFor(c schema.Column) *node {
	copied, kind, source := *n, c.Type.Kind, c.Source.Type
	switch {
	case n.form == asUnion && !n.mixed:
		copied.children = slices.Clone(n.children)
		for i, branch := range n.children {
			if branch.form != asNull {
				copied.children[i] = branch.timeFor(c)
				copied.typ = copied.children[i].typ
			}
		}
	case n.typ.Kind == schema.Timestamp && kind == schema.BigInt:
		copied.form, copied.typ = asLong, c.Type
	case n.typ.Kind == schema.Int && kind == schema.Date:
		copied.typ = c.Type
	case n.typ.Kind != schema.BigInt || kind.IsNumeric():
	case kind == schema.Date || source == schema.SQLDate:
		copied.form, copied.typ = asDateMillis, schema.Of(schema.Date)
	case kind == schema.Timestamp || source == schema.SQLDateTime || source == schema.SQLTimestamp:
		copied.form, copied.typ = asTimestampMillis, schema.Of(schema.Timestamp)
	case source == schema.SQLTime:
		copied.form, copied.typ, copied.places = asDurationMillis, schema.Of(schema.String), min(c.Source.Scale, 6)
	}
	return &copied
}
