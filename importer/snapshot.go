package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/warehouse"
)

const (
	snapshotAttempts = 3
	// maxLocks bounds the connections that hold locks. The largest tables get them.
	maxLocks  = 24
	savepoint = "sqimport"
)

// beginSnapshot opens the readers and begins a snapshot on each.
//
// MySQL cannot hand a snapshot to another session. But two snapshots agree on a table that nobody
// could write to while both began, so the tables worth sharing are locked for that instant. The
// lead reads the others alone.
func (r *run) beginSnapshot(ctx context.Context) error {
	wanted, err := r.chooseLocks(ctx)
	if err != nil {
		return err
	}
	locks := newLockSet(r, wanted)
	defer locks.close()
	// The locks choose first: if connections run short, fewer readers are better than no lock.
	conns := r.connectMany(ctx, len(locks.names)+r.usefulReaders(func(t *table) bool { return len(t.splits) > 1 })-1)
	r.readers = append([]*mysqldb.Conn{r.lead}, locks.adopt(conns)...)
	if err := r.readClock(ctx); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		held := locks.acquire(ctx)
		err := r.onEveryReader(ctx, r.startStatements()...)
		held = locks.release(ctx, held)
		if err != nil {
			return err
		}
		agreed := r.samePosition(ctx)
		for _, t := range r.tables {
			locked := wanted[t] != nil && !slices.ContainsFunc(wanted[t], func(b *mysqldb.Table) bool { return !held[b.SQLName()] })
			t.shared = locked || agreed && t.frozen || r.Relaxed || !t.transactional()
			t.window.setDrained(locked)
		}
		unshared := slices.ContainsFunc(r.tables, func(t *table) bool { return wanted[t] != nil && (!t.shared || t.window != nil && !t.window.drained) })
		if !unshared || attempt == snapshotAttempts || locks.refusal != nil && r.moment.Position == "" {
			break
		}
		if locks.refusal == nil { // let the writers that we held up catch up
			if err := sleep(ctx, time.Duration(attempt)*lockDeadline/2); err != nil {
				return err
			}
		}
	}
	r.explainUnshared(locks.refusal, wanted)
	keep := r.usefulReaders(func(t *table) bool { return t.shared })
	for _, c := range r.readers[min(keep, len(r.readers)):] {
		c.Close()
	}
	r.readers = r.readers[:min(keep, len(r.readers))]
	return ctx.Err()
}

// chooseLocks returns the tables that need locks, each with the base tables to lock.
func (r *run) chooseLocks(ctx context.Context) (map[*table][]*mysqldb.Table, error) {
	wanted, names := map[*table][]*mysqldb.Table{}, map[string]bool{}
	mixed := false // finding what a view reads takes several statements, so it is done only if it may matter
	if slices.ContainsFunc(r.tables, func(t *table) bool { return t.composed() }) {
		var err error
		if mixed, err = r.lead.HasTablesOutsideSnapshots(ctx); err != nil {
			return nil, err
		}
	}
	for _, t := range slices.SortedStableFunc(slices.Values(r.tables), func(a, b *table) int { return cmp.Compare(b.bytes, a.bytes) }) {
		switch {
		case r.Relaxed:
			t.caveat("read without a snapshot, under --relaxed-isolation")
			continue
		case !t.transactional():
			t.caveat(fmt.Sprintf("%s has no transactions, so the table is whole but from its own moment", t.def.Engine))
		}
		alone := len(t.splits) == 1 && t.window == nil
		if alone && (!t.composed() || !mixed) {
			continue
		}
		bases, err := r.baseTables(ctx, &t.source)
		if err != nil {
			return nil, t.failed(err)
		}
		loose := slices.IndexFunc(bases, func(b *mysqldb.Table) bool { return !b.Transactional })
		if loose >= 0 && t.composed() {
			t.caveat(fmt.Sprintf("it may read %s, which has no transactions and is from its own moment", bases[loose].Name))
		}
		if t.frozen = bases != nil && loose < 0; alone {
			continue
		}
		if !t.frozen && t.transactional() { // some of what it reads may change between two statements
			t.joinSplits()
		} else if len(names) < maxLocks {
			wanted[t] = bases
			for _, b := range bases {
				names[b.SQLName()] = true
			}
		}
	}
	return wanted, nil
}

// joinSplits makes one statement of a table's ranges.
func (t *table) joinSplits() {
	whole := &split{table: t}
	overlap := slices.DeleteFunc(t.splits, func(s *split) bool {
		whole.Size += s.Size
		return !s.Overlap
	})
	t.splits = append([]*split{whole}, overlap...)
}

// usefulReaders counts the readers that would have work if any of them could read the tables that open reports.
func (r *run) usefulReaders(open func(*table) bool) int {
	n, own := 0, 0
	for _, t := range r.tables {
		if open(t) || r.Relaxed || !t.transactional() {
			n += len(t.splits)
		} else {
			own = 1
		}
	}
	return max(1, min(r.Readers, n+own))
}

// connectMany opens up to n connections at once. A server that gives fewer only slows the run.
func (r *run) connectMany(ctx context.Context, n int) []*mysqldb.Conn {
	conns, errs := make([]*mysqldb.Conn, n), make([]error, n)
	var wg sync.WaitGroup
	for i := range conns {
		wg.Go(func() { conns[i], errs[i] = r.connect(ctx) })
	}
	wg.Wait()
	conns = slices.DeleteFunc(conns, func(c *mysqldb.Conn) bool { return c == nil })
	if err := cmp.Or(errs...); err != nil && ctx.Err() == nil {
		r.note("going on with %d connections fewer: %v", n-len(conns), err)
	}
	return conns
}

// readClock reads the server's time before any lock is asked for. Every statement that began
// earlier has then committed when the lock is granted.
func (r *run) readClock(ctx context.Context) error {
	row, err := r.lead.Row(ctx, "SELECT UNIX_TIMESTAMP()")
	if err != nil {
		return err
	}
	seconds, err := strconv.ParseInt(row[0], 10, 64)
	if err != nil {
		return err
	}
	r.moment = warehouse.Snapshot{Time: time.Unix(seconds, 0).UTC()}
	// NOW() in a view or condition then means the same in every split. A server may forbid this.
	if err := r.onEveryReader(ctx, "SET timestamp = "+row[0]); !mysqldb.Is(err, mysqldb.ErrPrivilege, mysqldb.ErrOption) {
		return err
	}
	return nil
}

func (r *run) startStatements() []string {
	if r.Relaxed {
		return nil
	}
	return []string{"START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY", "SAVEPOINT " + savepoint}
}

func (r *run) onEveryReader(ctx context.Context, statements ...string) error {
	var g errgroup.Group
	for _, c := range r.readers {
		g.Go(func() error {
			_, err := c.QueryAll(ctx, statements...)
			return err
		})
	}
	return g.Wait()
}

// samePosition records the snapshot's place in the binary log, which MariaDB and Percona give,
// and reports whether every reader has the same one.
func (r *run) samePosition(ctx context.Context) bool {
	if r.Relaxed {
		return false
	}
	for i, c := range r.readers {
		position := c.SnapshotPosition(ctx)
		if i == 0 {
			r.moment.Position = position
		}
		if position == "" || position != r.moment.Position {
			return false
		}
	}
	return r.lead.LogsEveryWrite(ctx)
}

func (r *run) explainUnshared(refusal error, wanted map[*table][]*mysqldb.Table) {
	for _, t := range r.tables {
		switch {
		case wanted[t] == nil || t.shared || len(t.splits) == 1 || r.Readers == 1:
		case mysqldb.Is(refusal, mysqldb.ErrDatabaseDenied, mysqldb.ErrTableDenied):
			r.note("reading on one connection, to keep one snapshot; GRANT LOCK TABLES ON %s.* would make it parallel", mysqldb.QuoteName(r.db.Config.Database))
			return
		case refusal != nil:
			r.note("reading on one connection, to keep one snapshot: %v", refusal)
			return
		default:
			r.note("%s: reading on one connection, to keep one snapshot: its writers were never all between transactions", t.label())
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
