package analyze

import (
	"cmp"
	"slices"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/schema"
)

func (a *Analyzer) source(source syntax.Source, cx context) *relation {
	switch s := source.(type) {
	case *syntax.Table:
		r := relationOf(a.table(s.TableName, cx), cmp.Or(s.Alias, s.Name), cx)
		if scan, ok := r.node.(*plan.Scan); ok && scan.FileName != nil {
			r.scope.fields = append(r.scope.fields, field{table: cmp.Or(s.Alias, s.Name), name: scan.FileName.Name, value: scan.FileName, virtualIn: scan})
		}
		r.filter(a.binder(r.scope, cx, "TABLESAMPLE").condition(s.Bucket))
		r.node = r.sort(nil, s.Sample)
		return r
	case *syntax.Derived:
		q := a.query(s.Query, cx)
		rename(s.Pos, q.Names, s.Columns)
		return relationOf(q, s.Alias, cx)
	case *syntax.Join:
		return a.join(s, cx)
	case *syntax.LateralView:
		r := a.source(s.Of, cx)
		q := a.binder(r.scope, cx, "LATERAL VIEW").unnest(r, s.Call, s.Outer)
		rename(s.Pos, q.Names, s.Columns)
		view := relationOf(q, s.Alias, cx)
		view.scope.fields = slices.Concat(r.scope.fields, view.scope.fields)
		return view
	}
	return &relation{node: &plan.OneRow{}, scope: &scope{next: cx.outer}}
}

func rename(at syntax.Pos, names, aliases []string) {
	if aliases != nil && len(aliases) != len(names) {
		syntax.Fail(at, "%d columns are given %d names", len(names), len(aliases))
	}
	copy(names, aliases)
}

func (a *Analyzer) table(name syntax.TableName, cx context) *plan.Query {
	for list := cx.ctes; list != nil && name.Database == ""; list = list.enclosing {
		if i := slices.IndexFunc(list.tables, func(t syntax.CTE) bool { return t.Name == name.Name }); i >= 0 {
			return a.cte(name, list.tables[i].Query, context{database: cx.database, ctes: list})
		}
	}
	e, err := a.Lookup(cmp.Or(name.Database, cx.database), name.Name)
	syntax.Check(name.Pos, err)
	if e.View != nil {
		return a.View(name.Pos, e)
	}
	return a.scan(e)
}

func (a *Analyzer) scan(e *catalog.Entry) *plan.Query {
	scan := &plan.Scan{Name: e.String(), FileName: &plan.Column{Name: "input__file__name", Of: schema.Of(schema.String)}}
	q := &plan.Query{Node: scan}
	for _, c := range e.Table.AllColumns() {
		if e.Table.Layout.Format != schema.ORC || a.NoFetch { // only ORC's own reader shows members as they were declared
			c.Type = c.Type.Lowered()
		}
		scan.Columns, q.Names = append(scan.Columns, &plan.Column{Name: c.Name, Of: c.Type}), append(q.Names, c.Name)
	}
	q.Outputs = plan.Exprs(scan.Columns)
	if a.partitionKeys == nil {
		a.partitionKeys = map[plan.Expr]bool{}
	}
	for _, key := range scan.Columns[len(e.Table.Columns):] {
		a.partitionKeys[key] = true
	}
	a.Scanned(scan, e)
	return q
}

func (a *Analyzer) join(j *syntax.Join, cx context) *relation {
	left, right := a.source(j.Left, cx), a.source(j.Right, cx)
	node := &plan.Join{Kind: j.Kind, Left: left.node, Right: right.node}
	r := &relation{node: node, scope: &scope{fields: slices.Concat(left.scope.fields, right.scope.fields), next: cx.outer}}
	node.Condition = a.binder(r.scope, cx, "ON").condition(j.On)
	if j.Using != nil {
		r.using(j, node, &scope{fields: left.scope.fields}, &scope{fields: right.scope.fields})
	}
	if j.Kind == syntax.Semi {
		r.node, r.scope = node, left.scope
	}
	return r
}

// using joins on the columns that USING names, and puts one of each pair first.
func (r *relation) using(j *syntax.Join, node *plan.Join, left, right *scope) {
	var equalities []plan.Expr
	var merged []field
	for _, name := range j.Using {
		a, b := left.find(j.Pos, "", name), right.find(j.Pos, "", name)
		if a == nil || b == nil {
			syntax.Fail(j.Pos, "USING names %s, which both sides must have", name)
		}
		equalities = append(equalities, udf.Apply(j.Pos, "=", a, b))
		switch j.Kind {
		case syntax.Right:
			a = b
		case syntax.Full:
			a = r.define(udf.Apply(j.Pos, "coalesce", a, b))[0]
		}
		merged = append(merged, field{name: name, value: a})
	}
	for i, f := range r.scope.fields {
		r.scope.fields[i].qualifiedOnly = f.qualifiedOnly || slices.Contains(j.Using, f.name)
	}
	r.scope.fields = append(merged, r.scope.fields...)
	node.Condition = udf.Apply(j.Pos, "and", equalities...)
}

// unnest returns the columns that a table function makes, over rows that also keep r's columns.
func (b *binder) unnest(r *relation, c *syntax.Call, outer bool) *plan.Query {
	f := b.function(c)
	if f.Kind != udf.Table {
		syntax.Fail(c.Pos, "%s is not a table function", c.Name)
	}
	call := b.arguments(c)
	node := &plan.Unnest{Input: r.node, Array: f.Apply(call), Outer: outer}
	node.Element = &plan.Column{Of: node.Array.Type().Fields[0].Type}
	q := &plan.Query{Node: node, Names: call.Rows.Names}
	if call.Rows.Numbered {
		node.Position = &plan.Column{Of: schema.Of(schema.Int)}
		q.Outputs = append(q.Outputs, node.Position)
	}
	if !call.Rows.Spread {
		q.Outputs = append(q.Outputs, node.Element)
		return q
	}
	for _, member := range node.Element.Of.Fields {
		q.Outputs = append(q.Outputs, udf.Member(c.Pos, node.Element, member.Name))
	}
	return q
}
