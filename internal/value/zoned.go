package value

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"time"
)

// localName is Java's name for the zone of the process.
var localName = sync.OnceValue(func() string {
	name := time.Local.String()
	if name != "Local" {
		return name
	}
	target, _ := os.Readlink("/etc/localtime")
	if _, name, ok := strings.Cut(target, "zoneinfo/"); ok {
		return name
	}
	return time.Now().Format("-07:00")
})

// WallTime returns what the clocks of a zone show at an instant.
func WallTime(instant int64, zone *time.Location) int64 {
	_, offset := time.UnixMicro(instant).In(zone).Zone()
	return instant + int64(offset)*MicrosPerSecond
}

// Instant is the inverse of WallTime. As in Java, a time that is skipped or repeated takes the offset from before the change.
func Instant(wall int64, zone *time.Location) int64 {
	under := func(near int64) int64 { return wall - (WallTime(near, zone) - near) }
	earlier, later := under(wall-MicrosPerDay), under(wall+MicrosPerDay)
	if WallTime(earlier, zone) != wall && WallTime(later, zone) == wall {
		return later
	}
	return earlier
}

// AppendZoned appends an instant in the zone of the process, as 2024-02-29 01:02:03.0 Europe/Lisbon.
func AppendZoned(dst []byte, instant int64) []byte {
	return append(append(AppendJDBCTimestamp(dst, WallTime(instant, time.Local)), ' '), localName()...)
}

// ParseZoned reads a date, an optional time, and a zone's name or offset, without which the zone is that of the process.
func ParseZoned(text []byte) (instant int64, err error) {
	text = trimBlanks(text)
	_, rest, ok := cutDate(text)
	if !ok {
		return 0, ErrSyntax
	}
	if len(rest) > 1 && rest[1]-'0' <= 9 && (rest[0] == ' ' || rest[0] == 'T') {
		rest = bytes.TrimLeft(rest[1:], "0123456789:.")
	}
	wall, err := ParseTimestamp(text[:len(text)-len(rest)])
	if err != nil {
		return 0, err
	}
	zone := zoneNamed(string(trimBlanks(rest)))
	if zone == nil {
		return 0, ErrSyntax
	}
	return Instant(wall, zone), nil
}

// zones holds those that have been loaded, by name.
var zones sync.Map

func zoneNamed(name string) *time.Location {
	offset := strings.TrimPrefix(strings.TrimPrefix(name, "GMT"), "UTC")
	switch {
	case name == "":
		return time.Local
	case name == "Z" || offset == "":
		return time.UTC
	case offset[0] == '+' || offset[0] == '-':
		hours, rest, ok := cutNumber([]byte(offset[1:]), 2)
		minutes, rest, _ := cutNumber(bytes.TrimPrefix(rest, []byte(":")), 2)
		if !ok || len(rest) > 0 || hours > 18 || minutes > 59 {
			return nil
		}
		if offset[0] == '-' {
			hours, minutes = -hours, -minutes
		}
		return time.FixedZone(name, 3600*hours+60*minutes)
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil
	}
	zones.Store(name, zone)
	return zone
}
