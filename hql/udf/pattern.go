package udf

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

func patternFunctions() []Function {
	const test, tests = "string, string -> boolean", "string, string, string... -> boolean"
	return []Function{
		{Names: "like", Signatures: test, Help: "Whether a string matches a pattern in which _ is any character and % any run.", Bind: like},
		{Names: "likeany", Signatures: tests, Help: "a LIKE ANY (pattern, ...).", Bind: likeEach("or")},
		{Names: "likeall", Signatures: tests, Help: "a LIKE ALL (pattern, ...).", Bind: likeEach("and")},
		{Names: "rlike regexp", Signatures: test, Help: "Whether a Java regular expression matches somewhere in a string.",
			Bind: withRegexp(compileJava, func(r *Row, re *regexp.Regexp) { r.setBool(r.str(1) != "" && re.MatchString(r.str(0))) })},
		{Names: "regexp_extract", Signatures: "string, string, int? -> string", Help: "A group of the first match, by default group 1; empty without a match.", Bind: withRegexp(compileJava, regexpExtract)},
		{Names: "regexp_replace", Signatures: "string, string, string -> string", Help: "With every match replaced. $1 stands for a group.", Bind: withRegexp(compileJava, regexpReplace)},
		{Names: "str_to_map", Signatures: "text, text?, text?", Help: "A map from text, split by regular expressions between entries (a comma) and before values (a colon).", Bind: stringToMap},
		{Names: "split", Signatures: "string, string -> array<string>", Help: "The parts between the matches of a regular expression.", Bind: split},
	}
}

// withRegexp binds a body whose second argument is a pattern.
func withRegexp(compile func(string) (*regexp.Regexp, error), body func(*Row, *regexp.Regexp)) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		patterns := &memo[*regexp.Regexp]{compile: compile}
		if pattern, ok := literalText(c.Args[1]); ok {
			if _, err := patterns.get(pattern); err != nil {
				c.fail("%v", err)
			}
		}
		return c.rows(func(r *Row) {
			var re *regexp.Regexp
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
	return withRegexp(compileLike, func(r *Row, re *regexp.Regexp) { r.setBool(re.MatchString(r.str(0))) })(c)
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

var posixClasses = map[string]string{
	"Lower": "a-z", "Upper": "A-Z", "ASCII": `\x00-\x7f`, "Alpha": "a-zA-Z", "Digit": "0-9", "Alnum": "a-zA-Z0-9", "Punct": "[:punct:]",
	"Graph": "[:graph:]", "Print": "[:print:]", "Blank": ` \t`, "Cntrl": "[:cntrl:]", "XDigit": "[:xdigit:]", "Space": "[:space:]",
}

// compileJava translates a java.util.regex pattern, and refuses what RE2 would read differently.
func compileJava(pattern string) (*regexp.Regexp, error) {
	var b strings.Builder
	inClass, dotAll := false, regexp.MustCompile(`\(\?[a-z]*s[a-z]*[):]`).MatchString(pattern)
	class := func(members string) {
		if !inClass {
			members = "[" + members + "]"
		}
		b.WriteString(members)
	}
	for rest := pattern; rest != ""; {
		n := 1
		name, _, _ := strings.Cut(strings.TrimPrefix(rest, `\p{`), "}")
		switch c := rest[0]; {
		case strings.HasPrefix(rest, `\p{`) && posixClasses[name] != "" && strings.Contains(rest, "}"):
			class(posixClasses[name])
			n = len(name) + 4
		case strings.HasPrefix(rest, `\u`) && len(rest) >= 6:
			b.WriteString(`\x{` + rest[2:6] + "}")
			n = 6
		case strings.HasPrefix(rest, `\s`):
			class("[:space:]")
			n = 2
		case strings.HasPrefix(rest, `\Q`):
			quoted, _, _ := strings.Cut(rest[2:], `\E`)
			b.WriteString(regexp.QuoteMeta(quoted))
			n = min(len(rest), len(quoted)+4)
		case c == '\\' && len(rest) > 1:
			b.WriteString(rest[:2])
			n = 2
		case inClass && (c == '[' || strings.HasPrefix(rest, "&&")):
			return nil, fmt.Errorf("the pattern %s nests character classes, which is not supported", format.Excerpt([]byte(pattern)))
		case c == '.' && !inClass && !dotAll:
			b.WriteString(`[^\n\r\x{85}\x{2028}\x{2029}]`)
		default:
			inClass = c == '[' || inClass && c != ']'
			b.WriteByte(c)
		}
		rest = rest[n:]
	}
	re, err := regexp.Compile(b.String())
	if err != nil {
		return nil, fmt.Errorf("the pattern %s is not valid or not supported: %s", format.Excerpt([]byte(pattern)), strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return re, nil
}

func regexpExtract(r *Row, re *regexp.Regexp) {
	match, group := re.FindStringSubmatchIndex(r.str(0)), int(r.intOr(2, 1))
	switch {
	case match == nil:
		r.setStr("")
	case group < 0 || group > re.NumSubexp():
		r.fail("the pattern has no group %d", group)
	case match[2*group] >= 0:
		r.setStr(r.str(0)[match[2*group]:match[2*group+1]])
	}
}

func regexpReplace(r *Row, re *regexp.Regexp) {
	text, out, end := r.str(0), r.out.Bytes, 0
	for _, match := range re.FindAllStringSubmatchIndex(text, -1) {
		if out, r.err = expand(append(out, text[end:match[0]]...), r.str(2), text, match); r.err != nil {
			return
		}
		end = match[1]
	}
	r.setAppended(append(out, text[end:]...))
}

// expand appends a replacement as Java's Matcher does.
func expand(out []byte, replacement, text string, match []int) ([]byte, error) {
	digit := func(i int) (int, bool) {
		if i >= len(replacement) {
			return 0, false
		}
		return int(replacement[i] - '0'), replacement[i]-'0' <= 9
	}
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
		i++
		group, ok := digit(i)
		if !ok || 2*group >= len(match) {
			return nil, errors.New(`a $ in the replacement names no group; write \\$ for a dollar sign`)
		}
		for next, ok := digit(i + 1); ok && 2*(10*group+next) < len(match); next, ok = digit(i + 1) {
			group, i = 10*group+next, i+1
		}
		if match[2*group] >= 0 {
			out = append(out, text[match[2*group]:match[2*group+1]]...)
		}
	}
	return out, nil
}

func split(c *Call) plan.Expr {
	e := withRegexp(compileJava, func(r *Row, re *regexp.Regexp) {
		for _, part := range splitJava(re, r.str(0)) {
			appendString(&r.out.Children[0], part)
		}
		r.out.EndEntry()
	})(c)
	if pattern, ok := literalText(c.Args[1]); ok {
		re, _ := compileJava(pattern)
		_, folded := e.(*plan.Const)
		if separator, plain := re.LiteralPrefix(); plain && separator != "" && !folded && !strings.ContainsAny(pattern, "^$") {
			return c.then(c.Name, c.Result, c.Args[0], plan.Text(separator)).sql("string_split($1, $2)")
		}
	}
	return e
}

// splitJava keeps empty parts at the end, and makes none for an empty match at the start.
func splitJava(re *regexp.Regexp, text string) []string {
	var parts []string
	start := 0
	for _, match := range re.FindAllStringIndex(text, -1) {
		if match[1] > 0 {
			parts, start = append(parts, text[start:match[0]]), match[1]
		}
	}
	return append(parts, text[start:])
}

func stringToMap(c *Call) plan.Expr {
	between, within := &memo[*regexp.Regexp]{compile: compileJava}, &memo[*regexp.Regexp]{compile: compileJava}
	return c.returns(schema.MapOf(stringType, stringType)).rowsWithNulls(func(r *Row) {
		entries, errEntries := between.get(r.strOr(1, ","))
		pairs, errPairs := within.get(r.strOr(2, ":"))
		if r.err = errors.Join(errEntries, errPairs); r.err != nil {
			return
		}
		parts := splitJava(entries, r.str(0))
		for len(parts) > 0 && parts[len(parts)-1] == "" && (r.null(0) || r.str(0) != "") {
			parts = parts[:len(parts)-1]
		}
		last := map[string][]string{}
		for _, part := range parts {
			pair := append(pairs.Split(part, 2), "")
			last[pair[0]] = pair[:len(pair)-1]
		}
		for _, part := range parts {
			key := append(pairs.Split(part, 2), "")[0]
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
