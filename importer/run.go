// Package importer copies MySQL tables into warehouse directories: in parallel splits, from one
// snapshot, all or nothing.
//
// A run describes its sources, inspects and locks their destinations, plans splits, begins the
// snapshot, reads the splits into staged parts, and commits. A row travels from
// mysqldb.Decoder through readSplit to a writer.File.
package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

// run is the state of one import or verification.
type run struct {
	Options
	db *mysqldb.DB
	// lead plans the run, and its snapshot defines the moment.
	lead        *mysqldb.Conn
	readers     []*mysqldb.Conn
	readerCount int // when the reading began
	moment      warehouse.Snapshot
	tables      []*table
	// sourceNames lists the whole database, as each name in the warehouse must be unique among them.
	sourceNames []string
	// peers has those of them that could take the place of a table that is read.
	peers      []string
	swapCounts mysqldb.SwapCounts // before the snapshot
	txn        *warehouse.Txn
	// rerun is set if the same command last failed after publishing its rows to a cluster.
	rerun bool
}

// table is one source on its way to one destination.
type table struct {
	source
	name    string // in the warehouse
	columns []column
	layout  schema.Layout
	dest    *destination // nil when the rows are only digested
	window  *window      // nil unless the import is incremental
	key     key
	splits  []*split
	// frozen is set if a snapshot is known to cover all that the source reads.
	frozen bool
	// shared is set if every reader's snapshot shows the same rows of the table.
	shared bool
	// caveats say why the rows are not all from the snapshot.
	caveats []string

	// misfit is set when a split has met a value that needs a wider type.
	misfit atomic.Bool

	// premises are digested when first needed.
	premises premises

	progress       Progress
	started, ended time.Time
}

// Run imports what the options describe. If it fails, every destination is as it was, unless the
// error is warehouse.ErrUnfinished.
func Run(ctx context.Context, db *mysqldb.DB, options Options) (*Report, error) {
	r, err := newRun(ctx, db, options)
	if err != nil {
		return nil, err
	}
	defer func() {
		if r.txn != nil {
			r.txn.Close()
		}
	}()
	if err := r.findTables(ctx); err != nil {
		return nil, err
	}
	// With thousands of tables, the server and the disk each take a while over them.
	var surveying sync.WaitGroup
	surveying.Go(func() { r.survey(ctx, r.tables) })
	if r.Hive == nil {
		err = r.claimDirectories(ctx)
	}
	if surveying.Wait(); err != nil {
		return nil, err
	}
	if err := r.describe(ctx); err != nil {
		return nil, err
	}
	if r.Hive != nil {
		if err := r.findHiveTables(ctx); err != nil {
			return nil, err
		}
	}
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	if r.DryRun {
		return r.planReport(), nil
	}
	if r.wouldRepeat() {
		return r.finishEarlierRun(ctx)
	}
	if err := r.read(ctx); err != nil {
		return nil, r.salvage(err)
	}
	return r.publish(ctx)
}

func newRun(ctx context.Context, db *mysqldb.DB, options Options) (r *run, err error) {
	r = &run{Options: options, db: db}
	r.lead, err = r.connect(ctx)
	return r, err
}

func (r *run) connect(ctx context.Context) (*mysqldb.Conn, error) {
	c, err := r.db.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if r.lead != nil && c.Server != r.lead.Server {
		err = fmt.Errorf("%s leads to several servers", r.db.Config.Addr)
	} else {
		err = c.ReadOnly(ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// prepare settles each table's destination, types and splits.
func (r *run) prepare(ctx context.Context) error {
	if err := r.onEveryTable(ctx, func(_ int, t *table) error { return r.openDestination(ctx, t) }); err != nil {
		return err
	}
	for _, t := range r.tables {
		if err := r.openWindow(ctx, t); err != nil {
			return err
		}
		if err := r.plan(ctx, t); err != nil {
			return t.failed(err)
		}
	}
	if r.Resume && !r.DryRun {
		return r.resume()
	}
	return nil
}

// read takes the snapshot and reads every split that is not yet done.
func (r *run) read(ctx context.Context) error {
	r.swapCounts = r.lead.SwapCounts(ctx)
	if err := r.beginSnapshot(ctx); err != nil {
		return err
	}
	progress := make([]*Progress, len(r.tables))
	for i, t := range r.tables {
		if err := r.applyBoundary(ctx, t); err != nil {
			return t.failed(err)
		}
		if err := r.closeWindow(ctx, t); err != nil {
			return t.failed(err)
		}
		t.progress.Name, t.progress.Expected = t.label(), t.rows
		progress[i] = &t.progress
	}
	r.readerCount = len(r.readers)
	r.Observer.Reading(progress, r.readerCount)
	return r.readSplits(ctx)
}

func (r *run) note(format string, args ...any) { r.Observer.Note(fmt.Sprintf(format, args...)) }

func (t *table) caveat(why string) {
	if !slices.Contains(t.caveats, why) {
		t.caveats = append(t.caveats, why)
	}
}

// hiveTable returns the table as the writer takes it.
func (t *table) hiveTable() *schema.Table {
	columns := make([]schema.Column, len(t.columns))
	for i, c := range t.columns {
		if columns[i] = c.Column; t.dest != nil && t.dest.foreign {
			columns[i].Source = schema.Source{} // its files follow Hive's conventions, not Sqoop's
		}
	}
	h := &schema.Table{Name: t.name, External: true, Columns: columns, Layout: t.layout}
	if t.def != nil {
		h.Comment = t.def.Comment
	}
	if t.dest != nil {
		h.Database, h.PartitionKeys = t.dest.database, t.dest.partitionKeys
	}
	return h
}

// errAltered is the cause when a definition changes under a run.
var errAltered = errors.New("it was altered, truncated or dropped during the run, so its rows as of the snapshot are gone; run the import again")

// failed names the table in an error, and adds the way out to those of the server's that have one.
func (s *source) failed(err error) error {
	switch {
	case mysqldb.Is(err, mysqldb.ErrTableChanged):
		err = errAltered
	case mysqldb.Is(err, mysqldb.ErrLockTimeout):
		err = fmt.Errorf("another session has kept it locked for %d seconds; run the import again when that has ended", mysqldb.LockPatience)
	case mysqldb.Is(err, mysqldb.ErrTableDenied, mysqldb.ErrColumnDenied):
		err = fmt.Errorf("%w; grant SELECT on it, or leave it out with --exclude-tables or --columns", err)
	case mysqldb.Is(err, mysqldb.ErrBrokenView, mysqldb.ErrNoDefiner):
		err = fmt.Errorf("%w; repair the view, or leave it out with --exclude-tables", err)
	}
	return fmt.Errorf("%s: %w", s.label(), err)
}
