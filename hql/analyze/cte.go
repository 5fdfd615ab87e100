package analyze

import (
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
)

// sharedTable is a CTE that is computed once.
type sharedTable struct {
	*plan.Common
	steps int // of its analysis
}

// cte returns one use of a table of the WITH clause cx.ctes. The uses of a costly one share its rows,
// unless it gives out a partition key, by which each use might choose partitions of its own,
// or is sorted, which shared rows would not stay.
func (a *Analyzer) cte(name syntax.TableName, tree *syntax.Query, cx context) *plan.Query {
	list := cx.ctes
	if t, ok := list.shared[name.Name]; ok {
		a.step(name.Pos, t.steps)
		return t.Use()
	}
	if slices.Contains(list.expanding, name.Name) {
		syntax.Fail(name.Pos, "%s is defined by itself, and Hive has no recursive queries", name.Name)
	}
	list.expanding = append(list.expanding, name.Name)
	defer func() { list.expanding = list.expanding[:len(list.expanding)-1] }()
	before := a.steps
	q := a.query(tree, cx)
	if !costly(q.Node) || plan.OrderOf(q.Node) != nil || slices.ContainsFunc(q.Outputs, func(e plan.Expr) bool { return a.partitionKeys[e] }) {
		return q
	}
	list.shared[name.Name] = sharedTable{&plan.Common{Query: q}, a.steps - before}
	return list.shared[name.Name].Use()
}

// costly reports whether computing n again would take longer than keeping its rows.
func costly(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Group, *plan.Join, *plan.Sort:
		return true
	case *plan.Reuse:
		return n.Of.Uses == 1
	case *plan.SetOperation:
		if !n.All || n.Operator != "union" {
			return true
		}
	}
	inputs, exprs := plan.Parts(n)
	return slices.ContainsFunc(inputs, costly) || slices.ContainsFunc(exprs, func(e plan.Expr) bool { return plan.Any(e, plan.IsWindow) })
}
