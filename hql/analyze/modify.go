package analyze

import (
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/schema"
)

// Update returns all the rows that table t holds after an UPDATE or DELETE, shaped as for Insert.
func (a *Analyzer) Update(s *syntax.Update, t *schema.Table) *plan.Query {
	cx := context{database: a.Env.Database}
	r := a.source(&syntax.Table{TableName: s.Table}, cx)
	var chosen plan.Expr = plan.Int(schema.Boolean, 1)
	if s.Where != nil {
		chosen = r.define(udf.Apply(s.Pos, "istrue", a.binder(r.scope, cx, "WHERE").condition(s.Where)))[0]
	}
	row := r.scope.values()
	if s.Set == nil {
		r.filter(udf.Apply(s.Pos, "not", chosen))
	}
	a.binder(r.scope, cx, "SET").set(row, chosen, s.Set, t)
	return a.modified(s.Pos, t, r, row)
}

// set changes the values of a row where chosen is true.
func (b *binder) set(row []plan.Expr, chosen plan.Expr, assignments []syntax.Assignment, t *schema.Table) {
	for _, assignment := range assignments {
		i := schema.IndexOf(t.Columns, assignment.Column)
		if i < 0 || t.Buckets != nil && slices.Contains(t.Buckets.Columns, assignment.Column) {
			syntax.Fail(assignment.Pos, "%s is not a column of %s that can be set; partition and bucket keys cannot", assignment.Column, t.Name)
		}
		row[i] = udf.Apply(assignment.Pos, "if", chosen, b.assigned(assignment.Value, t, t.Columns[i]), row[i])
	}
}

func (a *Analyzer) modified(at syntax.Pos, t *schema.Table, r *relation, row []plan.Expr) *plan.Query {
	r.materialize(pointers(row))
	rows := &plan.Query{Node: r.node, Outputs: row}
	for _, c := range t.AllColumns() {
		rows.Names = append(rows.Names, c.Name)
	}
	return a.constrain(at, t, rows)
}

// Merge returns all the rows that table t holds after a MERGE, shaped as for Insert.
// They come from one full join, in which each side is marked so that a missing one shows.
func (a *Analyzer) Merge(s *syntax.Merge, t *schema.Table) *plan.Query {
	cx := context{database: a.Env.Database}
	apply := func(name string, args ...plan.Expr) plan.Expr { return udf.Apply(s.Pos, name, args...) }
	windowed := func(name string, keys ...plan.Expr) plan.Expr {
		w := apply(name).(*plan.Aggregate)
		w.Over = &plan.Window{PartitionBy: keys}
		return w
	}
	target, source := a.source(s.Target, cx), a.source(s.Source, cx)
	rowID, sourceMark := target.define(windowed("row_number"))[0], source.define(plan.Int(schema.Boolean, 1))[0]
	r := &relation{scope: &scope{fields: slices.Concat(target.scope.fields, source.scope.fields)}}
	b := a.binder(r.scope, cx, "MERGE")
	r.node = &plan.Join{Kind: syntax.Full, Left: target.node, Right: source.node, Condition: b.condition(s.On)}

	old := apply("isnotnull", rowID)
	match := r.define(windowed("row_number", rowID))[0]
	repeated := apply("and", old, apply(">", match, plan.Int(schema.Int, 1)))

	row, kept := target.scope.values(), old
	var taken plan.Expr = plan.Int(schema.Boolean, 0)
	for _, c := range s.Clauses {
		tests := []plan.Expr{apply("not", taken), apply("not", old)}
		if c.Matched {
			tests = []plan.Expr{tests[0], old, sourceMark}
		}
		if c.Condition != nil {
			tests = append(tests, b.condition(c.Condition))
		}
		chosen := r.define(apply("istrue", apply("and", tests...)))[0]
		switch taken = apply("or", taken, chosen); {
		case !c.Matched:
			b.in(&scope{fields: source.scope.fields, next: r.scope}).insertClause(row, chosen, c, t)
			kept = apply("or", kept, chosen)
		case c.Set == nil:
			kept = apply("and", kept, apply("not", chosen))
		default:
			b.set(row, chosen, c.Set, t)
		}
	}
	if slices.ContainsFunc(s.Clauses, func(c syntax.MergeClause) bool { return c.Matched }) {
		r.filter(udf.Enforce(kept, repeated, "a row of "+t.Name+" matches more than one row of the source"))
	} else {
		r.filter(apply("and", kept, apply("not", repeated)))
	}
	return a.modified(s.Pos, t, r, row)
}

func (b *binder) insertClause(row []plan.Expr, chosen plan.Expr, c syntax.MergeClause, t *schema.Table) {
	given := listedColumns(c.Pos, t, c.Columns, t.AllColumns())
	if len(given) != len(c.Values) {
		syntax.Fail(c.Pos, "%s takes %d values here, not %d", t.Name, len(given), len(c.Values))
	}
	for i, column := range t.AllColumns() {
		value := assign(c.Pos, b.defaultValue(c.Pos, t, column), column)
		if j := schema.IndexOf(given, column.Name); j >= 0 {
			value = b.assigned(c.Values[j], t, column)
		}
		row[i] = udf.Apply(c.Pos, "if", chosen, value, row[i])
	}
}
