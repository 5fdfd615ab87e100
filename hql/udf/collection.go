package udf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/suggest"
	"github.com/sqimport/sqimport/schema"
)

func collectionFunctions() []Function {
	return []Function{
		{Names: "array", Signatures: "any...", Help: "An array of the arguments.", Bind: makeArray},
		{Names: "map", Signatures: "any...", Help: "A map of alternating keys and values.", Bind: makeMap},
		{Names: "struct", Signatures: "any, any...", Help: "A struct with members col1, col2 and so on.", Bind: func(c *Call) plan.Expr {
			return Struct(NumberedNames("col", 1, len(c.Args)), c.Args)
		}},
		{Names: "named_struct", Signatures: "string, any, any...", Help: "A struct of alternating names and values.", Bind: namedStruct},
		{Names: "index", Signatures: "array, int | map, primitive", Help: "a[n], counted from 0, or m[key]. NULL if there is none.", Bind: index},
		{Names: "size", Signatures: "array -> int | map -> int | void -> int", Help: "The number of elements, or -1 for NULL.", Bind: size},
		{Names: "map_keys", Signatures: "map", Help: "The keys of a map.", Bind: func(c *Call) plan.Expr {
			return c.returns(schema.ArrayOf(c.typeOf(0).Fields[0].Type)).sql("coalesce(map_keys($1), CAST([] AS $T))")
		}},
		{Names: "map_values", Signatures: "map", Help: "The values of a map.", Bind: func(c *Call) plan.Expr {
			return c.returns(schema.ArrayOf(c.typeOf(0).Fields[1].Type)).sql("coalesce(map_values($1), CAST([] AS $T))")
		}},
		{Names: "array_contains", Signatures: "array, any -> boolean", Help: "Whether an array holds a value. Never NULL.", Bind: arrayContains},
		{Names: "sort_array_by", Signatures: "array, text, text...", Help: "An array of structs in the order of the named members, and then an optional ASC or DESC.", Bind: sortArrayBy},
		{Names: "sort_array", Signatures: "array", Help: "An array in ascending order.", Bind: sortArray},
	}
}

// NumberedNames returns count names that are a prefix and a number from first.
func NumberedNames(prefix string, first, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, first+i)
	}
	return names
}

// typed returns t, or STRING for the type of a bare NULL.
func typed(t schema.Type) schema.Type {
	if t.Kind == schema.Void {
		return stringType
	}
	return t
}

func makeArray(c *Call) plan.Expr {
	element := typed(c.unite())
	return c.convert(element).returns(schema.ArrayOf(element)).vectors("list_value($*)", eachRow(c.Name, func(r *Row) {
		for i := range r.args {
			r.out.Children[0].AppendFrom(r.entry(i))
		}
		r.out.EndEntry()
	}, true))
}

func makeMap(c *Call) plan.Expr {
	if len(c.Args)%2 != 0 {
		c.fail("the last key has no value")
	}
	sides := [2]schema.Type{stringType, stringType}
	for side := range min(2, len(c.Args)) {
		var indexes []int
		for i := side; i < len(c.Args); i += 2 {
			indexes = append(indexes, i)
		}
		sides[side] = typed(c.unite(indexes...))
		c.convert(sides[side], indexes...)
	}
	if sides[0].Kind.IsNested() {
		c.fail("a key must have a primitive type")
	}
	return c.returns(schema.MapOf(sides[0], sides[1])).rowsWithNulls(func(r *Row) {
		same := func(i, j int) bool {
			a, x := r.entry(i)
			b, y := r.entry(j)
			return Compare(a, x, b, y) == 0
		}
	keys: // A repeated key keeps its first place and its last value.
		for key := 0; r.has(key); key += 2 {
			if r.null(key) {
				r.fail("a NULL key is not supported")
			}
			last := key
			for other := 0; r.has(other); other += 2 {
				if same(key, other) {
					if last = other; other < key {
						continue keys
					}
				}
			}
			r.out.Children[0].AppendFrom(r.entry(key))
			r.out.Children[1].AppendFrom(r.entry(last + 1))
		}
		r.out.EndEntry()
	})
}

// Struct returns a struct of the values.
func Struct(names []string, values []plan.Expr) plan.Expr {
	members := make([]schema.Column, len(values))
	for i, v := range values {
		members[i] = schema.Column{Name: names[i], Type: v.Type()}
	}
	c := &Call{Name: "struct", Args: values, Result: schema.StructOf(members...)}
	return c.vectors("CAST(row($*) AS $T)", eachRow(c.Name, func(r *Row) {
		for i := range r.args {
			r.out.Children[i].AppendFrom(r.entry(i))
		}
		r.out.EndEntry()
	}, true))
}

func namedStruct(c *Call) plan.Expr {
	var names []string
	var values []plan.Expr
	for pair := range slices.Chunk(c.Args, 2) {
		name, ok := literalText(pair[0])
		if name = strings.ToLower(name); !ok || len(pair) < 2 || name == "" || slices.Contains(names, name) {
			c.fail("each value must follow a different constant name")
		}
		names, values = append(names, name), append(values, pair[1])
	}
	return Struct(names, values)
}

// Member returns a member of a struct, or an array of that member of each struct in an array.
func Member(at syntax.Pos, e plan.Expr, name string) plan.Expr {
	t := e.Type()
	if t.Kind == schema.Array {
		t = t.Fields[0].Type
	}
	if t.Kind != schema.Struct {
		syntax.Fail(at, "a %s has no member %s", e.Type(), name)
	}
	i := schema.IndexOf(t.Fields, name)
	if i < 0 {
		syntax.Fail(at, "%s has no member %s%s", t, name, suggest.Hint(name, memberNames(t)))
	}
	if made, ok := e.(*plan.Call); ok && made.Name == "struct" {
		return made.Args[i]
	}
	c := &Call{Name: "member", Args: []plan.Expr{e}, Result: t.Fields[i].Type}
	if e.Type().Kind == schema.Array {
		return c.returns(schema.ArrayOf(c.Result)).sql(fmt.Sprintf("list_transform($1, lambda x: struct_extract_at(x, %d))", i+1))
	}
	return c.sql(fmt.Sprintf("struct_extract_at($1, %d)", i+1))
}

func memberNames(t schema.Type) []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

func index(c *Call) plan.Expr {
	t := c.typeOf(0)
	if t.Kind == schema.Map {
		return c.convert(t.Fields[0].Type, 1).returns(t.Fields[1].Type).sql("map_extract_value($1, $2)")
	}
	// DuckDB counts from 1, finds nothing at 0, and counts a negative index from the end.
	return c.returns(t.Fields[0].Type).sql("list_extract($1, greatest(CAST($2 AS BIGINT) + 1, 0))")
}

func size(c *Call) plan.Expr {
	switch c.kind(0) {
	case schema.Array:
		return c.sql("CAST(coalesce(len($1), -1) AS $T)")
	case schema.Map:
		return c.sql("coalesce(CAST(cardinality($1) AS $T), -1)")
	}
	return plan.Int(schema.Int, -1)
}

func arrayContains(c *Call) plan.Expr {
	element, sought := c.typeOf(0).Fields[0].Type, c.typeOf(1)
	t, ok := rule(func(a, _ schema.Type) (schema.Type, bool) { return a, false }).unify(element, sought)
	if !ok {
		c.fail("an %s cannot hold a %s", c.typeOf(0), sought)
	}
	return c.convert(schema.ArrayOf(t), 0).convert(t, 1).sql("coalesce(list_contains($1, $2), false)")
}

func sortArrayBy(c *Call) plan.Expr {
	element := c.typeOf(0).Fields[0].Type
	var members []int
	sign := 1
	for i, arg := range c.Args[1:] {
		name, _ := literalText(arg)
		member, last := schema.IndexOf(element.Fields, name), i > 0 && i == len(c.Args)-2
		switch {
		case last && strings.EqualFold(name, "desc"):
			sign = -1
		case last && strings.EqualFold(name, "asc"):
		case element.Kind != schema.Struct || member < 0:
			c.fail("argument %d must name a member of the array's structs", i+2)
		default:
			members = append(members, member)
		}
	}
	return c.returns(c.typeOf(0)).rows(func(r *Row) {
		children, from, to := r.elements(0)
		order := make([]int, to-from)
		for i := range order {
			order[i] = from + i
		}
		slices.SortStableFunc(order, func(i, j int) (result int) {
			for _, m := range members {
				result = cmp.Or(result, sign*Compare(&children[0].Children[m], i, &children[0].Children[m], j))
			}
			return result
		})
		for _, i := range order {
			r.out.Children[0].AppendFrom(&children[0], i)
		}
		r.out.EndEntry()
	})
}
