package udf

import (
	"slices"
	"strconv"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/schema"
)

var (
	booleanType   = schema.Of(schema.Boolean)
	intType       = schema.Of(schema.Int)
	bigintType    = schema.Of(schema.BigInt)
	doubleType    = schema.Of(schema.Double)
	stringType    = schema.Of(schema.String)
	dateType      = schema.Of(schema.Date)
	timestampType = schema.Of(schema.Timestamp)
)

func isDatetime(k schema.Kind) bool { return k == schema.Date || k == schema.Timestamp }

func isInterval(k schema.Kind) bool {
	return k == schema.IntervalYearMonth || k == schema.IntervalDayTime
}

// asDecimal returns the DECIMAL that Hive takes for a type.
func asDecimal(t schema.Type) schema.Type {
	switch t.Kind {
	case schema.Decimal:
		return t
	case schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt:
		return schema.DecimalOf([]int{3, 5, 10, 19}[t.Kind-schema.TinyInt], 0)
	}
	return schema.DecimalOf(schema.MaxPrecision, 18)
}

// operandDecimal is asDecimal for an operand of arithmetic, where an integer constant has only the digits that it shows.
func operandDecimal(e plan.Expr) schema.Type {
	if c, ok := e.(*plan.Const); ok && c.Type().Kind.IsInteger() && !c.IsNull() {
		return schema.DecimalOf(len(strconv.FormatInt(c.Ints[0], 10))-int(boolInt(c.Ints[0] < 0)), 0)
	}
	return asDecimal(e.Type())
}

func commonNumeric(a, b schema.Type) schema.Type {
	if kind := max(a.Kind, b.Kind); kind != schema.Decimal {
		return schema.Of(kind)
	}
	a, b = asDecimal(a), asDecimal(b)
	whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
	scale := min(max(a.Scale, b.Scale), schema.MaxPrecision-whole)
	return schema.DecimalOf(whole+scale, scale)
}

// A rule finds the type to which two different primitive types are both converted.
type rule func(a, b schema.Type) (schema.Type, bool)

// unify applies what all rules share, and goes into nested types.
func (mixed rule) unify(a, b schema.Type) (schema.Type, bool) {
	switch {
	case a.Equal(b), b.Kind == schema.Void:
		return a, true
	case a.Kind == schema.Void:
		return b, true
	case a.Kind.IsNested() || b.Kind.IsNested():
		if a.Kind != b.Kind || a.Union != b.Union || len(a.Fields) != len(b.Fields) {
			return a, false
		}
		a.Fields = slices.Clone(a.Fields)
		for i := range a.Fields {
			var ok bool
			if a.Fields[i].Type, ok = mixed.unify(a.Fields[i].Type, b.Fields[i].Type); !ok {
				return a, false
			}
		}
		return a, true
	case a.Kind.IsText() && a.Kind == b.Kind:
		return schema.Type{Kind: a.Kind, Length: max(a.Length, b.Length)}, true
	case a.Kind.IsText() && b.Kind.IsText():
		return stringType, true
	case a.Kind.IsNumeric() && b.Kind.IsNumeric():
		return commonNumeric(a, b), true
	case isDatetime(a.Kind) && isDatetime(b.Kind):
		return timestampType, true
	case max(a.Kind, b.Kind) == schema.LocalTimestamp && isDatetime(min(a.Kind, b.Kind)):
		return schema.Of(schema.LocalTimestamp), true
	}
	return mixed(a, b)
}

// forValues is the rule of CASE, coalesce and array: text absorbs numbers and dates.
func forValues(a, b schema.Type) (schema.Type, bool) {
	if b.Kind.IsText() {
		a, b = b, a
	}
	return stringType, a.Kind.IsText() && (b.Kind.IsNumeric() || isDatetime(b.Kind) || b.Kind == schema.LocalTimestamp)
}

// forComparison reads text as a date or interval beside one, and compares other mixtures as doubles.
func forComparison(a, b schema.Type) (schema.Type, bool) {
	if b.Kind.IsText() {
		a, b = b, a
	}
	if a.Kind.IsText() && (isDatetime(b.Kind) || b.Kind == schema.LocalTimestamp || isInterval(b.Kind) || b.Kind == schema.Binary) {
		return b, true
	}
	return doubleType, Castable(a, doubleType) && Castable(b, doubleType) && a.Kind != schema.Date && b.Kind != schema.Date
}

// forUnion prefers the type of the later branch.
func forUnion(a, b schema.Type) (schema.Type, bool) {
	switch {
	case a.Kind.IsText() && b.Kind == schema.Double:
		return b, true
	case a.Kind.IsText() && b.Kind == schema.Decimal:
		return asDecimal(a), true
	}
	return forValues(a, b)
}

func (mixed rule) common(at syntax.Pos, what string, exprs []plan.Expr) schema.Type {
	var t schema.Type
	for _, e := range exprs {
		next, ok := mixed.unify(t, e.Type())
		if !ok {
			syntax.Fail(at, "%s cannot mix %s and %s; cast one of them", what, t, e.Type())
		}
		t = next
	}
	return t
}

// UnionType returns the type of a column whose values come from the branches of a set operation.
func UnionType(at syntax.Pos, what string, branches ...plan.Expr) schema.Type {
	return rule(forUnion).common(at, what, branches)
}

// Comparable converts expressions to the type in which Hive compares them.
func Comparable(at syntax.Pos, what string, exprs ...plan.Expr) []plan.Expr {
	exprs = slices.Clone(exprs)
	if char := slices.IndexFunc(exprs, func(e plan.Expr) bool { return e.Type().Kind == schema.Char }); char >= 0 {
		// A string literal beside a CHAR is one too, so its trailing spaces do not count.
		for i, e := range exprs {
			if text, ok := literalText(e); ok && e.Type().Kind == schema.String {
				exprs[i] = Cast(at, e, schema.Type{Kind: schema.Char, Length: max(1, len(text))})
			}
		}
	}
	t := rule(forComparison).common(at, what, exprs)
	for i, e := range exprs {
		exprs[i] = Cast(at, e, t)
	}
	return exprs
}

// unite converts the arguments at the indexes, or all of them, to one type, and returns it.
func (c *Call) unite(indexes ...int) schema.Type {
	var exprs []plan.Expr
	for i, arg := range c.Args {
		if indexes == nil || slices.Contains(indexes, i) {
			exprs = append(exprs, arg)
		}
	}
	t := rule(forValues).common(c.Pos, c.Name, exprs)
	c.convert(t, indexes...)
	return t
}
