package value

import (
	"testing"
	_ "time/tzdata"
)

func TestParseZoned(t *testing.T) {
	for text, want := range map[string]string{
		"2024-01-03 12:00:00.25 GMT":           "2024-01-03 12:00:00.25",
		"2024-01-03 12:00:00+1:30":             "2024-01-03 10:30:00",
		"2024-01-03 12:00:00 GMT-08:00":        "2024-01-03 20:00:00",
		"2024-07-03Europe/Lisbon":              "2024-07-02 23:00:00",
		"2024-03-10 02:30:00 America/New_York": "2024-03-10 07:30:00", // skipped
		"2024-03-10 03:30:00 America/New_York": "2024-03-10 07:30:00",
		"2024-11-03 01:30:00 America/New_York": "2024-11-03 05:30:00", // repeated
		"2024-10-27 02:30:00 Europe/Paris":     "2024-10-27 00:30:00",
		"2024-01-03 12:00:00 Nowhere":          "",
		"2024-01-03 12:00:00 +19":              "",
	} {
		got := ""
		if instant, err := ParseZoned([]byte(text)); err == nil {
			got = string(AppendTimestamp(nil, instant))
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
