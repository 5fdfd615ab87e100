package main

import (
	"slices"
	"strings"
	"testing"
)

const orders = "CREATE TABLE t (id INT PRIMARY KEY, total DECIMAL(6,2), at DATETIME); INSERT INTO t VALUES (1,2.5,'2024-01-02')"

func TestHiveImportReplacesOnlyTonightsPartition(t *testing.T) {
	s := newSite(t, orders)
	t.Setenv("SQIMPORT_WAREHOUSE", s.path("wh"))
	const nightly = "import % --table t --columns id --hive-import --hive-table shop.orders --target-dir @staging --delete-target-dir --hive-partition-key day --hive-partition-value "
	s.ok(nightly + "mon --hive-overwrite")
	s.sql("UPDATE t SET id = 2")
	s.ok(nightly + "a/b --hive-overwrite")
	s.ok(nightly + "a/b --hive-overwrite")
	s.ok(nightly + "mon")
	s.holds("wh/shop.db/orders/day=mon", "1", "2")
	s.holds("wh/shop.db/orders/day=a%2Fb", "2")
	wantIn(t, s.read("wh/_create_tables.hql"), "CREATE DATABASE IF NOT EXISTS `shop`", "PARTITIONED BY (\n  `day` STRING", "MSCK REPAIR TABLE `shop`.`orders`")
	wantIn(t, s.ok("verify --warehouse-dir @wh").stderr, "3 rows in 3 parts")
	if left := s.list("*"); !slices.Equal(left, []string{"wh"}) {
		t.Errorf("left %q", left)
	}

	s.fails("already exists", nightly+"tue --create-hive-table")
	s.fails("is partitioned by day", "import % --table t --columns id --hive-import --hive-database shop --hive-table orders")
	s.fails("cannot load t into Hive", `import % --table t --hive-import --enclosed-by "`)
	t.Setenv("HIVE_CONF_DIR", s.path("conf"))
	s.fails("HIVE_CONF_DIR names a cluster", nightly+"tue")
}

func TestHiveImportConformsToAnExistingTable(t *testing.T) {
	s := newSite(t, orders)
	ddl := "CREATE EXTERNAL TABLE t (a BIGINT, b DOUBLE, c STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '" + s.path("data") + "';\n"
	s.write("wh/t/_table.hql", ddl)
	s.write("data/000000_0", "9|9.0|old\n")
	s.ok("import % --table t --hive-import --warehouse-dir @wh --as-parquetfile --validate")
	s.holds("data", "1|2.5|2024-01-02 00:00:00.0")
	if s.read("data/000000_0") != "9|9.0|old\n" || !strings.Contains(s.read("wh/t/_table.hql"), "`a` BIGINT") {
		t.Errorf("the table changed:\n%s", s.read("wh/t/_table.hql"))
	}
	s.fails("has 2 columns and default.t has 3", "import % --table t --columns id,total --hive-import --warehouse-dir @wh")

	s.write("wh/named/_table.hql", "CREATE TABLE named (other INT, total DECIMAL(9,3), id SMALLINT);")
	s.ok("import % --table t --columns id,total --hcatalog-table named --warehouse-dir @wh")
	s.holds("wh/named", "\\N\x012.500\x011")
	s.fails("has no column at", "import % --table t --hcatalog-table named --warehouse-dir @wh")
	s.fails("run-hql made", "import % --table t --target-dir @wh/named --delete-target-dir")
}

func TestHiveImportMakesNewTables(t *testing.T) {
	s := newSite(t, orders)
	s.ok("import % --table t --hcatalog-table p --create-hcatalog-table --warehouse-dir @wh --hcatalog-storage-stanza", "stored as parquet")
	s.ok("import % --table t --hive-import --hive-table p --warehouse-dir @wh")
	if parts := s.list("wh/p/part-*"); !slices.Equal(parts, []string{"part-m-00000.parquet", "part-m-00001.parquet"}) {
		t.Errorf("parts %q", parts)
	}

	const external = "import % --table t --columns id --hive-import --warehouse-dir @wh --external-table-dir @data --incremental append --check-column id"
	s.ok(external)
	s.sql("INSERT INTO t (id) VALUES (2)")
	s.ok(external)
	s.holds("data", "1", "2")
	wantIn(t, s.read("wh/t/_table.hql"), "LOCATION '"+s.path("data")+"'")
	wantIn(t, s.read("data/_manifest.json"), `"owner": "import"`)
	wantIn(t, s.ok("verify --warehouse-dir @wh").stderr, "2 tables: 4 rows")

	s.write("wh/stray/file", "x")
	s.fails("holds files but no table", "import % --table t --hive-import --hive-table stray --warehouse-dir @wh --hive-overwrite")
}

func TestIncrementalOverwriteLosesNoRow(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
	t.Setenv("SQIMPORT_JOBS", s.path("jobs"))
	s.as("SELECT")
	t.Setenv("SQIMPORT_PASSWORD", s.login[len(s.login)-1])
	const whole = "import % --table t --hive-import --warehouse-dir @wh --hive-overwrite --incremental append --check-column id"
	const daily = whole + " --hive-table daily --hive-partition-key day --hive-partition-value "
	s.ok("job --create delta -- " + whole + " --hive-table delta")
	for _, night := range [][2]string{{"mon", "(3)"}, {"tue", "(2),(4)"}, {"wed", "(5)"}} {
		s.sql("INSERT INTO t VALUES " + night[1])
		s.ok(whole)
		s.ok(daily + night[0])
		if s.ok("job --exec delta"); night[0] == "tue" {
			s.holds("wh/delta", "2", "4")
		}
	}
	s.holds("wh/t", "1", "2", "3", "4", "5")
	s.holds("wh/delta", "5")
	s.holds("wh/daily/day=tue", "2", "4")
	s.fails("would drop the rows", daily+"wed")
	s.ok(daily + "wed --last-value 4")
	s.holds("wh/daily/day=wed", "5")
}

func TestMergeDoesNotRepeatTheOverlapInTheNextPartition(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1),(3)")
	s.as("SELECT")
	const daily = "import % --table t --hive-import --warehouse-dir @wh --incremental append --check-column id --merge-key id --hive-partition-key day --hive-partition-value "
	s.ok(daily + "mon")
	s.sql("INSERT INTO t VALUES (2),(4)")
	s.ok(daily + "tue")
	s.ok(daily + "tue")
	s.holds("wh/t/day=tue", "2", "4")
}

func TestHiveImportRefusesATableThatWouldMisreadIt(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (d DATE); INSERT INTO t VALUES ('1000-01-01')")
	const load = "import % --table t --warehouse-dir @wh --hcatalog-table "
	s.write("wh/headed/_table.hql", "CREATE TABLE headed (d DATE) TBLPROPERTIES ('skip.header.line.count'='1');")
	s.fails("would hide imported rows", load+"headed")
	s.write("wh/julian/_table.hql", "CREATE TABLE julian (d DATE) STORED AS AVRO;")
	s.fails("a day before 1582-10-15", load+"julian")
	s.fails("create the table with run-hql first", load+"j --hcatalog-storage-stanza", "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'")
}

func TestHiveImportTypesAndCodecs(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (Big DOUBLE COMMENT '"+strings.Repeat("é", 300)+"'); INSERT INTO t VALUES (2e7)")
	const load = "import % --table t --warehouse-dir @wh --validate --hcatalog-table "
	s.ok(load + "whole --map-column-hive big=INT")
	s.holds("wh/whole", "20000000")
	wantIn(t, s.read("wh/whole/_table.hql"), "'"+strings.Repeat("é", 256)+"'")
	s.ok(load+"o --compression-codec zstd --hcatalog-storage-stanza", "stored as orcfile")
	wantIn(t, s.read("wh/o/_manifest.json"), `"codec": "zstd"`)
	s.ok(load + "a --as-avrodatafile")
	s.ok(load + "a --as-avrodatafile")
	wantIn(t, s.read("wh/_create_tables.hql"), "STORED AS ORC\n", "'avro.schema.literal'=")
}

func TestPartitionValueHasOneSpelling(t *testing.T) {
	s := newSite(t, orders)
	s.write("wh/t/_table.hql", "CREATE TABLE t (id INT) PARTITIONED BY (month INT);")
	s.write("wh/t/month=1/000000_0", "9\n")
	o := s.ok("import % --table t --columns id --hive-import --warehouse-dir @wh --hive-overwrite --hive-partition-key month --hive-partition-value 01 --fields-terminated-by |")
	wantIn(t, o.stderr, "keeping the delimiters")
	if got := s.list("wh/t/month=*/*"); !slices.Equal(got, []string{"part-m-00000"}) {
		t.Errorf("the partitions hold %q", got)
	}
}
