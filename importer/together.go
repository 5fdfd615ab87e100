package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

// A database may have thousands of small tables, and the server and the store may be far away. The
// steps here ask about many tables in one round trip, or work on many at once.

const (
	// A join takes 61 tables, and a result 4,096 columns.
	tablesPerStatement  = 50
	columnsPerStatement = 4000
	tablesAtOnce        = 16
)

// survey describes and sizes base tables in groups. Opening a table costs the server more than
// either question, so both are asked while the group is in its cache.
func (r *run) survey(ctx context.Context, tables []*table) {
	if len(tables) == 1 && r.Readers <= 1 { // there is nothing to split or to read together
		return
	}
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return t.composed() })
	slices.Reverse(tables) // so that the reading begins with those that the server has opened last
	for len(tables) > 0 {
		n := 1
		for columns := len(tables[0].def.Columns); n < min(len(tables), tablesPerStatement); n++ {
			if columns += len(tables[n].def.Columns); columns > columnsPerStatement {
				break
			}
		}
		r.describeTogether(ctx, tables[:n])
		r.findUnderrated(ctx, tables[:n])
		tables = tables[n:]
	}
}

// describeTogether finds the columns of those tables that it can, by preparing a join of them. Any
// that it leaves out is described alone, which also finds what is wrong with it.
func (r *run) describeTogether(ctx context.Context, group []*table) {
	group = slices.DeleteFunc(slices.Clone(group), func(t *table) bool {
		return slices.ContainsFunc(t.def.Columns, func(c mysqldb.TableColumn) bool { return c.Invisible })
	})
	if len(group) < 2 {
		return
	}
	names, columns := make([]string, len(group)), 0
	for i, t := range group {
		names[i], columns = t.from, columns+len(t.def.Columns)
	}
	if fields, err := r.lead.Describe(ctx, "SELECT * FROM "+strings.Join(names, ", ")); err == nil && len(fields) == columns {
		for _, t := range group {
			n := len(t.def.Columns)
			t.fields, fields = fields[:n:n], fields[n:]
		}
	}
}

// findUnderrated marks the tables that pass for small only because their statistics date from
// before they were filled. If the server refuses the question, they are merely not split.
func (r *run) findUnderrated(ctx context.Context, group []*table) {
	group = slices.DeleteFunc(slices.Clone(group), func(t *table) bool {
		return !t.def.Transactional || t.filters != nil || r.worthSplitting(t.rows, t.bytes)
	})
	if len(group) == 0 {
		return
	}
	probes := make([]string, len(group))
	for i, t := range group {
		probes[i] = fmt.Sprintf("(SELECT %d FROM %s LIMIT %d, 1)", i, t.from, 2*max(minSplitRows, t.rows))
	}
	if larger, err := r.lead.Names(ctx, strings.Join(probes, " UNION ALL ")); err == nil {
		for i, t := range group {
			t.underrated = slices.Contains(larger, strconv.Itoa(i))
			t.small = !t.underrated
		}
	}
}

// onEveryTable does something to all tables, several at once, and returns the error of the first that has one.
func (r *run) onEveryTable(ctx context.Context, do func(i int, t *table) error) error {
	errs := make([]error, len(r.tables))
	g, going := errgroup.WithContext(ctx)
	g.SetLimit(tablesAtOnce)
	for i, t := range r.tables {
		if going.Err() != nil {
			break
		}
		g.Go(func() error {
			errs[i] = do(i, t)
			return errs[i]
		})
	}
	_ = g.Wait() // errs has the same, in order
	return cmp.Or(cmp.Or(errs...), context.Cause(ctx))
}
