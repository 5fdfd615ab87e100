package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	var dirs []string
	for _, e := range entries {
		dirs = append(dirs, e.Dir)
	}
	// A finished directory that has lost its manifest must not pass unseen.
	err = warehouse.Walk(r.FS, r.WarehouseDir, func(name string, isDir bool) (bool, error) {
		dir := storage.Join(r.WarehouseDir, name)
		if finished, _ := storage.Exists(r.FS, storage.Join(dir, warehouse.SuccessFile)); isDir && finished && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		} else if data := r.externalDir(name); data != "" && !slices.Contains(dirs, data) {
			dirs = append(dirs, data)
		}
		return filepath.Ext(name) == warehouse.DatabaseSuffix, nil
	})
	if slices.Sort(dirs); err == nil && len(dirs) == 0 {
		return nil, fmt.Errorf("%s holds no table with a manifest; for one table's own directory, use --target-dir", r.WarehouseDir)
	}
	return dirs, err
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
	tables := map[*Finding]*table{}
	for _, f := range candidates {
		f.Compared = true
		t, err := r.reopen(ctx, f.manifest, defs[f.manifest.Source.Table])
		if ctx.Err() != nil || mysqldb.IsLost(err) {
			return err
		} else if err != nil {
			f.problem("differs from MySQL: %v", err)
			continue
		}
		tables[f], r.tables = t, append(r.tables, t)
	}
	if err := r.read(ctx); err != nil {
		return err
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for f, t := range tables {
		g.Go(func() error { return r.compareTable(ctx, f, t) })
	}
	return g.Wait()
}

// reopen rebuilds the table that a manifest records.
func (r *run) reopen(ctx context.Context, m *warehouse.Manifest, def *mysqldb.Table) (*table, error) {
	if def == nil && m.Source.Query == "" {
		return nil, fmt.Errorf("the table %s is gone", m.Source.Table)
	}
	t, names := &table{layout: m.Layout}, make([]string, len(m.Columns))
	for i, c := range m.Columns {
		names[i] = c.Source.Name
	}
	if err := t.open(ctx, r, def, m.Source.Query, m.Source.Where, names); err != nil {
		return nil, err
	}
	for _, c := range m.Columns {
		if f, err := t.field(c.Source.Name, ""); err != nil || f.Source != c.Source {
			return nil, fmt.Errorf("the column %s has changed or is gone", c.Source.Name)
		}
		read, cast := m.Source.ReadAs[c.Name]
		if !cast {
			read = c.Type
		}
		t.columns = append(t.columns, column{Column: c, Read: read, Fixed: true})
	}
	return t, r.plan(ctx, t)
}

func (r *run) compareTable(ctx context.Context, f *Finding, t *table) error {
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
