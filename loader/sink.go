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
	runs    runs
	good    []int // scratch for the positions of a chunk's rows that have no fault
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
	s.good = s.good[:0]
	for i, r := range c.rows[:end] {
		if r.fault == nil {
			s.good = append(s.good, i)
		}
	}
	if err := s.useColumns(ctx, c.columns); err != nil {
		return err
	}
	done, err := s.storeLeniently(ctx, c, s.good)
	if !done && err == nil {
		err = s.storeStrictly(ctx, c, s.good)
	}
	if err != nil {
		return err
	}
	return s.rejectFaults(c, end)
}

var errSettled = errors.New("refused by the stand-in")

// suitsLoadData is false if the server must number rows, which LOAD DATA does with gaps. It is also false if a bad
// value could raise an error even there, as in a geometry or an expression: the driver then drops the connection.
func (s *sink) suitsLoadData(c *chunk) bool {
	return !c.numbered && !slices.ContainsFunc(s.table.columns, func(k *column) bool {
		return k.autoIncrement && !slices.Contains(c.columns, k) || k.leftOut || k.Type == schema.SQLGeometry
	})
}

// storeLeniently stores the rows through LOAD DATA or INSERT IGNORE, or else stores nothing.
func (s *sink) storeLeniently(ctx context.Context, c *chunk, rows []int) (done bool, err error) {
	load := s.localInfile && s.suitsLoadData(c)
	// A trigger's statements would be lenient too, and their warnings are lost.
	if s.checked || s.table.triggers || len(rows) == 0 || s.OnDuplicate != Ignore && (!load || s.OnDuplicate != Refuse) {
		return false, nil
	}
	if err := s.conn.Exec(ctx, "SAVEPOINT chunk"); err != nil {
		return false, err
	}
	before := s.result
	if load {
		done, err = s.loadData(ctx, c, rows)
	} else {
		done, err = s.insertIgnore(ctx, c, rows)
	}
	if done || err != nil {
		return done, err
	}
	s.result = before
	return false, s.conn.Exec(ctx, "ROLLBACK TO SAVEPOINT chunk")
}

func (s *sink) loadData(ctx context.Context, c *chunk, rows []int) (done bool, err error) {
	reader, last := rand.Text(), rows[len(rows)-1]
	mysql.RegisterReaderHandler(reader, func() io.Reader { return bytes.NewReader(c.span(0, last+1)) })
	defer mysql.DeregisterReaderHandler(reader)
	result, err := s.conn.SQL.ExecContext(ctx, s.loadStatement(c, reader))
	switch {
	case isLocalInfileRefusal(err):
		s.localInfile = false
		return false, nil
	case isRowError(err):
		return false, fmt.Errorf("%s to %d: the server refuses one of these rows: %w", c.place(0), c.rows[last].number, err)
	case err != nil:
		return false, err
	}
	stored, err := result.RowsAffected()
	if err != nil {
		return false, err
	}
	s.result.LoadData = true
	return s.confirm(ctx, stored, len(rows))
}

func (s *sink) insertIgnore(ctx context.Context, c *chunk, rows []int) (done bool, err error) {
	for len(rows) > 0 {
		size := runSize(min(len(rows), s.longestRun()))
		outcomes, err := s.sendRuns(ctx, verbInsertIgnore, c, rows, size, 1)
		if err == nil {
			err = outcomes[0].Err
		}
		if isRowError(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if done, err := s.confirm(ctx, outcomes[0].Changed, size); !done {
			return false, err
		}
		rows = rows[size:]
	}
	return true, nil
}

// confirm counts the last statement's rows if each was either stored without a warning or is a duplicate to ignore.
func (s *sink) confirm(ctx context.Context, stored int64, sent int) (bool, error) {
	var warnings, duplicates int64
	err := s.conn.SQL.QueryRowContext(ctx, "SHOW COUNT(*) WARNINGS").Scan(&warnings)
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
	if err != nil || warnings != duplicates || stored+duplicates != int64(sent) {
		return false, err
	}
	s.result.Rows += stored
	s.result.Ignored += duplicates
	return true, nil
}

// storeStrictly uses statements that are stored whole or not at all, and gives a fault to each row that the server refuses.
// A run shrinks after a refusal and grows after a success, so the work is in proportion to the rows.
func (s *sink) storeStrictly(ctx context.Context, c *chunk, rows []int) error {
	verb, ahead := verbInsert, 1
	switch {
	case s.OnDuplicate == UpdateOnly && !s.checked:
		verb, ahead = verbUpdate, len(rows) // a run of one row is never sent again, so many can go at once
	case s.OnDuplicate == UpdateOnly:
		verb = verbUpdate
	case s.OnDuplicate == Ignore && s.checked:
		verb = verbInsertIgnore
	}
	for limit := s.longestRun(); len(rows) > 0; {
		size := runSize(min(len(rows), limit))
		outcomes, err := s.sendRuns(ctx, verb, c, rows, size, ahead)
		if err != nil {
			return err
		}
		for _, o := range outcomes {
			switch {
			case o.Err == nil && verb == verbUpdate && o.Changed == 0:
				s.result.Ignored++
			case o.Err == nil:
				s.result.Rows += int64(size)
				limit = min(2*limit, s.longestRun())
			case !isRowError(o.Err) || s.checked && (size == 1 || !errors.Is(o.Err, errTooLarge)):
				return o.Err
			case size > 1:
				limit = max(1, size/8)
				continue
			case s.OnDuplicate == Ignore && mysqldb.Is(o.Err, codeDuplicate):
				s.result.Ignored++
			default:
				if c.rows[rows[0]].fault = s.explain(c, rows[0], o.Err); s.rejects == nil {
					return nil
				}
				if !s.table.transactional {
					s.refused = append(s.refused, s.seen+int64(rows[0]))
				}
			}
			rows = rows[size:]
		}
	}
	return nil
}

// rejectFaults saves the bad ones of the chunk's first rows, or with no rejects file returns the first.
func (s *sink) rejectFaults(c *chunk, end int) error {
	for i := 0; i < end && !s.checked; i++ {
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
