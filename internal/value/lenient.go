package value

import "errors"

// cutLenientDate reads a date as Hive 3.1 does: the year has up to five digits, and a month or
// day past its range runs on into the next, so that 2014-01-34 is the third of February.
func cutLenientDate(text []byte) (days int64, rest []byte, ok bool) {
	if days, rest, ok = cutDate(text); ok {
		return days, rest, true
	}
	year, text, ok := cutNumber(text, 5)
	var parts [2]int
	for i := range parts {
		if !ok || len(text) == 0 || text[0] != '-' {
			return 0, nil, false
		}
		parts[i], text, ok = cutNumber(text[1:], 2)
	}
	months := 12*(year+1) + parts[0] - 1 // from the year -1, to stay positive
	return Days(months/12-1, months%12+1, 1) + int64(parts[1]-1), text, ok
}

// ParseLeadingDate reads a date as leniently as Hive, which also passes over blanks and a time of day.
func ParseLeadingDate(text []byte) (days int64, ok bool) {
	days, rest, ok := cutLenientDate(trimBlanks(text))
	return days, ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == 'T')
}

// ParseLenientTimestamp is ParseTimestamp with Hive's tolerance: every field may run over, and after a T the seconds are optional.
func ParseLenientTimestamp(text []byte) (micros int64, err error) {
	if micros, err = ParseTimestamp(text); !errors.Is(err, ErrSyntax) {
		return micros, err
	}
	days, text, ok := cutLenientDate(trimBlanks(text))
	switch {
	case !ok:
		return 0, ErrSyntax
	case len(text) == 0:
		return days * MicrosPerDay, nil
	case len(text) == len("T00:00") && text[0] == 'T':
		micros, err = ParseTimeOfDay([]byte(string(text[1:]) + ":00"))
		return days*MicrosPerDay + micros, err
	}
	hour, minute, second, fraction, ok := cutTriple(text[1:], 2, ':')
	if !ok || text[0] != ' ' {
		return 0, ErrSyntax
	}
	micros, err = parseFraction(fraction)
	return days*MicrosPerDay + int64(hour*3600+minute*60+second)*MicrosPerSecond + micros, err
}
