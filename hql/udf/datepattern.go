package udf

import (
	"fmt"
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/value"
)

// datePattern is a pattern of Java's SimpleDateFormat, in the United States locale and UTC.
type datePattern []dateField

// dateField is a run of one pattern letter, or literal text.
type dateField struct {
	letter   byte
	count    int
	text     string
	isNumber bool
}

func compileDatePattern(pattern string) (datePattern, error) {
	var p datePattern
	quoted := false
	for rest := pattern; rest != ""; {
		n := 1
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "''"):
			p, n = append(p, dateField{text: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case quoted || c|0x20 < 'a' || c|0x20 > 'z':
			p = append(p, dateField{text: rest[:1]})
		case strings.IndexByte("GyYMLwWDdFEuaHkKhmsSzZX", c) < 0:
			return nil, fmt.Errorf("%c is not a letter of date patterns", c)
		default:
			n = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			p = append(p, dateField{letter: c, count: n, isNumber: strings.IndexByte("yYwWDdFuHkKhmsS", c) >= 0 || (c == 'M' || c == 'L') && n < 3})
		}
		rest = rest[n:]
	}
	if quoted {
		return nil, fmt.Errorf("a quote in the pattern %q is never closed", pattern)
	}
	return p, nil
}

func (p datePattern) format(dst []byte, t time.Time) []byte {
	for _, f := range p {
		if f.letter == 0 {
			dst = append(dst, f.text...)
		} else if f.isNumber {
			dst = value.AppendPadded(dst, uint64(f.number(t)), f.count)
		} else {
			dst = append(dst, f.word(t)...)
		}
	}
	return dst
}

func (f dateField) number(t time.Time) int {
	// A week starts on Sunday, and belongs to the year of its Saturday.
	saturday := func() time.Time { return t.AddDate(0, 0, int(time.Saturday-t.Weekday())) }
	switch f.letter {
	case 'Y':
		return dateField{letter: 'y', count: f.count}.number(saturday())
	case 'y':
		year := t.Year()
		year = max(year, 1-year)
		if f.count == 2 {
			return year % 100
		}
		return year
	case 'M', 'L':
		return int(t.Month())
	case 'w':
		return (saturday().YearDay() + 6) / 7
	case 'W':
		return (t.Day() + 12 - int(t.Weekday())) / 7
	case 'D':
		return t.YearDay()
	case 'd':
		return t.Day()
	case 'F':
		return (t.Day() + 6) / 7
	case 'u':
		return (int(t.Weekday())+6)%7 + 1
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	}
	return t.Nanosecond() / 1e6
}

func (f dateField) word(t time.Time) string {
	sized := func(short, long string) string { return []string{short, long}[boolInt(f.count >= 4)] }
	switch f.letter {
	case 'G':
		return []string{"BC", "AD"}[boolInt(t.Year() > 0)]
	case 'M', 'L':
		return sized(t.Month().String()[:3], t.Month().String())
	case 'E':
		return sized(t.Weekday().String()[:3], t.Weekday().String())
	case 'a':
		return []string{"AM", "PM"}[t.Hour()/12]
	case 'z':
		return sized("UTC", "Coordinated Universal Time")
	case 'Z':
		return "+0000"
	}
	return "Z"
}
