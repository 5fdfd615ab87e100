package udf

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
)

func jsonFunctions() []Function {
	return []Function{
		{Names: "get_json_object", Signatures: "string, string -> string", Help: "The value at a path such as $.a[0].b or $.a[*] in JSON text.",
			Bind: withCompiled(compileJSONPath, getJSONObject)},
	}
}

// jsonStep is a key, which only the first step lacks, and then subscripts, with -1 for *.
type jsonStep struct {
	key     string
	indexes []int
}

// compileJSONPath returns nil for a path that finds nothing. As in Hive, a key ends at the first character that is not plain.
func compileJSONPath(path string) (steps []jsonStep, _ error) {
	if path != "$" && !strings.HasPrefix(path, "$.") && !strings.HasPrefix(path, "$[") {
		return nil, nil
	}
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-: \t\n\v\f\r"
	if strings.HasPrefix(path, "$.[") {
		path = path[1:]
	}
	for i, text := range strings.Split(path[1:], ".") {
		step := jsonStep{key: text[:len(text)-len(strings.TrimLeft(text, plain))]}
		if i > 0 && step.key == "" {
			return nil, nil
		}
		for _, subscript := range strings.Split(text, "[")[1:] {
			digits, _, closed := strings.Cut(subscript, "]")
			if n, err := strconv.ParseUint(digits, 10, 31); closed && err == nil {
				step.indexes = append(step.indexes, int(n))
			} else if closed && digits == "*" {
				step.indexes = append(step.indexes, -1)
			} else if closed && digits != "" && strings.Trim(digits, "0123456789") == "" {
				return nil, nil
			}
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func getJSONObject(r *Row, path []jsonStep) {
	var v jsonValue
	switch {
	case path == nil:
		return
	case len(path) > 1 && path[0].indexes == nil: // the document must be an object
		v, path = jsonValue(r.bytes(0)).member(path[1].key).indexed(path[1].indexes), path[2:]
	default:
		if v = parseJSON(r.bytes(0), nil); !v.is('{') && !v.is('[') {
			return
		}
	}
	for _, step := range path {
		if step.key != "" {
			v = v.field(step.key)
		}
		v = v.indexed(step.indexes)
	}
	v.store(r.out)
}

func jsonTuple(c *Call) plan.Expr {
	return c.tuple(func(r *Row, cells []batch.Vector) {
		found := append(make([]jsonValue, 0, 8), make([]jsonValue, len(cells))...)
		if parseJSON(r.bytes(0), func(key, element jsonValue) {
			for i := range found {
				if key.spells(r.str(i+1)) && !r.null(i+1) {
					found[i] = element
				}
			}
		}) == nil {
			clear(found)
		}
		for i := range cells {
			found[i].store(&cells[i])
		}
	})
}

// member returns the last value of an object's key. It checks v as it goes.
func (v jsonValue) member(name string) (found jsonValue) {
	if parseJSON(v, func(key, element jsonValue) {
		if key.spells(name) {
			found = element
		}
	}) == nil {
		return nil
	}
	return found
}

// field returns a member of an object, or that member of each object in an array, flattened.
func (v jsonValue) field(key string) jsonValue {
	if !v.is('[') {
		return v.member(key)
	}
	var found []jsonValue
	for _, element := range v.appendElements(nil) {
		if m := element.member(key); m.is('[') {
			found = m.appendElements(found)
		} else if m != nil && !m.is('n') {
			found = append(found, m)
		}
	}
	return jsonArray(found)
}

func (v jsonValue) indexed(indexes []int) jsonValue {
	if indexes == nil {
		return v
	}
	found := []jsonValue{v}
	for _, index := range indexes {
		var next []jsonValue
		for _, array := range found {
			if elements := array.appendElements(nil); index < 0 {
				next = append(next, elements...)
			} else if index < len(elements) {
				next = append(next, elements[index])
			}
		}
		found = next
	}
	if len(found) == 1 {
		return found[0]
	}
	return jsonArray(found)
}

func (v jsonValue) appendElements(dst []jsonValue) []jsonValue {
	if v.is('[') {
		parseJSON(v, func(_, element jsonValue) { dst = append(dst, element) })
	}
	return dst
}

// jsonArray returns an array of the values, or nil if there are none.
func jsonArray(values []jsonValue) (array jsonValue) {
	for i, v := range values {
		array = append(append(array, "[,"[min(i, 1)]), v...)
	}
	if array == nil {
		return nil
	}
	return append(array, ']')
}

// store adds v to a vector of strings: a string as it is, and anything else as JSON.
func (v jsonValue) store(out *batch.Vector) {
	switch {
	case v == nil || v.is('n'):
		out.AppendNull()
	case v.is('"'):
		out.AppendBytes(v.text())
	default:
		out.Bytes = v.append(out.Bytes)
		out.EndEntry()
	}
}

// append writes v as Jackson writes what it has read: with no spaces, Java's doubles, and each key once.
func (v jsonValue) append(dst []byte) []byte {
	switch {
	case v.is('"'):
		return AppendQuoted(dst, v.text())
	case v[0] <= '9' && bytes.ContainsAny(v, ".eE"):
		f, _ := strconv.ParseFloat(view(v), 64)
		return value.AppendFloat(dst, f, 64)
	case string(v) == "-0":
		return append(dst, '0')
	case !v.is('{') && !v.is('['):
		return append(dst, v...)
	}
	var keys, values []jsonValue
	places := map[string]int{}
	parseJSON(v, func(key, element jsonValue) {
		if key != nil {
			if at, known := places[view(key.text())]; known {
				values[at] = element
				return
			}
			places[view(key.text())] = len(keys)
		}
		keys, values = append(keys, key), append(values, element)
	})
	dst = append(dst, v[0])
	for i, element := range values {
		if dst = append(dst, ","[:min(i, 1)]...); keys[i] != nil {
			dst = append(keys[i].append(dst), ':')
		}
		dst = element.append(dst)
	}
	return append(dst, v[0]+2)
}

// AppendQuoted appends text as a JSON string.
func AppendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
	}
	return append(dst, '"')
}
