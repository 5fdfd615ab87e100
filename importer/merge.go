package importer

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/merge"
	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/writer"
)

// mergeByKey drops from the kept parts the rows that the added ones replace. A part that loses
// nothing stays as it is; the rest of each other one becomes an added part.
func (r *run) mergeByKey(ctx context.Context, t *table, added []format.Part) ([]format.Part, error) {
	d := t.dest
	var key []int
	for _, name := range r.Incremental.MergeKey {
		key = append(key, t.columnOf(name))
	}
	// Rows of other partitions are other rows.
	old := slices.DeleteFunc(slices.Clone(d.kept), func(p format.Part) bool { return d.partition != "" && storage.Dir(p.Name) != d.partition })
	if len(added) == 0 || len(old) == 0 && t.holdsPrimaryKey(key) {
		return added, nil
	}
	drops, repeated, err := r.planMerge(ctx, t, key, r.openers(t, d.dir, old), r.openers(t, d.stage.Dir(), added))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(repeated, func(d merge.Drops) bool { return d.Count() > 0 }) {
		return nil, rejected{fmt.Errorf("--merge-key %s is not unique among the new rows, so a merge would lose some; name every column of the key", strings.Join(r.Incremental.MergeKey, ","))}
	}
	d.merged = map[string]bool{}
	rests, unreadable := make([]format.Part, len(old)), make([]string, len(old))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(min(r.Readers, runtime.GOMAXPROCS(0)))
	for i, part := range old {
		if drops[i].Count() == 0 {
			continue
		}
		d.kept = slices.DeleteFunc(d.kept, func(p format.Part) bool { return p.Name == part.Name })
		d.merged[part.Name] = true
		if drops[i].Count() < drops[i].Rows {
			g.Go(func() (err error) {
				rests[i], unreadable[i], err = r.rewrite(ctx, t, storage.Join(d.dir, part.Name), r.stem(d, 'r', len(t.splits)+i), drops[i])
				return err
			})
		}
	}
	err = g.Wait()
	d.undeclarable = cmp.Or(d.undeclarable, cmp.Or(unreadable...))
	return append(added, slices.DeleteFunc(rests, func(p format.Part) bool { return p.Name == "" })...), err
}

// dropKnown removes from the overlap's part the rows that earlier runs imported, and returns the rest.
func (r *run) dropKnown(ctx context.Context, t *table, overlap format.Part) (format.Part, error) {
	d := t.dest
	if overlap.Rows == 0 || len(t.window.recent) == 0 {
		return overlap, nil
	}
	again := r.openers(t, d.stage.Dir(), []format.Part{overlap})
	key, err := r.identity(ctx, t, again)
	if err != nil {
		return overlap, err
	}
	drops, _, err := r.planMerge(ctx, t, key, again, r.openers(t, d.dir, t.window.recent))
	if err != nil {
		return overlap, err
	}
	scratch, err := d.stage.Scratch()
	if err != nil {
		return overlap, err
	}
	whole := storage.Join(scratch, filepath.Base(overlap.Name))
	if err := r.FS.Rename(storage.Join(d.stage.Dir(), overlap.Name), whole); err != nil {
		return overlap, err
	}
	late, _, err := r.rewrite(ctx, t, whole, r.stem(d, 'm', len(t.splits)-1), drops[0])
	if late.Rows > 0 {
		r.note("%s: %d rows appeared below the last value after it was taken, and are imported now", t.label(), late.Rows)
	}
	return late, err
}

// identity returns the columns that tell a row of the overlap that was imported before from one that
// was not. An append must not take an updated row for a new one, so it uses a key if there is any.
func (r *run) identity(ctx context.Context, t *table, overlap []merge.Part) ([]int, error) {
	published := make([]int, min(len(t.dest.old.Columns), len(t.columns)))
	for i := range published {
		published[i] = i
	}
	if t.window.mode != ModeAppend {
		return published, nil
	}
	check := t.columnOf(t.window.column.Name)
	var key []int
	if slices.Contains(published, check) {
		key = []int{check}
	}
	if t.holdsPrimaryKey(published) {
		for _, part := range t.def.Key() {
			key = append(key, t.columnOf(part.Column))
		}
		return key, nil
	}
	if key == nil || dated(t.window.column.Type) {
		return published, nil
	}
	_, repeated, err := r.planMerge(ctx, t, key, nil, overlap)
	if err != nil || repeated[0].Count() > 0 {
		return published, err
	}
	return key, nil
}

// holdsPrimaryKey reports whether the source has a key, and it is among these columns.
func (t *table) holdsPrimaryKey(columns []int) bool {
	return t.def != nil && len(t.def.Key()) > 0 &&
		!slices.ContainsFunc(t.def.Key(), func(part mysqldb.IndexPart) bool { return !slices.Contains(columns, t.columnOf(part.Column)) })
}

func (r *run) planMerge(ctx context.Context, t *table, key []int, old, fresh []merge.Part) (oldDrops, freshDrops []merge.Drops, err error) {
	scratch, err := t.dest.stage.Scratch()
	if err != nil {
		return nil, nil, err
	}
	spill := scratch
	if storage.IsRemote(spill) {
		spill = os.TempDir()
	}
	return merge.Plan(ctx, merge.Options{Columns: t.hiveTable().Columns, Key: key, SpillDir: spill, Workers: min(r.Readers, runtime.GOMAXPROCS(0))}, old, fresh)
}

func (r *run) openers(t *table, dir string, parts []format.Part) []merge.Part {
	openers, columns := make([]merge.Part, len(parts)), t.hiveTable().Columns
	for i, p := range parts {
		openers[i] = func(wanted []bool) (format.Decoder, error) {
			return reader.Open(r.FS, storage.Join(dir, p.Name), columns, t.layout, wanted)
		}
	}
	return openers
}

// rewrite copies the rows of a file that are not dropped into a new staged part, and says why Hive would misread that, if so.
func (r *run) rewrite(ctx context.Context, t *table, path, stem string, drops merge.Drops) (part format.Part, unreadable string, err error) {
	table := t.hiveTable()
	decoder, err := reader.Open(r.FS, path, table.Columns, t.layout, nil)
	if err != nil {
		return part, "", err
	}
	defer func() { _ = decoder.Close() }()
	file, err := writer.Create(r.FS, t.dest.partsDir(), stem, table)
	if err != nil {
		return part, "", err
	}
	defer file.Abort()
	err = drops.Filter(decoder, table.Columns, func(b *batch.Batch) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return file.Write(b)
	})
	if err != nil {
		return part, "", err
	}
	if why := file.Unreadable(); why != nil {
		unreadable = why.Error()
	}
	part, err = file.Close()
	part.Name = storage.Join(t.dest.partition, part.Name)
	return part, unreadable, err
}
