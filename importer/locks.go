package importer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

// lockDeadline is how long one attempt waits for its locks, and so about how long writers wait for us.
const lockDeadline = 250 * time.Millisecond

// lockSet holds tables against writers for an instant.
//
// Each table has its own connection. One LOCK TABLES over several can close a cycle with an
// application's transaction, which the server breaks by aborting the application. Separate
// sessions form no cycle that it can see, and our own deadline ends the wait.
type lockSet struct {
	run   *run
	names []string
	conns map[string]*mysqldb.Conn
	// answers carries each request's outcome, and waiting has those that are still out.
	answers chan lockAnswer
	waiting map[string]bool
	cancel  context.CancelFunc
	// refusal is why locks cannot be had at all.
	refusal error
}

type lockAnswer struct {
	name string
	err  error
}

func newLockSet(r *run, wanted map[*table][]*mysqldb.Table) *lockSet {
	l := &lockSet{run: r, conns: map[string]*mysqldb.Conn{}}
	if r.lead.ReadsOthersFiles {
		l.refusal = errors.New("the server has innodb_read_only set, so a lock there may not hold up the one that writes")
		return l
	}
	for _, bases := range wanted {
		for _, b := range bases {
			l.names = append(l.names, b.SQLName())
		}
	}
	slices.Sort(l.names)
	l.names = slices.Compact(l.names)
	return l
}

// adopt gives a connection to each table that lacks one, and returns those that are left.
func (l *lockSet) adopt(conns []*mysqldb.Conn) []*mysqldb.Conn {
	for _, name := range l.names {
		if l.conns[name] == nil && len(conns) > 0 {
			l.conns[name], conns = conns[0], conns[1:]
		}
	}
	if len(l.conns) == 0 && len(l.names) > 0 {
		l.refusal = errors.New("the server gives no second connection")
	}
	return conns
}

// acquire returns the tables that it has locked by the deadline. Call release next.
func (l *lockSet) acquire(ctx context.Context) map[string]bool {
	held := map[string]bool{}
	l.answers, l.waiting = make(chan lockAnswer, len(l.names)), map[string]bool{}
	if ctx, l.cancel = context.WithCancel(ctx); l.refusal != nil {
		return held
	}
	l.adopt(l.run.connectMany(ctx, len(l.names)-len(l.conns)))
	for name, c := range l.conns {
		l.waiting[name] = true
		go func() {
			// Should this process freeze, the server's own timeouts free the table.
			l.answers <- lockAnswer{name, c.Exec(ctx, "SET lock_wait_timeout = 1, wait_timeout = 1", "LOCK TABLES "+name+" READ")}
		}()
	}
	for deadline := time.After(lockDeadline); len(l.waiting) > 0; {
		select {
		case a := <-l.answers:
			delete(l.waiting, a.name)
			if a.err == nil {
				held[a.name] = true
			} else if !mysqldb.IsLost(a.err) && !mysqldb.Is(a.err, mysqldb.ErrLockTimeout, mysqldb.ErrDeadlock) {
				l.refusal = a.err
			}
		case <-deadline:
			return held
		}
	}
	return held
}

// release frees the tables, and returns those that were still held: a session that the server
// ended meanwhile has lost its lock.
func (l *lockSet) release(ctx context.Context, held map[string]bool) map[string]bool {
	var mu sync.Mutex
	var wg sync.WaitGroup
	confirmed := map[string]bool{}
	for name := range held {
		wg.Go(func() {
			// If only the second fails, so does the next attempt.
			if done, _ := l.conns[name].QueryAll(ctx, "UNLOCK TABLES", "SET wait_timeout = 60"); done[0] != nil {
				mu.Lock()
				defer mu.Unlock()
				confirmed[name] = true
			}
		})
	}
	for name := range l.waiting { // a waiting session does not notice a closed socket
		l.run.lead.Kill(ctx, l.conns[name])
	}
	wg.Wait()
	l.cancel()
	for range l.waiting {
		<-l.answers
	}
	maps.DeleteFunc(l.conns, func(name string, c *mysqldb.Conn) bool {
		if !confirmed[name] {
			c.Close()
		}
		return !confirmed[name]
	})
	return confirmed
}

func (l *lockSet) close() {
	for _, c := range l.conns {
		c.Close()
	}
}
