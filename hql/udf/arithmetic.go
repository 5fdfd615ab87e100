package udf

import (
	"math"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

func arithmeticFunctions() []Function {
	const two = "primitive, primitive"
	return []Function{
		{Names: "+", Signatures: two, Help: "Sum of numbers, or a date, timestamp or interval plus an interval. Integers wrap around.", Bind: arithmetic},
		{Names: "-", Signatures: two, Help: "Difference of numbers, dates, timestamps or intervals.", Bind: arithmetic},
		{Names: "*", Signatures: two, Help: "Product.", Bind: arithmetic},
		{Names: "/", Signatures: two, Help: "Quotient, as a DOUBLE unless the operands are DECIMAL. NULL for a zero divisor.", Bind: arithmetic},
		{Names: "% mod", Signatures: two, Help: "Remainder, with the sign of the dividend.", Bind: arithmetic},
		{Names: "pmod", Signatures: two, Help: "Remainder, with the sign of the divisor.", Bind: arithmetic},
		{Names: "div", Signatures: "integer, integer", Help: "Quotient of integers, without its fraction.",
			Bind: func(c *Call) plan.Expr { return c.convert(bigintType).returns(bigintType).rows(integerDivision("div")) }},
		{Names: "negative", Signatures: "primitive", Help: "The operand with its sign changed; also written -a.", Bind: negative},
		{Names: "positive", Signatures: "primitive", Help: "The operand as a number; also written +a.", Bind: func(c *Call) plan.Expr { return c.numbers().Args[0] }},
		{Names: "&", Signatures: "integer, integer", Help: "Bitwise AND.", Bind: bitwise("$1 & $2")},
		{Names: "|", Signatures: "integer, integer", Help: "Bitwise OR.", Bind: bitwise("$1 | $2")},
		{Names: "^", Signatures: "integer, integer", Help: "Bitwise exclusive OR.", Bind: bitwise("xor($1, $2)")},
		{Names: "~", Signatures: "integer", Help: "Bitwise NOT.", Bind: bitwise("~ $1")},
		{Names: "shiftleft", Signatures: shiftSignatures, Help: "Java's <<.", Row: shift(func(n int64, by, _ int) int64 { return n << by })},
		{Names: "shiftright", Signatures: shiftSignatures, Help: "Java's >>.", Row: shift(func(n int64, by, _ int) int64 { return n >> by })},
		{Names: "shiftrightunsigned", Signatures: shiftSignatures, Help: "Java's >>>.",
			Row: shift(func(n int64, by, bits int) int64 { return int64(uint64(n) << (64 - bits) >> (64 - bits) >> by) })},
	}
}

const shiftSignatures = "int, int -> int | bigint, int -> bigint"

func shift(op func(n int64, by, bits int) int64) func(*Row) {
	return func(r *Row) {
		k := r.out.Type.Kind
		r.setInt(wrap(op(r.int(0), int(r.int(1))&(k.Bits()-1), k.Bits()), k))
	}
}

func bitwise(template string) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		t := schema.Of(max(schema.TinyInt, c.unite().Kind))
		return c.convert(t).returns(t).sql(template)
	}
}

// numbers converts text and NULL arguments to DOUBLE, and refuses what is no number or interval.
func (c *Call) numbers() *Call {
	for i := range c.Args {
		if k := c.kind(i); k.IsText() || k == schema.Void {
			c.convert(doubleType, i)
		} else if !k.IsNumeric() && !isInterval(k) {
			c.fail("expected a number, but argument %d is a %s", i+1, k)
		}
	}
	return c
}

func arithmetic(c *Call) plan.Expr {
	if a, b := c.kind(0), c.kind(1); isDatetime(a) || isDatetime(b) || isInterval(a) || isInterval(b) {
		return timeArithmetic(c)
	}
	kind := max(c.numbers().kind(0), c.kind(1))
	if kind == schema.Decimal {
		return decimalArithmetic(c)
	}
	if c.Name == "/" {
		kind = schema.Double
	}
	c.convert(schema.Of(kind)).returns(schema.Of(kind))
	switch remainder := c.Name == "%" || c.Name == "pmod"; {
	case kind.IsInteger() && remainder:
		return c.rows(integerDivision(c.Name))
	case kind.IsInteger():
		return c.vectors("", wrappingOperator(c.Name[0]))
	case remainder:
		return c.rows(floatOperator(c.Name))
	}
	return c.vectors("$1 "+c.Name+" $2", eachRow(c.Name, floatOperator(c.Name), false))
}

// wrappingOperator does +, - and * in Go, because DuckDB fails on overflow. It also serves for narrow decimals.
func wrappingOperator(operator byte) plan.Kernel {
	return func(args []plan.Input, rows int, out *batch.Vector) error {
		a, b := args[0], args[1]
		out.Resize(rows)
		unused := (64 - min(out.Type.Kind, schema.BigInt).Bits()) & 63
		xs, ys, results := a.Ints, b.Ints, out.Ints
		for i := range results {
			x, y := xs[i&a.Mask], ys[i&b.Mask]
			switch operator {
			case '+':
				x += y
			case '-':
				x -= y
			default:
				x *= y
			}
			results[i] = x << unused >> unused
		}
		mergeNulls(out, a, b)
		return nil
	}
}

// mergeNulls makes out NULL where an operand is.
func mergeNulls(out *batch.Vector, operands ...plan.Input) {
	clear(out.Nulls)
	for _, operand := range operands {
		if operand.HasNulls() {
			for i := range out.Nulls {
				out.Nulls[i] = out.Nulls[i] || operand.Nulls[i&operand.Mask]
			}
		}
	}
}

func integerDivision(operator string) func(*Row) {
	return func(r *Row) {
		switch a, b := r.int(0), r.int(1); {
		case b == 0:
		case operator == "%":
			r.setInt(a % b)
		case operator == "div":
			r.setInt(a / b)
		default:
			r.setInt(wrap(a%b+b, max(schema.Int, r.out.Type.Kind)) % b)
		}
	}
}

func floatOperator(operator string) func(*Row) {
	return func(r *Row) {
		switch a, b := r.float(0), r.float(1); {
		case operator == "+":
			appendFloat(r.out, a+b)
		case operator == "-":
			appendFloat(r.out, a-b)
		case operator == "*":
			appendFloat(r.out, a*b)
		case b == 0:
		case operator == "/":
			appendFloat(r.out, a/b)
		case operator == "%":
			appendFloat(r.out, math.Mod(a, b))
		default:
			sum := math.Mod(a, b) + b
			if r.out.Type.Kind == schema.Float {
				sum = float64(float32(sum))
			}
			appendFloat(r.out, math.Mod(sum, b))
		}
	}
}

func negative(c *Call) plan.Expr {
	switch k := c.numbers().returns(c.typeOf(0)).kind(0); {
	case k == schema.Decimal:
		return c.vectors("- $1", eachRow(c.Name, func(r *Row) { r.out.AppendDecimal(r.decimal(0).Neg()) }, false))
	case k == schema.Float || k == schema.Double:
		return c.vectors("- $1", eachRow(c.Name, func(r *Row) { r.setFloat(-r.float(0)) }, false))
	case k.IsInteger():
		return c.rows(func(r *Row) { r.setInt(wrap(-r.int(0), k)) })
	}
	return c.rows(func(r *Row) { r.setInt(-r.int(0)) })
}
