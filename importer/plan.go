package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

const (
	// A split is worth its connection from either of these sizes on.
	minSplitRows  = 10_000
	minSplitBytes = 2 << 20
	// maxSplitBytes keeps each statement short, and with it the work that a failure loses.
	maxSplitBytes = 256 << 20
	maxSplits     = 4096
	// guessedRowBytes stands in when the server gives no size.
	guessedRowBytes = 100
)

// plan cuts t into splits. Their ranges cover every possible row exactly once, so they can be
// planned before the snapshot begins.
func (r *run) plan(ctx context.Context, t *table) error {
	k, err := r.splitKey(t)
	if err != nil {
		return err
	}
	if t.key = k; r.BoundaryQuery != "" && len(k.parts) == 0 {
		return errors.New("--boundary-query needs --split-by with one of the columns that are read")
	}
	p := planner{conn: r.lead, source: &t.source, key: k, floor: t.window.floor()}
	spans, err := p.spans(ctx, r)
	if ctx.Err() != nil || mysqldb.IsLost(err) {
		return err
	} else if err != nil { // such as a view that the account may read but not explain
		r.Observer.Detail(fmt.Sprintf("%s: cannot be split further: %v", t.label(), err))
	}
	if len(spans) > 1 && t.composed() && k.parts[0].Type.IsCharacter() {
		// No hint reaches the tables inside, and any of their columns may be the key.
		bases, err := r.baseTables(ctx, &t.source)
		if err != nil {
			return err
		}
		if bases == nil || slices.ContainsFunc(bases, func(b *mysqldb.Table) bool { return prefixIndexes(b, func(string) bool { return true }) != nil }) {
			spans = []span{{rows: t.rows}}
		}
	}
	t.splits = nil
	for _, s := range spans {
		t.splits = append(t.splits, &split{table: t, Condition: k.between(s.low, s.high), Size: s.rows * t.rowBytes()})
	}
	if len(spans) == 1 && t.def != nil && (r.Readers == 1 || t.filters == nil && t.window == nil && t.def.Transactional) {
		t.orderBy = keyOrder(t.def.Key())
	}
	if t.window.rereads() {
		t.splits = append(t.splits, &split{table: t, Overlap: true})
	}
	return nil
}

// keyOrder returns the clause that gives rows in the order of a primary key, if the index itself can.
func keyOrder(parts []mysqldb.IndexPart) string {
	var terms []string
	for _, p := range parts {
		if p.Prefix {
			return ""
		}
		term := mysqldb.QuoteName(p.Column)
		if p.Descending {
			term += " DESC"
		}
		terms = append(terms, term)
	}
	if terms == nil {
		return ""
	}
	return " ORDER BY " + strings.Join(terms, ", ")
}

func (s *source) rowBytes() int64 {
	if s.def == nil || s.def.Rows == 0 {
		return guessedRowBytes
	}
	return max(1, s.def.Bytes/s.def.Rows)
}

// splitKey returns the key to split t on, which has no parts if there is none.
func (r *run) splitKey(t *table) (key, error) {
	keys := t.indexKeys()
	if r.SplitBy == "" {
		return append(keys, key{})[0], nil
	}
	f, err := t.qualifiedField(r.SplitBy, "--split-by")
	if err != nil && t.def != nil && !strings.Contains(r.SplitBy, "(") {
		return key{}, err
	}
	if err != nil || !rangeable(f.Type) { // Sqoop also takes an expression, or a column that a query does not return
		if r.Readers > 1 {
			r.note("%s: ranges of --split-by %s cannot divide the rows; using the table's own key, if it has one", t.label(), r.SplitBy)
		}
		return append(keys, key{})[0], nil
	}
	if i := slices.IndexFunc(keys, func(k key) bool { return k.parts[0].Field == f }); i >= 0 {
		return keys[i], nil
	}
	return key{parts: []keyPart{t.keyPart(f)}}, nil
}

// applyBoundary leaves out, as Sqoop does, the rows outside the two values of --boundary-query.
// It runs in the snapshot, so that a query for the least and greatest value leaves out none.
func (r *run) applyBoundary(ctx context.Context, t *table) error {
	k := t.key
	if r.BoundaryQuery == "" {
		return nil
	}
	result, err := r.lead.Query(ctx, conditionsToken.ReplaceAllLiteralString(r.BoundaryQuery, "(1 = 1)"))
	if err != nil {
		return fmt.Errorf("--boundary-query: %w", err)
	}
	if len(result.Rows) != 1 || len(result.Names) != 2 {
		return fmt.Errorf("--boundary-query must return one row of two values, and returned %d of %d", len(result.Rows), len(result.Names))
	}
	var outside []string
	for i, op := range []string{" < ", " > "} {
		if limit := result.Rows[0][i]; limit.Valid {
			sql := mysqldb.QuoteString(limit.String)
			if k.parts[0].HiveType().Kind.IsNumeric() && plainNumber.MatchString(limit.String) {
				sql = limit.String // as a string it would be compared as a DOUBLE
			} else if k.parts[0].Type.IsBinary() {
				sql = fmt.Sprintf("_binary X'%x'", limit.String)
			}
			outside = append(outside, k.parts[0].sql+op+sql)
		}
	}
	if outside == nil {
		return nil
	}
	condition := "(" + strings.Join(outside, " OR ") + ")"
	count, err := r.lead.Row(ctx, t.selecting("COUNT(*)", condition))
	if err != nil {
		return fmt.Errorf("--boundary-query: %w", err)
	}
	if count[0] != "0" {
		r.note("%s: %s rows lie outside the values of --boundary-query, and are left out", t.label(), count[0])
	}
	t.filters = append(t.filters, condition+" IS NOT TRUE")
	return nil
}

// worthSplitting reports whether several readers would share so many rows.
func (r *run) worthSplitting(rows, bytes int64) bool {
	return rows >= 2*minSplitRows || bytes >= 2*minSplitBytes || r.SplitRows > 0 && rows > r.SplitRows
}

// splitCount returns how many splits so many rows deserve.
func (r *run) splitCount(rows, bytes int64) int {
	if r.Readers == 1 || !r.worthSplitting(rows, bytes) {
		return 1
	}
	readers := int64(r.Readers)
	n := min(readers, max(rows/minSplitRows, bytes/minSplitBytes))
	if bytes > readers*maxSplitBytes {
		n = (bytes/(readers*maxSplitBytes) + 1) * readers
	}
	if r.SplitRows > 0 {
		n = max(n, (rows+r.SplitRows-1)/r.SplitRows)
	}
	return int(max(1, min(n, maxSplits)))
}
