package udf

import (
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/schema"
)

func unionFunctions() []Function {
	return []Function{
		{Names: "create_union", Signatures: "int, any, any...", Help: "A union that holds the argument which the tag chooses, counted from 0.", Bind: createUnion},
		{Names: "extract_union", Signatures: "uniontype, int?", Help: "A union as a struct with members tag_0, tag_1 and so on, or its value if it has the given tag.", Bind: extractUnion},
	}
}

func createUnion(c *Call) plan.Expr {
	var alternatives []schema.Type
	for _, arg := range c.Args[1:] {
		alternatives = append(alternatives, arg.Type())
	}
	if len(alternatives) > syntax.MaxAlternatives {
		c.fail("a union has at most %d alternatives", syntax.MaxAlternatives)
	}
	return c.returns(schema.UnionOf(alternatives...)).rowsWithNulls(func(r *Row) {
		if r.null(0) || r.int(0) < 0 || r.int(0) >= int64(len(alternatives)) {
			r.fail("the tag must be from 0 to %d", len(alternatives)-1)
			return
		}
		for i := range r.args {
			if i == 0 || int64(i-1) == r.int(0) {
				r.out.Children[i].AppendFrom(r.entry(i))
			} else {
				r.out.Children[i].AppendNull()
			}
		}
		r.out.EndEntry()
	})
}

func extractUnion(c *Call) plan.Expr {
	if !c.typeOf(0).Union {
		c.fail("expected a union, not %s", c.typeOf(0))
	}
	alternatives := c.typeOf(0).Fields[1:]
	if len(c.Args) > 1 {
		tag := c.constantInt(1, 0)
		if tag < 0 || tag >= int64(len(alternatives)) {
			c.fail("the tag must be from 0 to %d", len(alternatives)-1)
		}
		return Member(c.Pos, c.Args[0], alternatives[tag].Name)
	}
	return c.returns(schema.StructOf(alternatives...)).rows(func(r *Row) {
		union, at := r.entry(0)
		for i := range alternatives {
			r.out.Children[i].AppendFrom(&union.Children[1+i], at)
		}
		r.out.EndEntry()
	})
}
