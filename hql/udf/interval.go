package udf

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

const (
	microsPerMinute = 60 * value.MicrosPerSecond
	microsPerHour   = 60 * microsPerMinute
)

func intervalFunctions() []Function {
	parsed := func(c *Call) plan.Expr { return Cast(c.Pos, c.Args[0], c.Result) }
	return []Function{
		{Names: "interval_year_month", Signatures: "string -> interval_year_month", Help: "Reads years-months, as INTERVAL '1-2' YEAR TO MONTH does.", Bind: parsed},
		{Names: "interval_day_time", Signatures: "string -> interval_day_time", Help: "Reads days h:m:s, as INTERVAL '1 2:3:4' DAY TO SECOND does.", Bind: parsed},
		{Names: "internal_interval", Signatures: "string, string", Help: "So many of a unit, as in INTERVAL 3 DAY.", Bind: unitInterval},
	}
}

var intervalUnits = map[string]struct {
	kind schema.Kind
	size int64
}{
	"year": {schema.IntervalYearMonth, 12}, "month": {schema.IntervalYearMonth, 1}, "day": {schema.IntervalDayTime, value.MicrosPerDay},
	"hour": {schema.IntervalDayTime, microsPerHour}, "minute": {schema.IntervalDayTime, microsPerMinute}, "second": {schema.IntervalDayTime, value.MicrosPerSecond},
}

func unitInterval(c *Call) plan.Expr {
	name, _ := literalText(c.Args[0])
	unit, ok := intervalUnits[name]
	if !ok {
		c.fail("the unit must be one of year, month, day, hour, minute and second")
	}
	return c.returns(schema.Of(unit.kind)).rows(func(r *Row) {
		if micros, ok := value.ParseExactDecimal(r.bytes(1), 18, 6); ok && name == "second" {
			r.setInt(int64(micros.Lo))
		} else if n, err := strconv.ParseInt(r.str(1), 10, 32); err == nil && n*unit.size/unit.size == n {
			r.setInt(n * unit.size)
		} else {
			r.fail("%q is not a number of %ss that an interval can hold", r.str(1), name)
		}
	})
}

func parseInterval(text string, kind schema.Kind) (int64, bool) {
	text, negative := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(text), "+"), "-")
	sign := 1 - 2*boolInt(negative)
	if kind == schema.IntervalYearMonth {
		y, m, _ := strings.Cut(text, "-")
		years, errYears := strconv.ParseUint(y, 10, 27)
		months, errMonths := strconv.ParseUint(m, 10, 8)
		return sign * int64(12*years+months), errYears == nil && errMonths == nil && months < 12
	}
	d, clock, _ := strings.Cut(text, " ")
	days, err := strconv.ParseUint(d, 10, 26)
	parts := strings.Split(clock, ":")
	if err != nil || len(parts) != 3 {
		return 0, false
	}
	hours, errHours := strconv.ParseUint(parts[0], 10, 8)
	minutes, errMinutes := strconv.ParseUint(parts[1], 10, 8)
	micros, ok := value.ParseExactDecimal([]byte(parts[2]), 8, 6)
	return sign * int64(days*value.MicrosPerDay+hours*microsPerHour+minutes*microsPerMinute+micros.Lo),
		ok && errHours == nil && errMinutes == nil && hours < 24 && minutes < 60 && micros.Lo < microsPerMinute
}

func appendInterval(dst []byte, kind schema.Kind, n int64) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	if kind == schema.IntervalYearMonth {
		return fmt.Appendf(dst, "%d-%d", n/12, n%12)
	}
	return fmt.Appendf(dst, "%d %02d:%02d:%02d.%06d000", n/value.MicrosPerDay, n/microsPerHour%24, n/microsPerMinute%60, n/value.MicrosPerSecond%60, n%value.MicrosPerSecond)
}

// timeArithmetic is + and - where an operand is a date, timestamp or interval.
func timeArithmetic(c *Call) plan.Expr {
	if c.Name == "+" && isDatetime(c.kind(1)) {
		c.Args[0], c.Args[1] = c.Args[1], c.Args[0]
	}
	a, b, sign := c.kind(0), c.kind(1), 1-2*boolInt(c.Name == "-")
	switch {
	case c.Name != "+" && c.Name != "-":
	case isInterval(a) && a == b:
		return c.returns(c.typeOf(0)).rows(func(r *Row) { r.setInt(r.int(0) + sign*r.int(1)) })
	case a == schema.Date && b == schema.IntervalYearMonth:
		return c.returns(dateType).rows(func(r *Row) { r.setInt(addMonths(r.int(0), sign*r.int(1))) })
	case a == schema.Timestamp && b == schema.IntervalYearMonth:
		return c.returns(timestampType).rows(func(r *Row) {
			days, inDay := value.SplitTimestamp(r.int(0))
			r.setInt(addMonths(days, sign*r.int(1))*value.MicrosPerDay + inDay)
		})
	case isDatetime(a) && b == schema.IntervalDayTime:
		return c.convert(timestampType, 0).returns(timestampType).rows(func(r *Row) { r.setInt(r.int(0) + sign*r.int(1)) })
	case isDatetime(a) && isDatetime(b) && sign < 0:
		return c.convert(timestampType).returns(schema.Of(schema.IntervalDayTime)).rows(func(r *Row) { r.setInt(r.int(0) - r.int(1)) })
	}
	c.fail("cannot be applied to %s and %s", a, b)
	return nil
}
