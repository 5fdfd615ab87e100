package udf

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// Spell appends a primitive value that is not NULL as Hive prints it.
func Spell(dst []byte, v *batch.Vector, i int) []byte {
	switch v.Type.Kind {
	case schema.Binary:
		return append(dst, v.BytesAt(i)...)
	case schema.Char:
		return append(append(dst, v.BytesAt(i)...), strings.Repeat(" ", max(0, v.Type.Length-runeCount(view(v.BytesAt(i)))))...)
	case schema.Float, schema.Double:
		if f := math.Abs(v.Floats[i]); 1<<53 <= f && f < 1<<63 || 1<<24 <= f && f < 1<<53 && v.Type.Kind == schema.Float {
			return appendLargeWhole(dst, v.Floats[i], v.Type.Kind)
		}
	case schema.Date, schema.Timestamp:
		// Hive prints the year of the era, so the year before 0, where 0000-00-00 lands, is 0002.
		start := len(dst)
		if dst = format.Spell(dst, v, i); dst[start] == '-' {
			digits, rest, _ := strings.Cut(string(dst[start+1:]), "-")
			year, _ := strconv.Atoi(digits)
			return fmt.Appendf(dst[:start], "%04d-%s", year+1, rest)
		}
		return dst
	case schema.IntervalYearMonth, schema.IntervalDayTime:
		return appendInterval(dst, v.Type.Kind, v.Ints[i])
	}
	return format.Spell(dst, v, i)
}

// appendLargeWhole prints as Java 8 does when a whole number has more bits than its type: by
// rounding away the digits that the missing bits cover, which leaves more than the shortest form has.
func appendLargeWhole(dst []byte, f float64, k schema.Kind) []byte {
	if f < 0 {
		dst, f = append(dst, '-'), -f
	}
	missing := math.Ilogb(f) - 54
	if k == schema.Float {
		missing += 53 - 24
	}
	unit := uint64(math.Pow10(int(float64(max(0, missing)) * math.Ln2 / math.Ln10)))
	digits := strconv.FormatUint((uint64(f)+unit/2)/unit*unit, 10)
	return fmt.Appendf(dst, "%s.%sE%d", digits[:1], cmp.Or(strings.TrimRight(digits[1:], "0"), "0"), len(digits)-1)
}

// PartitionText returns a primitive value as a partition's name spells it, or absent if it is NULL or empty.
func PartitionText(v *batch.Vector, i int, absent string) string {
	if v.Nulls[i] || v.Class == batch.Bytes && len(v.BytesAt(i)) == 0 {
		return absent
	}
	return string(trimZeros(Spell(nil, v, i), v.Type))
}

// trimZeros drops the zeros at the end of a DECIMAL's fraction.
func trimZeros(text []byte, t schema.Type) []byte {
	if t.Scale == 0 {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}
