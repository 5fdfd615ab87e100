package literal

import (
	"bytes"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// Plain recognises, at a glance, values that a column takes just as they are written, which is nearly all of them.
// Each such value is a field as it stands, and Append would accept it with the same meaning.
type Plain struct {
	shape  shape
	signed bool
	// longest is the most bytes of text or of a date, or the most digits before a decimal point.
	longest int
	places  int
}

type shape uint8

const (
	noShape shape = iota
	numberShape
	doubleShape
	dateShape
	textShape
)

// Plain returns the test for the column's values.
func (c *Column) Plain() Plain {
	switch {
	case c.Type.IsInteger():
		// A number with fewer digits than the largest is in range.
		return Plain{numberShape, !c.Unsigned, len(strconv.FormatInt(math.MaxInt64>>(64-c.bits()), 10)) - 1, 0}
	case c.Type == schema.SQLDecimal:
		return Plain{numberShape, !c.Unsigned, c.Precision - c.Scale, c.Scale}
	case c.Type == schema.SQLDouble && c.Precision == 0:
		return Plain{doubleShape, !c.Unsigned, 9, 19}
	case c.Type == schema.SQLDate:
		return Plain{shape: dateShape, longest: len(time.DateOnly)}
	case c.IsDate():
		return Plain{shape: dateShape, longest: len(time.DateTime)}
	case c.Type == schema.SQLChar, c.Type == schema.SQLVarchar, c.Type == schema.SQLText:
		return Plain{shape: textShape, longest: int(c.Length)}
	}
	return Plain{}
}

// Takes reports whether text is plain. A number with a point is so only if point is set, which says that it marks decimals.
func (p *Plain) Takes(text []byte, point bool) bool {
	switch p.shape {
	case numberShape:
		return p.takesNumber(text, point)
	case doubleShape:
		return p.takesNumber(text, point) && (len(text) <= 15 || isShortest(text)) // a DOUBLE gives back any 15 digits
	case dateShape:
		return len(text) <= p.longest && isStandardDate(text)
	case textShape:
		return len(text) > 0 && len(text) <= p.longest && needsNoEscape(text)
	}
	return false
}

func (p *Plain) takesNumber(text []byte, point bool) bool {
	c := cursor(text)
	if p.signed && len(c) > 1 && c[0] == '-' && c[1] != '0' { // Append drops the sign of a zero
		c = c[1:]
	}
	if whole := len(c.digits()); whole == 0 || whole > p.longest {
		return false
	}
	if len(c) == 0 {
		return true
	}
	if !point || c[0] != '.' {
		return false
	}
	c = c[1:]
	places := len(c.digits())
	return len(c) == 0 && places > 0 && places <= p.places
}

// isShortest reports whether text is how programs print the DOUBLE that it reads as.
func isShortest(text []byte) bool {
	var buffer [digitBuffer]byte
	f, ok := value.ParseFloat(text, 64)
	return ok && bytes.Equal(value.AppendFloat(buffer[:0], f, 64), text)
}

func needsNoEscape(text []byte) bool {
	var escaped, all byte
	for _, b := range text {
		escaped, all = escaped|escapes[b], all|b
	}
	return escaped == 0 && (all < utf8.RuneSelf || utf8.Valid(text))
}
