package writer_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

func outcome(path string, columns []schema.Column, layout schema.Layout, wanted []bool) string {
	d, err := reader.Open(storage.Local{}, path, columns, layout, wanted)
	return strings.ReplaceAll(bt.Outcome(d, err, columns), path, "FILE")
}

func TestDeclaredColumnsReadWhatTheFilesHold(t *testing.T) {
	columns := []schema.Column{
		bt.Imported("first name", schema.SQLVarchar), bt.Imported("b", schema.SQLBlob), bt.Imported("d", schema.SQLDate), bt.Imported("m", schema.SQLDecimal, 5, 2),
	}
	for want, layout := range map[string]schema.Layout{
		`struct<first name:string,b:string,d:date,m:decimal(5,2)> "null" "41 42" 1970-01-02 1.50`: plainText,
		`struct<first name:string,b:binary,d:date,m:decimal(5,2)> "null" "AB" 1970-01-02 1.50`:    parquet,
		`struct<firstname:string,b:binary,d:bigint,m:string> "null" "AB" 86400000 "1.50"`:         avro,
	} {
		table := &schema.Table{Name: "t", Columns: columns, Layout: layout}
		path := write(t, table, bt.Of(columns, "null", "AB", "1970-01-02", "1.5"))
		declared, err := writer.Declare(table)
		check(t, err)
		if got := fmt.Sprint(schema.StructOf(declared.Columns...), " ", outcome(path, declared.Columns, declared.Layout, nil)); got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
	}
}

func TestOldFilesFollowAWiderTable(t *testing.T) {
	old := []schema.Column{
		bt.Imported("flag", schema.SQLTinyInt, 1), bt.Imported("n", schema.SQLInt), bt.Imported("m", schema.SQLDecimal, 5, 2), bt.Imported("d", schema.SQLDate),
	}
	wider := []schema.Column{
		bt.Imported("FLAG", schema.SQLTinyInt, 1), bt.Imported("n", schema.SQLBigInt), bt.Imported("m", schema.SQLDecimal, 30, 3), old[3], bt.Imported("added", schema.SQLText),
	}
	wider[3].Type = schema.Of(schema.String)
	narrower := slices.Clone(old)
	narrower[1] = bt.Imported("n", schema.SQLTinyInt)
	for _, layout := range []schema.Layout{plainText, parquet, avro, orc} {
		path := write(t, &schema.Table{Name: "t", Columns: old, Layout: layout}, bt.Of(old, "true", "300", "1.5", "2024-02-29"))
		if got := outcome(path, wider, layout, nil); got != `true 300 1.500 "2024-02-29" NULL` {
			t.Errorf("%s: got %s", layout.Format, got)
		}
		if got := outcome(path, wider, layout, []bool{false, true, false, false, false}); got != "_ 300 _ _ _" {
			t.Errorf("%s, one column: got %s", layout.Format, got)
		}
		want := `error: FILE: column n: the file's value "300" does not fit tinyint`
		if layout.Format == schema.Text {
			want = `error: FILE: line 1: column n: "300" is not a valid tinyint`
		}
		if got := outcome(path, narrower, layout, nil); got != want {
			t.Errorf("%s, narrower: got %s", layout.Format, got)
		}
	}
}

func TestRangesGiveEachRowOnce(t *testing.T) {
	const file = "\ufeffheader\r\na\r\n\n\ufeffb\rc\n\r\nlast"
	path := t.TempDir() + "/part"
	check(t, os.WriteFile(path, []byte(file), 0o600))
	columns, layout := []schema.Column{bt.Column("s", schema.Of(schema.String))}, hiveText
	layout.SkipHeader = 1
	for size := int64(1); size <= int64(len(file)); size++ {
		var got []string
		for from := int64(0); from < int64(len(file)); from += size {
			d, err := reader.OpenRange(storage.Local{}, path, columns, layout, nil, from, from+size)
			check(t, err)
			rows, err := bt.ReadAll(d, columns)
			check(t, err)
			got = append(got, rows...)
		}
		if fmt.Sprint(got) != `["a" "" "\ufeffb" "c" "" "last"]` {
			t.Errorf("in ranges of %d: %s", size, got)
		}
	}
	if reader.Splittable(path+".gz", columns, layout) || reader.Splittable(path, bt.MySQLColumns(), exactLayouts["sqoop escapes"]) {
		t.Error("a compressed file, or one whose rows span lines, can be split")
	}
}

// fullDisk is a file system whose files take no bytes.
type fullDisk struct {
	storage.Local
	io.Closer
}

var errFull = errors.New("no space left")

func (d fullDisk) Create(path string) (_ io.WriteCloser, err error) {
	d.Closer, err = d.Local.Create(path)
	return d, err
}

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestAFailedFileIsRemoved(t *testing.T) {
	columns, gzipped := bt.MySQLColumns(), plainText
	gzipped.Codec = schema.Gzip
	for _, layout := range append([]schema.Layout{plainText, gzipped}, nestingLayouts...) {
		dir := t.TempDir()
		f, err := writer.Create(fullDisk{}, dir, "part", &schema.Table{Name: "t", Columns: columns, Layout: layout})
		check(t, err)
		check(t, f.Write(randomBatches(columns, 0, 10)[0]))
		_, err = f.Close()
		if left, _ := os.ReadDir(dir); !errors.Is(err, errFull) || len(left) > 0 {
			t.Errorf("%s: got %v, leaving %v", layout.Format, err, left)
		}
	}
}
