package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// TestImportRows gives the right result for inputs on which Sqoop, or another tool, lost or changed data.
func TestImportRows(t *testing.T) {
	const cut = " --split-limit 1" // really splits a tiny table
	for _, c := range []struct {
		name, sql, flags string
		more             []string
		want             []string
		ddl, says        string
		parts            int // the least number
	}{
		{name: "columns keep table order", sql: "(z INT PRIMARY KEY, m INT, a INT); INSERT INTO t VALUES (1,2,3)", want: []string{"1,2,3"}},
		{name: "NULL in the split column", sql: "(id INT PRIMARY KEY, k INT); INSERT INTO t VALUES (1,1),(2,NULL),(3,9)",
			flags: "--split-by k" + cut, want: []string{"1,1", "2,null", "3,9"}, parts: 2},
		{name: "DOUBLE split column", sql: "(id INT PRIMARY KEY, k DOUBLE); INSERT INTO t VALUES (1,0),(2,3.5),(3,4)",
			flags: "--split-by k" + cut, want: []string{"1,0.0", "2,3.5", "3,4.0"}, parts: 2},
		{name: "text key that ignores case", sql: "(k VARCHAR(4) COLLATE utf8mb4_general_ci PRIMARY KEY); INSERT INTO t VALUES ('0'),('a'),('B'),('c'),('é'),('Z')",
			flags: cut, want: []string{"0", "a", "B", "c", "é", "Z"}, parts: 3},
		{name: "quote and backslash in a text key", sql: `(k VARCHAR(9) PRIMARY KEY); INSERT INTO t VALUES ('a\\z'),('o''b'),('p\\q'),('z')`,
			flags: cut, want: []string{`a\\z`, "o'b", `p\\q`, "z"}, parts: 4},
		{name: "unsigned key past the signed range", sql: "(id BIGINT UNSIGNED PRIMARY KEY); INSERT INTO t VALUES (1),(9223372036854775808),(18446744073709551615)",
			flags: cut, want: []string{"1", "9223372036854775808", "18446744073709551615"}, ddl: "`id` DECIMAL(20,0)", parts: 2},
		{name: "zero date as the least split value", sql: "(id INT PRIMARY KEY, k DATE NOT NULL); INSERT INTO t VALUES (1,'0000-00-00'),(2,'2024-01-01')",
			flags: "--split-by k" + cut, want: []string{"1,null", "2,2024-01-01"}},
		{name: "OR beside $CONDITIONS", sql: "(id INT PRIMARY KEY); INSERT INTO t VALUES (1),(5),(10),(11)", flags: "--split-by id" + cut,
			more: []string{"--query", "SELECT id FROM t WHERE id=1 OR id=10 AND $CONDITIONS"}, want: []string{"1", "10"}},
		{name: "delimiters and line ends in values", sql: `(id INT, s TEXT); INSERT INTO t VALUES (1,'a,b'),(2,'x\ny\r'),(3,CONCAT('a',CHAR(1),'b'))`,
			want: []string{`1,a\,b`, `2,x\ny\r`, "3,a\x01b"}, ddl: `ESCAPED BY '\\'`, says: "2 values escaped"},
		{name: "--direct keeps newlines and NULL markers", sql: `(s TEXT, u TEXT); INSERT INTO t VALUES ('line1\nline2', NULL)`,
			flags: "--direct --null-string NA --null-non-string NA", want: []string{`line1\nline2,NA`}, says: "--direct changes nothing"},
		{name: "quote as its own escape", sql: `(s TEXT); INSERT INTO t VALUES ('say "hi"')`, flags: `--enclosed-by " --escaped-by "`,
			want: []string{`"say ""hi"""`}, says: "no DDL is written"},
		{name: "strings that look like NULL", sql: `(id INT, s TEXT); INSERT INTO t VALUES (1,NULL),(2,'null'),(3,'\\N'),(4,'')`,
			want: []string{"1,null", `2,n\ull`, `3,\\N`, "4,"}, ddl: "'serialization.null.format'='null'"},
		{name: `\N under Sqoop's escaping`, sql: `(id INT, s TEXT); INSERT INTO t VALUES (1,NULL),(2,'\\N')`,
			flags: `--null-string \\N --null-non-string \N --escaped-by \`, want: []string{`1,\N`, `2,\\N`}},
		{name: "TINYINT(1) beyond 0 and 1", sql: "(a TINYINT(1), b BIT(1), c BOOLEAN); INSERT INTO t VALUES (7,1,1),(-1,0,0),(127,NULL,NULL)",
			want: []string{"7,true,true", "-1,false,false", "127,null,null"}, ddl: "`a` TINYINT,\n  `b` BOOLEAN,\n  `c` BOOLEAN", says: "widened to TINYINT"},
		{name: "BIT(n)", sql: "(a BIT(8), b BIT(64)); INSERT INTO t VALUES (2,256),(48,18446744073709551615)",
			want: []string{"2,256", "48,18446744073709551615"}, ddl: "`a` SMALLINT,\n  `b` DECIMAL(20,0)"},
		{name: "every digit of a FLOAT", sql: "(f FLOAT); INSERT INTO t VALUES (16777216),(1234567),(1.234567)", want: []string{"1.6777216E7", "1234567.0", "1.234567"}},
		{name: "zero dates", sql: "(d DATE, dt DATETIME, ts TIMESTAMP NULL, ms TIMESTAMP(3) NULL); INSERT INTO t VALUES (0,0,0,0),(NULL,'2024-01-02 03:04:05',NULL,NULL)",
			want: []string{"null,null,null,null", "null,2024-01-02 03:04:05.0,null,null"}, ddl: "`d` DATE", says: "4 zero dates"},
		{name: "dates that no calendar has", sql: "(a DATE, b DATE, c DATE, dt DATETIME(2), fine DATE); INSERT INTO t VALUES " +
			"('2024-00-00','2001-01-01','2001-01-01','2024-05-00 01:02:03.5','0001-01-01'),('2001-01-01','2023-02-31','1582-10-10',0,'1582-10-15')",
			want: []string{"2024-00-00,2001-01-01,2001-01-01,2024-05-00 01:02:03.50,0001-01-01", "2001-01-01,2023-02-31,1582-10-10,null,1582-10-15"},
			ddl:  "`a` STRING,\n  `b` STRING,\n  `c` STRING,\n  `dt` STRING,\n  `fine` DATE"},
		{name: "TIME outside one day", sql: "(a TIME(6), b TIME); INSERT INTO t VALUES ('12:00:00.123456','24:00:00'),('-00:00:00.5','-838:59:59'),(0,0)",
			want: []string{"12:00:00.123456,24:00:00", "-00:00:00.500000,-838:59:59", "00:00:00.000000,00:00:00"}},
		{name: "YEAR", sql: "(y YEAR); INSERT INTO t VALUES (1901),(0)", want: []string{"1901", "0"}, ddl: "`y` SMALLINT"},
		{name: "types wide enough for Hive", sql: "(a TINYINT UNSIGNED, b DECIMAL(20,2), c DECIMAL(65,30)); INSERT INTO t VALUES (200,123456789012345678.91,1.000000000000000000000000000001)",
			want: []string{"200,123456789012345678.91,1.000000000000000000000000000001"}, ddl: "`a` SMALLINT,\n  `b` DECIMAL(20,2),\n  `c` STRING"},
		{name: "invisible and generated columns", sql: "(id INT PRIMARY KEY, secret INT INVISIBLE, twice INT AS (id * 2)); INSERT INTO t (id, secret) VALUES (1,7)", want: []string{"1,7,2"}},
		{name: "ENUM key", sql: "(k ENUM('z','a','m') PRIMARY KEY); INSERT INTO t VALUES ('z'),('a'),('m')", flags: cut, want: []string{"z", "a", "m"}},
		{name: "MyISAM", sql: "(id INT PRIMARY KEY) ENGINE=MyISAM; INSERT INTO t VALUES (1),(2)", flags: cut, want: []string{"1", "2"}, says: "MyISAM has no transactions"},
		{name: "boundary query", sql: "(id INT PRIMARY KEY); INSERT INTO t VALUES (1),(2),(3),(4)", more: []string{"--boundary-query", "SELECT 2, 3"},
			want: []string{"2", "3"}, says: "2 rows lie outside"},
		{name: "comment at the end of a condition", sql: "(id INT PRIMARY KEY); INSERT INTO t VALUES (1),(2),(3)", flags: cut,
			more: []string{"--where", "id > 1 -- not the first"}, want: []string{"2", "3"}},
		{name: "type mappings", sql: "(a INT, b DECIMAL(6,2), c DATETIME, d BOOLEAN, e VARBINARY(4), f INT); INSERT INTO t VALUES (1,2.5,'2024-01-02',1,'hé',1)",
			flags: "--map-column-hive a=BIGINT,b=DECIMAL(10%2C3),c=STRING --map-column-java d=Integer,e=String,f=Boolean",
			want:  []string{"1,2.500,2024-01-02 00:00:00.0,1,hé,true"}, ddl: "`a` BIGINT,\n  `b` DECIMAL(10,3),\n  `c` STRING,\n  `d` INT,\n  `e` STRING,\n  `f` BOOLEAN"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, "CREATE TABLE t "+c.sql)
			if !slices.Contains(c.more, "--query") {
				c.flags += " --table t"
			}
			o := s.ok("import % --target-dir @out --validate "+c.flags, c.more...)
			s.holds("out", c.want...)
			if wantIn(t, o.stderr, c.says); c.ddl != "" {
				wantIn(t, s.read("out/_table.hql"), c.ddl)
			}
			if parts := s.list("out/part-*"); len(parts) < c.parts {
				t.Errorf("parts %q, want at least %d", parts, c.parts)
			}
			s.ok("verify % --target-dir @out")
		})
	}
}

func TestNoKeyFallsBetweenSplits(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY) SELECT n AS id FROM "+numbers("10"))
	for n := 1; n <= 11; n++ {
		s.ok(fmt.Sprintf("import %% --table t --target-dir @out --delete-target-dir -m %d --split-limit %d", n, (9+n)/n))
		s.holds("out", strings.Fields("1 2 3 4 5 6 7 8 9 10")...)
	}
}

const shop = `CREATE TABLE customer (id INT PRIMARY KEY, name VARCHAR(9) COMMENT 'it''s; ${x}', born YEAR) COMMENT 'people';
	INSERT INTO customer VALUES (2,'Bo',2001),(1,'Ada',1901);
	CREATE TABLE bytes (id INT PRIMARY KEY, y YEAR); INSERT INTO bytes VALUES (1,1901);
	CREATE VIEW names AS SELECT name FROM customer WHERE id = 1`

func TestImportAllTables(t *testing.T) {
	s := newSite(t, shop)
	o := s.ok("import-all-tables % --warehouse-dir @wh -m 1 --summary-json @summary.json", "--exclude-tables", "bytes, custmer")
	wantIn(t, o.stderr, "Skipping table: bytes", "did you mean customer?", "Retrieved 3 records. Published in "+s.path("wh"))
	if got, want := s.list("wh/*"), []string{"_create_tables.hql", "customer", "names"}; !slices.Equal(got, want) || o.stdout != "" {
		t.Errorf("the warehouse holds %q, want %q; stdout %q", got, want, o.stdout)
	}
	if got := s.read("wh/customer/part-m-00000"); got != "1,Ada,1901\n2,Bo,2001\n" {
		t.Errorf("customer holds %q", got)
	}
	wantIn(t, s.read("wh/_create_tables.hql"), "CREATE EXTERNAL TABLE IF NOT EXISTS `customer` (\n  `id` INT,\n  `name` STRING COMMENT 'it\\'s\\073 \\044{x}',\n  `born` SMALLINT\n)\nCOMMENT 'people'",
		"LOCATION 'file://"+s.path("wh/customer")+"'", "`names`")
	var summary struct {
		Status string
		Tables []struct {
			Name string
			Rows int
		}
	}
	if err := json.Unmarshal([]byte(s.read("summary.json")), &summary); err != nil || fmt.Sprint(summary) != "{ok [{customer 2} {names 1}]}" {
		t.Errorf("summary %v, %v", summary, err)
	}

	s.ok("import % --table bytes --warehouse-dir @wh --as-avrodatafile --validate")
	wantIn(t, s.read("wh/_create_tables.hql"), "`bytes`", "`customer`")
	s.fails("already exists", "import-all-tables % --warehouse-dir @wh --summary-json @summary.json")
	wantIn(t, s.read("summary.json"), `"status": "failed"`)
	s.write("options", "--summary-json\n"+s.path("summary.json"))
	t.Setenv("SQIMPORT_JOBS", s.path("jobs"))
	s.ok("job --create summed -- import % --table customer --summary-json @summary.json")
	for _, wrong := range []string{"import --tabel t --summary-json @summary.json", "import --options-file @options --tabel t", "job --exec summed -- --tabel t"} {
		s.write("summary.json", `{"status": "ok"}`)
		s.fails("no flag --tabel", wrong)
		wantIn(t, s.read("summary.json"), `"status": "failed"`, "no flag --tabel")
	}
	s.fails("no flag --tabel", "import --tabel t --summary-json @options")
	wantIn(t, s.read("options"), "--summary-json")
}

func TestDryRunWritesNothing(t *testing.T) {
	s := newSite(t, shop)
	o := s.ok("import % --table customer --target-dir @out --dry-run --as-parquetfile --split-limit 1")
	wantIn(t, o.stdout, "in 2 splits", "WHERE `id` < 2", "WHERE `id` >= 2", "STORED AS PARQUET")
	if left := s.list("*"); left != nil {
		t.Errorf("wrote %q", left)
	}
}

func TestErrorsComeBeforeWork(t *testing.T) {
	s := newSite(t, shop+"; CREATE TABLE gone (a INT); CREATE VIEW broken AS SELECT a FROM gone; DROP TABLE gone")
	user, password := s.db.NewUser(t, "")
	s.sql("GRANT SELECT (id) ON customer TO " + user)
	url, limited := "--connect "+s.db.URL(), "--connect "+s.db.URL()+" --username "+user+" --password "+password
	for _, c := range [][2]string{
		{"cannot log in", "import --table customer " + url + " --username " + user + " --password wrong-" + password},
		{"cannot log in", "import --table customer " + url + "?user=" + user + "&password=wrong-" + password},
		{"cannot reach 127.0.0.1:1", "import --table customer --connect jdbc:mysql://127.0.0.1:1/x?password=" + password},
		{"cannot open the database", "import --table customer " + url + "x --username root"},
		{`no table "custmer"; did you mean customer?`, "import % --table custmer"},
		{"grant SELECT", "import --table bytes " + limited},
		{"grant SELECT", "import --table customer " + limited},
		{"repair the view", "import-all-tables %"},
		{`no column "nam"; did you mean name?`, "import % --table customer --columns nam"},
		{"--where: ", "import % --table customer --where nope=1"},
		{"error in your SQL syntax", "import % --table customer --where id=<1"},
		{"taken for rows", "import % --table customer --target-dir @out --summary-json @out/summary.json"},
		{"ftp:// is not supported", "import % --table customer -fs ftp://127.0.0.1"},
		{"--split-by: ", "import % --table customer --split-by nope"},
		{"cannot become Blob", "import % --table customer --map-column-java name=Blob"},
		{"no imported column", "import % --table customer --map-column-hive nope=INT"},
		{"did you mean --target-dir?", "import % --table customer --targetdir x"},
		{"--as-sequencefile is not supported", "import % --table customer --as-sequencefile"},
		{"-P takes no value", "import % --table customer -P " + password},
		{"no such flag as -p...", "import % --table customer -p" + password},
		{"not a whole number", "import % --table customer -m 0"},
		{"could change the rows", "import % --table customer -- --where=id=1"},
	} {
		line := strings.Replace(c[1], " ", " --warehouse-dir @wh/new ", 1)
		o := s.fails(c[0], line)
		if strings.Count(o.stderr, "\n") != 1 || strings.Contains(o.stderr, password) || s.list("*") != nil {
			t.Errorf("%s: wrote %q and said\n%s", line, s.list("*"), o.stderr)
		}
	}
	s.ok("import --table customer --columns id --target-dir @out " + limited)
}

func TestReplacesOnlyOnSuccess(t *testing.T) {
	s := newSite(t, shop)
	s.write("out/part-m-00007", "old\n")
	if err := os.Chmod(s.path("out"), 0o750); err != nil {
		t.Fatal(err)
	}
	s.fails("already exists", "import % --table customer --target-dir @out")
	s.fails("nope", "import % --table customer --target-dir @out --delete-target-dir --where nope=1")
	s.fails("cannot hold", "import % --table customer --target-dir @out --delete-target-dir --map-column-hive born=TINYINT")
	s.holds("out", "old")
	s.ok("import % --table customer --target-dir @out --delete-target-dir")
	s.holds("out", "1,Ada,1901", "2,Bo,2001")
	if info, err := os.Stat(s.path("out")); err != nil || info.Mode().Perm() != 0o750 || len(s.list("*")) != 1 {
		t.Errorf("the directory has %v, %v, beside %q", info.Mode(), err, s.list("*"))
	}

	s.ok("import-all-tables % --warehouse-dir @wh")
	s.fails("holds other tables", "import % --table customer --target-dir @wh --delete-target-dir")
	s.write("wh/made/_table.hql", "CREATE TABLE made (a INT);")
	s.fails("run-hql made", "import % --table customer --target-dir @wh/made --delete-target-dir")
}

func TestDataAloneNeverChangesAPublishedType(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (a BOOLEAN); INSERT INTO t VALUES (1)")
	const nightly = "import % --table t --target-dir @out --delete-target-dir"
	s.ok(nightly)
	s.sql("INSERT INTO t VALUES (2)")
	s.fails("--allow-widening accepts the change to TINYINT", nightly)
	s.fails("import the table anew", "import % --table t --target-dir @out --append")
	s.holds("out", "true")
	s.ok(nightly + " --allow-widening")
	s.sql("DELETE FROM t WHERE a = 2")
	s.ok(nightly)
	s.holds("out", "1")
}

func TestSqoopLinksNeitherEscapeNorWiden(t *testing.T) {
	s := newSite(t, `CREATE TABLE t (id INT, a BOOLEAN, s TEXT); INSERT INTO t VALUES (1,1,'c:\\x'),(2,2,'x'),(3,0,'a,b')`)
	s.program = "/usr/bin/sqoop"
	s.ok("import % --table t --target-dir @out --where id=1")
	s.holds("out", `1,true,c:\x`)
	s.program = "sqoop-import"
	s.fails("--allow-widening", "% --table t --target-dir @no --where id=2")
	s.fails("column s", "% --table t --target-dir @no --where id=3")
	s.program = "sqoop-import-all-tables"
	s.login[1] += "?tinyInt1isBit=false"
	s.ok(`% --warehouse-dir @wh --fields-terminated-by \t`)
	s.holds("wh/t", "1\t1\tc:\\x", "2\t2\tx", "3\t0\ta,b")
}

func TestAwkwardNames(t *testing.T) {
	s := newSite(t, "")
	tables := []string{"a b", "a_b", "back`tick", "../up", "..", "_hidden", "select", "таблица", "Case", "case", "x';--"}
	for i, name := range tables {
		s.sql(fmt.Sprintf("CREATE TABLE `%s` (`a.b` INT PRIMARY KEY, `a,b` INT, `from` INT, `列 x` INT) SELECT %d AS `a.b`", strings.ReplaceAll(name, "`", "``"), i))
	}
	s.ok("import-all-tables % --warehouse-dir @wh --validate")
	first, seen := s.list("wh/[^_]*"), map[string]bool{}
	for _, dir := range first {
		seen[strings.ToLower(dir)] = true
		var m struct{ Source struct{ Table string } }
		if err := json.Unmarshal([]byte(s.read("wh/"+dir+"/_manifest.json")), &m); err != nil {
			t.Fatal(err)
		}
		s.holds("wh/"+dir, fmt.Sprintf("null,null,null,%d", slices.Index(tables, m.Source.Table)))
	}
	if len(seen) != len(tables) || !slices.Equal(s.list("*"), []string{"wh"}) {
		t.Fatalf("directories %q beside %q", first, s.list("*"))
	}
	s.ok("import % --table Case --warehouse-dir @wh --delete-target-dir")
	if again := s.list("wh/[^_]*"); !slices.Equal(again, first) {
		t.Errorf("names changed from %q to %q", first, again)
	}
}

func TestPasswordSources(t *testing.T) {
	s := newSite(t, shop)
	user, password := s.db.NewUser(t, "SELECT")
	s.login[3] = user
	s.write("secret", password+"\n")
	s.write("params", "password = "+password+"\nallowLoadLocalInfile: false\n")
	s.write("options", "\ufeff# nightly\r\n--password\r\n'"+password+"'\r\n")
	s.stdin = password + "\n"
	for _, flags := range []string{"-P", "--password-file @secret", "--password-file file://" + s.path("secret"), "--connection-param-file @params", "--options-file @options"} {
		if o := s.ok("list-tables % " + flags); o.stdout != "bytes\ncustomer\nnames\n" {
			t.Errorf("%s: %q", flags, o.stdout)
		}
	}
	t.Setenv("SQIMPORT_PASSWORD", password)
	wantIn(t, s.ok("list-databases %").stdout, "information_schema\n", s.db.Name+"\n")
	s.ok("import % --table customer --target-dir @out")
	if strings.Contains(s.read("out/_manifest.json"), password) {
		t.Error("the manifest holds the password")
	}
}

func TestEvalAndCreateHiveTable(t *testing.T) {
	s := newSite(t, shop)
	wantIn(t, s.ok("eval % -e", "UPDATE customer SET name = NULL WHERE id = 2").stderr, "1 row(s) updated")
	want := "---------------\n| id | name   | \n---------------\n| 1  | Ada    | \n| 2  | (null) | \n---------------\n"
	if got := s.ok("eval % -e", "SELECT id, name FROM customer").stdout; got != want {
		t.Errorf("eval printed\n%s", got)
	}
	want = "CREATE TABLE IF NOT EXISTS `crm`.`b` (\n  `id` INT,\n  `y` SMALLINT\n)\nPARTITIONED BY (\n  `day` STRING\n)\nSTORED AS PARQUET;\n"
	if got := s.ok("create-hive-table % --table bytes --hive-table crm.b --as-parquetfile --hive-partition-key day").stdout; got != want {
		t.Errorf("create-hive-table printed\n%s", got)
	}
	wantIn(t, s.ok("codegen % --table bytes --outdir x").stderr, "nothing to do")
	s.fails("the Sqoop command metastore is not supported", "metastore")
}

func TestVerify(t *testing.T) {
	s := newSite(t, shop+"; CREATE TABLE more (a INT); INSERT INTO more VALUES (1); CREATE TABLE most (a INT); INSERT INTO most VALUES (1)")
	s.ok("import-all-tables % --warehouse-dir @wh --as-parquetfile")
	wantIn(t, s.ok("verify % --warehouse-dir @wh").stderr, "Verified 5 tables: 6 rows in 5 parts")

	s.sql("UPDATE customer SET born = 2002 WHERE id = 2; INSERT INTO more VALUES (1); DROP TABLE most")
	s.ok("verify --warehouse-dir @wh")
	want := "customer: differs from MySQL in some values\nmore: differs from MySQL, which has 2 rows where the files have 1\nmost: differs from MySQL: the table most is gone\n"
	if got := s.fails("3 of 5 tables", "verify % --warehouse-dir @wh").stdout; got != want {
		t.Errorf("verify printed\n%s", got)
	}

	s.write("wh/bytes/part-m-00009", "")
	s.write("wh/customer/part-m-00000.parquet", strings.Replace(s.read("wh/customer/part-m-00000.parquet"), "Ada", "Eve", 1))
	for _, name := range []string{"wh/more/part-m-00000.parquet", "wh/names/_manifest.json"} {
		if err := os.Remove(s.path(name)); err != nil {
			t.Fatal(err)
		}
	}
	want = "bytes: part-m-00009 is extra: the manifest does not list it\ncustomer: part-m-00000.parquet is damaged: its checksum differs\n" +
		"more: part-m-00000.parquet is missing\nnames: _manifest.json is missing\n"
	if got := s.fails("4 of 5 tables", "verify --warehouse-dir @wh").stdout; got != want {
		t.Errorf("verify printed\n%s", got)
	}
}
