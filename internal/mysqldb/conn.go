package mysqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Conn is one session. It is used by one goroutine at a time.
type Conn struct {
	// SQL runs what the methods below do not cover.
	SQL *sql.Conn

	MariaDB bool
	// Server tells apart the servers that may answer at one address.
	Server    string
	SQLMode   string
	MaxPacket int
	// ReadsOthersFiles is set if InnoDB is read-only, as on a cloud replica that shares its writer's storage.
	ReadsOthersFiles bool
	// Pipelines is set if statements can share a round trip.
	Pipelines bool

	snapshotPositions bool
	dictionary        bool // information_schema answers without opening tables

	config   *Config
	greeting uint32 // the session number that the connection was greeted with
	tag      string // the name of a lock that the session holds while it lives
	wire     *wire
	closed   bool
	cutOff   bool
}

func (c *Conn) setUp(ctx context.Context) error {
	var version string
	var session uint64
	var aurora bool
	err := c.SQL.QueryRowContext(ctx, "SELECT CAST(CONCAT(VERSION(), @@version_comment) AS BINARY), CAST(CONCAT_WS(':', @@hostname, @@port, @@server_id) AS BINARY), "+
		"CAST(@@sql_mode AS BINARY), @@max_allowed_packet, @@innodb_read_only, CONNECTION_ID(), COALESCE(@@basedir, '') LIKE '/rdsdbbin/oscar%' LIMIT 1").
		Scan(&version, &c.Server, &c.SQLMode, &c.MaxPacket, &c.ReadsOthersFiles, &session, &aurora)
	if err != nil {
		return c.config.explainLogin(err)
	}
	c.MariaDB = strings.Contains(version, "MariaDB")
	c.Pipelines = !c.config.NoPipeline && session == uint64(c.greeting) && !aurora // Aurora has a proxy built in
	c.dictionary = !c.MariaDB && !strings.HasPrefix(version, "5.")
	c.snapshotPositions = c.MariaDB || strings.Contains(version, "Percona")
	settings := "SET NAMES utf8mb4, autocommit = 1, completion_type = 0, sql_select_limit = 18446744073709551615, sql_big_selects = 1, " +
		"sql_auto_is_null = 0, sql_safe_updates = 0, net_write_timeout = 86400, net_read_timeout = 86400, wait_timeout = 2000000, "
	if c.MariaDB {
		settings += "max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0"
	} else {
		settings += "max_execution_time = 0 /*!80003 , information_schema_stats_expiry = 0 */"
	}
	// Galera has no named locks; then only Kill is lost.
	if done, err := c.QueryAll(ctx, settings, "DO GET_LOCK('"+c.tag+"', 0)"); done[0] == nil {
		return fmt.Errorf("cannot set up the session: %w", err)
	}
	if variables := c.config.SessionVariables; variables != "" {
		// The rows must arrive in UTF-8 whatever the variables say.
		if err := c.Exec(ctx, "SET "+variables+", character_set_results = utf8mb4, character_set_client = utf8mb4"); err != nil {
			return fmt.Errorf("connection parameter sessionVariables: %w", err)
		}
		return c.SQL.QueryRowContext(ctx, "SELECT CAST(@@sql_mode AS BINARY) LIMIT 1").Scan(&c.SQLMode)
	}
	return nil
}

// valueModes are the SQL modes that change how stored values read or compare, or bring another grammar.
var valueModes = strings.Fields("PAD_CHAR_TO_FULL_LENGTH EMPTY_STRING_IS_NULL NO_ZERO_DATE NO_ZERO_IN_DATE TRADITIONAL ORACLE MSSQL MAXDB")

// LockPatience is how many seconds a reader waits for a table that someone else has locked.
const LockPatience = 30

// ReadOnly makes the session read stored values as they are, and change nothing. The time zone and
// the SQL modes that only shape the grammar stay, so users' SQL means what it means in the mysql client.
func (c *Conn) ReadOnly(ctx context.Context) error {
	modes := slices.DeleteFunc(strings.Split(c.SQLMode, ","), func(mode string) bool { return slices.Contains(valueModes, mode) })
	settings := fmt.Sprintf("SET sql_mode = '%s', lock_wait_timeout = %d", strings.Join(modes, ","), LockPatience)
	_, err := c.QueryAll(ctx, settings, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
	return err
}

// Exec runs statements in turn.
func (c *Conn) Exec(ctx context.Context, statements ...string) error {
	for _, s := range statements {
		if _, err := c.SQL.ExecContext(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// Result is a whole result, as text.
type Result struct {
	Names []string
	Rows  [][]sql.NullString
}

// Query returns a small result.
func (c *Conn) Query(ctx context.Context, query string) (*Result, error) {
	var r Result
	err := c.Each(ctx, query, func(names []string) { r.Names = names }, func(row []sql.NullString) error {
		r.Rows = append(r.Rows, slices.Clone(row))
		return nil
	})
	return &r, err
}

// Each runs a statement on the text protocol, and hands over the column names and then each row, which it reuses.
func (c *Conn) Each(ctx context.Context, query string, header func([]string), visit func([]sql.NullString) error) (err error) {
	rows, err := c.SQL.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	header(names)
	row, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Row returns the first row of a small result, with NULL as the empty string, or nil if there is none.
func (c *Conn) Row(ctx context.Context, query string) ([]string, error) {
	r, err := c.Query(ctx, query)
	if err != nil || len(r.Rows) == 0 {
		return nil, err
	}
	return Strings(r.Rows[0]), nil
}

// Strings returns a row with NULL as the empty string.
func Strings(row []sql.NullString) []string {
	values := make([]string, len(row))
	for i, v := range row {
		values[i] = v.String
	}
	return values
}

// Field returns the named column of a row, or the empty string if it is NULL or missing.
func (r *Result) Field(row int, name string) string {
	if i := slices.IndexFunc(r.Names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
		return r.Rows[row][i].String
	}
	return ""
}

// interrupted reports whether the socket was closed under a statement, which may still run on the server.
func (c *Conn) interrupted() bool {
	if c.closed {
		return c.cutOff
	}
	return c.SQL.Raw(func(conn any) error {
		if !conn.(driver.Validator).IsValid() {
			return driver.ErrBadConn
		}
		return nil
	}) != nil
}

// Close ends the session, and with it any transaction and lock. It is safe to repeat.
func (c *Conn) Close() {
	c.cutOff, c.closed, c.wire = c.interrupted(), true, nil
	_ = c.SQL.Close()
}
