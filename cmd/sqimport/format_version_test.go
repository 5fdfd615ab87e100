package main

import (
	"os"
	"testing"
)

// TestVersion1WarehouseOpens reads, and adds to, a warehouse as the first release wrote it. Never regenerate that.
func TestVersion1WarehouseOpens(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, s TEXT, d DECIMAL(6,2), at DATETIME, b VARBINARY(4)); INSERT INTO t (id) VALUES (1), (2), (3)")
	if err := os.CopyFS(s.path("wh"), os.DirFS("../../testdata/warehouse-v1")); err != nil {
		t.Fatal(err)
	}
	for _, table := range []string{"text", "parquet", "avrodata", "orc"} {
		s.ok("import % --table t --hive-import --warehouse-dir @wh --incremental append --check-column id --last-value 2 --hive-table", table)
		if got := s.ok("run-hql --warehouse-dir @wh -e", "SELECT id, s, d FROM "+table+" ORDER BY id").stdout; got != "1\ta,b\t2.50\n2\tNULL\tNULL\n3\tNULL\tNULL\n" {
			t.Errorf("%s holds %q", table, got)
		}
	}
	s.ok("verify --warehouse-dir @wh")
	if got := s.ok("run-hql --warehouse-dir @wh -e", "SELECT * FROM d.p ORDER BY n[0]; SELECT count(*) FROM v").stdout; got != "[1]\tx\n[2]\tx\n3\n" {
		t.Errorf("got %q", got)
	}
}
