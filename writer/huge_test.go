//go:build slow

package writer_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/sqimport/sqimport/internal/batch"
	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

func TestAHundredMegabyteValue(t *testing.T) {
	columns := []schema.Column{bt.Imported("b", schema.SQLBlob)}
	huge := make([]byte, 100<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(huge)
	small := bt.Of(columns, "a", "a", "a")
	for _, layout := range []schema.Layout{plainText, parquet, avro, orc} {
		path := write(t, &schema.Table{Name: "t", Columns: columns, Layout: layout}, small, bt.Of(columns, string(huge)), small)
		d, err := reader.Open(storage.Local{}, path, columns, layout, nil)
		check(t, err)
		rows, b := 0, batch.New(columns)
		for d.Read(b) == nil {
			for i := range b.Rows {
				if got := b.Columns[0].BytesAt(i); rows == 3 && !bytes.Equal(got, huge) || rows != 3 && string(got) != "a" {
					t.Errorf("%s: row %d differs", layout.Format, rows)
				}
				rows++
			}
		}
		if check(t, d.Close()); rows != 7 {
			t.Errorf("%s: got %d rows", layout.Format, rows)
		}
	}
}
