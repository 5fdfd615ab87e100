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
	early := uint64(month-3) >> 63 // January and February end the year before; a branch would be mispredicted
	y, m := uint64(year+shiftYears)-early, uint64(month)+12*early
	return int64(365*y+y/4-y/100+y/400+(153*(m-3)+2)/5) + int64(day-1) - shiftDays
}

// Civil is the inverse of Days.
func Civil(days int64) (year, month, day int) {
	n := 4*uint64(days+shiftDays) + 3
	century, inCentury := n/146_097, n%146_097|3
	y, inYear := 100*century+inCentury/1461, inCentury%1461/4
	m := (5*inYear + 2) / 153
	early := (9 - m) >> 63
	return int(y+early) - shiftYears, int(m + 3 - 12*early), int(inYear-(153*m+2)/5) + 1
}

var monthDays = [12]uint8{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// ValidDate reports whether the calendar has such a day.
func ValidDate(year, month, day int) bool {
	return uint(month-1) < 12 && uint(day-1) < uint(monthDays[month-1]) ||
		month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0)
}

// SplitTimestamp returns a timestamp's date and the microseconds since its midnight.
func SplitTimestamp(micros int64) (days, inDay int64) {
	days, inDay = micros/MicrosPerDay, micros%MicrosPerDay
	if inDay < 0 {
		return days - 1, inDay + MicrosPerDay
	}
	return days, inDay
}
