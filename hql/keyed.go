package hql

import (
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// A keyed table is written in the order of its key, in small row groups, so that their statistics serve as an index.

// inKeyOrder sorts the rows of an insert. Those with one key keep their order, since the last of them wins.
func inKeyOrder(rows *plan.Query) *plan.Query {
	key, number := &plan.Column{Of: rows.Outputs[0].Type()}, &plan.Column{Of: schema.Of(schema.BigInt)}
	numbered := &plan.Project{Input: rows.Node, Added: []plan.Definition{{Column: key, Value: rows.Outputs[0]},
		{Column: number, Value: &plan.Aggregate{Name: "row_number", SQL: "row_number()", Result: number.Of, Over: &plan.Window{}}}}}
	return &plan.Query{Node: &plan.Sort{Input: numbered, OrderBy: []plan.Order{{Expr: key}, {Expr: number}}},
		Outputs: append([]plan.Expr{key}, rows.Outputs[1:]...), Names: rows.Names}
}

// soughtKeys returns the only keys that the conditions let through a scan of a keyed table, or nil.
func soughtKeys(scan *plan.Scan, t *schema.Table, conditions []plan.Expr) *batch.Vector {
	key := scan.Columns[0]
	for _, condition := range conditions {
		c, ok := condition.(*plan.Call)
		if !ok || t.Handler == "" || c.Name != "=" && c.Name != "in" {
			continue
		}
		at := slices.Index(c.Args, plan.Expr(key))
		if at < 0 || c.Name == "in" && at > 0 {
			continue
		}
		keys := batch.NewVector(key.Of)
		for _, arg := range c.Args {
			if constant, ok := arg.(*plan.Const); ok && constant.Type().Equal(key.Of) {
				keys.AppendFrom(&constant.Vector, 0)
			}
		}
		if keys.Len() > 0 && keys.Len() == len(c.Args)-1 {
			return &keys
		}
	}
	return nil
}
