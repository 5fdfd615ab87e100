package orc

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

var noNulls [batch.MaxRows]bool

type extent struct{ offset, length int64 }

// cursor reads one type of the schema.
type cursor struct {
	decoder  *Decoder
	id       int
	typ      schema.Type
	instant  bool
	children []*cursor

	streams    [streamKinds]numbers
	hasNulls   bool
	indexed    bool
	dictionary batch.Vector
	longest    int // in the dictionary
}

func (c *cursor) open(extents [][streamKinds]extent, encodings []message) {
	encoding, ints := encodings[c.id].number(encodingKind), intRunsV1
	if encoding >= directV2 {
		ints = intRunsV2
	}
	for kind, e := range extents[c.id] {
		s := &c.streams[kind]
		s.open(&c.decoder.file, e.offset, e.length)
		s.encoding, s.decoded, s.taken = ints, s.decoded[:0], 0
	}
	data := &c.streams[dataStream]
	c.streams[presentStream].encoding, c.hasNulls = bitRuns, extents[c.id][presentStream].length > 0
	data.signed, c.streams[secondaryStream].signed = !c.typ.Kind.IsText(), c.typ.Kind == schema.Decimal
	switch c.indexed = c.typ.Kind.IsText() && (encoding == dictionary || encoding == dictionaryV2); {
	case c.typ.Kind == schema.Void:
		data.fail(errors.New("the file holds a UNIONTYPE, which is not supported"))
	case c.typ.Kind == schema.Boolean:
		data.encoding = bitRuns
	case c.typ.Kind == schema.TinyInt:
		data.encoding = byteRuns
	case c.indexed:
		c.dictionary, c.longest = batch.NewVector(c.typ), 0
		for left := encodings[c.id].number(encodingDictionarySize); left > 0 && data.err == nil; left -= batch.MaxRows {
			nulls := noNulls[:min(left, batch.MaxRows)]
			c.dictionary.Nulls = append(c.dictionary.Nulls, nulls...)
			c.dictionary.Bytes = c.streams[dictionaryStream].append(c.dictionary.Bytes, c.addOffsets(&c.dictionary, nulls, len(nulls)))
		}
	}
	for _, child := range c.children {
		child.open(extents, encodings)
	}
}

// affordable returns how many of so many rows can be read without making a batch huge.
func (c *cursor) affordable(rows int) int {
	const budget = 4 * batch.MaxBytes
	if c.indexed {
		return min(rows, 1+budget/(c.longest+1))
	}
	var total int64
	for i, length := range c.streams[lengthStream].peek(rows) {
		if total += length; total > budget {
			return i + 1
		}
	}
	return rows
}

// read adds an entry to v for each of parent, which says where an enclosing struct is NULL.
func (c *cursor) read(v *batch.Vector, parent []bool) {
	start, count := v.Len(), 0
	v.Nulls = append(v.Nulls, parent...)
	nulls := v.Nulls[start:]
	for _, null := range nulls {
		if !null {
			count++
		}
	}
	if c.hasNulls {
		present := c.streams[presentStream].next(count)
		for i := range nulls {
			if !nulls[i] {
				count -= int(1 - present[0])
				nulls[i], present = present[0] == 0, present[1:]
			}
		}
	}
	data := &c.streams[dataStream]
	switch kind := c.typ.Kind; {
	case kind == schema.Struct:
		for i, child := range c.children {
			child.read(&v.Children[i], nulls)
		}
	case kind.IsNested():
		// In small steps, so that a false length fails before it has taken much memory.
		for left := c.addOffsets(v, nulls, count); left > 0 && data.err == nil; left -= batch.MaxRows {
			for i, child := range c.children {
				child.read(&v.Children[i], noNulls[:min(left, batch.MaxRows)])
			}
		}
	case c.indexed:
		c.addIndexed(v, nulls, data.next(count))
	case v.Class == batch.Bytes:
		v.Bytes = data.append(v.Bytes, c.addOffsets(v, nulls, count))
	default:
		c.addNumbers(v, count)
		v.Resize(start + len(nulls))
		switch v.Class {
		case batch.Floats:
			spread(v.Floats[start:], nulls, count)
		case batch.Wide:
			spread(v.Wide[start:], nulls, count)
		default:
			spread(v.Ints[start:], nulls, count)
		}
	}
}

// spread moves the first count values to the places that are not NULL.
func spread[E int64 | float64 | value.Int128](values []E, nulls []bool, count int) {
	for i := len(nulls) - 1; i >= count; i-- {
		if !nulls[i] {
			count--
			values[i] = values[count]
		}
	}
}

// addOffsets reads count lengths, and returns their sum.
func (c *cursor) addOffsets(v *batch.Vector, nulls []bool, count int) int {
	lengths, first := c.streams[lengthStream].next(count), v.Offsets[len(v.Offsets)-1]
	end := first
	for _, null := range nulls {
		if !null {
			if uint64(lengths[0]) > format.MaxValueBytes {
				c.decoder.fail(errShort)
				return 0
			}
			end, c.longest, lengths = end+int(lengths[0]), max(c.longest, int(lengths[0])), lengths[1:]
		}
		v.Offsets = append(v.Offsets, end)
	}
	return end - first
}

func (c *cursor) addIndexed(v *batch.Vector, nulls []bool, indexes []int64) {
	for _, null := range nulls {
		if !null {
			if uint64(indexes[0]) >= uint64(c.dictionary.Len()) {
				c.decoder.fail(errShort)
				return
			}
			v.Bytes, indexes = format.AppendShort(v.Bytes, c.dictionary.BytesAt(int(indexes[0]))), indexes[1:]
		}
		v.Offsets = append(v.Offsets, len(v.Bytes))
	}
}

// addNumbers appends count values to v's numbers, and leaves its Nulls alone.
func (c *cursor) addNumbers(v *batch.Vector, count int) {
	data, secondary := &c.streams[dataStream], &c.streams[secondaryStream]
	switch c.typ.Kind {
	case schema.Float:
		for b := data.padded(4 * count)[:4*count]; len(b) > 0; b = b[4:] {
			v.Floats = append(v.Floats, float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
		}
	case schema.Double:
		for b := data.padded(8 * count)[:8*count]; len(b) > 0; b = b[8:] {
			v.Floats = append(v.Floats, math.Float64frombits(binary.LittleEndian.Uint64(b)))
		}
	case schema.Decimal:
		for _, scale := range secondary.next(count) {
			if n := c.decimal(data.varint(), scale); v.Class == batch.Wide {
				v.Wide = append(v.Wide, n)
			} else {
				v.Ints = append(v.Ints, int64(n.Lo))
			}
		}
	case schema.Timestamp:
		nanos := secondary.next(count)
		for i, seconds := range data.next(count) {
			v.Ints = append(v.Ints, c.timestamp(seconds, nanos[i]))
		}
	case schema.Date:
		for _, days := range data.next(count) {
			v.Ints = append(v.Ints, c.decoder.clock.Date(days))
		}
	default:
		v.Ints = append(v.Ints, data.next(count)...)
	}
}

// decimal undoes the zigzag of u, and brings it from its own scale to the column's.
func (c *cursor) decimal(u value.Int128, scale int64) value.Int128 {
	sign := -(u.Lo & 1)
	n := value.Int128{Lo: (u.Lo>>1 | uint64(u.Hi)<<63) ^ sign, Hi: int64(uint64(u.Hi)>>1 ^ sign)}
	ok := n.Fits(schema.MaxPrecision) && 0 <= scale && scale <= schema.MaxPrecision
	for ; ok && scale < int64(c.typ.Scale); scale++ {
		n, ok = n.MulAdd(10, 0), n.Fits(schema.MaxPrecision-1)
	}
	if ok && scale > int64(c.typ.Scale) {
		n, ok = value.ParseRoundedDecimal(value.AppendDecimal(nil, n, int(scale)), c.typ.Precision, c.typ.Scale)
	}
	if !ok || !n.Fits(c.typ.Precision) {
		c.decoder.fail(format.Damaged("a decimal has more digits than its type"))
	}
	return n
}

// timestamp is the inverse of splitTimestamp. It gives the time that the writer's clock showed.
func (c *cursor) timestamp(seconds, nanos int64) int64 {
	zeros := nanos & 7
	if nanos >>= 3; zeros > 0 {
		nanos *= int64(math.Pow10(int(zeros) + 1))
	}
	clock, epoch := c.decoder.clock, c.decoder.epoch
	if c.instant {
		clock.Zone, epoch = nil, epochSeconds
	} else if c.decoder.zoneErr != nil {
		c.decoder.fail(c.decoder.zoneErr)
	}
	if seconds += epoch; seconds < 0 && nanos > 999_999 {
		seconds--
	}
	micros, err := format.Micros(seconds, value.MicrosPerSecond)
	if nanos%1000 != 0 {
		err = value.ErrNanos
	}
	if err != nil {
		c.decoder.fail(err)
	}
	return clock.Timestamp(micros + nanos/1000)
}
