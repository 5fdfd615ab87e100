package hql

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sqimport/sqimport/hql/analyze"
	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/engine"
	"github.com/sqimport/sqimport/hql/lower"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// run streams the rows of a query to emit.
func (x *statement) run(q *plan.Query, emit func(*batch.Batch) error) {
	if rows := constantRows(q); rows != nil {
		check(emit(rows))
		return
	}
	for scan, conditions := range plan.Conditions(q.Node) {
		if e := x.scans[scan]; e != nil {
			partitions, keys := x.prune(scan.Columns[len(e.Table.Columns):], must(x.snapshot.Partitions(e)), conditions)
			check(x.snapshot.Attach(scan, e, partitions, keys, soughtKeys(scan, e.Table, conditions)))
		} else if pipe := x.pipes[scan]; pipe != nil {
			pipe()
		}
	}
	if x.engine == nil {
		spill := storage.Join(must(x.store.Scratch()), "spill")
		x.engine = must(engine.Open(engine.Options{MemoryLimit: x.options.MemoryLimit, SpillDir: spill}))
	}
	counted := func(b *batch.Batch) error {
		x.progress.produced.Add(int64(b.Rows))
		return emit(b)
	}
	if err := x.engine.Run(x.ctx, lower.Lower(q), counted); err != nil {
		if fault, ok := errors.AsType[*engine.Fault](err); ok && fault.Summary == "" {
			err = cmp.Or(x.snapshot.FindDamage(), err)
		}
		syntax.Fail(0, "%s", x.snapshot.Explain(x.describe(err).Error()))
	}
}

// constantRows returns the one row of a query that analysis has already computed, or nil.
func constantRows(q *plan.Query) *batch.Batch {
	if _, ok := q.Node.(*plan.OneRow); !ok {
		return nil
	}
	row := &batch.Batch{Rows: 1}
	for _, output := range q.Outputs {
		c, ok := output.(*plan.Const)
		if !ok {
			return nil
		}
		row.Columns = append(row.Columns, c.Vector)
	}
	return row
}

// prune returns the partitions that pass those of the conditions which use only their keys, with the values of the keys.
func (x *statement) prune(keys []*plan.Column, all []catalog.Partition, conditions []plan.Expr) (kept []catalog.Partition, values [][]*plan.Const) {
	valuesOf := func(p catalog.Partition) []*plan.Const {
		row := make([]*plan.Const, len(keys))
		for i, key := range keys {
			row[i] = analyze.PartitionValue(p.Values[i], key.Of)
		}
		return row
	}
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(e plan.Expr) bool { return !plan.DecidedBy(e, keys) })
	if len(conditions) == 0 || len(all) < 2 {
		for _, p := range all {
			values = append(values, valuesOf(p))
		}
		return all, values
	}
	number := &plan.Column{Of: schema.Of(schema.BigInt)}
	rows := make([][]plan.Expr, len(all))
	for i, p := range all {
		for _, value := range valuesOf(p) {
			rows[i] = append(rows[i], value)
		}
		rows[i] = append(rows[i], plan.Int(schema.BigInt, int64(i)))
	}
	node := plan.NewValues(append(slices.Clone(keys), number), rows)
	for _, condition := range conditions {
		node = &plan.Filter{Input: node, Condition: condition}
	}
	x.run(&plan.Query{Node: node, Outputs: []plan.Expr{number}, Names: []string{"partition"}}, func(b *batch.Batch) error {
		for _, i := range b.Columns[0].Ints {
			kept, values = append(kept, all[i]), append(values, valuesOf(all[i]))
		}
		return nil
	})
	return kept, values
}
