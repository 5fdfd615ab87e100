package batch

import (
	"encoding/binary"
	"math"
)

// AppendKey appends bytes that are the same for two entries of one type exactly when the
// entries are equal, and that no other entry's begin with. NULL equals NULL, and NaN equals NaN.
func (v *Vector) AppendKey(dst []byte, i int) []byte {
	if v.Nulls[i] {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	le := binary.LittleEndian
	from, to := i, i+1
	switch v.Class {
	case Ints:
		return le.AppendUint64(dst, uint64(v.Ints[i]))
	case Floats:
		f := v.Floats[i] + 0 // turns -0 into 0
		if math.IsNaN(f) {
			f = math.NaN()
		}
		return le.AppendUint64(dst, math.Float64bits(f))
	case Wide:
		return le.AppendUint64(le.AppendUint64(dst, v.Wide[i].Lo), uint64(v.Wide[i].Hi))
	case Bytes:
		b := v.BytesAt(i)
		return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
	case List:
		from, to = v.Offsets[i], v.Offsets[i+1]
		dst = binary.AppendUvarint(dst, uint64(to-from))
	case Members:
	}
	for j := from; j < to; j++ {
		for c := range v.Children {
			dst = v.Children[c].AppendKey(dst, j)
		}
	}
	return dst
}
