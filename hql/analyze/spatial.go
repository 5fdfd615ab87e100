package analyze

import (
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/schema"
)

// indexJoins returns n filtered by conditions, where each join on a spatial relation goes through an index.
func indexJoins(n plan.Node, conditions []plan.Expr) plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		if _, ok := n.Input.(*plan.Join); ok {
			return indexJoins(n.Input, slices.Concat(plan.Conjuncts(n.Condition), conditions))
		}
	case *plan.Join:
		own := plan.Conjuncts(n.Condition)
		if all := slices.Concat(own, conditions); n.Kind == syntax.Inner && slices.ContainsFunc(all, udf.IsSpatial) {
			return indexJoin(n, all)
		} else if n.Kind == syntax.Left && slices.ContainsFunc(own, udf.IsSpatial) {
			return filtered(indexJoin(n, own), conditions)
		}
		return filtered(&plan.Join{Kind: n.Kind, Left: indexJoins(n.Left, nil), Right: n.Right, Condition: n.Condition}, conditions)
	}
	return filtered(n, conditions)
}

func conjunction(conditions []plan.Expr) plan.Expr {
	if len(conditions) == 0 {
		return nil
	}
	return udf.Apply(0, "and", conditions...)
}

func filtered(n plan.Node, conditions []plan.Expr) plan.Node {
	r := relation{node: n}
	r.filter(conjunction(conditions))
	return r.node
}

// side is one input of a join.
type side struct {
	node       plan.Node
	columns    []*plan.Column
	conditions []plan.Expr
}

// decides reports whether this side alone gives e its value.
func (s *side) decides(e plan.Expr) bool { return plan.DecidedBy(e, s.columns) }

// indexJoin plans an inner or left join on all the conditions.
func indexJoin(j *plan.Join, conditions []plan.Expr) plan.Node {
	left, right := &side{columns: plan.ColumnsOf(j.Left)}, &side{columns: plan.ColumnsOf(j.Right)}
	outer := j.Kind == syntax.Left
	var between []plan.Expr
	for _, c := range conditions {
		switch {
		case right.decides(c):
			right.conditions = append(right.conditions, c)
		case left.decides(c) && !outer:
			left.conditions = append(left.conditions, c)
		default:
			between = append(between, c)
		}
	}
	left.node, right.node = indexJoins(j.Left, left.conditions), indexJoins(j.Right, right.conditions)
	// An equality makes a hash join, which needs no index.
	keyed := slices.ContainsFunc(between, func(e plan.Expr) bool {
		c, ok := e.(*plan.Call)
		return ok && c.Name == "=" && (left.decides(c.Args[0]) && right.decides(c.Args[1]) || left.decides(c.Args[1]) && right.decides(c.Args[0]))
	})
	for i, c := range between {
		if keyed || outer && len(between) > 1 || !udf.IsSpatial(c) {
			continue
		}
		for _, index := range udf.SpatialIndexes(c) {
			rest := slices.Delete(slices.Clone(between), i, i+1)
			if right.decides(index.Shape) && left.decides(index.Sought) {
				return filtered(probe(j.Kind, left, right, index), rest)
			} else if !outer && left.decides(index.Shape) && right.decides(index.Sought) {
				return filtered(probe(j.Kind, right, left, index), rest)
			}
		}
	}
	return &plan.Join{Kind: j.Kind, Left: left.node, Right: right.node, Condition: conjunction(between)}
}

// probe numbers the rows of indexed and builds an index of their shapes. Each row of seeking then looks up the numbers that it joins.
func probe(kind syntax.JoinKind, seeking, indexed *side, index *udf.SpatialIndex) plan.Node {
	bigint := schema.Of(schema.BigInt)
	numbered := relation{node: indexed.node}
	keys := numbered.define(&plan.Aggregate{Name: "row_number", Result: bigint, SQL: "row_number()", Over: &plan.Window{}}, index.Shape)
	outputs := plan.Exprs(slices.Concat(keys, indexed.columns))
	common := &plan.Common{Query: &plan.Query{Node: numbered.node, Outputs: outputs, Names: make([]string, len(outputs))}}

	shapes, ready := common.Use(), &plan.Column{Of: bigint}
	built := &plan.Group{Input: shapes.Node, Aggregates: []plan.Definition{{Column: ready, Value: index.Build(shapes.Outputs[0], shapes.Outputs[1])}}}
	found := &plan.Unnest{Input: &plan.Join{Kind: syntax.Inner, Left: seeking.node, Right: built},
		Array: index.Search(ready), Element: &plan.Column{Of: bigint}, Outer: kind == syntax.Left}

	rows := common.Use()
	copy(rows.Node.(*plan.Reuse).Columns[len(keys):], indexed.columns) // the rest of the query knows them by these
	return &plan.Join{Kind: kind, Left: found, Right: rows.Node, Condition: udf.Apply(0, "=", found.Element, rows.Outputs[0])}
}
