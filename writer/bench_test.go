package writer_test

import (
	"crypto/md5"
	"crypto/sha1"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/batch"
	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

// A shape is a kind of table. Row n has the hash h.
type shape struct {
	name    string
	rows    int
	columns []schema.Column
	add     func(v []batch.Vector, n, h int64)
}

func pick(v *batch.Vector, h int64, choices ...string) {
	v.AppendBytes([]byte(choices[h%int64(len(choices))]))
}

func md5Of(n int64) string { return fmt.Sprintf("%x", md5.Sum(strconv.AppendInt(nil, n, 10))) }

func nullEvery(v *batch.Vector, h, period int64) {
	if h%period == 0 {
		v.Truncate(v.Len() - 1)
		v.AppendNull()
	}
}

var shapes = []shape{
	{"order_lines", 750_000, []schema.Column{
		bt.Imported("id", schema.SQLBigInt), bt.Imported("order_id", schema.SQLBigInt), bt.Imported("product_id", schema.SQLInt),
		bt.Imported("supplier_id", schema.SQLInt), bt.Imported("line_no", schema.SQLTinyInt), bt.Imported("quantity", schema.SQLDecimal, 15, 2),
		bt.Imported("price", schema.SQLDecimal, 15, 2), bt.Imported("discount", schema.SQLDecimal, 15, 2), bt.Imported("weight", schema.SQLDouble),
		bt.Imported("returned", schema.SQLChar), bt.Imported("status", schema.SQLVarchar), bt.Imported("shipped", schema.SQLDate),
		bt.Imported("received", schema.SQLDate), bt.Imported("updated", schema.SQLDateTime), bt.Imported("instructions", schema.SQLVarchar),
		bt.Imported("carrier", schema.SQLVarchar), bt.Imported("note", schema.SQLVarchar),
	}, func(v []batch.Vector, n, h int64) {
		day := value.Days(2019, 1, 1)
		for i, x := range []int64{n, n / 4, h % 200000, h % 9973, n%4 + 1, (h%50 + 1) * 100, h % 10000000, h % 11} {
			v[i].AppendInt(x)
		}
		v[8].AppendFloat(float64(h%100000) / 7)
		pick(&v[9], h, "A", "N", "R")
		pick(&v[10], h, "open", "paid", "shipped", "closed")
		v[11].AppendInt(day + h%2500)
		v[12].AppendInt(day + 4 + h%2500)
		v[13].AppendInt(day*value.MicrosPerDay + h%200000000*value.MicrosPerSecond)
		pick(&v[14], h, "leave at the door", "collect on delivery", "none", "call first", "return to depot")
		pick(&v[15], h, "air", "rail", "ship", "truck", "mail", "courier", "pickup")
		v[16].AppendBytes([]byte([]string{"fragile ", "gift ", "café order ", "bulk ", "late ", "repeat "}[h%6] + md5Of(n)[:10+h%22]))
		nullEvery(&v[8], h, 10)
		nullEvery(&v[12], h, 7)
		nullEvery(&v[16], h, 13)
	}},
	{"follows", 1_500_000, []schema.Column{
		bt.Imported("account_id", schema.SQLInt), bt.Imported("follower_id", schema.SQLInt), bt.Imported("since", schema.SQLTimestamp),
	}, func(v []batch.Vector, n, h int64) {
		v[0].AppendInt(max(1, n/20*(n/750_000)))
		v[1].AppendInt(n)
		v[2].AppendInt((1500000000 + h%250000000) * value.MicrosPerSecond)
	}},
	{"articles", 50_000, []schema.Column{
		bt.Imported("slug", schema.SQLVarchar), bt.Imported("title", schema.SQLVarchar), bt.Imported("body", schema.SQLText), bt.Imported("meta", schema.SQLJSON),
	}, func(v []batch.Vector, n, h int64) {
		line := fmt.Sprintf("The shipment %x arrived on time, and nothing was missing.\n", sha1.Sum(strconv.AppendInt(nil, n, 10)))
		v[0].AppendBytes(fmt.Appendf(nil, "post-%09d", n))
		v[1].AppendBytes([]byte("Notes on " + md5Of(n)[:12]))
		v[2].AppendBytes([]byte(strings.Repeat(line, int(1+h%40))))
		v[3].AppendBytes(fmt.Appendf(nil, `{"tags": ["logistics", "%s"], "views": %d}`, md5Of(n)[:4], h%10000))
	}},
}

func (s shape) batches() []*batch.Batch {
	batches := []*batch.Batch{batch.New(s.columns)}
	for n := int64(1); n <= int64(s.rows); n++ {
		if batches[len(batches)-1].Full() {
			batches = append(batches, batch.New(s.columns))
		}
		b := batches[len(batches)-1]
		s.add(b.Columns, n, int64(crc32.ChecksumIEEE(strconv.AppendInt(nil, n, 10))))
		b.Rows++
	}
	return batches
}

// nowhere is a file system that forgets what is written to it.
type nowhere struct{ storage.Local }

func (nowhere) Create(string) (io.WriteCloser, error) { return nowhere{}, nil }
func (nowhere) Write(p []byte) (int, error)           { return len(p), nil }
func (nowhere) Close() error                          { return nil }

var benchLayouts = []schema.Layout{plainText, parquet, avro, orc, jsonLines}

func eachShape(b *testing.B, run func(*testing.B, *schema.Table, []*batch.Batch)) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			batches := s.batches()
			for _, layout := range benchLayouts {
				b.Run(string(layout.Format), func(b *testing.B) {
					b.ReportAllocs()
					run(b, &schema.Table{Name: s.name, Columns: s.columns, Layout: layout}, batches)
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*s.rows), "ns/row")
				})
			}
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	eachShape(b, func(b *testing.B, table *schema.Table, batches []*batch.Batch) {
		var perRow float64
		for b.Loop() {
			part := writeTo(b, nowhere{}, "", table, batches...)
			perRow = float64(part.Bytes) / float64(part.Rows)
		}
		b.ReportMetric(perRow, "bytes/row")
	})
}

func BenchmarkRead(b *testing.B) {
	eachShape(b, func(b *testing.B, table *schema.Table, batches []*batch.Batch) {
		dir := b.TempDir()
		path := filepath.Join(dir, writeTo(b, storage.Local{}, dir, table, batches...).Name)
		declared, err := writer.Declare(table)
		check(b, err)
		rows := batch.New(declared.Columns)
		for b.Loop() {
			d, err := reader.Open(storage.Local{}, path, declared.Columns, declared.Layout, nil)
			for err == nil {
				err = d.Read(rows)
			}
			if !errors.Is(err, io.EOF) {
				b.Fatal(err)
			}
			check(b, d.Close())
		}
	})
}

func BenchmarkTinyFile(b *testing.B) {
	s := shapes[0]
	s.rows = 10
	batches := s.batches()
	for _, layout := range benchLayouts {
		b.Run(string(layout.Format), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				writeTo(b, nowhere{}, "", &schema.Table{Name: s.name, Columns: s.columns, Layout: layout}, batches...)
			}
		})
	}
}
