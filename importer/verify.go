package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// Finding is what verification found in one table. It is sound if there are no Problems.
type Finding struct {
	Name     string
	Rows     int64
	Parts    int
	Problems []string
	// Compared is set if the rows were compared with the source's.
	Compared bool

	pinned   *warehouse.Pinned
	manifest *warehouse.Manifest
	table    *table // its source, when that is read
}

func (f *Finding) problem(format string, args ...any) {
	f.Problems = append(f.Problems, fmt.Sprintf(format, args...))
}

// Verify checks the files in the options' directory against their manifests and, if db is not nil, against the source.
func Verify(ctx context.Context, db *mysqldb.DB, options Options) ([]*Finding, error) {
	r := &run{Options: options, db: db}
	if err := warehouse.Recover(ctx, r.FS, r.root()); err != nil {
		return nil, err
	}
	dirs, err := r.tableDirs()
	if err != nil {
		return nil, err
	}
	findings := make([]*Finding, len(dirs))
	defer func() {
		for _, f := range findings {
			if f != nil && f.pinned != nil {
				_ = f.pinned.Close()
			}
		}
	}()
	g, checking := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, dir := range dirs {
		name := storage.Rel(r.WarehouseDir, dir)
		if r.WarehouseDir == "" || !storage.Contains(r.WarehouseDir, dir) {
			name = dir
		}
		findings[i] = &Finding{Name: name}
		g.Go(func() error { return r.checkFiles(checking, findings[i], dir) })
	}
	if err := g.Wait(); err != nil || db == nil {
		return findings, err
	}
	return findings, r.compare(ctx, findings)
}

func (r *run) tableDirs() ([]string, error) {
	if r.WarehouseDir == "" {
		return []string{r.TargetDir}, nil
	}
	entries, err := warehouse.Entries(r.FS, r.WarehouseDir)
	if err != nil {
		return nil, err
	}
	found := map[string]bool{}
	for _, e := range entries {
		found[e.Dir] = true
	}
	// A finished directory that has lost its manifest must not pass unseen.
	err = warehouse.Walk(r.FS, r.WarehouseDir, func(name string, isDir bool) (bool, error) {
		dir := storage.Join(r.WarehouseDir, name)
		if found[dir] {
			return false, nil
		}
		if finished, _ := storage.Exists(r.FS, storage.Join(dir, warehouse.SuccessFile)); isDir && finished {
			found[dir] = true
		} else if data := r.externalDir(name); data != "" {
			found[data] = true
		}
		return filepath.Ext(name) == warehouse.DatabaseSuffix, nil
	})
	if err == nil && len(found) == 0 {
		return nil, fmt.Errorf("%s holds no table with a manifest; for one table's own directory, use --target-dir", r.WarehouseDir)
	}
	return slices.Sorted(maps.Keys(found)), err
}

// externalDir returns where the table in this directory of the warehouse keeps its files, if that
// is elsewhere and they have a manifest.
func (r *run) externalDir(name string) string {
	database, table := filepath.Split(name)
	root, _ := storage.Abs(r.WarehouseDir)
	entry, err := catalog.Open(r.FS, root).Lookup(strings.TrimSuffix(database, warehouse.DatabaseSuffix+"/"), table)
	if err != nil || entry.View != nil || storage.Dir(entry.DataDir) == storage.Dir(entry.Dir) {
		return ""
	}
	if listed, _ := storage.Exists(r.FS, storage.Join(entry.DataDir, warehouse.ManifestFile)); !listed {
		return ""
	}
	return entry.DataDir
}

func (r *run) checkFiles(ctx context.Context, f *Finding, dir string) (err error) {
	if f.pinned, err = warehouse.Pin(ctx, r.FS, dir); err != nil {
		return err
	}
	f.manifest, err = warehouse.ReadManifest(r.FS, f.pinned.Path)
	switch {
	case errors.Is(err, warehouse.ErrDamaged):
		f.problem("%s is damaged", warehouse.ManifestFile)
		return nil
	case err != nil:
		return err
	case f.manifest == nil:
		f.problem("%s is missing", warehouse.ManifestFile)
		return nil
	}
	f.Rows, f.Parts = f.manifest.Rows, len(f.manifest.Parts)
	names, err := warehouse.DataFiles(r.FS, f.pinned.Path)
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, p := range f.manifest.Parts {
		if listed[p.Name] = true; ctx.Err() != nil {
			return context.Cause(ctx)
		}
		bytes, crc, err := reader.Checksum(r.FS, storage.Join(f.pinned.Path, p.Name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			f.problem("%s is missing", p.Name)
		case err != nil:
			f.problem("%s cannot be read: %v", p.Name, errors.Unwrap(err))
		case bytes != p.Bytes:
			f.problem("%s is damaged: it has %d bytes, and had %d", p.Name, bytes, p.Bytes)
		case crc != p.CRC32C:
			f.problem("%s is damaged: its checksum differs", p.Name)
		}
	}
	for _, name := range names {
		if !listed[name] {
			f.problem("%s is extra: the manifest does not list it", name)
		}
	}
	return nil
}

// compare reads the sources of the sound tables from one snapshot, and compares digests.
func (r *run) compare(ctx context.Context, findings []*Finding) (err error) {
	if r.lead, err = r.connect(ctx); err != nil {
		return err
	}
	if r.db.Config.Database == "" {
		return mysqldb.ErrNoDatabaseNamed
	}
	candidates := slices.DeleteFunc(slices.Clone(findings), func(f *Finding) bool {
		return f.Problems != nil || f.manifest.Source == nil || !format.Imported(f.manifest.Columns)
	})
	// A warehouse may hold several databases. If it holds none of this name, this one is taken for a copy.
	elsewhere := func(f *Finding) bool { return f.manifest.Source.Database != r.db.Config.Database }
	if own := slices.DeleteFunc(slices.Clone(candidates), elsewhere); len(own) > 0 {
		candidates = own
	}
	var names []string
	for _, f := range candidates {
		names = append(names, f.manifest.Source.Table)
	}
	defs, err := r.lead.Tables(ctx, r.db.Config.Database, names)
	if err != nil {
		return err
	}
	var present []*table
	for _, f := range candidates {
		m := f.manifest
		if def := defs[m.Source.Table]; def != nil || m.Source.Query != "" {
			f.table = &table{source: newSource(def, m.Source.Query, m.Source.Where), layout: m.Layout}
			present = append(present, f.table)
		}
	}
	r.survey(ctx, present)
	for _, f := range candidates {
		f.Compared = true
		if err := r.reopen(ctx, f.table, f.manifest); ctx.Err() != nil || mysqldb.IsLost(err) {
			return err
		} else if err != nil {
			f.problem("differs from MySQL: %v", err)
		} else {
			r.tables = append(r.tables, f.table)
		}
	}
	if err := r.read(ctx); err != nil {
		return err
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range candidates {
		if f.Problems == nil {
			g.Go(func() error { return r.compareTable(ctx, f) })
		}
	}
	return g.Wait()
}

// reopen gives t, which is nil if it is gone, the columns that a manifest records.
func (r *run) reopen(ctx context.Context, t *table, m *warehouse.Manifest) error {
	if t == nil {
		return fmt.Errorf("the table %s is gone", m.Source.Table)
	}
	if err := r.open(ctx, &t.source, false); err != nil {
		return err
	}
	for _, c := range m.Columns {
		if f, err := t.field(c.Source.Name, ""); err != nil || f.Source != c.Source {
			return fmt.Errorf("the column %s has changed or is gone", c.Source.Name)
		}
		read, cast := m.Source.ReadAs[c.Name]
		if !cast {
			read = c.Type
		}
		t.columns = append(t.columns, column{Column: c, Read: read, Fixed: true})
	}
	return r.plan(ctx, t)
}

func (r *run) compareTable(ctx context.Context, f *Finding) error {
	t := f.table
	var source, files digest
	for _, s := range t.splits {
		source = source.plus(s.Result.Digest)
	}
	for _, p := range f.manifest.Parts {
		// Only the partition that was loaded last has the source that the manifest records.
		if partition := f.manifest.Source.Partition; partition != "" && storage.Dir(p.Name) != partition {
			continue
		}
		sum, err := r.digestFile(ctx, t, storage.Join(f.pinned.Path, p.Name))
		if err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		files = files.plus(sum)
	}
	switch {
	case source.Rows != files.Rows && !t.misfit.Load():
		f.problem("differs from MySQL, which has %d rows where the files have %d", source.Rows, files.Rows)
	case source != files || t.misfit.Load():
		f.problem("differs from MySQL in some values")
	}
	return nil
}
