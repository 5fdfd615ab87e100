package remote

import (
	"context"
	"fmt"
	"strings"

	"github.com/sqimport/sqimport/schema"
)

// CreateDatabase makes a database unless it exists.
func (c *Conn) CreateDatabase(ctx context.Context, name string) error {
	return c.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+schema.QuoteName(name))
}

// CreateTable declares t. With discover set, the partitions that its location holds are added too.
func (c *Conn) CreateTable(ctx context.Context, t *schema.Table, discover bool) error {
	if err := c.Exec(ctx, strings.TrimSuffix(t.DDL(false), ";\n")); err != nil || !discover {
		return err
	}
	return c.Exec(ctx, "MSCK REPAIR TABLE "+t.QualifiedName())
}

// AddColumns puts more columns at the end of t and of its partitions.
func (c *Conn) AddColumns(ctx context.Context, t *schema.Table, columns []schema.Column) error {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = schema.QuoteName(column.Name) + " " + column.Type.DDL()
	}
	statement := "ALTER TABLE " + t.QualifiedName() + " ADD COLUMNS (" + strings.Join(items, ", ") + ")"
	if !c.spark && len(t.PartitionKeys) > 0 {
		statement += " CASCADE"
	}
	return c.Exec(ctx, statement)
}

// Expect readies t, or its partition with these values, for files that are about to appear. It adds
// the partition, withdraws the statistics from which Hive would answer queries, and returns the location.
func (c *Conn) Expect(ctx context.Context, t *schema.Table, values []string) (location string, err error) {
	target := t.QualifiedName()
	rows, err := c.texts(ctx, "DESCRIBE FORMATTED "+target)
	if err != nil {
		return "", err
	}
	about := details(rows)
	if len(values) > 0 {
		pairs := make([]string, len(values))
		for i, value := range values {
			pairs[i] = schema.QuoteName(t.PartitionKeys[i].Name) + "=" + schema.QuoteString(value)
		}
		partition := " PARTITION (" + strings.Join(pairs, ", ") + ")"
		if err := c.Exec(ctx, "ALTER TABLE "+target+" ADD IF NOT EXISTS"+partition); err != nil {
			return "", err
		}
		target += partition
		if rows, err = c.texts(ctx, "DESCRIBE FORMATTED "+target); err != nil {
			return "", err
		}
		serDe := about["serde library"]
		if about = details(rows); about["serde library"] != serDe {
			return "", fmt.Errorf("%s has another format than its table; drop that partition first", target)
		}
	}
	if !c.spark && strings.Contains(about["column_stats_accurate"], "true") {
		err = c.Exec(ctx, "ALTER TABLE "+target+" UPDATE STATISTICS SET ('numRows'='-1')")
	}
	return c.location(about), err
}

// Refresh makes the server forget what it has cached of a table's files.
func (c *Conn) Refresh(ctx context.Context, t *schema.Table) error {
	if !c.spark {
		return nil
	}
	return c.Exec(ctx, "REFRESH TABLE "+t.QualifiedName())
}
