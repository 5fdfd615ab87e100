package udf

import (
	"math/bits"
	"unsafe"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
)

// Nearly all decimals, whatever their declared width, have unscaled values of 64 bits. The functions
// here compute with those in registers, and report false for the rest, which go to math/big.

var smallPowers = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// exactly is a number of up to 127 bits with a sign.
type exactly struct {
	hi, lo   uint64
	negative bool
}

func small(n value.Int128) (int64, bool) { return int64(n.Lo), n.Hi == int64(n.Lo)>>63 }

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

func product(a int64, b uint64, negate bool) exactly {
	hi, lo := bits.Mul64(magnitude(a), b)
	return exactly{hi, lo, a < 0 != negate}
}

// over divides, rounding halves away from zero.
func (x exactly) over(divisor uint64) exactly {
	lo, rest := bits.Div64(x.hi%divisor, x.lo, divisor)
	lo, carry := bits.Add64(lo, uint64(boolInt(rest >= divisor-rest)), 0)
	return exactly{x.hi/divisor + carry, lo, x.negative}
}

func (x exactly) signed() value.Int128 {
	n := value.Int128{Lo: x.lo, Hi: int64(x.hi)}
	if x.negative {
		return n.Neg()
	}
	return n
}

// rescaleSmall multiplies by 10 to the power shift.
func rescaleSmall(n value.Int128, shift int) (value.Int128, bool) {
	a, ok := small(n)
	switch {
	case !ok || max(shift, -shift) >= len(smallPowers):
		return n, false
	case shift >= 0:
		return product(a, smallPowers[shift], false).signed(), true
	}
	return product(a, 1, false).over(smallPowers[-shift]).signed(), true
}

// smallOperator returns an operator on small operands, with a result of the given scale, or nil if there is none.
func smallOperator(operator string, scaleA, scaleB, scale int) func(a, b int64) value.Int128 {
	usable := func(power int) bool { return 0 <= power && power < len(smallPowers) }
	switch drop, raise := scaleA+scaleB-scale, scale-scaleA+scaleB; {
	case operator == "*" && drop == 0:
		return func(a, b int64) value.Int128 { return product(a, magnitude(b), b < 0).signed() }
	case operator == "*" && usable(drop):
		return func(a, b int64) value.Int128 { return product(a, magnitude(b), b < 0).over(smallPowers[drop]).signed() }
	case operator == "/" && usable(raise):
		return func(a, b int64) value.Int128 {
			return product(a, smallPowers[raise], b < 0).over(magnitude(b)).signed()
		}
	case (operator == "+" || operator == "-") && usable(scale-scaleA) && usable(scale-scaleB):
		return func(a, b int64) value.Int128 {
			x := product(a, smallPowers[scale-scaleA], false).signed()
			y := product(b, smallPowers[scale-scaleB], operator == "-").signed()
			lo, carry := bits.Add64(x.Lo, y.Lo, 0)
			return value.Int128{Lo: lo, Hi: x.Hi + y.Hi + int64(carry)}
		}
	}
	return nil
}

// decimalKernel computes an operator over operands and a result of the given scales.
func decimalKernel(operator string, scaleA, scaleB, scale int) plan.Kernel {
	quick, general := smallOperator(operator, scaleA, scaleB, scale), decimalOperator(operator, scaleA, scaleB)
	divides := operator == "/"
	return func(args []plan.Input, rows int, out *batch.Vector) error {
		x, y, precision := args[0], args[1], out.Type.Precision
		out.Resize(rows)
		if operator == "*" && scale == scaleA+scaleB && multiplyAll(x, y, out) {
			return nil
		}
		clear(out.Nulls)
		r := &Row{args: args}
		for i := range rows {
			a, smallA := small(x.DecimalAt(i & x.Mask))
			b, smallB := small(y.DecimalAt(i & y.Mask))
			var n value.Int128
			switch {
			case x.Nulls[i&x.Mask] || y.Nulls[i&y.Mask] || divides && b == 0 && smallB:
				out.Nulls[i] = true
			case smallA && smallB && quick != nil:
				n = quick(a, b)
				out.Nulls[i] = !n.Fits(precision)
			default:
				if r.out == nil {
					r.out = new(batch.NewVector(out.Type))
				}
				r.out.Reset()
				r.at = i
				general(r)
				if out.Nulls[i] = r.out.Len() == 0; !out.Nulls[i] {
					n = r.out.DecimalAt(0)
				}
			}
			if out.Class == batch.Wide {
				out.Wide[i] = n
			} else {
				out.Ints[i] = int64(n.Lo)
			}
		}
		return nil
	}
}

// words returns a DECIMAL's entries as 64-bit words, and how far to shift an index to reach its entry's low word.
func words(v *batch.Vector) (all []int64, shift int) {
	if v.Class == batch.Wide {
		return unsafe.Slice((*int64)(unsafe.Pointer(&v.Wide[0])), 2*len(v.Wide)), 1
	}
	return v.Ints, 0
}

// multiplyAll is the usual case of a wide product: no rounding, and small operands whose product has 38 digits
// at most. A narrower result has room for any product. It reports false if an operand is large.
func multiplyAll(x, y plan.Input, out *batch.Vector) bool {
	if out.Class != batch.Wide || !allSmall(x.Vector) || !allSmall(y.Vector) {
		return false
	}
	xs, xShift := words(x.Vector)
	ys, yShift := words(y.Vector)
	products := out.Wide
	for i := range products {
		a, b := xs[i&x.Mask<<(xShift&1)], ys[i&y.Mask<<(yShift&1)]
		hi, lo := bits.Mul64(uint64(a), uint64(b))
		products[i] = value.Int128{Lo: lo, Hi: int64(hi) - a>>63&b - b>>63&a}
	}
	mergeNulls(out, x, y)
	return true
}

func allSmall(v *batch.Vector) bool {
	var excess int64
	for _, n := range v.Wide {
		excess |= n.Hi ^ int64(n.Lo)>>63
	}
	return excess == 0
}
