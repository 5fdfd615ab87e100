//go:build cgo

package engine

import (
	"sync"

	"github.com/sqimport/sqimport/hql/plan"
)

// group is what an aggregate's state stands for.
type group struct {
	plan.Accumulator
	function *function
}

const groupsPerPage = 1 << 14

// groupTable numbers the groups from 1, because DuckDB's memory cannot hold a Go pointer. Each row
// looks its group up, for which a cgo.Handle is too slow. Pages never move, so that takes no lock.
type groupTable struct {
	pages [1 << 16]*[groupsPerPage]group

	mu   sync.Mutex
	last uint64
	free []uint64
}

// groups serves every engine, as DuckDB does not say whose states it destroys.
var groups groupTable

func (t *groupTable) at(number uint64) *group {
	return &t.pages[number/groupsPerPage][number%groupsPerPage]
}

func (t *groupTable) add(g group) (number uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := len(t.free); n > 0 {
		number, t.free = t.free[n-1], t.free[:n-1]
	} else {
		t.last++
		number = t.last
	}
	if page := &t.pages[number/groupsPerPage]; *page == nil {
		*page = new([groupsPerPage]group)
	}
	*t.at(number) = g
	return number
}

func (t *groupTable) remove(number uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	*t.at(number), t.free = group{}, append(t.free, number)
}
