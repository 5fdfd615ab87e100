// Package lower turns a plan into one DuckDB query and the Go functions and sources that it calls.
//
// No name from the user's query becomes an identifier: columns are c1, c2 and so on, unique in the
// whole query, which is also what makes correlated subqueries resolve.
package lower

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/schema"
)

// ScanFunction is the table function that reads Program.Scans, given an index.
const ScanFunction = "hql_scan"

// Program is a query ready for the engine.
type Program struct {
	SQL       string
	Columns   []schema.Column
	Functions []*Function
	Scans     []*plan.Scan
	Files     []string // that the engine reads by itself
}

// Function is a Go function that SQL calls by Symbol, with its index in Program.Functions and then
// its arguments that are not constants. Functions whose DuckDB types agree share a symbol.
// One without Kernel or Accumulate is plan.WideSum, which takes no index.
type Function struct {
	Symbol     string
	Args       []plan.Expr
	Result     schema.Type
	Volatile   bool
	Kernel     plan.Kernel
	Accumulate func() plan.Accumulator
}

// Lower returns the program of a query.
func Lower(q *plan.Query) *Program {
	l := &lowerer{Builder: &strings.Builder{}, program: &Program{Columns: q.Columns()}, names: map[*plan.Column]string{}, functions: map[string]int{}}
	l.query(q, nil)
	if l.program.SQL = l.String(); l.with != nil {
		l.program.SQL = "WITH " + strings.Join(l.with, ", ") + " " + l.String()
	}
	return l.program
}

type lowerer struct {
	*strings.Builder
	commons   []*plan.Common
	with      []string // the definition of each of commons
	program   *Program
	names     map[*plan.Column]string
	functions map[string]int
}

func (l *lowerer) write(parts ...string) {
	for _, part := range parts {
		l.WriteString(part)
	}
}

// each calls item for 0 to n-1, with commas between.
func (l *lowerer) each(n int, item func(i int)) {
	for i := range n {
		if i > 0 {
			l.write(", ")
		}
		item(i)
	}
}

func (l *lowerer) name(c *plan.Column) string {
	if l.names[c] == "" {
		l.names[c] = "c" + strconv.Itoa(len(l.names)+1)
	}
	return l.names[c]
}

func (l *lowerer) columns(columns []*plan.Column) { l.exprs(plan.Exprs(columns)) }

func (l *lowerer) query(q *plan.Query, as []*plan.Column) {
	l.write("SELECT ")
	l.each(len(q.Outputs), func(i int) {
		if l.expr(q.Outputs[i]); as != nil {
			l.write(" AS ", l.name(as[i]))
		}
	})
	if sort, ok := q.Node.(*plan.Sort); ok {
		l.sorted(sort)
	} else {
		l.from(q.Node)
	}
}

func (l *lowerer) from(n plan.Node) {
	l.write(" FROM ")
	l.enclosed(n)
}

func (l *lowerer) enclosed(n plan.Node) {
	l.write("(")
	l.node(n)
	l.write(")")
}

func (l *lowerer) node(n plan.Node) {
	switch n := n.(type) {
	case *plan.OneRow:
		l.write("SELECT true AS ", l.name(&plan.Column{}))
	case *plan.Scan:
		l.scan(n)
	case *plan.Values:
		l.write("FROM (VALUES ")
		l.each(len(n.Rows), func(i int) {
			l.write("(")
			l.exprs(n.Rows[i])
			l.write(")")
		})
		l.write(") v(")
		l.columns(n.Columns)
		l.write(")")
	case *plan.Filter:
		l.from(n.Input)
		l.write(" WHERE ")
		l.expr(n.Condition)
	case *plan.Project:
		l.write("SELECT *")
		l.definitions(n.Added)
		l.from(n.Input)
	case *plan.Join:
		l.from(n.Left)
		l.write(" ", string(n.Kind), " JOIN ")
		l.enclosed(n.Right)
		if l.write(" ON "); n.Condition == nil {
			l.write("true")
		} else {
			l.expr(n.Condition)
		}
	case *plan.Group:
		l.group(n)
	case *plan.Unnest:
		l.unnest(n)
	case *plan.Sort:
		l.sorted(n)
	case *plan.Reuse:
		l.reuse(n)
	case *plan.SetOperation:
		if rows := constantRows(n); rows != nil {
			l.node(plan.NewValues(n.Columns, rows))
		} else {
			l.setOperation(n, n.Branches)
		}
	}
}

// constantRows returns the rows of a UNION ALL in which each branch is a row of constants, or nil.
func constantRows(s *plan.SetOperation) (rows [][]plan.Expr) {
	for _, branch := range s.Branches {
		if _, single := branch.Node.(*plan.OneRow); !single || s.Operator != "union" || !s.All || !plan.AllConstant(branch.Outputs) {
			return nil
		}
		rows = append(rows, branch.Outputs)
	}
	return rows
}

// setOperation writes a long union as a balanced tree, because the engine recurses along a chain.
func (l *lowerer) setOperation(s *plan.SetOperation, branches []*plan.Query) {
	if len(branches) == 1 {
		l.query(branches[0], s.Columns)
		return
	}
	cut := len(branches) - 1
	if s.Operator == "union" {
		cut = len(branches) / 2
	}
	l.write("(")
	l.setOperation(s, branches[:cut])
	if l.write(") ", s.Operator); s.All {
		l.write(" ALL")
	}
	l.write(" (")
	l.setOperation(s, branches[cut:])
	l.write(")")
}

func (l *lowerer) reuse(r *plan.Reuse) {
	if r.Of.Uses == 1 {
		l.query(r.Of.Query, r.Columns)
		return
	}
	if !slices.Contains(l.commons, r.Of) {
		enclosing := l.Builder
		l.Builder = &strings.Builder{}
		l.query(r.Of.Query, r.Columns)
		l.with = append(l.with, fmt.Sprintf("w%d AS MATERIALIZED (%s)", len(l.commons), l))
		l.commons, l.Builder = append(l.commons, r.Of), enclosing
	}
	fmt.Fprintf(l.Builder, "FROM w%d w(", slices.Index(l.commons, r.Of))
	l.columns(r.Columns)
	l.write(")")
}

func (l *lowerer) definitions(definitions []plan.Definition) {
	for _, d := range definitions {
		l.write(", ")
		l.expr(d.Value)
		l.write(" AS ", l.name(d.Column))
	}
}

func (l *lowerer) group(g *plan.Group) {
	// The count makes it an aggregation even without keys or aggregates. The engine drops it.
	l.write("SELECT count(*) AS ", l.name(&plan.Column{}))
	for _, key := range g.Keys {
		l.write(", ", l.name(key))
	}
	l.definitions(g.Aggregates)
	l.from(g.Input)
	switch {
	case g.Sets != nil:
		l.groupingSets(g)
	case len(g.Keys) > 0:
		l.write(" GROUP BY ")
		l.columns(g.Keys)
	}
}

func (l *lowerer) groupingSets(g *plan.Group) {
	// DuckDB wants every key in some set. One that is in none gets a set whose rows are then dropped.
	sets, unused := g.Sets, slices.Clone(g.Keys)
	for _, set := range sets {
		unused = slices.DeleteFunc(unused, func(key *plan.Column) bool { return slices.Contains(set, key) })
	}
	if len(unused) > 0 {
		sets = append(slices.Clone(sets), unused)
	}
	l.write(" GROUP BY GROUPING SETS (")
	l.each(len(sets), func(i int) {
		l.write("(")
		l.columns(sets[i])
		l.write(")")
	})
	if l.write(")"); len(unused) > 0 {
		l.write(" HAVING grouping(", l.name(unused[0]), ") = 1")
	}
}

// unnest uses the select list, where several unnests advance together and the longest decides the
// number of rows. That is many times as fast as a lateral join.
func (l *lowerer) unnest(u *plan.Unnest) {
	array := &plan.Column{}
	l.write("SELECT * EXCLUDE (", l.name(array), "), unnest(", l.name(array), ") AS ", l.name(u.Element))
	if u.Position != nil {
		l.write(", CAST(unnest(range(len(", l.name(array), "))) AS INTEGER) AS ", l.name(u.Position))
	}
	if u.Outer {
		l.write(", unnest([1]) AS ", l.name(&plan.Column{}))
	}
	l.from(&plan.Project{Input: u.Input, Added: []plan.Definition{{Column: array, Value: u.Array}}})
}

func (l *lowerer) sorted(s *plan.Sort) {
	l.from(s.Input)
	l.orderBy(s.OrderBy)
	if s.Limit != nil {
		const most = 1 << 61 // DuckDB refuses larger ones
		fmt.Fprintf(l.Builder, " LIMIT %d OFFSET %d", min(s.Limit.Count, most), min(s.Limit.Offset, most))
	}
}

func (l *lowerer) orderBy(keys []plan.Order) {
	if len(keys) > 0 {
		l.write(" ORDER BY ")
	}
	l.each(len(keys), func(i int) {
		if l.expr(keys[i].Expr); keys[i].Descending {
			l.write(" DESC")
		}
		if keys[i].NullsFirst {
			l.write(" NULLS FIRST")
		} else {
			l.write(" NULLS LAST")
		}
	})
}

func (l *lowerer) window(w *plan.Window) {
	if l.write(" OVER ("); len(w.PartitionBy) > 0 {
		l.write("PARTITION BY ")
		l.exprs(w.PartitionBy)
	}
	l.orderBy(w.OrderBy)
	if f := w.Frame; f != nil {
		unit, distance := " ROWS", "%d"
		if f.Range {
			if unit = " RANGE"; len(w.OrderBy) > 0 && TypeName(w.OrderBy[0].Expr.Type()) == typeNames[schema.Timestamp] {
				distance = "to_seconds(%d)"
			}
		}
		l.write(unit, " BETWEEN ", bound(f.Start, distance), " AND ", bound(f.End, distance))
	}
	l.write(")")
}

func bound(n int64, distance string) string {
	side := " FOLLOWING"
	if n < 0 {
		n, side = -n, " PRECEDING"
	}
	switch n {
	case 0:
		return "CURRENT ROW"
	case syntax.Unbounded:
		return "UNBOUNDED" + side
	}
	return fmt.Sprintf(distance, n) + side
}
