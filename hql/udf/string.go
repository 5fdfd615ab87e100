package udf

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/schema"
)

func stringFunctions() []Function {
	const edit = "string -> string"
	return []Function{
		{Names: "length char_length character_length", Signatures: "string -> int | binary -> int", Help: "The number of characters, or of bytes in a BINARY.", Bind: length},
		{Names: "octet_length", Signatures: "string -> int | binary -> int", Help: "The number of bytes.", Row: func(r *Row) { r.setInt(int64(len(r.bytes(0)))) }},
		{Names: "lower lcase", Signatures: "text | string", Help: "In lower case.", Bind: changeCase('A', cases.Lower)},
		{Names: "upper ucase", Signatures: "text | string", Help: "In upper case.", Bind: changeCase('a', cases.Upper)},
		{Names: "initcap", Signatures: edit, Help: "Each word with a capital, and the rest in lower case.", Row: initcap},
		{Names: "concat", Signatures: "primitive, primitive...", Help: "The arguments joined, or NULL if any is NULL; also written a || b.", Bind: concat},
		{Names: "concat_ws", Signatures: "text, any, any... -> string", Help: "Strings and arrays of strings joined by the first argument, without the NULLs.", Bind: concatSeparated},
		{Names: "substr substring", Signatures: "string, int, int? -> string | binary, int, int? -> binary", Help: "The part from a position, counted from 1 or from the end, with an optional length.", Row: substring},
		{Names: "substring_index", Signatures: "string, string, int -> string", Help: "What lies before the nth delimiter, or after it when counted from the end.", Row: substringIndex},
		{Names: "trim", Signatures: edit, Help: "Without leading and trailing spaces.", Row: func(r *Row) { r.setStr(strings.Trim(r.str(0), " ")) }},
		{Names: "ltrim", Signatures: edit, Help: "Without leading spaces.", Row: func(r *Row) { r.setStr(strings.TrimLeft(r.str(0), " ")) }},
		{Names: "rtrim", Signatures: edit, Help: "Without trailing spaces.", Row: func(r *Row) { r.setStr(strings.TrimRight(r.str(0), " ")) }},
		{Names: "lpad", Signatures: "string, int, string -> string", Help: "Padded on the left, or cut, to a length.", Row: pad(true)},
		{Names: "rpad", Signatures: "string, int, string -> string", Help: "Padded on the right, or cut, to a length.", Row: pad(false)},
		{Names: "repeat", Signatures: "string, int -> string", Help: "A string n times.", Row: func(r *Row) { r.setStr(r.repeated(r.str(0), r.int(1))) }},
		{Names: "space", Signatures: "int -> string", Help: "n spaces.", Row: func(r *Row) { r.setStr(r.repeated(" ", r.int(0))) }},
		{Names: "reverse", Signatures: edit, Help: "The characters in reverse order.", Row: func(r *Row) {
			runes := []rune(r.str(0))
			slices.Reverse(runes)
			r.setStr(string(runes))
		}},
		{Names: "replace", Signatures: "string, string, string -> string", Help: "With every occurrence of the second argument replaced by the third.",
			Row: func(r *Row) { r.setStr(strings.ReplaceAll(r.str(0), r.str(1), r.str(2))) }},
		{Names: "instr", Signatures: "string, string -> int", Help: "The position of the second argument in the first, or 0.",
			Row: func(r *Row) { r.setInt(position(r.str(0), r.str(1), 1)) }},
		{Names: "locate", Signatures: "string, string, primitive? -> int", Help: "The position of the first argument in the second, from an optional start, or 0.", Bind: locate},
		{Names: "find_in_set", Signatures: "string, string -> int", Help: "The position of a string in a comma-separated list, or 0.",
			Row: func(r *Row) { r.setInt(int64(slices.Index(strings.Split(r.str(1), ","), r.str(0)) + 1)) }},
		{Names: "elt", Signatures: "int, string, string... -> string", Help: "The nth of the other arguments.", SeesNulls: true, Row: func(r *Row) {
			if n := int(r.int(0)); !r.null(0) && n > 0 && r.has(n) {
				r.setArg(n)
			}
		}},
		{Names: "translate", Signatures: "text, text, text -> string", Help: "With each character of the second argument replaced by the one at its place in the third, or dropped.", Row: func(r *Row) {
			from, to := []rune(r.str(1)), []rune(r.str(2))
			r.setStr(strings.Map(func(c rune) rune {
				if i := slices.Index(from, c); i >= len(to) {
					return -1
				} else if i >= 0 {
					return to[i]
				}
				return c
			}, r.str(0)))
		}},
		{Names: "chr", Signatures: "bigint -> string | double -> string", Help: "The character with a code, modulo 256; empty for a negative one.", Row: character},
		{Names: "field", Signatures: "primitive, primitive, primitive... -> int", Help: "The position of the first argument among the others of its type, or 0.", Row: field, SeesNulls: true},
		{Names: "levenshtein", Signatures: "text, text -> int", Help: "The fewest insertions, deletions and replacements that turn one string into the other.", Row: levenshtein},
		{Names: "in_file", Signatures: "text, text -> boolean", Help: "Whether a string is a whole line of a local file.", Bind: inFile},
		{Names: "soundex", Signatures: edit, Help: "The Soundex code; NULL for letters outside A to Z.", Row: soundex},
		{Names: "ascii", Signatures: "string -> int", Help: "The first byte, as a signed number.", Row: func(r *Row) {
			if text := r.bytes(0); len(text) > 0 {
				r.setInt(int64(int8(text[0])))
			} else {
				r.setInt(0)
			}
		}},
	}
}

func runeCount(s string) int { return utf8.RuneCountInString(s) }

// skip returns the offset after n characters, or the length of s.
func skip(s string, n int64) int {
	for offset := range s {
		if n--; n < 0 {
			return offset
		}
	}
	return len(s)
}

func length(c *Call) plan.Expr {
	if c.kind(0) == schema.Binary {
		return c.sql("CAST(octet_length($1) AS $T)")
	}
	return c.vectors("CAST(length($1) AS $T)", eachRow(c.Name, func(r *Row) { r.setInt(int64(runeCount(r.str(0)))) }, false))
}

// changeCase changes the letters from first on. Outside ASCII it follows Unicode's full mapping, as Java does.
func changeCase(first byte, caser func(language.Tag, ...cases.Option) cases.Caser) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		return c.returns(c.typeOf(0)).rows(func(r *Row) {
			out := append(r.out.Bytes, r.bytes(0)...)
			text := out[len(r.out.Bytes):]
			for i, b := range text {
				if b >= utf8.RuneSelf {
					r.setStr(caser(language.Und).String(r.str(0)))
					return
				}
				if b-first < 26 {
					text[i] ^= 0x20
				}
			}
			r.setAppended(out)
		})
	}
}

func initcap(r *Row) {
	out, starts := r.out.Bytes, true
	for _, c := range r.str(0) {
		switch {
		case c >= utf8.RuneSelf && starts:
			out = utf8.AppendRune(out, unicode.ToTitle(c))
		case c >= utf8.RuneSelf:
			out = utf8.AppendRune(out, unicode.ToLower(c))
		case starts && 'a' <= c && c <= 'z', !starts && 'A' <= c && c <= 'Z':
			out = append(out, byte(c)^0x20)
		default:
			out = append(out, byte(c))
		}
		// Java's white space has the four separators, and lacks the spaces that do not break.
		starts = c <= ' ' && (c >= 0x1c || '\t' <= c && c <= '\r') || c > 0xa0 && c != 0x2007 && c != 0x202f && unicode.IsSpace(c)
	}
	r.setAppended(out)
}

func concat(c *Call) plan.Expr {
	kind, total := c.kind(0), 0
	for i := range c.Args {
		if k := c.kind(i); k != kind && kind >= schema.Varchar && kind <= schema.Char && k >= schema.Varchar && k <= schema.Char {
			kind = schema.Varchar
		} else if k != kind {
			kind = schema.String
		}
		total += c.typeOf(i).Length
	}
	switch {
	case kind == schema.Binary:
		c.Result = schema.Of(kind)
	case kind == schema.Char && total <= syntax.MaxChar, kind == schema.Varchar && total <= syntax.MaxVarchar:
		c.Result = schema.Type{Kind: kind, Length: total}
	default:
		c.convert(stringType).returns(stringType)
	}
	return c.rows(func(r *Row) {
		for i := range r.args {
			r.out.Bytes = append(r.out.Bytes, r.bytes(i)...)
		}
		r.out.EndEntry()
	})
}

func concatSeparated(c *Call) plan.Expr {
	for i := range c.Args {
		t, want := c.typeOf(i), stringType
		if t.Kind == schema.Array {
			t, want = t.Fields[0].Type, schema.ArrayOf(stringType)
		}
		if !t.Kind.IsText() && t.Kind != schema.Void {
			c.fail("argument %d must be a string or an array of strings, not %s", i+1, c.typeOf(i))
		}
		c.convert(want, i)
	}
	return c.rowsWithNulls(func(r *Row) {
		if r.null(0) {
			return
		}
		var separator []byte
		add := func(text []byte) {
			r.out.Bytes = append(append(r.out.Bytes, separator...), text...)
			separator = r.bytes(0)
		}
		for i := 1; r.has(i); i++ {
			if r.args[i].Type.Kind == schema.Array {
				children, from, to := r.elements(i)
				for j := from; j < to; j++ {
					if children[0].Nulls[j] {
						add([]byte("null"))
					} else {
						add(children[0].BytesAt(j))
					}
				}
			} else if !r.null(i) {
				add(r.bytes(i))
			}
		}
		r.out.EndEntry()
	})
}

func substring(r *Row) {
	text, start := r.str(0), r.int(1)
	size := int64(len(text))
	if r.out.Type.Kind != schema.Binary {
		size = int64(runeCount(text))
	}
	count := r.intOr(2, size)
	if count <= 0 || max(start, -start) > size {
		r.setStr("")
		return
	}
	if start > 0 {
		start--
	} else if start < 0 {
		start += size
	}
	if size == int64(len(text)) {
		r.setStr(text[start:min(size, start+count)])
		return
	}
	text = text[skip(text, start):]
	r.setStr(text[:skip(text, count)])
}

// substringIndex counts occurrences that overlap. From the end it drops only the delimiter's first character, as Hive does.
func substringIndex(r *Row) {
	text, delimiter, count := r.str(0), r.str(1), r.int(2)
	if delimiter == "" || count == 0 {
		r.setStr("")
		return
	}
	for at := -1; count > 0; {
		next := strings.Index(text[at+1:], delimiter)
		if next < 0 {
			break
		}
		if at, count = at+1+next, count-1; count == 0 {
			text = text[:at]
		}
	}
	for end := len(text); count < 0; {
		at := strings.LastIndex(text[:end], delimiter)
		if at < 0 {
			break
		}
		if end, count = at+len(delimiter)-1, count+1; count == 0 {
			text = text[at+skip(delimiter, 1):]
		}
	}
	r.setStr(text)
}

func (r *Row) repeated(text string, times int64) string {
	if int64(len(text))*times > maxText {
		r.fail("the result would be longer than %d bytes", maxText)
		return ""
	}
	return strings.Repeat(text, int(max(0, times)))
}

func pad(left bool) func(*Row) {
	return func(r *Row) {
		text, size, filler := r.str(0), r.int(1), r.str(2)
		missing := size - int64(runeCount(text))
		switch {
		case size < 0 || missing > 0 && filler == "":
		case missing <= 0:
			r.setStr(text[:skip(text, size)])
		default:
			filler = r.repeated(filler, missing/int64(runeCount(filler))+1)
			if filler = filler[:skip(filler, missing)]; left {
				r.setStr(filler + text)
			} else {
				r.setStr(text + filler)
			}
		}
	}
}

func position(text, part string, start int64) int64 {
	if start < 1 || start > int64(runeCount(text))+1 {
		return 0
	}
	rest := text[skip(text, start-1):]
	offset := strings.Index(rest, part)
	if offset < 0 {
		return 0
	}
	return start + int64(runeCount(rest[:offset]))
}

func locate(c *Call) plan.Expr {
	return c.convert(intType, 2).rowsWithNulls(func(r *Row) {
		switch {
		case r.null(0) || r.null(1):
		case r.has(2) && r.null(2):
			r.setInt(0)
		default:
			r.setInt(position(r.str(1), r.str(0), r.intOr(2, 1)))
		}
	})
}

func soundex(r *Row) {
	const codes = "0123012-02245501262301-202" // H and W do not separate equal codes, but vowels do
	var code []byte
	var previous byte
	for _, c := range strings.ToUpper(r.str(0)) {
		if !unicode.IsLetter(c) || len(code) == 4 {
			continue
		}
		if c > 'Z' {
			return
		}
		digit := codes[c-'A']
		if code == nil {
			code = []byte{byte(c)}
		} else if digit > '0' && digit != previous {
			code = append(code, digit)
		}
		if digit != '-' {
			previous = digit
		}
	}
	if code != nil {
		code = append(code, "000"...)[:4]
	}
	r.out.AppendBytes(code)
}
