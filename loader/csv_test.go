package loader

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/testdb"
	"github.com/sqimport/sqimport/loader/literal"
)

type option func(*request)

var (
	backslash option = func(r *request) { r.Format.Escape = '\\' }
	header    option = func(r *request) { r.Header = WithHeader }
	noHeader  option = func(r *request) { r.Header = NoHeader }
	update    option = func(r *request) { r.OnDuplicate = Update }
	ignore    option = func(r *request) { r.OnDuplicate = Ignore }
	dayFirst  option = func(r *request) { r.Dates = literal.DayFirst }
	dryRun    option = func(r *request) { r.DryRun = true }
)

const (
	idText   = "(id INT PRIMARY KEY, s TEXT)"
	idDate   = "(id INT, d DATE)"
	idAmount = "(id INT, n DECIMAL(10,3))"
	twoTexts = "(name TEXT, city TEXT)"
	hint     = " (if this line is a header, give --header; if a title, --skip-lines)"
	seeded   = "(id INT PRIMARY KEY, mail VARCHAR(9) UNIQUE, n INT) %s; INSERT INTO t VALUES (1, 'a', 0), (2, 'b', 0)"
)

// Each case wants the table's rows, or an error after which the table is as it was.
var csvCases = []struct {
	table, file string
	option      option
	want        string
}{
	// What other loaders get wrong.
	{"(id INT, n INT)", "1,\n", nil, "1|NULL"},
	{"(id INT, n INT)", "1,\n2,99999999999\n", nil, `f.csv, line 2: column n: "99999999999" is out of range for int`},
	{idText, "1,a\n1,b\n", nil, `f.csv, line 2: column id: "1" is a duplicate in key PRIMARY`},
	{idText, `1,"a\"b"`, backslash, `1|a"b`},
	{idText, `1,"C:\"`, nil, `1|C:\`},
	{"(id INT)", "1\n", nil, "1"},

	// Fields.
	{idText, "1,\n2,\\N\n3,\"\\N\"\n4,NULL\n5, a \n6,5\" nail\n7,o'b\t\\", nil, "1| / 2|NULL / 3|\\N / 4|NULL / 5| a  / 6|5\" nail / 7|o'b\t\\"},
	{idText, "1,\"a\r\nb\"\r\n2,\"c\rd\"\r3,\"\"\"\"\n1,x", nil, `f.csv, line 6: column id: "1" is a duplicate in key PRIMARY`},
	{idText, "1,\"a\r\nb\"\r2,c\r", nil, "1|a\r\nb / 2|c"},
	{idText, "1,a\n2,b,c\n", nil, `f.csv, line 2: 3 fields instead of 2, separated by commas, in "2,b,c"`},
	{idText, "1,a\n2,\"b\n3,c\n", nil, "f.csv, line 2: a quote is never closed"},
	{idText, "1,a\n2,\"b\"c\n", nil, `f.csv, line 2: a field goes on after its closing quote in "2,\"b\"c"; if quotes are escaped with a backslash, give --escaped-by '\'`},
	{idText, "1,a,\n2,b,\n", nil, "1|a / 2|b"},
	{idText, "1,-\n2,\"-\"", func(r *request) { r.NullString = new("-") }, "1|NULL / 2|-"},
	{idText, "", nil, ""},
	{"(id INT, s VARCHAR(2) NOT NULL)", "1,éé\n2,ab \n", nil, `f.csv, line 2: column s: "ab " is too long for varchar(2): it has 3 characters`},
	{"(id INT, s CHAR(2), u VARCHAR(2), v TINYTEXT) CHARSET utf8mb4", "1,😀é,😀😀,李\n", nil, "1|😀é|😀😀|李"},
	{"(id INT, n INT NOT NULL)", "1,1\n2,\n", nil, `f.csv, line 2: column n: "" stands for NULL, which the column does not allow`},
	{"(id INT, e ENUM('a','b'))", "1,a\n2,\n3,2\n", nil, `f.csv, line 3: column e: "2" is not a member of enum('a','b')`},
	{"(id INT, e ENUM('a','b'))", "1,a\n2,c\n", nil, `f.csv, line 2: column e: "c" is not a member of enum('a','b')`},
	{"(id INT, e ENUM('2','1'), j JSON)", "1,1,\n2,,null\n", nil, "1|1|NULL / 2|NULL|null"},
	{"(id INT, j JSON)", "1,[]\n2,{", nil, `f.csv, line 2: column j: "{" is not JSON`},
	{"(id INT, b BOOL, f BIT(1))", "1,TRUE,\n2,no,\n3,7,", nil, "1|1|NULL / 2|0|NULL / 3|7|NULL"},

	// Separators, encodings and headers.
	{idText, "1;a,b\n2;c\n", nil, "1|a,b / 2|c"},
	{idText, "1\ta|b\n", nil, "1|a|b"},
	{idText, "id, s\n1, \"a,b\"\n2,  c\n", nil, "1|a,b / 2| c"},
	{idText, "1, a\n2, b\n", nil, "1| a / 2| b"},
	{"(id INT, s TEXT, u TEXT)", "id, s, u\n1, a,\"b, c\"\n2,\"d\", e\n", nil, "1|a|b, c / 2|d|e"},
	{idText, "1§a\n", func(r *request) { r.Format.Field = "§" }, "1|a"},
	{twoTexts, "a,b;c\n", nil, "f.csv: the fields may be separated by commas or semicolons; say which with --fields-terminated-by"},
	{"(s TEXT)", "1;a\n2;b\n", noHeader, `f.csv, line 1: 2 fields instead of 1, separated by semicolons, in "1;a"`},
	{"(n DOUBLE)", "n\n1,5\n2\n", nil, "1.5 / 2"},
	{idText, "\xef\xbb\xbfid,s\n1,é", nil, "1|é"},
	{idText, "\xff\xfe1\x00,\x00\xe9\x00", nil, "1|é"},
	{idText, "1\x00,\x00\xe9\x00", nil, "f.csv, line 1 looks like UTF-16 with no byte-order mark; give --encoding utf-16le or utf-16be"},
	{idText, "1,a\n2,\xe9\n", nil, `f.csv, line 2: column s: "\xe9" is not UTF-8; name the file's encoding with --encoding, such as windows-1252`},
	{idText, "1,\xe9\n", func(r *request) { r.Encoding = charmap.Windows1252 }, "1|é"},
	{"(id INT, first_name TEXT, n INT DEFAULT 7)", "Sales, March\nID\n\n;\n First Name ;ID\nAda;1\n;\n", nil, "1|Ada|7"},
	{idText, "id,s,\n1,a,\n", nil, "1|a"},
	{idText, ",id,s\n0,1,a\n", nil, `f.csv, line 2: field 1, "0", has no column; name it in the header, or list the others with --columns`},
	{idText, "id,text\n1,a\n", nil, `f.csv, line 1: the header names "text", but table t has id, s; give --header to take the fields by position`},
	{idText, "id,text\n1,a\n", header, "1|a"},
	{idText, "Nr,Wert\n1,a\n", nil, `f.csv, line 1: column id: "Nr" is not a number` + hint},
	{idText, "s\na\n", nil, "f.csv: no field for id, which table t requires"},
	{idText, "id,s,S\n", nil, "f.csv, line 1: the header names column s twice"},
	{idText, "1,s\n2,id\n", nil, "1|s / 2|id"},
	{idText, "a,1\n", func(r *request) { r.Columns = []string{"S", "id"} }, "1|a"},
	{idText, "s,more,id\na,b,1\n", nil, `f.csv, line 1: the header names "more", but table t has id, s; list those with --columns to leave the rest out`},
	{idText, "s,more,id\na,b,1\n", func(r *request) { r.Columns = []string{"id", "s"} }, "1|a"},
	{twoTexts, "city,name\nOslo,Ada\n", nil, "Ada|Oslo"},
	{twoTexts, "name,city\n", noHeader, "name|city"},
	{twoTexts, "name,town\nAda,Oslo\n", nil, `f.csv, line 1: "name,town" may be a header or a row; say which with --header or --no-header`},
	{twoTexts, "Ada,Oslo\nname,city\n", nil, `f.csv, line 1: "Ada,Oslo" may be a title or a row, since line 2 looks like the header; say which with --skip-lines 1 or --no-header`},
	{twoTexts, "name,city\nAda,Oslo\nname,city\n", nil, "f.csv, line 3: the header appears again"},

	// Spellings.
	{idDate, "1,03/04/2024\n", nil, `f.csv, line 1: column d: "03/04/2024" may start with the day or the month; say which with --date-order dmy or mdy` + hint},
	{idDate, "1,03/04/2024\n2,3/4/24", dayFirst, "1|2024-04-03 / 2|2024-04-03"},
	{idDate, "1,03/04/2024\n2,04/13/2024\n", nil, "1|2024-03-04 / 2|2024-04-13"},
	{idDate, "1,03.04.2024\n", nil, "1|2024-04-03"},
	{idDate, "1,13/04/2024\n2,04/13/2024\n", nil, `f.csv, line 2: column d: "04/13/2024" is not written like "13/04/2024" on line 1; say which is right with --date-order dmy or mdy`},
	{"(a DATE, b DATE)", "03/04/2024,13/04/2024\n", nil, "2024-04-03|2024-04-13"},
	{idAmount, "1,1.234\n", nil, "1|1.234"},
	{idAmount, "1;1.234\n2;2,5\n", nil, "1|1234.000 / 2|2.500"},
	{idAmount, "1;2\n2;1,234\n", nil, `f.csv, line 2: column n: "1,234" may have decimals or a thousands separator; say which with --decimal-separator . or ,`},
	{idAmount, "1;1.5\n2;1.234\n3;2,5\n", nil, `f.csv, line 3: column n: "2,5" is not written like "1.5" on line 1; say which is right with --decimal-separator . or ,`},
	{"(d DATE, n DOUBLE)", "03/04/2024;1\n13/04/2024;1.5\n", func(r *request) { r.Numbers = literal.DecimalComma }, `f.csv, line 2: column n: "1.5" is not a number`},
	{idAmount, "1,1\n2,N/A", nil, `f.csv, line 2: column n: "N/A" is not a number; if it stands for NULL, give --null-non-string 'N/A'`},
	{idAmount, "1,1\n2,5 €", nil, `f.csv, line 2: column n: "5 €" is not a number; the column would lose the sign of its currency or unit, so remove that`},
	{idDate, "1,\n2,45365", nil, `f.csv, line 2: column d: "45365" is not a date; if it is a spreadsheet's count of days, format the cells as dates and save again`},
	{"(id INT, n INT)", "1,0\n2,00\n", func(r *request) { r.NullOther = new("0") }, "1|NULL / 2|0"},
	{"(id INT, y YEAR, s VARCHAR(2) CHARACTER SET latin1)", "1,0,é\n2,2155,€\n", nil, "1|0|é / 2|2155|€"},
	{"(id INT, n INT)", "1,\"1,234\"\n", nil, "1|1234"},
	{"(id INT, n INT)", "1,1\n2,1.234\n", nil, `f.csv, line 2: column n: "1.234" would be rounded in int; if it has a thousands separator, say so with --decimal-separator . or ,`},
	{"(id INT, ts TIMESTAMP NULL)", "1,2024-01-01T01:00:00+02:00\n", nil, "1|2023-12-31 23:00:00"},

	// The server's part.
	{"(id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES t (id))", "1,\n2,1\n3,9\n4,x\n", nil, "f.csv, line 3: column up: \"9\" is a foreign key that `t` lacks"},
	{"(id INT AUTO_INCREMENT PRIMARY KEY, s TEXT)", "0,a\n,b\n", nil, "0|a / 1|b"},
	{"(id INT, twice INT AS (2 * id))", "1\n2\n", nil, "1|2 / 2|4"},
	{idText + "; CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW IF NEW.id > 1 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no'; END IF", "1,a\n2,b", nil,
		"f.csv, line 2: the server refuses the row: no"},
	{idText, "1,a\n", dryRun, ""},
	{idText, "1,a\n1,b\n", dryRun, `f.csv, line 2: column id: "1" is a duplicate in key PRIMARY`},
	{seeded, "1,x,1\n3,c,1\n3,d,2\n", update, "1|x|1 / 2|b|0 / 3|d|2"},
	{seeded, "1,x,1\n3,b,1\n", update, `f.csv, line 2: column mail: "b" is a duplicate in a unique key, of a row with another id`},
	{seeded, "1,x,1\n3,c,1\n4,b,1\n", ignore, "1|a|0 / 2|b|0 / 3|c|1"},
	{seeded, "3,c,1\n4,b,1\n", nil, `f.csv, line 2: column mail: "b" is a duplicate in key mail`},
	{"(id INT PRIMARY KEY, e ENUM('a'))", "1,a\n1,a\n2,b\n", ignore, `f.csv, line 3: column e: "b" is not a member of enum('a')`},
	{"(id INT)", "1\n", update, "f.csv: --on-duplicate update needs the rows to hold a primary or unique key of t"},
}

func TestCSV(t *testing.T) {
	onBothPaths(t, func(t *testing.T, d *testdb.Database, _ bool) {
		for _, c := range csvCases {
			tables := []string{c.table}
			if c.table == seeded {
				tables = []string{fmt.Sprintf(seeded, ""), fmt.Sprintf(seeded, "ENGINE = MyISAM")}
			}
			for _, table := range tables {
				d.Exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t "+table)
				before := show(t, d, "SELECT * FROM t ORDER BY 1")
				write(t, "f.csv", c.file)
				r := newRequest()
				if c.option != nil {
					c.option(r)
				}
				_, err := r.run(t.Context(), t, d)
				got := show(t, d, "SELECT * FROM t ORDER BY 1")
				if err != nil {
					equal(t, "the table after "+err.Error(), got, before)
					got = strings.ReplaceAll(err.Error(), "int(11)", "int") // MariaDB's spelling
				}
				equal(t, fmt.Sprintf("%q into %s", c.file, table), got, c.want)
			}
		}
	})
}

// The servers word these refusals differently, so only the place is compared.
func TestRefusalsOfTheServer(t *testing.T) {
	onBothPaths(t, func(t *testing.T, d *testdb.Database, _ bool) {
		for _, c := range []struct{ table, bad, want string }{
			{"(id INT, v VARCHAR(9) CHARACTER SET latin1)", "李", `column v: "李" is refused by the server: `},
			{"(id INT, v VARCHAR(9) CHARACTER SET utf8mb3)", "😀", `column v: "😀" is refused by the server: `},
			{"(id INT, v TINYTEXT CHARACTER SET utf8mb4)", strings.Repeat("é", 200), `column v: "éé`},
			{"(id INT, v SET('a','b'))", `"a,c"`, `column v: "a,c" is not a member of set('a','b')`},
			{"(id INT, v TIMESTAMP NULL)", "1960-01-01", `column v: "1960-01-01" is refused by the server: `},
			{"(id INT, v POINT)", "x", ""},
			{"(id INT, v TEXT, n INT AS (JSON_LENGTH(v) + CAST(v AS SIGNED)) STORED)", "x", ""},
			{"(id INT, v INT CHECK (v > 0))", "0", "the server refuses the row: "},
			{"(id INT, v INT) PARTITION BY LIST (id) (PARTITION p VALUES IN (1))", "1", "the server refuses the row: "},
		} {
			d.Exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t "+c.table)
			write(t, "f.csv", "1,\\N\n2,"+c.bad+"\n1,\\N\n")
			if _, err := newRequest().run(t.Context(), t, d); !strings.HasPrefix(fmt.Sprint(err), "f.csv, line 2: "+c.want) {
				t.Errorf("%s into %s: %v", c.bad, c.table, err)
			}
			equal(t, "rows in "+c.table, show(t, d, "SELECT COUNT(*) FROM t"), "0")
		}
	})
}

func TestZeroDatesFollowTheServer(t *testing.T) {
	onBothPaths(t, func(t *testing.T, d *testdb.Database, _ bool) {
		mode := show(t, d, "SELECT @@GLOBAL.sql_mode")
		defer d.Exec(t, "SET GLOBAL sql_mode = '"+mode+"'")
		d.Exec(t, "CREATE TABLE t (d DATE, at DATETIME, ts TIMESTAMP NULL); SET GLOBAL sql_mode = 'NO_ZERO_DATE,NO_ZERO_IN_DATE'")
		for _, row := range []string{"0000-00-00,,", "2024-00-01,,", ",2024-01-00 01:02:03,", ",,0000-00-00"} {
			write(t, "f.csv", ",2024-01-01,\n"+row)
			if _, err := newRequest().run(t.Context(), t, d); !strings.HasPrefix(fmt.Sprint(err), "f.csv, line 2: column ") {
				t.Errorf("%s: %v", row, err)
			}
		}
		d.Exec(t, "SET GLOBAL sql_mode = ''")
		write(t, "f.csv", "0000-00-00,2024-01-00 01:02:03,0000-00-00\n2024-00-01,0000-00-00,\n")
		_, err := newRequest().run(t.Context(), t, d)
		check(t, err)
		equal(t, "rows", show(t, d, "SELECT * FROM t ORDER BY d"), "0000-00-00|2024-01-00 01:02:03|0000-00-00 00:00:00 / 2024-00-01|0000-00-00 00:00:00|NULL")
	})
}

// Each table has two keys that differ by as little as its type can tell.
func TestUpdateFindsOnlyItsOwnKey(t *testing.T) {
	d := newDatabase(t)
	for _, c := range []struct{ kind, other, own, field string }{
		{"BIGINT UNSIGNED", "18446744073709551614", "18446744073709551615", "18446744073709551615"},
		{"DECIMAL(40,1)", "123456789012345678901234567890.1", "123456789012345678901234567890.2", "123456789012345678901234567890.2"},
		{"FLOAT", "0.2", "0.1", "0.1"},
		{"BIT(9)", "0", "257", "257"},
		{"YEAR", "2000", "0", "0"},
		{"VARBINARY(3)", "'a'", "'A'", "A"},
		{"VARCHAR(3) CHARACTER SET latin1 COLLATE latin1_bin", "'e'", "'é'", "é"},
		{"ENUM('2', '1')", "'2'", "'1'", "1"},
		{"DATETIME(6)", "'2024-01-01'", "'2024-01-01 00:00:00.000001'", "2024-01-01 00:00:00.000001"},
		{"TIME(1)", "'-838:00:00'", "'-838:00:00.1'", "-838:00:00.1"},
	} {
		d.Exec(t, fmt.Sprintf("DROP TABLE IF EXISTS t; CREATE TABLE t (k %s, v INT); INSERT INTO t VALUES (%s, 1), (%s, 2)", c.kind, c.other, c.own))
		r := newRequest()
		r.Paths, r.Stdin, r.OnDuplicate, r.UpdateKey = []string{"-"}, strings.NewReader(c.field+",3"), UpdateOnly, []string{"k"}
		_, err := r.run(t.Context(), t, d)
		check(t, err)
		equal(t, c.kind, show(t, d, "SELECT v FROM t ORDER BY v"), "1 / 3")
	}
}

func TestUpdatesSentAheadKeepTheirPlaces(t *testing.T) {
	d := newDatabase(t)
	d.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT UNIQUE); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)")
	var rejects strings.Builder
	r := newRequest()
	r.Paths, r.Stdin, r.OnDuplicate, r.UpdateKey, r.Rejects = []string{"-"}, strings.NewReader("1,7\n2,7\n4,4\n3,x\n3,8\n3,9"), UpdateOnly, []string{"id"}, &rejects
	result, err := r.run(t.Context(), t, d)
	check(t, err)
	equal(t, "rows", fmt.Sprint(show(t, d, "SELECT * FROM t ORDER BY id"), "; ", result.Rows, result.Ignored), "1|7 / 2|2 / 3|9; 3 1")
	equal(t, "rejects", rejects.String(), `file,line,reason,row
standard input,2,"column v: ""7"" is a duplicate in key v","2,7"
standard input,4,"column v: ""x"" is not a number","3,x"
`)
}

func TestADeadlockUndoesUpdatesSentAfterIt(t *testing.T) {
	d := newDatabase(t)
	d.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0); CREATE TABLE weight (n INT)")
	other, err := d.DB.BeginTx(t.Context(), nil)
	check(t, err)
	// The server ends the transaction that has changed less.
	_, err = other.Exec("INSERT INTO weight VALUES (0)" + strings.Repeat(", (0)", 100) + "; UPDATE t SET v = 5 WHERE id = 2")
	check(t, err)
	closed := make(chan error)
	go func() {
		var err error
		for waiting := 0; waiting == 0 && err == nil; time.Sleep(time.Millisecond) {
			err = d.DB.QueryRow("SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'").Scan(new(string), &waiting)
		}
		_, updateErr := other.Exec("UPDATE t SET v = 5 WHERE id = 1")
		closed <- errors.Join(err, updateErr, other.Rollback())
	}()
	r := newRequest()
	r.Paths, r.Stdin, r.OnDuplicate, r.UpdateKey = []string{"-"}, strings.NewReader("1,1\n2,1\n3,1"), UpdateOnly, []string{"id"}
	_, err = r.run(t.Context(), t, d)
	check(t, <-closed)
	equal(t, "a deadlock", mysqldb.Is(err, 1213), true)
	equal(t, "rows", show(t, d, "SELECT v FROM t FOR UPDATE"), "0 / 0 / 0")
}

func TestInsertPrivilegeIsEnough(t *testing.T) {
	onBothPaths(t, func(t *testing.T, d *testdb.Database, localInfile bool) {
		d.Exec(t, "CREATE TABLE t "+idText)
		write(t, "f.csv", "1,a\n1,b\n2,c\n")
		r := newRequest()
		r.OnDuplicate = Ignore
		r.user, r.password = d.NewUser(t, "INSERT")
		result, err := r.run(t.Context(), t, d)
		check(t, err)
		equal(t, "through LOAD DATA", result.LoadData, localInfile)
		equal(t, "rows", show(t, d, "SELECT * FROM t"), "1|a / 2|c")
	})
}

func TestRejects(t *testing.T) {
	onBothPaths(t, func(t *testing.T, d *testdb.Database, _ bool) {
		for _, engine := range []string{"InnoDB", "MyISAM"} {
			d.Exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(3), FULLTEXT (s)) ENGINE = "+engine)
			write(t, "f.csv", "Report\n\nid,s\n1,a\n1,\"b\nc\"\n\nx,d\n2,e\n3\n4,f\n")
			var rejects strings.Builder
			r := newRequest()
			r.Rejects = &rejects
			result, err := r.run(t.Context(), t, d)
			check(t, err)
			equal(t, "rows", show(t, d, "SELECT * FROM t ORDER BY id"), "1|a / 2|e / 4|f")
			equal(t, "result", fmt.Sprint(result.Rows, result.Rejected, result.Notes),
				"3 3 [f.csv: separated by commas; header on line 3; skipped 1 title line above it; skipped 1 empty row]")
			equal(t, "rejects", rejects.String(), `file,line,reason,row
f.csv,5,"column id: ""1"" is a duplicate in key PRIMARY","1,""b
c"""
f.csv,8,"column id: ""x"" is not a number","x,d"
f.csv,10,"1 field instead of 2, separated by commas, in ""3""",3
`)
		}
	})
}

func TestRejectsCannotHideMixedSpellings(t *testing.T) {
	d := newDatabase(t)
	d.Exec(t, "CREATE TABLE t "+idDate)
	r := newRequest()
	r.Paths, r.Stdin, r.Rejects = []string{"-"}, strings.NewReader("1,03/04/2024\n2,13/04/2024\n3,04/13/2024\n"), io.Discard
	_, err := r.run(t.Context(), t, d)
	equal(t, "error", fmt.Sprint(err),
		`standard input, line 3: column d: "04/13/2024" is not written like "13/04/2024" on line 2; say which is right with --date-order dmy or mdy`)
}

func TestUpdateKeepsChildren(t *testing.T) {
	d := newDatabase(t)
	d.Exec(t, `CREATE TABLE t (id INT PRIMARY KEY, s TEXT); CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE);
		INSERT INTO t VALUES (1, 'old'); INSERT INTO child VALUES (1)`)
	r := newRequest()
	r.Paths, r.Stdin, r.OnDuplicate = []string{"-"}, strings.NewReader("1,new"), Update
	_, err := r.run(t.Context(), t, d)
	check(t, err)
	equal(t, "rows", show(t, d, "SELECT * FROM t JOIN child USING (id)"), "1|new")
}

// manyRows returns more rows than the first chunk holds.
func manyRows() string {
	var text strings.Builder
	for i := 1; i <= 12_000; i++ {
		fmt.Fprintf(&text, "%d,a\n", i)
	}
	return text.String()
}

func gzipped(t *testing.T, text string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, text)
	check(t, errors.Join(err, w.Close()))
	return b.String()
}

func TestLateFailureLoadsNothing(t *testing.T) {
	onBothPaths(t, func(t *testing.T, d *testdb.Database, _ bool) {
		d.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, s LONGTEXT)")
		rows := manyRows()
		packed := gzipped(t, rows)
		for file, want := range map[string]string{
			rows + "7,b\n": `f.csv, line 12001: column id: "7" is a duplicate in key PRIMARY`,
			rows + "0,\"" + strings.Repeat("x\n", 1<<20): "f.csv, line 12001: a field or row is longer than 1 MiB; look for an unclosed quote, or raise --max-row-size",
			packed[:len(packed)-4]:                       "unexpected EOF",
		} {
			write(t, "f.csv", file)
			r := newRequest()
			r.MaxRowSize = 1 << 20
			if _, err := r.run(t.Context(), t, d); !strings.HasSuffix(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %s", err, want)
			}
			equal(t, "rows after "+want, show(t, d, "SELECT COUNT(*) FROM t"), "0")
		}

		write(t, "f.csv", rows)
		ctx, cancel := context.WithCancel(t.Context())
		r := newRequest()
		r.Progress = func(_, _, _ int64) { cancel() }
		_, err := r.run(ctx, t, d)
		equal(t, "cancelled", errors.Is(err, context.Canceled), true)
		equal(t, "rows after a cancel", show(t, d, "SELECT COUNT(*) FROM t FOR UPDATE"), "0")
	})
}

func TestSeveralFilesAreNumberedWithoutGaps(t *testing.T) {
	onBothPaths(t, func(t *testing.T, d *testdb.Database, _ bool) {
		d.Exec(t, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT, s TEXT)")
		write(t, "a.csv", "s;n\nx;5\ny;6\n")
		write(t, "b.csv.gz", gzipped(t, "n,s\n"+manyRows()))
		r := newRequest()
		var err error
		r.Paths, err = Expand([]string{"*.csv*"})
		check(t, err)
		_, err = r.run(t.Context(), t, d)
		check(t, err)
		equal(t, "rows", show(t, d, "SELECT COUNT(*), MAX(id), MIN(IF(s = 'y', n, NULL)) FROM t"), "12002|12002|6")
	})
}

func TestRowLargerThanAPacket(t *testing.T) {
	onBothPaths(t, func(t *testing.T, d *testdb.Database, localInfile bool) {
		d.Exec(t, "CREATE TABLE t (id INT, s LONGTEXT)")
		write(t, "f.csv", "1,a\n2,"+strings.Repeat("x", 5<<20))
		_, err := newRequest().run(t.Context(), t, d)
		want := "f.csv, line 2: the row is larger than the server's max_allowed_packet 0"
		if localInfile {
			want = "<nil> 5242881"
		}
		equal(t, "outcome", fmt.Sprint(err)+" "+show(t, d, "SELECT COALESCE(SUM(LENGTH(s)), 0) FROM t"), want)
	})
}

func TestCreate(t *testing.T) {
	onBothPaths(t, func(t *testing.T, d *testdb.Database, _ bool) {
		for _, c := range []struct{ file, want string }{
			{"id,zip,big,price,ratio,day,at,ok,ip,none\n1,00123,12345678901234567890,1.50,1.5e-9,13/04/2024,2024-01-02 03:04:05.5,true,192.168.100.200,\n,7,1,-200,2,01/02/2024,,FALSE,,",
				"`id` int, `zip` varchar(255), `big` decimal(20,0), `price` decimal(5,2), `ratio` double, `day` date, `at` datetime(6), `ok` tinyint(1), `ip` varchar(255), `none` varchar(255): " +
					"1|00123|12345678901234567890|1.50|1.5e-09|2024-04-13|2024-01-02 03:04:05.500000|1|192.168.100.200| / NULL|7|1|-200.00|2|2024-02-01|NULL|0||"},
			{"Prices;\n\nItem`s;Net  price\nnail;1.234,5\n", "`Item``s` varchar(255), `Net price` decimal(5,1): nail|1234.5"},
			{"1,a\n2,b\n", "`column1` int, `column2` varchar(255): 1|a / 2|b"},
			{"name,2024\n1,5\n", `f.csv, line 1: "name,2024" may be a header or a row; say which with --header or --no-header`},
			{"Who,What\nname,n\nAda,5\n", `f.csv, line 2: "name,n" may be a row or the header; give --header if it is a row, or else --skip-lines 1`},
			{"a,b\n1,2\n3,4\n5\n", `f.csv, line 4: 1 field instead of 2, separated by commas, in "5"`},
		} {
			d.Exec(t, "DROP TABLE IF EXISTS t")
			write(t, "f.csv", c.file)
			r := newRequest()
			r.Create = true
			result, err := r.run(t.Context(), t, d)
			if err != nil {
				equal(t, c.file, err.Error(), c.want)
				equal(t, "tables left", show(t, d, "SHOW TABLES"), "")
				continue
			}
			lines := strings.Split(result.Created, "\n")
			equal(t, c.file, strings.Join(strings.Fields(strings.Join(lines[1:len(lines)-1], "")), " ")+": "+show(t, d, "SELECT * FROM t"), c.want)
		}
	})
}

// TestRandomRows compares a load with the same values inserted as the driver's parameters.
func TestRandomRows(t *testing.T) {
	onBothPaths(t, func(t *testing.T, d *testdb.Database, localInfile bool) {
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		d.Exec(t, `CREATE TABLE t (id INT PRIMARY KEY, n BIGINT UNSIGNED, amount DECIMAL(30,5), x DOUBLE, f FLOAT, at DATETIME(6), span TIME(3),
			s TEXT, b VARBINARY(99), bits BIT(64)); CREATE TABLE want LIKE t`)
		for range 8 {
			d.Exec(t, "DELETE FROM t; DELETE FROM want")
			delimiter, end := pick(",", ";", "\t", "|"), pick("\n", "\r\n", "\r")
			var file string
			for id := range 40 {
				text := ""
				for range random.IntN(8) {
					text += pick(",", ";", "\t", "|", "\n", "\r", `"`, `'`, `\`, `\N`, "\x00", "\x1a", " ", "é", "😀", "NULL")
				}
				values := []any{id, random.Uint64(), fmt.Sprintf("%d.%05d", random.Int64()-1<<62, random.IntN(1e5)),
					math.Ldexp(random.NormFloat64(), random.IntN(2000)-1000), float32(math.Ldexp(random.NormFloat64(), random.IntN(200)-100)),
					time.UnixMicro(random.Int64N(1 << 57)).UTC().Format("2006-01-02 15:04:05.000000"),
					fmt.Sprintf("%s%d:%02d:59.%03d", pick("", "-"), random.IntN(838), random.IntN(60), random.IntN(1000)),
					text, []byte(text + "\xff"), random.Uint64()}
				values[1+random.IntN(len(values)-1)] = nil
				_, err := d.DB.Exec("INSERT INTO want VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values...)
				check(t, err)
				fields := make([]string, len(values))
				for i, v := range values {
					switch v.(type) {
					case nil:
						fields[i] = `\N`
					case string, []byte:
						fields[i] = `"` + strings.ReplaceAll(fmt.Sprintf("%s", v), `"`, `""`) + `"`
					default:
						fields[i] = fmt.Sprint(v)
					}
				}
				file += strings.Join(fields, delimiter) + end
			}
			write(t, "f.csv", file)
			result, err := newRequest().run(t.Context(), t, d)
			check(t, err)
			equal(t, "through LOAD DATA", result.LoadData, localInfile)
			equal(t, "rows", show(t, d, "SELECT *, f + 0e0 FROM t ORDER BY id"), show(t, d, "SELECT *, f + 0e0 FROM want ORDER BY id"))
		}
	})
}
