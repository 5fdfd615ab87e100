package analyze

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
)

// selectQuery analyzes a SELECT together with the ORDER BY and LIMIT of q, which can see its FROM clause.
//
// Every clause is first bound over the FROM clause's columns, with the aggregates left in place.
// Grouping and DISTINCT then rewrite the later clauses in terms of the columns that they keep.
func (a *Analyzer) selectQuery(s *syntax.Select, q *syntax.Query, cx context) *plan.Query {
	r := a.source(s.From, cx)
	r.filter(a.binder(r.scope, cx, "WHERE").condition(s.Where))
	if cx.outer == nil {
		r.node = indexJoins(r.node, nil)
	}

	b := a.binder(r.scope, cx, "")
	b.windows, b.group = s.Windows, &grouping{input: r.scope, order: plan.OrderOf(r.node), positions: map[plan.Expr]syntax.Pos{}}
	result := b.selectList(r, s)
	b.group.bindKeys(a.binder(r.scope, cx, "GROUP BY"), s, result.Outputs)

	aliases := &scope{next: r.scope}
	for i, name := range result.Names {
		aliases.fields = append(aliases.fields, field{name: name, value: result.Outputs[i]})
	}
	having := b.in(b.group.withoutKeyNames(aliases)).condition(s.Having)
	order := b.in(aliases).orderBy(q.OrderBy, result.Outputs)
	b.in(aliases).exprs(q.DistributeBy)
	if q.OrderBy == nil && q.Limit != nil && !s.Distinct {
		order = windowOrder(result.Outputs)
	}

	later := slices.Concat(pointers(result.Outputs), orderPointers(order))
	if having != nil {
		later = append(later, &having)
	}
	if b.group.needed(s, later) {
		if s.Distinct && s.GroupBy != nil && slices.ContainsFunc(s.Items, isStar) {
			syntax.Fail(s.Pos, "SELECT DISTINCT * cannot be combined with GROUP BY")
		}
		b.group.apply(r, s.Pos, later)
	} else if having != nil {
		syntax.Fail(s.Having.Position(), "HAVING needs GROUP BY or an aggregate")
	}
	if having != nil && plan.Any(having, plan.IsWindow) {
		syntax.Fail(s.Having.Position(), "HAVING cannot use a window function")
	}
	r.filter(having)
	r.defineWindowInputs(slices.Concat(pointers(result.Outputs), orderPointers(order)))

	if s.Distinct {
		distinct := &grouping{input: r.scope, positions: b.group.positions, keys: slices.Clone(result.Outputs), distinct: true}
		distinct.apply(r, s.Pos, slices.Concat(pointers(result.Outputs), orderPointers(order)))
	}
	r.materialize(slices.Concat(pointers(result.Outputs), orderPointers(order)))
	result.Node = r.sort(order, q.Limit)
	return result
}

func isStar(item syntax.Item) bool {
	_, ok := item.Expr.(*syntax.Star)
	return ok
}

func pointers(exprs []plan.Expr) []*plan.Expr {
	all := make([]*plan.Expr, len(exprs))
	for i := range exprs {
		all[i] = &exprs[i]
	}
	return all
}

func orderPointers(order []plan.Order) []*plan.Expr {
	all := make([]*plan.Expr, len(order))
	for i := range order {
		all[i] = &order[i].Expr
	}
	return all
}

// materialize replaces each expression that is not a constant by a column. One that appears twice,
// as an item and through its alias, is computed once.
func (r *relation) materialize(exprs []*plan.Expr) {
	var added []plan.Definition
	columns := map[plan.Expr]*plan.Column{}
	for _, e := range exprs {
		switch (*e).(type) {
		case *plan.Const, *plan.Column:
			continue
		}
		if columns[*e] == nil {
			columns[*e] = &plan.Column{Of: (*e).Type()}
			added = append(added, plan.Definition{Column: columns[*e], Value: *e})
		}
		*e = columns[*e]
	}
	r.project(added)
}

// selectList binds the items. If they are one table function, it also gives r that function's rows.
func (b *binder) selectList(r *relation, s *syntax.Select) *plan.Query {
	if c, ok := s.Items[0].Expr.(*syntax.Call); ok && len(s.Items) == 1 && b.Macros[c.Name] == nil && b.function(c).Kind == udf.Table {
		if s.GroupBy != nil || s.Having != nil {
			syntax.Fail(c.Pos, "a table function cannot be combined with GROUP BY; use a subquery")
		}
		q := b.tableFunctionItem(r, c)
		rename(c.Pos, q.Names, s.Items[0].Aliases)
		r.node = q.Node
		return q
	}
	q, earlier := &plan.Query{}, &scope{next: r.scope}
	b = b.in(b.scope)
	if b.windowScope = earlier; s.GroupBy == nil {
		b.windowScope = &scope{fields: r.scope.fields, next: earlier}
	}
	for _, item := range s.Items {
		if fields := b.expansion(item.Expr); fields != nil {
			for _, f := range fields {
				q.Outputs, q.Names = append(q.Outputs, f.value), append(q.Names, f.name)
			}
			continue
		}
		name := fmt.Sprint("_c", len(q.Names))
		for slices.Contains(q.Names, name) {
			name += "_1"
		}
		switch e := item.Expr.(type) {
		case *syntax.Name:
			name = e.Name
		case *syntax.Field:
			name = e.Name
		}
		q.Outputs, q.Names = append(q.Outputs, b.expr(item.Expr)), append(q.Names, name)
		rename(item.Expr.Position(), q.Names[len(q.Names)-1:], item.Aliases)
		if item.Aliases != nil {
			earlier.fields = append(earlier.fields, field{name: item.Aliases[0], value: q.Outputs[len(q.Outputs)-1]})
		}
	}
	return q
}

// expansion returns the columns that an item stands for if it is * or a pattern, and otherwise nil.
func (b *binder) expansion(item syntax.Expr) []field {
	var table, pattern string
	switch e := item.(type) {
	case *syntax.Star:
		return b.star(e)
	case *syntax.Name:
		pattern = e.Name
	case *syntax.Field:
		if of, ok := e.Of.(*syntax.Name); ok && b.scope.hasTable(of.Name) {
			table, pattern = of.Name, e.Name
		}
	}
	if !b.PatternColumns || !strings.ContainsFunc(pattern, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return nil
	}
	at := item.Position()
	fields := slices.DeleteFunc(b.star(&syntax.Star{Pos: at, Table: table}), func(f field) bool { return !udf.MatchesWhole(at, f.name, pattern) })
	if len(fields) == 0 {
		syntax.Fail(at, "no column matches the pattern %s", pattern)
	}
	return fields
}

// tableFunctionItem allows aggregates over all rows in the arguments, as in explode(ngrams(...)).
func (b *binder) tableFunctionItem(r *relation, c *syntax.Call) *plan.Query {
	q := b.unnest(r, c, false)
	node := q.Node.(*plan.Unnest)
	if array := []*plan.Expr{&node.Array}; b.group.needed(&syntax.Select{}, array) {
		b.group.apply(r, c.Pos, array)
		node.Input = r.node
	}
	return q
}

// position returns the item that an integer key stands for, or nil if the key is anything else.
func position(key syntax.Expr, items []plan.Expr) plan.Expr {
	l, ok := key.(*syntax.Literal)
	if !ok || l.Kind != syntax.Number {
		return nil
	}
	n, err := strconv.Atoi(l.Text)
	if err != nil {
		return nil
	}
	if n < 1 || n > len(items) {
		syntax.Fail(l.Pos, "the select list has no item %d", n)
	}
	return items[n-1]
}

// orderBy binds the keys that are not constants. items are what positions stand for, if any.
func (b *binder) orderBy(keys []syntax.Order, items []plan.Expr) []plan.Order {
	var order []plan.Order
	for _, key := range keys {
		var e plan.Expr
		if b.OrderByPosition && items != nil {
			e = position(key.Expr, items)
		}
		if e == nil {
			e = b.expr(key.Expr)
		}
		if _, constant := e.(*plan.Const); !constant {
			order = append(order, plan.Order{Expr: udf.OrderKey(e), Descending: key.Descending, NullsFirst: key.NullsFirst})
		}
	}
	return order
}
