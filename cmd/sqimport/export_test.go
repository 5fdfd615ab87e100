package main

import (
	"fmt"
	"testing"

	"github.com/sqimport/sqimport/internal/testdb"
)

func TestExportOfAnImportIsEqual(t *testing.T) {
	server := testdb.Private(t, "--sql-mode=", "--default-time-zone=+04:00")
	s := newSiteOn(t, server, "")
	if err := server.LoadFile(s.db.Name, "../../testdata/types.sql"); err != nil {
		t.Fatal(err)
	}
	// An import turns the all-zero date into NULL.
	s.sql("UPDATE odd_dates SET zero = NULL, zero_time = NULL WHERE id = 1; ALTER TABLE `odd columns` RENAME odd_columns")
	for i, flags := range []string{"", "--compression-codec snappy --mysql-delimiters --null-string \\N", "--as-parquetfile", "--as-avrodatafile"} {
		for _, table := range []string{"numbers", "scaled", "times", "odd_dates", "strings", "others", "one_column", "no_rows", "odd_columns"} {
			dir := fmt.Sprintf("%s%d", table, i)
			s.ok("import % --table " + table + " --target-dir @" + dir + " " + flags)
			for _, localInfile := range []string{"ON", "OFF"} {
				s.sql("SET GLOBAL local_infile = " + localInfile + "; DROP TABLE IF EXISTS copy; CREATE TABLE copy LIKE " + table)
				query := "SELECT * FROM %s t ORDER BY 1"
				if table == "numbers" {
					query = "SELECT *, f + 0e0 FROM %s t ORDER BY 1"
				}
				want := s.db.Rows(t, fmt.Sprintf(query, table))
				s.says("export --table copy --export-dir @"+dir, "Loaded "+plural(len(want), "row")+" into copy.")
				s.selects(fmt.Sprintf(query, "copy"), fmt.Sprint(want))
			}
		}
	}
}

func TestExportOfSqoopsText(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, s TEXT, b BLOB, ok BOOL)")
	s.write("plain/part-m-00000", "1,,61 62,true\n2,null,null,null\n")
	s.write("plain/_SUCCESS", "")
	s.write("tabs/000000_0", "\\N\t1\nb\t2\nc\t3\n")
	const tabs = `export --table t --export-dir @tabs --input-fields-terminated-by \t --input-null-string \\N `

	s.says("export --table t --export-dir @plain -m 4 --staging-table stage --clear-staging-table", "Loaded 2 rows into t.")
	s.selects("SELECT * FROM t", "[[1  ab 1] [2 NULL NULL NULL]]")
	s.says("export --table t --export-dir @plain", `sqimport: plain/part-m-00000, row 1: column id: "1" is a duplicate in key PRIMARY`)
	s.says(tabs, "sqimport: tabs/000000_0 has fewer than 4 fields in a row; check --input-fields-terminated-by, or name the fields with --columns")
	s.says(tabs+"--columns s,id --update-key id", "1 row matched no row or changed nothing.\nLoaded 2 rows into t.")
	s.selects("SELECT * FROM t", "[[1 NULL ab 1] [2 b NULL NULL]]")
	s.says(tabs+"--columns s,id --update-key s --update-mode allowinsert", "sqimport: tabs/000000_0: --update-mode allowinsert needs a primary or unique key on exactly s")
	s.says(tabs+"--columns s,id --update-key id --update-mode allowinsert", "Loaded 3 rows into t.")
	s.selects("SELECT * FROM t", "[[1 NULL ab 1] [2 b NULL NULL] [3 c NULL NULL]]")
}

func TestExportMatchesColumnsAndChecksParts(t *testing.T) {
	s := newSite(t, `CREATE TABLE src (id INT PRIMARY KEY, s TEXT); INSERT INTO src VALUES (1, 'a');
		CREATE TABLE t (day TEXT, s TEXT, id INT); CREATE TABLE renamed (id INT, word TEXT); CREATE TABLE narrow (id INT)`)
	s.ok("import % --table src --target-dir @src")
	for _, day := range []string{"a/b", "c"} {
		s.ok("import % --table src --hive-import --warehouse-dir @. --hive-table days --hive-partition-key day --hive-partition-value " + day)
	}

	s.says("export --table t --export-dir @days", "Loaded 2 rows into t.")
	s.says("export --table t --export-dir @days/day=c --columns day,id", "Loaded 1 row into t.")
	s.selects("SELECT * FROM t", "[[a/b a 1] [c a 1] [c NULL 1]]")
	s.says("export --table renamed --export-dir @src", "The files' columns have other names, so they went by position to id, word.\nLoaded 1 row into renamed.")
	s.says("export --table narrow --export-dir @src", "sqimport: --export-dir src: table narrow lacks s; choose the columns with --columns")
	s.says("export --table t --export-dir @none", "sqimport: --export-dir none: no such file or directory")

	s.write("src/part-m-00000", "2,a\n")
	s.says("export --table t --export-dir @src", "sqimport: src/part-m-00000 differs from its checksum in the manifest")
	s.write("src/part-m-00001", "3,a\n")
	s.says("export --table t --export-dir @src", "sqimport: --export-dir src: part-m-00001 is not in the manifest")
}
