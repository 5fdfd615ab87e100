package udf

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

func foldLong(n int64) int32 { return int32(n ^ int64(uint64(n)>>32)) }

// javaHash is Hive's ObjectInspectorUtils.hashCode.
func javaHash(v *batch.Vector, i int) (h int32) {
	if v.Nulls[i] {
		return 0
	}
	switch k := v.Type.Kind; k {
	case schema.BigInt:
		return foldLong(v.Ints[i])
	case schema.Float:
		if math.IsNaN(v.Floats[i]) {
			return 0x7fc00000
		}
		return int32(math.Float32bits(float32(v.Floats[i])))
	case schema.Double:
		if math.IsNaN(v.Floats[i]) { // Java has one NaN, and Go's has other bits
			return 0x7ff80000
		}
		return foldLong(int64(math.Float64bits(v.Floats[i])))
	case schema.Timestamp: // Hive hashes the instant in the local zone, as it did before timestamps lost theirs.
		instant := value.Instant(v.Ints[i], time.Local)
		seconds := floorDiv(instant, value.MicrosPerSecond)
		return foldLong(seconds<<30 | (instant-seconds*value.MicrosPerSecond)*1000)
	case schema.IntervalDayTime:
		return 37*(17*37+foldLong(v.Ints[i]/value.MicrosPerSecond)) + int32(v.Ints[i]%value.MicrosPerSecond*1000)
	case schema.Decimal:
		return decimalHash(v.DecimalAt(i), v.Type.Scale)
	case schema.String, schema.Varchar, schema.Char, schema.Binary:
		h = int32(boolInt(k != schema.String))
		for _, b := range v.BytesAt(i) {
			h = 31*h + int32(int8(b))
		}
	case schema.Struct:
		for c := range v.Children {
			h = 31*h + javaHash(&v.Children[c], i)
		}
	case schema.Array:
		for j := v.Offsets[i]; j < v.Offsets[i+1]; j++ {
			h = 31*h + javaHash(&v.Children[0], j)
		}
	case schema.Map:
		for j := v.Offsets[i]; j < v.Offsets[i+1]; j++ {
			h += javaHash(&v.Children[0], j) ^ javaHash(&v.Children[1], j)
		}
	default:
		return int32(v.Ints[i])
	}
	return h
}

// decimalHash is that of a java.math.BigDecimal without zeros at the end of its fraction.
func decimalHash(unscaled value.Int128, scale int) (h int32) {
	n, ten := unscaled.Big(), powersOfTen()[1]
	for ; scale > 0 && unscaled.Big().Rem(n, ten).Sign() == 0; scale-- {
		n.Quo(n, ten)
	}
	var words [16]byte
	n.FillBytes(words[:])
	for i := 0; i < len(words); i += 4 {
		h = 31*h + int32(binary.BigEndian.Uint32(words[i:]))
	}
	return 31*h*int32(n.Sign()) + int32(scale)
}
