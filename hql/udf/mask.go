package udf

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"
	"unicode"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

func maskFunctions() []Function {
	const counted = "primitive, int?, primitive..."
	return []Function{
		{Names: "mask", Signatures: "primitive, primitive...", Bind: mask(nil),
			Help: "Replaces capitals, small letters, digits and other characters; then a number's digits, and a date's day, month and year. -1 keeps them."},
		{Names: "mask_first_n", Signatures: counted, Help: "mask for the first n characters, by default 4.", Bind: mask(func(i, _, n int) bool { return i < n })},
		{Names: "mask_last_n", Signatures: counted, Help: "mask for the last n characters.", Bind: mask(func(i, size, n int) bool { return i >= size-n })},
		{Names: "mask_show_first_n", Signatures: counted, Help: "mask for all but the first n characters.", Bind: mask(func(i, _, n int) bool { return i >= n })},
		{Names: "mask_show_last_n", Signatures: counted, Help: "mask for all but the last n characters.", Bind: mask(func(i, size, n int) bool { return i < size-n })},
		{Names: "mask_hash", Signatures: "primitive", Help: "The SHA-256 digest of text, and NULL for other types.", Bind: func(c *Call) plan.Expr {
			if c.Result = c.typeOf(0); !c.kind(0).IsText() {
				return plan.Null(c.Result)
			}
			return c.maskedText(func(r *Row) {
				digest := sha256.Sum256(spellArg(r, 0))
				r.setStr(hex.EncodeToString(digest[:]))
			})
		}},
	}
}

// maskedText gives a body's string the kind of the first argument, at its greatest length.
func (c *Call) maskedText(body func(*Row)) plan.Expr {
	longest := map[schema.Kind]int{schema.Char: syntax.MaxChar, schema.Varchar: syntax.MaxVarchar}
	return Cast(c.Pos, c.returns(stringType).rows(body), schema.Type{Kind: c.kind(0), Length: longest[c.kind(0)]})
}

func spellArg(r *Row, i int) []byte {
	v, at := r.entry(i)
	return Spell(nil, v, at)
}

// unmasked is the option that leaves a class of characters, or a part of a date, as it is.
const unmasked = -1

// masking has mask's options, in the order of its arguments.
type masking struct{ upper, lower, digit, other, number, day, month, year int64 }

// mask binds a function that masks character i of size if covers says so, or all of them if covers is nil.
func mask(covers func(i, size, n int) bool) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		first, count := 1, 0
		if covers != nil {
			first, count = 2, int(c.constantInt(1, 4))
		}
		m := c.masking(first)
		covered := func(i, size int) bool { return covers == nil || covers(i, size, count) }
		t := c.typeOf(0)
		switch c.Result = t; {
		case t.Kind.IsText():
			return c.maskedText(func(r *Row) { r.setStr(m.text([]rune(string(spellArg(r, 0))), covered)) })
		case t.Kind.IsInteger():
			return c.rows(func(r *Row) { r.setInt(wrap(m.integer(r.int(0), covered), t.Kind)) })
		case t.Kind == schema.Date:
			return c.rows(func(r *Row) { r.setInt(m.date(r.int(0))) })
		}
		return plan.Null(t)
	}
}

func (c *Call) masking(first int) masking {
	m := masking{'X', 'x', 'n', unmasked, 1, 1, 0, 0}
	for i, option := range []*int64{&m.upper, &m.lower, &m.digit, &m.other, &m.number, &m.day, &m.month, &m.year} {
		if first+i >= len(c.Args) {
			break
		}
		if text, ok := literalText(c.Args[first+i]); ok && i < 4 && text != "" {
			*option = int64([]rune(text)[0])
		} else {
			*option = c.convert(intType, first+i).constantInt(first+i, 0)
		}
	}
	if m.number < 0 || m.number > 9 {
		m.number = 1
	}
	if m.day != unmasked && (m.day < 1 || m.day > 31) {
		m.day = 1
	}
	if m.month < unmasked || m.month > 11 {
		m.month = 0
	}
	if m.year == 0 { // the year before 1 prints as 1 in Hive
		m.year = 1
	}
	return m
}

func replaced(original, option int64) int64 {
	if option == unmasked {
		return original
	}
	return option
}

func (m masking) text(runes []rune, covered func(i, size int) bool) string {
	for i, c := range runes {
		option := m.other
		switch {
		case !covered(i, len(runes)):
			continue
		case unicode.IsUpper(c):
			option = m.upper
		case unicode.IsLower(c):
			option = m.lower
		case unicode.IsDigit(c):
			option = m.digit
		}
		runes[i] = rune(replaced(int64(c), option))
	}
	return string(runes)
}

func (m masking) integer(n int64, covered func(i, size int) bool) (masked int64) {
	if n == 0 {
		return 0
	}
	digits := strconv.FormatUint(magnitude(n), 10)
	for i := range len(digits) {
		digit := int64(digits[i] - '0')
		if covered(i, len(digits)) {
			digit = m.number
		}
		masked = 10*masked + digit
	}
	return masked * (1 - 2*boolInt(n < 0))
}

// date counts the option for the month from 0.
func (m masking) date(days int64) int64 {
	year, month, day := value.Civil(days)
	t := time.Date(int(replaced(int64(year), m.year)), time.Month(replaced(int64(month-1), m.month)+1), int(replaced(int64(day), m.day)), 0, 0, 0, 0, time.UTC)
	return floorDiv(t.Unix(), 86400)
}
