package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

// The default overlaps: an hour of a time column, and so many values of a number.
const (
	defaultTimeOverlap   = 3600
	defaultNumberOverlap = 100_000
)

// window is the stretch of the check column that an incremental run reads. Its methods accept a nil window.
//
// A transaction can take an id or a time, and commit after a later one. If the table was locked
// when the snapshot began, no such transaction was open and the mark is final. Otherwise the next
// run reads an overlap below the mark again, and drops the rows that the destination already has.
type window struct {
	column checkColumn
	mode   string
	// previous is the destination's own mark, if the run continues from it.
	previous *warehouse.Mark
	// New rows begin at low. Those from reread up to there may or may not be new.
	low, reread edge
	// recent has the published parts that may hold rows of the overlap.
	recent  []format.Part
	drained bool
	// next is the mark to publish, once the snapshot has set it. New rows end at its position.
	next *warehouse.Mark
}

// edge is a lower bound.
type edge struct {
	at    position
	after bool // the bound itself is outside
}

func (w *window) from(e edge) string {
	switch {
	case e.at == "":
		return ""
	case e.after:
		return w.column.compare(">", e.at)
	}
	return w.column.compare(">=", e.at)
}

// upTo is the complement of from(w.edgeAt(p)).
func (w *window) upTo(p position) string {
	if w.mode == ModeAppend {
		return w.column.compare("<=", p)
	}
	return w.column.compare("<", p)
}

func (w *window) edgeAt(p position) edge { return edge{at: p, after: w.mode == ModeAppend} }

func (w *window) rereads() bool { return w != nil && w.reread.at != "" }

func (w *window) setDrained(drained bool) {
	if w != nil {
		w.drained = drained
	}
}

// floor returns the condition that new rows meet, before the snapshot has set their end.
func (w *window) floor() string {
	if w == nil {
		return ""
	}
	return w.from(w.low)
}

// condition selects the new rows, or else the overlap.
func (w *window) condition(overlap bool) string {
	switch {
	case w == nil || w.next == nil && !overlap:
		return w.floor()
	case overlap:
		return w.from(w.reread) + " AND " + w.upTo(w.low.at)
	}
	upTo := "FALSE"
	if w.next.Position != "" {
		upTo = w.upTo(position(w.next.Position))
	}
	switch {
	case w.low.at != "":
		return w.floor() + " AND " + upTo
	case w.previous == nil && w.column.Nullable: // only the first run can take rows without a value
		return "(" + upTo + " OR " + w.column.sql + " IS NULL)"
	}
	return upTo
}

// openWindow finds where an incremental run begins.
func (r *run) openWindow(ctx context.Context, t *table) error {
	inc := r.Incremental
	if inc == nil {
		return nil
	}
	f, err := t.qualifiedField(inc.Column, "--check-column")
	if err != nil {
		return err
	}
	if number := f.WideType().Kind.IsNumeric() && f.Type != schema.SQLBit || f.Type == schema.SQLDecimal; !dated(f.Type) && (!number || inc.Mode != ModeAppend) {
		return fmt.Errorf("--check-column: %s is %s; --incremental append needs a number or a time, and lastmodified a time", f.Name, describeSource(f.Source))
	}
	for _, name := range inc.MergeKey {
		if t.columnOf(name) < 0 {
			return fmt.Errorf("--merge-key: no imported column is called %q", name)
		}
	}
	t.window = &window{column: checkColumn{Field: f, sql: mysqldb.QuoteName(f.Name)}, mode: inc.Mode}
	return r.beginWindow(ctx, t)
}

// closeWindow sets, in the lead's snapshot, where the run ends and where the next begins.
func (r *run) closeWindow(ctx context.Context, t *table) error {
	w := t.window
	if w == nil || w.next != nil { // a resumed run keeps its end
		return nil
	}
	end, steady, err := r.windowEnd(ctx, t)
	if err != nil {
		return err
	}
	begin := w.low.at
	if w.previous != nil {
		begin = position(w.previous.Position)
	}
	if begin != "" && (end == "" || end.cmp(begin) < 0) {
		end = begin
	}
	w.next = &warehouse.Mark{Mode: w.mode, Column: w.column.Name, Position: string(end)}
	if w.next.LastValue, err = w.column.spell(ctx, r.lead, end, w.column.Type == schema.SQLDate && w.mode == ModeAppend); err != nil || end == "" {
		return err
	}
	again := edge{at: end}
	switch final := w.drained && steady && r.lead.IsSoleWriter(ctx); {
	case !final && dated(w.column.Type):
		again.at = end.minus(cmp.Or(r.Incremental.Overlap, defaultTimeOverlap))
	case !final:
		again.at = end.minus(cmp.Or(r.Incremental.Overlap, defaultNumberOverlap))
	case w.mode == ModeAppend && t.isUnique(w.column.Name), w.mode == ModeLastModified && w.column.Type != schema.SQLDate:
		return nil
	}
	if w.column.Type == schema.SQLDate { // the day's later rows have the same value
		days, _ := value.SplitTimestamp(again.at.micros())
		again.at = microsPosition(days * value.MicrosPerDay)
	}
	// What lies below this run's own beginning is settled, or was never wanted.
	if first := cmp.Or(w.reread, w.low); first.at != "" && again.at.cmp(first.at) <= 0 {
		again = first
	}
	if again != w.edgeAt(end) {
		w.next.Reread, w.next.RereadAfter = string(again.at), again.after
	}
	return nil
}

// windowEnd returns the greatest value for an append, and the server's clock for lastmodified. It
// also reports whether later rows get later values, which a zone's change of offset breaks.
func (r *run) windowEnd(ctx context.Context, t *table) (end position, steady bool, err error) {
	c, now := t.window.column, r.moment.Time.Unix()
	clock, err := r.lead.Row(ctx, fmt.Sprintf("SELECT FROM_UNIXTIME(%[1]d), TIMESTAMPDIFF(SECOND, FROM_UNIXTIME(%[1]d - 7200), FROM_UNIXTIME(%[1]d + 7200))", now))
	if err != nil {
		return "", false, err
	}
	steady = !dated(c.Type) || c.Type == schema.SQLTimestamp || clock[1] == "14400"
	text := clock[0]
	if t.window.mode == ModeAppend {
		item := "MAX(" + selectItem(c.Source) + ")"
		if c.Type == schema.SQLFloat || c.Type == schema.SQLDouble {
			item += " + 0e0" // every digit
		}
		row, err := r.lead.Row(ctx, t.selecting(item, t.window.floor()))
		if err != nil {
			return "", false, err
		}
		text = row[0]
		if err := r.freeTables(ctx, r.lead); err != nil {
			return "", false, err
		}
	} else if c.Type == schema.SQLTimestamp {
		text = fmt.Sprint(now)
	}
	switch {
	case text == "":
		return "", steady, nil
	case c.ZeroFill:
		return decimalPosition(position(text).rat()), steady, nil
	case !dated(c.Type) || c.Type == schema.SQLTimestamp:
		return position(text), steady, nil
	case strings.HasPrefix(text, "0000"):
		return microsPosition(minMicros), steady, nil
	}
	micros, err := value.ParseTimestamp([]byte(text))
	if err != nil {
		return "", false, fmt.Errorf("the greatest value of %s, %s, is not a date; correct it, or leave it out with --where", c.Name, text)
	}
	return microsPosition(micros), steady, nil
}

// isUnique reports whether no two rows can share a value of the column.
func (s *source) isUnique(column string) bool {
	return s.def != nil && slices.ContainsFunc(s.def.Indexes, func(index mysqldb.Index) bool {
		return index.Unique && len(index.Parts) == 1 && index.Parts[0].Column == column
	})
}
