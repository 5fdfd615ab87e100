package loader

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/loader/literal"
	"github.com/sqimport/sqimport/schema"
)

// table is the destination of a load.
type table struct {
	name          string
	columns       []*column
	uniqueKeys    []uniqueKey // the primary key first
	transactional bool
	triggers      bool
}

type column struct {
	literal.Column
	narrow        bool // its character set may lack characters
	autoIncrement bool
	leftOut       bool // a file's values for it are not stored: it is generated, or not a column of the table
	invisible     bool
	required      bool // it has no default
}

type uniqueKey struct {
	name    string
	columns []*column // nil for a part that is an expression
}

func (t *table) column(name string) *column {
	for _, c := range t.columns {
		if strings.EqualFold(c.Name, name) {
			return c
		}
	}
	return nil
}

// named returns the columns that a flag lists.
func (t *table) named(flag string, list []string) ([]*column, error) {
	columns := make([]*column, len(list))
	for i, name := range list {
		if columns[i] = t.column(strings.TrimSpace(name)); columns[i] == nil {
			return nil, fmt.Errorf("%s: table %s has no column %q; it has %s", flag, t.name, name, names(t.columns))
		}
		if slices.Contains(columns[:i], columns[i]) {
			return nil, fmt.Errorf("%s names %q twice", flag, name)
		}
	}
	return columns, nil
}

// visible returns the columns of SELECT *.
func (t *table) visible() []*column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return c.invisible })
}

func names(columns []*column) string {
	return joinColumns(columns, ", ", func(c *column) string { return c.Name })
}

func joinColumns(columns []*column, separator string, spell func(*column) string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = spell(c)
	}
	return strings.Join(parts, separator)
}

func (c *column) quoted() string { return mysqldb.QuoteName(c.Name) }

// each runs a query and calls scan for each row.
func each(ctx context.Context, conn *mysqldb.Conn, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := conn.SQL.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

var errNoTable = errors.New("does not exist, or this account has no privilege on it")

const thisTable = " WHERE table_schema = DATABASE() AND table_name = ?"

func describe(ctx context.Context, conn *mysqldb.Conn, name string) (*table, error) {
	t := &table{name: name}
	var database, engine, transactions sql.NullString
	if err := conn.SQL.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&database); err != nil {
		return nil, err
	}
	if !database.Valid {
		return nil, mysqldb.ErrNoDatabaseNamed
	}
	err := conn.SQL.QueryRowContext(ctx, `SELECT t.engine, (SELECT transactions FROM information_schema.engines e WHERE e.engine = t.engine),
		EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = DATABASE() AND event_object_table = ?)
		FROM information_schema.tables t`+thisTable, name, name).Scan(&engine, &transactions, &t.triggers)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, fmt.Errorf("table %s.%s %w", database.String, name, errNoTable)
	case err != nil:
		return nil, err
	case !engine.Valid:
		return nil, fmt.Errorf("%s is a view; load the table under it", name)
	}
	t.transactional = transactions.String == "YES"

	if err := each(ctx, conn, t.scanColumn, `SELECT column_name, data_type, column_type, is_nullable = 'NO', column_default IS NULL, extra,
		COALESCE(numeric_precision, 0), COALESCE(numeric_scale, datetime_precision, -1), COALESCE(character_maximum_length, 0),
		COALESCE(character_set_name <> 'utf8mb4', FALSE)
		FROM information_schema.columns`+thisTable+" ORDER BY ordinal_position", name); err != nil {
		return nil, err
	}
	if conn.MariaDB {
		if err := each(ctx, conn, t.scanCheck,
			"SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema = DATABASE() AND table_name = ?", name); err != nil {
			return nil, err
		}
	}
	return t, each(ctx, conn, t.scanKeyPart, `SELECT index_name, COALESCE(column_name, '') FROM information_schema.statistics`+thisTable+
		" AND non_unique = 0 ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index", name)
}

var member = regexp.MustCompile(`'((?:[^']|'')*)'`)

func (t *table) scanColumn(rows *sql.Rows) error {
	c := &column{}
	var dataType, extra string
	var noDefault bool
	if err := rows.Scan(&c.Name, &dataType, &c.Declared, &c.NotNull, &noDefault, &extra, &c.Precision, &c.Scale, &c.Length, &c.narrow); err != nil {
		return err
	}
	switch c.Type = schema.SQLType(dataType); {
	case strings.HasSuffix(dataType, "text"):
		c.Type = schema.SQLText
	case strings.HasSuffix(dataType, "blob"), dataType == "vector":
		c.Type = schema.SQLBlob
	case strings.HasPrefix(dataType, "geom"), strings.HasPrefix(dataType, "multi"), dataType == "point", dataType == "linestring", dataType == "polygon":
		c.Type = schema.SQLGeometry
	case c.Type == schema.SQLEnum, c.Type == schema.SQLSet:
		for _, m := range member.FindAllStringSubmatch(c.Declared, -1) {
			c.Members = append(c.Members, strings.ReplaceAll(m[1], "''", "'"))
		}
	case c.Scale < 0 && c.Type != schema.SQLBit:
		c.Precision = 0
	}
	c.Scale = max(c.Scale, 0)
	c.Unsigned = c.IsNumber() && strings.Contains(c.Declared, "unsigned")
	words := strings.FieldsFunc(strings.ToLower(extra), func(r rune) bool { return r == ' ' || r == ',' })
	c.autoIncrement, c.leftOut, c.invisible = slices.Contains(words, "auto_increment"), slices.Contains(words, "generated"), slices.Contains(words, "invisible")
	c.required = c.NotNull && noDefault && !c.autoIncrement && !c.leftOut
	t.columns = append(t.columns, c)
	return nil
}

// scanCheck finds MariaDB's JSON columns, which are text with a check.
func (t *table) scanCheck(rows *sql.Rows) error {
	var clause string
	err := rows.Scan(&clause)
	for _, c := range t.columns {
		if clause == "json_valid("+c.quoted()+")" {
			c.Type = schema.SQLJSON
		}
	}
	return err
}

func (t *table) scanKeyPart(rows *sql.Rows) error {
	var key, name string
	if err := rows.Scan(&key, &name); err != nil {
		return err
	}
	if n := len(t.uniqueKeys); n == 0 || t.uniqueKeys[n-1].name != key {
		t.uniqueKeys = append(t.uniqueKeys, uniqueKey{name: key})
	}
	last := &t.uniqueKeys[len(t.uniqueKeys)-1]
	last.columns = append(last.columns, t.column(name))
	return nil
}
