package importer

import (
	"context"
	"errors"
	"time"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

const (
	watchInterval = 200 * time.Millisecond
	// checkInterval spaces out the comparisons of definitions, which cost the server more.
	checkInterval = 2 * time.Second
)

var errInTheWay = errors.New("a change to its definition is waiting for this import, and the application waits behind that, " +
	"so the import gives way; run it again when the change is done")

// watch guards the application while the readers work. A running SELECT holds a metadata lock; an
// ALTER that waits for it makes every later statement on the table wait too. Only such a later
// statement can see that without a privilege, so watch keeps preparing one.
func (q *queue) watch(ctx context.Context) error {
	var conn *mysqldb.Conn
	for checked := time.Now(); sleep(ctx, watchInterval) == nil; {
		var err error
		if conn == nil {
			if conn, err = q.connect(ctx); err != nil { // the run is no worse off than any other reader
				_ = sleep(ctx, checkInterval)
				continue
			}
			defer conn.Close()
			err = conn.Exec(ctx, "SET lock_wait_timeout = 1")
		}
		if err == nil {
			err = q.probe(ctx, conn)
		}
		if err == nil && time.Since(checked) >= checkInterval {
			err = q.checkFinished(ctx, conn)
			checked = time.Now()
		}
		if errors.Is(err, errInTheWay) || errors.Is(err, errAltered) || errors.Is(err, errMaybeSwapped) {
			return err
		} else if mysqldb.IsLost(err) {
			conn = nil
		}
	}
	return nil
}

func (q *queue) probe(ctx context.Context, conn *mysqldb.Conn) error {
	q.mu.Lock()
	reading := map[*table][]*split{}
	for _, splits := range q.running {
		for _, s := range splits {
			if s.table.transactional() && s.holdsLock.Load() {
				reading[s.table] = append(reading[s.table], s)
			}
		}
	}
	q.mu.Unlock()
	for t, splits := range reading {
		_, err := conn.Describe(ctx, "SELECT 1 FROM "+t.from+where(t.filters...))
		if !mysqldb.Is(err, mysqldb.ErrLockTimeout) {
			if mysqldb.IsLost(err) {
				return err
			}
			continue
		}
		for _, s := range splits {
			if s.holdsLock.Load() {
				return t.failed(errInTheWay)
			}
		}
	}
	return nil
}

// checkFinished compares the definitions of finished tables now, so that a later change to one does not fail the run.
func (q *queue) checkFinished(ctx context.Context, conn *mysqldb.Conn) error {
	q.mu.Lock()
	finished := q.unchecked
	q.mu.Unlock()
	if err := q.unchanged(ctx, conn, finished); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unchecked = q.unchecked[len(finished):]
	return nil
}
