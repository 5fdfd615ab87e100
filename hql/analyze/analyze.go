// Package analyze resolves the names in a syntax tree and gives it Hive's types, which makes it a plan.
// Mistakes are reported with syntax.Fail.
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

// maxSteps bounds the size of a plan, which views, CTEs and macros can make exponential in that of the text.
const maxSteps = 5_000_000

// Analyzer analyzes the queries of one statement.
type Analyzer struct {
	// Lookup finds a table or view.
	Lookup func(database, name string) (*catalog.Entry, error)
	// Scanned is told of each scan that the plan holds, whose columns are the table's and then its partition keys.
	Scanned func(*plan.Scan, *catalog.Entry)
	// Piped is told of each scan that reads what a TRANSFORM makes of input.
	Piped  func(scan *plan.Scan, input *plan.Query, t *syntax.Transform)
	Env    *udf.Env
	Macros map[string]*syntax.CreateMacro
	// Functions maps the names given by CREATE FUNCTION to built-in ones.
	Functions map[string]string
	// GroupByPosition and OrderByPosition make an integer key stand for an item of the select list.
	GroupByPosition, OrderByPosition bool
	// PatternColumns makes a quoted name in a select list a regular expression over the names of columns.
	PatternColumns bool
	// NoFetch says that Hive would run even a plain scan as a job.
	NoFetch bool
	// Expanding lists the views being expanded, none of which may be used again.
	Expanding []string

	steps         int
	sizes         map[plan.Expr]int
	partitionKeys map[plan.Expr]bool
}

// context is what a query can see besides its own FROM clause.
type context struct {
	database string
	ctes     *cteList
	outer    *scope
	// having is the clause that holds this subquery, if it is one of a query with GROUP BY.
	having *binder
}

// cteList is the tables of one WITH clause.
type cteList struct {
	tables    []syntax.CTE
	enclosing *cteList
	expanding []string
	shared    map[string]sharedTable
}

func (cx context) with(tables []syntax.CTE) context {
	if len(tables) > 0 {
		cx.ctes = &cteList{tables: tables, enclosing: cx.ctes, shared: map[string]sharedTable{}}
	}
	return cx
}

// Query returns the plan of a query.
func (a *Analyzer) Query(q *syntax.Query) *plan.Query {
	return a.query(q, context{database: a.Env.Database})
}

func (a *Analyzer) step(at syntax.Pos, cost int) {
	if a.steps += cost; a.steps > maxSteps {
		syntax.Fail(at, "the statement is too large once its views, CTEs and macros are expanded")
	}
}

// size returns how many nodes e has when what it shares is written out.
func (a *Analyzer) size(e plan.Expr) int {
	operands := plan.Operands(e)
	if len(operands) == 0 {
		return 1
	}
	if a.sizes == nil {
		a.sizes = map[plan.Expr]int{}
	}
	if a.sizes[e] == 0 {
		total := 1
		for _, operand := range operands {
			total = min(total+a.size(operand), maxSteps+1)
		}
		a.sizes[e] = total
	}
	return a.sizes[e]
}

// transform returns a scan of the command's output. Without AS, that is a key and the rest of each line.
func (a *Analyzer) transform(t *syntax.Transform, input *plan.Query) *plan.Query {
	scan := &plan.Scan{Name: t.Command}
	q := &plan.Query{Node: scan}
	for _, c := range t.Columns {
		scan.Columns, q.Names = append(scan.Columns, &plan.Column{Name: c.Name, Of: c.Type}), append(q.Names, c.Name)
	}
	if q.Outputs = plan.Exprs(scan.Columns); t.Columns == nil {
		line := &plan.Column{Name: "line", Of: schema.Of(schema.String)}
		scan.Columns, q.Names = []*plan.Column{line}, []string{"key", "value"}
		for _, pattern := range []string{`^([^\t]*)`, `(?s)^[^\t]*(?:\t(.*))?`} {
			q.Outputs = append(q.Outputs, udf.Apply(t.Pos, "nullif", udf.Apply(t.Pos, "regexp_extract", line, plan.Text(pattern)), plan.Text(`\N`)))
		}
	}
	a.Piped(scan, input, t)
	return q
}

func (a *Analyzer) query(q *syntax.Query, cx context) *plan.Query {
	a.step(q.Pos, 500)
	cx = cx.with(q.With)
	if s, ok := q.Body.(*syntax.Select); ok && s.Transform == nil {
		return a.selectQuery(s, q, cx)
	}
	result := a.body(q.Body, cx)
	if q.OrderBy == nil && q.Limit == nil {
		return result
	}
	r := relationOf(result, "", cx)
	b := a.binder(r.scope, cx, "ORDER BY")
	sorted := &plan.Query{Outputs: r.scope.values(), Names: result.Names}
	sorted.Node = r.sort(b.orderBy(q.OrderBy, sorted.Outputs), q.Limit)
	return sorted
}

func (a *Analyzer) body(body syntax.Body, cx context) *plan.Query {
	switch b := body.(type) {
	case *syntax.Query:
		return a.query(b, cx)
	case *syntax.SetOperation:
		return a.setOperation(b, cx)
	case *syntax.Values:
		cells := a.binder(&scope{next: cx.outer}, cx, "VALUES")
		return values(b.Pos, valueRows(b, func(e syntax.Expr, _ int) plan.Expr { return cells.expr(e) }))
	case *syntax.Select:
		if b.Transform != nil {
			return a.transform(b.Transform, a.selectQuery(b, &syntax.Query{}, context{database: cx.database, ctes: cx.ctes}))
		}
	}
	return a.query(&syntax.Query{Pos: body.Position(), Body: body}, cx)
}

func (a *Analyzer) setOperation(s *syntax.SetOperation, cx context) *plan.Query {
	left, right := a.body(s.Left, cx), a.body(s.Right, cx)
	if len(left.Outputs) != len(right.Outputs) {
		syntax.Fail(s.Pos, "the left side has %d columns, but the right side has %d", len(left.Outputs), len(right.Outputs))
	}
	node := &plan.SetOperation{Operator: s.Operator, All: s.All, Branches: []*plan.Query{left, right}}
	for i, name := range left.Names {
		t := udf.UnionType(s.Pos, "column "+name, left.Outputs[i], right.Outputs[i])
		left.Outputs[i], right.Outputs[i] = udf.Cast(s.Pos, left.Outputs[i], t), udf.Cast(s.Pos, right.Outputs[i], t)
		node.Columns = append(node.Columns, &plan.Column{Name: name, Of: t})
	}
	// A long chain of one operator becomes one node.
	if inner, ok := left.Node.(*plan.SetOperation); ok && inner.Operator == s.Operator && inner.All == s.All && slices.Equal(left.Outputs, plan.Exprs(inner.Columns)) {
		node.Branches = append(inner.Branches, right)
	}
	return &plan.Query{Node: node, Outputs: plan.Exprs(node.Columns), Names: left.Names}
}

// View returns the plan of a view, with the view's names for its columns.
func (a *Analyzer) View(at syntax.Pos, e *catalog.Entry) *plan.Query {
	if slices.Contains(a.Expanding, e.String()) {
		syntax.Fail(at, "view %s would be defined by itself", e)
	}
	a.Expanding = append(a.Expanding, e.String())
	q, err := a.expand(e.View)
	if a.Expanding = a.Expanding[:len(a.Expanding)-1]; err != nil {
		syntax.Fail(at, "in view %s: %v", e, err)
	}
	view := &plan.Query{Node: q.Node}
	columns := e.Table.AllColumns()
	for i, c := range columns {
		if len(columns) != len(q.Names) { // a table under SELECT * has changed since
			if i = slices.Index(q.Names, c.Name); i < 0 {
				syntax.Fail(at, "view %s no longer matches the tables that it reads; create it again", e)
			}
		}
		view.Outputs, view.Names = append(view.Outputs, q.Outputs[i]), append(view.Names, c.Name)
	}
	return view
}

func (a *Analyzer) expand(v *catalog.View) (q *plan.Query, err error) {
	defer syntax.Catch(&err)
	tree, err := syntax.ParseQuery(v.Query)
	if err != nil {
		return nil, err
	}
	return a.query(tree, context{database: cmp.Or(v.Database, catalog.DefaultDatabase)}), nil
}
