package parquet

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/schema"
)

// written returns a file of one row, as if from this writer and with these KEY=VALUE pairs.
func written[Row any](t *testing.T, row Row, writer, metadata string) []byte {
	options := []parquet.WriterOption{parquet.CreatedBy(writer, "1", "x"), parquet.KeyValueMetadata("writer.time.zone", "UTC")}
	for pair := range strings.FieldsSeq(metadata) {
		key, value, _ := strings.Cut(pair, "=")
		options = append(options, parquet.KeyValueMetadata(key, value))
	}
	var out bytes.Buffer
	if err := parquet.Write(&out, []Row{row}, options...); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestEachWritersCalendar(t *testing.T) {
	type row struct {
		Day int32 `parquet:",date"`
		At  deprecated.Int96
	}
	const day = -719_164 // the first of the year 1 in the Julian calendar
	columns := []schema.Column{bt.Column("day", schema.Of(schema.Date)), bt.Column("at", schema.Of(schema.Timestamp))}
	for _, c := range []struct{ writer, metadata, want string }{
		{"parquet-cpp", "", "0000-12-30 0000-12-30 00:00:00 plain"},
		{"parquet-mr", "", "0001-01-01 0001-01-01 00:00:00"},
		{"parquet-mr", "writer.date.proleptic=true", "0000-12-30 0001-01-01 00:00:00 plain"},
		{"parquet-mr", "org.apache.spark.version=2.4.8", "0001-01-01 0001-01-01 00:00:00"},
		{"parquet-mr", "org.apache.spark.version=3.0.1", "0000-12-30 0001-01-01 00:00:00 plain"},
		{"parquet-mr", "org.apache.spark.version=4.1.2", "0000-12-30 0000-12-30 00:00:00 plain"},
		{"parquet-mr", "org.apache.spark.version=4.1.2 org.apache.spark.legacyDateTime org.apache.spark.legacyINT96", "0001-01-01 0001-01-01 00:00:00"},
	} {
		file := written(t, row{day, deprecated.Int96{2: day + julianEpoch}}, c.writer, c.metadata)
		got := decode(file, columns)
		if Plain(bytes.NewReader(file), int64(len(file)), columns[:1]) {
			got += " plain"
		}
		if got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.writer, c.metadata, got, c.want)
		}
	}
}

func TestPlainFiles(t *testing.T) {
	type row struct {
		Day   int32         `parquet:",date"`
		Split int32         `parquet:",split"`
		Time  time.Duration `parquet:",time(microsecond)"`
		ID    [16]byte      `parquet:",uuid"`
	}
	file := written(t, row{}, "parquet-mr", "")
	var got []bool
	for _, c := range []schema.Column{
		bt.Column("day", schema.Of(schema.Date)), bt.Column("split", schema.Of(schema.Int)),
		bt.Column("time", schema.Of(schema.BigInt)), bt.Column("id", schema.Of(schema.Binary)),
	} {
		got = append(got, Plain(bytes.NewReader(file), int64(len(file)), []schema.Column{c}))
	}
	if fmt.Sprint(got) != "[true false false false]" {
		t.Errorf("got %v", got)
	}
}
