package udf

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
)

func jsonFunctions() []Function {
	return []Function{
		{Names: "get_json_object", Signatures: "string, string -> string", Help: "The value at a path such as $.a[0].b or $.a[*] in JSON text.", Row: getJSONObject},
	}
}

// jsonValue is parsed JSON. An object keeps the order of its keys.
type jsonValue struct {
	kind     byte // { [ " or 0 for a number, true and false; null is a nil *jsonValue
	text     string
	keys     []string
	elements []*jsonValue
}

// parseJSON reads the first value in text, and returns nil if it is not valid.
func parseJSON(text []byte) *jsonValue {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	v, _ := readJSON(d, 0)
	return v
}

func readJSON(d *json.Decoder, depth int) (*jsonValue, bool) {
	const deepest = 1000
	token, err := d.Token()
	if err != nil || depth > deepest {
		return nil, false
	}
	switch t := token.(type) {
	case string:
		return &jsonValue{kind: '"', text: t}, true
	case bool:
		return &jsonValue{text: strconv.FormatBool(t)}, true
	case json.Number:
		if !strings.ContainsAny(t.String(), ".eE") {
			return &jsonValue{text: t.String()}, true
		}
		f, _ := t.Float64()
		return &jsonValue{text: string(value.AppendFloat(nil, f, 64))}, true
	case json.Delim:
		v := &jsonValue{kind: byte(t)}
		for d.More() {
			element, ok := readJSON(d, depth+1)
			if ok && t == '{' {
				v.keys = append(v.keys, element.text)
				element, ok = readJSON(d, depth+1)
			}
			if !ok {
				return nil, false
			}
			v.elements = append(v.elements, element)
		}
		if _, err := d.Token(); err != nil {
			return nil, false
		}
		return v, true
	}
	return nil, true
}

// member returns the last value of an object's key.
func (v *jsonValue) member(key string) (found *jsonValue) {
	if v == nil {
		return nil
	}
	for i, k := range v.keys {
		if k == key {
			found = v.elements[i]
		}
	}
	return found
}

// AppendQuoted appends text as a JSON string.
func AppendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else if c < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

func (v *jsonValue) append(dst []byte) []byte {
	switch {
	case v == nil:
		return append(dst, "null"...)
	case v.kind == 0:
		return append(dst, v.text...)
	case v.kind == '"':
		return AppendQuoted(dst, []byte(v.text))
	}
	dst = append(dst, v.kind)
	for i, element := range v.elements {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.kind == '{' {
			dst = append(AppendQuoted(dst, []byte(v.keys[i])), ':')
		}
		dst = element.append(dst)
	}
	return append(dst, v.kind+2)
}

// store adds v to a vector of strings: a string as it is, and anything else as JSON.
func (v *jsonValue) store(out *batch.Vector) {
	switch {
	case v == nil:
		out.AppendNull()
	case v.kind == '"':
		appendString(out, v.text)
	default:
		out.Bytes = v.append(out.Bytes)
		out.EndEntry()
	}
}

func getJSONObject(r *Row) {
	path, ok := strings.CutPrefix(r.str(1), "$")
	if !ok {
		return
	}
	v := parseJSON(r.bytes(0))
	for i, step := range strings.Split(path, ".") {
		key, indexes, _ := strings.Cut(step, "[")
		if (key == "") != (i == 0) {
			return
		}
		if i > 0 {
			v = v.field(key)
		}
		if indexes != "" {
			v = v.indexed(strings.Split(strings.TrimSuffix(indexes, "]"), "]["))
		}
	}
	v.store(r.out)
}

// field returns a member of an object, or that member of each object in an array, flattened.
func (v *jsonValue) field(key string) *jsonValue {
	if v == nil || v.kind != '[' {
		return v.member(key)
	}
	found := &jsonValue{kind: '['}
	for _, element := range v.elements {
		if m := element.member(key); m != nil && m.kind == '[' {
			found.elements = append(found.elements, m.elements...)
		} else if m != nil {
			found.elements = append(found.elements, m)
		}
	}
	if found.elements == nil {
		return nil
	}
	return found
}

func (v *jsonValue) indexed(indexes []string) *jsonValue {
	found := []*jsonValue{v}
	for _, index := range indexes {
		var next []*jsonValue
		n, err := strconv.Atoi(index)
		for _, array := range found {
			switch {
			case array == nil || array.kind != '[':
			case index == "*":
				next = append(next, array.elements...)
			case err == nil && 0 <= n && n < len(array.elements):
				next = append(next, array.elements[n])
			}
		}
		found = next
	}
	switch len(found) {
	case 0:
		return nil
	case 1:
		return found[0]
	}
	return &jsonValue{kind: '[', elements: found}
}

func jsonTuple(c *Call) plan.Expr {
	return c.tuple(func(r *Row, cells []batch.Vector) {
		object := parseJSON(r.bytes(0))
		for i := range cells {
			object.member(r.str(i + 1)).store(&cells[i])
		}
	})
}
