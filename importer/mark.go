package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// beginWindow chooses between --last-value, the destination's own mark and a saved job's value.
func (r *run) beginWindow(ctx context.Context, t *table) error {
	inc, w, d := r.Incremental, t.window, t.dest
	mark, changed := r.ownMark(t)
	given := inc.LastValue
	if given == nil && (mark == nil || changed != "") {
		given = inc.Seed
	}
	switch {
	case given != nil && mark != nil && *given == mark.LastValue && changed == "":
	case given != nil:
		at, err := w.column.parse(ctx, r.lead, *given)
		if err != nil {
			return err
		}
		if mark == nil || changed != "" || at == "" || mark.Position == "" || at.cmp(position(mark.Position)) != 0 {
			w.low = w.edgeAt(at)
			return nil
		}
	case mark == nil || changed != "":
		if d.existing != Append || !slices.ContainsFunc(d.kept, hasRows) {
			return nil
		} else if mark != nil {
			return fmt.Errorf("%s has the last value %s, but from another %s; give --last-value once, so that no row is skipped or imported twice", d.dir, mark.LastValue, changed)
		}
		return fmt.Errorf("%s has rows, but no last value of %s from an earlier --incremental %s of this source; give --last-value once, or they would be imported twice", d.dir, w.column.Name, inc.Mode)
	case d.existing == Replace && d.partition == "":
		if inc.Seed == nil { // only a saved job keeps a table of just the latest rows, as in Sqoop
			return nil
		}
	case slices.ContainsFunc(d.old.Parts, func(p format.Part) bool { return hasRows(p) && !d.survives(p.Name) }):
		return fmt.Errorf("--hive-overwrite would drop the rows of %s, which lie before the last value; leave it out to add to them, or give the --last-value at which the partition begins", storage.Join(d.dir, d.partition))
	}
	return r.continueWindow(t, mark)
}

func hasRows(p format.Part) bool { return p.Rows > 0 }

// ownMark returns the destination's mark if it is one of this table, column and mode. It says
// nothing of the rows that another server or condition gives, and changed then names the difference.
func (r *run) ownMark(t *table) (mark *warehouse.Mark, changed string) {
	old, now := t.dest.old, r.sourceRecord(t)
	switch {
	case old == nil || old.Mark == nil || old.Source == nil:
		return nil, ""
	case old.Mark.Mode != t.window.mode || !strings.EqualFold(old.Mark.Column, t.window.column.Name) || old.Source.Database != now.Database || old.Source.Table != now.Table:
		return nil, ""
	case old.Source.Server != now.Server:
		changed = "server, " + old.Source.Server
	case old.Source.Query != now.Query:
		changed = "--query"
	case r.BoundaryQuery == "" && old.Source.Where != now.Where,
		r.BoundaryQuery != "" && !strings.HasPrefix(old.Source.Where, now.Where): // the boundaries follow, and move
		changed = "--where"
	}
	return old.Mark, changed
}

// continueWindow begins at the destination's own mark.
func (r *run) continueWindow(t *table, mark *warehouse.Mark) error {
	w, d := t.window, t.dest
	w.previous, w.low = mark, w.edgeAt(position(mark.Position))
	reread := edge{at: position(mark.Reread), after: mark.RereadAfter}
	if reread.at == "" {
		return nil
	}
	if d.existing == Merge && d.partition == "" { // a row that is merged twice changes nothing
		w.low = reread
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(mark.Recent)) {
		present, err := storage.Exists(r.FS, storage.Join(d.dir, name))
		if err != nil {
			return err
		} else if present {
			w.recent = append(w.recent, format.Part{Name: name})
		} else {
			reread = w.past(reread, position(mark.Recent[name]))
		}
	}
	if reread != w.low {
		w.reread = reread
	}
	return nil
}

// past moves e above the rows of a part that is gone, as nothing tells them from late ones any more.
func (w *window) past(e edge, end position) edge {
	if end.cmp(e.at) >= 0 {
		return w.edgeAt(end)
	}
	return e
}

// mark returns the mark to publish with these parts.
func (w *window) mark(d *destination, added []format.Part) *warehouse.Mark {
	m := *w.next
	if m.Reread == "" {
		return &m
	}
	m.Recent = map[string]string{}
	reread := edge{at: position(m.Reread), after: m.RereadAfter}
	if w.previous != nil {
		for name, end := range w.previous.Recent {
			switch {
			case position(end).cmp(position(m.Reread)) < 0 || d.merged[name]:
			case slices.ContainsFunc(d.kept, func(p format.Part) bool { return p.Name == name }):
				m.Recent[name] = end
			case d.existing != Merge:
				reread = w.past(reread, position(end))
			}
		}
	}
	m.Reread, m.RereadAfter = string(reread.at), reread.after
	return withRecent(m, added)
}

// withRecent returns m with parts that may hold rows of its overlap.
func withRecent(m warehouse.Mark, parts []format.Part) *warehouse.Mark {
	if m.Reread == "" {
		return &m
	}
	recent := map[string]string{}
	maps.Copy(recent, m.Recent)
	for _, p := range parts {
		if hasRows(p) {
			recent[p.Name] = m.Position
		}
	}
	m.Recent = recent
	return &m
}
