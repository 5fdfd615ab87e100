package udf

import (
	"fmt"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

func conditionalFunctions() []Function {
	return []Function{
		{Names: "if", Signatures: "boolean, any, any", Help: "The second argument if the first is true, and otherwise the third.", Bind: searchedCase},
		{Names: "when", Signatures: "any, any, any...", Help: "CASE WHEN condition THEN value ... ELSE value END.", Bind: searchedCase},
		{Names: "case", Signatures: "any, any, any, any...", Help: "CASE a WHEN b THEN value ... ELSE value END.", Bind: simpleCase},
		{Names: "coalesce", Signatures: "any, any...", Help: "The first argument that is not NULL.", Bind: coalesce},
		{Names: "nvl", Signatures: "any, any", Help: "The first argument, or the second if that is NULL.", Bind: coalesce},
		{Names: "nullif", Signatures: "primitive, primitive", Help: "NULL if the arguments are equal, and otherwise the first.", Bind: nullIf},
		{Names: "assert_true", Signatures: "boolean -> void", Help: "Fails the query unless the condition is true.", Bind: func(c *Call) plan.Expr {
			return c.volatile(func(r *Row) {
				if r.null(0) || r.int(0) == 0 {
					r.fail("the assertion failed")
				}
			})
		}},
	}
}

// branches writes the WHEN and ELSE parts for the arguments from first on, and gives their values one type.
func (c *Call) branches(first int) string {
	var sql strings.Builder
	var values []int
	for i := first; i < len(c.Args); i += 2 {
		if i+1 < len(c.Args) {
			fmt.Fprintf(&sql, " WHEN $%d THEN $%d", i+1, i+2)
		} else {
			fmt.Fprintf(&sql, " ELSE $%d", i+1)
		}
		values = append(values, min(i+1, len(c.Args)-1))
	}
	c.Result = c.unite(values...)
	return sql.String() + " END"
}

func searchedCase(c *Call) plan.Expr {
	for i := 0; i+1 < len(c.Args); i += 2 {
		if k := c.kind(i); k != schema.Boolean && k != schema.Void {
			c.fail("a condition must be a boolean, not a %s", k)
		}
	}
	template := "CASE" + c.branches(0)
	// Constant conditions at the start decide the branch.
	for i := 0; i < len(c.Args); i += 2 {
		condition, known := c.Args[i].(*plan.Const)
		if i+1 == len(c.Args) || known && !condition.IsNull() && condition.Ints[0] != 0 {
			if value, ok := c.Args[min(i+1, len(c.Args)-1)].(*plan.Const); ok {
				return value
			}
			break
		}
		if !known {
			break
		}
	}
	return c.sql(template)
}

func simpleCase(c *Call) plan.Expr {
	compared := []plan.Expr{c.Args[0]}
	for i := 1; i+1 < len(c.Args); i += 2 {
		compared = append(compared, c.Args[i])
	}
	for i, e := range Comparable(c.Pos, c.Name, compared...) {
		c.Args[max(0, 2*i-1)] = e
	}
	return c.sql("CASE $1" + c.branches(1))
}

func coalesce(c *Call) plan.Expr { return c.returns(c.unite()).sql("coalesce($*)") }

func nullIf(c *Call) plan.Expr {
	if a, b := c.kind(0), c.kind(1); a.IsText() != b.IsText() && a != schema.Void && b != schema.Void {
		c.fail("cannot mix %s and %s; cast one of them", a, b)
	}
	// In Go, because SQL would repeat the first argument.
	c.Args[1] = Comparable(c.Pos, c.Name, c.Args...)[1]
	convert := converter(c.typeOf(0), c.typeOf(1))
	return c.returns(c.typeOf(0)).vectors("", func(args []plan.Input, rows int, out *batch.Vector) error {
		a, b, compared := args[0], args[1], batch.NewVector(args[1].Type)
		err := convert.each(&compared, a.Vector, 0, a.Len())
		for i := 0; i < rows && err == nil; i++ {
			if Compare(&compared, i&a.Mask, b.Vector, i&b.Mask) == 0 && !b.Nulls[i&b.Mask] {
				out.AppendNull()
			} else {
				out.AppendFrom(a.Vector, i&a.Mask)
			}
		}
		return err
	})
}

// Enforce returns e, but fails the query with a message on a row for which broken is true.
// It wraps a value because the engine may run a filter before those that should protect it.
func Enforce(e, broken plan.Expr, message string) plan.Expr {
	c := &Call{Name: "constraint", Args: []plan.Expr{e, broken}, Result: e.Type()}
	return c.volatile(func(r *Row) {
		if r.setArg(0); !r.null(1) && r.int(1) != 0 {
			r.fail("%s", message)
		}
	})
}
