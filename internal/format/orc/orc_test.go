package orc

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	_ "time/tzdata"

	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

func decodeRuns(stream []byte, encoding runEncoding, signed bool) ([]int64, error) {
	r := numbers{encoding: encoding, signed: signed}
	r.open(&file{r: bytes.NewReader(stream), size: int64(len(stream)), codec: schema.Uncompressed}, 0, int64(len(stream)))
	values := r.peek(1 << 20)
	return values, r.err
}

// The cases are the examples in ORC's specification.
func TestRuns(t *testing.T) {
	for _, c := range []struct {
		encoding     runEncoding
		stream, want string
	}{
		{bitRuns, "\xff\x80", "[1 0 0 0 0 0 0 0]"},
		{byteRuns, "\xfe\x44\x45", "[68 69]"},
		{intRunsV1, "\x01\xff\x64\xfb\x02\x03\x06\x07\x0b", "[100 99 98 97 2 3 6 7 11]"},
		{intRunsV2, "\x0a\x27\x10", "[10000 10000 10000 10000 10000]"},
		{intRunsV2, "\x5e\x03\x5c\xa1\xab\x1e\xde\xad\xbe\xef", "[23713 43806 57005 48879]"},
		{intRunsV2, "\xc6\x09\x02\x02\x22\x42\x42\x46", "[2 3 5 7 11 13 17 19 23 29]"},
		{intRunsV2, "\x8e\x09\x2b\x21\x07\xd0\x1e\x00\x14\x70\x28\x32\x3c\x46\x50\x5a\xfc\xe8", "[2030 2000 2020 1000000 2040 2050 2060 2070 2080 2090]"},
	} {
		if got, err := decodeRuns([]byte(c.stream), c.encoding, false); fmt.Sprint(got) != c.want || err != nil {
			t.Errorf("% x: got %v (%v), want %s", c.stream, got, err, c.want)
		}
	}
}

func TestIntegersComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var values []int64
		for shift := r.IntN(64); len(values) < 1000; {
			n, step := int64(r.Uint64())>>shift, r.Int64N(5)-2
			for i := range []int64{1, 1, 1, 3, 20, 600}[r.IntN(6)] {
				values = append(values, n+i*step)
			}
		}
		if got, err := decodeRuns(appendInts(nil, values, true), intRunsV2, true); !slices.Equal(got, values) {
			t.Fatalf("%v came back as %v (%v)", values, got, err)
		}
	}
}

func TestRowsSpanChunksAndStripes(t *testing.T) {
	columns, r := bt.HiveColumns(), rand.New(rand.NewPCG(1, 2))
	var out bytes.Buffer
	var want []string
	e := NewEncoder(&out, columns, schema.Snappy)
	e.chunkSize = 50
	for i := range 30 {
		b := bt.Random(r, columns, 1+r.IntN(100), i%3)
		if want = append(want, bt.Rows(b)...); e.Write(b) != nil || i%4 < 2 {
			e.endStripe()
		}
	}
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	d, err := NewDecoder(bytes.NewReader(out.Bytes()), int64(out.Len()), columns, nil)
	if got := bt.Outcome(d, err, columns); got != strings.Join(want, "\n") {
		t.Errorf("other rows came back, ending in %s", got[max(0, len(got)-200):])
	}
}

func TestTimestamps(t *testing.T) {
	for _, c := range []struct {
		zone          string
		clock         format.Clock
		written, want string
	}{
		{"", format.Clock{}, "1969-12-31 23:59:58.5", "1969-12-31 23:59:58.5"},
		{"", format.Clock{}, "1969-12-31 23:59:59.000001", "1969-12-31 23:59:59.000001"},
		{"GMT+08:00", format.Clock{}, "2024-01-01 12:00:00", "2024-01-01 12:00:00"},
		{"PST", format.Clock{OldJava: true}, "1850-01-01 00:00:00", "1850-01-01 00:00:00"},
		{"America/Los_Angeles", format.Clock{}, "1850-01-01 00:00:00", "1850-01-01 00:07:02"},
		{"", format.Clock{Julian: true}, "1582-10-14 01:00:00", "1582-10-04 01:00:00"},
		{"", format.Clock{Julian: true}, "1000-01-06 00:00:00", "1000-01-01 00:00:00"},
	} {
		micros, _ := value.ParseTimestamp([]byte(c.written))
		seconds, nanos := splitTimestamp(micros, 0)
		d := &Decoder{clock: c.clock}
		d.useZone(c.zone)
		got := string(value.AppendTimestamp(nil, (&cursor{decoder: d}).timestamp(seconds, nanos)))
		if got != c.want || d.err != nil {
			t.Errorf("%s: got %s (%v), want %s", c.written, got, d.err, c.want)
		}
	}
}

func TestTheLastSecondsOf1969ComeBack(t *testing.T) {
	columns := []schema.Column{bt.Column("at", schema.Of(schema.Timestamp))}
	var values []string
	for hour := range 24 {
		for _, rest := range []string{"00:00", "30:00.5", "59:58.999999", "59:59", "59:59.000999", "59:59.001", "59:59.999999"} {
			values = append(values, fmt.Sprintf("1969-12-31 %02d:%s", hour, rest))
		}
	}
	var out bytes.Buffer
	e := NewEncoder(&out, columns, "")
	if err := cmp.Or(e.Write(bt.Of(columns, values...)), e.Close()); err != nil {
		t.Fatal(err)
	}
	d, err := NewDecoder(bytes.NewReader(out.Bytes()), int64(out.Len()), columns, nil)
	if got := bt.Outcome(d, err, columns); got != strings.Join(values, "\n") {
		t.Errorf("got %s", got)
	}
}

func TestATransactionalTablesFileIsRefused(t *testing.T) {
	var columns []schema.Column
	for name := range strings.FieldsSeq("operation originalTransaction bucket rowId currentTransaction row") {
		columns = append(columns, bt.Column(name, schema.Of(schema.Int)))
	}
	var out bytes.Buffer
	if err := NewEncoder(&out, columns, "").Close(); err != nil {
		t.Fatal(err)
	}
	_, err := NewDecoder(bytes.NewReader(out.Bytes()), int64(out.Len()), []schema.Column{bt.Column("n", schema.Of(schema.Int))}, nil)
	if !strings.Contains(fmt.Sprint(err), "transactional table") {
		t.Errorf("got %v", err)
	}
}
