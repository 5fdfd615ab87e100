package value

// Dates are days, and timestamps microseconds, since 1970-01-01 in the proleptic Gregorian calendar, with no time zone.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerDay    = 86_400 * MicrosPerSecond
)

// The calendar arithmetic counts from a 1 March far enough back to keep every intermediate value positive.
const (
	shiftYears = 400 * 1000
	shiftDays  = 146_097*1000 + 719_468
)

// GregorianStart is 1582-10-15. Readers that go by Java's old calendar take earlier days for Julian ones.
const GregorianStart = -141_427

// Days returns the date of a valid year, month and day.
func Days(year, month, day int) int64 {
	y, m := uint64(year+shiftYears), uint64(month)
	if m <= 2 {
		y, m = y-1, m+12
	}
	return int64(365*y+y/4-y/100+y/400+(153*(m-3)+2)/5) + int64(day-1) - shiftDays
}

// Civil is the inverse of Days.
func Civil(days int64) (year, month, day int) {
	n := 4*uint64(days+shiftDays) + 3
	century, inCentury := n/146_097, n%146_097|3
	y, inYear := 100*century+inCentury/1461, inCentury%1461/4
	m := (5*inYear + 2) / 153
	day = int(inYear-(153*m+2)/5) + 1
	if m >= 10 {
		return int(y) + 1 - shiftYears, int(m) - 9, day
	}
	return int(y) - shiftYears, int(m) + 3, day
}

// ValidDate reports whether the calendar has such a day.
func ValidDate(year, month, day int) bool {
	if month < 1 || month > 12 || day < 1 {
		return false
	}
	if month == 2 {
		return day <= 28 || day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0)
	}
	return day <= 30+(month+month/8)%2
}

// SplitTimestamp returns a timestamp's date and the microseconds since its midnight.
func SplitTimestamp(micros int64) (days, inDay int64) {
	days, inDay = micros/MicrosPerDay, micros%MicrosPerDay
	if inDay < 0 {
		return days - 1, inDay + MicrosPerDay
	}
	return days, inDay
}
