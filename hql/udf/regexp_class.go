package udf

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// runeClass is a pattern such as [,;] or \s+, the usual kind to split at, which needs no regular expression engine.
type runeClass struct {
	ascii    [utf8.RuneSelf]bool
	ranges   []rune // pairs of first and last, in order
	repeated bool
}

// classOf returns nil for any other pattern.
func classOf(tree *syntax.Regexp) *runeClass {
	c := &runeClass{repeated: tree.Op == syntax.OpPlus && tree.Flags&syntax.NonGreedy == 0}
	if c.repeated {
		tree = tree.Sub[0]
	}
	switch {
	case tree.Op == syntax.OpCharClass:
		c.ranges = tree.Rune
	case tree.Op == syntax.OpLiteral && len(tree.Rune) == 1 && tree.Flags&syntax.FoldCase == 0:
		c.ranges = []rune{tree.Rune[0], tree.Rune[0]}
	default:
		return nil
	}
	for r := range c.ascii {
		c.ascii[r] = c.inRanges(rune(r))
	}
	return c
}

func (c *runeClass) inRanges(r rune) bool {
	i, found := slices.BinarySearch(c.ranges, r)
	return found || i%2 == 1
}

// split yields the parts of text between the matches.
func (c *runeClass) split(text string, yield func(part string)) {
	start := 0
	for i, r := range text {
		if r < utf8.RuneSelf && !c.ascii[r] || r >= utf8.RuneSelf && !c.inRanges(r) {
			continue
		}
		if i > start || i == 0 || !c.repeated {
			yield(text[start:i])
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		start = i + size
	}
	yield(text[start:])
}
