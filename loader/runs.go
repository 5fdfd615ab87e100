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
	fields     [][]byte
}

type runShape struct {
	verb string
	rows int
}

// useColumns readies s.runs for a chunk.
func (s *sink) useColumns(ctx context.Context, columns []*column) error {
	if slices.Equal(columns, s.runs.columns) {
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

// nextRun cuts the longest run of at most limit rows off the front of rows, which is not empty.
func nextRun(rows []int, limit int) []int {
	return rows[:1<<(bits.Len(uint(min(len(rows), limit)))-1)]
}

// sendRun stores some of a chunk's rows with one statement, and returns how many the server changed.
func (s *sink) sendRun(ctx context.Context, verb string, c *chunk, rows []int) (int64, error) {
	r := &s.runs
	r.binder.Reset()
	for _, row := range rows {
		r.fields = c.fields(r.fields[:0], row)
		for _, i := range r.order {
			if err := r.binder.add(r.binds[i], r.fields[i]); err != nil {
				return 0, err
			}
		}
	}
	if r.binder.Size() > s.maxStatement {
		return 0, errTooLarge
	}
	statement, err := s.prepared(ctx, runShape{verb, len(rows)})
	if err != nil {
		return 0, err
	}
	return statement.Exec(ctx, &r.binder.Parameters)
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
