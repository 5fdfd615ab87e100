package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
)

// maxBoundBytes is the length to which a string is cut for the statistics.
const maxBoundBytes = 64

// bounds are the least and greatest values of a chunk, in the fields for its class.
type bounds struct {
	set              bool
	minInt, maxInt   int64 // a float is held as ordered gives it
	minWide, maxWide value.Int128
	minText, maxText []byte // one byte longer than maxBoundBytes if they were cut
}

// ordered maps a float's bits to an integer that sorts as the float does, with NaNs at both ends. It is its own inverse.
func ordered(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }

func (b *bounds) addWords(words []int64, class batch.Class) {
	if len(words) == 0 {
		return
	}
	least, greatest := b.minInt, b.maxInt
	if !b.set {
		least, greatest = math.MaxInt64, math.MinInt64
	}
	for _, n := range words {
		if class == batch.Floats {
			n = ordered(n)
		}
		least, greatest = min(least, n), max(greatest, n)
	}
	b.set, b.minInt, b.maxInt = true, least, greatest
}

func (b *bounds) addWide(n value.Int128) {
	if !b.set || n.Less(b.minWide) {
		b.minWide = n
	}
	if !b.set || b.maxWide.Less(n) {
		b.maxWide = n
	}
	b.set = true
}

func (b *bounds) addBytes(text []byte) {
	if len(text) >= 8 && len(b.minText) >= 8 && len(b.maxText) >= 8 {
		// The first word settles most values.
		if be := binary.BigEndian; be.Uint64(b.minText) < be.Uint64(text) && be.Uint64(text) < be.Uint64(b.maxText) {
			return
		}
	}
	text = text[:min(len(text), maxBoundBytes+1)]
	if !b.set || bytes.Compare(text, b.minText) < 0 {
		b.minText = append(b.minText[:0], text...)
	}
	if !b.set || bytes.Compare(text, b.maxText) > 0 {
		b.maxText = append(b.maxText[:0], text...)
	}
	b.set = true
}

// statistics leaves out the bounds where readers could not rely on them: INT96 has no order, and nor has NaN.
func (l *leaf) statistics() meta.Statistics {
	b, s := &l.bounds, meta.Statistics{NullCount: l.nulls}
	switch {
	case !b.set || l.physical == meta.Int96:
	case l.class == batch.Wide:
		s.MinValue, s.MaxValue = l.appendWide(nil, b.minWide), l.appendWide(nil, b.maxWide)
	case l.class == batch.Bytes:
		if above, ok := l.upperBound(b.maxText); ok {
			s.MinValue, s.MaxValue = append([]byte{}, l.cut(b.minText)...), append([]byte{}, above...)
		}
	case l.class == batch.Floats:
		// The format asks that a bound of zero take in both zeros, which are -1 and 0 when ordered.
		if b.minInt == 0 {
			b.minInt = -1
		}
		if b.maxInt == -1 {
			b.maxInt = 0
		}
		if infinity := int64(math.Float64bits(math.Inf(1))); b.maxInt <= infinity && b.minInt >= ^infinity {
			s.MinValue, s.MaxValue = l.appendWords(nil, []int64{ordered(b.minInt)}), l.appendWords(nil, []int64{ordered(b.maxInt)})
		}
	default:
		s.MinValue, s.MaxValue = l.appendWords(nil, []int64{b.minInt}), l.appendWords(nil, []int64{b.maxInt})
		if l.physical != meta.FixedLenByteArray {
			s.Min, s.Max = s.MinValue, s.MaxValue // for Hive 2, whose order is the same for these types
		}
	}
	return s
}

// cut shortens a bound, between characters if it is text.
func (l *leaf) cut(bound []byte) []byte {
	if len(bound) <= maxBoundBytes {
		return bound
	}
	end := maxBoundBytes
	for l.isText && end > 0 && !utf8.RuneStart(bound[end]) {
		end--
	}
	return bound[:end]
}

// upperBound returns a short value that nothing starting with bound exceeds.
func (l *leaf) upperBound(bound []byte) ([]byte, bool) {
	if len(bound) <= maxBoundBytes {
		return bound, true
	}
	for bound = l.cut(bound); len(bound) > 0; {
		last, size := utf8.DecodeLastRune(bound)
		if !l.isText {
			last, size = rune(bound[len(bound)-1]), 1
		}
		bound = bound[:len(bound)-size]
		if !l.isText && last < 0xff {
			return append(bound, byte(last+1)), true
		} else if l.isText && last != utf8.RuneError && utf8.ValidRune(last+1) {
			return utf8.AppendRune(bound, last+1), true
		}
	}
	return nil, false
}
