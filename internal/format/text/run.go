package text

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// run is the part of a Decoder that reads regular rows in bulk: it finds all their delimiters in
// one pass and then fills a column at a time. At anything unusual it leaves the batch to addRow.
type run struct {
	bounds []int32 // where each field of each row starts, and then where another would
	pause  int     // how many batches to leave to addRow before trying again
}

func (r *Decoder) readRun(b *batch.Batch) (done bool, err error) {
	d, width := &r.dialect, r.columns
	if r.pause = max(0, r.pause-1); r.pause > 0 || len(d.Field) > 1 || width == 0 || r.exact && r.width != width {
		return false, nil
	}
	text, err := r.lines.Ahead()
	rows, ascii := r.findBounds(text[:min(len(text), batch.MaxBytes)], width)
	if err != nil || rows == 0 {
		return false, err
	}
	text = text[:r.bounds[rows*width]]
	regular := !holds(text, d.Escape) && !holds(text, d.Enclose) && (r.exact || !holds(text, "\r")) && bytes.Count(text, []byte{'\n'}) == rows
	for row := 1; row <= rows && regular; row++ {
		regular = text[r.bounds[row*width]-1] == '\n'
	}
	b.Reset()
	malformed := r.malformed
	r.ascii = ascii || regular && !r.exact && utf8.Valid(text) && d.Field[0] < utf8.RuneSelf
	for i := 0; i < len(r.fields) && regular; i++ {
		f := &r.fields[i]
		regular = r.addColumn(&b.Columns[f.index], f, text, rows) == nil
	}
	if !regular {
		r.malformed, r.pause = malformed, 16
		return false, nil
	}
	b.Rows = rows
	r.lines.Advance(len(text), rows)
	return true, nil
}

// findBounds fills r.bounds, and returns how many rows of the given width it covers.
func (r *Decoder) findBounds(text []byte, width int) (rows int, ascii bool) {
	most := min(batch.MaxRows*width, len(text))
	if len(r.bounds) < most+width+2*blockBytes {
		r.bounds = make([]int32, most+width+2*blockBytes)
	}
	bounds, count, seen := r.bounds[1:], 0, uint64(0)
	for at := 0; at+blockBytes <= len(text) && count < most; at += blockBytes {
		found, foreign := locate((*[blockBytes]byte)(text[at:]), uint64(r.dialect.Field[0]), '\n')
		seen |= foreign
		count += listBits((*[blockBytes]int32)(bounds[count:]), found, int32(at+1))
	}
	return min(count/width, batch.MaxRows), seen == 0
}

// listBits writes start plus the place of each set bit, and returns how many there are. Writing
// eight at a time, whether or not there are so many, spares most mispredicted branches.
func listBits(places *[blockBytes]int32, set uint64, start int32) int {
	count := bits.OnesCount64(set)
	for at := 0; at < count; at += 8 {
		p := (*[8]int32)(places[at&(blockBytes-8):])
		p[0], set = start+lowest(set), set&(set-1)
		p[1], set = start+lowest(set), set&(set-1)
		p[2], set = start+lowest(set), set&(set-1)
		p[3], set = start+lowest(set), set&(set-1)
		p[4], set = start+lowest(set), set&(set-1)
		p[5], set = start+lowest(set), set&(set-1)
		p[6], set = start+lowest(set), set&(set-1)
		p[7], set = start+lowest(set), set&(set-1)
	}
	return count
}

// deBruijn has a different six bits at each shift.
const deBruijn = 0x03f79d71b4ca8b09

var shifts = func() (table [64]uint8) {
	for n := range table {
		table[uint64(deBruijn)<<n>>58] = uint8(n)
	}
	return table
}()

// lowest is bits.TrailingZeros64, whose instruction is several times as slow on AMD's processors.
func lowest(set uint64) int32 { return int32(shifts[set&-set*deBruijn>>58]) }

func (r *Decoder) addColumn(v *batch.Vector, f *field, text []byte, rows int) error {
	bounds, width := r.bounds[f.index:], r.columns
	if t := &v.Type; t.Kind == schema.Decimal && v.Class == batch.Ints && (f.null == "" || f.null[0] > '9') {
		// Decimals are common enough in sums to have a loop of their own.
		v.Resize(rows)
		clear(v.Nulls)
		row := 0
		for ; row < rows; row++ {
			var ok bool
			if v.Ints[row], ok = value.ParseNarrowDecimal(text[bounds[0]:bounds[1]-1], t.Precision, t.Scale); !ok {
				break
			}
			bounds = bounds[width:]
		}
		v.Resize(row)
		rows -= row
	}
	for ; rows > 0; rows, bounds = rows-1, bounds[width:] {
		raw := text[bounds[0] : bounds[1]-1]
		if string(raw) != f.null && r.addUsual(v, raw) {
			continue
		}
		if err := r.add(v, raw, false, f, f.separators); err != nil {
			return err
		}
	}
	return nil
}
