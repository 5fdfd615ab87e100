package syntax

import (
	"strconv"

	"github.com/sqimport/sqimport/schema"
)

func (p *parser) query() *Query { return p.queryAfter(p.with()) }

func (p *parser) with() []CTE {
	if !p.accept("with") {
		return nil
	}
	return list(p, func() CTE {
		cte := CTE{Pos: p.pos(), Name: p.name()}
		p.expect("as")
		cte.Query = p.subquery()
		return cte
	})
}

func (p *parser) queryAfter(with []CTE) *Query { return p.queryFrom(with, p.term()) }

// queryFrom reads the rest of a query that starts with first. Hive gives all set operators one precedence.
func (p *parser) queryFrom(with []CTE, first Body) *Query {
	defer p.restore(p.depth)
	q := &Query{Pos: first.Position(), With: with, Body: first}
	for t, branches := p.peek(), 1; p.accept("union", "intersect", "except", "minus"); t = p.peek() {
		if branches++; branches > MaxBranches {
			Fail(t.pos, "the query has more than %d branches; give literal rows as VALUES", MaxBranches)
		}
		op := &SetOperation{Pos: t.pos, Operator: t.text, Left: q.Body}
		if t.is("minus") {
			op.Operator = "except"
		}
		if op.All = p.accept("all"); !op.All {
			p.accept("distinct")
		}
		if left, ok := op.Left.(*SetOperation); !ok || !op.All || !left.All || op.Operator != "union" || left.Operator != "union" {
			p.descend()
		}
		op.Right = p.term()
		q.Body = op
	}
	p.ordering(q)
	if p.sees("union") || p.sees("intersect") || p.sees("except") {
		Fail(p.pos(), "ORDER BY and LIMIT apply to the whole result; put parentheses around a branch that has its own")
	}
	return q
}

func (p *parser) ordering(q *Query) {
	if p.accept("order by") {
		q.OrderBy = p.orders()
	}
	ordered := q.OrderBy != nil
	if p.accept("cluster by") {
		q.OrderBy = ascending(p.keys())
		if ordered || p.sees("distribute by") || p.sees("sort by") {
			Fail(p.pos(), "CLUSTER BY cannot be combined with ORDER BY, SORT BY or DISTRIBUTE BY")
		}
	}
	if p.accept("distribute by") {
		q.DistributeBy = p.keys()
	}
	if at := p.pos(); p.accept("sort by") {
		if ordered {
			Fail(at, "SORT BY cannot be combined with ORDER BY")
		}
		q.OrderBy = p.orders()
	}
	if p.accept("limit") {
		q.Limit = &Limit{Count: p.integer()}
		if p.accept(",") {
			q.Limit = &Limit{Offset: q.Limit.Count, Count: p.integer()}
		} else if p.accept("offset") {
			q.Limit.Offset = p.integer()
		}
	}
}

// keys reads a list of expressions, with or without parentheses around it.
func (p *parser) keys() []Expr {
	enclosed := p.sees("(")
	keys := list(p, p.expr)
	if c, ok := keys[0].(*Call); ok && enclosed && len(keys) == 1 && c.Name == "struct" {
		return c.Args
	}
	return keys
}

func ascending(keys []Expr) []Order {
	orders := make([]Order, len(keys))
	for i, key := range keys {
		orders[i] = Order{Expr: key, NullsFirst: true}
	}
	return orders
}

func (p *parser) orders() []Order {
	if p.seesEnclosedOrders() {
		return enclosed(p, p.order)
	}
	return list(p, p.order)
}

// seesEnclosedOrders tells ORDER BY (a, b DESC) from ORDER BY (a + b) DESC.
func (p *parser) seesEnclosedOrders() bool {
	if !p.sees("(") || p.seesSubquery() {
		return false
	}
	for n, open := 1, 1; open > 0 && p.ahead(n).kind != tokenEnd; n++ {
		switch t := p.ahead(n); {
		case t.is("("):
			open++
		case t.is(")"):
			open--
		case open == 1 && (t.is(",") || t.is("asc") || t.is("desc")):
			return true
		}
	}
	return false
}

func (p *parser) order() Order {
	o := Order{Expr: p.expr()}
	o.Descending = !p.accept("asc") && p.accept("desc")
	o.NullsFirst = p.accept("nulls first") || !p.accept("nulls last") && !o.Descending
	return o
}

func (p *parser) term() Body {
	defer p.restore(p.depth)
	p.descend()
	switch at := p.pos(); {
	case p.sees("("):
		return p.subquery()
	case p.accept("values"):
		return &Values{Pos: at, Rows: list(p, func() []Expr { return enclosed(p, p.expr) })}
	case p.accept("from"):
		return p.selectFrom(p.source())
	}
	return p.selectFrom(nil)
}

// selectFrom reads a SELECT. from is its FROM clause if that came first.
func (p *parser) selectFrom(from Source) *Select {
	s := &Select{Pos: p.pos()}
	switch {
	case p.accept("map", "reduce"):
		p.transform(s, list(p, p.expr))
	case p.accept("select transform"):
		p.transform(s, enclosed(p, p.expr))
	default:
		p.expect("select")
		s.Distinct = !p.accept("all") && p.accept("distinct")
		s.Items = list(p, p.item)
	}
	if from != nil {
		s.From = p.lateralViews(from)
	} else if p.accept("from") {
		s.From = p.source()
	}
	s.Where = p.exprAfter("where")
	if p.accept("group by") {
		p.groupBy(s)
	}
	s.Having = p.exprAfter("having")
	if p.accept("window") {
		s.Windows = map[string]*Window{}
		for more := true; more; more = p.accept(",") {
			name := p.name()
			p.expect("as")
			s.Windows[name] = p.window()
		}
	}
	return s
}

func (p *parser) exprAfter(word string) Expr {
	if p.accept(word) {
		return p.expr()
	}
	return nil
}

func (p *parser) item() Item {
	item := Item{Expr: p.expr()}
	if p.sees("as (") {
		p.next()
		item.Aliases = enclosed(p, p.name)
	} else if alias := p.alias(); alias != "" {
		item.Aliases = []string{alias}
	}
	return item
}

func (p *parser) alias() string {
	if t := p.peek(); p.accept("as") || t.isName() && (t.kind != tokenWord || !clauseWords[t.text]) {
		return p.name()
	}
	return ""
}

func (p *parser) transform(s *Select, inputs []Expr) {
	for _, e := range inputs {
		s.Items = append(s.Items, Item{Expr: e})
	}
	t := &Transform{Pos: s.Pos, Input: p.rowFormat()}
	p.strAfter("recordwriter")
	p.expect("using")
	t.Command = p.str()
	column := func() schema.Column {
		c := schema.Column{Name: p.name(), Type: schema.Of(schema.String)}
		if p.seesType() {
			c.Type = p.dataType()
		}
		return c
	}
	if p.accept("as") {
		if p.sees("(") {
			t.Columns = enclosed(p, column)
		} else {
			t.Columns = list(p, column)
		}
	}
	t.Output = p.rowFormat()
	p.strAfter("recordreader")
	s.Transform = t
}

func (p *parser) groupBy(s *Select) {
	switch t := p.peek(); {
	case p.sees("rollup (") || p.sees("cube ("):
		p.next()
		s.Grouping, s.GroupBy = t.text, enclosed(p, p.expr)
		return
	case p.accept("( )"):
		s.Grouping, s.Sets = "sets", [][]Expr{nil}
	case !p.sees("grouping sets"):
		s.GroupBy = p.keys()
	}
	if kind := p.ahead(1).text; p.accept("with rollup", "with cube") {
		s.Grouping = kind
	} else if p.accept("grouping sets") {
		s.Grouping = "sets"
		s.Sets = enclosed(p, func() []Expr {
			switch {
			case p.accept("( )"):
				return nil
			case p.sees("("):
				return enclosed(p, p.expr)
			}
			return []Expr{p.expr()}
		})
	}
}

func (p *parser) source() Source {
	defer p.restore(p.depth)
	p.descend()
	left := p.lateralViews(p.table())
	for {
		j := &Join{Pos: p.pos(), Left: left}
		switch {
		case p.accept(",", "join", "inner join", "cross join"):
			j.Kind = Inner
		case p.accept("left semi join"):
			j.Kind = Semi
		case p.accept("left join", "left outer join"):
			j.Kind = Left
		case p.accept("right join", "right outer join"):
			j.Kind = Right
		case p.accept("full join", "full outer join"):
			j.Kind = Full
		default:
			return left
		}
		p.descend()
		j.Right = p.lateralViews(p.table())
		if j.On = p.exprAfter("on"); j.On == nil && p.accept("using") {
			j.Using = enclosed(p, p.name)
		}
		left = p.lateralViews(j)
	}
}

func (p *parser) lateralViews(of Source) Source {
	defer p.restore(p.depth)
	for at := p.pos(); p.sees(", lateral table") || p.accept("lateral view"); at = p.pos() {
		p.descend()
		if p.accept(", lateral table") {
			of = p.lateralTable(at, of)
			continue
		}
		v := &LateralView{Pos: at, Of: of, Outer: p.accept("outer")}
		var ok bool
		if v.Call, ok = p.primary().(*Call); !ok {
			Fail(at, "LATERAL VIEW needs a table function such as explode")
		}
		if v.Alias = p.name(); p.accept("as") {
			v.Columns = list(p, p.name)
		}
		of = v
	}
	return of
}

// lateralTable reads (VALUES ...) AS alias(columns), which is a lateral view of those rows.
func (p *parser) lateralTable(at Pos, of Source) Source {
	p.expect("( values")
	rows := list(p, func() Expr { return call(at, "struct", enclosed(p, p.expr)...) })
	p.expect(")")
	p.accept("as")
	v := &LateralView{Pos: at, Of: of, Call: call(at, "inline", call(at, "array", rows...)), Alias: p.name()}
	if p.sees("(") {
		v.Columns = enclosed(p, p.name)
	}
	return v
}

func (p *parser) table() Source {
	at := p.pos()
	if p.sees("table (") {
		p.next()
	}
	if !p.sees("(") {
		return p.namedTable()
	}
	if !p.seesDerived() {
		p.next()
		inner := p.source()
		p.expect(")")
		return inner
	}
	d := &Derived{Pos: at, Query: p.subquery()}
	if d.Alias = p.alias(); d.Alias == "" {
		p.expected("an alias for the subquery")
	}
	if p.sees("(") {
		d.Columns = enclosed(p, p.name)
	}
	return d
}

// seesDerived tells a subquery from a join in parentheses. Only the former has an alias.
func (p *parser) seesDerived() bool {
	if p.seesSubquery() || p.sees("( values") {
		return true
	}
	start := p.at
	p.skipEnclosed()
	aliased := p.alias() != ""
	p.at = start
	return aliased
}

func (p *parser) namedTable() *Table {
	t := &Table{TableName: p.tableName()}
	if p.sees("(") {
		if p.ahead(1).is("on") {
			p.unsupported("a partitioned table function")
		}
		p.properties()
	}
	if p.accept("tablesample ( bucket") {
		t.Bucket = p.randomBucket()
	} else if p.accept("tablesample (") {
		if !p.ahead(1).is("rows") {
			p.unsupported("TABLESAMPLE by percentage or size")
		}
		t.Sample = &Limit{Count: p.integer()}
		p.expect("rows )")
	}
	t.Alias = p.alias()
	return t
}

// randomBucket reads x OUT OF y ON rand(). A bucket of columns would depend on the hash function that the table was made with.
func (p *parser) randomBucket() Expr {
	at, bucket := p.pos(), p.integer()
	p.expect("out of")
	buckets := p.integer()
	if bucket < 1 || bucket > buckets {
		Fail(at, "the bucket must be from 1 to %d", buckets)
	}
	if !p.sees("on rand (") {
		Fail(p.pos(), "TABLESAMPLE takes a bucket only ON rand(); to sample by a column, filter on pmod(hash(column), n)")
	}
	p.next()
	random := p.function()
	p.expect(")")
	number := func(n int64) Expr { return &Literal{Pos: at, Kind: Number, Text: strconv.FormatInt(n, 10)} }
	return call(at, "=", call(at, "floor", call(at, "*", random, number(buckets))), number(bucket-1))
}
