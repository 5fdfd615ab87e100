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
		if whole := int64(size); float64(whole) == size {
			return append(AppendInt(dst, whole), '.', '0')
		}
		if bitSize == 64 && math.Float64bits(size)<<12 != 0 {
			return appendShortest(dst, size)
		}
		return strconv.AppendFloat(dst, size, 'f', -1, bitSize)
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

// appendShortest appends a double in [10⁻³, 10⁷) that is neither whole nor a power of two. In that range every power of ten
// that is needed fits a word, so the digits come from one exact product, in a third of strconv's time.
func appendShortest(dst []byte, f float64) []byte {
	word := math.Float64bits(f)
	mantissa, shift := word&(1<<52-1)|1<<52, (1075-word>>52)&63 // f is mantissa / 2^shift
	// With so many places, the numbers that read back as f span 1 to 10 units. They hold
	// the nearest whole unit, and at most one multiple of ten, which is shorter.
	places := int(shift*1233>>12) + 1
	unit, span := uint64(1)<<shift, powersOfTen[places]
	hi, lo := bits.Mul64(mantissa, span)
	digits, rest := hi<<((64-shift)&63)|lo>>shift, lo&(unit-1)
	greatest, least := digits+(rest+span/2)>>shift, digits-(span/2-rest+unit)>>shift+1
	if tens := greatest / 10 * 10; tens >= least {
		digits = tens
	} else {
		digits += (rest + unit/2 - 1 + digits&1) >> shift // a tie goes to the even one
	}

	whole := uint64(int64(f))
	fraction := digits - whole*span
	dst = append(AppendInt(dst, int64(whole)), '.')
	if places > 16 {
		dst = appendWord(dst, (eightDigits(fraction/1e16)|asciiZeros)>>(8*(24-places)&63), places-16)
		if fraction, places = fraction%1e16, 16; fraction == 0 {
			return bytes.TrimRight(dst, "0")
		}
	}
	fraction *= powersOfTen[16-places]
	last := eightDigits(fraction / 1e8)
	if low := fraction % 1e8; low != 0 {
		dst, last = appendWord(dst, last|asciiZeros, 8), eightDigits(low)
	}
	return appendWord(dst, last|asciiZeros, (bits.Len64(last|1)+7)/8)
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
