package udf

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/value"
)

// datePattern is a pattern of Java's SimpleDateFormat, in the United States locale and UTC.
type datePattern []dateField

// dateField is a run of one pattern letter, or literal text.
type dateField struct {
	letter byte
	count  int
	text   string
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
			p = append(p, dateField{letter: c, count: n})
		}
		rest = rest[n:]
	}
	if quoted {
		return nil, fmt.Errorf("a quote in the pattern %q is never closed", pattern)
	}
	return p, nil
}

func (f dateField) isNumber() bool {
	return strings.IndexByte("yYwWDdFuHkKhmsS", f.letter) >= 0 || (f.letter == 'M' || f.letter == 'L') && f.count < 3
}

func (p datePattern) format(dst []byte, t time.Time) []byte {
	for _, f := range p {
		if f.isNumber() {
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
		year := max(t.Year(), 1-t.Year())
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
	case 'X':
		return "Z"
	}
	return f.text
}

// dateParts collects what parsing finds.
type dateParts struct {
	year, month, day, hour, halfDays, minute, second, milli, offset int
	fullClock                                                       bool
}

// parse is lenient, as Java is: fields out of range carry over, and text after the pattern is ignored.
func (p datePattern) parse(text string) (time.Time, bool) {
	d := dateParts{year: 1970, month: 1, day: 1}
	for i, f := range p {
		var ok bool
		switch {
		case f.letter == 0:
			text, ok = strings.CutPrefix(text, f.text)
		case f.isNumber():
			text, ok = d.readNumber(f, strings.TrimLeft(text, " \t"), i+1 < len(p) && p[i+1].isNumber())
		default:
			text, ok = d.readWord(f, strings.TrimLeft(text, " \t"))
		}
		if !ok {
			return time.Time{}, false
		}
	}
	if !d.fullClock {
		d.hour += 12 * d.halfDays
	}
	return time.Date(d.year, time.Month(d.month), d.day, d.hour, d.minute, d.second-d.offset, d.milli*1e6, time.UTC), true
}

func (d *dateParts) readNumber(f dateField, text string, abutted bool) (string, bool) {
	end := len(text) - len(strings.TrimLeft(strings.TrimPrefix(text, "-"), "0123456789"))
	if abutted {
		end = min(end, f.count)
	}
	parsed, err := strconv.ParseInt(text[:end], 10, 32)
	switch n := int(parsed); f.letter {
	case 'y':
		if d.year = n; f.count <= 2 && end == 2 && n >= 0 {
			earliest := time.Now().Year() - 80
			d.year = earliest + (n-earliest%100+100)%100
		}
	case 'M', 'L':
		d.month = n
	case 'D':
		d.month, d.day = 1, n
	case 'd':
		d.day = n
	case 'H', 'k':
		d.hour, d.fullClock = n*int(boolInt(f.letter == 'H' || n != 24)), true
	case 'K', 'h':
		d.hour = n * int(boolInt(f.letter == 'K' || n != 12))
	case 'm':
		d.minute = n
	case 's':
		d.second = n
	case 'S':
		d.milli = n
	}
	return text[end:], err == nil
}

// zoneHours are the abbreviations that a parsed zone may have.
var zoneHours = map[string]int{"UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "JST": 9}

func (d *dateParts) readWord(f dateField, text string) (string, bool) {
	cut := func(names ...string) bool {
		for _, name := range names {
			if len(text) >= len(name) && strings.EqualFold(text[:len(name)], name) {
				text = text[len(name):]
				return true
			}
		}
		return false
	}
	found := false
	switch f.letter {
	case 'M', 'L':
		for m := time.January; m <= time.December && !found; m++ {
			d.month, found = int(m), cut(m.String(), m.String()[:3])
		}
	case 'E':
		for day := time.Sunday; day <= time.Saturday && !found; day++ {
			found = cut(day.String(), day.String()[:3])
		}
	case 'a':
		d.halfDays = int(boolInt(cut("PM")))
		found = d.halfDays == 1 || cut("AM")
	case 'G':
		found = cut("AD")
	default:
		found = f.letter == 'X' && cut("Z")
		for name, hours := range zoneHours {
			if !found && cut(name) {
				d.offset, found = 3600*hours, true
			}
		}
		if offset, rest, ok := cutOffset(text); ok {
			d.offset, text, found = offset, rest, true
		}
	}
	return text, found
}
