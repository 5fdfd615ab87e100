package udf

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// sentences follows the sentence and word rules of java.text.BreakIterator, which are not those of Unicode.
func sentences(r *Row) {
	sentence := &r.out.Children[0]
	for text := r.str(0); text != ""; {
		end := sentenceEnd(text)
		for rest := text[:end]; rest != ""; {
			n := wordEnd(rest)
			if first, _ := utf8.DecodeRuneInString(rest); first <= 0xFFFF && (unicode.IsLetter(first) || unicode.IsDigit(first)) {
				appendString(&sentence.Children[0], rest[:n])
			}
			rest = rest[n:]
		}
		sentence.EndEntry()
		text = text[end:]
	}
	r.out.EndEntry()
}

// cursor walks text, passing over the marks and format characters that belong to the character before them.
type cursor struct {
	text string
	at   int
}

// take moves past the next character if it passes the test.
func (c *cursor) take(test func(rune) bool) bool {
	r, size := utf8.DecodeRuneInString(c.text[c.at:])
	if size == 0 || !test(r) {
		return false
	}
	for c.at += size; c.at < len(c.text) && c.text[c.at] >= utf8.RuneSelf; c.at += size {
		if r, size = utf8.DecodeRuneInString(c.text[c.at:]); !unicode.In(r, unicode.Cf, unicode.Mn, unicode.Me) {
			break
		}
	}
	return true
}

// run takes all the characters that pass the test, and returns their number.
func (c *cursor) run(test func(rune) bool) (n int) {
	for c.take(test) {
		n++
	}
	return n
}

func (c cursor) sees(test func(rune) bool) bool { return c.take(test) }

func anyRune(rune) bool { return true }

func oneOf(set string) func(rune) bool {
	return func(r rune) bool { return strings.ContainsRune(set, r) }
}

func isTerminator(r rune) bool { return r == '!' || r == '?' || r == '。' || r == '！' || r == '？' }

func isPeriod(r rune) bool { return r == '.' || r == '．' }

func isClosing(r rune) bool { return r == '"' || r == '\'' || unicode.In(r, unicode.Pe, unicode.Pf) }

func isBlank(r rune) bool {
	return strings.ContainsRune("\t\n\f\r\u2028", r) || unicode.Is(unicode.Zs, r)
}

// isSymbol reports whether r may come between a period and the letter that starts a sentence.
func isSymbol(r rune) bool {
	other := unicode.IsLetter(r) || unicode.IsNumber(r) || isBlank(r) || isTerminator(r) || isPeriod(r) || isClosing(r) || r == ',' || r == '\u2029'
	return r == '"' || r == '\'' || !other
}

func sentenceEnd(text string) int {
	paragraph := oneOf("\u2029")
	for c := (cursor{text: text}); c.at < len(text); {
		switch b := text[c.at]; {
		case b < utf8.RuneSelf && b != '.' && b != '!' && b != '?':
			c.at++
		case c.take(paragraph):
			return c.at
		case c.take(isDanda):
			c.run(isBlank)
			return c.at
		case c.take(isTerminator):
			c.run(func(r rune) bool { return isTerminator(r) || isPeriod(r) || isClosing(r) })
			c.run(isBlank)
			c.take(paragraph)
			return c.at
		case c.take(isPeriod):
			c.run(func(r rune) bool { return isPeriod(r) || isClosing(r) })
			blanks := c.run(isBlank)
			next := c
			if next.run(isSymbol) > 0 || blanks > 1 {
				if next.sees(unicode.IsLetter) {
					return c.at
				}
			} else if blanks == 1 && next.sees(unicode.IsLetter) && !next.sees(unicode.IsLower) {
				return c.at
			}
		default:
			c.take(anyRune)
		}
	}
	return len(text)
}

func isKanji(r rune) bool {
	return r == 0x3005 || 0x4e00 <= r && r <= 0x9fa5 || 0xf900 <= r && r <= 0xfa2d
}

func isKanaMark(r rune) bool { return 0x3099 <= r && r <= 0x309c || r == 0x30fb || r == 0x30fc }

func isKatakana(r rune) bool { return 0x30a1 <= r && r <= 0x30fe || isKanaMark(r) }

func isHiragana(r rune) bool { return 0x3041 <= r && r <= 0x309e || isKanaMark(r) }

func isWordLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return uint32(r|0x20-'a') < 26
	}
	return (unicode.IsLetter(r) || unicode.Is(unicode.Mc, r)) && !isKanji(r) && !isKatakana(r) && !isHiragana(r)
}

func joinsLetters(r rune) bool {
	return r == '"' || r == '\'' || r == '.' || r == 0x2027 || r > ' ' && unicode.In(r, unicode.Pd, unicode.Pc)
}

func joinsDigits(r rune) bool { return r == '"' || r == '\'' || r == ',' || r == '.' || r == 0x066b }

func leadsNumber(r rune) bool { return r == '#' || r == '.' || r != '¢' && unicode.Is(unicode.Sc, r) }

// joined takes runs of characters that have one joiner between them.
func (c *cursor) joined(member, joiner func(rune) bool) bool {
	if c.run(member) == 0 {
		return false
	}
	for next := *c; next.take(joiner) && next.run(member) > 0; {
		*c = next
	}
	return true
}

// word takes letters, and a danda after them.
func (c *cursor) word() bool {
	if !c.joined(isWordLetter, joinsLetters) {
		return false
	}
	c.take(isDanda)
	return true
}

func isDanda(r rune) bool { return r == '।' || r == '॥' }

func wordEnd(text string) int {
	c := cursor{text: text}
	if text[0] == ' ' {
		return 1
	}
	plain := 0
	for plain < len(text) && text[plain]|0x20-'a' < 26 {
		plain++
	}
	if plain == len(text) || text[plain] == ' ' { // most words
		return plain
	}
	c.take(func(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) })
	if text[0] >= utf8.RuneSelf && (c.run(isKanji) > 0 || c.run(isKatakana) > 0 || c.run(isHiragana) > 0) {
		return c.at
	}
	if !c.word() && !c.sees(unicode.IsNumber) {
		if !c.take(leadsNumber) {
			c.take(anyRune)
			return c.at
		}
	}
	for c.joined(unicode.IsNumber, joinsDigits) {
		if !c.word() {
			c.take(oneOf("%&¢٪‰‱"))
			break
		}
	}
	return c.at
}
