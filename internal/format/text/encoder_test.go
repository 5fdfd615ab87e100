package text

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/schema"
)

// sqoop returns Sqoop's default dialect with some changes, each a flag's letter and its value.
func sqoop(changes ...string) schema.Dialect {
	d := schema.Dialect{Field: ",", Line: "\n", NullString: "null", NullOther: "null", HexBinary: true}
	for _, change := range changes {
		switch text := change[2:]; change[:2] {
		case "f=":
			d.Field = text
		case "l=":
			d.Line = text
		case "e=":
			d.Escape = text
		case "q=", "Q=":
			d.Enclose, d.EncloseAll = text, change[0] == 'Q'
		case "n=":
			d.NullString, d.NullOther = text, text
		case "s=":
			d.NullString = text
		case "r=":
			d.ReplaceDelims, d.Replacement = true, text
		}
	}
	return d
}

var oneString = []schema.Column{bt.Imported("v", schema.SQLVarchar)}

func encode(columns []schema.Column, d schema.Dialect, values ...string) string {
	var file strings.Builder
	e, err := NewEncoder(&file, columns, d)
	if err == nil {
		err = bt.Encode(e, bt.Of(columns, values...))
	}
	if err != nil {
		return "error: " + err.Error()
	}
	if e.Unreadable() != nil {
		return fmt.Sprintf("%s%d escaped; %v", &file, e.Escaped(), e.Unreadable())
	}
	return fmt.Sprintf("%s%d escaped", &file, e.Escaped())
}

func TestAwkwardStrings(t *testing.T) {
	awkward := []string{"a,b", `say "hi"`, "it's", "l1\nl2", "cr\r", `ends\`, "", bt.Null, "null", `\N`, "c\x01a"}
	for _, c := range []struct {
		dialect schema.Dialect
		want    string // with ¶ for the end of a row
	}{
		{schema.ImportDialect(), `a\,b¶say "hi"¶it's¶l1\nl2¶cr\r¶ends\\¶¶null¶n\ull¶\\N¶c␁a¶6 escaped`},
		{sqoop(`e=\`, `n=\N`), `a\,b¶say "hi"¶it's¶l1\¶l2¶cr␍¶ends\\¶¶\N¶null¶\\N¶c␁a¶4 escaped; ` +
			`column v holds a line break, and Hive ends the row there even after "\\"`},
		{sqoop(`e=\`, `Q="`), `"a,b"¶"say \"hi\""¶"it's"¶"l1¶l2"¶"cr␍"¶"ends\\"¶""¶"null"¶"n\ull"¶"\\N"¶"c␁a"¶4 escaped`},
		{sqoop(`e=\`, `q='`), `'a,b'¶say "hi"¶it\'s¶'l1¶l2'¶'cr␍'¶ends\\¶¶null¶'null'¶\\N¶c␁a¶3 escaped`},
		{sqoop(`e="`, `q="`), `"a,b"¶"say ""hi"""¶it's¶"l1¶l2"¶"cr␍"¶ends\¶¶null¶"null"¶\N¶c␁a¶1 escaped`},
		{sqoop(`q="`), `"a,b"¶say "hi"¶it's¶"l1¶l2"¶"cr␍"¶ends\¶¶null¶"null"¶\N¶c␁a¶0 escaped`},
		{sqoop("f=\x01", "r=_", "n="), `a,b¶say "hi"¶it's¶l1_l2¶cr_¶ends\¶¶¶null¶\N¶c_a¶0 escaped`},
	} {
		got := strings.NewReplacer("\n", "¶", "\r", "␍", "\x01", "␁").Replace(encode(oneString, c.dialect, awkward...))
		if got != c.want {
			t.Errorf("%+v\n got %s\nwant %s", c.dialect, got, c.want)
		}
	}
}

func TestValuesThatClashWithTheDialect(t *testing.T) {
	const (
		escapeIt = `; add --escaped-by '\', choose other delimiters, or use --as-parquetfile`
		remarkIt = " is the same as the NULL marker; choose another with --null-string and --null-non-string"
	)
	for _, c := range []struct {
		column      schema.Column
		dialect     schema.Dialect
		value, want string
	}{
		{oneString[0], sqoop(), "a,b", `error: column v: the value "a,b" holds ",", which would break its row` + escapeIt},
		{oneString[0], sqoop(), "a\r", `error: column v: the value "a\r" holds "\r", which would break its row` + escapeIt},
		{oneString[0], sqoop("l=;"), "a\r\n", "a\r\n;0 escaped"},
		{oneString[0], sqoop("r=,"), "a\n", `error: column v: the value "a," holds ",", which would break its row` + escapeIt},
		{oneString[0], sqoop(), "null", `error: column v: the value "null"` + remarkIt},
		{oneString[0], sqoop(`e=\`, "n=nr"), "nr", `error: column v: the value "nr"` + remarkIt},
		{oneString[0], sqoop(`Q="`), "null", `error: column v: the value "null"` + remarkIt},
		{oneString[0], sqoop(`Q="`), `a"`, `error: column v: the value "a\"" holds the enclosing character "\"", which would break its row` + escapeIt},
		{oneString[0], sqoop(), "\ufeffa", `error: column v: the value "\ufeffa" starts the file with U+FEFF, which readers drop` + escapeIt},
		{oneString[0], schema.ImportDialect(), "\ufeffa", "\\\ufeffa\n1 escaped"},
		{bt.Imported("n", schema.SQLInt), sqoop("n=0"), "0", `error: column n: the value "0"` + remarkIt},
		{bt.Imported("b", schema.SQLBlob), sqoop("f= ", `e=\`), "\xde\xad", "de\\ ad\n1 escaped"},
		{bt.Imported("d", schema.SQLDateTime), sqoop("f=.", `e=\`), "2024-01-01 00:00:00",
			"2024-01-01 00:00:00\\.0\n1 escaped; column d holds an escaped timestamp, and Hive removes escapes only from strings"},
		{bt.Column("d", schema.Of(schema.Timestamp)), schema.HiveDialect(), "2024-01-01 00:00:00", "2024-01-01 00:00:00\n0 escaped"},
		{bt.Column("b", schema.Of(schema.Binary)), schema.HiveDialect(), "\xde\xad", "3q0=\n0 escaped"},
	} {
		if got := encode([]schema.Column{c.column}, c.dialect, c.value); got != c.want {
			t.Errorf("%q in %+v\n got %s\nwant %s", c.value, c.dialect, got, c.want)
		}
	}
}

func TestCheckAndDeclare(t *testing.T) {
	columns := []schema.Column{bt.Imported("v", schema.SQLVarchar), bt.Imported("n", schema.SQLInt), bt.Imported("b", schema.SQLBlob)}
	for _, c := range []struct {
		dialect schema.Dialect
		columns []schema.Column
		want    string
	}{
		{sqoop(`e=\`), columns, "struct<v:string,n:int,b:string> null"},
		{sqoop(`s=\N`), columns[:2], `struct<v:string,n:int> \N`},
		{sqoop(`s=\N`), columns[1:], "struct<n:int,b:string> null"},
		{sqoop(`s=\N`), columns, `NULL is "\\N" in some columns and "null" in others, and a Hive table has one marker`},
		{sqoop(`s=0`), columns[:2], `NULL is "0" in some columns and "null" in others, and a Hive table has one marker`},
		{sqoop(`q="`), columns, `fields are enclosed in "\"", which Hive's delimited text cannot declare`},
		{sqoop("l=;"), columns, `lines end in ";", and Hive reads only lines that end in a line feed`},
		{sqoop("f=§"), columns, `"§" cannot be a delimiter or an escape character in Hive`},
		{sqoop("f=1"), columns, `"1" cannot be a delimiter or an escape character in Hive`},
		{sqoop("f="), columns, "text needs a field delimiter and a line delimiter"},
		{sqoop("f=||"), columns, `the field delimiter "||" is not one character`},
		{sqoop("e=,"), columns, `the field delimiter and the escape character are both ","`},
		{sqoop("n=a,b"), columns, `the NULL marker "a,b" holds the field delimiter; choose another marker`},
		{sqoop(`n=\`, `e=\`), columns, `the NULL marker "\\" ends in the escape character; choose another marker`},
	} {
		declared, d, err := Declare(c.columns, c.dialect)
		got := fmt.Sprint(schema.StructOf(declared...), " ", d.NullString)
		if err = cmp.Or(Check(c.dialect), err); err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v\n got %s\nwant %s", c.dialect, got, c.want)
		}
	}
}
