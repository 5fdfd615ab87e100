package merge

import (
	"errors"
	"math/bits"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// Drops says which rows of one part a merge leaves out.
type Drops struct {
	Rows int64 // in the part, dropped or not
	bits []uint64
}

// Count returns how many rows are dropped.
func (d Drops) Count() (n int64) {
	for _, word := range d.bits {
		n += int64(bits.OnesCount64(word))
	}
	return n
}

func (d Drops) has(row int64) bool { return d.bits[row/64]>>(row%64)&1 != 0 }

var errChanged = errors.New("a part changed while it was being merged")

// Filter reads the part again, and emits the rows that stay, in order. It does not close the decoder.
func (d Drops) Filter(part format.Decoder, columns []schema.Column, emit func(*batch.Batch) error) error {
	kept := batch.New(columns)
	var stay []int
	var next int64
	err := eachBatch(part, columns, func(b *batch.Batch) error {
		if next+int64(b.Rows) > d.Rows {
			return errChanged
		}
		stay = stay[:0]
		for row := range b.Rows {
			if !d.has(next + int64(row)) {
				stay = append(stay, row)
			}
		}
		switch next += int64(b.Rows); len(stay) {
		case 0:
			return nil
		case b.Rows:
			return emit(b)
		}
		kept.Select(b, stay)
		return emit(kept)
	})
	if err == nil && next != d.Rows {
		return errChanged
	}
	return err
}
