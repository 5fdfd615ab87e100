package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/format/avro"
	"github.com/sqimport/sqimport/internal/format/text"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// adopt reads a file that another program wrote, to check it against t and list it in the manifest.
func (r *run) adopt(ctx context.Context, t *table, name string) (part format.Part, err error) {
	d := t.dest
	path := storage.Join(d.dir, name)
	for _, f := range []schema.Format{schema.Parquet, schema.Avro, schema.ORC} {
		if !d.foreign && (filepath.Ext(name) == "."+string(f)) != (t.layout.Format == f) {
			return part, fmt.Errorf("%s is not a %s file, as this run would add; choose the same format, or another directory", path, t.layout.Format)
		}
	}
	part.Name = name
	if part.Bytes, part.CRC32C, err = reader.Checksum(r.FS, path); err != nil || part.Bytes == 0 {
		return part, err
	}
	if t.layout.Format == schema.Text && !d.foreign {
		part.Rows, err = r.adoptText(ctx, t, path)
	} else if part.Rows, err = r.countRows(ctx, path, t.hiveTable().Columns, t.layout, nil); err == nil && t.layout.Format == schema.Avro && !d.foreign {
		err = r.checkAvroSchema(t, path, part.Bytes)
	}
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("the files in %s do not match this import's columns and flags: %w; match them, or import the table anew", d.dir, err)
	}
	return part, err
}

// adoptText counts a text file's rows, and notes why no DDL can vouch for them, if so.
func (r *run) adoptText(ctx context.Context, t *table, path string) (int64, error) {
	columns := t.hiveTable().Columns
	again, err := text.NewEncoder(io.Discard, columns, t.layout.Dialect) // it knows which values Hive misreads
	if err != nil {
		return 0, err
	}
	defer func() { _ = again.Close() }()
	rows, err := r.countRows(ctx, path, columns, t.layout, again.Write)
	if err != nil && t.dest.existing != Merge && ctx.Err() == nil { // Sqoop breaks rows that hold a delimiter
		t.dest.undeclarable = "an older file does not match the columns: " + err.Error()
		return r.countRows(ctx, path, []schema.Column{{Name: "line", Type: schema.Of(schema.String)}}, t.layout, nil)
	}
	if why := again.Unreadable(); why != nil {
		t.dest.undeclarable = why.Error()
	}
	return rows, err
}

func (r *run) checkAvroSchema(t *table, path string, size int64) error {
	file, err := r.FS.Open(path)
	if err != nil {
		return err
	}
	if err = avro.Conforms(file, size, t.hiveTable()); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return errors.Join(err, file.Close())
}

// countRows reads a file, and hands each batch to visit unless that is nil.
func (r *run) countRows(ctx context.Context, path string, columns []schema.Column, layout schema.Layout, visit func(*batch.Batch) error) (rows int64, err error) {
	err = r.scan(ctx, path, columns, layout, func(b *batch.Batch) error {
		if rows += int64(b.Rows); visit == nil {
			return nil
		}
		return visit(b)
	})
	return rows, err
}
