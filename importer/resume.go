package importer

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

// journal is a table's progress, which --resume picks up.
type journal struct {
	premises
	Columns []column        `json:"columns"`
	Splits  []*split        `json:"splits"`
	Mark    *warehouse.Mark `json:"mark,omitempty"`
}

// premises digests what must be the same for finished splits to count.
type premises struct {
	Options     string `json:"options"`
	Schema      string `json:"schema"`
	Destination string `json:"destination"`
}

func (p premises) changeFrom(old premises) string {
	switch {
	case p.Options != old.Options:
		return "the options have"
	case p.Schema != old.Schema:
		return "its schema has"
	case p.Destination != old.Destination:
		return "the files in its directory have"
	}
	return ""
}

// decidingOptions are the options that decide which rows are read and how they are written.
type decidingOptions struct {
	Version                       int
	Server, Database              string
	Query, Where                  string
	SplitBy, BoundaryQuery        string
	Columns                       []string
	JavaTypes                     map[string]string
	HiveTypes                     map[string]schema.Type
	Existing                      Existing
	Layout                        schema.Layout
	Hive                          *Hive
	Incremental                   *Incremental
	Validate, TinyIntAsNumber     bool
	ZeroDates                     mysqldb.ZeroDates
	SourceTable, SessionVariables string
}

func digestOf[T decidingOptions | []mysqldb.Field | []mysqldb.TableColumn | []format.Part](v T) string {
	data, _ := json.Marshal(v) // these types always marshal
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

func (r *run) premisesOf(t *table) premises {
	if t.premises != (premises{}) {
		return t.premises
	}
	c := r.db.Config
	t.premises = premises{
		Options: digestOf(decidingOptions{
			warehouse.FormatVersion, c.Addr, c.Database, r.Query, r.Where, r.SplitBy, r.BoundaryQuery, r.Columns, r.JavaTypes, r.HiveTypes,
			r.Existing, r.Layout, r.Hive, r.Incremental, r.Validate, c.TinyIntAsNumber, c.ZeroDates, t.label(), c.SessionVariables,
		}),
		Schema:      digestOf(t.fields),
		Destination: digestOf(t.dest.kept),
	}
	if t.def != nil {
		t.premises.Schema += digestOf(t.def.Columns)
	}
	return t.premises
}

// minResumeBytes is the size below which reading a small table again costs less than its journal.
const minResumeBytes = 64 << 10

// worthResuming counts the finished splits that the journal should keep.
func (t *table) worthResuming() (n int) {
	if t.dest == nil || t.misfit.Load() {
		return 0
	}
	for _, s := range t.splits {
		if s.Result != nil && (!t.small || s.Result.Part.Bytes >= minResumeBytes) {
			n++
		}
	}
	return n
}

func (r *run) saveJournal(t *table) error {
	if t.worthResuming() == 0 {
		return nil
	}
	j := journal{premises: r.premisesOf(t), Columns: t.columns, Splits: t.splits}
	if t.window != nil {
		j.Mark = t.window.next
	}
	data, err := json.Marshal(j)
	if err != nil {
		return err
	}
	return t.dest.stage.SaveJournal(data)
}

// resume takes over the splits that a failed run finished.
func (r *run) resume() error {
	kept := 0
	for _, t := range r.tables {
		data, err := t.dest.stage.Journal()
		if err != nil {
			return err
		}
		var j journal
		if json.Unmarshal(data, &j) == nil { // one that a crash cut short vouches for nothing
			if err := r.takeOver(t, &j); err != nil {
				return err
			}
		}
		finished := map[string]bool{}
		for _, s := range t.splits {
			if s.Result != nil {
				finished[s.Result.Part.Name] = true
			}
		}
		kept += len(finished)
		dir := t.dest.stage.Dir()
		err = warehouse.Walk(r.FS, dir, func(name string, isDir bool) (bool, error) {
			if isDir || finished[name] {
				return true, nil
			}
			return false, r.FS.RemoveAll(storage.Join(dir, name))
		})
		if err != nil {
			return err
		}
	}
	if kept == 0 {
		r.note("--resume found no finished split, so the import starts from the beginning")
	} else {
		r.note("resuming: %d finished splits are kept, so the result spans two snapshots", kept)
	}
	return nil
}

func (r *run) takeOver(t *table, j *journal) error {
	if what := r.premisesOf(t).changeFrom(j.premises); what != "" {
		return fmt.Errorf("cannot resume %s: %s changed since the run that failed; without --resume it starts anew", t.label(), what)
	}
	for _, s := range j.Splits {
		if s.table = t; s.Result == nil {
			continue
		}
		// The parts were not synced, so only their checksums show that they survived.
		bytes, crc, err := reader.Checksum(r.FS, storage.Join(t.dest.stage.Dir(), s.Result.Part.Name))
		if err != nil || bytes != s.Result.Part.Bytes || crc != s.Result.Part.CRC32C {
			s.Result = nil
			continue
		}
		t.progress.Rows.Add(s.Result.Part.Rows)
		t.caveat("resumed after a failure, so its rows span two snapshots")
	}
	if t.caveats == nil {
		return nil
	}
	if t.columns, t.splits = j.Columns, j.Splits; t.window != nil {
		t.window.next = j.Mark
	}
	return nil
}

// salvage decides what becomes of a failed run's finished splits, and says so in the error.
func (r *run) salvage(err error) error {
	_, hopeless := errors.AsType[rejected](err)
	finished := 0
	for _, t := range r.tables {
		if hopeless || errors.Is(err, errAltered) {
			_ = t.dest.stage.Clear() // the transaction's Close tries again
			continue
		}
		finished += t.worthResuming()
	}
	if finished == 0 {
		return err
	}
	return fmt.Errorf("%w (nothing was published; --resume keeps the %d finished splits)", err, finished)
}
