package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

// queue hands splits to the readers, the largest first.
type queue struct {
	*run
	limiter *rate.Limiter // nil when there is no limit

	mu      sync.Mutex
	changed *sync.Cond
	// Any reader may take an open split, and only the lead one of its own.
	open, own []*split
	running   map[*mysqldb.Conn][]*split
	// unchecked holds the finished tables whose definitions have not been compared since.
	unchecked []*table
	freed     time.Time // when the lead last freed its tables
}

// readSplits reads every split that is not done, and ends the snapshot.
func (r *run) readSplits(ctx context.Context) error {
	q := &queue{run: r, running: map[*mysqldb.Conn][]*split{}}
	q.changed = sync.NewCond(&q.mu)
	if r.BytesPerSecond > 0 {
		q.limiter = rate.NewLimiter(rate.Limit(r.BytesPerSecond), int(max(1, r.BytesPerSecond/10)))
	}
	for _, t := range r.tables {
		q.add(t)
	}
	q.sort()

	g, reading := errgroup.WithContext(ctx)
	defer context.AfterFunc(reading, q.wake)()
	watching, stopWatching := context.WithCancel(reading)
	defer stopWatching()
	var workers sync.WaitGroup
	for _, c := range slices.Clone(r.readers) {
		workers.Add(1)
		g.Go(func() error {
			defer workers.Done()
			return q.work(reading, c)
		})
	}
	g.Go(func() error { return q.watch(watching) })
	workers.Wait()
	stopWatching()
	if err := g.Wait(); err != nil {
		return err
	}
	return q.finish(ctx)
}

// finish ends the snapshot and compares the last definitions. Any connection can, even a new one.
func (q *queue) finish(ctx context.Context) error {
	defer func() {
		for _, c := range q.readers {
			c.Close()
		}
	}()
	if q.lead.Exec(ctx, "ROLLBACK") != nil {
		c, err := q.connect(ctx)
		if err != nil {
			return err
		}
		q.lead, q.readers = c, append(q.readers, c)
	}
	return q.unchanged(ctx, q.lead, q.unchecked)
}

func (q *queue) add(t *table) {
	waiting := 0
	for _, s := range t.splits {
		if s.Result != nil {
			continue
		}
		if waiting++; t.shared {
			q.open = append(q.open, s)
		} else {
			q.own = append(q.own, s)
		}
	}
	t.progress.Done.Store(waiting == 0)
}

func (q *queue) sort() {
	for _, splits := range [][]*split{q.open, q.own} {
		slices.SortStableFunc(splits, func(a, b *split) int { return cmp.Compare(b.Size, a.Size) })
	}
}

func (q *queue) wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.changed.Broadcast()
}

func (q *queue) work(ctx context.Context, c *mysqldb.Conn) error {
	for {
		splits := q.take(ctx, c)
		if splits == nil {
			return context.Cause(ctx)
		}
		results, err := q.readTogether(ctx, c, splits)
		for i, s := range splits {
			var result *splitResult
			if i < len(results) {
				result = results[i]
			} else if err == nil {
				result, err = q.readSplit(ctx, c, s)
			}
			switch {
			case result != nil:
				if err := q.complete(c, s, result); err != nil {
					return s.table.failed(err)
				}
			case ctx.Err() == nil && mysqldb.IsLost(err):
				return q.lose(c, s, err)
			default:
				return s.table.failed(err)
			}
		}
	}
}

// take returns c's next splits, or nil at the end. An idle reader waits, as splits may come back.
func (q *queue) take(ctx context.Context, c *mysqldb.Conn) []*split {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ; ctx.Err() == nil && len(q.open)+len(q.own)+len(q.running) > 0; q.changed.Wait() {
		from, n := &q.open, 1
		if c == q.lead && len(q.own) > 0 {
			from, n = &q.own, q.together(c, q.own)
		}
		if len(*from) == 0 {
			continue
		}
		splits := (*from)[:n:n]
		*from, q.running[c] = (*from)[n:], splits
		for _, s := range splits {
			if s.table.started.IsZero() {
				s.table.started = time.Now()
			}
		}
		return splits
	}
	return nil
}

// together returns how many of the next splits c should ask for at once: one, or a run of small tables.
func (q *queue) together(c *mysqldb.Conn, splits []*split) int {
	if !c.Pipelines || q.limiter != nil || q.Validate {
		return 1
	}
	n := 0
	for size := int64(0); n < min(len(splits), tablesPerStatement) && splits[n].table.small && size < minSplitBytes; n++ {
		size += splits[n].Size
	}
	return max(1, n)
}

// maxHold is how long a reader may keep the metadata locks of small tables that it has finished.
const maxHold = 200 * time.Millisecond

// mustFree reports whether c has to free its tables after reading t. Doing so costs a round trip,
// which a lead that cannot pipeline saves while it goes from one small table to the next.
func (q *queue) mustFree(c *mysqldb.Conn, t *table) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if c != q.lead {
		return true
	}
	if t.small && q.limiter == nil && len(q.own) > 0 && q.own[0].table.small && time.Since(q.freed) < maxHold {
		return false
	}
	q.freed = time.Now()
	return true
}

// complete records a split's result. After a table's last split, it has the table read again if
// a column must be widened.
func (q *queue) complete(c *mysqldb.Conn, s *split, result *splitResult) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer q.changed.Broadcast()
	if q.running[c] = q.running[c][1:]; len(q.running[c]) == 0 {
		delete(q.running, c)
	}
	t := s.table
	s.Result = result
	if slices.ContainsFunc(t.splits, func(s *split) bool { return s.Result == nil }) {
		return q.saveJournal(t)
	}
	widened := false
	for i := range t.columns {
		if at := slices.IndexFunc(t.splits, func(s *split) bool { return s.Result.misfits[i] != "" }); at >= 0 && t.dest != nil {
			if err := q.widen(t, i, t.splits[at].Result.misfits[i]); err != nil {
				return err
			}
			widened = true
		}
	}
	if widened {
		q.restart(t)
		q.sort()
		return nil
	}
	t.ended, q.unchecked = time.Now(), append(q.unchecked, t)
	t.progress.Done.Store(true)
	return q.saveJournal(t)
}

// restart queues all of a table's splits again. None may be queued or running.
func (q *queue) restart(t *table) {
	for _, s := range t.splits {
		s.Result = nil
	}
	t.progress.Rows.Store(0)
	t.misfit.Store(false)
	q.add(t)
}

// lose retires a reader whose connection broke. Another takes its split. If it was the lead,
// another becomes the lead and reads the unshared tables anew, so that all are from one snapshot.
func (q *queue) lose(c *mysqldb.Conn, s *split, cause error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer q.changed.Broadcast()
	delete(q.running, c)
	if q.readers = slices.DeleteFunc(q.readers, func(other *mysqldb.Conn) bool { return other == c }); len(q.readers) == 0 {
		return s.table.failed(fmt.Errorf("%w, and with it the snapshot", cause))
	}
	q.note("%s: %v; the other readers go on from the same snapshot", s.table.label(), cause)
	if s.table.shared {
		q.open = append(q.open, s)
	}
	if c == q.lead {
		q.lead, q.own = q.readers[0], nil
		for _, t := range q.tables {
			if !t.shared {
				q.restart(t)
			}
		}
	}
	q.sort()
	return nil
}
