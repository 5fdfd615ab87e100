package udf

import (
	"math"
	"math/big"
	"math/rand/v2"
	"sync"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/schema"
)

func mathFunctions() []Function {
	const real, rounded = "double -> double", "numeric, int? | double, int?"
	return []Function{
		{Names: "abs", Signatures: "int -> int | bigint -> bigint | decimal | double -> double", Help: "Absolute value.", Bind: absolute},
		{Names: "sign", Signatures: "double -> double | decimal -> int", Help: "-1, 0 or 1.", Row: sign},
		{Names: "round", Signatures: rounded, Help: "Rounds to a number of places, halves away from zero.", Bind: round(halfUp)},
		{Names: "bround", Signatures: rounded, Help: "Rounds to a number of places, halves to the even digit.", Bind: round(halfEven)},
		{Names: "floor", Signatures: "decimal | double -> bigint", Help: "Rounds down to a whole number.", Bind: whole(math.Floor, downward)},
		{Names: "ceil ceiling", Signatures: "decimal | double -> bigint", Help: "Rounds up to a whole number.", Bind: whole(math.Ceil, upward)},
		{Names: "sqrt", Signatures: real, Help: "Square root; NULL below zero.", Row: func(r *Row) {
			if !(r.float(0) < 0) {
				r.setFloat(math.Sqrt(r.float(0)))
			}
		}},
		{Names: "cbrt", Signatures: real, Help: "Cube root.", Row: unary(math.Cbrt)},
		{Names: "exp", Signatures: real, Help: "e to a power.", Row: unary(math.Exp)},
		{Names: "ln", Signatures: real, Help: "Natural logarithm; NULL unless the argument is positive.", Row: logarithm(math.Log)},
		{Names: "log2", Signatures: real, Help: "Logarithm to base 2.", Row: logarithm(func(x float64) float64 { return math.Log(x) / math.Ln2 })},
		{Names: "log10", Signatures: real, Help: "Logarithm to base 10.", Row: logarithm(log10)},
		{Names: "log", Signatures: "double, double? -> double", Help: "Natural logarithm, or with two arguments that to the base given first.", Row: func(r *Row) {
			if !r.has(1) {
				logarithm(math.Log)(r)
			} else if r.float(0) > 1 && r.float(1) > 0 {
				r.setFloat(math.Log(r.float(1)) / math.Log(r.float(0)))
			}
		}},
		{Names: "power pow", Signatures: "double, double -> double", Help: "A number to a power.", Row: power},
		{Names: "sin", Signatures: real, Help: "Sine.", Row: unary(math.Sin)},
		{Names: "cos", Signatures: real, Help: "Cosine.", Row: unary(math.Cos)},
		{Names: "tan", Signatures: real, Help: "Tangent.", Row: unary(math.Tan)},
		{Names: "asin", Signatures: real, Help: "Arc sine.", Row: arc(math.Asin)},
		{Names: "acos", Signatures: real, Help: "Arc cosine.", Row: arc(math.Acos)},
		{Names: "atan", Signatures: real, Help: "Arc tangent.", Row: unary(math.Atan)},
		{Names: "degrees", Signatures: real, Help: "Radians to degrees.", Row: unary(func(x float64) float64 { return x * 180 / math.Pi })},
		{Names: "radians", Signatures: real, Help: "Degrees to radians.", Row: unary(func(x float64) float64 { return x / 180 * math.Pi })},
		{Names: "pi", Signatures: "-> double", Help: "The number π.", Row: func(r *Row) { r.setFloat(math.Pi) }},
		{Names: "e", Signatures: "-> double", Help: "The number e.", Row: func(r *Row) { r.setFloat(math.E) }},
		{Names: "factorial", Signatures: "int -> bigint", Help: "n!, for n from 0 to 20.", Row: func(r *Row) {
			if n := r.int(0); 0 <= n && n <= 20 {
				product := int64(1)
				for ; n > 1; n-- {
					product *= n
				}
				r.setInt(product)
			}
		}},
		{Names: "width_bucket", Signatures: "numeric, numeric, numeric, int -> int", Help: "Which of n equal buckets between two bounds holds a value: 0 before them, n+1 after.",
			Bind: func(c *Call) plan.Expr { c.unite(0, 1, 2); return c.rows(widthBucket) }},
		{Names: "rand", Signatures: "bigint? -> double", Help: "A random number in [0, 1). A seed gives Java's sequence.", Bind: random},
	}
}

func unary(f func(float64) float64) func(*Row) { return func(r *Row) { r.setFloat(f(r.float(0))) } }

func arc(f func(float64) float64) func(*Row) {
	return func(r *Row) {
		if !(math.Abs(r.float(0)) > 1) {
			r.setFloat(f(r.float(0)))
		}
	}
}

func logarithm(f func(float64) float64) func(*Row) {
	return func(r *Row) {
		if !(r.float(0) <= 0) {
			r.setFloat(f(r.float(0)))
		}
	}
}

// log10 is exact for powers of ten, as Java's is.
func log10(x float64) float64 {
	y := math.Log10(x)
	if n := math.Round(y); math.Pow10(int(n)) == x {
		return n
	}
	return y
}

// power differs from C's as Java's does: 1 to a power that is not finite is NaN.
func power(r *Row) {
	if base, exponent := r.float(0), r.float(1); math.Abs(base) == 1 && !(math.Abs(exponent) <= math.MaxFloat64) {
		r.setFloat(math.NaN())
	} else {
		r.setFloat(math.Pow(base, exponent))
	}
}

func absolute(c *Call) plan.Expr {
	switch k := c.kind(0); k {
	case schema.Decimal, schema.Double:
		return c.returns(c.typeOf(0)).sql("abs($1)")
	default:
		return c.rows(func(r *Row) { r.setInt(wrap(max(r.int(0), -r.int(0)), k)) })
	}
}

func sign(r *Row) {
	if r.out.Type.Kind == schema.Int {
		r.setInt(int64(r.decimal(0).Big().Sign()))
	} else {
		r.setFloat(float64(boolInt(r.float(0) > 0) - boolInt(r.float(0) < 0)))
	}
}

func widthBucket(r *Row) {
	var exact [3]big.Rat
	for i := range exact {
		if _, ok := exact[i].SetString(string(spellArg(r, i))); !ok {
			r.fail("argument %d is not a finite number", i+1)
			return
		}
	}
	offset, span, n := exact[0].Sub(&exact[0], &exact[1]), exact[2].Sub(&exact[2], &exact[1]), r.int(3)
	if n <= 0 || span.Sign() == 0 {
		r.fail("the bounds must differ, and the number of buckets be positive")
		return
	}
	switch share := offset.Quo(offset, span); {
	case share.Sign() < 0:
		r.setInt(0)
	case share.Num().Cmp(share.Denom()) >= 0:
		r.setInt(n + 1)
	default:
		bucket := new(big.Int).Mul(share.Num(), big.NewInt(n))
		r.setInt(bucket.Quo(bucket, share.Denom()).Int64() + 1)
	}
}

func random(c *Call) plan.Expr {
	if len(c.Args) == 0 {
		return c.volatile(func(r *Row) { r.setFloat(rand.Float64()) })
	}
	// The generator of java.util.Random.
	const multiplier, mask = 0x5DEECE66D, 1<<48 - 1
	var mu sync.Mutex
	state := (c.constant(0).Ints[0] ^ multiplier) & mask
	next := func(bits int) int64 {
		state = (state*multiplier + 0xB) & mask
		return state >> (48 - bits)
	}
	return c.volatile(func(r *Row) {
		mu.Lock()
		defer mu.Unlock()
		r.setFloat(float64(next(26)<<27+next(27)) / (1 << 53))
	})
}
