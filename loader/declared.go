package loader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/store"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

type declaredFile struct {
	path, partition string
	serDe           *store.SerDe
	listed          bool // a manifest has its checksum
}

// listDeclared finds the files of the table that dir declares, in the partitions at or under below. The manifest may be nil.
func (p *parts) listDeclared(ctx context.Context, dir, below string, manifest *warehouse.Manifest) error {
	root, database := storage.Dir(dir), catalog.DefaultDatabase
	if name, ok := strings.CutSuffix(filepath.Base(root), warehouse.DatabaseSuffix); ok {
		root, database = storage.Dir(root), catalog.Unescape(name)
	}
	tables, err := store.Open(p.fs, root)
	if err != nil {
		return err
	}
	p.snapshot = tables.Snapshot(ctx, new(atomic.Int64))
	e, err := p.snapshot.Lookup(database, catalog.Unescape(filepath.Base(dir)))
	if err != nil {
		return err
	} else if e.View != nil {
		return fmt.Errorf("%s is a view; keep its rows with CREATE TABLE ... AS SELECT, and export that", e)
	}
	partitions, err := p.snapshot.Partitions(e)
	if err != nil {
		return err
	}
	p.columns, p.keys, p.managed, p.declared = slices.Clone(e.Table.Columns), e.Table.PartitionKeys, !e.Table.External, map[string]declaredFile{}
	recorded := map[string]format.Part{}
	if manifest != nil {
		for _, part := range manifest.Parts {
			recorded[part.Name] = part
		}
		for _, c := range manifest.Columns {
			// The declaration shows such a column as the file spells it, which MySQL would not understand.
			if i := schema.IndexOf(p.columns, c.Name); i >= 0 && c.Type.Kind == schema.Binary && p.columns[i].Type.Kind != c.Type.Kind {
				return fmt.Errorf("%s has been altered, and holds the binary column %s as hex; export a table of unhex(replace(%[2]s, ' ', ''))", e, c.Name)
			}
		}
	}
	for _, partition := range partitions {
		if below != "" && !strings.HasPrefix(partition.Name+"/", below+"/") {
			continue
		}
		serDe, err := store.NewSerDe(e.Table, partition.Own)
		if err != nil {
			return err
		}
		files, err := tables.Catalog.Files(partition.Dir)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || e.Table.External) {
			return err
		}
		for _, f := range files {
			name := storage.Join(partition.Name, storage.Rel(partition.Dir, f.Path))
			part, listed := recorded[name]
			if !listed {
				part = format.Part{Name: name, Bytes: f.Size}
			}
			p.declared[name] = declaredFile{path: f.Path, partition: partition.Name, serDe: serDe, listed: listed}
			p.files, p.total = append(p.files, part), p.total+part.Bytes
		}
	}
	return nil
}
