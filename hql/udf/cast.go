package udf

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// Cast converts e to type t as Hive's CAST does. It also converts nested types, member by member.
func Cast(at syntax.Pos, e plan.Expr, t schema.Type) plan.Expr {
	from := e.Type()
	if from.Equal(t) {
		return e
	}
	convert := converter(from, t)
	if convert == nil {
		syntax.Fail(at, "%s cannot be converted to %s", from, t)
	}
	return plan.Fold(&plan.Call{Name: "cast", Args: []plan.Expr{e}, Result: t, SQL: nativeCast(from, t),
		Kernel: func(args []plan.Input, rows int, out *batch.Vector) error {
			return convert.each(out, args[0].Vector, 0, rows)
		}})
}

// Castable reports whether Cast can convert between the types.
func Castable(from, to schema.Type) bool { return converter(from, to) != nil }

// nativeCast returns SQL for the conversions that cannot fail and that DuckDB does in the same way.
func nativeCast(from, to schema.Type) string {
	switch f, t := from.Kind, to.Kind; {
	case f.IsText() && (t == schema.String || to.Length >= from.Length && from.Length > 0 && (t == schema.Varchar || f == schema.Char)):
		return "$1"
	case t == schema.Decimal && (f.IsInteger() || f == schema.Decimal):
		if d := asDecimal(from); d.Scale > to.Scale || d.Precision-d.Scale > to.Precision-to.Scale {
			return ""
		}
	case f == schema.Decimal && t == schema.Double && from.Precision <= 15:
	case f != schema.Decimal && f.IsNumeric() && t.IsNumeric() && f < t, isDatetime(f) && isDatetime(t):
	default:
		return ""
	}
	return "CAST($1 AS $T)"
}

// A conversion appends entry i of in, which is not NULL, to out. Appending nothing gives NULL.
type conversion func(out, in *batch.Vector, i int) error

func (convert conversion) each(out, in *batch.Vector, from, to int) error {
	for i := from; i < to; i++ {
		before := out.Len()
		if !in.Nulls[i] {
			if err := convert(out, in, i); err != nil {
				return err
			}
		}
		if out.Len() == before {
			out.AppendNull()
		}
	}
	return nil
}

// converter returns nil if Hive has no such conversion.
func converter(from, to schema.Type) conversion {
	switch f, t := from.Kind, to.Kind; {
	case f == schema.Void, f == schema.Date && (t.IsNumeric() || t == schema.Boolean):
		return func(_, _ *batch.Vector, _ int) error { return nil }
	case from.Equal(to):
		return func(out, in *batch.Vector, i int) error { out.AppendFrom(in, i); return nil }
	case f.IsNested() || t.IsNested():
		return nestedConverter(from, to)
	case t.IsText():
		return toText
	case f.IsText() && t != schema.Void:
		return fromText
	case isDatetime(f) && isDatetime(t):
		return betweenDatetimes
	case f == schema.LocalTimestamp && isDatetime(t), isDatetime(f) && t == schema.LocalTimestamp:
		return throughLocalZone
	case t != schema.Boolean && !t.IsNumeric() && t != schema.Timestamp:
		return nil
	case f == schema.Boolean || f.IsInteger():
		return fromInteger
	case f == schema.Float || f == schema.Double:
		return fromFloat
	case f == schema.Decimal:
		return fromDecimal
	case f == schema.Timestamp:
		return fromTimestamp
	}
	return nil
}

func nestedConverter(from, to schema.Type) conversion {
	if from.Kind != to.Kind || from.Union != to.Union || len(from.Fields) != len(to.Fields) {
		return nil
	}
	children := make([]conversion, len(to.Fields))
	for i := range children {
		if children[i] = converter(from.Fields[i].Type, to.Fields[i].Type); children[i] == nil {
			return nil
		}
	}
	return func(out, in *batch.Vector, i int) error {
		start, end := i, i+1
		if in.Class == batch.List {
			start, end = in.Offsets[i], in.Offsets[i+1]
		}
		for c, convert := range children {
			if err := convert.each(&out.Children[c], &in.Children[c], start, end); err != nil {
				return err
			}
		}
		out.EndEntry()
		return nil
	}
}

func toText(out, in *batch.Vector, i int) error {
	var buffer [64]byte
	var text []byte
	switch k := in.Type.Kind; {
	case in.Class == batch.Bytes:
		text = in.BytesAt(i)
	case k == schema.Boolean:
		text = append(buffer[:0], []string{"FALSE", "TRUE"}[in.Ints[i]]...)
	default:
		text = Spell(buffer[:0], in, i)
	}
	if format.AppendText(out, text); out.Type.Kind == schema.Char {
		last := out.Len() - 1
		out.Bytes = out.Bytes[:out.Offsets[last]+len(bytes.TrimRight(out.BytesAt(last), " "))]
		out.Offsets[last+1] = len(out.Bytes)
	}
	return nil
}

var falseWords = []string{"", "false", "off", "no", "0"}

func fromText(out, in *batch.Vector, i int) error {
	text := in.BytesAt(i)
	switch out.Type.Kind {
	case schema.Boolean:
		out.AppendInt(boolInt(!slices.ContainsFunc(falseWords, func(word string) bool { return strings.EqualFold(word, view(text)) })))
		return nil
	case schema.Binary:
		out.AppendBytes(text)
		return nil
	case schema.IntervalYearMonth, schema.IntervalDayTime:
		if n, ok := parseInterval(view(text), out.Type.Kind); ok {
			out.AppendInt(n)
		}
		return nil
	case schema.Timestamp:
		text = withoutZone(bytes.TrimSpace(text))
	}
	if err := format.Parse(out, text, false); errors.Is(err, value.ErrNanos) {
		return fmt.Errorf("%s: %w", format.Excerpt(text), err)
	} else if err != nil && out.Type.Kind == schema.Timestamp { // a time that does not parse leaves the date
		if days, ok := value.ParseLeadingDate(text); ok {
			out.AppendInt(days * value.MicrosPerDay)
		}
	}
	return nil
}

// withoutZone drops a zone after the seconds, which a cast to TIMESTAMP ignores.
func withoutZone(text []byte) []byte {
	if colon := bytes.IndexByte(text, ':'); colon > 0 {
		zone := bytes.TrimLeft(text[colon:], "0123456789:.")
		if name := string(bytes.TrimSpace(zone)); name != "" && (name == "Z" || name == "UTC" || name == "GMT" || javaZone("GMT"+name) != time.UTC || javaZone(name) != time.UTC) {
			return text[:len(text)-len(zone)]
		}
	}
	return text
}

func betweenDatetimes(out, in *batch.Vector, i int) error {
	if out.Type.Kind == schema.Date {
		out.AppendInt(floorDiv(in.Ints[i], value.MicrosPerDay))
	} else {
		out.AppendInt(in.Ints[i] * value.MicrosPerDay)
	}
	return nil
}

func throughLocalZone(out, in *batch.Vector, i int) error {
	switch n := in.Ints[i]; {
	case in.Type.Kind == schema.Date:
		out.AppendInt(value.Instant(n*value.MicrosPerDay, time.Local))
	case in.Type.Kind == schema.Timestamp:
		out.AppendInt(value.Instant(n, time.Local))
	case out.Type.Kind == schema.Date:
		out.AppendInt(floorDiv(value.WallTime(n, time.Local), value.MicrosPerDay))
	default:
		out.AppendInt(value.WallTime(n, time.Local))
	}
	return nil
}

// wrap keeps the low bits of n that an integer kind holds, as Java's narrowing does.
func wrap(n int64, k schema.Kind) int64 {
	unused := 64 - k.Bits()
	return n << unused >> unused
}

func appendFloat(out *batch.Vector, f float64) {
	if out.Type.Kind == schema.Float {
		f = float64(float32(f))
	}
	out.AppendFloat(f)
}

// maxSeconds bounds the timestamps that numbers convert to, a little inside what microseconds can hold.
const maxSeconds = 9e12

func fromInteger(out, in *batch.Vector, i int) error {
	switch n, k := in.Ints[i], out.Type.Kind; k {
	case schema.Boolean:
		out.AppendInt(boolInt(n != 0))
	case schema.Decimal:
		appendRescaled(out, value.Int128Of(n), 0)
	case schema.Float:
		out.AppendFloat(float64(float32(n)))
	case schema.Double:
		out.AppendFloat(float64(n))
	case schema.Timestamp: // Hive reads an integer as milliseconds, and a fraction as seconds.
		if math.Abs(float64(n)) < maxSeconds*1000 {
			out.AppendInt(n * 1000)
		}
	default:
		out.AppendInt(wrap(n, k))
	}
	return nil
}

// truncate converts as Java does: NaN is 0, and the result saturates at the limits of an int or a long.
func truncate(f float64, k schema.Kind) int64 {
	most := int64(math.MaxInt32)
	if k == schema.BigInt {
		most = math.MaxInt64
	}
	switch {
	case math.IsNaN(f):
		return 0
	case f >= float64(most):
		return wrap(most, k)
	case f <= float64(-most-1):
		return wrap(-most-1, k)
	}
	return wrap(int64(f), k)
}

func fromFloat(out, in *batch.Vector, i int) error {
	var buffer [32]byte
	switch f, k := in.Floats[i], out.Type.Kind; k {
	case schema.Boolean:
		out.AppendInt(boolInt(f != 0))
	case schema.Float, schema.Double:
		appendFloat(out, f)
	case schema.Decimal:
		if n, ok := value.ParseRoundedDecimal(Spell(buffer[:0], in, i), out.Type.Precision, out.Type.Scale); ok {
			out.AppendDecimal(n)
		}
	case schema.Timestamp:
		return fromSeconds(out, value.AppendFloat(buffer[:0], f, 64))
	default:
		out.AppendInt(truncate(f, k))
	}
	return nil
}

func fromSeconds(out *batch.Vector, text []byte) error {
	micros, ok := value.ParseRoundedDecimal(text, 18, 6)
	if !ok {
		return nil
	}
	if nanos, _ := value.ParseRoundedDecimal(text, 21, 9); nanos != micros.MulAdd(1000, 0) {
		return fmt.Errorf("%s seconds: %w", text, value.ErrNanos)
	}
	out.AppendInt(int64(micros.Lo))
	return nil
}

func fromDecimal(out, in *batch.Vector, i int) error {
	var buffer [48]byte
	switch n, k := in.DecimalAt(i), out.Type.Kind; k {
	case schema.Boolean:
		out.AppendInt(boolInt(n != value.Int128{}))
	case schema.Decimal:
		appendRescaled(out, n, in.Type.Scale)
	case schema.Float, schema.Double:
		f, _ := strconv.ParseFloat(view(Spell(buffer[:0], in, i)), 32<<(k-schema.Float))
		out.AppendFloat(f)
	case schema.Timestamp:
		return fromSeconds(out, Spell(buffer[:0], in, i))
	default:
		if whole, ok := value.ParseTruncatedInt(Spell(buffer[:0], in, i)); ok && format.FitsInteger(whole, k) {
			out.AppendInt(whole)
		}
	}
	return nil
}

func fromTimestamp(out, in *batch.Vector, i int) error {
	micros := in.Ints[i]
	switch seconds, k := floorDiv(micros, value.MicrosPerSecond), out.Type.Kind; k {
	case schema.Boolean:
		out.AppendInt(boolInt(micros != 0))
	case schema.Decimal:
		appendRescaled(out, value.Int128Of(micros), 6)
	case schema.Float, schema.Double:
		appendFloat(out, float64(seconds)+float64(micros-seconds*value.MicrosPerSecond)/value.MicrosPerSecond)
	default:
		if format.FitsInteger(seconds, k) {
			out.AppendInt(seconds)
		}
	}
	return nil
}

func floorDiv(a, b int64) int64 { return a/b - boolInt(a%b < 0) }
