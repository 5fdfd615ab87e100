package literal

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/sqimport/sqimport/schema"
)

func TestAppend(t *testing.T) {
	column := func(kind schema.SQLType, precision, scale int) Column {
		return Column{Type: kind, Declared: "it", Precision: precision, Scale: scale}
	}
	unsigned := column(schema.SQLBigInt, 0, 0)
	unsigned.Unsigned = true
	const outOfRange, rounded, notNumber, notDate = "is out of range for it", "would be rounded in it", "is not a number", "is not a date"
	for _, group := range []struct {
		column Column
		how    Spelling
		cases  map[string]string
	}{
		{column(schema.SQLTinyInt, 0, 0), Spelling{}, map[string]string{
			"127": "127", "128": outOfRange, "-128": "-128", "-129": outOfRange, " +007 ": "7", "-0": "0", "1.0": "1", "1.5": rounded, "1e2": "100",
			"Yes": "1", "(5)": "-5", "5-": "-5", "−5": "-5", "0x1": notNumber, "-": notNumber, ".": notNumber, "1e": notNumber, "(5": notNumber,
		}},
		{unsigned, Spelling{}, map[string]string{
			"18446744073709551615": "18446744073709551615", "18446744073709551616": outOfRange, "1e9999": outOfRange, "-1": outOfRange, "true": notNumber,
		}},
		{column(schema.SQLDecimal, 9, 2), Spelling{}, map[string]string{
			"1,234,567.80": "1234567.8", "12,34,567": "1234567", "1 234": "1234", "1'234.5": "1234.5", ".05": "0.05", "5e-2": "0.05", "0.005": rounded,
			"12345678": outOfRange, "1,23": notNumber, "1,2345": notNumber, "0,123": notNumber, "1 234,567": notNumber, "12 34 567": notNumber, "$5": notNumber,
		}},
		{column(schema.SQLDecimal, 9, 2), Spelling{Reading: DecimalComma}, map[string]string{"1.234,5": "1234.5", "1\u202f234,5": "1234.5", "1.5": notNumber}},
		{column(schema.SQLDouble, 0, 0), Spelling{}, map[string]string{
			"0.1": "0.1", "0.10000000000000001": "0.1", "9007199254740993": rounded, "1e309": outOfRange, "1e-400": rounded, "4.9E-324": "5e-324", "NaN": notNumber,
		}},
		{column(schema.SQLFloat, 0, 0), Spelling{}, map[string]string{
			"0": "0", "0.5": "0.5", "16777217": rounded, "3.14159265358979": rounded, "-3.4028235E38": "-3.4028234663852886e+38", "1e39": outOfRange,
		}},
		{column(schema.SQLFloat, 4, 1), Spelling{}, map[string]string{"1.25": rounded, "1000": outOfRange}},
		{column(schema.SQLDouble, 10, 2), Spelling{}, map[string]string{"-1.1400000000000001": "-1.14", "1.1400000000001": rounded}},
		{column(schema.SQLBit, 9, 0), Spelling{}, map[string]string{"511": "01ff", "512": outOfRange}},
		{column(schema.SQLYear, 0, 0), Spelling{}, map[string]string{"0": "0000", "2155": "2155", "24": "is not a year from 1901 to 2155"}},
		{column(schema.SQLDate, 0, 0), Spelling{}, map[string]string{
			"2024/2/9": "2024-02-09", "20240209": "2024-02-09", "9 Feb 2024": "2024-02-09", "09-FEB-2024": "2024-02-09", "Friday, February 9th, 2024": "2024-02-09",
			"Sept. 9, 2024": "2024-09-09", "2024年2月9日": "2024-02-09", "2024-02-09T00:00:00Z": "2024-02-09", "2024-00-00": "2024-00-00 00:00:00.000000",
			"2023-02-29": notDate, "45000": notDate, "2024-02": notDate, "Feb 2024": notDate, "2024-02-09 x": notDate,
			"2024-02-09 00:00:01": "would lose its time of day in a date",
			"9-Feb-24":            "has a year of two digits; give --date-order dmy, mdy or ymd to read it as one from 1970 to 2069",
		}},
		{column(schema.SQLDate, 0, 0), Spelling{Reading: YearFirst, ShortYears: true}, map[string]string{"69/02/09": "2069-02-09", "70/02/09": "1970-02-09", "1/2/2024": notDate}},
		{column(schema.SQLDateTime, 0, 1), Spelling{Reading: MonthFirst}, map[string]string{
			"2/9/2024 12:05 AM": "2024-02-09 00:05:00", "2/9/2024, 1:05:06.500pm": "2024-02-09 13:05:06.5", "2024-02-09 01:02:03.45": rounded,
			"2024-02-09 24:00:00": notDate, "2024-02-09 23:59:60": notDate, "2024-02-09T01:02+01:00": "names a time zone; give --utc to store it in UTC",
		}},
		{column(schema.SQLDateTime, 0, 0), Spelling{UTC: true}, map[string]string{"2024-02-09T23:02:03-0130": "2024-02-10 00:32:03"}},
		{column(schema.SQLTime, 0, 0), Spelling{}, map[string]string{
			"-838:59:59": "-838:59:59", "839:00:00": outOfRange, "1:30 PM": "13:30:00", "0:00:00.5": rounded, "130": "is not a time",
		}},
	} {
		for text, want := range group.cases {
			field, err := group.column.Append(nil, []byte(text), group.how)
			got := string(field)
			if err != nil {
				got = err.Error()
			}
			if got != want {
				t.Errorf("%q as %s: got %q, want %q", text, group.column.Type, got, want)
			}
		}
	}
}

func TestClue(t *testing.T) {
	for kind, cases := range map[schema.SQLType]map[string]Reading{
		schema.SQLDouble: {
			"12": Any, "1 234": Any, "x.y": Any, "1.234": Ambiguous, "-1,234": Ambiguous, "(1.234)": Ambiguous,
			"0.234": DecimalPoint, "1234.567": DecimalPoint, "1,234,567": DecimalPoint, "1.5": DecimalPoint, "1,5": DecimalComma, "1 234,567": DecimalComma,
		},
		schema.SQLDate: {
			"2024-03-04": Any, "3 Apr 2024": Any, "03/03/2024": Any, "3/4/2024": Ambiguous, "03-4-2024": Ambiguous, "13/4/2024": DayFirst, "4/13/2024 1:00": MonthFirst,
		},
	} {
		for text, want := range cases {
			if got := (&Column{Type: kind}).Clue([]byte(text)); got != want {
				t.Errorf("%q: got reading %d, want %d", text, got, want)
			}
		}
	}
}

// A plain value skips Append, so Append must take it, and read it as the server will.
func TestPlainValuesNeedNoChecks(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"0", "1", "9", "12", "99", "128", "255", "2147483648", "1234567", ".857142857142858", "-", ".", ",", " ", "é", "\xe9", "\\", "\t", "2024-02-2", "2023-02-2", " 23:59:5", " 24:00:0"}
	for _, c := range []Column{
		{Type: schema.SQLTinyInt}, {Type: schema.SQLMediumInt, Unsigned: true}, {Type: schema.SQLInt}, {Type: schema.SQLBigInt}, {Type: schema.SQLDouble},
		{Type: schema.SQLDecimal, Precision: 5, Scale: 2}, {Type: schema.SQLDate}, {Type: schema.SQLDateTime}, {Type: schema.SQLVarchar, Length: 4},
	} {
		plain, taken := c.Plain(), 0
		for range 20_000 {
			var text []byte
			for range random.IntN(6) {
				text = append(text, pieces[random.IntN(len(pieces))]...)
			}
			if !plain.Takes(text, true) {
				continue
			}
			taken++
			field, err := c.Append(nil, text, Spelling{})
			same := bytes.Equal(field, text)
			if err == nil && c.IsNumber() {
				written, _ := new(big.Rat).SetString(string(text))
				checked, _ := new(big.Rat).SetString(string(field))
				same = written.Cmp(checked) == 0
			}
			if err != nil || !same {
				t.Fatalf("%q is plain as %s, but is checked into %q, %v", text, c.Type, field, err)
			}
		}
		if taken == 0 {
			t.Errorf("no value was plain as %s", c.Type)
		}
	}
}

// FuzzAppend checks that whatever is taken comes out in a spelling that is taken again.
func FuzzAppend(f *testing.F) {
	f.Add("1,234.50")
	f.Add("Feb 9, 2024 1:02:03.5 PM +01:00")
	f.Fuzz(func(t *testing.T, text string) {
		var guess Guess
		guess.Add([]byte(text))
		for _, kind := range []schema.SQLType{schema.SQLBigInt, schema.SQLDecimal, schema.SQLDateTime, schema.SQLTime, schema.SQLYear} {
			c := Column{Type: kind, Precision: 20}
			if kind != schema.SQLBigInt {
				c.Scale = 6
			}
			first, err := c.Append(nil, []byte(text), Spelling{Reading: c.Clue([]byte(text)), UTC: true})
			if err != nil {
				continue
			}
			if second, err := c.Append(nil, first, Spelling{}); err != nil || !bytes.Equal(first, second) {
				t.Errorf("%q as %s became %q, then %q, %v", text, kind, first, second, err)
			}
		}
	})
}
