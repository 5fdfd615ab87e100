package udf

import (
	"math/big"
	"strconv"
	"strings"
	"sync"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

var powersOfTen = sync.OnceValue(func() (powers [4 * schema.MaxPrecision]*big.Int) {
	for n := range powers {
		powers[n] = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
	}
	return powers
})

// scaled returns a new n times 10 to a power that is not negative.
func scaled(n value.Int128, power int) *big.Int {
	b := n.Big()
	return b.Mul(b, powersOfTen()[power])
}

// rounding says whether a quotient with a remainder moves away from zero. half compares twice the remainder with the divisor.
type rounding func(half int, odd, negative bool) bool

func halfUp(half int, _, _ bool) bool { return half >= 0 }

func halfEven(half int, odd, _ bool) bool { return half > 0 || half == 0 && odd }

func downward(_ int, _, negative bool) bool { return negative }

func upward(_ int, _, negative bool) bool { return !negative }

// divide returns a/b, rounded. It may change a.
func (away rounding) divide(a, b *big.Int) *big.Int {
	sign := a.Sign() * b.Sign()
	quotient, rest := a.QuoRem(a, b, new(big.Int))
	if rest.Sign() != 0 && away(rest.Lsh(rest, 1).CmpAbs(b), quotient.Bit(0) == 1, sign < 0) {
		quotient.Add(quotient, big.NewInt(int64(sign)))
	}
	return quotient
}

// appendBig appends n, which has the given scale, rounded to out's type. It appends nothing if the result does not fit.
func appendBig(out *batch.Vector, n *big.Int, scale int) {
	if shift := out.Type.Scale - scale; shift >= 0 {
		n.Mul(n, powersOfTen()[shift])
	} else {
		n = rounding(halfUp).divide(n, powersOfTen()[-shift])
	}
	if n.CmpAbs(powersOfTen()[out.Type.Precision]) >= 0 {
		return
	}
	var magnitude [16]byte
	result, _ := value.Int128FromBigEndian(n.FillBytes(magnitude[:]))
	if n.Sign() < 0 {
		result = result.Neg()
	}
	out.AppendDecimal(result)
}

func appendRescaled(out *batch.Vector, n value.Int128, scale int) {
	if scale != out.Type.Scale {
		var ok bool
		if n, ok = rescaleSmall(n, out.Type.Scale-scale); !ok {
			appendBig(out, n.Big(), scale)
			return
		}
	}
	if n.Fits(out.Type.Precision) {
		out.AppendDecimal(n)
	}
}

// decimalResult returns the precision and scale that an operator's exact result needs.
func decimalResult(operator string, a, b schema.Type) (precision, scale int) {
	wholeA, wholeB := a.Precision-a.Scale, b.Precision-b.Scale
	switch scale = max(a.Scale, b.Scale); operator {
	case "*":
		return a.Precision + b.Precision + 1, a.Scale + b.Scale
	case "/":
		scale = max(6, a.Scale+b.Precision+1)
		return wholeA + b.Scale + scale, scale
	case "%":
		return max(1, min(wholeA, wholeB)+scale), scale
	case "pmod":
		return max(1, wholeB+scale), scale
	}
	return max(wholeA, wholeB) + scale + 1, scale
}

// boundedDecimal gives up places, down to six, to keep the whole digits of a type that is too wide.
func boundedDecimal(precision, scale int) schema.Type {
	if precision <= schema.MaxPrecision {
		return schema.DecimalOf(precision, scale)
	}
	return schema.DecimalOf(schema.MaxPrecision, max(schema.MaxPrecision-(precision-scale), min(scale, 6)))
}

func decimalArithmetic(c *Call) plan.Expr {
	a, b := operandDecimal(c.Args[0]), operandDecimal(c.Args[1])
	precision, scale := decimalResult(c.Name, a, b)
	c.Result = boundedDecimal(precision, scale)
	if precision > batch.MaxNarrowPrecision || c.Name != "+" && c.Name != "-" && c.Name != "*" {
		return c.convert(a, 0).convert(b, 1).vectors("", decimalKernel(c.Name, a.Scale, b.Scale, c.Result.Scale))
	}
	// The result is exact in 64 bits, where DuckDB would go through 128.
	if c.Name != "*" {
		a, b = c.Result, c.Result
	}
	return c.convert(a, 0).convert(b, 1).vectors("", wrappingOperator(c.Name[0]))
}

func decimalOperator(operator string, scaleA, scaleB int) func(*Row) {
	common := max(scaleA, scaleB)
	return func(r *Row) {
		a, b := scaled(r.decimal(0), common-scaleA), scaled(r.decimal(1), common-scaleB)
		switch {
		case operator == "+":
			appendBig(r.out, a.Add(a, b), common)
		case operator == "-":
			appendBig(r.out, a.Sub(a, b), common)
		case operator == "*":
			appendBig(r.out, a.Mul(a, b), 2*common)
		case b.Sign() == 0:
		case operator == "/":
			scale := r.out.Type.Scale
			appendBig(r.out, rounding(halfUp).divide(a.Mul(a, powersOfTen()[scale]), b), scale)
		case operator == "%":
			appendBig(r.out, a.Rem(a, b), common)
		default:
			appendBig(r.out, a.Rem(a.Add(a.Rem(a, b), b), b), common)
		}
	}
}

// NarrowestDecimal returns the narrowest DECIMAL for a number. Hive drops zeros at the end of the fraction, and rounds what does not fit.
func NarrowestDecimal(text string) (t schema.Type, fits bool) {
	mantissa, power, _ := strings.Cut(strings.TrimPrefix(text, "-"), "e")
	exponent, _ := strconv.ParseInt(power, 10, 16)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return schema.DecimalOf(1, 0), true
	}
	before := len(digits) - len(fraction) + int(exponent)
	scale := max(0, len(strings.TrimRight(digits, "0"))-before)
	before = max(0, before)
	scale = max(0, min(scale, schema.MaxPrecision-before))
	return schema.DecimalOf(min(before+scale, schema.MaxPrecision), scale), before <= schema.MaxPrecision
}
