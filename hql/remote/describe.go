package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/schema"
)

// texts returns a small result, with NULL as the empty string.
func (c *Conn) texts(ctx context.Context, statement string) (rows [][]string, err error) {
	err = c.Query(ctx, statement, func(r *Rows) error {
		return r.Each(func(cells [][]byte) error {
			row := make([]string, max(3, len(cells)))
			for i, cell := range cells {
				row[i] = string(cell)
			}
			rows = append(rows, row)
			return nil
		})
	})
	return rows, err
}

// lists reports whether a SHOW statement gives the name in a column.
func (c *Conn) lists(ctx context.Context, show string, column int, name string) (bool, error) {
	rows, err := c.texts(ctx, show+" LIKE "+schema.QuoteString(strings.ToLower(name)))
	return slices.ContainsFunc(rows, func(row []string) bool { return strings.EqualFold(strings.Trim(row[column], "`"), name) }), err
}

// DatabaseLocation returns the directory of a database's tables, or "" if there is no such database.
func (c *Conn) DatabaseLocation(ctx context.Context, database string) (string, error) {
	if exists, err := c.lists(ctx, "SHOW DATABASES", 0, database); !exists {
		return "", err
	}
	rows, err := c.texts(ctx, "DESCRIBE DATABASE "+schema.QuoteName(database))
	location := details(rows)["location"]
	if !c.spark && len(rows) > 0 {
		location = rows[0][2]
	}
	if err == nil && location == "" {
		err = fmt.Errorf("%s does not say where the database %s is", c, database)
	}
	return location, err
}

// details indexes what DESCRIBE FORMATTED prints after the columns, by label in lower case.
// Hive's parameters, which have no label, are indexed by name.
func details(rows [][]string) map[string]string {
	found := map[string]string{}
	columns := max(0, slices.IndexFunc(rows, func(row []string) bool { return strings.HasPrefix(row[0], "# Detailed") }))
	for _, row := range rows[columns:] {
		if strings.TrimSpace(row[0]) == "" {
			row = row[1:]
		}
		// For a partition, Spark goes on to repeat the labels for its table.
		if label := strings.ToLower(strings.TrimRight(row[0], ": ")); found[label] == "" {
			found[label] = strings.TrimSpace(row[1])
		}
	}
	return found
}

// location returns a path among details as Hadoop would take it. Before version 4, Spark prints it as a URI.
func (c *Conn) location(details map[string]string) string {
	if c.spark && (strings.HasPrefix(c.version, "2.") || strings.HasPrefix(c.version, "3.")) {
		return catalog.Unescape(details["location"])
	}
	return details["location"]
}

// Table returns the definition of a table in an existing database, with its Location, or nil if there is none.
// A table that would not show the rows of plain files in that location is an error.
func (c *Conn) Table(ctx context.Context, database, name string) (*schema.Table, error) {
	column, describe := 0, c.hiveTable
	if c.spark {
		column, describe = 1, c.sparkTable
	}
	if exists, err := c.lists(ctx, "SHOW TABLES IN "+schema.QuoteName(database), column, name); !exists {
		return nil, err
	}
	statement, err := describe(ctx, schema.QuoteName(database)+"."+schema.QuoteName(name))
	var t *schema.Table
	if err == nil {
		statement.Name.Database, statement.Name.Name = database, strings.ToLower(name)
		t, err = plainTable(statement)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load %s.%s on %s: %w", database, name, c, err)
	}
	return t, nil
}

func unloadable(what string) error {
	return fmt.Errorf("it is %s; import into another table, and INSERT from that with run-hql --engine", what)
}

func plainTable(s *syntax.CreateTable) (*schema.Table, error) {
	switch {
	case strings.EqualFold(s.Properties["transactional"], "true"):
		return nil, unloadable("transactional")
	case s.Buckets != nil:
		return nil, unloadable("bucketed")
	case s.Storage.Handler != "" || s.Properties["storage_handler"] != "" || s.Location == "":
		return nil, unloadable("not a directory of files")
	case s.Properties["spark.sql.sources.provider"] != "":
		return nil, errors.New("it is one of Spark's data source tables; load it through Spark's Thrift server")
	}
	t, err := catalog.Define(s)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"avro.schema.url", "avro.schema.literal", "serialization.encoding", "timestamp.formats"} {
		if value, ok := catalog.Property(t, key); ok && !strings.EqualFold(value, "UTF-8") {
			return nil, unloadable("declared with " + key)
		}
	}
	return t, nil
}

func parseTable(ddl string) (*syntax.CreateTable, error) {
	statement, err := syntax.Parse(ddl)
	if err != nil {
		return nil, fmt.Errorf("its definition is not supported: %s", err.Error())
	}
	if create, ok := statement.(*syntax.CreateTable); ok {
		return create, nil
	}
	return nil, unloadable("a view")
}

func (c *Conn) hiveTable(ctx context.Context, name string) (*syntax.CreateTable, error) {
	rows, err := c.texts(ctx, "SHOW CREATE TABLE "+name)
	if err != nil {
		return nil, err
	}
	var ddl strings.Builder
	for _, row := range rows {
		if strings.TrimSpace(row[0]) == "STORED AS DIRECTORIES" {
			return nil, unloadable("bucketed by skewed values")
		}
		if strings.HasPrefix(row[0], "ALTER TABLE ") { // constraints follow
			break
		}
		ddl.WriteString(row[0] + "\n")
	}
	return parseTable(strings.TrimRight(ddl.String(), "; \n"))
}

// sparkTable reads DESCRIBE, because Spark's SHOW CREATE TABLE leaves out locations and does not escape backslashes.
func (c *Conn) sparkTable(ctx context.Context, name string) (*syntax.CreateTable, error) {
	rows, err := c.texts(ctx, "DESCRIBE FORMATTED "+name)
	if err != nil {
		return nil, err
	}
	about := details(rows)
	provider := strings.ToLower(cmp.Or(about["provider"], "hive"))
	switch {
	case strings.Contains(about["type"], "VIEW"):
		return nil, unloadable("a view")
	case about["num buckets"] != "":
		return nil, unloadable("bucketed")
	case provider != "hive" && provider != "parquet" && provider != "orc":
		return nil, unloadable("a " + provider + " table")
	}
	var columns, keys []string
	for list := &columns; len(rows) > 0 && rows[0][0] != ""; rows = rows[1:] {
		if rows[0][0] == "# Partition Information" {
			list = &keys
		} else if rows[0][0] != "# col_name" {
			*list = append(*list, schema.QuoteName(rows[0][0])+" "+rows[0][1])
		}
	}
	ddl := "CREATE TABLE t (" + strings.Join(slices.DeleteFunc(columns, func(c string) bool { return slices.Contains(keys, c) }), ", ") + ")"
	if keys != nil {
		ddl += " PARTITIONED BY (" + strings.Join(keys, ", ") + ")"
	}
	s, err := parseTable(ddl)
	if err != nil {
		return nil, err
	}
	s.Location, s.Properties, s.Storage = c.location(about), sparkProperties(about["table properties"]), syntax.Storage{FileFormat: provider}
	if provider == "hive" {
		s.Storage.FileFormat = about["inputformat"]
		s.Storage.SerDe, s.Storage.Properties = about["serde library"], sparkProperties(about["storage properties"])
	}
	return s, nil
}

var sparkKey = regexp.MustCompile(`(?:^|, )([A-Za-z][\w.-]*)=`)

// sparkProperties reads [key=value, key=value], in which nothing is escaped.
func sparkProperties(list string) map[string]string {
	list = strings.TrimSuffix(strings.TrimPrefix(list, "["), "]")
	properties, end := map[string]string{}, len(list)
	for _, at := range slices.Backward(sparkKey.FindAllStringSubmatchIndex(list, -1)) {
		properties[list[at[2]:at[3]]], end = list[at[1]:end], at[0]
	}
	return properties
}
