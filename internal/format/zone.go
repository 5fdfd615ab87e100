package format

import (
	"fmt"
	"time"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// WriterZoneKey names the metadata in which Hive records the zone from which it converted timestamps to UTC.
const WriterZoneKey = "writer.time.zone"

// WriterZone returns the zone in which Hive shows a file's instants: the one that the file names, or else this machine's.
// It returns nil for UTC.
func WriterZone(name string) (*time.Location, error) {
	zone := time.Local
	if name != "" {
		var err error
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

// ToWallClock turns the timestamps in v from instants into what a clock in the zone showed.
func ToWallClock(v *batch.Vector, zone *time.Location) {
	for i := range v.Children {
		ToWallClock(&v.Children[i], zone)
	}
	if v.Type.Kind != schema.Timestamp {
		return
	}
	for i, micros := range v.Ints {
		if !v.Nulls[i] {
			_, offset := time.UnixMicro(micros).In(zone).Zone()
			v.Ints[i] += int64(offset) * 1e6
		}
	}
}
