package analyze

import (
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/suggest"
	"github.com/sqimport/sqimport/schema"
)

// binder binds the expressions of one clause.
type binder struct {
	*Analyzer
	scope *scope
	cx    context
	// clause names a place where aggregates and windows are not allowed. Where they are, group is set instead.
	clause  string
	group   *grouping
	windows map[string]*syntax.Window
	// windowScope adds the aliases of earlier items, which OVER may use.
	windowScope *scope
	// over is the window whose arguments are being bound. A lag or lead among them shares it.
	over *syntax.Window
}

func (a *Analyzer) binder(s *scope, cx context, clause string) *binder {
	return &binder{Analyzer: a, scope: s, cx: cx, clause: clause}
}

// in returns b with another scope.
func (b binder) in(s *scope) *binder {
	b.scope = s
	return &b
}

// condition binds a WHERE, ON or HAVING, which may be absent.
func (b *binder) condition(e syntax.Expr) plan.Expr {
	if e == nil {
		return nil
	}
	return udf.Cast(e.Position(), b.expr(e), schema.Of(schema.Boolean))
}

// exprs binds a list in which * stands for columns.
func (b *binder) exprs(list []syntax.Expr) []plan.Expr {
	var exprs []plan.Expr
	for _, e := range list {
		if star, ok := e.(*syntax.Star); ok {
			exprs = append(exprs, (&scope{fields: b.star(star)}).values()...)
		} else {
			exprs = append(exprs, b.expr(e))
		}
	}
	return exprs
}

func (b *binder) star(s *syntax.Star) []field {
	fields := slices.DeleteFunc(slices.Clone(b.scope.fields), func(f field) bool { return !f.visibleIn(s.Table) || f.virtualIn != nil })
	if len(fields) == 0 && s.Table == "" {
		syntax.Fail(s.Pos, "* needs a FROM clause")
	} else if len(fields) == 0 {
		syntax.Fail(s.Pos, "the query has no table called %s", s.Table)
	}
	return fields
}

func (b *binder) expr(expr syntax.Expr) plan.Expr {
	b.step(expr.Position(), 1)
	switch e := expr.(type) {
	case *syntax.Literal:
		return literal(e)
	case *syntax.Name:
		return b.name(e)
	case *syntax.Field:
		return b.field(e)
	case *syntax.Cast:
		of := b.expr(e.Of)
		if of.Type().Kind.IsNested() || e.Type.Kind.IsNested() && of.Type().Kind != schema.Void {
			syntax.Fail(e.Pos, "CAST cannot convert %s to %s", of.Type(), e.Type)
		}
		return udf.Cast(e.Pos, of, e.Type)
	case *syntax.Call:
		result := b.call(e)
		if b.size(result) > maxSteps {
			b.step(e.Pos, maxSteps)
		}
		return result
	case *syntax.Subquery:
		return b.subquery(e)
	}
	syntax.Fail(expr.Position(), "* cannot be used here")
	return nil
}

func (b *binder) find(at syntax.Pos, table, name string) plan.Expr {
	value := b.scope.find(at, table, name)
	if value != nil && b.group != nil {
		b.group.positions[value] = at
	}
	return value
}

func (b *binder) name(n *syntax.Name) plan.Expr {
	if value := b.find(n.Pos, "", n.Name); value != nil {
		return value
	}
	if n.Name == "grouping__id" && b.group != nil {
		return groupingID
	}
	syntax.Fail(n.Pos, "there is no column or table %s%s", n.Name, suggest.Hint(n.Name, b.scope.names("")))
	return nil
}

// field reads a.b as a table's column if it can, and otherwise as a struct's member.
func (b *binder) field(f *syntax.Field) plan.Expr {
	table, root := "", f.Of
	switch of := f.Of.(type) {
	case *syntax.Name:
		table = of.Name
	case *syntax.Field: // database.table.column
		if database, ok := of.Of.(*syntax.Name); ok && !b.scope.hasTable(database.Name) {
			table, root = of.Name, database
		}
	}
	if table != "" && b.scope.hasTable(table) {
		if root == f.Of || b.scope.find(f.Pos, "", root.(*syntax.Name).Name) == nil {
			if value := b.find(root.Position(), table, f.Name); value != nil {
				return value
			}
			if v := b.scope.find(f.Pos, "", table); v == nil || !v.Type().Kind.IsNested() {
				syntax.Fail(f.Pos, "%s has no column %s%s", table, f.Name, suggest.Hint(f.Name, b.scope.names(table)))
			}
		}
	}
	return udf.Member(f.Pos, b.expr(f.Of), f.Name)
}

func (b *binder) subquery(s *syntax.Subquery) plan.Expr {
	result := &plan.Subquery{Operator: s.Operator}
	cx := b.cx
	cx.outer = &scope{next: b.scope, subquery: result}
	if cx.having = nil; b.group != nil && b.group.keys != nil {
		cx.having = b
	}
	q := b.query(s.Query, cx)
	if result.Node = q.Node; s.Exists {
		return result
	}
	if len(q.Outputs) != 1 {
		syntax.Fail(s.Pos, "the subquery must select one column, not %d", len(q.Outputs))
	}
	if result.Output = q.Outputs[0]; s.In != nil {
		pair := udf.Comparable(s.Pos, "IN", b.expr(s.In), result.Output)
		result.In, result.Output = pair[0], pair[1]
	}
	return result
}
