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

// describeTogether returns the columns of those plain tables that it can, by preparing joins of
// them. Any that it leaves out is described alone, which also finds what is wrong with it.
func (r *run) describeTogether(ctx context.Context, defs []*mysqldb.Table) map[*mysqldb.Table][]mysqldb.Field {
	described := map[*mysqldb.Table][]mysqldb.Field{}
	plain := slices.DeleteFunc(slices.Clone(defs), func(def *mysqldb.Table) bool {
		return def == nil || def.View || slices.ContainsFunc(def.Columns, func(c mysqldb.TableColumn) bool { return c.Invisible })
	})
	for len(plain) > 1 {
		var names []string
		columns := 0
		for _, def := range plain[:min(len(plain), tablesPerStatement)] {
			if columns+len(def.Columns) > columnsPerStatement && names != nil {
				break
			}
			names, columns = append(names, def.SQLName()), columns+len(def.Columns)
		}
		group := plain[:len(names)]
		plain = plain[len(names):]
		if fields, err := r.lead.Describe(ctx, "SELECT * FROM "+strings.Join(names, ", ")); err == nil && len(fields) == columns {
			for _, def := range group {
				described[def], fields = fields[:len(def.Columns):len(def.Columns)], fields[len(def.Columns):]
			}
		}
	}
	return described
}

// findUnderrated marks the tables that pass for small only because their statistics date from
// before they were filled. If the server refuses the question, they are merely not split.
func (r *run) findUnderrated(ctx context.Context) {
	small := slices.DeleteFunc(slices.Clone(r.tables), func(t *table) bool {
		return r.Readers == 1 || t.def == nil || t.def.View || !t.def.Transactional || t.filters != nil || r.splitCount(t.rows, t.bytes) > 1
	})
	for group := range slices.Chunk(small, tablesPerStatement) {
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
