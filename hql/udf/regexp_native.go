package udf

import (
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
)

// The engine has RE2 too, with a DFA that makes it several times faster than Go's. It runs the
// constant patterns that it can express, on the texts for which they mean the same there.

// natively binds in Go, and then lets lower replace that with SQL if the pattern allows. lower returns nil to decline.
func natively(bind func(*Call) plan.Expr, lower func(c *Call, re *javaRegexp, tree *syntax.Regexp) plan.Expr) func(*Call) plan.Expr {
	const mostSteps = 1000 // well within the engine's memory for a pattern
	return func(c *Call) plan.Expr {
		e := bind(c)
		pattern, _ := literalText(c.Args[1])
		if _, folded := e.(*plan.Const); folded || pattern == "" {
			return e
		}
		re, _ := compileJava(pattern)
		if re.linear == nil || len(re.linear.String()) > mostSteps {
			return e
		}
		tree, _ := syntax.Parse(re.linear.String(), syntax.Perl)
		if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > mostSteps {
			return e
		}
		native := lower(c.then(c.Name, c.Result, slices.Concat(c.Args[:1], []plan.Expr{plan.Text(re.linear.String())}, c.Args[2:])...), re, tree)
		switch {
		case native == nil:
		case !re.hasEnd && !re.hasBoundary:
			return native
		case repeatable(c.Args[0]):
			return c.then(c.Name, c.Result, c.Args[0], e, native).sql("CASE WHEN " + re.differsSQL() + " THEN $2 ELSE $3 END")
		}
		return e
	}
}

// differsSQL is the opposite of isLinearFor, for the text $1.
func (re *javaRegexp) differsSQL() string {
	var tests []string
	if re.hasBoundary {
		tests = append(tests, "strlen($1) <> length($1)")
	}
	for _, end := range lineEnds {
		if re.hasEnd {
			tests = append(tests, "suffix($1, '"+string(end)+"')")
		}
	}
	return strings.Join(tests, " OR ")
}

// repeatable reports whether e is small enough to be written several times, and always gives the same value.
func repeatable(e plan.Expr) bool {
	budget := 4
	return !plan.Any(e, func(e plan.Expr) bool {
		_, subquery := e.(*plan.Subquery)
		c, call := e.(*plan.Call)
		budget--
		return budget < 0 || subquery || call && c.Volatile
	})
}

func nativeMatch(c *Call, _ *javaRegexp, _ *syntax.Regexp) plan.Expr {
	return c.sql("regexp_matches($1, $2)")
}

// nativeExtract declines a group that may take no part in a match, for which Hive gives NULL.
func nativeExtract(c *Call, _ *javaRegexp, tree *syntax.Regexp) plan.Expr {
	group := int64(1)
	if len(c.Args) > 2 {
		given, ok := c.Args[2].(*plan.Const)
		if !ok || given.IsNull() {
			return nil
		}
		group = given.Ints[0]
	}
	if c.Args = c.Args[:2]; group > 9 || group != 0 && !alwaysCaptures(tree, int(group)) {
		return nil
	}
	return c.sql("regexp_extract($1, $2, " + strconv.FormatInt(group, 10) + ")")
}

func alwaysCaptures(re *syntax.Regexp, group int) bool {
	return re.Op == syntax.OpCapture && re.Cap == group || (re.Op == syntax.OpCapture || re.Op == syntax.OpConcat) &&
		slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return alwaysCaptures(part, group) })
}

// nativeReplace spells the replacement for RE2 by expanding it over groups that each hold their own reference.
func nativeReplace(c *Call, re *javaRegexp, _ *syntax.Regexp) plan.Expr {
	const references = `\0\1\2\3\4\5\6\7\8\9`
	replacement, ok := literalText(c.Args[2])
	if !ok || re.canBeEmpty || strings.Contains(replacement, `\`) || 2*len(re.names) >= len(references) {
		return nil
	}
	var match []int
	for at := 0; at < len(references); at += 2 {
		match = append(match, at, at+2)
	}
	spelled, err := re.expand(nil, replacement, references, match)
	if err != nil {
		return nil
	}
	c.Args[2] = plan.Text(string(spelled))
	return c.sql("regexp_replace($1, $2, $3, 'g')")
}
