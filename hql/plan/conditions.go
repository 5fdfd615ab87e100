package plan

import (
	"slices"

	"github.com/sqimport/sqimport/hql/syntax"
)

// Conditions returns, for each scan under root, conditions without which a row cannot affect
// the result. They may also use columns of other nodes. Partitions are pruned by them.
func Conditions(root Node) map[*Scan][]Expr {
	found := map[*Scan][]Expr{}
	collect(root, nil, found)
	return found
}

// Conjuncts splits a condition at its ANDs.
func Conjuncts(e Expr) []Expr {
	if e == nil {
		return nil
	}
	c, ok := e.(*Call)
	if !ok || c.Name != "and" {
		return []Expr{e}
	}
	var all []Expr
	for _, arg := range c.Args {
		all = append(all, Conjuncts(arg)...)
	}
	return all
}

// IsWindow reports whether e is a window function.
func IsWindow(e Expr) bool {
	a, ok := e.(*Aggregate)
	return ok && a.Over != nil
}

func collect(n Node, known []Expr, found map[*Scan][]Expr) {
	inputs, exprs := Parts(n)
	for _, e := range exprs {
		Any(e, func(e Expr) bool {
			if s, ok := e.(*Subquery); ok {
				collect(s.Node, nil, found)
			} else if IsWindow(e) {
				known = nil
			}
			return false
		})
	}
	switch n := n.(type) {
	case *Scan:
		found[n] = known
	case *Filter:
		known = slices.Concat(known, Conjuncts(n.Condition))
	case *Join:
		// A condition above the join cannot remove rows from a side that NULLs would replace,
		// and the join's own cannot from a side that is kept whole.
		side := func(input Node, kept, padded bool) {
			var conditions []Expr
			if !padded {
				conditions = known
			}
			if !kept {
				conditions = slices.Concat(conditions, Conjuncts(n.Condition))
			}
			collect(input, conditions, found)
		}
		left, right := n.Kind == syntax.Left || n.Kind == syntax.Full, n.Kind == syntax.Right || n.Kind == syntax.Full
		side(n.Left, left, right)
		side(n.Right, right, left)
		return
	case *Group:
		if n.Sets != nil {
			known = nil
		}
	case *Reuse:
		known = nil
	case *Sort:
		if n.Limit != nil {
			known = nil
		}
	}
	for _, input := range inputs {
		collect(input, known, found)
	}
}

// DecidedBy reports whether the columns alone give e its value.
func DecidedBy(e Expr, columns []*Column) bool {
	return !Any(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Column:
			return !slices.Contains(columns, e)
		case *Call:
			return e.Volatile
		case *Const:
			return false
		}
		return true
	})
}
