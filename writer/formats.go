package writer

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/format/avro"
	"github.com/sqimport/sqimport/internal/format/json"
	"github.com/sqimport/sqimport/internal/format/opencsv"
	"github.com/sqimport/sqimport/internal/format/orc"
	"github.com/sqimport/sqimport/internal/format/parquet"
	"github.com/sqimport/sqimport/internal/format/text"
	"github.com/sqimport/sqimport/schema"
)

type fileFormat struct {
	// extension is empty for a format that is compressed as a whole, and named after its codec.
	extension  string
	codecs     []schema.Codec
	newEncoder func(io.Writer, *schema.Table) (format.Encoder, error)
}

var everyCodec = []schema.Codec{schema.Gzip, schema.Deflate, schema.Bzip2, schema.Snappy, schema.LZ4, schema.Zstd}

// Inside a container, gzip and deflate both mean the one of the two that it has.
var formats = map[schema.Format]fileFormat{
	schema.Text: {"", everyCodec, func(w io.Writer, t *schema.Table) (format.Encoder, error) {
		return text.NewEncoder(w, t.Columns, t.Layout.Dialect)
	}},
	schema.Parquet: {".parquet", []schema.Codec{schema.Snappy, schema.Gzip, schema.Deflate, schema.Zstd}, func(w io.Writer, t *schema.Table) (format.Encoder, error) {
		return parquet.NewEncoder(w, t.Columns, t.Layout), nil
	}},
	schema.Avro: {".avro", []schema.Codec{schema.Deflate, schema.Gzip, schema.Snappy, schema.Zstd, schema.Bzip2}, func(w io.Writer, t *schema.Table) (format.Encoder, error) {
		return avro.NewEncoder(w, t)
	}},
	schema.ORC: {".orc", []schema.Codec{schema.Deflate, schema.Gzip, schema.Snappy, schema.LZ4, schema.Zstd}, func(w io.Writer, t *schema.Table) (format.Encoder, error) {
		return orc.NewEncoder(w, t.Columns, t.Layout.Codec), nil
	}},
	schema.JSON: {"", everyCodec, func(w io.Writer, t *schema.Table) (format.Encoder, error) {
		return json.NewEncoder(w, t.Columns), nil
	}},
	schema.OpenCSV: {"", everyCodec, func(w io.Writer, t *schema.Table) (format.Encoder, error) {
		return opencsv.NewEncoder(w, t.Columns, t.Layout.Dialect)
	}},
}

// Check returns an error if files cannot be written in the layout.
func Check(layout schema.Layout) error {
	kind, ok := formats[layout.Format]
	if !ok {
		return fmt.Errorf("cannot write files in the format %q", layout.Format)
	}
	if c := layout.Codec; c != "" && c != schema.Uncompressed && !slices.Contains(kind.codecs, c) {
		names := make([]string, len(kind.codecs))
		for i, c := range kind.codecs {
			names[i] = string(c)
		}
		return fmt.Errorf("%s files cannot be compressed with %s; choose %s or none", layout.Format, c, strings.Join(names, ", "))
	}
	if layout.Format == schema.Text {
		return text.Check(layout.Dialect)
	}
	return nil
}

func checkColumns(columns []schema.Column) error {
	if len(columns) == 0 {
		return errors.New("a file needs at least one column")
	}
	for _, c := range columns {
		if k := c.Type.Kind; k == schema.IntervalDayTime || k == schema.IntervalYearMonth {
			return fmt.Errorf("column %s: files cannot hold an %s; cast it to STRING", c.Name, k)
		} else if k == schema.Map && c.Type.Fields[0].Type.Kind.IsNested() {
			return fmt.Errorf("column %s: a map's key cannot be %s", c.Name, c.Type.Fields[0].Type)
		} else if k.IsNested() {
			if err := checkColumns(c.Type.Fields); err != nil {
				return err
			}
		}
	}
	return nil
}

// Declare returns a copy of the table as its DDL must declare it, which is by what
// the files hold. Its columns have no Source. The error says, in one clause, why
// Hive cannot read such files back exactly; see also File.Unreadable.
func Declare(table *schema.Table) (*schema.Table, error) {
	declared := *table
	declared.Columns = slices.Clone(table.Columns)
	var err error
	switch table.Layout.Format {
	case schema.Text:
		declared.Columns, declared.Layout.Dialect, err = text.Declare(table.Columns, table.Layout.Dialect)
	case schema.Avro:
		err = avro.Declare(&declared)
	}
	if err != nil {
		return nil, err
	}
	for i := range declared.Columns {
		declared.Columns[i].Source = schema.Source{}
	}
	return &declared, nil
}

func checkTypes(t *schema.Table) error {
	for _, c := range t.Columns {
		if t.Layout.Format != schema.Text && c.Type.TextOnly() {
			return fmt.Errorf("column %s has the type %s, which only delimited text can hold; store the table as TEXTFILE", c.Name, c.Type)
		}
	}
	return nil
}
