package opencsv

import (
	"fmt"
	"strings"
	"testing"

	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

var columns = []schema.Column{bt.Column("a", schema.Of(schema.String)), bt.Column("b", schema.Of(schema.String))}

func decode(file string, dialect schema.Dialect) string {
	d, err := NewDecoder(&format.Lines{R: strings.NewReader(file)}, dialect, nil)
	return bt.Outcome(d, err, columns)
}

func TestDecode(t *testing.T) {
	for file, want := range map[string]string{
		`a,"b,c",surplus`:  `"a" "b,c"`,
		`"x ""y""","\"\\"`: `"x \"y\"" "\"\\"`,
		`"",`:              `"" ""`,
		`a\b,  "c"`:        `"ab" "c"`,
		`abc"d"e,f`:        `"abc\"d\"e" "f"`,
		`a,"open`:          "\"a\" NULL\n1 malformed",
		"\na":              "NULL NULL\n\"a\" NULL\n3 malformed",
	} {
		if got := decode(file, schema.Dialect{}); got != want {
			t.Errorf("%s\n got %s\nwant %s", file, got, want)
		}
	}
}

func TestEncode(t *testing.T) {
	for want, dialect := range map[string]schema.Dialect{
		`"""it's"", a\\b",` + "\n": {},
		`'"it\'s", a\\b'|` + "\n":  {Field: "|", Enclose: "'", Escape: `\`},
	} {
		var out strings.Builder
		e, _ := NewEncoder(&out, columns, dialect)
		if err := bt.Encode(e, bt.Of(columns, `"it's", a\b`, bt.Null)); err != nil || out.String() != want {
			t.Errorf("got %s (%v), want %s", &out, err, want)
		}
		if got := decode(want, dialect); got != `"\"it's\", a\\b" ""` {
			t.Errorf("%s came back as %s", want, got)
		}
		err := e.Write(bt.Of(columns, "", "x\n"))
		if fmt.Sprint(err) != `column b: the value "x\n" holds a line break, which would break its row; store the table as Parquet` {
			t.Errorf("got %v", err)
		}
	}
}
