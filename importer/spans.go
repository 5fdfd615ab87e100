package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

// planner divides a source's key space into spans of similar size.
//
// Counting rows would cost as much as reading them. So where an index gives the key's order, it
// halves the largest span again and again: it guesses a middle value, seeks the next real row, and
// weighs both halves with the optimizer's index dives. Without an index it samples one scan.
type planner struct {
	conn *mysqldb.Conn
	*source
	key key
	// floor is an incremental import's lower bound.
	floor string
	// scope holds those of the source's conditions that narrow a seek on the key.
	scope []string
	// blind is set when the server's statistics, and with them its estimates, are far too low.
	blind bool
}

// span is the rows from low up to high.
type span struct {
	low, high bound
	rows      int64
	// first and last are the keys of its outermost rows, where they are known.
	first, last bound
	// lopsided counts the guesses in a row that cut off next to nothing.
	lopsided int
	whole    bool // it cannot be cut
}

const (
	// maxLopsided is when guessing gives way to counting.
	maxLopsided = 8
	// Below countedRows it is cheaper to count than to guess.
	countedRows = 2000
	sampleRows  = 4000
)

// spans returns at least one span, even with an error.
func (p *planner) spans(ctx context.Context, r *run) ([]span, error) {
	one := func() []span { return []span{{rows: p.rows}} }
	filtered := p.filters != nil || p.floor != ""
	base := !p.composed()
	if len(p.key.parts) == 0 || !p.transactional() || r.Readers == 1 && !filtered {
		return one(), nil
	}
	if base && !filtered && r.splitCount(p.rows, p.bytes) == 1 {
		if !p.underrated || p.key.index == "" {
			return one(), nil
		}
		p.blind, p.rows = true, int64(r.Readers)*minSplitRows
	}
	if filtered || !base {
		plan, err := p.explain(ctx, p.selecting("*", p.floor))
		if err != nil || plan.materialized { // each split would compute all of it
			return one(), err
		}
		p.rows, p.bytes = plan.rows, plan.rows*p.rowBytes()
		// Any other filter could turn each seek into a scan.
		if base && plan.index == p.key.index {
			p.scope = append(slices.Clone(p.filters), p.floor)
		}
	}
	n := r.splitCount(p.rows, p.bytes)
	if n == 1 {
		return one(), nil
	}
	if p.key.index == "" {
		plan, err := p.explain(ctx, "SELECT "+p.key.selectList()+" FROM "+p.from+p.key.orderBy("")+" LIMIT 1")
		if err != nil {
			return one(), err
		}
		if plan.sorts {
			return p.sample(ctx, n)
		}
	}
	return p.bisect(ctx, n)
}

func (p *planner) bisect(ctx context.Context, n int) (spans []span, err error) {
	spans = []span{{rows: max(1, p.rows)}}
	for steps := 0; err == nil && steps < (maxLopsided+4)*n; steps++ {
		total, largest := int64(0), -1
		for i, s := range spans {
			if total += s.rows; !s.whole && (largest < 0 || s.rows > spans[largest].rows) {
				largest = i
			}
		}
		if largest < 0 {
			break
		}
		// The estimates are rough, so a span a third over its share is good enough. But InnoDB
		// never estimates more than half the table, so one near that may be any size.
		rows := spans[largest].rows
		if len(spans) >= n && 3*rows*int64(n) <= 4*total && (20*rows < 9*p.rows || p.rows < countedRows) {
			break
		}
		var halves []span
		if halves, err = p.halve(ctx, spans[largest]); halves == nil {
			spans[largest].whole = true
		} else {
			spans = slices.Replace(spans, largest, largest+1, halves...)
		}
	}
	return coalesce(spans, n), err
}

// coalesce joins neighbours that make about one share together, and the slivers that lopsided guesses left.
func coalesce(spans []span, n int) []span {
	total := int64(0)
	for _, s := range spans {
		total += s.rows
	}
	joined := spans[:1]
	for _, s := range spans[1:] {
		last := &joined[len(joined)-1]
		if 5*(last.rows+s.rows)*int64(n) <= 6*total || 8*min(last.rows, s.rows)*int64(n) < total {
			last.high, last.rows = s.high, last.rows+s.rows
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// halve cuts s in two, or returns nil.
func (p *planner) halve(ctx context.Context, s span) (halves []span, err error) {
	if s.first == nil {
		if err := p.findEnds(ctx, &s); s.first == nil {
			return nil, err
		}
	}
	within := p.keyed(s)
	var next, cut bound // the key of the upper half's first row, and as much of it as the bound needs
	if s.rows >= countedRows && s.lopsided < maxLopsided && s.first.safe() {
		if next, err = p.guess(ctx, s); err != nil {
			return nil, err
		} else if next != nil {
			cut = next[:s.first.shared(s.last)+1]
		}
	}
	if s.first.safe() {
		within = and(within, p.key.compare(s.first, 0, ">", ">"))
	}
	for skip := s.rows / 2; cut == nil; skip /= 4 { // the estimate may be too high
		if next, err = p.seek(ctx, max(0, skip-1), within); err != nil || next == nil && skip <= 1 {
			return nil, err
		}
		cut = next
	}
	if !cut.safe() || cut.shared(s.first) == len(cut) {
		return nil, nil
	}
	halves = []span{{low: s.low, high: cut, first: s.first}, {low: cut, high: s.high, first: next, last: s.last}}
	if err := p.weigh(ctx, halves); err != nil {
		return nil, err
	}
	if sum := halves[0].rows + halves[1].rows; p.blind { // what a sliver lacks, its sibling has
		halves[0].rows, halves[1].rows = max(1, s.rows*halves[0].rows/sum), max(1, s.rows*halves[1].rows/sum)
	}
	if a, b := halves[0].rows, halves[1].rows; 16*min(a, b) < max(a, b) {
		halves[0].lopsided, halves[1].lopsided = s.lopsided+1, s.lopsided+1
	}
	return halves, nil
}

func and(a, b string) string { return strings.TrimPrefix(a+" AND "+b, " AND ") }

// keyed returns the condition for the rows of s that have a key.
func (p *planner) keyed(s span) string {
	within := p.key.between(s.low, s.high)
	if p.key.parts[0].Nullable {
		return and(within, p.key.parts[0].sql+" IS NOT NULL")
	}
	return within
}

func (p *planner) findEnds(ctx context.Context, s *span) error {
	ends, err := p.conn.QueryAll(ctx, p.seeking("", 0, p.keyed(*s)), p.seeking(" DESC", 0, p.keyed(*s)))
	if err == nil {
		s.first, s.last = p.found(ends[0]), p.found(ends[1])
	}
	return err
}

// weigh estimates the rows of two halves, and finds the last of the lower one in the same round
// trip. Without statistics it only tells a sliver from the rest.
func (p *planner) weigh(ctx context.Context, halves []span) error {
	var queries []string
	for _, s := range halves {
		if within := p.key.between(s.low, s.high); p.blind {
			queries = append(queries, p.seeking("", countedRows, within))
		} else { // MySQL skips the dives into an index that is forced
			queries = append(queries, explaining+"SELECT 1 FROM "+p.indexed("USE")+where(append(slices.Clone(p.scope), within)...))
		}
	}
	results, err := p.conn.QueryAll(ctx, append(queries, p.seeking(" DESC", 0, p.keyed(halves[0])))...)
	if err != nil {
		return err
	}
	for i := range halves {
		if p.blind {
			halves[i].rows = max(1, countedRows*int64(len(results[i].Rows)))
		} else {
			halves[i].rows = max(1, readPlan(results[i]).rows)
		}
	}
	halves[0].last = p.found(results[len(halves)])
	return nil
}

// guess returns the key of a row after the span's first, near the middle of the first column whose values differ within it.
func (p *planner) guess(ctx context.Context, s span) (bound, error) {
	i := s.first.shared(s.last)
	if s.last == nil || !s.last.safe() || i == len(s.first) {
		return nil, nil
	}
	middle := midpoint(p.key.parts[i], s.first[i], s.last[i])
	if middle == "" {
		return nil, nil
	}
	name := p.key.parts[i].sql
	return p.seek(ctx, 0, append(p.key.equal(s.first[:i]), p.keyed(s), name+" > "+s.first[i].sql, name+" >= "+middle)...)
}

// seek returns the key of the row after skip others, or nil.
func (p *planner) seek(ctx context.Context, skip int64, conditions ...string) (bound, error) {
	result, err := p.conn.Query(ctx, p.seeking("", skip, conditions...))
	if err != nil {
		return nil, err
	}
	return p.found(result), nil
}

func (p *planner) seeking(direction string, skip int64, conditions ...string) string {
	return fmt.Sprintf("SELECT %s FROM %s%s%s LIMIT %d, 1",
		p.key.selectList(), p.indexed("FORCE"), where(slices.Concat(p.scope, conditions)...), p.key.orderBy(direction), skip)
}

// found returns the key that a seek gave, or nil.
func (p *planner) found(result *mysqldb.Result) bound {
	if len(result.Rows) == 0 {
		return nil
	}
	return p.key.bound(mysqldb.Strings(result.Rows[0]))
}

func (p *planner) indexed(hint string) string {
	if p.key.index == "" {
		return p.from
	}
	return p.from + " " + hint + " INDEX (" + mysqldb.QuoteName(p.key.index) + ")"
}

// sample takes its bounds from a sorted random sample of a one-column key.
func (p *planner) sample(ctx context.Context, n int) ([]span, error) {
	one := []span{{rows: p.rows}}
	chance := fmt.Sprintf("RAND() < %e", float64(sampleRows)/float64(max(1, p.rows)))
	result, err := p.conn.Query(ctx, p.selecting(p.key.selectList(), p.floor, p.key.parts[0].sql+" IS NOT NULL", chance)+
		p.key.orderBy("")+fmt.Sprintf(" LIMIT %d", 16*sampleRows))
	if err != nil || len(result.Rows) == 0 {
		return one, err
	}
	spans, ordered := []span{{rows: p.rows / int64(n)}}, []string{"TRUE"}
	previous := p.key.bound(mysqldb.Strings(result.Rows[0]))
	for i := 1; i < n; i++ {
		cut := p.key.bound(mysqldb.Strings(result.Rows[i*len(result.Rows)/n]))
		if !cut.safe() || cut.shared(previous) > 0 {
			continue
		}
		if len(spans) > 1 {
			ordered = append(ordered, previous[0].sql+" <= "+cut[0].sql)
		}
		spans[len(spans)-1].high, previous = cut, cut
		spans = append(spans, span{low: cut, rows: spans[0].rows})
	}
	// A sort looks only at the start of a long value, and bounds out of order would repeat rows.
	verdict, err := p.conn.Row(ctx, "SELECT "+strings.Join(ordered, " AND "))
	if err != nil || verdict[0] != "1" {
		return one, err
	}
	return spans, nil
}
