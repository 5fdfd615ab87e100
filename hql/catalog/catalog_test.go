package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

func declare(t *testing.T, c *Catalog, database, name, script string) *Entry {
	t.Helper()
	dir, err := c.TableDir(database, name)
	if err := errors.Join(err, os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, TableFile), []byte(script), 0o666)); err != nil {
		t.Fatal(err)
	}
	e, err := c.Lookup(database, name)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestScriptDeclaresTheSameEntry(t *testing.T) {
	for _, script := range []string{
		"CREATE TABLE t (a INT COMMENT 'x;y', b MAP<STRING,ARRAY<STRUCT<`end`:DECIMAL(4,1)>>>) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' MAP KEYS TERMINATED BY ':'",
		"CREATE TABLE t (a INT NOT NULL, b INT CONSTRAINT d DEFAULT 1 + 2, PRIMARY KEY (a) DISABLE) CLUSTERED BY (a) SORTED BY (b DESC) INTO 2 BUCKETS STORED AS ORC TBLPROPERTIES ('orc.compress'='SNAPPY')",
		"CREATE EXTERNAL TABLE t (a INT) PARTITIONED BY (d DATE) ROW FORMAT SERDE 'com.cloudera.hive.serde.JSONSerDe ' LOCATION '/x'; ALTER TABLE t ADD PARTITION (d='2020-01-01') LOCATION 'y'",
		"CREATE TABLE t (a INT) ROW FORMAT SERDE '" + schema.TextSerDe + "' WITH SERDEPROPERTIES ('field.delim'='|', 'other'='1')",
		"CREATE TABLE t (a INT) STORED BY '" + HBaseHandler + "' WITH SERDEPROPERTIES ('hbase.columns.mapping'=':key')",
		"USE shop; CREATE VIEW t (a COMMENT 'c', b) PARTITIONED ON (b) AS SELECT ';', 2 -- note\n FROM u",
	} {
		c := Open(storage.Local{}, t.TempDir())
		first := declare(t, c, "", "t", script)
		if second := declare(t, c, "", "t", first.Script()); !reflect.DeepEqual(first, second) {
			t.Errorf("%s\nread back as\n%s", first.Script(), second.Script())
		}
	}
}

func TestImportedDialectReadsBack(t *testing.T) {
	table := &schema.Table{Name: "Post", Columns: []schema.Column{{Name: "ID", Type: schema.Of(schema.Int)}},
		Layout: schema.Layout{Format: schema.Text, Dialect: schema.ImportDialect()}}
	got := declare(t, Open(storage.Local{}, t.TempDir()), "Shop", "POST", table.DDL(true))
	if table.Layout.Dialect.HexBinary = false; got.Table.Layout != table.Layout || got.String() != "shop.post" {
		t.Errorf("got %s with %+v", got, got.Table.Layout)
	}
}

func TestNamesStayInsideTheWarehouse(t *testing.T) {
	c := Open(storage.Local{}, t.TempDir())
	names := []string{"..", "_hidden", "a/b", "x.db"}
	for _, name := range names {
		declare(t, c, "", name, "CREATE TABLE t (a INT)")
	}
	if got, err := c.Tables(""); err != nil || !reflect.DeepEqual(got, names) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := c.Lookup("", "_hiden"); !errors.Is(err, ErrNotFound) || err.Error() != "table default._hiden does not exist; did you mean _hidden?" {
		t.Error(err)
	}
}

func TestPartitionDir(t *testing.T) {
	for value, want := range map[string]string{"a b": "k=a b", "12:00/x=%": "k=12%3A00%2Fx%3D%25", "": "k=" + DefaultPartition} {
		if got := PartitionDir("K", value); got != want || value != "" && Unescape(got[2:]) != value {
			t.Errorf("%q gives %q, want %q", value, got, want)
		}
	}
}
