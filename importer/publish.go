package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

// publish completes each staged table and commits them all.
func (r *run) publish(ctx context.Context) (*Report, error) {
	if r.Validate {
		if err := r.validate(ctx); err != nil {
			return nil, r.salvage(err)
		}
	}
	report := r.report()
	err := r.onEveryTable(ctx, func(i int, t *table) error {
		if err := r.complete(ctx, t, &report.Tables[i]); err != nil {
			return t.failed(err)
		}
		return nil
	})
	if err != nil {
		return nil, r.salvage(err)
	}
	if r.WarehouseDir != "" {
		r.txn.UpdateIndex()
	}
	if r.cluster() != nil {
		return report, r.commitToCluster(ctx)
	}
	return report, r.txn.Commit(ctx)
}

func (r *run) report() *Report {
	report := &Report{Snapshot: r.moment.Time, Readers: r.readerCount}
	if report.Destination, _ = storage.Abs(r.root()); len(r.tables) == 1 && r.tables[0].dest.lone {
		report.Destination = r.tables[0].dest.dir
	}
	for _, t := range r.tables {
		report.Tables = append(report.Tables, TableReport{
			Source: t.label(), Name: t.name, Dir: storage.Join(t.dest.dir, t.dest.partition), Caveat: strings.Join(t.caveats, "; "),
		})
	}
	return report
}

// planReport describes what the run would do.
func (r *run) planReport() *Report {
	report := r.report()
	for i, t := range r.tables {
		tr := &report.Tables[i]
		tr.Rows, tr.Bytes, tr.Parts = t.rows, t.bytes, len(t.splits)
		for _, s := range t.splits {
			tr.Statements = append(tr.Statements, t.statement(s))
		}
		if declared, err := r.declare(t); err != nil {
			tr.NoDDL = err.Error()
		} else if !t.dest.foreign {
			tr.DDL = warehouse.ClusterDDL(declared, t.dest.dir)
		}
	}
	return report
}

// declare returns t as its DDL declares it, or why no DDL would read it back exactly.
func (r *run) declare(t *table) (*schema.Table, error) {
	why := t.dest.undeclarable
	for _, s := range t.splits {
		if s.Result != nil {
			why = cmp.Or(why, s.Result.Unreadable)
		}
	}
	if why != "" {
		return nil, errors.New(why)
	}
	if t.dest.foreign {
		return nil, nil
	}
	table, d := t.hiveTable(), t.dest
	if r.Hive != nil && d.entry == nil && r.Hive.ExternalDir == "" { // as in Hive, dropping such a table deletes its rows
		table.External = d.old != nil && d.old.Table != nil && d.old.Table.External
	}
	return writer.Declare(table)
}

// complete turns a table's staged parts into the next version of its directory.
func (r *run) complete(ctx context.Context, t *table, tr *TableReport) error {
	d := t.dest
	added, err := r.addedParts(ctx, t)
	if err != nil {
		return err
	}
	for _, p := range added {
		tr.Rows, tr.Bytes = tr.Rows+p.Rows, tr.Bytes+p.Bytes
	}
	for _, s := range t.splits {
		if !s.Overlap {
			tr.ZeroDates, tr.Escaped = tr.ZeroDates+s.Result.ZeroDates, tr.Escaped+s.Result.Escaped
		}
	}
	tr.Parts, tr.Seconds = len(added), t.ended.Sub(t.started).Seconds()
	if d.existing == Merge {
		if added, err = r.mergeByKey(ctx, t, added); err != nil {
			return err
		}
	}
	m := r.manifest(t, added)
	if m.Table, err = r.declare(t); err != nil && r.Hive != nil {
		return rejected{fmt.Errorf("cannot load it into Hive: %w", err)}
	} else if err != nil {
		m.NoDDL, tr.NoDDL = err.Error(), err.Error()
	}
	if err := r.stageFiles(t, m); err != nil {
		return err
	}
	if tr.TotalRows = m.Rows; t.window != nil {
		tr.LastValue = m.Mark.LastValue
	}
	return nil
}

// addedParts returns the parts that hold the run's rows. An empty one stays only in a table that has no other.
func (r *run) addedParts(ctx context.Context, t *table) ([]format.Part, error) {
	var added []format.Part
	for i, s := range t.splits {
		part, err := s.Result.Part, error(nil)
		if s.Overlap {
			if part, err = r.dropKnown(ctx, t, part); err != nil {
				return nil, err
			}
		}
		if part.Rows > 0 || i == 0 && (!t.dest.keepsRows() || t.dest.existing == Replace) {
			added = append(added, part)
		} else if err := r.FS.RemoveAll(storage.Join(t.dest.stage.Dir(), part.Name)); err != nil {
			return nil, err
		}
	}
	return added, nil
}

func (r *run) manifest(t *table, added []format.Part) *warehouse.Manifest {
	d, moment := t.dest, r.moment
	moment.Consistent, moment.Caveat = len(t.caveats) == 0, strings.Join(t.caveats, "; ")
	m := &warehouse.Manifest{
		Owner: warehouse.OwnerImport, Source: r.sourceRecord(t), Snapshot: &moment,
		Parts: slices.Concat(d.kept, added), Layout: t.layout, Columns: t.hiveTable().Columns,
	}
	if d.foreign {
		m.Owner = warehouse.OwnerHQL
	}
	if t.window != nil {
		m.Mark = t.window.mark(d, added)
	} else if old := d.old; old != nil && old.Mark != nil && old.Source != nil && d.keepsRows() && old.Source.Table == m.Source.Table {
		// A one-off append must not cost the nightly job its place, which holds only for that job's source.
		m.Mark = withRecent(*old.Mark, added)
		m.Source.Server, m.Source.Database, m.Source.Where, m.Source.Query = old.Source.Server, old.Source.Database, old.Source.Where, old.Source.Query
	}
	return m
}

func (r *run) sourceRecord(t *table) *warehouse.Source {
	s := &warehouse.Source{Server: r.db.Config.Addr, Database: r.db.Config.Database, Query: r.Query, Where: r.Where, Partition: t.dest.partition}
	if t.def != nil {
		s.Table = t.def.Name
	}
	if r.BoundaryQuery != "" {
		s.Where = strings.Join(t.filters, " AND ")
	}
	for _, c := range t.columns {
		if !c.Read.Equal(c.Type) {
			if s.ReadAs == nil {
				s.ReadAs = map[string]schema.Type{}
			}
			s.ReadAs[c.Name] = c.Read
		}
	}
	return s
}

// stageFiles adds to the parts all else that the next version holds.
func (r *run) stageFiles(t *table, m *warehouse.Manifest) error {
	d := t.dest
	if err := d.stage.Keep(d.carries); err != nil {
		return err
	}
	files := map[string]string{warehouse.SuccessFile: ""}
	if m.Table != nil {
		files[warehouse.TableFile] = m.Table.DDL(false)
		if d.lone {
			files[warehouse.IndexFile] = warehouse.ClusterDDL(m.Table, d.dir)
		}
		if d.old != nil && d.old.Table != nil && d.old.Table.DDL(false) != files[warehouse.TableFile] {
			r.note("%s: its DDL has changed; on a cluster, drop the external table before running %s again", t.label(), warehouse.IndexFile)
		}
	}
	for name, text := range files {
		if err := d.stage.WriteFile(name, []byte(text)); err != nil {
			return err
		}
	}
	if d.entry != nil {
		if err := d.entryStage.WriteFile(warehouse.TableFile, []byte(d.pointer(cmp.Or(m.Table, d.entry.Table), d.entry.Declared))); err != nil {
			return err
		}
		if err := d.entryStage.Keep(func(string) bool { return true }); err != nil {
			return err
		}
	}
	return d.stage.WriteManifest(m)
}

// carries reports whether a published file or directory goes into the next version as it is.
func (d *destination) carries(name string) bool {
	if name == warehouse.TableFile || name == warehouse.IndexFile {
		return d.foreign
	}
	// Hadoop's checksum of a file that is gone would be taken for that of a later one.
	checksummed := storage.Join(storage.Dir(name), strings.TrimSuffix(strings.TrimPrefix(filepath.Base(name), "."), ".crc"))
	return d.survives(name) && !d.merged[name] && !d.merged[checksummed]
}
