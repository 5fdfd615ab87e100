package analyze

import (
	"cmp"
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/schema"
)

// maxCubeKeys bounds CUBE, whose sets double with each key.
const maxCubeKeys = 15

// grouping is the GROUP BY or the DISTINCT of one SELECT.
type grouping struct {
	input    *scope
	order    []plan.Order // of the input
	keys     []plan.Expr
	sets     [][]int // of indexes in keys
	distinct bool
	// lent holds the aggregates that subqueries use.
	lent []plan.Definition
	// positions remembers where columns were used, for messages.
	positions map[plan.Expr]syntax.Pos
}

// groupingID stands for GROUPING__ID until the keys are known.
var groupingID = &plan.Aggregate{Name: udf.Grouping, Result: schema.Of(schema.BigInt), SQL: "grouping($*)"}

func indexOf(exprs []plan.Expr, e plan.Expr) int {
	return slices.IndexFunc(exprs, func(other plan.Expr) bool { return plan.Equal(e, other) })
}

func (g *grouping) bindKeys(b *binder, s *syntax.Select, items []plan.Expr) {
	add := func(keys []syntax.Expr) (indexes []int) {
		for _, key := range keys {
			var e plan.Expr
			if b.GroupByPosition {
				e = position(key, items)
			}
			if e == nil {
				e = b.expr(key)
			} else if plan.Any(e, isAggregate) || plan.Any(e, plan.IsWindow) {
				syntax.Fail(key.Position(), "GROUP BY cannot use an aggregate")
			}
			if indexOf(g.keys, e) < 0 {
				g.keys = append(g.keys, e)
			}
			indexes = append(indexes, indexOf(g.keys, e))
		}
		return indexes
	}
	switch listed := add(s.GroupBy); s.Grouping {
	case "rollup":
		for n := len(listed); n >= 0; n-- {
			g.sets = append(g.sets, listed[:n])
		}
	case "cube":
		if len(listed) > maxCubeKeys {
			syntax.Fail(s.GroupBy[0].Position(), "CUBE takes at most %d keys", maxCubeKeys)
		}
		g.sets = [][]int{nil}
		for _, key := range listed {
			for _, set := range g.sets {
				g.sets = append(g.sets, append(slices.Clone(set), key))
			}
		}
	case "sets":
		for _, set := range s.Sets {
			known := len(g.keys)
			indexes := slices.Compact(slices.Sorted(slices.Values(add(set))))
			if !slices.ContainsFunc(g.sets, func(other []int) bool { return slices.Equal(indexes, other) }) {
				g.sets = append(g.sets, indexes)
			}
			if listed != nil && len(g.keys) > known {
				syntax.Fail(set[0].Position(), "a grouping set can only hold keys that GROUP BY lists")
			}
		}
	}
}

// withoutKeyNames returns aliases less those that would hide a key from HAVING.
func (g *grouping) withoutKeyNames(aliases *scope) *scope {
	hidesKey := func(alias field) bool {
		return slices.ContainsFunc(g.input.fields, func(f field) bool { return f.name == alias.name && slices.Contains(g.keys, f.value) })
	}
	visible := slices.DeleteFunc(slices.Clone(aliases.fields), func(alias field) bool {
		return hidesKey(alias) && !slices.Contains(g.keys, alias.value)
	})
	return &scope{fields: visible, next: aliases.next}
}

func isAggregate(e plan.Expr) bool {
	a, ok := e.(*plan.Aggregate)
	return ok && a.Over == nil
}

func (g *grouping) needed(s *syntax.Select, exprs []*plan.Expr) bool {
	return s.GroupBy != nil || s.Grouping != "" || slices.ContainsFunc(exprs, func(e *plan.Expr) bool { return plan.Any(*e, isAggregate) })
}

// apply groups r, and rewrites exprs over the keys and the aggregates.
func (g *grouping) apply(r *relation, at syntax.Pos, exprs []*plan.Expr) {
	columns := r.define(g.keys...)
	node := &plan.Group{Input: r.node, Aggregates: g.lent}
	for _, c := range columns {
		if !slices.Contains(node.Keys, c) {
			node.Keys = append(node.Keys, c)
		}
	}
	for _, set := range g.sets {
		keys := []*plan.Column{}
		for _, i := range set {
			keys = append(keys, columns[i])
		}
		node.Sets = append(node.Sets, keys)
	}
	rewritten := map[plan.Expr]plan.Expr{}
	for _, e := range exprs {
		if rewritten[*e] == nil {
			rewritten[*e] = plan.Rewrite(*e, func(e plan.Expr) plan.Expr { return g.replace(node, columns, at, e) })
		}
		*e = rewritten[*e]
	}
	if r.node = node; node.Keys == nil {
		udf.CountNullTuples(node.Aggregates)
	}
}

// replace returns the column of node that holds e, or nil if e must be computed from its operands.
func (g *grouping) replace(node *plan.Group, keys []*plan.Column, at syntax.Pos, e plan.Expr) plan.Expr {
	if _, constant := e.(*plan.Const); constant && g.sets == nil {
		return e
	}
	if i := indexOf(g.keys, e); i >= 0 {
		return keys[i]
	}
	if c, ok := e.(*plan.Column); ok {
		at = cmp.Or(g.positions[e], at)
		i := slices.IndexFunc(g.input.fields, func(f field) bool { return f.value == e })
		if g.distinct && (i >= 0 || c.Name == "") {
			syntax.Fail(at, "with SELECT DISTINCT, ORDER BY can only use what is selected")
		} else if i >= 0 {
			syntax.Fail(at, "%s must be in GROUP BY or inside an aggregate", g.input.fields[i].name)
		}
	}
	if !isAggregate(e) {
		return nil
	}
	if a := e.(*plan.Aggregate); a.Name == udf.Grouping {
		e = g.groupingCall(at, a, keys)
	}
	i := slices.IndexFunc(node.Aggregates, func(d plan.Definition) bool { return plan.Equal(d.Value, e) })
	if i < 0 {
		i, node.Aggregates = len(node.Aggregates), append(node.Aggregates, plan.Definition{Column: &plan.Column{Of: e.Type()}, Value: e})
	}
	return node.Aggregates[i].Column
}

func (g *grouping) groupingCall(at syntax.Pos, a *plan.Aggregate, keys []*plan.Column) plan.Expr {
	call := *a
	if call.Args = plan.Exprs(keys); len(keys) == 0 {
		syntax.Fail(at, "GROUPING needs GROUP BY")
	}
	if len(a.Args) > 0 {
		call.Args = nil
	}
	for _, arg := range a.Args {
		i := indexOf(g.keys, arg)
		if i < 0 {
			syntax.Fail(cmp.Or(g.positions[arg], at), "the arguments of GROUPING must be keys of GROUP BY")
		}
		call.Args = append(call.Args, keys[i])
	}
	return &call
}
