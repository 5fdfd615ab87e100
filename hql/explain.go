package hql

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
)

// explain prints what a statement would do, a step to a line, each above the steps that feed it. It changes nothing.
func (x *statement) explain(tree syntax.Statement) {
	e := &explanation{statement: x, names: map[*plan.Column]string{}}
	switch s := tree.(type) {
	case *syntax.Query:
		e.query("Return", x.analyzer.Query(s))
	case *syntax.Insert:
		for i := range s.Targets {
			if target := &s.Targets[i]; target.Directory != "" {
				e.query("Overwrite directory "+target.Directory+" with", x.analyzer.Query(target.Query))
			} else {
				table := x.lookup(target.Table)
				rows, _ := x.analyzer.Insert(target, table.Table)
				e.query(fmt.Sprintf(map[bool]string{true: "Overwrite %s with", false: "Add to %s"}[target.Overwrite], table), rows)
			}
		}
	case *syntax.Update:
		table := x.lookup(s.Table)
		e.query("Rewrite "+table.String()+" with", x.analyzer.Update(s, table.Table))
	case *syntax.Merge:
		table := x.lookup(s.Target.TableName)
		e.query("Rewrite "+table.String()+" with", x.analyzer.Merge(s, table.Table))
	case *syntax.CreateTable:
		if s.As != nil {
			e.query("Create "+x.databaseOf(s.Name)+"."+s.Name.Name+" with", x.analyzer.Query(s.As))
		}
	}
	if e.lines == nil {
		e.lines = []string{"This statement runs no query"}
	}
	x.heading("plan")
	for _, line := range e.lines {
		x.printRow(line)
	}
}

type explanation struct {
	*statement
	lines      []string
	names      map[*plan.Column]string
	conditions map[*plan.Scan][]plan.Expr
	subqueries []*plan.Subquery // of the step being described
}

func (e *explanation) query(action string, q *plan.Query) {
	e.conditions = plan.Conditions(q.Node)
	e.step(0, []plan.Node{q.Node}, func() string { return action + " " + e.list(q.Outputs) })
}

// step describes the inputs first, because they name the columns that the step uses.
func (e *explanation) step(depth int, inputs []plan.Node, describe func() string) {
	at := len(e.lines)
	e.lines = append(e.lines, "")
	for _, input := range inputs {
		e.node(depth+1, input)
	}
	e.subqueries = nil
	e.lines[at] = strings.Repeat("  ", depth) + describe()
	for _, s := range e.subqueries {
		e.step(depth+1, []plan.Node{s.Node}, func() string { return "Subquery" })
	}
}

func (e *explanation) node(depth int, n plan.Node) {
	inputs, _ := plan.Parts(n)
	if p, ok := n.(*plan.Project); ok && !slices.ContainsFunc(p.Added, func(d plan.Definition) bool { _, renames := d.Value.(*plan.Column); return !renames }) {
		e.node(depth, p.Input)
		e.define(p.Added)
		return
	}
	e.step(depth, inputs, func() string { return e.describeNode(n) })
}

func (e *explanation) describeNode(n plan.Node) string {
	switch n := n.(type) {
	case *plan.OneRow:
		return "One row"
	case *plan.Scan:
		return e.scan(n)
	case *plan.Values:
		return fmt.Sprintf("Values, %d rows", len(n.Rows))
	case *plan.Filter:
		return "Filter " + e.expr(n.Condition)
	case *plan.Project:
		return "Compute " + e.define(n.Added)
	case *plan.Join:
		kind := cmp.Or(map[syntax.JoinKind]string{syntax.Left: "Left join", syntax.Right: "Right join", syntax.Full: "Full join", syntax.Semi: "Semi join"}[n.Kind], "Join")
		if n.Condition == nil {
			return kind
		}
		return kind + " on " + e.expr(n.Condition)
	case *plan.Group:
		text := "Group by " + cmp.Or(e.list(plan.Exprs(n.Keys)), "nothing")
		if n.Sets != nil {
			text += fmt.Sprintf(" in %d grouping sets", len(n.Sets))
		}
		return strings.TrimSuffix(text+": "+e.define(n.Aggregates), ": ")
	case *plan.Unnest:
		return "Explode " + e.expr(n.Array) + " as " + e.expr(n.Element)
	case *plan.Sort:
		if n.OrderBy == nil {
			return "Limit"
		} else if n.Limit != nil {
			return "Sort by " + e.order(n.OrderBy) + ", and limit"
		}
		return "Sort by " + e.order(n.OrderBy)
	case *plan.SetOperation:
		return strings.ToUpper(n.Operator[:1]) + strings.ToLower(n.Operator[1:]) + map[bool]string{true: " all"}[n.All] + " as " + e.list(plan.Exprs(n.Columns))
	}
	return reflect.TypeOf(n).Elem().Name()
}

func (e *explanation) scan(s *plan.Scan) string {
	table := e.scans[s]
	if table == nil {
		return "Read " + cmp.Or(s.Name, "rows")
	}
	t := table.Table
	for _, c := range s.Columns {
		e.names[c] = t.Name + "." + c.Name
	}
	text := fmt.Sprintf("Read %s (%s)", table, t.Layout.Format)
	if len(t.PartitionKeys) > 0 {
		all := must(e.snapshot.Partitions(table))
		kept, _ := e.prune(s.Columns[len(t.Columns):], all, e.conditions[s])
		text += fmt.Sprintf(", %d of %d partitions", len(kept), len(all))
	}
	if soughtKeys(s, t, e.conditions[s]) != nil {
		text += ", by key"
	}
	return text
}

// define names columns after their values, and lists those that are computed. A long value gets a short name.
func (e *explanation) define(definitions []plan.Definition) string {
	const longest = 40
	var items []string
	for _, d := range definitions {
		text := e.expr(d.Value)
		if _, renames := d.Value.(*plan.Column); len(text) > longest && !renames {
			text += " as " + e.expr(d.Column)
		} else if e.names[d.Column] = text; renames {
			continue
		}
		items = append(items, text)
	}
	return strings.Join(items, ", ")
}

func (e *explanation) list(exprs []plan.Expr) string { return strings.Join(e.each(exprs), ", ") }

func (e *explanation) each(exprs []plan.Expr) []string {
	items := make([]string, len(exprs))
	for i, item := range exprs {
		items[i] = e.expr(item)
	}
	return items
}

func (e *explanation) order(keys []plan.Order) string {
	items := make([]string, len(keys))
	for i, key := range keys {
		items[i] = e.expr(key.Expr) + map[bool]string{true: " desc"}[key.Descending]
	}
	return strings.Join(items, ", ")
}

func (e *explanation) expr(expr plan.Expr) string {
	switch v := expr.(type) {
	case *plan.Column:
		if e.names[v] == "" {
			e.names[v] = cmp.Or(v.Name, fmt.Sprintf("#%d", len(e.names)+1))
		}
		return e.names[v]
	case *plan.Const:
		return string(appendNested(nil, &v.Vector, 0, false))
	case *plan.Call:
		switch args := e.each(v.Args); {
		case v.Name == "and" && len(args) == 1:
			return args[0]
		case v.Name == "cast" && len(args) == 1:
			return fmt.Sprintf("cast(%s as %s)", args[0], v.Result)
		case len(args) > 1 && (v.Name == "and" || v.Name == "or" || strings.Trim(v.Name, "+-*/%<>=!&|^") == ""):
			return "(" + strings.Join(args, " "+v.Name+" ") + ")"
		default:
			return v.Name + "(" + strings.Join(args, ", ") + ")"
		}
	case *plan.Aggregate:
		text := v.Name + "(" + map[bool]string{true: "distinct "}[v.Distinct] + cmp.Or(e.list(v.Args), map[string]string{"count": "*"}[v.Name]) + ")"
		if w := v.Over; w != nil {
			text += " over (by " + cmp.Or(e.list(w.PartitionBy), "nothing") + ", in order of " + cmp.Or(e.order(w.OrderBy), "nothing") + ")"
		}
		return text
	case *plan.Subquery:
		if e.subqueries = append(e.subqueries, v); v.In != nil {
			return e.expr(v.In) + " in subquery"
		} else if v.Output == nil {
			return "exists subquery"
		}
	}
	return "subquery"
}
