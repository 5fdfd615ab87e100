package writer_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/batch"
	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeTo(t testing.TB, fsys storage.FS, dir string, table *schema.Table, batches ...*batch.Batch) format.Part {
	t.Helper()
	f, err := writer.Create(fsys, dir, "part", table)
	check(t, err)
	for _, b := range batches {
		check(t, f.Write(b))
	}
	part, err := f.Close()
	check(t, err)
	return part
}

// write returns the path of a new file, having checked its description.
func write(t *testing.T, table *schema.Table, batches ...*batch.Batch) string {
	t.Helper()
	dir := t.TempDir()
	part := writeTo(t, storage.Local{}, dir, table, batches...)
	path := filepath.Join(dir, part.Name)
	want := format.Part{Name: part.Name}
	for _, b := range batches {
		want.Rows += int64(b.Rows)
	}
	var err error
	if want.Bytes, want.CRC32C, err = reader.Checksum(storage.Local{}, path); err != nil || part != want {
		t.Fatalf("the part is %+v, want %+v (%v)", part, want, err)
	}
	return path
}

func read(t *testing.T, path string, table *schema.Table) []string {
	t.Helper()
	d, err := reader.Open(storage.Local{}, path, table.Columns, table.Layout, nil)
	check(t, err)
	rows, err := bt.ReadAll(d, table.Columns)
	check(t, err)
	return rows
}

func sameRows(t *testing.T, got []string, batches ...*batch.Batch) {
	t.Helper()
	var want []string
	for _, b := range batches {
		want = append(want, bt.Rows(b)...)
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d\n got %.2000s\nwant %.2000s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

func textLayout(change func(*schema.Dialect)) schema.Layout {
	layout := schema.Layout{Format: schema.Text, Dialect: schema.ImportDialect()}
	change(&layout.Dialect)
	return layout
}

var (
	plainText = textLayout(func(*schema.Dialect) {})
	hiveText  = textLayout(func(d *schema.Dialect) { *d = schema.HiveDialect(); d.Escape, d.EscapeCRLF = `\`, true })
	parquet   = schema.Layout{Format: schema.Parquet}
	orc       = schema.Layout{Format: schema.ORC}
	jsonLines = schema.Layout{Format: schema.JSON}
	avro      = schema.Layout{Format: schema.Avro}
)

var exactLayouts = map[string]schema.Layout{
	"text":           plainText,
	"hive text":      hiveText,
	"sqoop escapes":  textLayout(func(d *schema.Dialect) { d.EscapeCRLF = false }),
	"odd delimiters": textLayout(func(d *schema.Dialect) { d.Field, d.Line, d.EscapeCRLF, d.NullOther = ".", "|", false, "-1" }),
	"wide delimiter": textLayout(func(d *schema.Dialect) { d.Field, d.Escape = "中", "é" }),
	"all enclosed":   textLayout(func(d *schema.Dialect) { d.Enclose, d.EncloseAll, d.EscapeCRLF = `"`, true, false }),
	"some enclosed":  textLayout(func(d *schema.Dialect) { d.Enclose, d.EscapeCRLF = "'", false }),
	"doubled quotes": textLayout(func(d *schema.Dialect) { d.Enclose, d.Escape, d.EscapeCRLF = `"`, `"`, false }),
	"parquet":        parquet,
	"parquet int64":  {Format: schema.Parquet, Int64Timestamps: true},
	"orc":            orc,
	"json":           jsonLines,
	"avro":           avro,
	"logical avro":   {Format: schema.Avro, LogicalDecimals: true, LogicalTimes: true},
}

func randomBatches(columns []schema.Column, distinct int, sizes ...int) (batches []*batch.Batch) {
	r := rand.New(rand.NewPCG(1, uint64(distinct)))
	for _, rows := range sizes {
		batches = append(batches, bt.Random(r, columns, rows, distinct))
	}
	return batches
}

func TestImportedValuesComeBack(t *testing.T) {
	for _, distinct := range []int{0, 1, 30} {
		batches := randomBatches(bt.MySQLColumns(), distinct, 1, 1024, 0, 300)
		for name, layout := range exactLayouts {
			t.Run(fmt.Sprint(name, "/", distinct), func(t *testing.T) {
				table := &schema.Table{Name: "t", Columns: bt.MySQLColumns(), Layout: layout}
				sameRows(t, read(t, write(t, table, batches...), table), batches...)
			})
		}
	}
}

var nestingLayouts = []schema.Layout{parquet, avro, orc, jsonLines}

// hiveTable returns a table as HiveQL makes it, and batches that its format can hold.
func hiveTable(layout schema.Layout, distinct int, sizes ...int) (*schema.Table, []*batch.Batch) {
	columns := bt.HiveColumns()
	if layout.Format == schema.Avro {
		columns[schema.IndexOf(columns, "a_timestamp")].Source.Scale = 3
	}
	return &schema.Table{Name: "t", Columns: bt.HiveColumns(), Layout: layout}, randomBatches(columns, distinct, sizes...)
}

func TestNestedValuesComeBack(t *testing.T) {
	for _, distinct := range []int{0, 30} {
		for _, layout := range nestingLayouts {
			t.Run(fmt.Sprint(layout.Format, "/", distinct), func(t *testing.T) {
				table, batches := hiveTable(layout, distinct, 1, 1024, 700)
				sameRows(t, read(t, write(t, table, batches...), table), batches...)
			})
		}
	}
}

func TestEveryCodecAndName(t *testing.T) {
	columns := bt.MySQLColumns()
	batches := randomBatches(columns, 0, 800)
	var got strings.Builder
	for _, layout := range append([]schema.Layout{plainText}, nestingLayouts...) {
		for _, layout.Codec = range []schema.Codec{"", "none", "gzip", "deflate", "bzip2", "snappy", "lz4", "zstd"} {
			if writer.Check(layout) != nil {
				got.WriteString("- ")
				continue
			}
			table := &schema.Table{Name: "t", Columns: columns, Layout: layout}
			sameRows(t, read(t, write(t, table), table))
			path := write(t, table, batches...)
			sameRows(t, read(t, path, table), batches...)
			got.WriteString(filepath.Base(path) + " ")
		}
		got.WriteString("\n")
	}
	want := "part part part.gz part.deflate part.bz2 part.snappy part.lz4 part.zst \n" +
		"part.parquet part.parquet part.parquet part.parquet - part.parquet - part.parquet \n" +
		"part.avro part.avro part.avro part.avro part.avro part.avro - part.avro \n" +
		"part.orc part.orc part.orc part.orc - part.orc part.orc part.orc \n" +
		"part part part.gz part.deflate part.bz2 part.snappy part.lz4 part.zst \n"
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}
