package json

import (
	stdjson "encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

func TestDecode(t *testing.T) {
	integer, text := schema.Of(schema.Int), schema.Of(schema.String)
	columns := []schema.Column{
		bt.Column("n", integer), bt.Column("s", text),
		bt.Column("user", schema.StructOf(bt.Column("ids", schema.ArrayOf(integer)), bt.Column("m", schema.MapOf(integer, text)))),
	}
	for _, c := range [][2]string{
		{` { "S" : "a\"\u00e9\ud83d\ude00\ud83d\/" , "other":[{"x":"}"},1e5], "N":-1 } `, `-1 "a\"é😀?/" NULL`},
		{`{"n":"12","s":{"k": [12.50]},"user":{"ids":[1,null],"m":{"1":"a","1":"b","2":null}}}`, `12 "{\"k\": [12.50]}" {[1,NULL],[1:"a",2:NULL]}`},
		{`{"n":1,"n":2,"user":{"ids":[1]},"user":{}}`, "2 NULL {NULL,NULL}"},
		{`{"n":true,"s":null,"user":[1]}`, "NULL NULL NULL\n2 malformed"},
		{"\n{}", "NULL NULL NULL\nNULL NULL NULL\n1 malformed"},
		{"{}\n" + `{"user":{"ids":[1,}}`, "error: line 2: invalid JSON at byte 19: expected a value"},
		{`{"s":"a`, "error: line 1: invalid JSON at byte 7: expected a closing quote"},
		{`{"s":"\x"}`, "error: line 1: invalid JSON at byte 7: expected a valid escape"},
		{`{"n":1} x`, "error: line 1: invalid JSON at byte 9: expected the end of the line"},
		{`[1]`, "error: line 1: invalid JSON at byte 1: expected an object"},
		{`{"x":` + strings.Repeat("[", 1e6), "error: line 1: invalid JSON at byte 1005: expected no more than 1000 levels of nesting"},
	} {
		decode := func(file string, layout schema.Layout) string {
			return bt.Outcome(NewDecoder(&format.Lines{R: strings.NewReader(file)}, columns, layout, nil), nil, columns)
		}
		if got := decode(c[0], schema.Layout{}); got != c[1] {
			t.Errorf("%.80s\n got %s\nwant %s", c[0], got, c[1])
		}
		got := decode(c[0]+"\n"+`{"user":{"ids":[5]}}`, schema.Layout{IgnoreMalformed: true})
		if strings.HasPrefix(c[1], "error") && !strings.HasSuffix(got, "NULL NULL NULL\nNULL NULL {[5],NULL}\n1 malformed") {
			t.Errorf("%.80s, when ignored, gave %s", c[0], got)
		}
	}
}

func TestEncode(t *testing.T) {
	var out strings.Builder
	columns := []schema.Column{bt.Imported(`a"`, schema.SQLText), bt.Imported("d", schema.SQLDouble)}
	err := bt.Encode(NewEncoder(&out, columns), bt.Of(columns, "é\n\x01\\", "1e7", bt.Null, "NaN"))
	if want := `{"a\"":"é\n\u0001\\","d":1.0E7}` + "\n" + `{"a\"":null,"d":"NaN"}` + "\n"; out.String() != want || err != nil {
		t.Errorf("got %s (%v)", &out, err)
	}
	columns = bt.HiveColumns()
	if err := bt.Encode(NewEncoder(&out, columns), bt.Random(rand.New(rand.NewPCG(1, 2)), columns, 300, 0)); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(out.String()) {
		if !stdjson.Valid([]byte(line)) {
			t.Fatalf("the standard library refuses %s", line)
		}
	}
}
