//go:build cgo

package main

import (
	"fmt"
	"strings"
	"testing"
)

func (s *site) hql(script, want string) {
	s.t.Helper()
	if got := s.ok("run-hql --warehouse-dir @wh -e", script).stdout; got != want {
		s.t.Errorf("%s\n got %q\nwant %q", script, got, want)
	}
}

func TestHiveQLChangesImportedTables(t *testing.T) {
	for _, format := range []string{"--as-textfile", "--as-parquetfile", "--as-avrodatafile", "--as-orcfile"} {
		t.Run(format, func(t *testing.T) {
			s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, s TEXT); INSERT INTO t VALUES (1, 'a,b'); CREATE TABLE back (id INT, s TEXT, extra INT)")
			nightly := "import % --table t --hive-import --warehouse-dir @wh --incremental append --check-column id " + format
			s.ok(nightly)
			s.hql("INSERT INTO t VALUES (-1, 'c,d')", "")
			s.sql("INSERT INTO t VALUES (2, NULL)")
			s.ok(nightly)
			s.hql("SELECT * FROM t ORDER BY id", "-1\tc,d\n1\ta,b\n2\tNULL\n")
			wantIn(t, s.ok("verify --warehouse-dir @wh").stderr, "3 rows in 3 parts")

			s.hql("ALTER TABLE t SET TBLPROPERTIES ('team' = 'web'); ALTER TABLE t RENAME TO u; ALTER TABLE u ADD COLUMNS (extra INT)", "")
			wantIn(t, s.read("wh/_create_tables.hql"), "`u`", "`extra` INT", "'team'='web'")
			s.hql("INSERT OVERWRITE TABLE u SELECT id, s, 7 FROM u WHERE id > 0; ALTER TABLE u RENAME TO t", "")
			s.sql("ALTER TABLE t ADD extra INT; INSERT INTO t VALUES (3, 'e', 8)")
			s.ok(nightly)
			s.hql("SELECT * FROM t ORDER BY id; SHOW TBLPROPERTIES t ('team')", "1\ta,b\t7\n2\tNULL\t7\n3\te\t8\nweb\n")
			wantIn(t, s.ok("verify --warehouse-dir @wh").stderr, "3 rows")
			s.ok("export % --table back --export-dir @wh/t")
			wantIn(t, s.ok("eval % -e", "SELECT GROUP_CONCAT(CONCAT_WS('/', id, s, extra) ORDER BY id SEPARATOR ' ') FROM back").stdout, "1/a,b/7 2/7 3/e/8")

			s.hql("DROP TABLE t", "")
			s.ok(nightly)
			s.hql("SELECT count(*) FROM t; TRUNCATE TABLE t; SELECT count(*) FROM t", "3\n0\n")
			s.ok("verify --warehouse-dir @wh")
		})
	}
}

func TestExportTakesWhatHiveQLWrote(t *testing.T) {
	s := newSite(t, "CREATE TABLE back (id INT, at DATETIME(3), b BLOB, tags JSON, day VARCHAR(9))")
	s.hql("CREATE DATABASE shop", "")
	for i, storage := range []string{"STORED AS TEXTFILE", "STORED AS PARQUET", "STORED AS ORC", "STORED AS AVRO", "STORED AS JSONFILE", "LOCATION '" + s.path("elsewhere") + "'"} {
		name := fmt.Sprint("t", i)
		s.hql("USE shop; CREATE TABLE "+name+" (id INT, at TIMESTAMP, b BINARY, tags ARRAY<STRING>) PARTITIONED BY (day STRING) "+storage+
			"; INSERT INTO "+name+" PARTITION (day) SELECT 1, '2024-01-02 03:04:05.678', unhex('00FF'), array('x'), 'a/b'", "")
		s.sql("TRUNCATE back")
		s.ok("export % --table back --export-dir @wh/shop.db/" + name)
		got := s.ok("eval % -e", "SELECT CONCAT_WS('/', id, RIGHT(at, 6), HEX(b), JSON_UNQUOTE(JSON_EXTRACT(tags, '$[0]')), day) FROM back").stdout
		if !strings.Contains(got, "1/05.678/00FF/x/a/b") {
			t.Errorf("%s:\n%s", storage, got)
		}
	}
}

func TestHiveQLReadsParquetColumnsInAnyCase(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (`É` INT, Id INT); INSERT INTO t VALUES (1, 2)")
	s.ok("import % --table t --as-parquetfile --warehouse-dir @wh")
	s.hql("SELECT * FROM t", "1\t2\n")
}
