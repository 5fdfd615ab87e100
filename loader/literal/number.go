package literal

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/sqimport/sqimport/schema"
)

// digitBuffer holds the digits of any DECIMAL, so that reading one allocates nothing.
const digitBuffer = 72

// number is 0.digits times ten to the power of point. The digits neither start nor end with 0.
type number struct {
	digits   []byte
	point    int
	places   int // digits that were written after the decimal mark
	negative bool
	grouped  bool
	exponent bool
}

func (n number) scale() int { return max(0, len(n.digits)-n.point) }

// parseNumber reads a number with any sign, grouping and exponent, into the buffer.
func parseNumber(buffer, text []byte, reading Reading) (n number, ok bool) {
	mark, group := ".", ","
	if reading == DecimalComma {
		mark, group = group, mark
	}
	c, opening := cursor(text), ""
	if len(c) > 0 && !isDigit(c[0]) {
		opening = c.take("-", "+", "−", "(")
	}
	n.negative = opening != "" && opening != "+"

	n.digits = append(buffer, c.digits()...)
	if len(c) > 3 && len(n.digits) > 0 && len(n.digits) <= 3 && n.digits[0] != '0' && c[0] != mark[0] {
		// Groups have three digits, or in India two before the last.
		separator, size := c.take(group, " ", "\u00a0", "\u202f", "\u2009", "'", "’"), 3
		for n.grouped = separator != ""; separator != ""; separator = c.take(separator) {
			digits := c.digits()
			if n.digits, size = append(n.digits, digits...), len(digits); size != 3 && (size != 2 || separator != ",") {
				return n, false
			}
		}
		if size != 3 {
			return n, false
		}
	}
	n.point = len(n.digits)
	if len(c) > 0 && c[0] == mark[0] {
		c = c[1:]
		n.digits = append(n.digits, c.digits()...)
		n.places = len(n.digits) - n.point
	}
	if len(n.digits) == 0 {
		return n, false
	}
	if len(c) > 0 && !n.grouped && c.take("e") != "" {
		sign, digits := c.take("-", "+"), c.digits()
		if len(digits) == 0 || len(digits) > 4 {
			return n, false
		}
		if n.exponent = true; sign == "-" {
			n.point -= atoi(digits)
		} else {
			n.point += atoi(digits)
		}
	}
	if opening == "(" && c.take(")") == "" {
		return n, false
	}
	if opening == "" && len(c) == 1 && c.take("-") != "" {
		n.negative = true
	}

	for len(n.digits) > 0 && n.digits[0] == '0' {
		n.digits, n.point = n.digits[1:], n.point-1
	}
	for len(n.digits) > 0 && n.digits[len(n.digits)-1] == '0' {
		n.digits = n.digits[:len(n.digits)-1]
	}
	if len(n.digits) == 0 {
		n.point = 0
	}
	return n, len(c) == 0
}

// appendPlain appends n without an exponent.
func (n number) appendPlain(dst []byte) []byte {
	if n.negative && len(n.digits) > 0 {
		dst = append(dst, '-')
	}
	if n.point <= 0 {
		dst = append(dst, '0')
	}
	for i := min(0, n.point); i < max(n.point, len(n.digits)); i++ {
		if i == n.point {
			dst = append(dst, '.')
		}
		if i >= 0 && i < len(n.digits) {
			dst = append(dst, n.digits[i])
		} else {
			dst = append(dst, '0')
		}
	}
	return dst
}

func (c *Column) bits() int {
	switch c.Type {
	case schema.SQLTinyInt:
		return 8
	case schema.SQLSmallInt:
		return 16
	case schema.SQLMediumInt:
		return 24
	case schema.SQLInt:
		return 32
	case schema.SQLBigInt:
		return 64
	case schema.SQLBit:
		return c.Precision
	}
	return 0
}

var booleans = map[string]string{
	"true": "1", "t": "1", "yes": "1", "y": "1", "on": "1",
	"false": "0", "f": "0", "no": "0", "n": "0", "off": "0",
}

func (c *Column) appendNumber(dst, text []byte, reading Reading) ([]byte, error) {
	var buffer [digitBuffer]byte
	text = trim(text)
	n, ok := parseNumber(buffer[:0], text, reading)
	if !ok {
		if digit, isBoolean := booleans[string(bytes.ToLower(text))]; isBoolean && (c.Type == schema.SQLTinyInt || c.bits() == 1) {
			return c.appendNumber(dst, []byte(digit), reading)
		}
		return dst, errors.New("is not a number")
	}
	bounded := c.Type == schema.SQLDecimal || c.isFloat() && c.Precision > 0
	if bounded && c.Type == schema.SQLDouble && len(n.digits) > 15 && n.scale() > c.Scale {
		n = n.withoutNoise()
	}
	switch {
	case n.negative && len(n.digits) > 0 && (c.Unsigned || c.Type == schema.SQLBit), bounded && n.point > c.Precision-c.Scale:
		return dst, c.outOfRange()
	case n.scale() > c.Scale && (bounded || !c.isFloat()):
		return dst, c.rounded()
	case c.isFloat():
		return c.appendFloat(dst, n)
	case c.Type == schema.SQLDecimal:
		return n.appendPlain(dst), nil
	}
	return c.appendInteger(dst, n)
}

// withoutNoise rounds to the 15 digits that every DOUBLE holds. A DOUBLE(10,2) stores 1.14 as 1.1400000000000001, and must take that back.
func (n number) withoutNoise() number {
	f, err := strconv.ParseFloat(string(n.appendPlain(nil)), 64)
	if rounded, _ := parseNumber(nil, strconv.AppendFloat(nil, f, 'e', 14, 64), DecimalPoint); err == nil && len(rounded.digits) < 15 {
		return rounded
	}
	return n
}

func (c *Column) outOfRange() error { return fmt.Errorf("is out of range for %s", c.Declared) }
func (c *Column) rounded() error    { return fmt.Errorf("would be rounded in %s", c.Declared) }

func (c *Column) appendInteger(dst []byte, n number) ([]byte, error) {
	var magnitude uint64
	for i := range n.point {
		var digit uint64
		if i < len(n.digits) {
			digit = uint64(n.digits[i] - '0')
		}
		if i >= 19 && magnitude > (math.MaxUint64-digit)/10 {
			return dst, c.outOfRange()
		}
		magnitude = magnitude*10 + digit
	}
	limit := uint64(math.MaxUint64) >> (64 - c.bits())
	if !c.Unsigned && c.Type != schema.SQLBit {
		if limit /= 2; n.negative {
			limit++
		}
	}
	switch {
	case magnitude > limit:
		return dst, c.outOfRange()
	case c.Type == schema.SQLBit:
		var word [8]byte
		binary.BigEndian.PutUint64(word[:], magnitude)
		return hex.AppendEncode(dst, word[8-(c.Precision+7)/8:]), nil
	}
	return n.appendPlain(dst), nil
}

// appendFloat takes a number only if the stored one gives back its digits, as it does for 0.1.
func (c *Column) appendFloat(dst []byte, n number) ([]byte, error) {
	size := 64
	if c.Type == schema.SQLFloat {
		size = 32
	}
	if size == 64 && len(n.digits) <= 15 && -20 < n.point && n.point < 20 {
		return n.appendPlain(dst), nil
	}
	var text, back [digitBuffer]byte
	spelled := strconv.AppendInt(append(append(append(text[:0], "0."...), n.digits...), 'e'), int64(n.point), 10)
	f, err := strconv.ParseFloat(string(spelled), size)
	if err != nil {
		return dst, c.outOfRange()
	}
	givesBack := func(places int) bool {
		stored, _ := parseNumber(back[:0], strconv.AppendFloat(text[:0], f, 'e', places, size), DecimalPoint)
		return stored.point == n.point && bytes.Equal(stored.digits, n.digits)
	}
	if !givesBack(-1) && !givesBack(len(n.digits)-1) {
		return dst, c.rounded()
	}
	if n.negative {
		f = -f
	}
	// The server reads a FLOAT as a DOUBLE first, so give it one that needs no second rounding.
	return strconv.AppendFloat(dst, f, 'g', -1, 64), nil
}

func appendYear(dst, text []byte) ([]byte, error) {
	c := cursor(trim(text))
	digits := c.digits()
	year := atoi(digits)
	if len(c) > 0 || len(digits) == 0 || len(digits) > 4 || year != 0 && (year < 1901 || year > 2155) {
		return dst, errors.New("is not a year from 1901 to 2155")
	}
	return fmt.Appendf(dst, "%04d", year), nil // the server reads '0' as 2000
}
