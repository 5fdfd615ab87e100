package analyze

import (
	"cmp"
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/suggest"
)

func (b *binder) function(c *syntax.Call) *udf.Function {
	f := udf.Lookup(cmp.Or(b.Functions[c.Name], c.Name))
	if f == nil {
		syntax.Fail(c.Pos, "there is no function %s%s", c.Name, suggest.Hint(c.Name, udf.Names()))
	}
	return f
}

func (b *binder) arguments(c *syntax.Call) *udf.Call {
	return &udf.Call{Pos: c.Pos, Name: c.Name, Args: b.exprs(c.Args), Distinct: c.Distinct, IgnoreNulls: c.IgnoreNulls, Env: b.Env}
}

func (b *binder) call(c *syntax.Call) plan.Expr {
	if m := b.Macros[c.Name]; m != nil {
		return b.macro(c, m)
	}
	f := b.function(c)
	switch {
	case f.Kind == udf.Table:
		syntax.Fail(c.Pos, "%s makes rows, so it must be alone in its select list or in a LATERAL VIEW", c.Name)
	case f.Kind != udf.Scalar:
		return b.aggregate(c, f)
	case c.Distinct || c.Over != nil:
		syntax.Fail(c.Pos, "%s is not an aggregate, so it takes neither DISTINCT nor OVER", c.Name)
	}
	return f.Apply(b.arguments(c))
}

// CheckMacro reports the mistakes in a macro's body.
func (a *Analyzer) CheckMacro(m *syntax.CreateMacro) {
	args := make([]plan.Expr, len(m.Parameters))
	for i, p := range m.Parameters {
		args[i] = &plan.Column{Of: p.Type}
	}
	_, err := a.expandMacro(m, args)
	syntax.Check(m.Body.Position(), err)
}

func (b *binder) macro(c *syntax.Call, m *syntax.CreateMacro) plan.Expr {
	args := b.exprs(c.Args)
	if len(args) != len(m.Parameters) {
		syntax.Fail(c.Pos, "%s takes %d arguments, not %d", c.Name, len(m.Parameters), len(args))
	}
	e, err := b.expandMacro(m, args)
	if err != nil {
		syntax.Fail(c.Pos, "in macro %s: %v", c.Name, err)
	}
	return e
}

func (a *Analyzer) expandMacro(m *syntax.CreateMacro, args []plan.Expr) (e plan.Expr, err error) {
	defer syntax.Catch(&err)
	key := m.Name + "()"
	if slices.Contains(a.Expanding, key) {
		syntax.Fail(m.Pos, "a macro cannot call itself")
	}
	a.Expanding = append(a.Expanding, key)
	defer func() { a.Expanding = a.Expanding[:len(a.Expanding)-1] }()
	parameters := &scope{}
	for i, p := range m.Parameters {
		parameters.fields = append(parameters.fields, field{name: p.Name, value: udf.Cast(m.Pos, args[i], p.Type)})
	}
	return a.binder(parameters, context{database: a.Env.Database}, "a macro").expr(m.Body), nil
}

func (b *binder) aggregate(c *syntax.Call, f *udf.Function) plan.Expr {
	switch {
	case b.group == nil && b.cx.having != nil && c.Over == nil && f.Kind == udf.Aggregate:
		return b.cx.having.lend(c, f)
	case b.group == nil:
		syntax.Fail(c.Pos, "%s cannot be used in %s", c.Name, b.clause)
	case c.Over == nil && b.over != nil && isNeighbour(c.Name):
		c = &syntax.Call{Pos: c.Pos, Name: c.Name, Args: c.Args, Over: b.over}
	case c.Over == nil && f.Kind == udf.Window:
		syntax.Fail(c.Pos, "%s needs OVER", c.Name)
	}
	if len(c.Args) == 1 {
		if star, ok := c.Args[0].(*syntax.Star); ok && star.Table == "" && !c.Distinct {
			if c.Name != "count" {
				syntax.Fail(star.Pos, "only count takes *")
			}
			c = &syntax.Call{Pos: c.Pos, Name: c.Name, Over: c.Over}
		}
	}
	if c.Over == nil {
		// The columns of FROM come before the aliases of the select list here.
		rows := &scope{fields: b.group.input.fields, next: b.scope}
		call := b.in(rows).arguments(c)
		if slices.ContainsFunc(call.Args, func(e plan.Expr) bool { return plan.Any(e, isAggregate) || plan.Any(e, plan.IsWindow) }) {
			syntax.Fail(c.Pos, "an aggregate cannot hold another aggregate or a window function")
		}
		call.Order = b.group.order
		return f.Apply(call)
	}
	inside := b.in(b.scope)
	inside.over = c.Over
	call, over := inside.arguments(c), b.window(c.Over, f)
	// Aggregates inside the arguments belong to GROUP BY; only those that f itself makes are windowed.
	inner := map[plan.Expr]bool{}
	for _, arg := range call.Args {
		plan.Any(arg, func(e plan.Expr) bool {
			if inner[e] = true; plan.IsWindow(e) && !isNeighbour(e.(*plan.Aggregate).Name) {
				syntax.Fail(c.Pos, "a window function cannot hold another; use a subquery")
			}
			return false
		})
	}
	return plan.Rewrite(f.Apply(call), func(e plan.Expr) plan.Expr {
		if inner[e] {
			return e
		}
		if a, ok := e.(*plan.Aggregate); ok {
			windowed := *a
			windowed.Over = over
			return &windowed
		}
		return nil
	})
}

// lend computes one of b's aggregates for the WHERE of a subquery.
func (b *binder) lend(c *syntax.Call, f *udf.Function) plan.Expr {
	return plan.Rewrite(b.aggregate(c, f), func(e plan.Expr) plan.Expr {
		if !isAggregate(e) {
			return nil
		}
		column := &plan.Column{Of: e.Type()}
		b.group.lent = append(b.group.lent, plan.Definition{Column: column, Value: e})
		return column
	})
}
