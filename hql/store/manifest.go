package store

import (
	"errors"
	"io"
	"slices"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

// updateManifest keeps the manifest that an import left true of the table, so that verify
// still vouches for every file and an incremental import keeps its place.
func (d *Draft) updateManifest(altered bool) error {
	m := d.manifest
	altered = altered && m != nil && m.Table != nil && d.Table.Location == ""
	if m == nil || !altered && !d.wrote {
		return nil
	}
	staged, err := d.change.copyOf(d.DataDir)
	if err != nil {
		return err
	}
	conforms := m.Owner == warehouse.OwnerImport && AsImported(m, d.Table)
	if altered {
		m.Table, m.Altered = d.Table, true
	}
	if d.wrote {
		if err := d.relist(staged); err != nil {
			return err
		}
		if m.Snapshot != nil {
			m.Snapshot.Consistent, m.Snapshot.Caveat = false, "run-hql has changed the rows since"
		}
		if !conforms { // the new files are not as the import would write them
			m.Owner, m.Table = warehouse.OwnerHQL, nil
			for i := range m.Columns {
				m.Columns[i].Source = schema.Source{}
			}
		}
	}
	if (altered || !conforms) && storage.Contains(d.change.store.Root, d.DataDir) {
		d.change.txn.UpdateIndex()
	}
	return warehouse.WriteManifest(d.change.store.FS, staged, m)
}

// AsImported reports whether a declaration has the columns and format that the manifest's import would declare.
func AsImported(m *warehouse.Manifest, t *schema.Table) bool {
	declared, err := writer.Declare(&schema.Table{Name: t.Name, Columns: m.Columns, Layout: m.Layout})
	return err == nil && sameFiles(declared, t)
}

// sameFiles reports whether two declarations write the same files.
func sameFiles(a, b *schema.Table) bool {
	x, y := a.Layout.Dialect, b.Layout.Dialect
	return a.Layout.Format == b.Layout.Format &&
		(a.Layout.Format != schema.Text || x.Field == y.Field && x.Escape == y.Escape && x.NullString == y.NullString) &&
		slices.EqualFunc(a.Columns, b.Columns, func(c, d schema.Column) bool {
			return c.Type.Equal(d.Type) && schema.IndexOf([]schema.Column{c}, d.Name) == 0
		})
}

// unlist takes the parts in a directory, which is being emptied, off the manifest.
func (d *Draft) unlist(dir string) {
	if m := d.manifest; m != nil {
		m.Parts = slices.DeleteFunc(m.Parts, func(p format.Part) bool { return storage.Contains(dir, storage.Join(d.DataDir, p.Name)) })
	}
}

// relist adds the files that the manifest lacks. Those that it lists keep their checksums, so that damage to them still shows.
func (d *Draft) relist(staged string) error {
	fsys, m := d.change.store.FS, d.manifest
	names, err := warehouse.DataFiles(fsys, staged)
	if err != nil {
		return err
	}
	serDe, err := NewSerDe(d.Table, nil)
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, p := range m.Parts {
		listed[p.Name] = true
	}
	for _, name := range names {
		if listed[name] {
			continue
		}
		p, path := format.Part{Name: name}, storage.Join(staged, name)
		if p.Bytes, p.CRC32C, err = reader.Checksum(fsys, path); err == nil {
			p.Rows, err = serDe.count(fsys, path, make([]bool, len(d.Table.Columns)))
		}
		if err != nil {
			return err
		}
		m.Parts = append(m.Parts, p)
	}
	return nil
}

func (s *SerDe) count(fsys storage.FS, path string, wanted []bool) (rows int64, err error) {
	decoder, err := s.Open(fsys, path, wanted, 0, 0)
	if err != nil {
		return 0, err
	}
	for b := batch.New(s.table); ; rows += int64(b.Rows) {
		if err = decoder.Read(b); errors.Is(err, io.EOF) {
			return rows, decoder.Close()
		} else if err != nil {
			return 0, errors.Join(err, decoder.Close())
		}
	}
}
