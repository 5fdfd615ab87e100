package udf

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

// dateParts collects what parsing finds.
type dateParts struct {
	year, month, day, hour, halfDays, minute, second, milli, offset int
	weekYear, weekday, week, weekOfMonth, nth                       int
	fullClock, beforeChrist                                         bool
}

// midnight picks the day as Java's Calendar does. Weeks start on Sunday, and the first holds day 1.
// letters has the pattern's letters in order, with E for u. Of fields that disagree, the later wins.
func (d *dateParts) midnight(letters []byte) time.Time {
	at := func(set string) int { return bytes.LastIndexAny(letters, set) }
	if d.beforeChrist {
		d.year = 1 - d.year
	}
	date := func(year, month, day int) time.Time {
		return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	}
	inWeek := func(first time.Time, week int) time.Time {
		return first.AddDate(0, 0, 7*(week-1)+d.weekday-int(first.Weekday()))
	}
	if at("YwWFE") < 0 {
		return date(d.year, d.month, d.day)
	}
	first, day, week := date(d.year, d.month, 1), at("dD"), at("wWF")
	switch {
	case at("Y") > at("y"):
		return inWeek(date(d.weekYear, 1, 1), d.week)
	case at("wWFE") < 0, day >= 0 && (week < 0 || at("E") < 0 || day > at("wWFE")):
		return date(d.year, d.month, d.day)
	case week >= 0 && letters[week] == 'w':
		return inWeek(date(d.year, 1, 1), d.week)
	case week >= 0 && letters[week] == 'W':
		return inWeek(first, d.weekOfMonth)
	}
	return inWeek(first, d.nth+int(boolInt(d.weekday < int(first.Weekday()))))
}

// parse is lenient, as Java is: fields out of range carry over, and text after the pattern is ignored.
func (p datePattern) parse(text string) (time.Time, bool) {
	d := dateParts{year: 1970, month: 1, day: 1, week: 1, nth: 1}
	letters := make([]byte, 0, 32)
	for i, f := range p {
		for f.letter != 0 && text != "" && (text[0] == ' ' || text[0] == '\t') {
			text = text[1:]
		}
		var ok bool
		if f.letter == 'u' {
			letters = append(letters, 'E')
		} else if f.letter != 0 {
			letters = append(letters, f.letter)
		}
		switch {
		case f.letter == 0:
			text, ok = strings.CutPrefix(text, f.text)
		case f.isNumber:
			text, ok = d.readNumber(f, text, i+1 < len(p) && p[i+1].isNumber)
		default:
			text, ok = d.readWord(f, text)
		}
		if !ok {
			return time.Time{}, false
		}
	}
	if !d.fullClock {
		d.hour += 12 * d.halfDays
	}
	return time.Unix(d.midnight(letters).Unix()+int64(3600*d.hour+60*d.minute+d.second-d.offset), int64(d.milli)*1e6), true
}

func (d *dateParts) readNumber(f dateField, text string, abutted bool) (string, bool) {
	end := int(boolInt(strings.HasPrefix(text, "-")))
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	if abutted {
		end = min(end, f.count)
	}
	n, err := strconv.Atoi(text[:end])
	switch f.letter {
	case 'y', 'Y':
		if f.count <= 2 && end == 2 && n >= 0 {
			earliest := time.Now().Year() - 80
			n = earliest + (n-earliest%100+100)%100
		}
		if f.letter == 'y' {
			d.year = n
		} else {
			d.weekYear = n
		}
	case 'w':
		d.week = n
	case 'W':
		d.weekOfMonth = n
	case 'F':
		d.nth = n
	case 'u':
		d.weekday = n % 7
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
	return text[end:], err == nil && n == int(int32(n))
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
			d.weekday, found = int(day), cut(day.String(), day.String()[:3])
		}
	case 'a':
		d.halfDays = int(boolInt(cut("PM")))
		found = d.halfDays == 1 || cut("AM")
	case 'G':
		d.beforeChrist = cut("BC")
		found = d.beforeChrist || cut("AD")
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
