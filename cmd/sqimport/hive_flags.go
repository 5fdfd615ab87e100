package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/remote"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/importer"
	"github.com/sqimport/sqimport/schema"
)

// hiveFlags make an import load a table of the warehouse.
type hiveFlags struct {
	importer.Hive
	load, overwrite bool
	key, value      *string
	hcatalogTable   string
	// stanza is the layout that --hcatalog-storage-stanza names.
	stanza *schema.Layout
	server serverFlags
	// cluster is the server whose tables are loaded, if any.
	cluster *remote.Address
}

func (f *hiveFlags) declare() *flagGroup {
	return group("Hive").
		toggle(&f.load, "hive-import", "load a table in --warehouse-dir (default: $SQIMPORT_WAREHOUSE, then ./warehouse)").
		text(&f.Table, "hive-table", "the table's `[DB.]NAME` (default: the source's)").
		text(&f.Database, "hive-database hcatalog-database", "the table's `DATABASE`").
		toggle(&f.overwrite, "hive-overwrite drop-and-create-hcatalog-table", "replace the table's or partition's rows instead of adding to them").
		toggle(&f.MustCreate, "create-hive-table create-hcatalog-table", "fail if the table exists").
		optional(&f.key, "hive-partition-key", "the partition `KEY`").
		optional(&f.value, "hive-partition-value", "the `VALUE` of the partition that takes the rows").
		path(&f.ExternalDir, "external-table-dir", "keep a new table's files in `DIR`").
		text(&f.hcatalogTable, "hcatalog-table", "like --hive-import --hive-table `NAME`, but matching columns by name").
		list(&f.PartitionKeys, "hcatalog-partition-keys", "several partition `KEYS`").
		list(&f.PartitionValues, "hcatalog-partition-values", "their `VALUES`").
		parsed("hcatalog-storage-stanza", "a new table's `CLAUSE`, such as 'STORED AS PARQUET'", func(clause string) error {
			table, err := parseTable("(c INT) " + clause)
			if err != nil {
				return err
			}
			l := table.Layout
			if l.Format == schema.JSON || l.Format == schema.OpenCSV || l.SkipHeader+l.SkipFooter > 0 ||
				table.Handler != "" || table.Location != "" || table.Buckets != nil || len(table.PartitionKeys) > 0 {
				return errors.New("it can only choose delimited text, Parquet, Avro or ORC; for more, create the table with run-hql first")
			}
			f.stanza = &l
			return nil
		})
}

func (f *hiveFlags) declareCluster() *flagGroup {
	return group("Cluster").
		text(&f.server.url, "hs2-url", "load the tables of the Hive or Spark server at `URL` (default: $SQIMPORT_HS2_URL, then $HIVE_CONF_DIR's)").
		text(&f.server.user, "hs2-user", "log in there as `USER`").
		text(&f.server.password, "hs2-password", "with this `PASSWORD` (default: $SQIMPORT_HS2_PASSWORD)").
		path(&f.server.passwordFile, "hs2-password-file", "or with the password in `FILE`")
}

// parseTable reads what follows the name in a CREATE TABLE statement.
func parseTable(definition string) (*schema.Table, error) {
	statement, err := syntax.Parse("CREATE TABLE t " + definition)
	if err != nil {
		return nil, errors.New(strings.SplitN(err.Error(), "\n", 2)[0])
	}
	create, ok := statement.(*syntax.CreateTable)
	if !ok {
		return nil, errors.New("it is not part of a CREATE TABLE statement")
	}
	return catalog.Define(create)
}

// layout returns a new table's layout, given the one that the other flags ask for.
func (f *hiveFlags) layout(asked schema.Layout, codec schema.Codec) schema.Layout {
	if f.stanza == nil || f.stanza.Format == asked.Format && f.stanza.Codec == "" && (asked.Format != schema.Text || f.stanza.Dialect == schema.HiveDialect()) {
		return asked
	}
	l := *f.stanza
	l.Codec = cmp.Or(l.Codec, codec)
	return l
}

// wanted reports whether the flags ask for a Hive import.
func (f *hiveFlags) wanted() bool { return f.load || f.hcatalogTable != "" }

// options returns the table that the flags name.
func (f *hiveFlags) options() (*importer.Hive, error) {
	h := f.Hive
	h.Table, h.ByName = cmp.Or(f.hcatalogTable, h.Table), f.hcatalogTable != ""
	if database, table, qualified := strings.Cut(h.Table, "."); qualified {
		if h.Database != "" && !strings.EqualFold(h.Database, database) {
			return nil, fmt.Errorf("--hive-table names the database %s, and --hive-database %s; give one", database, h.Database)
		}
		h.Database, h.Table = database, table
	}
	if f.key != nil {
		h.PartitionKeys = append(h.PartitionKeys, *f.key)
	}
	if f.value != nil {
		h.PartitionValues = append(h.PartitionValues, *f.value)
	}
	return &h, nil
}

// target points o at the table that a Hive import loads.
func (f *hiveFlags) target(c *console, o *importer.Options) (err error) {
	if o.Hive, err = f.options(); err != nil {
		return err
	}
	if h := o.Hive; len(h.PartitionKeys) != len(h.PartitionValues) || slices.Contains(h.PartitionValues, "") {
		return errors.New("each partition key needs one value; give --hive-partition-key and --hive-partition-value together")
	}
	switch f.cluster, err = c.clusterAddress(f.server); {
	case err != nil:
	case f.cluster == nil:
		o.WarehouseDir, err = c.warehouseDir(o.WarehouseDir)
	default:
		if o.Hive.Database = cmp.Or(o.Hive.Database, f.cluster.Database); c.asSqoop {
			o.WarehouseDir = "" // to Sqoop it is staging, which scripts clear
		}
	}
	return err
}
