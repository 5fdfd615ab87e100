package merge_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/batch"
	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/merge"
	"github.com/sqimport/sqimport/schema"
)

var columns = []schema.Column{bt.Imported("a", schema.SQLVarchar), bt.Imported("b", schema.SQLVarchar), bt.Imported("v", schema.SQLInt)}

type stream struct{ batches []*batch.Batch }

func (s *stream) Read(b *batch.Batch) error {
	if len(s.batches) == 0 {
		return io.EOF
	}
	*b, s.batches = *s.batches[0], s.batches[1:]
	return nil
}

func (*stream) Close() error { return nil }

func part(batches ...*batch.Batch) merge.Part {
	return func([]bool) (format.Decoder, error) { return &stream{batches}, nil }
}

func upsert(t *testing.T, o merge.Options, old, fresh []merge.Part) (rows []string) {
	t.Helper()
	oldDrops, freshDrops, err := merge.Plan(t.Context(), o, old, fresh)
	if err != nil {
		t.Fatal(err)
	}
	drops := slices.Concat(oldDrops, freshDrops)
	for i, open := range slices.Concat(old, fresh) {
		d, _ := open(nil)
		before := len(rows)
		err := drops[i].Filter(d, o.Columns, func(b *batch.Batch) error {
			rows = append(rows, bt.Rows(b)...)
			return nil
		})
		if kept := int64(len(rows) - before); err != nil || kept != drops[i].Rows-drops[i].Count() {
			t.Fatalf("part %d kept %d of %d rows, but counts %d drops (%v)", i, kept, drops[i].Rows, drops[i].Count(), err)
		}
	}
	return rows
}

func TestUpsert(t *testing.T) {
	old := bt.Of(columns, "x", "1", "1" /**/, "x", "2", "2" /**/, "ab", "c", "3" /**/, bt.Null, "", "4" /**/, "x", "1", "5" /**/, "x", "2", "6")
	first := bt.Of(columns, "x", "2", "7" /**/, "a", "bc", "8" /**/, "", bt.Null, "9")
	second := bt.Of(columns, bt.Null, "", "10" /**/, "x", "2", "11" /**/, bt.Null, "", "12")
	got := upsert(t, merge.Options{Columns: columns, Key: []int{0, 1}}, []merge.Part{part(old), part()}, []merge.Part{part(first), part(second)})
	want := []string{`"x" "1" 1`, `"ab" "c" 3`, `"x" "1" 5`, `"a" "bc" 8`, `"" NULL 9`, `"x" "2" 11`, `NULL "" 12`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// With the least memory, keys spill and the partition of the NULL key is matched in shares.
func TestAnyMemoryGivesTheSameRows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var parts []merge.Part
	var all []string
	for range 8 {
		var batches []*batch.Batch
		for range 6 {
			batches = append(batches, bt.Random(r, columns, 1000, 20_000))
			all = append(all, bt.Rows(batches[len(batches)-1])...)
		}
		parts = append(parts, part(batches...))
	}
	key := func(row string) string { return row[strings.LastIndexByte(row, ' '):] }
	latest := map[string]int{}
	for i := 3 * 6000; i < len(all); i++ {
		latest[key(all[i])] = i
	}
	var want []string
	for i, row := range all {
		if at, ok := latest[key(row)]; !ok || at == i {
			want = append(want, row)
		}
	}
	for _, o := range []merge.Options{{}, {Memory: 1, Workers: 3}, {Memory: 200 << 10, Workers: 1}} {
		o.Columns, o.Key, o.SpillDir = columns, []int{2}, t.TempDir()
		if got := upsert(t, o, parts[:3], parts[3:]); !slices.Equal(got, want) {
			t.Errorf("memory %d: got %d rows, which are not the %d wanted", o.Memory, len(got), len(want))
		}
		if left, err := os.ReadDir(o.SpillDir); len(left) > 0 || err != nil {
			t.Errorf("left behind %v (%v)", left, err)
		}
	}
}

func TestFailures(t *testing.T) {
	row := bt.Of(columns, "a", "b", "1")
	one := []merge.Part{part(row)}
	o := merge.Options{Columns: columns, Key: []int{0}, Memory: 1, SpillDir: filepath.Join(t.TempDir(), "missing")}
	if _, _, err := merge.Plan(t.Context(), o, one, one); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("with nowhere to spill: %v", err)
	}
	o.Memory = 0
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := merge.Plan(ctx, o, one, one); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	drops, _, _ := merge.Plan(t.Context(), o, one, nil)
	for _, changed := range [][]*batch.Batch{{}, {row, row}} {
		err := drops[0].Filter(&stream{changed}, columns, func(*batch.Batch) error { return nil })
		if fmt.Sprint(err) != "a part changed while it was being merged" {
			t.Errorf("with %d rows for 1: %v", len(changed), err)
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	ids := columns[2:]
	var batches []*batch.Batch
	for n := range 3000 {
		batches = append(batches, batch.New(ids))
		for batches[n].Rows = 0; batches[n].Rows < 1000; batches[n].Rows++ {
			batches[n].Columns[0].AppendInt(int64(1000*n + batches[n].Rows))
		}
	}
	for _, fresh := range []int{30, 3000} {
		b.Run(fmt.Sprint(fresh*1000, " into 3000000"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				o := merge.Options{Columns: ids, Key: []int{0}, Workers: 1}
				if _, _, err := merge.Plan(b.Context(), o, []merge.Part{part(batches...)}, []merge.Part{part(batches[:fresh]...)}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
