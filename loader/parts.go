package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/store"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

// parts is one version of a directory to export.
type parts struct {
	*warehouse.Pinned
	fs   storage.FS
	root string // the table's directory, which is above the one asked for if that is a partition

	files   []format.Part
	total   int64 // bytes
	listed  bool  // the files are those of a manifest
	layout  schema.Layout
	columns []schema.Column // nil until known, if there is no manifest
	keys    []schema.Column

	// These are for a table that HiveQL declared, whose files are read as a query reads them.
	declared map[string]declaredFile // by the name of a part
	managed  bool                    // run-hql wrote every file, so a field is missing only if its column was added later
	snapshot *store.Snapshot
}

func openParts(ctx context.Context, dir Directory) (*parts, error) {
	path, err := storage.Abs(dir.Path)
	if err != nil {
		return nil, err
	}
	p := &parts{fs: dir.FS, root: dir.Path, layout: schema.Layout{Format: schema.Text, Dialect: dir.Dialect}}
	var below string
	for up, sub := path, ""; strings.Contains(filepath.Base(up), "="); {
		if own, _ := storage.Exists(p.fs, storage.Join(path, warehouse.ManifestFile)); own {
			break
		}
		up, sub = storage.Dir(up), storage.Join(filepath.Base(up), sub)
		listed, _ := storage.Exists(p.fs, storage.Join(up, warehouse.ManifestFile))
		if declared, _ := storage.Exists(p.fs, storage.Join(up, warehouse.TableFile)); listed || declared {
			path, p.root, below = up, up, sub
		}
	}
	if err := warehouse.Recover(ctx, p.fs, storage.Dir(path)); err != nil {
		return nil, err
	}
	if info, err := p.fs.Stat(storage.Join(path, below)); err != nil || !info.IsDir() {
		return nil, cmp.Or(errors.Unwrap(err), errors.New("not a directory; load-csv loads single files"))
	}
	if p.Pinned, err = warehouse.Pin(ctx, p.fs, path); err != nil {
		return nil, err
	}
	if err := p.list(ctx, path, below); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// list finds the files in a subdirectory, which must be just those that the manifest has there.
func (p *parts) list(ctx context.Context, dir, below string) error {
	manifest, err := warehouse.ReadManifest(p.fs, p.Path)
	if err != nil {
		return err
	}
	if declared, _ := storage.Exists(p.fs, storage.Join(p.Path, warehouse.TableFile)); declared && (manifest == nil || manifest.Owner == warehouse.OwnerHQL ||
		manifest.Altered && !store.AsImported(manifest, manifest.Table)) {
		return p.listDeclared(ctx, dir, below, manifest)
	}
	recorded := map[string]format.Part{}
	if p.listed = manifest != nil; p.listed {
		p.layout, p.columns = manifest.Layout, manifest.Columns
		if manifest.Table != nil {
			p.keys = manifest.Table.PartitionKeys
		}
		for _, part := range manifest.Parts {
			if below == "" || strings.HasPrefix(part.Name, below+"/") {
				recorded[part.Name] = part
			}
		}
	}
	names, err := warehouse.DataFiles(p.fs, storage.Join(p.Path, below))
	if err != nil {
		return err
	}
	for _, name := range names {
		name = storage.Join(below, name)
		part, ok := recorded[name]
		if delete(recorded, name); !ok {
			if part, err = p.unlisted(name); err != nil {
				return err
			}
		}
		p.files, p.total = append(p.files, part), p.total+part.Bytes
	}
	if len(recorded) > 0 {
		return fmt.Errorf("%s is in the manifest but missing", slices.Min(slices.Collect(maps.Keys(recorded))))
	}
	return nil
}

func (p *parts) unlisted(name string) (format.Part, error) {
	switch {
	case p.listed:
		return format.Part{}, fmt.Errorf("%s is not in the manifest", name)
	case slices.Contains([]string{".parquet", ".avro", ".orc"}, filepath.Ext(name)):
		return format.Part{}, fmt.Errorf("%s has no %s beside it, and without one only text can be exported", name, warehouse.ManifestFile)
	case storage.Dir(name) != "." && !strings.Contains(storage.Dir(name), "="):
		return format.Part{}, fmt.Errorf("it holds the directory %s; name one table's directory", storage.Dir(name))
	}
	info, err := p.fs.Stat(storage.Join(p.Path, name))
	if err != nil {
		return format.Part{}, err
	}
	return format.Part{Name: name, Bytes: info.Size()}, nil
}

// Close lets go of the directory.
func (p *parts) Close() error {
	if p.snapshot != nil {
		p.snapshot.Close()
	}
	return p.Pinned.Close()
}

func (p *parts) shown(name string) string { return storage.Join(p.root, name) }

// open returns a decoder of a part that has been checked as far as it can be.
func (p *parts) open(part format.Part) (format.Decoder, error) {
	declared, isDeclared := p.declared[part.Name]
	path := cmp.Or(declared.path, storage.Join(p.Path, part.Name))
	if p.listed || declared.listed {
		size, sum, err := reader.Checksum(p.fs, path)
		if err != nil {
			return nil, err
		}
		if size != part.Bytes || sum != part.CRC32C {
			return nil, fmt.Errorf("%s differs from its checksum in the manifest", path)
		}
	} else if !isDeclared && p.narrow(path) {
		return nil, fmt.Errorf("%s has fewer than %d fields in a row; check --input-fields-terminated-by, or name the fields with --columns", path, len(p.columns))
	}
	if isDeclared {
		return declared.serDe.Open(p.fs, path, nil, 0, 0)
	}
	return reader.Open(p.fs, path, p.columns, p.layout, nil)
}

// narrow reports whether text can be read with a column less. The decoder would fill the last columns
// with NULL, as befits a file that is older than they are, but without a manifest nothing says so.
func (p *parts) narrow(path string) bool {
	fewer := p.columns[:len(p.columns)-1]
	if len(fewer) == 0 {
		return false
	}
	decoder, err := reader.Open(p.fs, path, fewer, p.layout, nil)
	if err != nil {
		return false
	}
	defer decoder.Close() //nolint:errcheck // only read
	return decoder.Read(batch.New(fewer)) == nil
}
