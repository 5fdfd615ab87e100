package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/writer"
)

// split is the rows of one statement, which become one part. Its exported fields go in the journal.
type split struct {
	table     *table
	Condition string `json:"condition,omitempty"`
	// Overlap marks the split that reads again below an incremental import's mark.
	Overlap bool `json:"overlap,omitempty"`
	// Size estimates the bytes.
	Size   int64        `json:"size"`
	Result *splitResult `json:"result,omitempty"`

	holdsLock atomic.Bool
}

type splitResult struct {
	Part       format.Part `json:"part"`
	ZeroDates  int64       `json:"zero_dates,omitempty"`
	Escaped    int64       `json:"escaped,omitempty"`
	Unreadable string      `json:"unreadable,omitempty"`

	// Digest and SourceRows serve --validate. The first split counts the rows of all.
	Digest     digest `json:"digest,omitzero"`
	SourceRows int64  `json:"-"`

	// misfits has, by column, a value that needs a wider type.
	misfits map[int]string
	// unwritten is set if the split was only searched for misfits.
	unwritten bool
}

// readSplit reads s into its part.
func (q *queue) readSplit(ctx context.Context, conn *mysqldb.Conn, s *split) (*splitResult, error) {
	t, out := s.table, q.newOutput(s)
	defer out.abandon()
	statement := t.statement(s)
	q.Observer.Detail(statement)
	err := conn.Stream(ctx, statement, func(rows *mysqldb.Rows) error { return q.receive(ctx, conn, rows, out) })
	if err == nil && q.Validate && s == t.splits[0] {
		out.result.SourceRows, err = t.count(ctx, conn)
	}
	if err == nil && q.mustFree(conn, t) {
		err = q.freeTables(ctx, conn)
	}
	if s.holdsLock.Store(false); err != nil {
		t.progress.Rows.Add(-out.rows)
		return nil, asAltered(err)
	}
	return out.close()
}

// readTogether reads as many of the leading splits as can share their round trips. Any error is the next one's.
func (q *queue) readTogether(ctx context.Context, conn *mysqldb.Conn, splits []*split) ([]*splitResult, error) {
	if len(splits) == 1 {
		return nil, nil
	}
	statements, results := make([]string, len(splits)), make([]*splitResult, len(splits))
	for i, s := range splits {
		statements[i] = s.table.statement(s)
	}
	done, err := conn.StreamAll(ctx, statements, freeStatement, func(i int, rows *mysqldb.Rows) error {
		q.Observer.Detail(statements[i])
		out := q.newOutput(splits[i])
		defer out.abandon()
		err := q.receive(ctx, conn, rows, out)
		if splits[i].holdsLock.Store(false); err == nil {
			results[i], err = out.close()
		}
		return err
	})
	return results[:done], asAltered(err)
}

// asAltered explains the errors of a statement that was sound when the run began.
func asAltered(err error) error {
	if mysqldb.Is(err, mysqldb.ErrNoTable, mysqldb.ErrNoColumn) {
		return errAltered
	}
	return err
}

// freeStatement gives up a reader's metadata locks, and keeps its snapshot.
const freeStatement = "ROLLBACK TO SAVEPOINT " + savepoint

func (r *run) freeTables(ctx context.Context, conn *mysqldb.Conn) error {
	if r.Relaxed {
		return nil
	}
	return conn.Exec(ctx, freeStatement)
}

// receive decodes a split's rows into its output.
func (q *queue) receive(ctx context.Context, conn *mysqldb.Conn, rows *mysqldb.Rows, out *splitOutput) error {
	t, columns := out.table, out.columns
	out.holdsLock.Store(true)
	decoder, err := conn.NewDecoder(rows, columns)
	if err != nil {
		return fmt.Errorf("%w: %w", errAltered, err)
	}
	if t.dest != nil {
		if out.file, err = writer.Create(q.FS, t.dest.partsDir(), q.stem(t.dest, 'm', slices.Index(t.splits, out.split)), t.hiveTable()); err != nil {
			return err
		}
	}
	for paid := int64(0); ; {
		b, err := decoder.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range columns {
			if columns[i].Misfit != "" {
				t.misfit.Store(true)
			}
		}
		if err := out.write(b); err != nil {
			return err
		}
		for q.limiter != nil && paid < rows.Bytes {
			n := min(rows.Bytes-paid, int64(q.limiter.Burst()))
			if err := q.limiter.WaitN(ctx, int(n)); err != nil {
				return err
			}
			paid += n
		}
	}
}

// splitOutput takes one split's batches.
type splitOutput struct {
	*split
	columns  []mysqldb.Column // with what the decoder has met in them
	caster   *caster
	file     *writer.File // nil when the rows are only digested
	digester *digester    // nil when they are only written
	rows     int64
	result   *splitResult
}

func (q *queue) newOutput(s *split) *splitOutput {
	t := s.table
	out := &splitOutput{split: s, columns: t.decoderColumns(), caster: newCaster(t.columns), result: &splitResult{}}
	if q.Validate || t.dest == nil {
		out.digester = newDigester(t.layout, true)
	}
	return out
}

// abandon removes a part that was not completed.
func (o *splitOutput) abandon() {
	if o.file != nil {
		o.file.Abort()
	}
}

func (o *splitOutput) write(b *batch.Batch) error {
	o.rows += int64(b.Rows)
	o.table.progress.Rows.Add(int64(b.Rows))
	if o.table.misfit.Load() { // the table will be read again; this pass only finds every such column
		o.result.unwritten = true
		return nil
	}
	b, err := o.caster.cast(b)
	if err != nil && o.file == nil { // to a verification, that is only a difference
		o.table.misfit.Store(true)
		return nil
	} else if err != nil {
		return err
	}
	if o.digester != nil {
		o.digester.add(b, &o.result.Digest)
	}
	if o.file == nil {
		return nil
	}
	err = o.file.Write(b)
	if _, disk := errors.AsType[*fs.PathError](err); err != nil && !disk {
		return rejected{err}
	}
	return err
}

func (o *splitOutput) close() (*splitResult, error) {
	result := o.result
	result.misfits = map[int]string{}
	for i, c := range o.columns {
		if result.ZeroDates += c.ZeroDates; c.Misfit != "" {
			result.misfits[i] = c.Misfit
		}
	}
	if o.file == nil || result.unwritten {
		return result, nil
	}
	part, err := o.file.Close()
	if err != nil {
		return nil, err
	}
	part.Name = storage.Join(o.table.dest.partition, part.Name)
	result.Part, result.Escaped = part, o.file.Escaped()
	if why := o.file.Unreadable(); why != nil {
		result.Unreadable = why.Error()
	}
	return result, nil
}
