package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/remote"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

// A cluster's tables are loaded in three steps: the metastore learns of the tables and partitions,
// the files are published, and the server drops its caches. A failure in the first leaves at most
// something empty. For a failure in the last, a marker is published with the rows and removed
// afterwards, so that a rerun which finds it does not add them again.

// registration is a destination's table in a metastore.
type registration struct {
	// table is the metastore's definition, or only the name of a new table.
	table                 *schema.Table
	exists, needsDatabase bool
}

func (r *run) cluster() *remote.Conn {
	if r.Hive == nil {
		return nil
	}
	return r.Hive.Cluster
}

// locateTables asks the cluster where each table's files are, or belong.
func (r *run) locateTables(ctx context.Context) error {
	if err := r.nameTables(); err != nil {
		return err
	}
	c, database := r.cluster(), strings.ToLower(cmp.Or(r.Hive.Database, catalog.DefaultDatabase))
	home, err := c.DatabaseLocation(ctx, database)
	missing := home == ""
	if missing && err == nil {
		home, err = c.DatabaseLocation(ctx, catalog.DefaultDatabase)
		home = strings.TrimSuffix(home, "/") + "/" + database + ".db"
	}
	if err != nil {
		return err
	}
	for _, t := range r.tables {
		if err := r.Hive.name(t); err != nil {
			return err
		}
		g := &registration{needsDatabase: missing}
		if !missing {
			if g.table, err = c.Table(ctx, database, t.name); err != nil {
				return err
			}
		}
		if g.exists = g.table != nil; !g.exists {
			g.table = &schema.Table{Database: database, Name: strings.ToLower(t.name)}
			if g.table.Location, err = r.newLocation(t, home); err != nil {
				return err
			}
		}
		if t.dest.dir, err = r.clusterPath(g.table.Location); err != nil {
			return err
		}
		if !storage.IsRemote(t.dest.dir) && !c.SharesDisk() {
			return fmt.Errorf("%s would be on this machine's disk, which %s cannot read; a cluster's table needs a location such as hdfs:// or s3a://", t.dest.dir, c)
		}
		t.dest.registration = g
	}
	return nil
}

func (r *run) newLocation(t *table, home string) (dir string, err error) {
	if dir = r.Hive.ExternalDir; dir == "" && r.WarehouseDir == "" {
		return strings.TrimSuffix(home, "/") + "/" + strings.ToLower(t.name), nil
	}
	if dir == "" {
		if dir, err = storage.Abs(r.WarehouseDir); err == nil {
			dir, err = catalog.Open(r.FS, dir).TableDir(t.dest.database, t.name)
		}
	}
	return storage.URL(dir), err
}

func (r *run) clusterPath(location string) (string, error) {
	path, err := r.FS.Qualify(location)
	if err != nil {
		return "", err
	}
	return r.FS.Resolve(path)
}

// openClusterTable locks the location of a cluster's table, and makes t conform to that table.
func (r *run) openClusterTable(ctx context.Context, t *table) error {
	d, g := t.dest, t.dest.registration
	if err := r.claim(ctx, d); err != nil {
		return err
	}
	if g.exists {
		entry := &catalog.Entry{Table: g.table}
		if err := r.checkClusterTable(t, entry); err != nil {
			return err
		}
		if d.old != nil && d.old.Owner == warehouse.OwnerImport && d.old.Table != nil && declaresSame(g.table, d.old.Table) {
			t.name = d.old.Table.Name
		} else if err := r.conform(t, entry); err != nil {
			return err
		}
	}
	if d.partition = catalog.PartitionName(d.partitionKeys, d.partitionValues); !d.exists {
		return nil
	}
	if !g.exists && r.Hive.ExternalDir == "" {
		// Dropping an external table leaves its files, whose rows must not come back unasked.
		files, err := warehouse.DataFiles(r.FS, d.dir)
		if err != nil {
			return err
		}
		if len(files) > 0 && (d.old == nil || d.old.Owner != warehouse.OwnerImport || slices.ContainsFunc(files, d.survives)) {
			return fmt.Errorf("%s holds files, but %s has no table %s; move them away, keep them with --external-table-dir, "+
				"or replace an earlier import's with --hive-overwrite", d.dir, r.cluster(), g.table.Name)
		}
	}
	return r.joinFiles(ctx, t)
}

// checkClusterTable refuses an existing table that the run cannot load, and notices a rerun.
func (r *run) checkClusterTable(t *table, entry *catalog.Entry) error {
	d, h := t.dest, *r.Hive
	h.MustCreate = false
	if err := h.check(t, entry, d.dir); err != nil {
		return err
	}
	d.partition = catalog.PartitionName(d.partitionKeys, d.partitionValues)
	marked, err := storage.Exists(r.FS, storage.Join(d.dir, r.marker(t)))
	if r.rerun = r.rerun || marked; err != nil || r.rerun {
		return err
	}
	return r.Hive.check(t, entry, d.dir)
}

// declaresSame reports whether the metastore reads files as ours does. It may have columns to spare, from a run that failed.
func declaresSame(theirs, ours *schema.Table) bool {
	a, b := theirs.Layout.Dialect, ours.Layout.Dialect
	return startsWith(theirs.Columns, ours.Columns) && theirs.Layout.Format == ours.Layout.Format &&
		(ours.Layout.Format != schema.Text || a.Field == b.Field && a.Escape == b.Escape && a.EscapeCRLF == b.EscapeCRLF && a.NullString == b.NullString)
}

func startsWith(columns, first []schema.Column) bool {
	return len(first) <= len(columns) && slices.EqualFunc(columns[:len(first)], first, func(a, b schema.Column) bool {
		return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type)
	})
}

// marker returns the path, within t's directory, of the file that says that this very command has published its rows.
func (r *run) marker(t *table) string {
	request := []string{r.db.Config.Addr, r.db.Config.Database, t.label(), r.Query, r.Where}
	if r.Incremental != nil && r.Incremental.LastValue != nil {
		request = append(request, *r.Incremental.LastValue)
	}
	return storage.Join(t.dest.partition, fmt.Sprintf("_pending-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", request))))
}

// wouldRepeat reports whether reading would add rows that the failed run has published.
func (r *run) wouldRepeat() bool {
	return r.rerun && r.Existing == Append && (r.Incremental == nil || r.Incremental.LastValue != nil)
}

// finishEarlierRun does what is left of the run that this one repeats.
func (r *run) finishEarlierRun(ctx context.Context) (*Report, error) {
	r.note("the last run of this command published its rows and then failed; finishing that run, and reading nothing")
	report := r.report()
	for i, t := range r.tables {
		if old := t.dest.old; old != nil {
			if report.Tables[i].TotalRows = old.Rows; old.Mark != nil {
				report.Tables[i].LastValue = old.Mark.LastValue
			}
		}
	}
	return report, r.refresh(ctx)
}

// commitToCluster registers the staged tables and publishes them.
func (r *run) commitToCluster(ctx context.Context) error {
	if len(r.tables) > 0 && r.tables[0].dest.registration.needsDatabase {
		if err := r.cluster().CreateDatabase(ctx, r.tables[0].dest.registration.table.Database); err != nil {
			return r.salvage(err)
		}
	}
	for _, t := range r.tables {
		if err := r.register(ctx, t); err != nil {
			return r.salvage(fmt.Errorf("%s: no rows were loaded, as registering it on %s failed: %w", t.label(), r.cluster(), err))
		}
	}
	if err := r.txn.Commit(ctx); err != nil {
		return err
	}
	return r.refresh(ctx)
}

func (r *run) register(ctx context.Context, t *table) error {
	c, d, g := r.cluster(), t.dest, t.dest.registration
	declared, err := r.declare(t)
	switch {
	case err != nil || d.foreign:
	case !g.exists:
		declared.Database, declared.Name, declared.Location = g.table.Database, g.table.Name, storage.URL(d.dir)
		g.table = declared
		err = c.CreateTable(ctx, declared, d.partition != "" && d.keepsRows())
	case !startsWith(declared.Columns, g.table.Columns):
		err = errors.New("its columns or their types have changed; drop the external table there, and import it with --hive-overwrite")
	case len(declared.Columns) > len(g.table.Columns):
		err = c.AddColumns(ctx, g.table, declared.Columns[len(g.table.Columns):])
	}
	if err != nil {
		return err
	}
	location, err := c.Expect(ctx, g.table, d.partitionValues)
	if err != nil {
		return err
	}
	if dir, err := r.clusterPath(location); err != nil || dir != storage.Join(d.dir, d.partition) {
		return cmp.Or(err, fmt.Errorf("the server reads those rows from their own location; import into %s with --target-dir", location))
	}
	return d.stage.WriteFile(r.marker(t), nil)
}

func (r *run) refresh(ctx context.Context) error {
	unfinished := func(err error) error {
		return fmt.Errorf("the rows are published, but %s may not show them yet; run the same command again, which will not repeat them: %w", r.cluster(), err)
	}
	for _, t := range r.tables {
		if err := r.cluster().Refresh(ctx, t.dest.registration.table); err != nil {
			return unfinished(err)
		}
	}
	for _, t := range r.tables {
		if err := r.FS.RemoveAll(storage.Join(t.dest.dir, r.marker(t))); err != nil {
			return unfinished(err)
		}
	}
	return nil
}
