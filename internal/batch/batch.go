// Package batch holds rows as reused column vectors: the one currency between
// readers and writers.
//
// A batch belongs to its producer. A consumer copies what it keeps, and changes nothing.
package batch

import "github.com/sqimport/sqimport/schema"

// A producer ends a batch at either limit, so that it stays in the processor's
// cache. One large row may take it past MaxBytes.
const (
	MaxRows  = 1024
	MaxBytes = 256 << 10
)

// Batch is a run of rows, one vector for each column. All vectors have Rows entries.
type Batch struct {
	Columns []Vector
	Rows    int
}

// New returns an empty batch for the columns.
func New(columns []schema.Column) *Batch { return &Batch{Columns: vectorsOf(columns)} }

// Reset empties b and keeps its memory.
func (b *Batch) Reset() {
	b.Rows = 0
	for i := range b.Columns {
		b.Columns[i].Reset()
	}
}

// AppendRow copies a row of src, which has the same column types.
func (b *Batch) AppendRow(src *Batch, row int) {
	for i := range b.Columns {
		b.Columns[i].AppendFrom(&src.Columns[i], row)
	}
	b.Rows++
}

// Size returns roughly how many bytes b's values take.
func (b *Batch) Size() int {
	size := 0
	for i := range b.Columns {
		size += b.Columns[i].Size()
	}
	return size
}

// Full reports whether b has reached MaxRows or MaxBytes.
func (b *Batch) Full() bool { return b.Rows >= MaxRows || b.Size() >= MaxBytes }

// Select makes b a copy of the given rows of src, which has the same column types.
func (b *Batch) Select(src *Batch, rows []int) {
	b.Reset()
	b.Rows = len(rows)
	for c := range b.Columns {
		v, from := &b.Columns[c], &src.Columns[c]
		if v.Class != Ints {
			for _, row := range rows {
				v.AppendFrom(from, row)
			}
			continue
		}
		v.Resize(len(rows))
		for i, row := range rows {
			v.Nulls[i], v.Ints[i] = from.Nulls[row], from.Ints[row]
		}
	}
}
