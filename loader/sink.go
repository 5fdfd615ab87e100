package loader

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-sql-driver/mysql"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/schema"
)

// sink stores chunks in a table.
//
// It sends a whole chunk the fastest way. LOAD DATA LOCAL and INSERT IGNORE turn errors into warnings, so at any
// doubt the chunk is rolled back and sent again with strict INSERTs, in ever smaller runs, until the bad row stands alone.
type sink struct {
	*session
	into string // the quoted name of the table, or of its stand-in
	// checked is true for a table that cannot roll back, whose rows have all passed in a stand-in.
	checked bool
	// refused holds the position among all rows of each that the server refused, for the pass that follows a stand-in's.
	refused []int64
	seen    int64
	text    []byte
}

func (s *sink) store(ctx context.Context, c *chunk) error {
	defer func() { s.seen += int64(len(c.rows)) }()
	for s.checked && len(s.refused) > 0 && s.refused[0] < s.seen+int64(len(c.rows)) {
		c.rows[s.refused[0]-s.seen].fault, s.refused = errSettled, s.refused[1:]
	}
	// Without a rejects file the load ends at the first fault, but an earlier row may hold one that only the server sees.
	end := len(c.rows)
	if first := slices.IndexFunc(c.rows, func(r row) bool { return r.fault != nil }); first >= 0 && s.rejects == nil && !s.checked {
		end = first + 1
	}
	done, err := s.storeAtOnce(ctx, c, end)
	if err != nil {
		return err
	}
	if done {
		return s.rejectFaults(c, 0, end)
	}
	return s.storeInRuns(ctx, c, end)
}

var errSettled = errors.New("refused by the stand-in")

func good(rows []row) (n int64) {
	for _, r := range rows {
		if r.fault == nil {
			n++
		}
	}
	return n
}

// suitsLoadData is false if the server must number rows, which LOAD DATA does with gaps. It is also false if a bad
// value could raise an error even there, as in a geometry or an expression: the driver then drops the connection.
func (s *sink) suitsLoadData(c *chunk) bool {
	return !c.numbered && !slices.ContainsFunc(s.table.columns, func(k *column) bool {
		return k.autoIncrement && !slices.Contains(c.columns, k) || k.leftOut || k.Type == schema.SQLGeometry
	})
}

// storeAtOnce stores the chunk's first rows through a lenient statement, or nothing.
func (s *sink) storeAtOnce(ctx context.Context, c *chunk, end int) (done bool, err error) {
	load, rows := s.localInfile && s.suitsLoadData(c), good(c.rows[:end])
	// A trigger's statements would be lenient too, and their warnings are lost.
	if s.checked || s.table.triggers || rows == 0 || s.OnDuplicate != Ignore && (!load || s.OnDuplicate != Refuse) || !load && len(c.data) > s.maxStatement/4 {
		return false, nil
	}
	if err := s.conn.Exec(ctx, "SAVEPOINT chunk"); err != nil {
		return false, err
	}
	var result sql.Result
	if load {
		reader := rand.Text()
		mysql.RegisterReaderHandler(reader, func() io.Reader { return bytes.NewReader(c.span(0, end)) })
		defer mysql.DeregisterReaderHandler(reader)
		result, err = s.conn.SQL.ExecContext(ctx, s.loadStatement(c, reader))
	} else {
		result, err = s.conn.SQL.ExecContext(ctx, s.insertStatement(c, 0, end, "INSERT IGNORE"))
	}
	switch {
	case err == nil:
		if done, err = s.confirm(ctx, result, rows); done || err != nil {
			s.result.LoadData = s.result.LoadData || load
			return done, err
		}
	case load && isLocalInfileRefusal(err):
		s.localInfile = false
	case load && isRowError(err):
		return false, fmt.Errorf("%s to %d: the server refuses one of these rows: %w", c.place(0), c.rows[end-1].number, err)
	case !isRowError(err):
		return false, err
	}
	return false, s.conn.Exec(ctx, "ROLLBACK TO SAVEPOINT chunk")
}

// confirm counts the rows if each was either stored without a warning or is a duplicate to ignore.
func (s *sink) confirm(ctx context.Context, result sql.Result, rows int64) (bool, error) {
	stored, err := result.RowsAffected()
	if err != nil {
		return false, err
	}
	var warnings, duplicates int64
	if err := s.conn.SQL.QueryRowContext(ctx, "SHOW COUNT(*) WARNINGS").Scan(&warnings); err != nil {
		return false, err
	}
	if warnings > 0 && s.OnDuplicate == Ignore {
		err = each(ctx, s.conn, func(r *sql.Rows) error {
			var level, message sql.RawBytes
			var code uint16
			err := r.Scan(&level, &code, &message)
			if code == codeDuplicate {
				duplicates++
			}
			return err
		}, "SHOW WARNINGS")
	}
	if err != nil || warnings != duplicates || stored+duplicates != rows {
		return false, err
	}
	s.result.Rows += stored
	s.result.Ignored += duplicates
	return true, nil
}

// runRows is the most rows in one INSERT. The server spends more on each row of a longer one.
const runRows = 400

// storeInRuns uses strict statements, each of which is stored whole or not at all.
// A run shrinks after a refusal and grows after a success, so the work is in proportion to the rows.
func (s *sink) storeInRuns(ctx context.Context, c *chunk, end int) error {
	for from, size := 0, runRows; from < end; {
		if s.OnDuplicate == UpdateOnly {
			size = 1
		}
		to := min(from+size, end)
		err := s.storeRun(ctx, c, from, to)
		switch {
		case err == nil:
			size = min(2*size, runRows)
		case !isRowError(err) || s.checked && !errors.Is(err, errTooLarge):
			return err
		case to-from > 1:
			size = max(1, (to-from)/8)
			continue
		case s.OnDuplicate == Ignore && mysqldb.Is(err, codeDuplicate):
			s.result.Ignored++
		default:
			c.rows[from].fault = s.explain(c, from, err)
			if !s.table.transactional {
				s.refused = append(s.refused, s.seen+int64(from))
			}
		}
		if err := s.rejectFaults(c, from, to); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func (s *sink) storeRun(ctx context.Context, c *chunk, from, to int) error {
	rows := good(c.rows[from:to])
	var statement string
	switch {
	case rows == 0:
		return nil
	case s.OnDuplicate == UpdateOnly:
		statement = s.updateStatement(c, from)
	case s.OnDuplicate == Ignore && s.checked:
		statement = s.insertStatement(c, from, to, "INSERT IGNORE")
	default:
		statement = s.insertStatement(c, from, to, "INSERT")
	}
	if len(statement) > s.maxStatement {
		return errTooLarge
	}
	result, err := s.conn.SQL.ExecContext(ctx, statement)
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err == nil && changed == 0 && s.OnDuplicate == UpdateOnly {
		s.result.Ignored++
		return nil
	}
	s.result.Rows += rows
	return nil
}

func (s *sink) rejectFaults(c *chunk, from, to int) error {
	for i := from; i < to && !s.checked; i++ {
		fault := c.rows[i].fault
		if fault == nil {
			continue
		}
		if s.rejects == nil {
			return fmt.Errorf("%s: %w", c.place(i), fault)
		}
		s.result.Rejected++
		if err := s.rejects.Write([]string{c.file, fmt.Sprint(c.rows[i].number), fault.Error(), string(c.raw[c.before(i).rawEnd:c.rows[i].rawEnd])}); err != nil {
			return fmt.Errorf("--rejects: %w", err)
		}
	}
	return nil
}
