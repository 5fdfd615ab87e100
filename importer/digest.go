package importer

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// digest stands for a set of rows, whatever their order or division into parts.
type digest struct {
	Rows int64  `json:"rows"`
	Sum  uint64 `json:"sum"`
}

func (d digest) plus(other digest) digest { return digest{d.Rows + other.Rows, d.Sum + other.Sum} }

// digester digests batches. It overlooks the changes that the user's flags ask text to make.
type digester struct {
	replacer    *strings.Replacer // for rows on their way to a file
	emptyIsNull bool
	hashes      []uint64
}

func newDigester(layout schema.Layout, fromSource bool) *digester {
	d, dialect := &digester{}, layout.Dialect
	if layout.Format == schema.Text {
		d.emptyIsNull = dialect.NullString == "" || dialect.NullOther == ""
		if dialect.ReplaceDelims && fromSource {
			d.replacer = strings.NewReplacer("\n", dialect.Replacement, "\r", dialect.Replacement, "\x01", dialect.Replacement)
		}
	}
	return d
}

const nullHash = 0x9e3779b97f4a7c15

func (d *digester) add(b *batch.Batch, to *digest) {
	d.hashes = slices.Grow(d.hashes[:0], b.Rows)[:b.Rows]
	clear(d.hashes)
	for i := range b.Columns {
		v := &b.Columns[i]
		for row, h := range d.hashes {
			if v.Nulls[row] {
				d.hashes[row] = mix(h+1, nullHash)
				continue
			}
			switch v.Class {
			case batch.Ints:
				h = mix(h, uint64(v.Ints[row]))
			case batch.Floats:
				h = mix(h, math.Float64bits(v.Floats[row]))
			case batch.Wide:
				h = mix(mix(h, v.Wide[row].Lo), uint64(v.Wide[row].Hi))
			default:
				h = d.mixBytes(h, v, row)
			}
			d.hashes[row] = h
		}
	}
	for _, h := range d.hashes {
		to.Sum += h
	}
	to.Rows += int64(b.Rows)
}

func (d *digester) mixBytes(h uint64, v *batch.Vector, row int) uint64 {
	text := v.BytesAt(row)
	if d.replacer != nil && v.Type.Kind.IsText() {
		text = []byte(d.replacer.Replace(string(text)))
	}
	if len(text) == 0 && d.emptyIsNull {
		return mix(h+1, nullHash)
	}
	return mix(h, xxhash.Sum64(text))
}

// mix folds a value into a hash. For one hash, no two values give the same result.
func mix(h, value uint64) uint64 {
	h = (bits.RotateLeft64(h, 23) ^ value ^ 0x2545f4914f6cdd1d) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>29) * 0x94d049bb133111eb
	return h ^ h>>32
}
