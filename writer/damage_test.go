package writer_test

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/sqimport/sqimport/internal/batch"
	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// oneFile is a file system in which every path has the same content.
type oneFile struct {
	storage.Local
	content []byte
}

func (f oneFile) Open(string) (storage.File, error) {
	file, err := fs.FS(fstest.MapFS{"f": {Data: f.content}}).Open("f")
	return file.(storage.File), err
}

type sample struct {
	table   *schema.Table
	name    string
	content []byte
}

func samples(t testing.TB) (all []sample) {
	add := func(table *schema.Table, batches []*batch.Batch) {
		for _, table.Layout.Codec = range []schema.Codec{schema.Uncompressed, schema.Snappy} {
			dir := t.TempDir()
			name := writeTo(t, storage.Local{}, dir, table, batches...).Name
			content, err := os.ReadFile(filepath.Join(dir, name))
			check(t, err)
			all = append(all, sample{table, name, content})
		}
	}
	for _, layout := range append([]schema.Layout{hiveText}, nestingLayouts...) {
		add(hiveTable(layout, 3, 8))
	}
	for _, layout := range []schema.Layout{exactLayouts["doubled quotes"], exactLayouts["wide delimiter"], avro} {
		add(&schema.Table{Name: "t", Columns: bt.MySQLColumns(), Layout: layout}, randomBatches(bt.MySQLColumns(), 0, 8))
	}
	add(&schema.Table{Columns: bt.HiveColumns()[:2], Layout: schema.Layout{Format: schema.OpenCSV}}, []*batch.Batch{bt.Of(bt.HiveColumns()[:2], `a"\`, "true")})
	return all
}

func allocated() uint64 {
	total := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(total)
	return total[0].Value.Uint64()
}

// survives fails unless reading gives whole batches or an error, in little memory.
func (s sample) survives(t *testing.T, content []byte) {
	before := allocated()
	if d, err := reader.Open(oneFile{content: content}, s.name, s.table.Columns, s.table.Layout, nil); err == nil {
		b := batch.New(s.table.Columns)
		for i := 0; i < 4 && d.Read(b) == nil; i++ {
			bt.Rows(b)
		}
		check(t, d.Close())
	}
	if used := allocated() - before; used > 128<<20 {
		t.Fatalf("%d MiB were allocated for a %s of %d bytes", used>>20, s.name, len(content))
	}
}

func TestDamagedFiles(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, s := range samples(t) {
		for range damagedCopies {
			content, at := bytes.Clone(s.content), r.IntN(len(s.content))
			switch r.IntN(8) {
			case 0:
				content = content[:at]
			case 1:
				content = slices.Delete(content, at, at+1)
			case 2, 3:
				copy(content[at:], []byte{0xfe, 0xff, 0xff, 0xff, 0x07}) // a huge varint
			default:
				content[at] = byte(r.Uint32())
			}
			s.survives(t, content)
		}
	}
}

const damagedCopies = 150

func FuzzRead(f *testing.F) {
	all := samples(f)
	for i, s := range all {
		f.Add(uint8(i), s.content)
	}
	f.Fuzz(func(t *testing.T, i uint8, content []byte) { all[int(i)%len(all)].survives(t, content) })
}
