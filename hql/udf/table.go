package udf

import (
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

func tableFunctions() []Function {
	return ofKind(Table, []Function{
		{Names: "explode", Signatures: "array | map", Help: "A row for each element of an array or entry of a map.", Bind: explode},
		{Names: "posexplode", Signatures: "array | map", Help: "Like explode, with the position from 0 first.", Bind: func(c *Call) plan.Expr {
			elements := explode(c)
			c.Rows.Numbered, c.Rows.Names = true, []string{"pos", "val"}
			if c.Rows.Spread {
				c.Rows.Names = []string{"pos", "key", "val"}
			}
			return elements
		}},
		{Names: "inline", Signatures: "array", Help: "A row for each struct in an array, with a column for each member.", Bind: func(c *Call) plan.Expr {
			if c.typeOf(0).Fields[0].Type.Kind != schema.Struct {
				c.fail("expected an array of structs, not %s", c.typeOf(0))
			}
			return c.spread(c.Args[0])
		}},
		{Names: "stack", Signatures: "int, any, any...", Help: "Deals the other arguments into n rows.", Bind: stack},
		{Names: "json_tuple", Signatures: "string, string, string...", Help: "One row with the values of the named top-level keys of a JSON object.", Bind: jsonTuple},
	})
}

// spread makes a column of each member of the structs in an array.
func (c *Call) spread(structs plan.Expr) plan.Expr {
	c.Rows = RowShape{Spread: true, Names: memberNames(structs.Type().Fields[0].Type)}
	return structs
}

// tuple makes one row, with a string for each argument after the first. fill appends to each cell.
func (c *Call) tuple(fill func(r *Row, cells []batch.Vector)) plan.Expr {
	var members []schema.Column
	for _, name := range NumberedNames("c", 0, len(c.Args)-1) {
		members = append(members, schema.Column{Name: name, Type: stringType})
	}
	return c.spread(c.returns(schema.ArrayOf(schema.StructOf(members...))).rowsWithNulls(func(r *Row) {
		row := &r.out.Children[0]
		fill(r, row.Children)
		row.EndEntry()
		r.out.EndEntry()
	}))
}

func explode(c *Call) plan.Expr {
	if t := c.typeOf(0); t.Kind == schema.Map {
		return c.spread(c.returns(schema.ArrayOf(schema.StructOf(t.Fields...))).sql("map_entries($1)"))
	}
	c.Rows.Names = []string{"col"}
	return c.Args[0]
}

func stack(c *Call) plan.Expr {
	const most = 1 << 16
	height, values := int(c.constantInt(0, 0)), c.Args[1:]
	if height < 1 || height > most {
		c.fail("the number of rows must be from 1 to %d", most)
	}
	width := (len(values) + height - 1) / height
	for len(values) < width*height {
		values = append(values, plan.Null(schema.Type{}))
	}
	rows := make([]plan.Expr, height)
	for i := range rows {
		rows[i] = Struct(NumberedNames("col", 0, width), values[i*width:][:width])
	}
	return c.spread(Apply(c.Pos, "array", rows...))
}
