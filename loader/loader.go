// Package loader puts delimited files and warehouse tables into MySQL, exactly or not at all.
//
// One goroutine reads rows, checks each value against its column and packs them into chunks,
// while another sends the chunks to the server in one transaction.
package loader

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

// OnDuplicate says what a row does when its key is already in the table.
type OnDuplicate uint8

const (
	// Refuse makes it a bad row.
	Refuse OnDuplicate = iota
	// Ignore leaves it out.
	Ignore
	// Update changes the table's row in place.
	Update
	// UpdateOnly changes the rows with the same Options.UpdateKey, and adds none.
	UpdateOnly
)

// Options are what every load has.
type Options struct {
	Table string
	// Columns names the column of each field, in order. By default names in the data, or else positions, decide.
	Columns     []string
	OnDuplicate OnDuplicate
	UpdateKey   []string
	// Rejects, if set, gets the bad rows as CSV, and the others are loaded.
	Rejects io.Writer
	// DryRun does everything, and then rolls back.
	DryRun bool
	// Progress, if set, hears how many rows are loaded, and how many of the input's bytes are read.
	Progress func(rows, read, total int64)
}

// Result is what a load did.
type Result struct {
	Rows int64
	// Ignored counts the duplicates under Ignore, and the rows that changed nothing under UpdateOnly.
	Ignored  int64
	Rejected int64
	LoadData bool     // whether the rows went through LOAD DATA LOCAL
	Created  string   // the statement that made the table
	Notes    []string // how each file was read
}

// source is the rows of a load.
type source interface {
	// read gives b all the rows. It may be called twice.
	read(b *builder) error
	// position returns the bytes read and their total. It is called from another goroutine.
	position() (read, total int64)
}

// session is one load on one connection.
type session struct {
	Options
	conn         *mysqldb.Conn
	table        *table
	updateKey    []*column
	localInfile  bool
	maxStatement int
	utc          bool // the connection's time zone
	rejects      *csv.Writer
	result       Result
}

// newSession makes the connection strict. Of the server's sql_mode it keeps only the rules on dates and division.
func newSession(ctx context.Context, conn *mysqldb.Conn, o Options) (*session, error) {
	s := &session{Options: o, conn: conn}
	if err := conn.SQL.QueryRowContext(ctx, `SELECT @@local_infile,
		IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) IN ('UTC', 'Etc/UTC', '+00:00')`).Scan(&s.localInfile, &s.utc); err != nil {
		return nil, err
	}
	s.maxStatement = conn.MaxPacket - 1024 // room for the packet's own fields
	kept := slices.DeleteFunc(strings.Split(conn.SQLMode, ","), func(m string) bool {
		return m != "NO_ZERO_DATE" && m != "NO_ZERO_IN_DATE" && m != "ERROR_FOR_DIVISION_BY_ZERO"
	})
	err := s.conn.Exec(ctx, "SET NAMES utf8mb4", "SET sql_mode = '"+strings.Join(append(kept, "STRICT_ALL_TABLES", "NO_AUTO_VALUE_ON_ZERO"), ",")+
		"', sql_notes = 1, sql_quote_show_create = 1, foreign_key_checks = 1, unique_checks = 1, lc_messages = 'en_US'")
	// If the account may not do this, duplicates to ignore are only found more slowly.
	_ = conn.Exec(ctx, "SET max_error_count = 65535")
	if o.Rejects != nil && err == nil {
		s.rejects = csv.NewWriter(o.Rejects)
		err = s.rejects.Write([]string{"file", "line", "reason", "row"})
	}
	return s, err
}

func (s *session) useUTC(ctx context.Context) error {
	s.utc = true
	return s.conn.Exec(ctx, "SET time_zone = '+00:00'")
}

// load stores the source's rows in s.table.
func (s *session) load(ctx context.Context, from source) (err error) {
	if len(s.UpdateKey) > 0 {
		if s.updateKey, err = s.table.named("--update-key", s.UpdateKey); err != nil {
			return err
		}
	}
	if !s.table.transactional {
		return s.loadThroughStandIn(ctx, from)
	}
	return s.transact(ctx, from, &sink{session: s, into: mysqldb.QuoteName(s.table.name)}, !s.DryRun)
}

// transact stores the source's rows in one transaction.
func (s *session) transact(ctx context.Context, from source, to *sink, commit bool) error {
	// A deadlock ends the transaction, and under START TRANSACTION the statements sent ahead would then commit by themselves.
	if err := s.conn.Exec(ctx, "SET autocommit = 0"); err != nil {
		return err
	}
	err := s.pump(ctx, from, to)
	if s.rejects != nil && err == nil {
		if s.rejects.Flush(); s.rejects.Error() != nil {
			err = fmt.Errorf("--rejects: %w", s.rejects.Error())
		}
	}
	if err == nil {
		err = ctx.Err()
	}
	if err != nil || !commit {
		// A failure here means that the connection is gone, and the server rolls back by itself.
		_ = s.conn.Exec(ctx, "ROLLBACK", "SET autocommit = 1")
		return err
	}
	// An interrupt from here on would leave the outcome unknown.
	if err := s.conn.Exec(context.WithoutCancel(ctx), "COMMIT"); err != nil {
		return fmt.Errorf("the commit failed, and the table has either all of the rows or none: %w", err)
	}
	return nil
}

// pump reads in one goroutine and stores in this one. Errors are reported in the order of the input.
func (s *session) pump(ctx context.Context, from source, to *sink) error {
	const chunks = 2
	full, free := make(chan *chunk, chunks), make(chan *chunk, chunks)
	for range chunks - 1 {
		free <- &chunk{}
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	var readErr, storeErr error
	go func() {
		defer close(full)
		b := &builder{ctx: reading, full: full, free: free, keepRaw: s.rejects != nil, limit: firstBytes, accept: to.accept, chunk: &chunk{}}
		readErr = from.read(b)
		readErr = cmp.Or(readErr, b.flush())
	}()
	for c := range full {
		if storeErr != nil {
			continue
		}
		if storeErr = to.store(ctx, c); storeErr != nil {
			stop()
			continue
		}
		if free <- c; s.Progress != nil {
			read, total := from.position()
			s.Progress(s.result.Rows, read, total)
		}
	}
	return cmp.Or(storeErr, readErr)
}
