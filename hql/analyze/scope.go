package analyze

import (
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
)

// field is a name that an expression can use.
type field struct {
	table, name string
	value       plan.Expr
	// qualifiedOnly hides a column that USING has merged with another.
	qualifiedOnly bool
	// virtualIn is set for a column that * leaves out, and that this scan makes only once it is named.
	virtualIn *plan.Scan
}

// scope is the names of one FROM clause or select list. What it lacks is sought in next.
type scope struct {
	fields []field
	next   *scope
	// subquery is set on the empty scope at the edge of a subquery, to record what passes through.
	subquery *plan.Subquery
}

// values returns the columns that are not virtual.
func (s *scope) values() (values []plan.Expr) {
	for _, f := range s.fields {
		if f.virtualIn == nil {
			values = append(values, f.value)
		}
	}
	return values
}

func (f field) visibleIn(table string) bool {
	return table == "" && !f.qualifiedOnly || table != "" && f.table == table
}

// find returns the value of table.name, or of name if table is empty, or nil.
func (s *scope) find(at syntax.Pos, table, name string) plan.Expr {
	if s == nil {
		return nil
	}
	var found plan.Expr
	for _, f := range s.fields {
		if f.name == name && f.visibleIn(table) {
			if found != nil && !plan.Equal(found, f.value) {
				syntax.Fail(at, "column %s is ambiguous; say which table it is from", name)
			}
			found = f.value
			if scan := f.virtualIn; scan != nil && !slices.Contains(scan.Columns, scan.FileName) {
				scan.Columns = append(scan.Columns, scan.FileName)
			}
		}
	}
	if found != nil {
		return found
	}
	found = s.next.find(at, table, name)
	if c, ok := found.(*plan.Column); ok && s.subquery != nil {
		s.subquery.Outer = append(s.subquery.Outer, c)
	} else if found != nil && s.subquery != nil {
		syntax.Fail(at, "a subquery cannot use the alias %s", name)
	}
	return found
}

func (s *scope) hasTable(table string) bool {
	return s != nil && (slices.ContainsFunc(s.fields, func(f field) bool { return f.table == table }) || s.next.hasTable(table))
}

// names lists what a misspelt name in a table, or in none, might have meant.
func (s *scope) names(table string) []string {
	var names []string
	for ; s != nil; s = s.next {
		for _, f := range s.fields {
			if table == "" {
				names = append(names, f.name, f.table)
			} else if f.table == table {
				names = append(names, f.name)
			}
		}
	}
	return names
}

// relation is rows and the names of their columns.
type relation struct {
	node  plan.Node
	scope *scope
}

// relationOf makes a query's result a table. Each field gets a column of its own, because an
// outer join or a grouping set can turn one to NULL, even if it is a constant or repeats another.
func relationOf(q *plan.Query, alias string, cx context) *relation {
	r := &relation{node: q.Node, scope: &scope{next: cx.outer}}
	var added []plan.Definition
	seen := map[*plan.Column]bool{}
	for i, output := range q.Outputs {
		c, ok := output.(*plan.Column)
		if !ok || seen[c] {
			c = &plan.Column{Name: q.Names[i], Of: output.Type()}
			added = append(added, plan.Definition{Column: c, Value: output})
		}
		seen[c] = true
		r.scope.fields = append(r.scope.fields, field{table: alias, name: q.Names[i], value: c})
	}
	r.project(added)
	return r
}

func (r *relation) project(added []plan.Definition) {
	if added != nil {
		r.node = &plan.Project{Input: r.node, Added: added}
	}
}

// define returns a column for each expression, and adds those that r lacks.
func (r *relation) define(exprs ...plan.Expr) []*plan.Column {
	var added []plan.Definition
	columns := make([]*plan.Column, len(exprs))
	for i, e := range exprs {
		var ok bool
		if columns[i], ok = e.(*plan.Column); !ok {
			columns[i] = &plan.Column{Of: e.Type()}
			added = append(added, plan.Definition{Column: columns[i], Value: e})
		}
	}
	r.project(added)
	return columns
}

func (r *relation) filter(condition plan.Expr) {
	if condition != nil {
		r.node = &plan.Filter{Input: r.node, Condition: condition}
	}
}

// sort returns r's rows ordered and limited.
func (r *relation) sort(keys []plan.Order, limit *syntax.Limit) plan.Node {
	if keys == nil && limit == nil {
		return r.node
	}
	for i := range keys {
		keys[i].Expr = r.define(keys[i].Expr)[0]
	}
	return &plan.Sort{Input: r.node, OrderBy: keys, Limit: limit}
}
