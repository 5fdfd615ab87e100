// Package literal checks text against a MySQL column, and rewrites it in the one spelling that the server takes exactly.
//
// Its output is a field of LOAD DATA's default format, with bytes in hexadecimal.
package literal

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sqimport/sqimport/schema"
)

// Null is the field that stands for NULL.
const Null = `\N`

// Column is where values go.
type Column struct {
	Name     string
	Type     schema.SQLType
	Declared string // the type as its table spells it
	Unsigned bool
	// Precision is a DECIMAL's digits or a BIT's bits. It is zero for FLOAT and DOUBLE unless they have a scale.
	Precision int
	Scale     int      // digits after the point, also of seconds
	Length    int64    // characters, or bytes for the TEXT and binary types
	Members   []string // of an ENUM or SET
	NotNull   bool
}

// Spelling says how to read what could be read in more than one way.
type Spelling struct {
	Reading Reading
	// ShortYears allows years of two digits, which are from 1970 to 2069.
	ShortYears bool
	// UTC says that times are stored in UTC, so that one with an offset can be converted.
	UTC bool
}

// ErrEncoding is the error for text that is not UTF-8.
var ErrEncoding = errors.New("is not UTF-8; name the file's encoding with --encoding, such as windows-1252")

// IsText reports whether the column's values are any text, so that blanks count and an empty field is the empty string.
func (c *Column) IsText() bool {
	return c.Type == schema.SQLChar || c.Type == schema.SQLVarchar || c.Type == schema.SQLText || c.Type == schema.SQLSet ||
		c.Type == schema.SQLEnum && slices.Contains(c.Members, "")
}

// IsNumber reports whether the column holds integers, decimals or floating point.
func (c *Column) IsNumber() bool { return c.bits() > 0 || c.Type == schema.SQLDecimal || c.isFloat() }

// IsDate reports whether the column holds dates, with or without a time.
func (c *Column) IsDate() bool {
	return c.Type == schema.SQLDate || c.Type == schema.SQLDateTime || c.Type == schema.SQLTimestamp
}

// IsHex reports whether the column's fields are hexadecimal.
func (c *Column) IsHex() bool { return c.Type.IsBinary() || c.Type == schema.SQLBit }

func (c *Column) isFloat() bool { return c.Type == schema.SQLFloat || c.Type == schema.SQLDouble }

// Append appends the field for text. An error completes a sentence that starts with the value.
func (c *Column) Append(dst, text []byte, how Spelling) ([]byte, error) {
	switch {
	case c.IsNumber():
		return c.appendNumber(dst, text, how.Reading)
	case c.IsDate():
		return c.appendDate(dst, text, how)
	case c.Type == schema.SQLTime:
		return c.appendTime(dst, text)
	case c.Type == schema.SQLYear:
		return appendYear(dst, text)
	case c.Type.IsBinary():
		if c.Length > 0 && int64(len(text)) > c.Length {
			return dst, fmt.Errorf("is too long for %s: it has %d bytes", c.Declared, len(text))
		}
		return hex.AppendEncode(dst, text), nil
	}
	return appendEscaped(dst, text), c.checkText(text)
}

func (c *Column) checkText(text []byte) error {
	if !utf8.Valid(text) {
		return ErrEncoding
	}
	if c.Type == schema.SQLJSON && !json.Valid(text) {
		return errors.New("is not JSON")
	}
	if c.Type == schema.SQLEnum || c.Type == schema.SQLSet {
		// The server would take a number that is not a member as a position among the members.
		if len(text) > 0 && len(bytes.Trim(text, "0123456789+- \t\n\v\f\r")) == 0 && !slices.Contains(c.Members, string(text)) {
			return fmt.Errorf("is not a member of %s", c.Declared)
		}
		return nil
	}
	// The server would cut surplus spaces without an error.
	if c.Length > 0 && int64(len(text)) > c.Length {
		if n := utf8.RuneCount(text); int64(n) > c.Length {
			return fmt.Errorf("is too long for %s: it has %d characters", c.Declared, n)
		}
	}
	return nil
}

// escapes holds the letter that follows a backslash.
var escapes = [256]byte{0: '0', '\t': 't', '\n': 'n', '\\': '\\'}

func appendEscaped(dst, text []byte) []byte {
	start := 0
	for i, b := range text {
		if escapes[b] != 0 {
			dst = append(append(dst, text[start:i]...), '\\', escapes[b])
			start = i + 1
		}
	}
	return append(dst, text[start:]...)
}

// AppendUnescaped appends the text of a field that Append wrote.
func AppendUnescaped(dst, field []byte) []byte {
	for {
		i := bytes.IndexByte(field, '\\')
		if i < 0 {
			return append(dst, field...)
		}
		escaped := field[i+1]
		if b := bytes.IndexByte(escapes[:], escaped); b >= 0 {
			escaped = byte(b)
		}
		dst, field = append(append(dst, field[:i]...), escaped), field[i+2:]
	}
}

// trim removes blanks, without the cost of decoding when there are plainly none.
func trim(text []byte) []byte {
	if n := len(text); n > 0 && isDigit(text[0]) && isDigit(text[n-1]) {
		return text
	}
	return bytes.TrimSpace(text)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// cursor is the unread part of a value.
type cursor []byte

// take consumes the first of the choices that comes next, in any letter case.
func (c *cursor) take(choices ...string) string {
	for _, s := range choices {
		if len(*c) >= len(s) && (*c)[0]|0x20 == s[0]|0x20 && strings.EqualFold(string((*c)[:len(s)]), s) {
			*c = (*c)[len(s):]
			return s
		}
	}
	return ""
}

func (c *cursor) digits() []byte {
	n := 0
	for n < len(*c) && isDigit((*c)[n]) {
		n++
	}
	digits := (*c)[:n]
	*c = (*c)[n:]
	return digits
}

// atoi returns the value of up to nine digits.
func atoi(digits []byte) (n int) {
	for _, d := range digits {
		n = n*10 + int(d-'0')
	}
	return n
}
