package orc

import (
	"strconv"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// zone is a stripe's time zone, in hours west of UTC.
//
// ORC has no way to hold an instant from 999 ms before 1970 up to that year: readers would take it for a second
// later. Which time on a clock that is depends on the zone, so a stripe leaves UTC for one in which it has no such time.
type zone int

const (
	zones         = 13
	microsPerHour = 3600 * value.MicrosPerSecond
)

func (z zone) String() string {
	if z == 0 {
		return "UTC"
	}
	return "Etc/GMT+" + strconv.Itoa(int(z))
}

// unfitZones returns a bit for each zone that cannot hold some timestamp in these entries of v.
func unfitZones(v *batch.Vector, from, to int) (unfit uint) {
	if v.Type.Kind == schema.Timestamp {
		for i, micros := range v.Ints[from:to] {
			if before := -micros; 0 < before && before < zones*microsPerHour && uint64(before%microsPerHour-1) < 999_000 && !v.Nulls[from+i] {
				unfit |= 1 << (before / microsPerHour)
			}
		}
	} else if v.Class == batch.List {
		from, to = v.Offsets[from], v.Offsets[to]
	}
	for i := range v.Children {
		unfit |= unfitZones(&v.Children[i], from, to)
	}
	return unfit
}

// splitTimestamp returns the seconds since ORC's epoch, and the nanoseconds with their trailing zeros counted in the low three bits.
func splitTimestamp(micros int64, z zone) (seconds, nanos int64) {
	days, inDay := value.SplitTimestamp(micros)
	seconds, fraction := days*86_400+inDay/value.MicrosPerSecond, inDay%value.MicrosPerSecond
	// Readers expect what Java's division gives, which rounds whole milliseconds toward 1970.
	if seconds+int64(z)*3600 < 0 && fraction >= 1000 {
		seconds++
	}
	if fraction == 0 {
		return seconds - epochSeconds, 0
	}
	zeros := int64(3)
	for ; fraction%10 == 0; zeros++ {
		fraction /= 10
	}
	return seconds - epochSeconds, fraction<<3 | (zeros - 1)
}
