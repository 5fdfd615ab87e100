package udf

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	lineEnds = "\n\r\u0085\u2028\u2029"
	// Limits on a pattern: its nesting, and its size once classes are spelled out.
	maxPatternDepth, maxPatternSize = 200, 1 << 22
)

// translation rewrites a java.util.regex pattern for RE2 and for the backtracking engine. It spells
// out flags and classes, in which the three differ, and leaves what RE2 lacks for RE2 to reject.
type translation struct {
	rest                 string
	flags                string
	quoting              bool // between \Q and \E
	linear, backtracking strings.Builder
	names                []string // of the groups, from group 1
	// The linear form is exact only for text without a final line end, or in ASCII.
	hasEnd, hasBoundary bool
	err                 error
}

func (t *translation) fail(format string, args ...any) {
	t.rest, t.err = "", cmp.Or(t.err, fmt.Errorf(format, args...))
}

func (t *translation) on(flag string) bool { return strings.Contains(t.flags, flag) }

func (t *translation) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translation) next() rune {
	c, n := utf8.DecodeRuneInString(t.rest)
	if t.rest = t.rest[n:]; n == 0 {
		t.fail("it ends too soon")
	}
	return c
}

func (t *translation) until(end string) string {
	text, rest, found := strings.Cut(t.rest, end)
	if t.rest = rest; !found {
		t.fail("a %s is missing", end)
	}
	return text
}

func (t *translation) emit(both string) { t.emitEach(both, both) }

func (t *translation) emitEach(linear, backtracking string) {
	t.linear.WriteString(linear)
	if t.backtracking.WriteString(backtracking); t.backtracking.Len() > maxPatternSize {
		t.fail("it is too large")
	}
}

// more passes over comments and quoting marks, and reports whether anything follows.
func (t *translation) more() bool {
	for {
		switch {
		case t.quoting && t.accept(`\E`):
			t.quoting = false
		case t.quoting || t.rest == "":
			return t.rest != ""
		case t.accept(`\Q`):
			t.quoting = true
		case t.on("x") && t.accept("#"):
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		case t.on("x") && strings.IndexByte(" \t\n\v\f\r", t.rest[0]) >= 0:
			t.next()
		default:
			return true
		}
	}
}

// sequence translates up to the end of a group, or of the pattern at depth 0.
func (t *translation) sequence(depth int) {
	for t.more() {
		switch c := t.next(); {
		case t.quoting:
			t.emit(t.cased(runeSet{{c, c}}).String())
		case c == ')' && depth > 0:
			return
		case c == '(':
			t.group(depth + 1)
		case c == '[':
			t.emit(t.class(depth + 1).String())
		case c == '\\':
			t.escape()
		case c == '{':
			bounds := t.until("}")
			if strings.Trim(bounds, "0123456789,") != "" || bounds == "" || bounds[0] == ',' {
				t.fail("a { starts no repetition")
			}
			t.emit("{" + bounds + "}")
		case strings.ContainsRune("*+?|)", c):
			t.emit(string(c))
		case c == '.' && t.on("s"):
			t.emit(runeSet{}.complement().String())
		case c == '.':
			t.emit(t.lineEnd().complement().String())
		case c == '^' && t.on("m"):
			t.emit(`(?:(?:\A|(?<=` + t.lineEnd().String() + `))` + t.outsideCRLF() + `(?!\z))`)
		case c == '^':
			t.emit(`\A`)
		case c == '$' && t.on("m"):
			t.emit(`(?:(?=` + t.lineEnd().String() + `|\z)` + t.outsideCRLF() + `)`)
		case c == '$':
			t.end()
		default:
			t.emit(t.cased(runeSet{{c, c}}).String())
		}
	}
	if depth > 0 {
		t.fail("a ) is missing")
	}
}

func (t *translation) lineEnd() runeSet {
	if t.on("d") {
		return spans("\n\n")
	}
	return spans("\n\n\r\r\u0085\u0085\u2028\u2029")
}

func (t *translation) outsideCRLF() string {
	if t.on("d") {
		return ""
	}
	return `(?!(?<=\r)\n)`
}

// end matches at the end of the text, and before a line end that is last in it.
func (t *translation) end() {
	last := t.lineEnd().String()
	if t.hasEnd = true; !t.on("d") {
		last += `|\r\n`
	}
	t.emitEach(`\z`, `(?:(?=(?:`+last+`)?\z)`+t.outsideCRLF()+`)`)
}

func (t *translation) cased(s runeSet) runeSet {
	switch {
	case !t.on("i"):
		return s
	case t.on("u"):
		return s.folded(0x1ffff)
	}
	return s.folded(unicode.MaxASCII)
}

func (t *translation) group(depth int) {
	if depth > maxPatternDepth {
		t.fail("it nests more than %d deep", maxPatternDepth)
	}
	outer, opening := t.flags, "("
	for _, kind := range []string{"?:", "?=", "?!", "?>", "?<=", "?<!"} {
		if opening == "(" && t.accept(kind) {
			opening += kind
		}
	}
	switch {
	case opening != "(":
	case t.accept("?<"):
		t.names = append(t.names, t.until(">"))
	case t.accept("?"):
		if opening = "(?:"; t.setFlags() == ')' {
			return
		}
	default:
		t.names = append(t.names, "")
	}
	t.emit(opening)
	t.sequence(depth)
	t.emit(")")
	t.flags = outer
}

// setFlags reads flags such as i-s, and returns the character that ends them.
func (t *translation) setFlags() rune {
	for set := true; t.err == nil; {
		switch c := t.next(); {
		case c == ')' || c == ':':
			return c
		case c == '-':
			set = false
		case !strings.ContainsRune("idmsux", c):
			t.fail("the flag %c is not supported", c)
		default:
			if t.flags = strings.ReplaceAll(t.flags, string(c), ""); set {
				t.flags += string(c)
			}
		}
	}
	return ')'
}

// escape translates what follows a backslash outside a class.
func (t *translation) escape() {
	const word = `[\p{L}\p{Nd}_]`
	switch {
	case t.accept("Z"):
		t.end()
	case t.accept("R"):
		t.emit(`(?:\r\n|` + spans(asciiClasses["v"]).String() + ")")
	case t.accept("b"):
		t.hasBoundary = true
		t.emitEach(`\b`, "(?:(?<="+word+")(?!"+word+")|(?<!"+word+")(?="+word+"))")
	case t.accept("B"):
		t.hasBoundary = true
		t.emitEach(`\B`, "(?:(?<="+word+")(?="+word+")|(?<!"+word+")(?!"+word+"))")
	case t.accept("k<"):
		name := t.until(">")
		if groupNamed(t.names, name) == 0 {
			t.fail("it has no group %s", name)
		}
		t.backReference(groupNamed(t.names, name))
	case strings.IndexAny(t.rest, "AzG") == 0:
		t.emit(`\` + string(t.next()))
	case strings.IndexAny(t.rest, "123456789") == 0:
		group, n := groupNumber(t.rest, len(t.names))
		t.rest = t.rest[n:]
		t.backReference(group)
	default:
		t.emit(t.cased(t.escaped()).String())
	}
}

func (t *translation) backReference(group int) {
	t.emit(fmt.Sprintf(`(?%s:\k<%d>)`, "i"[:boolInt(t.on("i"))], group))
}

// escaped reads the character or class that follows a backslash.
func (t *translation) escaped() runeSet {
	c := t.next()
	var class runeSet
	switch control := strings.IndexRune("tnrfae", c); {
	case control >= 0:
		c = rune("\t\n\r\f\a\x1b"[control])
	case strings.ContainsRune("dwshvDWSHV", c):
		class = spans(asciiClasses[string(c|0x20)])
	case c == 'p' || c == 'P':
		name := string(t.next())
		if name == "{" {
			name = t.until("}")
		}
		if class = property(name); class == nil {
			t.fail("the property %s is not supported", name)
		}
	case c == 'c':
		c = t.next() ^ 64
	case c == '0':
		digits := len(t.rest) - len(strings.TrimLeft(t.rest, "01234567"))
		c = t.code(min(digits, 2+int(boolInt(t.rest < "4"))), 8)
	case c == 'x' && t.accept("{"):
		c = t.code(strings.IndexByte(t.rest, '}'), 16)
		t.accept("}")
	case c == 'x':
		c = t.code(2, 16)
	case c == 'u':
		if c = t.code(4, 16); 0xd800 <= c && c < 0xdc00 && t.accept(`\u`) {
			c = utf16.DecodeRune(c, t.code(4, 16))
		}
	case c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c)):
		t.fail(`\%c is not an escape`, c)
	}
	if class == nil {
		return runeSet{{c, c}}
	}
	if unicode.IsUpper(c) {
		return class.complement()
	}
	return class
}

func (t *translation) code(digits, base int) rune {
	n, err := strconv.ParseUint(t.rest[:max(0, min(digits, len(t.rest)))], base, 32)
	if err != nil || digits > len(t.rest) || n > unicode.MaxRune {
		t.fail("an escape has no valid character code")
		return 0
	}
	t.rest = t.rest[digits:]
	return rune(n)
}

// class reads what follows a [.
func (t *translation) class(depth int) runeSet {
	if depth > maxPatternDepth {
		t.fail("it nests more than %d deep", maxPatternDepth)
	}
	negated, members, within := t.accept("^"), runeSet{}, runeSet{}.complement()
	for first := true; t.more(); first = false {
		switch {
		case !t.quoting && !first && t.accept("]"):
			if members = members.intersect(within); negated {
				return members.complement()
			}
			return members
		case !t.quoting && t.accept("["):
			members = append(members, t.class(depth+1)...)
		case !t.quoting && t.accept("&&"):
			members, within = nil, members.intersect(within)
		default:
			members = append(members, t.cased(t.classRange())...)
		}
		if len(members) > maxPatternSize/16 {
			t.fail("it is too large")
		}
	}
	t.fail("a ] is missing")
	return nil
}

func (t *translation) classRange() runeSet {
	member := func() (s runeSet, single bool) {
		c := t.next()
		if s = (runeSet{{c, c}}); c == '\\' && !t.quoting {
			s = t.escaped()
		}
		return s, len(s) == 1 && s[0][0] == s[0][1]
	}
	low, single := member()
	if !single || t.quoting || strings.HasPrefix(t.rest, "-]") || strings.HasPrefix(t.rest, "-[") || !t.accept("-") {
		return low
	}
	high, single := member()
	if !single || high[0][0] < low[0][0] {
		t.fail("a range of characters is out of order")
		return nil
	}
	return runeSet{{low[0][0], high[0][0]}}
}
