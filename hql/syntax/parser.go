// Package syntax reads the HiveQL of Hive 3.1 into a tree.
//
// The parser is recursive descent over a slice of tokens. Keywords are ordinary
// words that the grammar recognises in place, so most of them also serve as
// names, as they did in the Hive versions that published scripts were written for.
package syntax

import (
	"strconv"
	"strings"
)

// MaxDepth is how deeply expressions, queries and types may nest. Each link of a chain such as a+b+c counts, but those of AND, OR and UNION ALL do not.
const MaxDepth = 1000

// MaxBranches bounds a chain of set operations.
const MaxBranches = 9000

// Parse reads one statement, without its semicolon. A failure is an *Error.
func Parse(text string) (s Statement, err error) {
	if c := ParseCommand(text); c != nil {
		return c, nil
	}
	return parseAll(text, (*parser).statement)
}

// ParseCommand reads a client command, or returns nil for SQL.
func ParseCommand(text string) *Command {
	name := commandOf(text)
	if name == "" {
		return nil
	}
	return &Command{Name: name, Argument: strings.TrimSpace(text[len(name):])}
}

// ParseExpr reads one expression.
func ParseExpr(text string) (Expr, error) { return parseAll(text, (*parser).expr) }

// ParseQuery reads one query.
func ParseQuery(text string) (*Query, error) { return parseAll(text, (*parser).query) }

func parseAll[T any](text string, rule func(*parser) T) (node T, err error) {
	defer Catch(&err)
	p := &parser{text: text, tokens: lex(text)}
	whole := rule(p)
	if p.peek().kind != tokenEnd {
		p.expected("the end of the statement")
	}
	return whole, nil
}

type parser struct {
	text   string
	tokens []token
	at     int
	depth  int
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// reserved words cannot be names without backticks, because a name in their place would be ambiguous.
var reserved = wordSet(`all and as between by case cross distinct else end except exists false from full group having in inner
	insert intersect into is join lateral left like not null on or order outer over partition regexp right rlike select
	table tablesample then true union using when where window with`)

// clauseWords may be names, but not aliases without AS.
var clauseWords = wordSet("limit sort cluster distribute minus map reduce")

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) ahead(n int) token { return p.tokens[min(p.at+n, len(p.tokens)-1)] }

func (p *parser) pos() Pos { return p.peek().pos }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != tokenEnd {
		p.at++
	}
	return t
}

// since returns the source from start to the end of the last token taken.
func (p *parser) since(start Pos) string { return p.text[start:p.tokens[p.at-1].end] }

func (t token) is(text string) bool {
	return t.text == text && (t.kind == tokenWord || t.kind == tokenSymbol)
}

func (t token) isName() bool {
	return t.kind == tokenQuotedName || t.kind == tokenWord && !reserved[t.text]
}

// sees reports whether the next tokens are the space-separated words and symbols of phrase.
func (p *parser) sees(phrase string) bool {
	if first := p.tokens[p.at].text; phrase != "" && (first == "" || first[0] != phrase[0]) {
		return false
	}
	for n := 0; phrase != ""; n++ {
		var word string
		if word, phrase, _ = strings.Cut(phrase, " "); !p.ahead(n).is(word) {
			return false
		}
	}
	return true
}

// accept takes the first of the phrases that comes next.
func (p *parser) accept(phrases ...string) bool {
	for _, phrase := range phrases {
		if p.sees(phrase) {
			p.at += strings.Count(phrase, " ") + 1
			return true
		}
	}
	return false
}

func (p *parser) expect(phrase string) {
	for word := range strings.SplitSeq(phrase, " ") {
		if !p.accept(word) {
			p.expected(strings.ToUpper(word))
		}
	}
}

func (p *parser) expected(what string) {
	t := p.peek()
	if t.kind == tokenEnd {
		Fail(t.pos, "expected %s, but the statement ends", what)
	}
	Fail(t.pos, "expected %s, but found %.40s", what, p.text[t.pos:t.end])
}

func (p *parser) unsupported(what string) { Fail(p.pos(), "%s is not supported", what) }

// descend counts one level of nesting. A rule that calls it defers restore(p.depth) first.
func (p *parser) descend() {
	if p.depth++; p.depth > MaxDepth {
		Fail(p.pos(), "the statement nests more than %d levels deep", MaxDepth)
	}
}

func (p *parser) restore(depth int) { p.depth = depth }

func (p *parser) name() string {
	if t := p.peek(); t.kind == tokenWord && reserved[t.text] {
		Fail(t.pos, "expected a name, but found the reserved word %s; put it between backticks to use it as one", strings.ToUpper(t.text))
	}
	return p.anyName()
}

// anyName reads a name where a reserved word cannot be mistaken, such as after a dot.
func (p *parser) anyName() string {
	if t := p.peek(); t.kind != tokenWord && t.kind != tokenQuotedName || t.text == "" {
		p.expected("a name")
	}
	return p.next().text
}

func (p *parser) tableName() TableName {
	n := TableName{Pos: p.pos(), Name: p.name()}
	if p.accept(".") {
		n.Database, n.Name = n.Name, p.anyName()
	} else if database, name, found := strings.Cut(n.Name, "."); found {
		n.Database, n.Name = database, name
	}
	return n
}

// str reads a string. Adjacent strings are one.
func (p *parser) str() string {
	if p.peek().kind != tokenString {
		p.expected("a quoted string")
	}
	if p.ahead(1).kind != tokenString {
		return p.next().text
	}
	var b strings.Builder
	for p.peek().kind == tokenString {
		b.WriteString(p.next().text)
	}
	return b.String()
}

// strAfter reads the string after an optional phrase.
func (p *parser) strAfter(phrase string) string {
	if p.accept(phrase) {
		return p.str()
	}
	return ""
}

func (p *parser) integer() int64 {
	n, err := strconv.ParseInt(p.peek().text, 10, 64)
	if p.peek().kind != tokenNumber || err != nil {
		p.expected("a whole number")
	}
	p.next()
	return n
}

// list reads one or more items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosed reads a list in parentheses.
func enclosed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// skipEnclosed passes a parenthesised part that has no effect here.
func (p *parser) skipEnclosed() {
	p.expect("(")
	for open := 1; open > 0; {
		switch t := p.next(); {
		case t.kind == tokenEnd:
			p.expected(")")
		case t.is("("):
			open++
		case t.is(")"):
			open--
		}
	}
}

func (p *parser) skipRest() { p.at = len(p.tokens) - 1 }
