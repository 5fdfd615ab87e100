package mysqldb

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
)

// decodeUsual decodes c's value in the given rows of b, whose first is row first of the batch. It stops
// at a value that needs decodeValue, and returns how many it took.
//
// The loops check only that they stay within the block. One that runs past the end of a malformed row is caught later.
func (c *column) decodeUsual(b *block, rows []uint8, first int) int {
	switch v := c.vector; c.op {
	case opInteger:
		if v.Class == batch.Ints {
			return c.integers(b, rows, v.Ints[first:])
		}
	case opSeconds:
		return b.instants(rows, v.Ints[first:])
	case opDouble:
		return b.doubles(rows, v.Floats[first:])
	case opFloat:
		return b.floats(rows, v.Floats[first:])
	case opDecimal:
		return c.decimals(b, rows, v.Ints[first:])
	case opDate:
		return b.dates(rows, v.Ints[first:])
	case opDateTime:
		return b.dateTimes(rows, v.Ints[first:])
	case opBytes:
		return b.strings(rows, v, v.Offsets[first+1:])
	default:
	}
	return 0
}

func (c *column) integers(b *block, rows []uint8, out []int64) int {
	data, size, unused, low, high, mask := b.data, c.size, (64-8*c.size)&63, c.low, c.high, int64(-1)
	if c.wire.Unsigned {
		low, mask = 0, int64(uint64(math.MaxUint64)>>unused)
	}
	for done, i := range rows {
		at := b.at[i]
		if at+8 > len(data) {
			return done
		}
		// Shifting away the bytes of later columns also extends the sign.
		n := int64(binary.LittleEndian.Uint64(data[at:at+8:at+8])) << unused >> unused & mask
		if n < low || n > high {
			return done
		}
		out[i], b.at[i] = n, at+size
	}
	return len(rows)
}

func (b *block) instants(rows []uint8, out []int64) int {
	data := b.data
	for done, i := range rows {
		at := b.at[i]
		if at+8 > len(data) {
			return done
		}
		seconds := int64(binary.LittleEndian.Uint64(data[at : at+8 : at+8]))
		if seconds == 0 {
			return done
		}
		out[i], b.at[i] = seconds*value.MicrosPerSecond, at+8
	}
	return len(rows)
}

func (b *block) doubles(rows []uint8, out []float64) int {
	data := b.data
	for done, i := range rows {
		at := b.at[i]
		if at+8 > len(data) {
			return done
		}
		out[i], b.at[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[at:at+8:at+8])), at+8
	}
	return len(rows)
}

func (b *block) floats(rows []uint8, out []float64) int {
	data := b.data
	for done, i := range rows {
		at := b.at[i]
		if at+4 > len(data) {
			return done
		}
		out[i], b.at[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[at:at+4:at+4]))), at+4
	}
	return len(rows)
}

func (c *column) decimals(b *block, rows []uint8, out []int64) int {
	data := b.data
	for done, i := range rows {
		at := b.at[i]
		if at >= len(data) || at+int(data[at]) >= len(data) {
			return done
		}
		end := at + 1 + int(data[at])
		n, ok := value.ParseNarrowDecimal(data[at+1:end], batch.MaxNarrowPrecision, c.scale)
		if !ok || n < c.low || n > c.high {
			return done
		}
		out[i], b.at[i] = n, end
	}
	return len(rows)
}

// calendar holds, for each month of the 256 years from firstYear, the date before its first and how many days it has.
type calendar [256][16]struct{ before, days int32 }

const firstYear = 1900

var usualMonths = sync.OnceValue(func() *calendar {
	var c calendar
	for y := range c {
		for m := 1; m <= 12; m++ {
			start, next := value.Days(firstYear+y, m, 1), value.Days(firstYear+y+m/12, m%12+1, 1)
			c[y][m].before, c[y][m].days = int32(start-1), int32(next-start)
		}
	}
	return &c
})

// date reads a year, month and day as they are sent, if that is a day in the calendar.
func (c *calendar) date(word uint32) (days int64, ok bool) {
	year, month, day := uint16(word)-firstYear, uint8(word>>16), word>>24
	m := c[uint8(year)][month&15]
	return int64(m.before) + int64(day), year < 256 && month < 16 && day-1 < uint32(m.days)
}

func (b *block) dates(rows []uint8, out []int64) int {
	data, months := b.data, usualMonths()
	for done, i := range rows {
		at := b.at[i]
		if at+5 > len(data) || data[at] != 4 {
			return done
		}
		days, ok := months.date(binary.LittleEndian.Uint32(data[at+1 : at+5 : at+5]))
		if !ok {
			return done
		}
		out[i], b.at[i] = days, at+5
	}
	return len(rows)
}

func (b *block) dateTimes(rows []uint8, out []int64) int {
	const lengths uint16 = 1<<4 | 1<<7 | 1<<11 // of a date, a time in seconds, and one with a fraction
	data, months := b.data, usualMonths()
	for done, i := range rows {
		at := b.at[i]
		if at+12 > len(data) || lengths>>data[at]&1 == 0 {
			return done
		}
		p := (*[12]byte)(data[at : at+12 : at+12])
		days, ok := months.date(binary.LittleEndian.Uint32(p[1:]))
		if !ok {
			return done
		}
		clock := int64(binary.LittleEndian.Uint64(p[4:]) >> 8 & (1<<(8*(p[0]-4)&63) - 1))
		seconds := days*86400 + clock&0xff*3600 + clock>>8&0xff*60 + clock>>16&0xff
		out[i], b.at[i] = seconds*value.MicrosPerSecond+clock>>24, at+1+int(p[0])
	}
	return len(rows)
}

func (b *block) strings(rows []uint8, v *batch.Vector, ends []int) int {
	const short = batch.ShortBytes
	data, end := b.data, len(v.Bytes)
	out := slices.Grow(v.Bytes, len(rows)*short)
	for done, i := range rows {
		at := b.at[i] + 1
		if at+short > len(data) || data[at-1] > short {
			v.Bytes = out[:end]
			return done
		}
		batch.CopyShort(out[end:end+short:end+short], data[at:at+short:at+short])
		n := int(data[at-1])
		end += n
		ends[i], b.at[i] = end, at+n
	}
	v.Bytes = out[:end]
	return len(rows)
}
