package value

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const asciiZeros = 0x3030303030303030

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// fourDigits holds the digits of each number below 10⁴, one to a byte and the first in the lowest.
var fourDigits = func() (digits [10000]uint32) {
	for n := range uint32(len(digits)) {
		digits[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return digits
}()

// eightDigits is fourDigits for n < 10⁸. With whole words of digits, no branch depends on a number's length.
func eightDigits(n uint64) uint64 {
	high := uint32(n) / 10000
	return uint64(fourDigits[high]) | uint64(fourDigits[uint32(n)-10000*high])<<32
}

// appendWord appends the lowest n bytes of word. It may overwrite dst's spare capacity.
func appendWord(dst []byte, word uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+n]
}

// AppendInt appends n's decimal digits. Like the other Append functions here, it
// may use up to eight bytes of dst's capacity past the result.
func AppendInt(dst []byte, n int64) []byte {
	size := uint64(n)
	if n < 0 {
		dst, size = append(dst, '-'), -size
	}
	if size >= 1e8 {
		return appendWord(AppendInt(dst, int64(size/1e8)), eightDigits(size%1e8)|asciiZeros, 8)
	}
	digits := eightDigits(size)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	return appendWord(dst, (digits|asciiZeros)>>(8*zeros&63), 8-zeros)
}

// AppendNarrowDecimal is AppendDecimal for an unscaled value that fits 64 bits.
func AppendNarrowDecimal(dst []byte, n int64, scale int) []byte {
	if scale == 0 {
		return AppendInt(dst, n)
	}
	if scale > 7 || n == math.MinInt64 {
		return AppendDecimal(dst, Int128Of(n), scale)
	}
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	digits, whole := eightDigits(uint64(n)%1e8), 8-scale
	zeros := 0
	if n >= 1e8 {
		dst = AppendInt(dst, n/1e8)
	} else {
		zeros = min(bits.TrailingZeros64(digits)/8, whole-1)
	}
	digits |= asciiZeros
	dst = appendWord(dst, digits>>(8*zeros&63), whole-zeros)
	return appendWord(dst, digits>>(8*whole&63)<<8|'.', scale+1)
}

// parseWord reads the lowest 1 to 8 bytes of word as digits, all at once.
func parseWord(word uint64, length int) (n uint64, ok bool) {
	n = (word ^ asciiZeros) << ((64 - 8*length) & 63)
	ok = (n+0x7676767676767676|n)&0x8080808080808080 == 0
	n = n * 2561 >> 8 & 0x00ff00ff00ff00ff
	n = n * 6553601 >> 16 & 0x0000ffff0000ffff
	return n * 42949672960001 >> 32, ok
}

// ParseInt reads digits with an optional sign.
func ParseInt(text []byte) (n int64, ok bool) {
	if uint(len(text)-1) < 8 && cap(text) >= 8 {
		if u, ok := parseWord(binary.LittleEndian.Uint64(text[:8]), len(text)); ok {
			return int64(u), true
		}
	}
	text, negative := cutSign(text)
	for len(text) > 19 && text[0] == '0' {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 19 {
		return 0, false
	}
	var u uint64
	for _, c := range text {
		if c -= '0'; c > 9 {
			return 0, false
		}
		u = 10*u + uint64(c)
	}
	if negative {
		return int64(-u), u <= 1<<63
	}
	return int64(u), u < 1<<63
}

// ParseTruncatedInt is ParseInt, but drops a fraction, as Hive does.
func ParseTruncatedInt(text []byte) (n int64, ok bool) {
	end := len(text)
	for end > 0 && text[end-1]-'0' <= 9 {
		end--
	}
	if end > 0 && text[end-1] == '.' {
		text = text[:end-1]
	}
	return ParseInt(text)
}

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// parsePlain reads up to 18 digits with an optional sign and point: the usual
// spelling of a number, which needs no care about overflow.
func parsePlain(text []byte) (digits uint64, scale int, negative, ok bool) {
	text, negative = cutSign(text)
	if len(text) == 0 || len(text) > 18 {
		return 0, 0, false, false
	}
	point := -1
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = 10*digits + uint64(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, 0, false, false
		}
	}
	if point < 0 {
		return digits, 0, negative, true
	}
	return digits, len(text) - point - 1, negative, len(text) > 1
}

// ParseNarrowDecimal is a quick ParseExactDecimal for up to 18 digits. Where it fails, the slower ones may succeed.
func ParseNarrowDecimal(text []byte, precision, scale int) (n int64, ok bool) {
	if point := len(text) - scale - 1; point > 0 && len(text) <= 8 && cap(text) >= 8 && text[point] == '.' {
		word, whole := binary.LittleEndian.Uint64(text[:8]), uint64(1)<<(8*point&63)-1
		if u, ok := parseWord(word&whole|word>>8&^whole, len(text)-1); ok {
			return int64(u), u < powersOfTen[precision]
		}
	}
	digits, has, negative, ok := parsePlain(text)
	if !ok || has > scale || digits >= powersOfTen[precision-scale+has] {
		return 0, false
	}
	if n = int64(digits * powersOfTen[scale-has]); negative {
		n = -n
	}
	return n, true
}
