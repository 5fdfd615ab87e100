package value

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
)

// AppendFloat appends a number of 32 or 64 bits as Java prints it: the shortest
// digits that identify it, at least one after the point, and an exponent outside [10⁻³, 10⁷).
func AppendFloat(dst []byte, f float64, bitSize int) []byte {
	switch size := math.Abs(f); {
	case size >= 1e-3 && size < 1e7 || f == 0:
		if math.Signbit(f) {
			dst = append(dst, '-')
		}
		// Many numbers were typed with few places. No other of up to 15 digits is the same double.
		if scaled := int64(size*1e4 + 0.5); float64(scaled)/1e4 == size && (bitSize == 64 || scaled%1e4 == 0) {
			places := fourDigits[scaled%1e4]
			return appendWord(AppendInt(dst, scaled/1e4), (uint64(places)|asciiZeros)<<8|'.', 1+(bits.Len32(places|1)+7)/8)
		}
		if size < 1 {
			return strconv.AppendFloat(dst, size, 'f', -1, bitSize)
		}
		// Moving the point of d.ddde+0n is quicker than the 'f' format.
		start := len(dst)
		dst = strconv.AppendFloat(dst, size, 'e', -1, bitSize)
		point := start + 1 + int(dst[len(dst)-1]-'0')
		copy(dst[start+1:point], dst[start+2:])
		dst[point] = '.'
		return dst[:len(dst)-len("e+00")]
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], f, 'E', -1, bitSize)
	if bytes.IndexByte(text, '.') < 0 {
		text = strconv.AppendFloat(buf[:0], f, 'E', 1, bitSize)
	}
	at := bytes.IndexByte(text, 'E') + 1
	exponent, _ := ParseInt(text[at:])
	return AppendInt(append(dst, text[:at]...), exponent)
}

// ParseFloat reads a number of 32 or 64 bits as Java does, which allows
// surrounding blanks and a final d or f, and overflows to infinity.
func ParseFloat(text []byte, bitSize int) (f float64, ok bool) {
	if digits, scale, negative, ok := parsePlain(text); ok && bitSize == 64 && digits < 1<<53 {
		// Both operands are exact, so the quotient is rounded correctly.
		if f = float64(digits) / float64(powersOfTen[scale]); negative {
			f = -f
		}
		return f, true
	}
	text = trimBlanks(text)
	unsigned, _ := cutSign(text)
	switch {
	case string(unsigned) == "NaN":
		return math.NaN(), true
	case string(unsigned) == "Infinity":
	case len(unsigned) == 0 || unsigned[0] > '9' || bytes.IndexByte(text, '_') >= 0:
		return 0, false
	default:
		if last := text[len(text)-1] | 0x20; last == 'd' || last == 'f' {
			text = text[:len(text)-1]
		}
	}
	f, err := strconv.ParseFloat(string(text), bitSize)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// trimBlanks is Java's String.trim.
func trimBlanks(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}
