package udf

import (
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that zones do not depend on the machine
)

// shortZones are the three-letter names that java.util.TimeZone knows and the zone database does not.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo", "AST": "America/Anchorage",
	"BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", //nolint:misspell // a zone's name
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix",
	"PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}

// javaZone finds a zone as java.util.TimeZone does, for which an unknown name is UTC.
func javaZone(name string) *time.Location {
	if text, ok := strings.CutPrefix(name, "GMT"); ok {
		if offset, rest, ok := cutOffset(text); ok && rest == "" {
			return time.FixedZone(name, offset)
		}
	}
	if long, ok := shortZones[name]; ok {
		name = long
	}
	if zone, err := time.LoadLocation(name); err == nil && name != "Local" {
		return zone
	}
	return time.UTC
}

// cutOffset reads +h, +hh, +hhmm or +hh:mm as seconds.
func cutOffset(text string) (seconds int, rest string, ok bool) {
	if text == "" || text[0] != '+' && text[0] != '-' {
		return 0, text, false
	}
	rest = strings.TrimLeft(text[1:], "0123456789:")
	digits := strings.Replace(text[1:len(text)-len(rest)], ":", "", 1)
	n, err := strconv.Atoi(digits)
	if len(digits) <= 2 {
		n *= 100
	}
	if seconds = n/100*3600 + n%100*60; text[0] == '-' {
		seconds = -seconds
	}
	return seconds, rest, err == nil && n < 2400 && n%100 < 60
}
