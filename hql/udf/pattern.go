package udf

import (
	"errors"
	"regexp"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

func patternFunctions() []Function {
	const test, tests = "string, string -> boolean", "string, string, string... -> boolean"
	return []Function{
		{Names: "like", Signatures: test, Help: "Whether a string matches a pattern in which _ is any character and % any run.", Bind: like},
		{Names: "likeany", Signatures: tests, Help: "a LIKE ANY (pattern, ...).", Bind: likeEach("or")},
		{Names: "likeall", Signatures: tests, Help: "a LIKE ALL (pattern, ...).", Bind: likeEach("and")},
		{Names: "rlike regexp", Signatures: test, Help: "Whether a Java regular expression matches somewhere in a string.",
			Bind: natively(withCompiled(compileJava, func(r *Row, re *javaRegexp) { r.setBool(r.str(1) != "" && r.matches(re, r.str(0))) }), nativeMatch)},
		{Names: "regexp_extract", Signatures: "string, string, int? -> string", Help: "A group of the first match, by default group 1; empty without a match.", Bind: natively(withCompiled(compileJava, regexpExtract), nativeExtract)},
		{Names: "regexp_replace", Signatures: "string, string, string -> string", Help: "With every match replaced. $1 or ${name} stands for a group.", Bind: natively(withCompiled(compileJava, regexpReplace), nativeReplace)},
		{Names: "str_to_map", Signatures: "text, text?, text?", Help: "A map from text, split by regular expressions between entries (a comma) and before values (a colon).", Bind: stringToMap},
		{Names: "split", Signatures: "string, string -> array<string>", Help: "The parts between the matches of a regular expression.", Bind: split},
	}
}

// withCompiled binds a body whose second argument is compiled first, as a pattern is.
func withCompiled[T any](compile func(string) (T, error), body func(*Row, T)) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		patterns := &memo[T]{compile: compile}
		if pattern, ok := literalText(c.Args[1]); ok {
			if _, err := patterns.get(pattern); err != nil {
				c.fail("%v", err)
			}
		}
		return c.rows(func(r *Row) {
			var re T
			if re, r.err = patterns.get(r.str(1)); r.err == nil {
				body(r, re)
			}
		})
	}
}

func like(c *Call) plan.Expr {
	if pattern, ok := literalText(c.Args[1]); ok && !strings.Contains(pattern, `\`) {
		return c.sql("$1 LIKE $2")
	}
	return withCompiled(compileLike, func(r *Row, re *regexp.Regexp) { r.setBool(re.MatchString(r.str(0))) })(c)
}

func likeEach(connective string) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		var tests []plan.Expr
		for _, pattern := range c.Args[1:] {
			if constant, ok := pattern.(*plan.Const); ok && constant.IsNull() {
				return plan.Null(booleanType)
			}
			tests = append(tests, Apply(c.Pos, "like", c.Args[0], pattern))
		}
		return Apply(c.Pos, connective, tests...)
	}
}

func compileLike(pattern string) (*regexp.Regexp, error) {
	// The pattern is quoted first, which doubles its backslashes.
	wildcards := strings.NewReplacer(`\\%`, "%", `\\_`, "_", "%", ".*", "_", ".")
	return regexp.Compile(`(?s)^` + wildcards.Replace(regexp.QuoteMeta(pattern)) + `$`)
}

func regexpExtract(r *Row, re *javaRegexp) {
	found, group := r.find(re, r.str(0), 1), int(r.intOr(2, 1))
	switch {
	case found == nil:
		r.setStr("")
	case group < 0 || group > len(re.names):
		r.fail("the pattern has no group %d", group)
	case found[0][2*group] >= 0:
		r.setStr(r.str(0)[found[0][2*group]:found[0][2*group+1]])
	}
}

func regexpReplace(r *Row, re *javaRegexp) {
	text, out, end := r.str(0), r.out.Bytes, 0
	for _, match := range r.find(re, text, -1) {
		var err error
		if out, err = re.expand(append(out, text[end:match[0]]...), r.str(2), text, match); err != nil {
			r.err = err
			return
		}
		end = match[1]
	}
	r.setAppended(append(out, text[end:]...))
}

// expand appends a replacement as Java's Matcher does.
func (re *javaRegexp) expand(out []byte, replacement, text string, match []int) ([]byte, error) {
	for i := 0; i < len(replacement); i++ {
		if replacement[i] != '$' {
			if replacement[i] == '\\' {
				if i++; i == len(replacement) {
					return nil, errors.New("the replacement ends in a backslash")
				}
			}
			out = append(out, replacement[i])
			continue
		}
		group, n := groupNumber(replacement[i+1:], len(re.names))
		if rest, named := strings.CutPrefix(replacement[i:], "${"); named {
			if name, _, closed := strings.Cut(rest, "}"); closed && groupNamed(re.names, name) > 0 {
				group, n = groupNamed(re.names, name), len(name)+2
			}
		}
		if i += n; n == 0 || group > len(re.names) {
			return nil, errors.New(`a $ in the replacement names no group; write \\$ for a dollar sign`)
		}
		if match[2*group] >= 0 {
			out = append(out, text[match[2*group]:match[2*group+1]]...)
		}
	}
	return out, nil
}

func split(c *Call) plan.Expr {
	if pattern, ok := literalText(c.Args[1]); ok && !plan.AllConstant(c.Args) {
		if re, err := compileJava(pattern); err == nil && re.literal != "" {
			return c.vectors("", splitAt(re.literal))
		}
	}
	return withCompiled(compileJava, func(r *Row, re *javaRegexp) {
		if parts := &r.out.Children[0]; re.class != nil {
			re.class.split(r.str(0), func(part string) { appendString(parts, part) })
		} else {
			for _, part := range r.split(re, r.str(0), -1) {
				appendString(parts, part)
			}
		}
		r.out.EndEntry()
	})(c)
}

// splitAt splits a column at a plain separator. The rows of a vector lie end to end, so each search and each copy runs across them.
func splitAt(separator string) plan.Kernel {
	return func(args []plan.Input, rows int, out *batch.Vector) error {
		in, parts := args[0].Vector, &out.Children[0]
		text := view(in.Bytes[:in.Offsets[rows]])
		find := func(from int) int {
			if i := strings.Index(text[from:], separator); i >= 0 {
				return from + i
			}
			return len(text)
		}
		out.Resize(rows)
		copy(out.Nulls, in.Nulls)
		kept, ends, copied, next := parts.Bytes, parts.Offsets, 0, find(0)
		for row, end := range in.Offsets[1 : rows+1] {
			for ; next+len(separator) <= end; next = find(copied) {
				kept, copied = append(kept, text[copied:next]...), next+len(separator)
				ends = append(ends, len(kept))
			}
			if next < end { // the match runs on into the next row
				next = find(end)
			}
			if !in.Nulls[row] {
				ends = append(ends, len(kept)+end-copied)
			}
			out.Offsets[row+1] = len(ends) - 1
		}
		parts.Bytes, parts.Offsets = append(kept, text[copied:]...), ends
		parts.Resize(len(ends) - 1)
		clear(parts.Nulls)
		return nil
	}
}

// split cuts at up to limit matches. It keeps empty parts at the end, and makes none for an empty match at the start.
func (r *Row) split(re *javaRegexp, text string, limit int) []string {
	if re.literal != "" {
		return strings.SplitN(text, re.literal, limit+int(boolInt(limit > 0)))
	}
	var parts []string
	start := 0
	for _, match := range r.find(re, text, limit) {
		if match[1] > 0 {
			parts, start = append(parts, text[start:match[0]]), match[1]
		}
	}
	return append(parts, text[start:])
}

func stringToMap(c *Call) plan.Expr {
	between, within := &memo[*javaRegexp]{compile: compileJava}, &memo[*javaRegexp]{compile: compileJava}
	return c.returns(schema.MapOf(stringType, stringType)).rowsWithNulls(func(r *Row) {
		entries, errEntries := between.get(r.strOr(1, ","))
		pairs, errPairs := within.get(r.strOr(2, ":"))
		if r.err = errors.Join(errEntries, errPairs); r.err != nil {
			return
		}
		parts := r.split(entries, r.str(0), -1)
		for len(parts) > 0 && parts[len(parts)-1] == "" && (r.null(0) || r.str(0) != "") {
			parts = parts[:len(parts)-1]
		}
		last := map[string][]string{}
		for i, part := range parts {
			pair := r.split(pairs, part, 1)
			parts[i], last[pair[0]] = pair[0], pair
		}
		for _, key := range parts {
			if pair, first := last[key]; first {
				delete(last, key)
				if appendString(&r.out.Children[0], key); len(pair) == 2 {
					appendString(&r.out.Children[1], pair[1])
				} else {
					r.out.Children[1].AppendNull()
				}
			}
		}
		r.out.EndEntry()
	})
}
