package value

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
)

// The ways in which ParseTimestamp fails.
var (
	ErrSyntax = errors.New("not a valid value")
	ErrNanos  = errors.New("timestamps hold no digits past the microsecond")
)

// leapCycle is the days of four years, which repeat from 1 March 1900 (day cycleStart) until 2096.
const leapCycle, cycleStart, cycles = 4*365 + 1, -25_508, 49

// cycleDays spells each day of a cycle as -MM-DD, above a byte that counts the new years since its start.
var cycleDays = func() (spelled [leapCycle]uint64) {
	for i := range spelled {
		year, month, day := Civil(cycleStart + int64(i))
		spelled[i] = spellDay(month, day)<<8 | uint64(year-1900)
	}
	return spelled
}()

func spellDay(month, day int) uint64 {
	d := uint64(fourDigits[month*100+day])
	return d&0xffff<<8 | d>>16<<32 | 0x30302d30302d
}

// AppendDate appends a date as 2024-02-29.
func AppendDate(dst []byte, days int64) []byte {
	var year int
	var rest uint64
	if n := uint64(days - cycleStart); n < cycles*leapCycle {
		day := cycleDays[uint32(n)%leapCycle]
		year, rest = 1900+4*int(uint32(n)/leapCycle)+int(uint8(day)), day>>8
	} else {
		var month, day int
		if year, month, day = Civil(days); year < 0 {
			dst, year = append(dst, '-'), -year
		}
		if rest = spellDay(month, day); year > 9999 {
			dst, year = AppendInt(dst, int64(year/10000)), year%10000
		}
	}
	return appendWord(binary.LittleEndian.AppendUint32(dst, fourDigits[year]|0x30303030), rest, 6)
}

// AppendTimestamp appends a timestamp as Hive prints it: 2024-02-29 01:02:03, then any fraction without trailing zeros.
func AppendTimestamp(dst []byte, micros int64) []byte {
	days, inDay := SplitTimestamp(micros)
	seconds, fraction := uint64(inDay)/MicrosPerSecond, uint64(inDay)%MicrosPerSecond
	d := (uint64(fourDigits[seconds/3600]) | uint64(fourDigits[seconds/60%60*100+seconds%60])<<32 | asciiZeros) >> 16
	dst = append(AppendDate(dst, days), ' ')
	dst = appendWord(dst, d&0xffff|':'<<16|d>>16&0xffff<<24|':'<<40|d>>32<<48, 8)
	if fraction == 0 {
		return dst
	}
	d = eightDigits(fraction) >> 16
	return appendWord(dst, (d|asciiZeros)<<8|'.', 1+(bits.Len64(d)+7)/8)
}

// AppendJDBCTimestamp appends a timestamp as Sqoop prints it, which is with .0 after a whole second.
func AppendJDBCTimestamp(dst []byte, micros int64) []byte {
	if dst = AppendTimestamp(dst, micros); micros%MicrosPerSecond == 0 {
		return append(dst, '.', '0')
	}
	return dst
}

// cutNumber reads one to most digits.
func cutNumber(text []byte, most int) (n int, rest []byte, ok bool) {
	i := 0
	for ; i < len(text) && i < most && text[i]-'0' <= 9; i++ {
		n = 10*n + int(text[i]-'0')
	}
	return n, text[i:], i > 0
}

// cutTriple reads three numbers with a separator between them. The first has up to width digits, from 2 to 4, and the others up to two.
func cutTriple(text []byte, width int, separator byte) (a, b, c int, rest []byte, ok bool) {
	if len(text) >= width+6 && text[width] == separator && text[width+3] == separator {
		// The usual widths need no search: close the gaps, and read one number.
		first, last := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[width-2:])
		shift := 8 * width & 63
		if n, ok := parseWord(first&(1<<shift-1)|(last>>24&0xffff|last>>48<<16)<<shift, width+4); ok {
			return int(n / 10000), int(n / 100 % 100), int(n % 100), text[width+6:], true
		}
	}
	if a, text, ok = cutNumber(text, width); !ok || len(text) == 0 || text[0] != separator {
		return 0, 0, 0, nil, false
	}
	if b, text, ok = cutNumber(text[1:], 2); !ok || len(text) == 0 || text[0] != separator {
		return 0, 0, 0, nil, false
	}
	c, rest, ok = cutNumber(text[1:], 2)
	return a, b, c, rest, ok
}

func cutDate(text []byte) (days int64, rest []byte, ok bool) {
	if len(text) < 8 || text[4] != '-' {
		return 0, nil, false
	}
	year, month, day, rest, ok := cutTriple(text, 4, '-')
	if !ok || !ValidDate(year, month, day) {
		return 0, nil, false
	}
	return Days(year, month, day), rest, true
}

// ParseDate reads year-month-day, with four digits in the year.
func ParseDate(text []byte) (days int64, ok bool) {
	if len(text) == len("2024-02-29") && text[4] == '-' && text[7] == '-' { // the usual form, without the calls
		first := binary.LittleEndian.Uint64(text)
		digits := first&0xffffffff | first>>40&0xffff<<32 | uint64(binary.LittleEndian.Uint16(text[8:]))<<48 ^ asciiZeros
		pairs := 10*digits + digits>>8
		year, month, day := int(pairs&0xff)*100+int(pairs>>16&0xff), int(pairs>>32&0xff), int(pairs>>48&0xff)
		if (digits+0x7676767676767676|digits)&0x8080808080808080 != 0 || !ValidDate(year, month, day) {
			return 0, false
		}
		return Days(year, month, day), true
	}
	days, rest, ok := cutDate(text)
	return days, ok && len(rest) == 0
}

// ParseTimestamp reads a date and, after a space or T, an optional time with up to nine places.
func ParseTimestamp(text []byte) (micros int64, err error) {
	days, text, ok := cutDate(trimBlanks(text))
	if !ok || len(text) > 0 && text[0] != ' ' && text[0] != 'T' {
		return 0, ErrSyntax
	}
	if len(text) > 0 {
		if micros, err = ParseTimeOfDay(text[1:]); err != nil {
			return 0, err
		}
	}
	return days*MicrosPerDay + micros, nil
}

// ParseTimeOfDay reads a time before 24:00:00 as microseconds since midnight.
func ParseTimeOfDay(text []byte) (micros int64, err error) {
	hour, minute, second, text, ok := cutTriple(text, 2, ':')
	if !ok || hour > 23 || minute > 59 || second > 59 {
		return 0, ErrSyntax
	}
	if micros, err = parseFraction(text); err != nil {
		return 0, err
	}
	return int64(hour*3600+minute*60+second)*MicrosPerSecond + micros, nil
}

// parseFraction reads what follows the seconds: nothing, or a point and up to nine digits.
func parseFraction(text []byte) (micros int64, err error) {
	if len(text) == 0 {
		return 0, nil
	}
	nanos, rest, ok := cutNumber(text[1:], 9)
	if text[0] != '.' || !ok || len(rest) > 0 {
		return 0, ErrSyntax
	}
	if nanos *= int(powersOfTen[10-len(text)]); nanos%1000 != 0 {
		return 0, ErrNanos
	}
	return int64(nanos / 1000), nil
}

// ParseDuration reads MySQL's TIME, from -838:59:59 to 838:59:59 with up to six places, as microseconds.
func ParseDuration(text []byte) (micros int64, ok bool) {
	text, negative := cutSign(text)
	text, places, _ := bytes.Cut(text, []byte{'.'})
	hour, minute, second, rest, ok := cutTriple(text, 3, ':')
	fraction, surplus, _ := cutNumber(places, 6)
	if !ok || len(rest)+len(surplus) > 0 || minute > 59 || second > 59 {
		return 0, false
	}
	micros = int64(hour*3600+minute*60+second)*MicrosPerSecond + int64(fraction)*int64(powersOfTen[6-len(places)])
	if negative {
		micros = -micros
	}
	return micros, true
}

// AppendDuration appends microseconds as MySQL prints a TIME with so many places.
func AppendDuration(dst []byte, micros int64, places int) []byte {
	size := uint64(micros)
	if micros < 0 {
		dst, size = append(dst, '-'), -size
	}
	seconds := size / MicrosPerSecond
	dst = append(AppendPadded(dst, seconds/3600, 2), ':')
	dst = append(AppendPadded(dst, seconds/60%60, 2), ':')
	if dst = AppendPadded(dst, seconds%60, 2); places == 0 {
		return dst
	}
	return AppendPadded(append(dst, '.'), size%MicrosPerSecond/powersOfTen[6-places], places)
}
