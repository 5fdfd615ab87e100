package udf

import (
	"strings"
	"time"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// As in Hive 3.1, timestamps have no zone, and seconds since 1970 are converted in UTC.
func timeFunctions() []Function {
	const (
		ofDate = "date -> int | interval_year_month -> int | interval_day_time -> int"
		ofTime = "timestamp -> int | interval_day_time -> int"
		shift  = "date, int -> date"
	)
	functions := []Function{
		{Names: "year", Signatures: ofDate, Help: "The year.", Bind: timePart("year($1)", "$1 // 12")},
		{Names: "quarter", Signatures: "date -> int", Help: "The quarter, from 1 to 4.", Bind: timePart("quarter($1)", "")},
		{Names: "month", Signatures: ofDate, Help: "The month, from 1 to 12.", Bind: timePart("month($1)", "$1 % 12")},
		{Names: "day dayofmonth", Signatures: ofDate, Help: "The day of the month.", Bind: timePart("day($1)", "$1 // 86400000000")},
		{Names: "dayofweek", Signatures: "date -> int", Help: "The day of the week, from 1 for Sunday.", Bind: timePart("dayofweek($1) + 1", "")},
		{Names: "weekofyear", Signatures: "date -> int", Help: "The ISO week.", Bind: timePart("week($1)", "")},
		{Names: "hour", Signatures: ofTime, Help: "The hour.", Bind: timePart("hour($1)", "$1 // 3600000000 % 24")},
		{Names: "minute", Signatures: ofTime, Help: "The minute.", Bind: timePart("minute($1)", "$1 // 60000000 % 60")},
		{Names: "second", Signatures: ofTime, Help: "The second.", Bind: timePart("second($1)", "$1 // 1000000 % 60")},
		{Names: "to_date", Signatures: "date -> date", Help: "The date of a timestamp or string.", Bind: func(c *Call) plan.Expr { return c.Args[0] }},
		{Names: "date_add", Signatures: shift, Help: "A date plus a number of days.", Row: func(r *Row) { r.setInt(r.int(0) + r.int(1)) }},
		{Names: "date_sub", Signatures: shift, Help: "A date less a number of days.", Row: func(r *Row) { r.setInt(r.int(0) - r.int(1)) }},
		{Names: "datediff", Signatures: "date, date -> int", Help: "The days from the second date to the first.", Row: func(r *Row) { r.setInt(r.int(0) - r.int(1)) }},
		{Names: "last_day", Signatures: "date -> string", Help: "The last day of the month.", Row: func(r *Row) { r.setAppended(value.AppendDate(r.out.Bytes, lastDay(r.int(0)))) }},
		{Names: "add_months", Signatures: "date, int -> string", Help: "A date plus a number of months. The last day of a month stays the last.", Row: func(r *Row) {
			days := addMonths(r.int(0), r.int(1))
			if r.int(0) == lastDay(r.int(0)) {
				days = lastDay(days)
			}
			r.setAppended(value.AppendDate(r.out.Bytes, days))
		}},
		{Names: "months_between", Signatures: "timestamp, timestamp -> double", Help: "The months from the second time to the first, with a fraction in months of 31 days.", Row: monthsBetween},
		{Names: "next_day", Signatures: "date, text -> string", Help: "The first later date that falls on a day such as MO, MON or MONDAY.", Row: nextDay},
		{Names: "trunc", Signatures: "date, text -> string | numeric, integer?", Help: "The first day of a date's MONTH, QUARTER or YEAR, or a number cut to so many places.", Bind: trunc},
		{Names: "date_format", Signatures: "timestamp, string -> string", Help: "A date or timestamp in a pattern of Java's SimpleDateFormat.", Bind: func(c *Call) plan.Expr {
			patterns := &memo[datePattern]{compile: compileDatePattern}
			return c.rows(func(r *Row) {
				if p, err := patterns.get(r.str(1)); err == nil {
					r.setAppended(p.format(r.out.Bytes, time.UnixMicro(r.int(0)).UTC()))
				}
			})
		}},
		{Names: "from_unixtime", Signatures: "bigint, string? -> string", Help: "Seconds since 1970 as text, in an optional pattern.",
			Bind: withDatePattern(func(r *Row, p datePattern) { r.setAppended(p.format(r.out.Bytes, time.Unix(r.int(0), 0).UTC())) })},
		{Names: "unix_timestamp to_unix_timestamp", Signatures: "-> bigint | string, string? -> bigint | timestamp, string? -> bigint | timestamplocaltz, string? -> bigint",
			Help: "The seconds since 1970 of a timestamp, of text in an optional pattern, or of now.", Bind: unixTimestamp},
		{Names: "from_utc_timestamp", Signatures: "primitive, string -> timestamp", Help: "The time in a zone at a time in UTC.", Bind: shiftZone(false)},
		{Names: "to_utc_timestamp", Signatures: "primitive, string -> timestamp", Help: "The time in UTC at a time in a zone.", Bind: shiftZone(true)},
	}
	for _, unit := range []string{"year", "quarter", "month", "week", "day", "hour", "minute", "second"} {
		functions = append(functions, Function{Names: "floor_" + unit, Signatures: "timestamp | timestamplocaltz",
			Help: "The start of the " + unit + "; also written floor(t TO " + unit + ").", Bind: func(c *Call) plan.Expr {
				t := c.typeOf(0)
				return Cast(c.Pos, c.convert(timestampType).returns(timestampType).sql("CAST(date_trunc('"+unit+"', $1) AS $T)"), t)
			}})
	}
	return functions
}

func timePart(ofDatetime, ofInterval string) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		if !isInterval(c.kind(0)) {
			return c.sql("CAST(" + ofDatetime + " AS $T)")
		}
		if intervalUnits[c.Name].kind != c.kind(0) {
			c.fail("an %s has no such part", c.kind(0))
		}
		return c.sql("CAST(" + ofInterval + " AS $T)")
	}
}

// addMonths moves a date by months, to the last day of the month if it has too few.
func addMonths(days, months int64) int64 {
	year, month, day := value.Civil(days)
	months += int64(12*year + month - 1)
	first := value.Days(int(floorDiv(months, 12)), int(months-12*floorDiv(months, 12))+1, 1)
	return min(first+int64(day-1), lastDay(first))
}

func lastDay(days int64) int64 {
	year, month, _ := value.Civil(days)
	return value.Days(year+month/12, month%12+1, 1) - 1
}

func monthsBetween(r *Row) {
	a, timeA := value.SplitTimestamp(r.int(0))
	b, timeB := value.SplitTimestamp(r.int(1))
	yearA, monthA, dayA := value.Civil(a)
	yearB, monthB, dayB := value.Civil(b)
	months := float64(12*(yearA-yearB) + monthA - monthB)
	if dayA != dayB && (a != lastDay(a) || b != lastDay(b)) {
		seconds := int64(dayA-dayB)*86400 + timeA/value.MicrosPerSecond - timeB/value.MicrosPerSecond
		months = rounding(halfUp).float(months+float64(seconds)/(31*86400), 8)
	}
	r.setFloat(months)
}

func nextDay(r *Row) {
	for ahead := int64(1); ahead <= 7; ahead++ {
		name, given := time.Unix((r.int(0)+ahead)*86400, 0).UTC().Weekday().String(), r.str(1)
		if strings.EqualFold(given, name) || strings.EqualFold(given, name[:2]) || strings.EqualFold(given, name[:3]) {
			r.setAppended(value.AppendDate(r.out.Bytes, r.int(0)+ahead))
		}
	}
}

var truncMonths = map[string]int{"MONTH": 1, "MON": 1, "MM": 1, "QUARTER": 3, "Q": 3, "YEAR": 12, "YYYY": 12, "YY": 12}

func trunc(c *Call) plan.Expr {
	if c.kind(0) != schema.Date {
		if c.convert(intType, 1); len(c.Args) > 1 {
			if _, constant := c.Args[1].(*plan.Const); !constant { // NULL places are none
				c.Args[1] = Apply(c.Pos, "coalesce", c.Args[1], plan.Int(schema.Int, 0))
			}
		}
		if c.kind(0) == schema.Double {
			return c.returns(doubleType).rows(truncDouble)
		}
		return round(towardZero)(c)
	}
	return c.rows(func(r *Row) {
		if span := truncMonths[r.str(1)]; span > 0 {
			year, month, _ := value.Civil(r.int(0))
			r.setAppended(value.AppendDate(r.out.Bytes, value.Days(year, month-(month-1)%span, 1)))
		}
	})
}

func withDatePattern(body func(*Row, datePattern)) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		patterns := &memo[datePattern]{compile: compileDatePattern}
		return c.rows(func(r *Row) {
			var p datePattern
			if p, r.err = patterns.get(r.strOr(1, "yyyy-MM-dd HH:mm:ss")); r.err == nil {
				body(r, p)
			}
		})
	}
}

func unixTimestamp(c *Call) plan.Expr {
	switch {
	case len(c.Args) == 0:
		return plan.Int(schema.BigInt, c.Env.Now.Unix())
	case c.kind(0) == schema.Timestamp || c.kind(0) == schema.LocalTimestamp:
		return c.rows(func(r *Row) { r.setInt(floorDiv(r.int(0), 1000) / 1000) })
	}
	return withDatePattern(func(r *Row, p datePattern) {
		if t, ok := p.parse(r.str(0)); ok {
			r.setInt(t.UnixMilli() / 1000)
		}
	})(c)
}

func shiftZone(toUTC bool) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		zones := &memo[*time.Location]{compile: func(name string) (*time.Location, error) { return javaZone(name), nil }}
		return c.convert(timestampType, 0).rows(func(r *Row) {
			zone, _ := zones.get(r.str(1))
			t := time.UnixMicro(r.int(0)).In(zone)
			_, offset := t.Zone()
			if toUTC {
				_, offset = t.Add(-time.Duration(offset) * time.Second).Zone()
				offset = -offset
			}
			r.setInt(r.int(0) + int64(offset)*value.MicrosPerSecond)
		})
	}
}
