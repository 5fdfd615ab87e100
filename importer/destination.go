package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

// destination is the directory that takes a table's rows, and what it holds now.
type destination struct {
	dir      string
	stage    *warehouse.Stage // nil in a dry run
	exists   bool
	existing Existing
	old      *warehouse.Manifest // nil if there is none
	damaged  bool                // there is one, but it cannot be read
	// kept has the published parts that outlast the run, and firstPart follows their numbers.
	kept      []format.Part
	firstPart int
	// merged has the published parts that a merge has rewritten or dropped.
	merged map[string]bool
	// undeclarable says why no DDL would read the kept parts exactly.
	undeclarable string
	// lone is set if the directory is not in a warehouse, and so holds its own _create_tables.hql.
	lone bool

	database        string
	partitionKeys   []schema.Column
	partitionValues []string
	partition       string // the directory, within dir, that takes the rows
	// foreign is set for a table that HiveQL declared. Its declaration stays, and the rows conform.
	foreign bool
	// entry is the catalog entry of a table whose data lies elsewhere, if it must be written too.
	entry      *catalog.Entry
	entryStage *warehouse.Stage
	// registration is set for a cluster's table.
	registration *registration
}

// root returns the directory that holds the commit record.
func (r *run) root() string {
	if r.TargetDir != "" {
		return storage.Dir(r.TargetDir)
	}
	if r.WarehouseDir == "" && len(r.tables) > 0 && r.tables[0].dest != nil && r.tables[0].dest.registration != nil {
		return storage.Dir(r.tables[0].dest.dir)
	}
	return cmp.Or(r.WarehouseDir, r.HomeDir, ".")
}

func (r *run) begin(ctx context.Context) (err error) {
	if !r.DryRun {
		r.txn, err = warehouse.Begin(ctx, r.FS, r.root())
	}
	return err
}

// claimDirectories names and locks the directories of a run that loads no Hive table.
func (r *run) claimDirectories(ctx context.Context) error {
	if err := r.begin(ctx); err != nil {
		return err
	}
	if err := r.nameTables(); err != nil {
		return err
	}
	return r.onEveryTable(ctx, func(_ int, t *table) error { return r.claim(ctx, t.dest) })
}

// findHiveTables names the tables of a Hive import. A cluster's are located first, as they decide the root.
func (r *run) findHiveTables(ctx context.Context) error {
	if r.cluster() != nil {
		if err := r.locateTables(ctx); err != nil {
			return err
		}
		return r.begin(ctx)
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	return r.nameTables()
}

// nameTables gives each table its name and directory.
func (r *run) nameTables() error {
	entries, err := r.FS.ReadDir(r.root())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	present, spelling := map[string]bool{}, map[string]string{}
	for _, e := range entries {
		present[e.Name()], spelling[strings.ToLower(e.Name())] = true, e.Name()
	}
	sources := r.sourceNames
	if r.Query != "" {
		sources = []string{filepath.Base(r.TargetDir)}
	}
	names := warehouse.TableNames(sources, func(name string) bool { return present[name] })
	for _, t := range r.tables {
		if t.name = names[0]; t.def != nil {
			at, _ := slices.BinarySearch(sources, t.def.Name)
			if t.name = names[at]; t.name != t.def.Name && (r.Hive == nil || r.Hive.Table == "") {
				r.note("the table %q is called %s in the warehouse, as Hive cannot hold its own name or tell it from another", t.def.Name, t.name)
			}
		}
		t.dest = &destination{dir: r.TargetDir, existing: r.Existing, lone: r.WarehouseDir == ""}
		if !t.dest.lone && !present[t.name] { // a warehouse's names ignore case
			t.dest.dir = storage.Join(r.root(), cmp.Or(spelling[strings.ToLower(t.name)], t.name))
		} else if r.TargetDir == "" {
			t.dest.dir = storage.Join(r.root(), t.name)
		}
	}
	return nil
}

// openDestination settles what becomes of the rows in t's directory. A Hive table's is locked only now, when it is known.
func (r *run) openDestination(ctx context.Context, t *table) error {
	open := r.openDirectory
	if r.cluster() != nil {
		open = r.openClusterTable
	} else if r.Hive != nil {
		open = r.openHiveTable
	}
	if err := open(ctx, t); err != nil {
		return err
	}
	if err := writer.Check(t.layout); err != nil {
		return err
	}
	if _, err := r.declare(t); err != nil && r.Hive != nil {
		return fmt.Errorf("cannot load %s into Hive: %w", t.label(), err)
	}
	if r.DryRun || t.dest.partition == "" {
		return nil
	}
	return r.FS.MkdirAll(t.dest.partsDir())
}

func (r *run) openDirectory(ctx context.Context, t *table) error {
	d := t.dest
	if !d.exists {
		return nil
	}
	declared, err := storage.Exists(r.FS, storage.Join(d.dir, warehouse.TableFile))
	switch {
	case err != nil:
		return err
	case d.old != nil && d.old.Owner == warehouse.OwnerHQL || d.old == nil && declared && !d.damaged:
		return fmt.Errorf("%s is a table that run-hql made, and an import never replaces one; drop it, or load it with --hive-import", d.dir)
	case d.existing == Refuse && r.Incremental != nil:
		return fmt.Errorf("%s already exists; --merge-key says how changed rows replace old ones, and --append keeps both", d.dir)
	case d.existing == Refuse:
		return fmt.Errorf("%s already exists; --delete-target-dir replaces it once the new rows are safe", d.dir)
	case d.existing == Replace:
		t.keepWideTypes(d.published())
		return r.checkReplaceable(d.dir)
	case d.old != nil && d.old.Table != nil && len(d.old.Table.PartitionKeys) > 0:
		return fmt.Errorf("%s is a partitioned table; load it with --hive-import and --hive-partition-key", d.dir)
	}
	return r.follow(ctx, t)
}

// claim takes the writer's lock on d, and reads its manifest.
func (r *run) claim(ctx context.Context, d *destination) (err error) {
	if r.DryRun {
		if d.dir, err = r.FS.Resolve(d.dir); err == nil {
			d.exists, err = storage.Exists(r.FS, d.dir)
		}
	} else {
		stage := r.txn.Stage
		if r.Resume {
			stage = r.txn.Resume
		}
		if d.stage, err = stage(ctx, d.dir); err == nil {
			d.dir, d.exists = d.stage.Target(), d.stage.Exists()
		}
	}
	if err != nil || !d.exists {
		return err
	}
	d.old, err = warehouse.ReadManifest(r.FS, d.dir)
	if d.damaged = errors.Is(err, warehouse.ErrDamaged); d.damaged && (d.existing == Refuse || d.existing == Replace && r.Hive == nil) {
		return nil
	}
	return err
}

// checkReplaceable refuses a directory that is plainly more than one table's.
func (r *run) checkReplaceable(dir string) error {
	working, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	for _, precious := range []string{working, home} {
		resolved, err := r.FS.Resolve(storage.Join(precious, "_"))
		if precious != "" && err == nil && storage.Contains(dir, resolved) {
			return fmt.Errorf("will not replace %s, which holds the working or home directory; name a directory for this table alone", dir)
		}
	}
	tables, err := warehouse.Entries(r.FS, dir)
	if err == nil && len(tables) > 0 {
		return fmt.Errorf("will not replace %s, which holds other tables such as %s; did you mean --warehouse-dir?", dir, filepath.Base(tables[0].Dir))
	}
	return err
}

// published returns the columns of the table that the run replaces or adds to.
func (d *destination) published() []schema.Column {
	if d.old == nil {
		return nil
	}
	return d.old.Columns
}

func (d *destination) keepsRows() bool { return len(d.kept) > 0 }

// survives reports whether a published file outlasts the run, unless a merge rewrites it.
func (d *destination) survives(name string) bool {
	return d.existing != Replace || d.partition != "" && !strings.HasPrefix(name+"/", d.partition+"/")
}

func (d *destination) partsDir() string { return storage.Join(d.stage.Dir(), d.partition) }

// stem names a run's nth new part. The kind is m, or r for what a merge rewrites, as in Sqoop.
func (r *run) stem(d *destination, kind rune, n int) string {
	return r.txn.Stem(d.dir, fmt.Sprintf("part-%c-%05d", kind, d.firstPart+n))
}

var partNumber = regexp.MustCompile(`^part-[mr]-(\d{1,9})`)

// numberAfter makes new parts follow the published file of this name.
func (d *destination) numberAfter(name string) {
	if m := partNumber.FindStringSubmatch(filepath.Base(name)); m != nil && storage.Dir(name) == filepath.Clean(d.partition) {
		n, _ := strconv.Atoi(m[1])
		d.firstPart = max(d.firstPart, n+1)
	}
}
