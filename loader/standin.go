package loader

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

// ErrPartial marks the one failure that leaves rows behind: an interrupted write to a table that cannot roll back.
var ErrPartial = errors.New("the table cannot roll back, and the load stopped")

// standIn is a temporary table, which no one else sees and which goes with the connection however that ends.
const standIn = "`sqimport_stand_in`"

// loadThroughStandIn serves a table that cannot roll back: every row is first tried on a copy that can.
func (s *session) loadThroughStandIn(ctx context.Context, from source) error {
	name := mysqldb.QuoteName(s.table.name)
	defer s.dropStandIn(ctx)
	if err := s.copyToStandIn(ctx, name); err != nil {
		return fmt.Errorf("table %s cannot roll back, so the rows must first be tried on a temporary copy, and making that failed: %w", s.table.name, err)
	}
	trial := &sink{session: s, into: standIn}
	if err := s.transact(ctx, from, trial, false); err != nil || s.DryRun {
		return err
	}
	result := s.result
	s.result.Rows = 0
	err := s.pump(ctx, from, &sink{session: s, into: name, checked: true, refused: trial.refused})
	if err != nil {
		return fmt.Errorf("%w after %d rows: %w", ErrPartial, s.result.Rows, err)
	}
	s.result, s.result.LoadData = result, false
	return nil
}

func (s *session) copyToStandIn(ctx context.Context, name string) error {
	// A temporary InnoDB table can have no full-text index, and only unique ones matter here.
	change := "ALTER TABLE " + standIn + " ENGINE = InnoDB, ROW_FORMAT = DYNAMIC"
	err := each(ctx, s.conn, func(rows *sql.Rows) error {
		var index string
		err := rows.Scan(&index)
		change += ", DROP INDEX " + mysqldb.QuoteName(index)
		return err
	}, "SELECT DISTINCT index_name FROM information_schema.statistics"+thisTable+" AND index_type IN ('FULLTEXT', 'SPATIAL')", s.table.name)
	if err != nil {
		return err
	}
	statements := []string{"CREATE TEMPORARY TABLE " + standIn + " LIKE " + name, change}
	if len(s.table.uniqueKeys) > 0 || s.OnDuplicate == UpdateOnly {
		list := joinColumns(writable(s.table.columns), ", ", (*column).quoted)
		statements = append(statements, fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", standIn, list, name))
	}
	return s.conn.Exec(ctx, statements...)
}

func (s *session) dropStandIn(ctx context.Context) {
	_ = s.conn.Exec(ctx, "DROP TEMPORARY TABLE IF EXISTS "+standIn) // if this fails the connection is gone, and the table with it
}

// loadIntoNew fills a stand-in for s.table, which does not exist yet, and makes the table from it in one statement.
func (s *session) loadIntoNew(ctx context.Context, from source) error {
	definition := " (\n  " + joinColumns(s.table.columns, ",\n  ", func(c *column) string { return c.quoted() + " " + c.Declared }) +
		"\n) ENGINE = InnoDB CHARACTER SET utf8mb4"
	s.result.Created = "CREATE TABLE " + mysqldb.QuoteName(s.table.name) + definition
	if err := s.conn.Exec(ctx, "CREATE TEMPORARY TABLE "+standIn+definition); err != nil {
		return fmt.Errorf("--create, which fills a temporary table first: %w", err)
	}
	defer s.dropStandIn(ctx)
	if err := s.transact(ctx, from, &sink{session: s, into: standIn}, true); err != nil || s.DryRun {
		return err
	}
	return s.conn.Exec(context.WithoutCancel(ctx), s.result.Created+" SELECT * FROM "+standIn)
}

// writable returns the columns that take a value, leaving out nil.
func writable(columns []*column) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return c == nil || c.leftOut })
}
