package udf

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/sqimport/sqimport/internal/format"
)

// matchTimeout ends a search that backtracks without end.
const matchTimeout = 5 * time.Second

// javaRegexp is a java.util.regex pattern. RE2 runs it wherever that gives Java's answer.
type javaRegexp struct {
	source                          string
	linear                          *regexp.Regexp // nil if RE2 cannot express the pattern
	backtracking                    *regexp2.Regexp
	literal                         string     // the one text that the pattern matches, if it is plain
	class                           *runeClass // set if that is all of the pattern
	names                           []string   // of the groups, from group 1
	hasEnd, hasBoundary, canBeEmpty bool
}

func compileJava(pattern string) (*javaRegexp, error) {
	t := &translation{rest: pattern}
	t.sequence(0)
	re := &javaRegexp{source: format.Excerpt([]byte(pattern)), names: t.names, hasEnd: t.hasEnd, hasBoundary: t.hasBoundary}
	if t.err != nil {
		return nil, fmt.Errorf("the pattern %s is not valid: %w", re.source, t.err)
	}
	var err error
	if re.backtracking, err = regexp2.Compile(t.backtracking.String()); err != nil {
		reason, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "error parsing regexp: "), " in `")
		return nil, fmt.Errorf("the pattern %s is not valid: %s", re.source, reason)
	}
	re.backtracking.MatchTimeout = matchTimeout
	if tree, err := syntax.Parse(t.linear.String(), syntax.Perl); err == nil {
		re.linear, re.canBeEmpty = regexp.MustCompile(t.linear.String()), canBeEmpty(tree)
		if tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 && !re.hasEnd {
			re.literal = string(tree.Rune)
		}
		re.class = classOf(tree)
	}
	return re, nil
}

func canBeEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpRepeat:
		return re.Min == 0 || canBeEmpty(re.Sub[0])
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, canBeEmpty)
	}
	return !slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return !canBeEmpty(part) })
}

func (re *javaRegexp) isLinearFor(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return re.linear != nil && (!re.hasEnd || !strings.ContainsRune(lineEnds, last)) && (!re.hasBoundary || runeCount(text) == len(text))
}

// matches reports whether a pattern matches somewhere in text.
func (r *Row) matches(re *javaRegexp, text string) bool {
	if re.isLinearFor(text) {
		return re.linear.MatchString(text)
	}
	return r.find(re, text, 1) != nil
}

// find returns the byte offsets of the groups of each match: at most limit matches, or all if it is negative.
func (r *Row) find(re *javaRegexp, text string, limit int) (matches [][]int) {
	// RE2 passes over an empty match that directly follows another match, and Java does not.
	if re.isLinearFor(text) && (limit == 1 || !re.canBeEmpty) {
		return re.linear.FindAllStringSubmatchIndex(text, limit)
	}
	m, err := re.backtracking.FindStringMatch(text)
	for ; m != nil; m, err = re.backtracking.FindNextMatch(m) {
		var offsets []int
		for _, group := range m.Groups() {
			start, length := -1, 0
			if len(group.Captures) > 0 {
				start, length = group.ByteRange()
			}
			offsets = append(offsets, start, start+length)
		}
		if matches = append(matches, offsets); len(matches) == limit {
			break
		}
	}
	if err != nil {
		r.fail("the pattern %s backtracks too much on %s; remove nested repetition or make it possessive", re.source, format.Excerpt([]byte(text)))
	}
	return matches
}

// groupNamed returns the number of a group, or 0.
func groupNamed(names []string, name string) int {
	if name == "" {
		return 0
	}
	return slices.Index(names, name) + 1
}

// groupNumber reads one digit, and then as many as still make the number of a group.
func groupNumber(text string, groups int) (group, digits int) {
	for ; digits < len(text) && text[digits]-'0' <= 9; digits++ {
		longer := 10*group + int(text[digits]-'0')
		if digits > 0 && longer > groups {
			break
		}
		group = longer
	}
	return group, digits
}
