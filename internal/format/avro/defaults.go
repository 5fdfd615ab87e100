package avro

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	jsonformat "github.com/sqimport/sqimport/internal/format/json"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// present returns the type of the values that are not null.
func (n *node) present() *node {
	if at := slices.IndexFunc(n.children, func(branch *node) bool { return branch.form != asNull }); n.form == asUnion && at >= 0 {
		return n.children[at]
	}
	return n
}

// resolve returns a file's type with what the table's says of the fields that it lacks, at any depth: their aliases, and then their defaults.
func (n *node) resolve(table *node) (_ *node, err error) {
	resolved := *n // a named type may be used elsewhere too
	resolved.children, resolved.typ.Fields = slices.Clone(n.children), slices.Clone(n.typ.Fields)
	switch table = table.present(); {
	case n.form == asUnion && !n.mixed && n.present() != n:
		at := slices.Index(n.children, n.present())
		if resolved.children[at], err = n.children[at].resolve(table); err == nil {
			resolved.typ = resolved.children[at].typ
		}
	case n.form != table.form:
	case n.form == asArray || n.form == asMap:
		if resolved.children[0], err = n.children[0].resolve(table.children[0]); err == nil {
			resolved.typ.Fields[len(n.typ.Fields)-1].Type = resolved.children[0].typ
		}
	case n.form == asRecord:
		for i := 0; i < len(table.fields) && err == nil; i++ {
			err = resolved.resolveField(table.fields[i], table.children[i])
		}
	}
	return &resolved, err
}

func (n *node) resolveField(f fieldJSON, declared *node) (err error) {
	at := format.Match(n.typ.Fields, f.Name)
	for i := 0; at < 0 && i < len(f.Aliases); i++ {
		if at = format.Match(n.typ.Fields, f.Aliases[i]); at >= 0 {
			n.typ.Fields[at].Name = f.Name
		}
	}
	if at >= 0 {
		if n.children[at], err = n.children[at].resolve(declared); err == nil {
			n.typ.Fields[at].Type = n.children[at].typ
		}
		return err
	} else if f.Default == nil || string(f.Default) == "null" {
		return nil
	}
	added := &node{form: asDefault, typ: declared.typ, fallback: defaultValue(f.Default, declared.present())}
	if added.fallback == nil {
		return fmt.Errorf("the default of %s cannot be read as %s", f.Name, declared.typ)
	}
	n.children, n.typ.Fields = append(n.children, added), append(n.typ.Fields, schema.Column{Name: f.Name, Type: declared.typ})
	return nil
}

func defaultValue(text json.RawMessage, declared *node) *batch.Vector {
	t := declared.typ
	columns := []schema.Column{{Name: "v", Type: t}}
	b := batch.New(columns)
	v := &b.Columns[0]
	n, notNumber := strconv.ParseInt(string(text), 10, 64)
	var characters string
	switch {
	case notNumber == nil && (t.Kind == schema.Date || t.Kind == schema.Timestamp):
		in := input{rest: binary.AppendVarint(nil, n)}
		if in.read(declared, v); in.err != nil {
			return nil
		}
	case text[0] == '"' && (t.Kind == schema.Binary || t.Kind == schema.Decimal) && json.Unmarshal(text, &characters) == nil:
		var raw []byte // a character stands for a byte
		for _, c := range characters {
			raw = append(raw, byte(c))
		}
		if number, ok := value.Int128FromBigEndian(raw); t.Kind == schema.Binary {
			v.AppendBytes(raw)
		} else if ok && number.Fits(t.Precision) {
			v.AppendDecimal(number)
		} else {
			return nil
		}
	default:
		line, _ := json.Marshal(map[string]json.RawMessage{"v": text})
		d := jsonformat.NewDecoder(&format.Lines{R: bytes.NewReader(line)}, columns, schema.Layout{}, nil)
		defer d.Close() //nolint:errcheck // it reads memory
		if d.Read(b) != nil || d.Malformed() > 0 {
			return nil
		}
	}
	return v
}
