package analyze

import (
	"math"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

func literal(l *syntax.Literal) plan.Expr {
	switch l.Kind {
	case syntax.Null:
		return plan.Null(schema.Of(schema.Void))
	case syntax.Boolean:
		return parsed(l, l.Text, schema.Of(schema.Boolean))
	case syntax.Date:
		return parsed(l, l.Text, schema.Of(schema.Date))
	case syntax.Timestamp:
		if _, err := value.ParseLenientTimestamp([]byte(strings.TrimSpace(l.Text))); err != nil {
			syntax.Fail(l.Pos, "%q: %v", l.Text, err)
		}
		return parsed(l, l.Text, schema.Of(schema.Timestamp))
	case syntax.LocalTimestamp:
		return parsed(l, l.Text, schema.Of(schema.LocalTimestamp))
	case syntax.Number:
		return number(l)
	}
	return plan.Text(l.Text)
}

func parsed(l *syntax.Literal, text string, t schema.Type) plan.Expr {
	c, ok := udf.Cast(l.Pos, plan.Text(text), t).(*plan.Const)
	if !ok || c.IsNull() {
		syntax.Fail(l.Pos, "%.60s is not a valid %s", l.Text, t.Kind)
	}
	return c
}

var suffixKinds = map[string]schema.Kind{"y": schema.TinyInt, "s": schema.SmallInt, "l": schema.BigInt, "d": schema.Double}

// number gives a literal without a suffix the first type that holds it: INT, BIGINT, DECIMAL or DOUBLE. An exponent makes it DOUBLE.
func number(l *syntax.Literal) plan.Expr {
	text := strings.TrimRight(l.Text, "yslbd")
	suffix := l.Text[len(text):]
	if kind, ok := suffixKinds[suffix]; ok {
		return parsed(l, text, schema.Of(kind))
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && suffix == "" {
		if n > math.MaxInt32 {
			return plan.Int(schema.BigInt, n)
		}
		return plan.Int(schema.Int, n)
	}
	t, fits := udf.NarrowestDecimal(text)
	if suffix == "bd" && !fits {
		return plan.Null(t)
	}
	if suffix == "" && (!fits || strings.Contains(text, "e")) {
		t = schema.Of(schema.Double)
	}
	return parsed(l, text, t)
}
