package analyze

import (
	"fmt"
	"slices"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/schema"
)

// Insert returns the rows that a target adds to table t: its columns and then all its partition keys, in
// their declared types and checked against its constraints. static has the values of the leading keys that the target fixes.
func (a *Analyzer) Insert(target *syntax.Target, t *schema.Table) (rows *plan.Query, static []string) {
	static = staticValues(target, t)
	all := t.AllColumns()
	given := listedColumns(target.Pos, t, target.Columns, slices.Concat(t.Columns, t.PartitionKeys[len(static):]))
	source := a.insertSource(target, t, given)
	if len(source.Outputs) != len(given) {
		syntax.Fail(target.Query.Pos, "%s takes %d columns here, but the query gives %d", t.Name, len(given), len(source.Outputs))
	}
	rows = &plan.Query{Node: source.Node}
	for i, c := range all {
		var e plan.Expr
		if key := i - len(t.Columns); 0 <= key && key < len(static) {
			e = PartitionValue(static[key], c.Type)
		} else if j := schema.IndexOf(given, c.Name); j >= 0 {
			e = source.Outputs[j]
		} else {
			e = a.defaultValue(target.Pos, t, c)
		}
		rows.Outputs, rows.Names = append(rows.Outputs, assign(target.Pos, e, c)), append(rows.Names, c.Name)
	}
	return a.constrain(target.Pos, t, rows), static
}

// listedColumns returns those of the columns that are named, or all if none is.
func listedColumns(at syntax.Pos, t *schema.Table, names []string, columns []schema.Column) []schema.Column {
	if names == nil {
		return columns
	}
	var listed []schema.Column
	for _, name := range names {
		i := schema.IndexOf(columns, name)
		if i < 0 || schema.IndexOf(listed, name) >= 0 {
			syntax.Fail(at, "%s is not a column of %s, or is listed twice", name, t.Name)
		}
		listed = append(listed, columns[i])
	}
	return listed
}

// insertSource converts the cells of a plain VALUES straight to their columns' types, and lets them be DEFAULT.
func (a *Analyzer) insertSource(target *syntax.Target, t *schema.Table, given []schema.Column) *plan.Query {
	q := target.Query
	v, ok := q.Body.(*syntax.Values)
	if !ok || rowWidth(v) != len(given) || q.OrderBy != nil || q.Limit != nil {
		return a.Query(q)
	}
	b := a.binder(&scope{}, context{database: a.Env.Database}, "VALUES")
	if constants := b.constantRows(v, t, given); constants != nil {
		return constants
	}
	return values(v.Pos, valueRows(v, func(e syntax.Expr, column int) plan.Expr { return b.assigned(e, t, given[column]) }))
}

// assigned binds a value for a column, which may be the word DEFAULT.
func (b *binder) assigned(e syntax.Expr, t *schema.Table, c schema.Column) plan.Expr {
	if n, ok := e.(*syntax.Name); ok && n.Name == "default" && !n.Quoted {
		return assign(n.Pos, b.defaultValue(n.Pos, t, c), c)
	}
	return assign(e.Position(), b.expr(e), c)
}

func assign(at syntax.Pos, e plan.Expr, c schema.Column) plan.Expr {
	if !udf.Castable(e.Type(), c.Type) {
		syntax.Fail(at, "column %s is a %s, and cannot take a %s", c.Name, c.Type, e.Type())
	}
	return udf.Cast(at, e, c.Type)
}

func (a *Analyzer) defaultValue(at syntax.Pos, t *schema.Table, c schema.Column) plan.Expr {
	for _, constraint := range t.Constraints {
		if constraint.Kind == schema.Default && constraint.Column == c.Name && !constraint.Disabled {
			return a.stored(at, constraint.Text, &scope{})
		}
	}
	return plan.Null(c.Type)
}

// stored binds an expression that the catalog keeps as text.
func (a *Analyzer) stored(at syntax.Pos, text string, s *scope) (e plan.Expr) {
	err := func() (err error) {
		defer syntax.Catch(&err)
		tree, err := syntax.ParseExpr(text)
		if err == nil {
			e = a.binder(s, context{database: a.Env.Database}, "a constraint").expr(tree)
		}
		return err
	}()
	if err != nil {
		syntax.Fail(at, "in the constraint %s: %v", text, err)
	}
	return e
}

func (a *Analyzer) constrain(at syntax.Pos, t *schema.Table, rows *plan.Query) *plan.Query {
	if t.Constraints == nil && t.Handler == "" {
		return rows
	}
	r := relationOf(rows, t.Name, context{})
	row, constraints := r.scope.values(), t.Constraints
	if t.Handler != "" {
		constraints = append(slices.Clone(constraints), schema.Constraint{Kind: schema.NotNull, Column: t.Columns[0].Name})
	}
	for _, c := range constraints {
		switch {
		case c.Disabled:
		case c.Kind == schema.NotNull:
			row[0] = udf.Enforce(row[0], udf.Apply(at, "isnull", r.scope.find(at, "", c.Column)), fmt.Sprintf("%s.%s cannot be NULL", t.Name, c.Column))
		case c.Kind == schema.Check:
			row[0] = udf.Enforce(row[0], udf.Apply(at, "not", a.stored(at, c.Text, r.scope)), fmt.Sprintf("a row of %s breaks CHECK %s", t.Name, c.Text))
		}
	}
	return &plan.Query{Node: r.node, Outputs: row, Names: rows.Names}
}

func staticValues(target *syntax.Target, t *schema.Table) []string {
	syntax.Check(target.Pos, catalog.CheckSpec(t, target.Partition))
	var static []string
	for i, key := range t.PartitionKeys {
		j := slices.IndexFunc(target.Partition, func(v syntax.PartitionValue) bool { return v.Key == key.Name && v.Operator != "" })
		if j < 0 {
			continue
		}
		v := target.Partition[j]
		if len(static) < i || v.Operator != "=" {
			syntax.Fail(v.Pos, "a fixed partition is written key=value, and cannot come after a dynamic one")
		}
		static = append(static, NormalPartitionValue(v, key.Type))
	}
	return static
}

// PartitionValue returns the value that a partition's name spells. As in Hive, a STRING key shows the default partition's name, not NULL.
func PartitionValue(text string, t schema.Type) *plan.Const {
	if c, ok := udf.Cast(0, plan.Text(text), t).(*plan.Const); ok && (text != catalog.DefaultPartition || t.Kind == schema.String) {
		return c
	}
	return plan.Null(t)
}

// NormalPartitionValue returns a written value as a partition's name spells it, so that 01 and 1 are one INT partition.
func NormalPartitionValue(v syntax.PartitionValue, t schema.Type) string {
	c := PartitionValue(v.Value, t)
	if c.IsNull() && v.Value != catalog.DefaultPartition {
		syntax.Fail(v.Pos, "%q is not a valid %s", v.Value, t)
	}
	return udf.PartitionText(&c.Vector, 0, catalog.DefaultPartition)
}
