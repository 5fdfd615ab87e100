package format

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// WriterZoneKey names the metadata in which Hive records the zone from which it converted timestamps to UTC.
const WriterZoneKey = "writer.time.zone"

// javaZones holds the short names that Java has for zones, as far as servers are set to them.
var javaZones = map[string]string{
	"PST": "America/Los_Angeles", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo",
}

// WriterZone returns the zone in which Hive shows a file's instants: the one that the file names, or else this machine's.
// It returns nil for UTC.
func WriterZone(name string) (*time.Location, error) {
	if name == "UTC" {
		return nil, nil
	}
	zone := time.Local
	if name != "" {
		var err error
		name = cmp.Or(javaZones[name], name)
		if zone, err = time.LoadLocation(name); err != nil {
			fixed, fixedErr := time.Parse("GMTZ07:00", name)
			if fixedErr != nil {
				if fixed, fixedErr = time.Parse("Z07:00", name); fixedErr != nil {
					return nil, fmt.Errorf("it was written in the time zone %q, which is unknown", name)
				}
			}
			_, offset := fixed.Zone()
			zone = time.FixedZone(name, offset)
		}
	}
	epoch := time.Unix(0, 0).In(zone)
	_, offset := epoch.Zone()
	if start, end := epoch.ZoneBounds(); offset == 0 && start.IsZero() && end.IsZero() {
		return nil, nil
	}
	return zone, nil
}

// Clock is how a file's writer counted days and times. The zero Clock is ours.
type Clock struct {
	// Zone, if set, is where the file's timestamps, which are then instants, are to be shown.
	Zone *time.Location
	// OldJava is set for java.util's zones, which have today's standard time for all before 1900.
	OldJava bool
	// Julian is set if days before October 1582 are in that calendar.
	Julian bool
}

// JavaClock returns the clock, less its zone, of a file with this metadata. Spark gave up the old ways in
// the given version, and since then adds its key where it keeps them. For other writers, julian is the calendar.
func JavaClock(metadata map[string]string, sparkVersion, sparkKey string, julian bool) Clock {
	if version, bySpark := metadata["org.apache.spark.version"]; bySpark {
		_, old := metadata["org.apache.spark."+sparkKey]
		old = old || strings.IndexByte(version, '.') == 1 && version < sparkVersion
		return Clock{OldJava: old, Julian: old}
	}
	oldZones := metadata["writer.zone.conversion.legacy"]
	return Clock{OldJava: oldZones == "true" || oldZones == "" && metadata[WriterZoneKey] == "", Julian: julian}
}

// Date gives a day of the writer's calendar the same year, month and day in ours.
func (c Clock) Date(days int64) int64 {
	if !c.Julian || days >= value.GregorianStart {
		return days
	}
	const sinceMarch4801BC = 2_440_588 + 32_082
	n := 4*(days+sinceMarch4801BC) + 3
	year, inYear := n/1461-4800, n%1461/4
	return value.Days(int(year), 3, 1) + inYear
}

// Timestamp returns what the writer's clock showed.
func (c Clock) Timestamp(micros int64) int64 {
	const start1900 = -2_208_988_800 * value.MicrosPerSecond
	if c.Zone != nil {
		_, offset := time.UnixMicro(micros).In(c.Zone).Zone()
		if c.OldJava && micros < start1900 {
			_, january := time.Date(2100, 1, 1, 0, 0, 0, 0, c.Zone).Zone()
			_, july := time.Date(2100, 7, 1, 0, 0, 0, 0, c.Zone).Zone()
			offset = min(january, july)
		}
		micros += int64(offset) * value.MicrosPerSecond
	}
	if !c.Julian || micros >= value.GregorianStart*value.MicrosPerDay {
		return micros
	}
	days, inDay := value.SplitTimestamp(micros)
	return c.Date(days)*value.MicrosPerDay + inDay
}

// Correct applies Date or Timestamp to a vector of either.
func (c Clock) Correct(v *batch.Vector) {
	correct := c.Date
	if v.Type.Kind == schema.Timestamp {
		correct = c.Timestamp
	} else if v.Type.Kind != schema.Date {
		return
	}
	if c.Zone != nil || c.Julian {
		for i, n := range v.Ints {
			if !v.Nulls[i] {
				v.Ints[i] = correct(n)
			}
		}
	}
}

// Micros returns a timestamp that a file has in a coarser unit, and fails if it is too far off to be held.
func Micros(n, perUnit int64) (int64, error) {
	if high, low := bits.Mul64(uint64(max(n, -n)), uint64(perUnit)); high != 0 || low > math.MaxInt64 {
		return 0, errors.New("a timestamp is more than 290,000 years from now")
	}
	return n * perUnit, nil
}
