// Package value converts values to and from text, spelled as Java prints them.
// Nothing here allocates for a valid value.
package value

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"math/bits"
	"strconv"
)

// Int128 is a two's complement integer: the unscaled value of a DECIMAL of more than 18 digits.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128Of widens n.
func Int128Of(n int64) Int128 { return Int128{Lo: uint64(n), Hi: n >> 63} }

// Neg returns -n.
func (n Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, n.Lo, 0)
	return Int128{Lo: lo, Hi: -n.Hi - int64(borrow)}
}

// Less reports whether n < m.
func (n Int128) Less(m Int128) bool { return n.Hi < m.Hi || n.Hi == m.Hi && n.Lo < m.Lo }

// MulAdd returns n*factor + term, wrapping on overflow.
func (n Int128) MulAdd(factor, term uint64) Int128 {
	hi, lo := bits.Mul64(n.Lo, factor)
	lo, carry := bits.Add64(lo, term, 0)
	return Int128{Lo: lo, Hi: int64(uint64(n.Hi)*factor + hi + carry)}
}

// BigEndian returns n's 16 bytes, the most significant first.
func (n Int128) BigEndian() (b [16]byte) {
	binary.BigEndian.PutUint64(b[:], uint64(n.Hi))
	binary.BigEndian.PutUint64(b[8:], n.Lo)
	return b
}

// Big returns n as a new big.Int.
func (n Int128) Big() *big.Int {
	b := big.NewInt(n.Hi)
	return b.Lsh(b, 64).Add(b, new(big.Int).SetUint64(n.Lo))
}

// ParseExactDecimal reads plain digits with an optional minus sign and point as
// an unscaled value. It fails unless DECIMAL(precision,scale) holds the number without rounding.
func ParseExactDecimal(text []byte, precision, scale int) (n Int128, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	digits, missing, fraction := 0, scale, false
	for _, c := range text {
		switch {
		case c == '.' && !fraction:
			fraction = true
			continue
		case c < '0' || c > '9':
			return n, false
		case fraction && missing == 0:
			if c != '0' {
				return n, false
			}
		default:
			if fraction {
				missing--
			}
			if digits > 0 || c != '0' {
				digits++
			}
			n = n.MulAdd(10, uint64(c-'0'))
		}
		ok = true
	}
	if digits > 0 && digits+missing > precision {
		return n, false
	}
	for range missing {
		n = n.MulAdd(10, 0)
	}
	if negative {
		n = n.Neg()
	}
	return n, ok
}

// AppendDecimal appends an unscaled value with exactly scale digits after the point, and no exponent.
func AppendDecimal(dst []byte, n Int128, scale int) []byte {
	if n.Hi < 0 {
		dst, n = append(dst, '-'), n.Neg()
	}
	var buf [40]byte
	digits := buf[:0]
	if n.Hi == 0 {
		digits = strconv.AppendUint(digits, n.Lo, 10)
	} else {
		high, low := bits.Div64(uint64(n.Hi), n.Lo, 1e19)
		digits = AppendPadded(strconv.AppendUint(digits, high, 10), low, 19)
	}
	if scale == 0 {
		return append(dst, digits...)
	}
	whole := len(digits) - scale
	if whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, '0', '.')
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// AppendPadded appends n with leading zeros up to width digits.
func AppendPadded(dst []byte, n uint64, width int) []byte {
	var buf [20]byte
	digits := strconv.AppendUint(buf[:0], n, 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// ParseRoundedDecimal reads a number as Hive does: blanks around it, a sign and an
// exponent are allowed, and surplus places round half up. It fails if the rest does not fit.
func ParseRoundedDecimal(text []byte, precision, scale int) (n Int128, ok bool) {
	text, negative := cutSign(trimBlanks(text))
	var exponent int64
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		if exponent, ok = ParseInt(text[at+1:]); !ok || exponent < -99 || exponent > 99 {
			return n, false
		}
		text = text[:at]
	}
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	kept := len(whole) + int(exponent) + scale // digits still to take
	digits, roundUp := 0, false
	for _, part := range [...][]byte{whole, fraction} {
		for _, c := range part {
			switch c -= '0'; {
			case c > 9:
				return n, false
			case kept > 0 && (digits > 0 || c > 0):
				n, digits = n.MulAdd(10, uint64(c)), digits+1
			case kept == 0:
				roundUp = c >= 5
			}
			kept--
		}
	}
	for ; kept > 0 && digits > 0; kept-- {
		n, digits = n.MulAdd(10, 0), digits+1
	}
	if roundUp {
		n = n.MulAdd(1, 1)
	}
	if negative {
		n = n.Neg()
	}
	return n, len(whole)+len(fraction) > 0 && digits <= precision && n.Fits(precision)
}

var widePowersOfTen = func() (powers [39]Int128) {
	powers[0].Lo = 1
	for i := range powers[1:] {
		powers[i+1] = powers[i].MulAdd(10, 0)
	}
	return powers
}()

// Fits reports whether n has at most precision digits, for a precision up to 38.
func (n Int128) Fits(precision int) bool {
	limit := widePowersOfTen[precision]
	return n.Less(limit) && limit.Neg().Less(n)
}

// Int128FromBigEndian reads a two's complement number of any length. It fails if that needs more than 128 bits.
func Int128FromBigEndian(b []byte) (n Int128, ok bool) {
	if len(b) > 0 && b[0] >= 0x80 {
		n = Int128Of(-1)
	}
	for _, c := range b {
		if n.Hi>>55 != n.Hi>>63 {
			return n, false
		}
		n = Int128{Lo: n.Lo<<8 | uint64(c), Hi: n.Hi<<8 | int64(n.Lo>>56)}
	}
	return n, true
}
