package loader

import (
	"context"
	"math/bits"
	"slices"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

// The verbs of the statements that take a run of rows.
const (
	verbInsert       = "INSERT"
	verbInsertIgnore = "INSERT IGNORE"
	verbUpdate       = "UPDATE"
)

// runValues is the most values in one statement. The server spends more on each value of a longer one.
const runValues = 8192

// runs holds the prepared statements for rows of one set of columns. Parsing each row would take
// the server as long as storing it. A run's length is a power of two, so few statements are needed.
type runs struct {
	columns    []*column
	order      []int      // the field of each of a row's parameters
	binds      []bindFunc // by field
	statements map[runShape]*mysqldb.Prepared
	binder     binder
	bound      []int // the rows in the binder
	fields     [][]byte
}

type runShape struct {
	verb string
	rows int
}

// useColumns readies s.runs for a chunk.
func (s *sink) useColumns(ctx context.Context, columns []*column) error {
	if s.runs.bound = nil; slices.Equal(columns, s.runs.columns) {
		return nil
	}
	for _, statement := range s.runs.statements {
		if err := statement.Close(ctx); err != nil {
			return err
		}
	}
	s.runs = runs{columns: columns, statements: map[runShape]*mysqldb.Prepared{}}
	var key []int
	for i, c := range columns {
		if s.runs.binds = append(s.runs.binds, c.bindFunc()); s.OnDuplicate == UpdateOnly && slices.Contains(s.updateKey, c) {
			key = append(key, i)
		} else {
			s.runs.order = append(s.runs.order, i)
		}
	}
	s.runs.order = append(s.runs.order, key...)
	return nil
}

// longestRun returns the most rows in one statement.
func (s *sink) longestRun() int {
	if s.OnDuplicate == UpdateOnly {
		return 1
	}
	return max(1, runValues/len(s.runs.columns))
}

// runSize returns the longest run of at most n rows.
func runSize(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

// sendRuns stores the first of a chunk's rows, in up to most runs of size rows, and returns the outcome of each.
func (s *sink) sendRuns(ctx context.Context, verb string, c *chunk, rows []int, size, most int) ([]mysqldb.Outcome, error) {
	statement, err := s.prepared(ctx, runShape{verb, size})
	if isRowError(err) {
		return []mysqldb.Outcome{{Err: err}}, nil
	} else if err != nil {
		return nil, err
	}
	for run := 0; run < most && len(rows) >= size; run, rows = run+1, rows[size:] {
		if err := s.runs.bind(c, rows[:size]); err != nil {
			return nil, err
		}
		tooLarge := s.runs.binder.Size() > s.maxStatement
		if tooLarge && run == 0 {
			return []mysqldb.Outcome{{Err: errTooLarge}}, nil
		}
		if tooLarge || !statement.Queue(&s.runs.binder.Parameters) {
			break
		}
	}
	return statement.Run(ctx, func() {
		if len(rows) > 0 { // the likely next run; an error will come again
			_ = s.runs.bind(c, rows[:runSize(min(len(rows), size))])
		}
	})
}

// bind fills the binder with some rows of the chunk, unless it has them already.
func (r *runs) bind(c *chunk, rows []int) error {
	if slices.Equal(rows, r.bound) {
		return nil
	}
	r.binder.Reset()
	r.bound = nil
	for _, row := range rows {
		r.fields = c.fields(r.fields[:0], row)
		for _, i := range r.order {
			if err := r.binder.add(r.binds[i], r.fields[i]); err != nil {
				return err
			}
		}
	}
	r.bound = rows
	return nil
}

func (s *sink) prepared(ctx context.Context, shape runShape) (*mysqldb.Prepared, error) {
	if statement, ok := s.runs.statements[shape]; ok {
		return statement, nil
	}
	var text string
	if shape.verb == verbUpdate {
		text = s.updateStatement(s.runs.columns)
	} else {
		text = s.insertStatement(s.runs.columns, shape.verb, shape.rows)
	}
	if len(text) > s.maxStatement {
		return nil, errTooLarge
	}
	statement, err := s.conn.Prepare(ctx, text)
	if err == nil {
		s.runs.statements[shape] = statement
	}
	return statement, err
}
