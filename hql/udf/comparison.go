package udf

import (
	"fmt"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/schema"
)

func comparisonFunctions() []Function {
	const two, truth = "any, any -> boolean", "boolean -> boolean"
	return []Function{
		{Names: "= ==", Signatures: two, Help: "Whether the operands are equal.", Bind: comparison("$1 = $2", false, true, false)},
		{Names: "<> !=", Signatures: two, Help: "Whether the operands differ.", Bind: comparison("$1 <> $2", true, false, true)},
		{Names: "<=>", Signatures: two, Help: "Like =, but true for two NULLs and false for one.", Bind: comparison("$1 IS NOT DISTINCT FROM $2", false, true, false)},
		{Names: "<", Signatures: two, Help: "Less than.", Bind: comparison("$1 < $2", true, false, false)},
		{Names: "<=", Signatures: two, Help: "At most.", Bind: comparison("$1 <= $2", true, true, false)},
		{Names: ">", Signatures: two, Help: "Greater than.", Bind: comparison("$1 > $2", false, false, true)},
		{Names: ">=", Signatures: two, Help: "At least.", Bind: comparison("$1 >= $2", false, true, true)},
		{Names: "between", Signatures: "any, any, any -> boolean", Help: "a BETWEEN low AND high, both included.", Bind: between},
		{Names: "in", Signatures: "any, any, any... -> boolean", Help: "Whether the first operand equals one of the others.", Bind: in},
		{Names: "and", Signatures: "boolean, boolean... -> boolean", Help: "Whether all the operands are true.", Bind: connective(" AND ")},
		{Names: "or", Signatures: "boolean, boolean... -> boolean", Help: "Whether any operand is true.", Bind: connective(" OR ")},
		{Names: "not !", Signatures: truth, Help: "The opposite.", SQL: "NOT $1"},
		{Names: "isnull", Signatures: "any -> boolean", Help: "a IS NULL.", SQL: "$1 IS NULL"},
		{Names: "isnotnull", Signatures: "any -> boolean", Help: "a IS NOT NULL.", SQL: "$1 IS NOT NULL"},
		{Names: "istrue", Signatures: truth, Help: "a IS TRUE.", SQL: "$1 IS TRUE"},
		{Names: "isnottrue", Signatures: truth, Help: "a IS NOT TRUE.", SQL: "$1 IS NOT TRUE"},
		{Names: "isfalse", Signatures: truth, Help: "a IS FALSE.", SQL: "$1 IS FALSE"},
		{Names: "isnotfalse", Signatures: truth, Help: "a IS NOT FALSE.", SQL: "$1 IS NOT FALSE"},
		{Names: "greatest", Signatures: "primitive, primitive, primitive...", Help: "The largest argument, or NULL if any is NULL.", Bind: extreme(1)},
		{Names: "least", Signatures: "primitive, primitive, primitive...", Help: "The smallest argument, or NULL if any is NULL.", Bind: extreme(-1)},
	}
}

// placeholders returns those of the arguments first to last, counted from 1.
func placeholders(first, last int, separator string) string {
	var items []string
	for n := first; n <= last; n++ {
		items = append(items, fmt.Sprint("$", n))
	}
	return strings.Join(items, separator)
}

// connective binds AND or OR. The engine takes cubic time to plan a long chain, so that is cut into pieces, which casts keep apart.
func connective(separator string) func(*Call) plan.Expr {
	const long, pieces = 200, 16
	var chain func(first, last, most int) string
	chain = func(first, last, most int) string {
		if last-first < most {
			return placeholders(first, last, separator)
		}
		var parts []string
		for size := (last-first)/pieces + 1; first <= last; first += size {
			parts = append(parts, "CAST(CAST("+chain(first, min(last, first+size-1), pieces)+" AS TINYINT) AS BOOLEAN)")
		}
		return strings.Join(parts, separator)
	}
	return func(c *Call) plan.Expr { return c.sql(chain(1, len(c.Args), long)) }
}

// comparison binds an operator that is true for some of the orders less, equal and greater.
func comparison(template string, less, equal, greater bool) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		c.Args = Comparable(c.Pos, c.Name, c.Args...)
		c.Args[0], c.Args[1] = OrderKey(c.Args[0]), OrderKey(c.Args[1])
		return c.vectors(template, eachRow(c.Name, func(r *Row) {
			a, i := r.entry(0)
			b, j := r.entry(1)
			r.setBool([]bool{less, equal, greater}[1+Compare(a, i, b, j)])
		}, c.Name == "<=>"))
	}
}

func between(c *Call) plan.Expr {
	c.Args = Comparable(c.Pos, c.Name, c.Args...)
	return c.sql("$1 BETWEEN $2 AND $3")
}

func extreme(sign int) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		var t schema.Type
		for i := range c.Args {
			var ok bool
			if t, ok = rule(forComparison).unify(t, c.typeOf(i)); !ok {
				t = stringType
				break
			}
		}
		return c.convert(t).returns(t).rows(func(r *Row) {
			best, at := r.entry(0)
			for i := range r.args {
				if v, j := r.entry(i); sign*Compare(v, j, best, at) > 0 {
					best, at = v, j
				}
			}
			r.out.AppendFrom(best, at)
		})
	}
}

// MatchesWhole reports whether all of a name matches a Java regular expression.
func MatchesWhole(at syntax.Pos, name, pattern string) bool {
	re, err := compileJava("^(?:" + pattern + ")$")
	syntax.Check(at, err)
	return new(Row).matches(re, name)
}
