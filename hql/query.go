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
	if rows := heldRows(q); rows != nil {
		check(emitHeld(q.Outputs, rows, emit))
		return
	}
	for scan, conditions := range plan.Conditions(q.Node) {
		if e := x.scans[scan]; e != nil {
			partitions, keys := x.prune(scan.Columns[len(e.Table.Columns):][:len(e.Table.PartitionKeys)], must(x.snapshot.Partitions(e)), conditions)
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

// heldRows returns a scan of all that a query reads, if analysis has computed its rows and left nothing to the engine.
func heldRows(q *plan.Query) *plan.Scan {
	scan, _ := q.Node.(*plan.Scan)
	if _, ok := q.Node.(*plan.OneRow); ok {
		scan = &plan.Scan{Source: plan.Rows{Batch: &batch.Batch{Rows: 1}}}
	}
	if scan == nil {
		return nil
	}
	if _, held := scan.Source.(plan.Rows); !held || slices.ContainsFunc(q.Outputs, func(e plan.Expr) bool {
		_, constant := e.(*plan.Const)
		_, column := e.(*plan.Column)
		return !constant && !column
	}) {
		return nil
	}
	return scan
}

func emitHeld(outputs []plan.Expr, scan *plan.Scan, emit func(*batch.Batch) error) error {
	all, b := scan.Source.(plan.Rows), &batch.Batch{}
	for _, e := range outputs {
		b.Columns = append(b.Columns, batch.NewVector(e.Type()))
	}
	for start := 0; start < all.Rows; start += b.Rows {
		b.Reset()
		b.Rows = min(batch.MaxRows, all.Rows-start)
		for i, e := range outputs {
			var from plan.Input
			if c, ok := e.(*plan.Const); ok {
				from.Vector = &c.Vector
			} else {
				from = plan.Input{Vector: &all.Columns[slices.Index(scan.Columns, e.(*plan.Column))], Mask: -1}
			}
			for row := range b.Rows {
				b.Columns[i].AppendFrom(from.Vector, (start+row)&from.Mask)
			}
		}
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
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
