package text

import (
	"cmp"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sqimport/sqimport/internal/batch"
	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

var (
	number, str = schema.Of(schema.Int), schema.Of(schema.String)
	imported    = []schema.Column{bt.Imported("id", schema.SQLInt), bt.Imported("v", schema.SQLVarchar), bt.Imported("b", schema.SQLBlob)}
	declared    = []schema.Column{bt.Column("v", str), bt.Column("n", schema.Of(schema.TinyInt))}
	nested      = []schema.Column{
		bt.Column("a", schema.ArrayOf(number)), bt.Column("m", schema.MapOf(str, schema.ArrayOf(str))),
		bt.Column("s", schema.StructOf(bt.Column("x", number), bt.Column("y", str))),
	}
	nestedDialect = schema.Dialect{Field: ",", Line: "\n", Collection: ";", MapKey: ":", Escape: `\`, NullString: `\N`, NullOther: `\N`}
)

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		columns    []schema.Column
		dialect    schema.Dialect
		file, want string
	}{
		// Imported columns are read exactly or not at all.
		{imported, sqoop(), "1,a\\\r,de ad\nnull,null,null", "1 \"a\\\\\\r\" \"ޭ\"\nNULL NULL NULL"},
		{imported, sqoop(), "1,a\n2,b\n", "1 \"a\" NULL\n2 \"b\" NULL"},
		{imported, sqoop(), "1,a,\n2,b\n", "error: line 2: the row does not have 3 fields; a value may hold a delimiter"},
		{imported, sqoop(), "1,x,y,00\n", "error: line 1: the row does not have 3 fields; a value may hold a delimiter"},
		{imported, sqoop(), "1.5,a,\n", `error: line 1: column id: "1.5" is not a valid int`},
		{imported, sqoop(`e=\`, `n=\N`), "\\\\N,a\\\nn\\n,\\N\n", `NULL "a\nnn" NULL`},
		{imported, sqoop(`Q="`), "\"1\",\"a\n", "error: line 2: the file ends inside a value"},
		// Declared ones are read as Hive does.
		{declared, sqoop(), "\ufeffa,1.9,surplus\r\nb,128\rc\n\n\xff,null", "\"a\" 1\n\"b\" NULL\n\"c\" NULL\n\"\" NULL\n\"\ufffd\" NULL\n3 malformed"},
		{declared, sqoop(`e=\`), "a\\,\\nb,\\1\nn\\ull\nends\\\n", "\"a,\\nb\" NULL\n\"null\" NULL\n\"ends\\\\\" NULL\n3 malformed"},
		{[]schema.Column{bt.Column("v", schema.Type{Kind: schema.Varchar, Length: 2}), bt.Column("d", schema.DecimalOf(3, 1))},
			sqoop(), "é中a,1.25\n", `"é中" 1.3`},
		{[]schema.Column{bt.Column("t", schema.Of(schema.Timestamp))}, sqoop(), "2024-01-01 00:00:00.000000001\n",
			`error: line 1: column t: "2024-01-01 00:00:00.000000001": timestamps hold no digits past the microsecond`},
		{nested, nestedDialect, "1;\\N;x,k:a\x04b;k:c;\\N:d;l\\:;m:,7\n,,\n\\N,\\N,\\N\n",
			"[1,NULL,NULL] [\"k\":[\"a\",\"b\"],\"l:\":NULL,\"m\":[]] {7,NULL}\n[] [] {NULL,NULL}\nNULL NULL NULL\n2 malformed"},
	} {
		for _, r := range []io.Reader{strings.NewReader(c.file), iotest.OneByteReader(strings.NewReader(c.file))} {
			d, err := NewDecoder(&format.Lines{R: r}, c.columns, c.dialect, nil)
			if got := bt.Outcome(d, err, c.columns); got != c.want {
				t.Errorf("%q\n got %s\nwant %s", c.file, got, c.want)
			}
		}
	}
}

func TestNestedValuesAreWrittenAsTheyAreRead(t *testing.T) {
	const file = "1;\\N,k:a\x04b\\;;l\\::\\N,7;\\,\n,,\\N;\n\\N,\\N,\\N\n"
	var out strings.Builder
	b := batch.New(nested)
	d, _ := NewDecoder(&format.Lines{R: strings.NewReader(file)}, nested, nestedDialect, nil)
	e, _ := NewEncoder(&out, nested, nestedDialect)
	if err := cmp.Or(d.Read(b), bt.Encode(e, b)); err != nil || out.String() != file {
		t.Errorf("got %q (%v), want %q", &out, err, file)
	}
}

func TestHeaderFooterAndWantedColumns(t *testing.T) {
	lines := &format.Lines{R: strings.NewReader("v,n\na,1\nb,x\ntotal,2\n"), SkipFirst: 1, SkipLast: 1}
	d, err := NewDecoder(lines, declared, sqoop(), []bool{true, false})
	if got := bt.Outcome(d, err, declared); got != "\"a\" _\n\"b\" _" {
		t.Errorf("got %s", got)
	}
}
