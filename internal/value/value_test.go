package value

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestFloatsAreSpelledAsJavaDoes(t *testing.T) {
	spellings := map[int]string{
		64: "0.0 -0.0 1.0 0.1 -1.5 0.001 9.99E-4 1.0E-4 19.99 9999999.0 1.0E7 1.23456789125E8 0.30000000000000004 1428.5714285714287 " +
			"2.0E23 4.9E-324 1.7976931348623157E308 NaN Infinity -Infinity",
		32: "0.1 1.234567 1234567.0 1.6777216E7 3.4E38 1.4E-45 100.0 1.0E10",
	}
	for size, all := range spellings {
		for want := range strings.FieldsSeq(all) {
			f, ok := ParseFloat([]byte(want), size)
			if got := string(AppendFloat([]byte("x"), f, size)); !ok || got != "x"+want {
				t.Errorf("%s of %d bits came back as %s", want, size, got)
			}
		}
	}
}

func TestNumbersAgreeWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		n, scale := int64(r.Uint64())>>r.IntN(64), r.IntN(19)
		if text := AppendInt(nil, n); string(text) != strconv.FormatInt(n, 10) {
			t.Fatalf("%d is spelled %s", n, text)
		} else if back, ok := ParseInt(text); !ok || back != n {
			t.Fatalf("%d is read as %d", n, back)
		}
		want := big.NewRat(n, int64(powersOfTen[scale])).FloatString(scale)
		if got := AppendNarrowDecimal(nil, n, scale); string(got) != want {
			t.Fatalf("%s is spelled %s", want, got)
		}
		if back, ok := ParseNarrowDecimal([]byte(want), 18, scale); ok && back != n || !ok && len(want) < 18 {
			t.Fatalf("%s is read as %d, %v", want, back, ok)
		}
		for _, size := range []int{32, 64} {
			f, _ := strconv.ParseFloat(want, size)
			if got, ok := ParseFloat([]byte(want), size); !ok || got != f {
				t.Fatalf("%s is read as %v", want, got)
			}
			plain := strconv.FormatFloat(f, 'f', -1, size)
			if got := string(AppendFloat(nil, f, size)); math.Abs(f) >= 1e-3 && math.Abs(f) < 1e7 && strings.TrimSuffix(got, ".0") != plain {
				t.Fatalf("%s is spelled %s", plain, got)
			}
		}
	}
}

func TestTimesAgreeWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	first, last := Days(0, 1, 1)*MicrosPerDay, Days(10000, 1, 1)*MicrosPerDay
	for range 50_000 {
		unit := int64(powersOfTen[r.IntN(8)])
		micros := (first + r.Int64N(last-first)) / unit * unit
		want := time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.999999")
		if back, err := ParseTimestamp([]byte(want)); string(AppendTimestamp(nil, micros)) != want || back != micros || err != nil {
			t.Fatalf("%s is spelled %s and read as %d (%v)", want, AppendTimestamp(nil, micros), back, err)
		}
	}
	for days := Days(1899, 1, 1); days < Days(2101, 1, 1); days++ {
		if got, want := string(AppendDate(nil, days)), time.Unix(days*86400, 0).UTC().Format(time.DateOnly); got != want {
			t.Fatalf("%s is spelled %s", want, got)
		}
	}
	if got := string(AppendDate(nil, GregorianStart)); got != "1582-10-15" {
		t.Errorf("the Gregorian calendar starts on %s", got)
	}
}

func TestParsers(t *testing.T) {
	show := func(text []byte, ok bool) string {
		if !ok {
			return "no"
		}
		return string(text)
	}
	parsers := map[string]func([]byte) string{
		"int":   func(b []byte) string { n, ok := ParseTruncatedInt(b); return show(AppendInt(nil, n), ok) },
		"float": func(b []byte) string { f, ok := ParseFloat(b, 64); return show(AppendFloat(nil, f, 64), ok) },
		"round": func(b []byte) string {
			n, ok := ParseRoundedDecimal(b, 4, 2)
			return show(AppendDecimal(nil, n, 2), ok)
		},
		"date": func(b []byte) string { n, ok := ParseLeadingDate(b); return show(AppendDate(nil, n), ok) },
		"time": func(b []byte) string { n, ok := ParseDuration(b); return show(AppendDuration(nil, n, 3), ok) },
		"hex":  func(b []byte) string { raw, ok := DecodeSpacedHex(nil, b); return show(AppendSpacedHex(nil, raw), ok) },
		"stamp": func(b []byte) string {
			n, err := ParseTimestamp(b)
			if err != nil {
				return err.Error()
			}
			return string(AppendJDBCTimestamp(nil, n))
		},
	}
	for _, c := range [][3]string{
		{"int", "1:", "no"}, {"int", "/1", "no"}, {"int", "é", "no"}, {"int", "99999999", "99999999"}, {"date", "2024-0x-01", "no"},
		{"int", "+7", "7"}, {"int", "-1.9", "-1"}, {"int", " 1", "no"}, {"int", "1e2", "no"}, {"int", "", "no"}, {"int", "-", "no"},
		{"int", "-9223372036854775808", "-9223372036854775808"}, {"int", "9223372036854775808", "no"}, {"int", "0000000000000000000000042", "42"},
		{"float", " 1.5d ", "1.5"}, {"float", "1e999", "Infinity"}, {"float", "inf", "no"}, {"float", "1_0", "no"}, {"float", ".", "no"},
		{"round", "1.005", "1.01"}, {"round", "-1.004", "-1.00"}, {"round", " +.5 ", "0.50"}, {"round", "99.995", "no"}, {"round", "1E1", "10.00"},
		{"round", "5e-3", "0.01"}, {"round", "5e-4", "0.00"}, {"round", "100", "no"}, {"round", "e1", "no"}, {"round", "1.2.3", "no"},
		{"date", "2024-2-9", "2024-02-09"}, {"date", "2024-02-29 01:02:03", "2024-02-29"}, {"date", "2023-02-29", "2023-03-01"}, {"date", "24-02-2900", "no"},
		{"time", "-838:59:59", "-838:59:59.000"}, {"time", "00:00:00.12", "00:00:00.120"}, {"time", "1:60:00", "no"},
		{"hex", "de ad", "de ad"}, {"hex", "", ""}, {"hex", "dead", "no"}, {"hex", "de,ad", "no"},
		{"stamp", "2024-02-29", "2024-02-29 00:00:00.0"}, {"stamp", "2024-02-29T01:02:03.120000000", "2024-02-29 01:02:03.12"},
		{"stamp", "2024-02-29 24:00:00", "not a valid value"}, {"stamp", "2024-02-29 01:02:03.", "not a valid value"},
		{"stamp", "2024-02-29 01:02:03.0000001", "timestamps hold no digits past the microsecond"},
	} {
		// The parsers may load what lies past the end, but must not heed it.
		for _, past := range []string{"", "12345678", "\xff.-:\xff\xff\xff\xff"} {
			text := slices.Clip([]byte(c[1] + past))[:len(c[1])]
			if got := parsers[c[0]](text); got != c[2] {
				t.Errorf("%s %q: got %q, want %q", c[0], c[1], got, c[2])
			}
		}
	}
}

func TestInt128FromBigEndian(t *testing.T) {
	var got []string
	for _, b := range []string{"", "\xfd\xf3", "\x00\xff", strings.Repeat("\xff", 20), "\x01" + strings.Repeat("\x00", 16)} {
		if n, ok := Int128FromBigEndian([]byte(b)); ok {
			got = append(got, n.Big().String())
		}
	}
	if fmt.Sprint(got) != "[0 -525 255 -1]" {
		t.Errorf("got %v", got)
	}
}
