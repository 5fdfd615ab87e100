package syntax

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenQuotedName
	tokenString
	tokenNumber
	tokenSymbol
)

type token struct {
	kind tokenKind
	// text is unquoted and unescaped. Words, names and numbers are in lower case.
	text     string
	pos, end Pos
}

var symbols = strings.Fields(", ( ) <=> <= >= <> != == || = < > + - * / % & | ^ ~ ! [ ] . :")

// lex cuts a whole statement into tokens, so that the parser can look far ahead. The last is tokenEnd.
func lex(s string) []token {
	tokens := make([]token, 0, 8+2*strings.Count(s, ",")+2*strings.Count(s, "(")+strings.Count(s, "-"))
	for i := skipBlank(s, 0); i < len(s); i = skipBlank(s, i) {
		var previous token
		if len(tokens) > 0 {
			previous = tokens[len(tokens)-1]
		}
		kind, text, end := scan(s, i, previous)
		tokens = append(tokens, token{kind: kind, text: text, pos: Pos(i), end: Pos(end)})
		i = end
	}
	return append(tokens, token{pos: Pos(len(s)), end: Pos(len(s))})
}

func scan(s string, i int, previous token) (kind tokenKind, text string, end int) {
	c := s[i]
	if c == '\'' || c == '"' || c == '`' {
		end, closed := quotedEnd(s, i)
		if !closed {
			Fail(Pos(i), "this %c is never closed", c)
		}
		if c == '`' {
			return tokenQuotedName, strings.ToLower(strings.ReplaceAll(s[i+1:end-1], "``", "`")), end
		}
		return tokenString, unescape(s[i+1 : end-1]), end
	}
	if c == '_' {
		if text, end, ok := charsetLiteral(s, i); ok {
			return tokenString, text, end
		}
	}
	afterName := int(previous.end) == i && (previous.kind == tokenWord || previous.kind == tokenQuotedName)
	if isDigit(c) || c == '.' && !afterName {
		if end := numberEnd(s, i); end > i {
			return tokenNumber, strings.ToLower(s[i:end]), end
		}
	}
	if end := wordEnd(s, i); end > i {
		return tokenWord, strings.ToLower(s[i:end]), end
	}
	switch {
	case strings.HasPrefix(s[i:], "${"):
		name, _, _ := strings.Cut(s[i+2:], "}")
		Fail(Pos(i), "the variable %.80s is not set; give it a value with SET, --hivevar or --hiveconf", name)
	case strings.HasPrefix(s[i:], "/*"):
		Fail(Pos(i), "this comment is never closed")
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(s[i:], symbol) {
			return tokenSymbol, symbol, i + len(symbol)
		}
	}
	r, _ := utf8.DecodeRuneInString(s[i:])
	Fail(Pos(i), "unexpected character %q; put a name that holds it between backticks", r)
	return
}

var charsetPrefix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i)_(utf-?8|iso-8859-1|latin1|(?:us-)?ascii)\s+(?:0x((?:[0-9a-f]{2})+)\b|['"])`)
})

// charsetLiteral reads a string such as _UTF-8 0xC3A9 or _latin1 'text', whose bytes are in a named character set.
func charsetLiteral(s string, i int) (text string, end int, ok bool) {
	match := charsetPrefix().FindStringSubmatch(s[i:])
	if match == nil {
		return "", 0, false
	}
	end = i + len(match[0])
	raw, _ := hex.DecodeString(match[2])
	if match[2] == "" {
		_, text, end = scan(s, end-1, token{})
		raw = []byte(text)
	}
	if !strings.HasSuffix(match[1], "1") {
		return strings.ToValidUTF8(string(raw), "\ufffd"), end, true
	}
	runes := make([]rune, len(raw))
	for i, b := range raw {
		runes[i] = rune(b)
	}
	return string(runes), end, true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func wordEnd(s string, i int) int {
	for i < len(s) && (isDigit(s[i]) || s[i] == '_' || 'a' <= s[i]|0x20 && s[i]|0x20 <= 'z') {
		i++
	}
	return i
}

func digitsEnd(s string, i int) int {
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

// numberEnd returns the end of the number at start with its type suffix, or start if there is none. A name may begin with digits.
func numberEnd(s string, start int) int {
	i := digitsEnd(s, start)
	whole := true
	if i < len(s) && s[i] == '.' {
		i, whole = digitsEnd(s, i+1), false
	}
	if s[start:i] == "." {
		return start
	}
	if i+1 < len(s) && s[i]|0x20 == 'e' {
		digits := i + 1
		if s[digits] == '+' || s[digits] == '-' {
			digits++
		}
		if end := digitsEnd(s, digits); end > digits {
			i, whole = end, false
		}
	}
	end := wordEnd(s, i)
	switch suffix := strings.ToLower(s[i:end]); {
	case suffix == "" || suffix == "d" || suffix == "bd", whole && (suffix == "y" || suffix == "s" || suffix == "l"):
		return end
	case whole:
		return start
	}
	return i
}

var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

// unescape follows Hive: an unknown escape stands for its character, and \% and \_ are kept for LIKE.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return strings.ToValidUTF8(s, "\ufffd")
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found {
			return strings.ToValidUTF8(b.String(), "\ufffd")
		}
		if r, ok := codeUnit(after); ok {
			s = after[5:]
			if low, ok := codeUnit(strings.TrimPrefix(s, `\`)); ok && s[0] == '\\' && utf16.IsSurrogate(r) {
				r, s = utf16.DecodeRune(r, low), s[6:]
			}
			b.WriteRune(r)
		} else if n, err := strconv.ParseUint(after[:min(3, len(after))], 8, 7); err == nil && len(after) >= 3 {
			b.WriteByte(byte(n))
			s = after[3:]
		} else {
			text, known := escapes[after[0]]
			if !known {
				text = after[:1]
			}
			b.WriteString(text)
			s = after[1:]
		}
	}
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 5 || s[0] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(s[1:5], 16, 16)
	return rune(n), err == nil
}
