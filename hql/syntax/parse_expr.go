package syntax

import (
	"strings"

	"github.com/sqimport/sqimport/schema"
)

// level is how tightly an operator binds, loosest first.
type level uint8

const (
	levelNot level = iota + 1
	levelEqual
	levelCompare
	levelIs
	levelBitOr
	levelBitAnd
	levelConcat
	levelAdd
	levelMultiply
	levelXor
	levelUnary
)

var infix = map[string]struct {
	level    level
	function string
}{
	"=": {levelEqual, "="}, "==": {levelEqual, "="}, "<>": {levelEqual, "<>"}, "!=": {levelEqual, "<>"}, "<=>": {levelEqual, "<=>"},
	"<": {levelCompare, "<"}, "<=": {levelCompare, "<="}, ">": {levelCompare, ">"}, ">=": {levelCompare, ">="},
	"|": {levelBitOr, "|"}, "&": {levelBitAnd, "&"}, "||": {levelConcat, "concat"}, "+": {levelAdd, "+"}, "-": {levelAdd, "-"},
	"*": {levelMultiply, "*"}, "/": {levelMultiply, "/"}, "%": {levelMultiply, "%"}, "div": {levelMultiply, "div"}, "^": {levelXor, "^"},
}

var (
	predicateWords = wordSet("like rlike regexp in between")
	prefixes       = map[string]string{"-": "negative", "+": "positive", "~": "~"}
)

func call(at Pos, name string, args ...Expr) *Call { return &Call{Pos: at, Name: name, Args: args} }

func negateIf(negated bool, e Expr) Expr {
	if negated {
		return call(e.Position(), "not", e)
	}
	return e
}

func (p *parser) expr() Expr {
	// Long lists are of bare literals, which need not pass every operator.
	if t, next := p.peek(), p.ahead(1); (t.kind == tokenNumber || t.kind == tokenString) && (next.is(",") || next.is(")")) {
		return p.primary()
	}
	return p.chain("or", func() Expr { return p.chain("and", func() Expr { return p.operand(levelNot) }) })
}

// chain reads a run of AND or OR as one call, so that a long one does not nest.
func (p *parser) chain(word string, operand func() Expr) Expr {
	first := operand()
	if !p.sees(word) {
		return first
	}
	c := call(p.pos(), word, first)
	for p.accept(word) {
		c.Args = append(c.Args, operand())
	}
	return c
}

// operand reads an expression whose operators bind at least as tightly as least.
func (p *parser) operand(least level) Expr {
	defer p.restore(p.depth)
	e := p.prefixed()
	for {
		longer := p.suffix(e, least)
		if longer == nil {
			return e
		}
		e = longer
		p.descend()
	}
}

func (p *parser) prefixed() Expr {
	p.descend()
	t := p.peek()
	if p.accept("not", "!") {
		return call(t.pos, "not", p.operand(levelNot))
	}
	if name := prefixes[t.text]; name != "" && p.accept(t.text) {
		return call(t.pos, name, p.operand(levelUnary))
	}
	return p.primary()
}

// suffix reads one operator with its right side, or returns nil.
func (p *parser) suffix(left Expr, least level) Expr {
	t := p.peek()
	if op, ok := infix[t.text]; ok && op.level >= least && p.accept(t.text) {
		if opposites[op.function] != "" && p.seesQuantifier() {
			return p.quantified(t.pos, op.function, left)
		}
		return call(t.pos, op.function, left, p.operand(op.level+1))
	}
	switch {
	case p.accept("."):
		if p.accept("*") {
			return &Star{Pos: left.Position(), Table: p.qualifier(left)}
		}
		return &Field{Pos: p.pos(), Of: left, Name: p.anyName()}
	case p.accept("["):
		index := p.expr()
		p.expect("]")
		return call(t.pos, "index", left, index)
	case p.sees("is distinct") || p.sees("is not distinct"):
		if least > levelEqual {
			return nil
		}
		p.next()
		same := p.accept("not")
		p.expect("distinct from")
		return negateIf(!same, call(t.pos, "<=>", left, p.operand(levelCompare)))
	case least <= levelIs && p.accept("is"):
		name := "is"
		if p.accept("not") {
			name = "isnot"
		}
		if name += p.peek().text; !p.accept("null", "true", "false") {
			p.expected("NULL, TRUE, FALSE or DISTINCT FROM")
		}
		return call(t.pos, name, left)
	case least <= levelCompare && t.kind == tokenWord && predicateWords[t.text]:
		return p.predicate(left)
	case least <= levelCompare && (t.is("not") || t.is("!")) && p.ahead(1).kind == tokenWord && predicateWords[p.ahead(1).text]:
		p.next()
		return negateIf(true, p.predicate(left))
	}
	return nil
}

var opposites = map[string]string{"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

func (p *parser) seesQuantifier() bool {
	return (p.sees("all (") || p.sees("any (") || p.sees("some (")) && (p.ahead(2).is("select") || p.ahead(2).is("with"))
}

// quantified reads ALL, ANY or SOME and a subquery. A comparison holds for all if its opposite holds for none.
func (p *parser) quantified(at Pos, operator string, left Expr) Expr {
	all := p.next().is("all")
	if all {
		operator = opposites[operator]
	}
	return negateIf(all, &Subquery{Pos: at, In: left, Operator: operator, Query: p.subquery()})
}

func (p *parser) qualifier(e Expr) string {
	switch e := e.(type) {
	case *Name:
		return e.Name
	case *Field:
		return e.Name
	}
	Fail(e.Position(), "only a table's name can stand before .*")
	return ""
}

func (p *parser) predicate(left Expr) Expr {
	t := p.next()
	switch {
	case t.is("between"):
		low := p.operand(levelIs)
		p.expect("and")
		return call(t.pos, "between", left, low, p.operand(levelIs))
	case t.is("in") && p.seesSubquery():
		return &Subquery{Pos: t.pos, In: left, Operator: "=", Query: p.subquery()}
	case t.is("in"):
		return call(t.pos, "in", append([]Expr{left}, enclosed(p, p.expr)...)...)
	case t.is("like") && (p.sees("any (") || p.sees("all (")):
		name := "like" + p.next().text
		return call(t.pos, name, append([]Expr{left}, enclosed(p, p.expr)...)...)
	}
	return call(t.pos, t.text, left, p.operand(levelIs))
}

func (p *parser) seesSubquery() bool {
	return p.sees("( select") || p.sees("( with") || p.sees("( from")
}

func (p *parser) subquery() *Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) primary() Expr {
	t, following := p.peek(), p.ahead(1)
	switch {
	case t.kind == tokenNumber:
		p.next()
		return p.bareInterval(&Literal{Pos: t.pos, Kind: Number, Text: t.text})
	case t.kind == tokenString:
		return p.bareInterval(&Literal{Pos: t.pos, Kind: String, Text: p.str()})
	case p.accept("null"):
		return &Literal{Pos: t.pos}
	case p.accept("true", "false"):
		return &Literal{Pos: t.pos, Kind: Boolean, Text: t.text}
	case following.kind == tokenString && p.accept("date"):
		return &Literal{Pos: t.pos, Kind: Date, Text: p.str()}
	case following.kind == tokenString && p.accept("timestamp"):
		return &Literal{Pos: t.pos, Kind: Timestamp, Text: p.str()}
	case following.kind == tokenString && p.accept("timestamplocaltz"):
		return &Literal{Pos: t.pos, Kind: LocalTimestamp, Text: p.str()}
	case (following.kind == tokenString || following.kind == tokenNumber || following.is("(")) && p.accept("interval"):
		return p.interval()
	case p.accept("*"):
		return &Star{Pos: t.pos}
	case p.accept("case"):
		return p.caseExpr(t.pos)
	case p.accept("exists"):
		return &Subquery{Pos: t.pos, Exists: true, Query: p.subquery()}
	case p.seesSubquery():
		return &Subquery{Pos: t.pos, Query: p.subquery()}
	case t.is("("):
		items := enclosed(p, p.expr)
		if len(items) > 1 {
			return call(t.pos, "struct", items...)
		}
		return p.bareInterval(items[0])
	case following.is("(") && (t.isName() || t.is("like") || t.is("rlike") || t.is("regexp")):
		return p.function()
	case p.accept("current_date", "current_timestamp"):
		return call(t.pos, t.text)
	case t.isName():
		return &Name{Pos: t.pos, Name: p.name(), Quoted: t.kind == tokenQuotedName}
	}
	p.expected("an expression")
	return nil
}

func (p *parser) caseExpr(at Pos) Expr {
	c := call(at, "when")
	if !p.sees("when") {
		c = call(at, "case", p.expr())
	}
	p.expect("when")
	for more := true; more; more = p.accept("when") {
		condition := p.expr()
		p.expect("then")
		c.Args = append(c.Args, condition, p.expr())
	}
	if p.accept("else") {
		c.Args = append(c.Args, p.expr())
	}
	p.expect("end")
	return c
}

var intervalUnits = wordSet("year month day hour minute second")

func (p *parser) intervalUnit() (unit string, ok bool) {
	unit = strings.TrimSuffix(p.peek().text, "s")
	return unit, p.peek().kind == tokenWord && intervalUnits[unit]
}

// interval reads what follows INTERVAL, which is also valid without that word.
func (p *parser) interval() Expr {
	amount := p.primary()
	if c, ok := amount.(*Call); !ok || !strings.Contains(c.Name, "interval") {
		p.expected("a unit such as DAY or YEAR TO MONTH")
	}
	return amount
}

func (p *parser) intervalOf(amount Expr) Expr {
	at := amount.Position()
	switch {
	case p.accept("year to month"):
		return call(at, "interval_year_month", amount)
	case p.accept("day to second"):
		return call(at, "interval_day_time", amount)
	}
	unit, _ := p.intervalUnit()
	p.next()
	return call(at, "internal_interval", &Literal{Pos: at, Kind: String, Text: unit}, amount)
}

// bareInterval reads the unit in forms such as d + 1 DAY, which leave INTERVAL out.
func (p *parser) bareInterval(amount Expr) Expr {
	if _, ok := p.intervalUnit(); ok {
		return p.intervalOf(amount)
	}
	return amount
}

func (p *parser) function() Expr {
	t := p.next()
	p.expect("(")
	c := call(t.pos, t.text)
	switch {
	case t.is("cast"):
		of := p.expr()
		p.expect("as")
		cast := &Cast{Pos: t.pos, Of: of, Type: p.dataType()}
		p.expect(")")
		return cast
	case t.is("extract"):
		c.Name = p.anyName()
		if c.Name == "week" {
			c.Name = "weekofyear"
		}
		p.expect("from")
		c.Args = []Expr{p.expr()}
	case !p.sees(")"):
		if c.Distinct = p.accept("distinct"); !c.Distinct {
			p.accept("all")
		}
		c.Args = list(p, p.expr)
		if t.is("floor") && p.accept("to") {
			c.Name = "floor_" + p.anyName()
		}
	}
	p.nullTreatment(c)
	p.expect(")")
	p.nullTreatment(c)
	if p.accept("over") {
		c.Over = p.window()
	}
	if kind, ok := plainTypes[c.Name]; ok && len(c.Args) == 1 && c.Over == nil && !c.Distinct {
		return &Cast{Pos: t.pos, Of: c.Args[0], Type: schema.Of(kind)}
	}
	return c
}

func (p *parser) nullTreatment(c *Call) {
	if !p.accept("respect nulls") && p.accept("ignore nulls") {
		c.IgnoreNulls = true
	}
}

func (p *parser) window() *Window {
	w := &Window{Pos: p.pos()}
	if !p.accept("(") {
		w.Base = p.name()
		return w
	}
	if t := p.peek(); t.isName() && !p.ahead(1).is("by") && !t.is("rows") && !t.is("range") {
		w.Base = p.name()
	}
	if p.accept("cluster by") {
		w.PartitionBy = p.keys()
		w.OrderBy = ascending(w.PartitionBy)
	} else if p.accept("partition by", "distribute by") {
		w.PartitionBy = p.keys()
	}
	if p.accept("order by", "sort by") {
		w.OrderBy = p.orders()
	}
	if t := p.peek(); p.accept("rows", "range") {
		w.Frame = &Frame{Range: t.is("range")}
		between := p.accept("between")
		if w.Frame.Start = p.frameBound(); between {
			p.expect("and")
			w.Frame.End = p.frameBound()
		}
		if f := w.Frame; f.Start > f.End || f.Start == Unbounded || f.End == -Unbounded {
			Fail(t.pos, "the window frame ends before it starts")
		}
	}
	p.expect(")")
	return w
}

func (p *parser) frameBound() int64 {
	if p.accept("current row") {
		return 0
	}
	distance := int64(Unbounded)
	if !p.accept("unbounded") {
		distance = p.integer()
	}
	if p.accept("preceding") {
		return -distance
	}
	p.expect("following")
	return distance
}
