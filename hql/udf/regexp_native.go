package udf

import (
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
)

// The engine has RE2 too, with a DFA that makes it several times faster than Go's. It runs the
// constant patterns that mean the same there for every text.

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
		if re.linear == nil || re.hasEnd || re.hasBoundary || len(re.linear.String()) > mostSteps {
			return e
		}
		tree, _ := syntax.Parse(re.linear.String(), syntax.Perl)
		if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > mostSteps {
			return e
		}
		if native := lower(c.then(c.Name, c.Result, slices.Concat(c.Args[:1], []plan.Expr{plan.Text(re.linear.String())}, c.Args[2:])...), re, tree); native != nil {
			return native
		}
		return e
	}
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

func nativeReplace(c *Call, re *javaRegexp, _ *syntax.Regexp) plan.Expr {
	if replacement, ok := literalText(c.Args[2]); !ok || re.canBeEmpty || strings.ContainsAny(replacement, `$\`) {
		return nil
	}
	return c.sql("regexp_replace($1, $2, $3, 'g')")
}
