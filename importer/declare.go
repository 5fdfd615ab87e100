package importer

import (
	"context"
	"fmt"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/schema"
)

// Declare returns the table that a Hive import with these options would declare. It reads no
// rows, so no column is widened.
func Declare(ctx context.Context, db *mysqldb.DB, options Options) (*schema.Table, error) {
	r, err := newRun(ctx, db, options)
	if err != nil {
		return nil, err
	}
	if err := r.findTables(ctx); err != nil {
		return nil, err
	}
	if err := r.describe(ctx); err != nil {
		return nil, err
	}
	if err := r.nameTables(); err != nil {
		return nil, err
	}
	t := r.tables[0]
	if err := r.Hive.name(t); err != nil {
		return nil, err
	}
	declared, err := r.declare(t)
	if err != nil {
		return nil, fmt.Errorf("no DDL would read such files exactly: %w", err)
	}
	declared.External, declared.Location = r.Hive.ExternalDir != "", r.Hive.ExternalDir
	return declared, nil
}
