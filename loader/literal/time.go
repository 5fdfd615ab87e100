package literal

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

var (
	errNotDate = errors.New("is not a date")
	errNotTime = errors.New("is not a time")
)

// date is the three parts of a date, in the order written.
type date struct {
	part, width [3]int
	named       int // the position of a month's name, or -1
}

// name consumes an English month or weekday, whole or cut to three letters or more, and returns its number from 1.
func (c *cursor) name(count int, spell func(i int) string) int {
	n := 0
	for n < len(*c) && 'a' <= (*c)[n]|0x20 && (*c)[n]|0x20 <= 'z' {
		n++
	}
	for i := 0; n >= 3 && i < count; i++ {
		if full := spell(i); n <= len(full) && strings.EqualFold(string((*c)[:n]), full[:n]) {
			*c = (*c)[n:]
			return i + 1
		}
	}
	return 0
}

func (c *cursor) skip(characters string) { *c = bytes.TrimLeft(*c, characters) }

func parseDate(text []byte) (d date, rest cursor, ok bool) {
	c := cursor(text)
	d.named = -1
	if c.name(7, func(i int) string { return time.Weekday(i).String() }) > 0 {
		c.skip(" ,.")
	}
	for i := range 3 {
		if i > 0 {
			c.skip(" -/.,年月")
		}
		digits := c.digits()
		switch {
		case i == 0 && len(digits) == 8:
			return date{[3]int{atoi(digits[:4]), atoi(digits[4:6]), atoi(digits[6:])}, [3]int{4, 2, 2}, -1}, c, true
		case len(digits) > 4:
			return d, c, false
		case len(digits) > 0:
			d.part[i], d.width[i] = atoi(digits), len(digits)
			c.take("st", "nd", "rd", "th", "日")
		case d.named >= 0 || i == 2:
			return d, c, false
		default:
			if d.part[i], d.named = c.name(12, func(i int) string { return time.Month(i + 1).String() }), i; d.part[i] == 0 {
				return d, c, false
			}
		}
	}
	return d, c, true
}

func (d date) resolve(how Spelling) (year, month, day int, err error) {
	y, m, dd := 2, 1, 0
	switch {
	case d.width[0] == 4, how.Reading == YearFirst && d.width[2] != 4 && d.named != 0:
		y, dd = 0, 2
	case d.named == 0, d.named < 0 && how.Reading == MonthFirst:
		m, dd = 0, 1
	case d.named < 0 && how.Reading == YearFirst:
		return 0, 0, 0, errNotDate
	}
	year, month, day = d.part[y], d.part[m], d.part[dd]
	switch {
	case d.width[y] != 2 && d.width[y] != 4 || d.width[m] > 2 || d.width[dd] > 2:
		err = errNotDate
	case d.width[y] == 2 && !how.ShortYears:
		err = errors.New("has a year of two digits; give --date-order dmy, mdy or ymd to read it as one from 1970 to 2069")
	case d.width[y] == 2:
		year = 1970 + (year+30)%100
	}
	return year, month, day, err
}

// clock consumes hours, minutes and perhaps seconds, a fraction and AM or PM.
func (c *Column) clock(rest *cursor, maxHour int) (micros int64, err error) {
	hours := rest.digits()
	if len(hours) == 0 || len(hours) > 3 || rest.take(":") == "" {
		return 0, errNotTime
	}
	hour, minutes, seconds, fraction := atoi(hours), rest.digits(), []byte("00"), []byte(nil)
	if rest.take(":") != "" {
		if seconds = rest.digits(); rest.take(".", ",") != "" {
			fraction = bytes.TrimRight(rest.digits(), "0")
		}
	}
	if len(*rest) > 0 {
		rest.skip(" \u00a0\u202f")
		if half := rest.take("am", "pm", "a.m.", "p.m."); half != "" {
			if hour < 1 || hour > 12 {
				return 0, errNotTime
			}
			if hour %= 12; half[0] == 'p' {
				hour += 12
			}
		}
	}
	if hour > maxHour || len(minutes) != 2 || len(seconds) != 2 || atoi(minutes) > 59 || atoi(seconds) > 59 {
		return 0, errNotTime
	}
	if len(fraction) > c.Scale {
		return 0, c.rounded()
	}
	micros = int64(atoi(fraction))
	for range 6 - len(fraction) {
		micros *= 10
	}
	return micros + int64(hour*3600+atoi(minutes)*60+atoi(seconds))*value.MicrosPerSecond, nil
}

// offset consumes a zone such as Z, UTC or +02:00, and returns how far it is ahead of UTC.
func (c *cursor) offset() (micros int64, present bool) {
	c.skip(" ")
	present = c.take("Z", "UTC", "GMT") != ""
	ahead := *c
	sign, hours, minutes := ahead.take("+", "-"), ahead.digits(), []byte("00")
	if len(hours) == 4 {
		hours, minutes = hours[:2], hours[2:]
	} else if ahead.take(":") != "" {
		minutes = ahead.digits()
	}
	if sign == "" || len(hours) != 2 || len(minutes) != 2 || atoi(hours) > 18 || atoi(minutes) > 59 {
		return 0, present
	}
	*c = ahead
	if micros = int64(atoi(hours)*3600+atoi(minutes)*60) * value.MicrosPerSecond; sign == "-" {
		micros = -micros
	}
	return micros, true
}

func (c *Column) appendDate(dst, text []byte, how Spelling) ([]byte, error) {
	text = trim(text)
	if isStandardDate(text) && (c.Type != schema.SQLDate || len(text) == len(time.DateOnly)) {
		return append(dst, text...), nil
	}
	d, rest, ok := parseDate(text)
	if !ok {
		return dst, errNotDate
	}
	year, month, day, err := d.resolve(how)
	if err != nil {
		return dst, err
	}
	var inDay, offset int64
	var zoned bool
	if rest.skip(" ,Tt\u00a0"); len(rest) > 0 {
		if inDay, err = c.clock(&rest, 23); err != nil && !errors.Is(err, errNotTime) {
			return dst, err
		}
		if offset, zoned = rest.offset(); err != nil || len(rest) > 0 {
			return dst, errNotDate
		}
	}
	valid := value.ValidDate(year, month, day)
	switch {
	case c.Type == schema.SQLDate && inDay != 0:
		return dst, errors.New("would lose its time of day in a date")
	case !valid && (month != 0 && day != 0 || month > 12 || day > 31 || zoned || d.width[0] != 4):
		return dst, errNotDate
	case !valid: // whether a date may have zero parts is for the server's sql_mode to say
		dst = append(value.AppendPadded(dst, uint64(year), 4), '-')
		dst = append(value.AppendPadded(dst, uint64(month), 2), '-')
		return value.AppendDuration(append(value.AppendPadded(dst, uint64(day), 2), ' '), inDay, 6), nil
	case c.Type == schema.SQLDate:
		return value.AppendDate(dst, value.Days(year, month, day)), nil
	case !how.UTC && zoned && (offset != 0 || c.Type == schema.SQLTimestamp):
		return dst, errors.New("names a time zone; give --utc to store it in UTC")
	}
	return value.AppendTimestamp(dst, value.Days(year, month, day)*value.MicrosPerDay+inDay-offset), nil
}

// isStandardDate reports whether text is a valid date, or date and whole time, as MySQL writes them.
func isStandardDate(text []byte) bool {
	if len(text) != len(time.DateOnly) && len(text) != len(time.DateTime) || text[4] != '-' || text[7] != '-' {
		return false
	}
	century, year, month, day := pair(text[0:]), pair(text[2:]), pair(text[5:]), pair(text[8:])
	if max(century, year) > 99 || !value.ValidDate(100*century+year, month, day) {
		return false
	}
	return len(text) == len(time.DateOnly) ||
		text[10] == ' ' && text[13] == ':' && text[16] == ':' && pair(text[11:]) < 24 && pair(text[14:]) < 60 && pair(text[17:]) < 60
}

// pair returns the value of two digits, or 100 if text does not start with two.
func pair(text []byte) int {
	if !isDigit(text[1]) || !isDigit(text[0]) {
		return 100
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

func (c *Column) appendTime(dst, text []byte) ([]byte, error) {
	const longest = (838*3600 + 59*60 + 59) * value.MicrosPerSecond
	rest := cursor(trim(text))
	negative := rest.take("-") != ""
	micros, err := c.clock(&rest, 999)
	switch {
	case err != nil:
		return dst, err
	case len(rest) > 0:
		return dst, errNotTime
	case micros > longest:
		return dst, c.outOfRange()
	case negative:
		micros = -micros
	}
	return value.AppendDuration(dst, micros, c.Scale), nil
}
