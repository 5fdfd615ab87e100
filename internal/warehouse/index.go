package warehouse

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// DatabaseSuffix ends the name of the directory of a database other than the default one.
const DatabaseSuffix = ".db"

// ClusterDDL returns the statements that show a cluster the table whose files are in dir, an absolute path.
func ClusterDDL(table *schema.Table, dir string) string {
	t := *table
	t.External, t.Location = true, storage.URL(dir)
	ddl := t.DDL(true)
	if t.Database != "" {
		ddl = "CREATE DATABASE IF NOT EXISTS " + schema.QuoteName(t.Database) + ";\n" + ddl
	}
	if len(t.PartitionKeys) > 0 {
		ddl += "MSCK REPAIR TABLE " + t.QualifiedName() + ";\n"
	}
	return ddl
}

// Entry is a table directory with a manifest. Err is set instead if the manifest is damaged.
type Entry struct {
	Dir      string
	Manifest *Manifest
	Err      error
}

// Entries returns the directories in a warehouse that hold a manifest, those of its databases too.
func Entries(fsys storage.FS, root string) ([]Entry, error) { return entriesIn(fsys, root, true) }

func entriesIn(fsys storage.FS, parent string, databases bool) ([]Entry, error) {
	children, err := fsys.ReadDir(parent)
	if err != nil {
		return nil, err
	}
	found, order := make([][]Entry, len(children)), make([]int, len(children))
	for i := range order {
		order[i] = i
	}
	err = storage.InParallel(order, func(i int) error {
		name := children[i].Name()
		dir := storage.Join(parent, name)
		if storage.Hidden(name) || children[i].Type().IsRegular() {
			return nil
		}
		if !children[i].IsDir() { // a link may lead to a table on another disk
			if info, _ := fsys.Stat(dir); info == nil || !info.IsDir() {
				return nil
			}
		}
		m, err := ReadManifest(fsys, dir)
		switch {
		case m != nil || errors.Is(err, ErrDamaged):
			found[i], err = []Entry{{Dir: dir, Manifest: m, Err: err}}, nil
		case errors.Is(err, fs.ErrPermission): // another team's directory in a shared warehouse
			err = nil
		case err == nil && databases && children[i].IsDir() && strings.HasSuffix(name, DatabaseSuffix):
			found[i], err = entriesIn(fsys, dir, false)
		}
		return err
	})
	return slices.Concat(found...), err
}

// writeIndex rewrites root's _create_tables.hql from the manifests of the imported tables.
func writeIndex(ctx context.Context, fsys storage.FS, root string) error {
	path := storage.Join(root, IndexFile)
	w := &work{fs: fsys, dir: workPath(path)}
	if err := w.acquire(ctx, forever); err != nil {
		return err
	}
	defer w.release(false)
	entries, err := Entries(fsys, root)
	if err != nil {
		return err
	}
	var statements []string
	for _, e := range entries {
		if e.Err != nil || e.Manifest.Owner != OwnerImport || e.Manifest.Table == nil {
			continue
		}
		if listed, err := storage.Exists(fsys, storage.Join(e.Dir, TableFile)); err != nil {
			return err
		} else if listed {
			statements = append(statements, ClusterDDL(e.Manifest.Table, e.Dir))
		}
	}
	if len(statements) == 0 {
		return fsys.RemoveAll(path)
	}
	staged, script := w.path(IndexFile), []byte(strings.Join(statements, "\n"))
	if w.installer != nil {
		return storage.WriteFile(fsys, path, script)
	}
	if err := storage.WriteFile(fsys, staged, script); err != nil {
		return err
	}
	if err := fsys.Sync(staged); err != nil {
		return err
	}
	return fsys.Rename(staged, path)
}
