package analyze

import (
	"cmp"
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/schema"
)

func (b *binder) window(written *syntax.Window, f *udf.Function) *plan.Window {
	b = b.in(cmp.Or(b.windowScope, b.scope))
	w := *written
	for depth := 0; w.Base != ""; depth++ {
		base := b.windows[w.Base]
		if base == nil || depth > len(b.windows) {
			syntax.Fail(w.Pos, "no WINDOW clause defines %s", w.Base)
		}
		if w.PartitionBy == nil {
			w.PartitionBy = base.PartitionBy
		}
		if w.OrderBy == nil {
			w.OrderBy = base.OrderBy
		}
		w.Base, w.Frame = base.Base, cmp.Or(w.Frame, base.Frame)
	}
	over := &plan.Window{PartitionBy: b.exprs(w.PartitionBy), OrderBy: b.orderBy(w.OrderBy, nil), Frame: w.Frame}
	if f.Kind == udf.Window && !f.Framed {
		over.Frame = nil
	}
	if frame := over.Frame; frame != nil && frame.Range && (measured(frame.Start) || measured(frame.End)) {
		b.measureRange(w.Pos, over)
	}
	return over
}

func measured(bound int64) bool { return bound != 0 && max(bound, -bound) != syntax.Unbounded }

// measureRange prepares the key of a RANGE frame that has a distance.
func (b *binder) measureRange(at syntax.Pos, w *plan.Window) {
	if len(w.OrderBy) == 0 { // all rows are peers
		w.Frame = nil
		return
	}
	key := &w.OrderBy[0].Expr
	switch kind := (*key).Type().Kind; {
	case len(w.OrderBy) == 1 && (kind.IsText() || kind == schema.Boolean) && w.Frame.Start <= 0 && w.Frame.End >= 0:
		// Any other value is too far away, which leaves the peers.
		w.Frame = &syntax.Frame{Range: true, Start: w.Frame.Start / syntax.Unbounded * syntax.Unbounded, End: w.Frame.End / syntax.Unbounded * syntax.Unbounded}
	case len(w.OrderBy) > 1 || !kind.IsNumeric() && kind != schema.Date && kind != schema.Timestamp && kind != schema.LocalTimestamp:
		syntax.Fail(at, "a RANGE with a distance needs one ORDER BY key that is a number, date or timestamp")
	case kind.IsInteger():
		*key = udf.Cast(at, *key, schema.Of(schema.BigInt))
	}
}

func isNeighbour(name string) bool { return name == "lag" || name == "lead" }

// defineWindowInputs computes first what the engine cannot have inside a window function: a lag or lead, or a call such as rand().
func (r *relation) defineWindowInputs(exprs []*plan.Expr) {
	for _, e := range exprs {
		if !plan.Any(*e, needsInputs) {
			continue
		}
		*e = plan.Rewrite(*e, func(outer plan.Expr) plan.Expr {
			if !needsInputs(outer) {
				return nil
			}
			return plan.Rewrite(outer, func(inner plan.Expr) plan.Expr {
				if inner == outer || !comesFirst(inner) {
					return nil
				}
				r.defineWindowInputs([]*plan.Expr{&inner})
				return r.define(inner)[0]
			})
		})
	}
}

func needsInputs(e plan.Expr) bool {
	return plan.IsWindow(e) && slices.ContainsFunc(plan.Operands(e), func(operand plan.Expr) bool { return plan.Any(operand, comesFirst) })
}

func comesFirst(e plan.Expr) bool {
	c, ok := e.(*plan.Call)
	return ok && c.Volatile || plan.IsWindow(e)
}

// windowOrder returns the order in which Hive's rows leave the last window of a select list, which decides what a LIMIT keeps.
func windowOrder(items []plan.Expr) (order []plan.Order) {
	for _, item := range items {
		plan.Any(item, func(e plan.Expr) bool {
			if !plan.IsWindow(e) {
				return false
			}
			w := e.(*plan.Aggregate).Over
			order = nil
			for _, key := range w.PartitionBy {
				order = append(order, plan.Order{Expr: key, NullsFirst: true})
			}
			order = append(order, w.OrderBy...)
			return false
		})
	}
	return slices.DeleteFunc(order, func(o plan.Order) bool {
		_, constant := o.Expr.(*plan.Const)
		return constant || plan.Any(o.Expr, comesFirst)
	})
}
