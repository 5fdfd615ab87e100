package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestManyPartitionsKeepTheirRowsInOrder(t *testing.T) {
	const partitions, rounds = mostOpenFiles + 8, 3*batch.MaxRows + 5
	for budget, mostFiles := range map[int]int{mostHeldBytes: 1, 100_000: 30} {
		dir, number := t.TempDir(), schema.Of(schema.Int)
		change := must(must(Open(storage.Local{}, dir)).Change(t.Context()))
		table := &schema.Table{Name: "t", Columns: []schema.Column{{Name: "n", Type: number}}, PartitionKeys: []schema.Column{{Name: "k", Type: number}},
			Layout: schema.Layout{Format: schema.Text, Dialect: schema.HiveDialect()}}
		sink := must(change.Create(&catalog.Entry{Table: table, Dir: filepath.Join(dir, "t")})).Sink(true)
		sink.MaxPartitions, sink.mostHeldBytes = partitions, budget
		var want strings.Builder
		for n := range int64(rounds) {
			b := batch.New(table.AllColumns())
			for ; b.Rows < partitions; b.Rows++ {
				b.Columns[0].AppendInt(n)
				b.Columns[1].AppendInt(int64(b.Rows))
			}
			must(fmt.Fprintln(&want, n))
			must(0, sink.Write(b))
			if sink.heldBytes >= budget || sink.openFiles > mostOpenFiles {
				t.Fatalf("%d bytes are held, and %d files open", sink.heldBytes, sink.openFiles)
			}
		}
		must(0, sink.Close())
		must(0, change.Commit())
		change.Close()
		for k := range partitions {
			got, paths := "", must(filepath.Glob(filepath.Join(dir, "t", fmt.Sprint("k=", k), "*")))
			for _, path := range paths {
				got += string(must(os.ReadFile(path)))
			}
			if got != want.String() || len(paths) > mostFiles {
				t.Fatalf("with %d bytes, partition %d has %d files of %d lines", budget, k, len(paths), strings.Count(got, "\n"))
			}
		}
	}
}
