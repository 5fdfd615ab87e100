package udf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// runeSet is a character class: ranges that include both their ends.
type runeSet [][2]rune

// spans makes a set of pairs of characters, such as "azAZ".
func spans(ends string) (s runeSet) {
	for pair := range slices.Chunk([]rune(ends), 2) {
		s = append(s, [2]rune(pair))
	}
	return s
}

func setOf(tables ...*unicode.RangeTable) (s runeSet) {
	add := func(low, high, stride rune) {
		if stride == 1 {
			s = append(s, [2]rune{low, high})
			return
		}
		for c := low; c <= high; c += stride {
			s = append(s, [2]rune{c, c})
		}
	}
	for _, t := range tables {
		for _, r := range t.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range t.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s
}

// complement returns the other characters, as ordered ranges that do not touch.
func (s runeSet) complement() (others runeSet) {
	next := rune(0)
	for _, r := range slices.SortedFunc(slices.Values(s), func(a, b [2]rune) int { return cmp.Compare(a[0], b[0]) }) {
		if r[0] > next {
			others = append(others, [2]rune{next, r[0] - 1})
		}
		next = max(next, r[1]+1)
	}
	if next <= unicode.MaxRune {
		others = append(others, [2]rune{next, unicode.MaxRune})
	}
	return others
}

func (s runeSet) intersect(other runeSet) runeSet {
	return append(s.complement(), other.complement()...).complement()
}

// folded adds the other cases of the letters, among the characters up to last.
func (s runeSet) folded(last rune) runeSet {
	for _, r := range s {
		for c := r[0]; c <= min(r[1], last); c++ {
			for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
				if other <= last {
					s = append(s, [2]rune{other, other})
				}
			}
		}
	}
	return s
}

// String spells the set in the syntax that both regular expression engines read.
func (s runeSet) String() string {
	if len(s) == 0 {
		return `[^\x{0}-\x{10ffff}]`
	}
	if len(s) == 1 && s[0][0] == s[0][1] {
		return fmt.Sprintf(`\x{%x}`, s[0][0])
	}
	var b strings.Builder
	for _, r := range s.complement().complement() {
		fmt.Fprintf(&b, `\x{%x}-\x{%x}`, r[0], r[1])
	}
	return "[" + b.String() + "]"
}

// asciiClasses holds the spans of Java's \d and \p{Alpha} and their like.
var asciiClasses = map[string]string{
	"d": "09", "w": "azAZ09__", "s": "\t\r  ", "v": "\n\r\u0085\u0085\u2028\u2029",
	"h":     "\t\t  \u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000",
	"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7f", "Alpha": "azAZ", "Digit": "09", "Alnum": "azAZ09", "Punct": "!/:@[`{~",
	"Graph": "!~", "Print": " ~", "Blank": "\t\t  ", "Cntrl": "\x00\x1f\x7f\x7f", "XDigit": "09afAF", "Space": "\t\r  ",
}

// property returns the class that \p{name} stands for, or nil.
func property(name string) runeSet {
	if len(name) > 1 && asciiClasses[name] != "" {
		return spans(asciiClasses[name])
	}
	for _, prefix := range []string{"Is", "java", "script=", "sc=", "general_category=", "gc="} {
		name = strings.TrimPrefix(name, prefix)
	}
	if t := unicode.Categories[name]; t != nil {
		return setOf(t)
	}
	for script, t := range unicode.Scripts {
		if strings.EqualFold(script, name) {
			return setOf(t)
		}
	}
	return setOf(map[string][]*unicode.RangeTable{
		"alphabetic": {unicode.L, unicode.Nl, unicode.Other_Alphabetic}, "letter": {unicode.L}, "digit": {unicode.Nd},
		"letterordigit": {unicode.L, unicode.Nd}, "lowercase": {unicode.Ll, unicode.Other_Lowercase}, "punctuation": {unicode.P},
		"uppercase": {unicode.Lu, unicode.Other_Uppercase}, "white_space": {unicode.White_Space}, "control": {unicode.Cc},
		"ideographic": {unicode.Ideographic},
	}[strings.ToLower(name)]...)
}
