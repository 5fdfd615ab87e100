package udf

import (
	"cmp"
	"math"
	"math/big"
	"strconv"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

func towardZero(int, bool, bool) bool { return false }

// drop takes so many digits off the end of n, which is below 2^63, and rounds.
func (away rounding) drop(n uint64, digits int, negative bool) uint64 {
	quotient, rest, half := uint64(0), n, -1
	if digits < len(smallPowers) {
		quotient, rest = n/smallPowers[digits], n%smallPowers[digits]
		half = cmp.Compare(2*rest, smallPowers[digits])
	} else if digits == len(smallPowers) {
		half = cmp.Compare(n, 5e18)
	}
	if rest != 0 && away(half, quotient&1 == 1, negative) {
		quotient++
	}
	return quotient
}

// places rounds n, of the given scale, to a number of places. The result has the same scale.
func (away rounding) places(n *big.Int, scale, places int) *big.Int {
	if places >= scale {
		return n
	}
	if scale-places >= len(powersOfTen()) {
		return n.SetInt64(0)
	}
	unit := powersOfTen()[scale-places]
	return n.Mul(away.divide(n, unit), unit)
}

// appendRounded appends n, of the given scale, rounded to a number of places.
func (away rounding) appendRounded(out *batch.Vector, n value.Int128, scale, places int) {
	a, ok := small(n)
	switch {
	case places >= scale:
		appendRescaled(out, n, scale)
	case ok && places >= 0 && a != math.MinInt64:
		appendRescaled(out, exactly{lo: away.drop(magnitude(a), scale-places, a < 0), negative: a < 0}.signed(), places)
	default:
		appendBig(out, away.places(n.Big(), scale, places), scale)
	}
}

func whole(float func(float64) float64, mode rounding) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		t := c.typeOf(0)
		if t.Kind != schema.Decimal {
			return c.rows(func(r *Row) { r.setInt(truncate(float(r.float(0)), schema.BigInt)) })
		}
		return c.returns(schema.DecimalOf(min(t.Precision-t.Scale+1, schema.MaxPrecision), 0)).rows(func(r *Row) {
			mode.appendRounded(r.out, r.decimal(0), t.Scale, 0)
		})
	}
}

func round(mode rounding) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		t := c.typeOf(0)
		switch c.Result = t; {
		case t.Kind.IsInteger():
			return c.rows(func(r *Row) {
				if places := int(r.intOr(1, 0)); places < 0 {
					r.setInt(wrap(mode.places(big.NewInt(r.int(0)), 0, places).Int64(), t.Kind))
				} else {
					r.setArg(0)
				}
			})
		case t.Kind != schema.Decimal:
			return c.rows(func(r *Row) { appendFloat(r.out, mode.float(r.float(0), int(r.intOr(1, 0)))) })
		}
		places := int(c.constantInt(1, 0))
		scale := min(max(places, 0), schema.MaxPrecision)
		digits := t.Precision - t.Scale + scale + int(boolInt(places < t.Scale))
		return c.returns(schema.DecimalOf(min(max(digits, 1), schema.MaxPrecision), scale)).rows(func(r *Row) {
			mode.appendRounded(r.out, r.decimal(0), t.Scale, places)
		})
	}
}

// shortestDigits returns the shortest decimal form of a finite f, without its sign, as digits and their scale.
func shortestDigits(f float64) (digits uint64, scale int) {
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], f, 'e', -1, 64)
	for i, c := range text {
		if c == 'e' {
			exponent, _ := strconv.Atoi(string(text[i+1:]))
			return digits, scale - 1 - exponent
		}
		if c >= '0' {
			digits, scale = 10*digits+uint64(c-'0'), scale+1
		}
	}
	return digits, scale
}

// float rounds the shortest decimal form of f, as Hive does, and not its binary value.
func (away rounding) float(f float64, places int) float64 {
	const exactPowers = 22 // of ten in a double, by which a whole number is divided with one rounding
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return f
	}
	digits, scale := shortestDigits(f)
	if places < scale {
		digits = away.drop(digits, scale-places, f < 0)
	}
	switch {
	case digits == 0:
		return 0
	case places >= scale:
		return f
	case digits < 1<<53 && 0 <= places && places <= exactPowers:
		return math.Copysign(float64(digits)/math.Pow10(places), f)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatUint(digits, 10)+"e"+strconv.Itoa(-places), 64)
	return math.Copysign(rounded, f)
}

// truncDouble cuts the binary value, unlike round, so that 1.15 at two places is 1.14.
func truncDouble(r *Row) {
	const farthest = 308
	places := int(r.intOr(1, 0))
	n := new(big.Rat).SetFloat64(r.float(0))
	if n == nil || max(places, -places) > farthest {
		r.fail("the number must be finite, and the places at most %d", farthest)
		return
	}
	unit, _ := new(big.Rat).SetString("1e" + strconv.Itoa(places))
	n.Mul(n, unit)
	f, _ := n.Quo(n.SetInt(new(big.Int).Quo(n.Num(), n.Denom())), unit).Float64()
	r.setFloat(f)
}
