package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/batch"
	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/schema"
)

func encode(t *testing.T, columns []schema.Column, batches ...*batch.Batch) (*parquet.File, []byte) {
	t.Helper()
	var out bytes.Buffer
	if err := bt.Encode(NewEncoder(&out, columns, schema.Layout{}), batches...); err != nil {
		t.Fatal(err)
	}
	f, err := parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil {
		t.Fatal(err)
	}
	return f, out.Bytes()
}

func decode(file []byte, columns []schema.Column) string {
	d, err := NewDecoder(bytes.NewReader(file), int64(len(file)), columns, nil)
	return bt.Outcome(d, err, columns)
}

func TestProfile(t *testing.T) {
	text := schema.Of(schema.String)
	f, _ := encode(t, []schema.Column{
		bt.Imported("z", schema.SQLTinyInt), bt.Imported("at", schema.SQLDateTime), bt.Imported("money", schema.SQLDecimal, 10, 2),
		bt.Imported("wide", schema.SQLDecimal, 38, 0), bt.Column("m", schema.MapOf(text, schema.ArrayOf(schema.Of(schema.Date)))),
	})
	got := strings.Join(strings.Fields(fmt.Sprint(f.Schema(), " ", f.Metadata().KeyValueMetadata)), " ")
	want := "message hive_schema { optional int32 z (INT(8,true)); optional int96 at; optional fixed_len_byte_array(5) money (DECIMAL(10,2)); " +
		"optional fixed_len_byte_array(16) wide (DECIMAL(38,0)); optional group m (MAP) { repeated group key_value { required binary key (STRING); " +
		"optional group value (LIST) { repeated group list { optional int32 element (DATE); } } } } } [{writer.date.proleptic true}]"
	if got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestStatistics(t *testing.T) {
	long := strings.Repeat("a", 62)
	for _, c := range []struct {
		typ    schema.Type
		values []string
		want   string
	}{
		{schema.Of(schema.Int), []string{"5", bt.Null, "-1"}, `1 "\xff\xff\xff\xff" "\x05\x00\x00\x00"`},
		{schema.Of(schema.Int), []string{bt.Null}, "1 none"},
		{schema.DecimalOf(4, 0), []string{"1", "-2", "1", "1"}, `0 "\xff\xfe" "\x00\x01"`},
		{schema.DecimalOf(19, 0), []string{"1", "-1"}, `0 "\xff\xff\xff\xff\xff\xff\xff\xff\xff" "\x00\x00\x00\x00\x00\x00\x00\x00\x01"`},
		{schema.Of(schema.Float), []string{"0"}, `0 "\x00\x00\x00\x80" "\x00\x00\x00\x00"`},
		{schema.Of(schema.Float), []string{"-2", "-Infinity"}, `0 "\x00\x00\x80\xff" "\x00\x00\x00\xc0"`},
		{schema.Of(schema.Double), []string{"1", "NaN"}, "0 none"},
		{schema.Of(schema.Timestamp), []string{"2024-01-01"}, "0 none"},
		{schema.Of(schema.String), []string{"z", "", "é"}, `0 "" "é"`},
		{schema.Of(schema.String), []string{long + "a中"}, `0 "…a" "…b"`},
		{schema.Of(schema.Binary), []string{long + "a\xff\xff"}, `0 "…a\xff" "…b"`},
		{schema.Of(schema.Binary), []string{strings.Repeat("\xff", 70)}, "0 none"},
	} {
		columns := []schema.Column{bt.Column("c", c.typ)}
		f, _ := encode(t, columns, bt.Of(columns, c.values...))
		s := f.Metadata().RowGroups[0].Columns[0].MetaData.Statistics
		got := strings.ReplaceAll(fmt.Sprintf("%d %q %q", s.NullCount, s.MinValue, s.MaxValue), long, "…")
		if s.MaxValue == nil {
			got = fmt.Sprint(s.NullCount, " none")
		}
		if got != c.want {
			t.Errorf("%s %q: got %s, want %s", c.typ, c.values, got, c.want)
		}
	}
}

func TestDictionaryGivesWayToPlain(t *testing.T) {
	columns := []schema.Column{bt.Imported("s", schema.SQLVarchar), bt.Imported("n", schema.SQLBigInt)}
	for _, c := range []struct {
		few, unique int // batches of each
		want        string
	}{
		{40, 0, "[RLE PLAIN_DICTIONARY]"}, {0, 20, "[RLE PLAIN]"}, {40, 160, "[RLE PLAIN_DICTIONARY PLAIN]"},
	} {
		var batches []*batch.Batch
		var want []string
		for i := range c.few + c.unique {
			var values []string
			for row := range 1000 {
				n := row % 10
				if i >= c.few {
					n = 1000*i + row
				}
				values = append(values, fmt.Sprint(n), fmt.Sprint(-n))
			}
			values[0], values[3] = bt.Null, bt.Null
			batches = append(batches, bt.Of(columns, values...))
			want = append(want, bt.Rows(batches[i])...)
		}
		f, file := encode(t, columns, batches...)
		for _, chunk := range f.Metadata().RowGroups[0].Columns {
			if got := fmt.Sprint(chunk.MetaData.Encoding); got != c.want {
				t.Errorf("%+v: got %s", c, got)
			}
		}
		if decode(file, columns) != strings.Join(want, "\n") {
			t.Errorf("%+v: other rows came back", c)
		}
	}
}

func TestNestedRowsSpanPagesAndGroups(t *testing.T) {
	columns := bt.HiveColumns()[15:]
	r := rand.New(rand.NewPCG(1, 2))
	var out bytes.Buffer
	var want []string
	e := NewEncoder(&out, columns, schema.Layout{})
	e.pageBytes = 300
	for i := range 40 {
		b := bt.Random(r, columns, 1+r.IntN(60), []int{0, 5}[i/10%2])
		want = append(want, bt.Rows(b)...)
		if err := e.Write(b); err != nil || i%2 == 0 && e.endGroup() != nil {
			t.Fatal(err)
		}
	}
	if err := e.Close(); err != nil || decode(out.Bytes(), columns) != strings.Join(want, "\n") {
		t.Errorf("other rows came back (%v)", err)
	}
}

func TestMemoryIsBoundedWithAThousandColumns(t *testing.T) {
	columns := slices.Repeat([]schema.Column{bt.Imported("n", schema.SQLBigInt), bt.Imported("s", schema.SQLVarchar)}, 500)
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // empties the pools
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	r, b, before := rand.NewChaCha8([32]byte{}), batch.New(columns), heap()
	e := NewEncoder(io.Discard, columns, schema.Layout{})
	for e.groupCount == 0 {
		b.Reset()
		for b.Rows = 0; b.Rows < 32; b.Rows++ {
			for c := 0; c < len(columns); c += 2 {
				b.Columns[c].AppendInt(int64(r.Uint64()))
				b.Columns[c+1].AppendBytes(binary.AppendUvarint(nil, r.Uint64()))
			}
		}
		if err := e.Write(b); err != nil {
			t.Fatal(err)
		}
		if e.rows%256 == 0 {
			if held := heap() - before; held > 36<<20 {
				t.Fatalf("%d MiB are held after %d rows", held>>20, e.rows)
			}
		}
	}
}

func TestDeltasWiderThanTheirType(t *testing.T) {
	// One part of 8 deltas, 33 bits each, above a least of -(2³²-1): from the greatest INT to the least, and back.
	body := binary.AppendVarint(binary.AppendVarint([]byte{8, 1, 3}, math.MaxInt32), -math.MaxUint32)
	body = append(body, 33, 0, 0, 0, 0, 0xfc, 0xff, 0xff, 0xff, 0x03)
	values, err := decodeDeltas(body, meta.DeltaBinaryPacked, &node{physical: meta.Int32}, 3)
	if got := fmt.Sprint(values.Int32()); got != "[2147483647 -2147483648 2147483647]" || err != nil {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestReadsTheLibrarysFiles(t *testing.T) {
	type point struct {
		X     int32
		Label *string
	}
	type row struct {
		Count  uint64    `parquet:",delta"`
		Name   string    `parquet:",delta"`
		At     time.Time `parquet:",timestamp(nanosecond)"`
		Cents  int64     `parquet:",decimal(2:12)"`
		Bare   []int32
		Points []point `parquet:",list"`
	}
	label := "p"
	var out bytes.Buffer
	rows := []row{{1 << 63, "a\xff", time.Unix(1, 2000), -150, []int32{1, 2}, []point{{1, &label}, {2, nil}}}, {At: time.Unix(0, 0)}}
	if err := parquet.Write(&out, rows); err != nil {
		t.Fatal(err)
	}
	text, big := schema.Of(schema.String), schema.Of(schema.BigInt)
	got := decode(out.Bytes(), []schema.Column{
		bt.Column("points", schema.ArrayOf(schema.StructOf(bt.Column("label", text), bt.Column("y", big), bt.Column("x", big)))),
		bt.Column("count", schema.DecimalOf(20, 0)), bt.Column("name", text), bt.Column("at", schema.Of(schema.Timestamp)),
		bt.Column("cents", schema.DecimalOf(20, 3)), bt.Column("bare", schema.ArrayOf(big)),
	})
	want := `[{"p",NULL,1},{NULL,NULL,2}] 9223372036854775808 "a` + "\ufffd" + `" 1970-01-01 00:00:01.000002 -1.500 [1,2]` + "\n" +
		`[] 0 "" 1970-01-01 00:00:00 0.000 []`
	if got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}
