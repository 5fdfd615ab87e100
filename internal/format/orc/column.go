package orc

import (
	"encoding/binary"
	"math"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// column writes one type of the schema.
type column struct {
	file     *Encoder
	id       int64
	name     string
	typ      schema.Type
	children []*column

	streams        [streamKinds]stream
	present, flags bitList // flags are a BOOLEAN's values
	chosen, items  []int
	values, nulls  int64 // in the file
	nullsBefore    int64 // the stripe
}

// bitList gathers bits, the first in the highest place.
type bitList struct {
	bytes []byte
	count int
}

func (l *bitList) add(set bool) {
	if l.count%8 == 0 {
		l.bytes = append(l.bytes, 0)
	}
	if set {
		l.bytes[len(l.bytes)-1] |= 0x80 >> (l.count % 8)
	}
	l.count++
}

// write adds the given entries of v. Below a NULL, ORC holds nothing.
func (c *column) write(v *batch.Vector, entries []int) {
	chosen := c.chosen[:0]
	for _, i := range entries {
		if c.present.add(!v.Nulls[i]); !v.Nulls[i] {
			chosen = append(chosen, i)
		}
	}
	c.chosen, c.values, c.nulls = chosen, c.values+int64(len(chosen)), c.nulls+int64(len(entries)-len(chosen))
	if v.Class == batch.Bytes || v.Class == batch.List {
		lengths := c.file.ints[:0]
		for _, i := range chosen {
			lengths = append(lengths, int64(v.Offsets[i+1]-v.Offsets[i]))
		}
		c.file.ints = c.addInts(lengthStream, lengths, false)
	}
	if v.Class == batch.List {
		c.items = c.items[:0]
		for _, i := range chosen {
			for j := v.Offsets[i]; j < v.Offsets[i+1]; j++ {
				c.items = append(c.items, j)
			}
		}
		chosen = c.items
	}
	for i, child := range c.children {
		child.write(&v.Children[i], chosen)
	}
	if len(c.children) == 0 {
		c.addValues(v, chosen)
	}
}

func (c *column) addInts(kind int, values []int64, signed bool) []int64 {
	s := &c.streams[kind]
	s.pending = appendInts(s.pending, values, signed)
	c.file.seal(s, false)
	return values
}

func (c *column) addValues(v *batch.Vector, chosen []int) {
	data, ints := c.streams[dataStream].pending, c.file.ints[:0]
	switch c.typ.Kind {
	case schema.Boolean:
		for _, i := range chosen {
			c.flags.add(v.Ints[i] != 0)
		}
	case schema.TinyInt:
		small := c.file.compressed[:0]
		for _, i := range chosen {
			small = append(small, byte(v.Ints[i]))
		}
		data, c.file.compressed = appendByteRuns(data, small), small
	case schema.Float:
		for _, i := range chosen {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v.Floats[i])))
		}
	case schema.Double:
		for _, i := range chosen {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v.Floats[i]))
		}
	case schema.String, schema.Varchar, schema.Char, schema.Binary:
		for _, i := range chosen {
			data = append(data, v.BytesAt(i)...)
		}
	case schema.Decimal:
		for _, i := range chosen {
			data, ints = appendWideVarint(data, v.DecimalAt(i)), append(ints, int64(c.typ.Scale))
		}
		c.addInts(secondaryStream, ints, true)
	case schema.Timestamp:
		nanos := c.file.more[:0]
		for _, i := range chosen {
			seconds, fraction := splitTimestamp(v.Ints[i], c.file.zone)
			ints, nanos = append(ints, seconds), append(nanos, fraction)
		}
		data, c.file.more = appendInts(data, ints, true), c.addInts(secondaryStream, nanos, false)
	default:
		for _, i := range chosen {
			ints = append(ints, v.Ints[i])
		}
		data = appendInts(data, ints, true)
	}
	c.streams[dataStream].pending, c.file.ints = data, ints
	c.file.seal(&c.streams[dataStream], false)
}

func appendWideVarint(dst []byte, n value.Int128) []byte {
	sign := uint64(n.Hi >> 63)
	lo, hi := n.Lo<<1^sign, (uint64(n.Hi)<<1|n.Lo>>63)^sign
	for hi != 0 {
		dst, lo, hi = append(dst, byte(lo)|0x80), lo>>7|hi<<57, hi>>7
	}
	return binary.AppendUvarint(dst, lo)
}

// endStripe completes the column's streams, and returns their kinds and its encoding.
func (c *column) endStripe() (used []int64, encoding int64) {
	if c.nulls > c.nullsBefore {
		c.streams[presentStream].pending = appendByteRuns(c.streams[presentStream].pending, c.present.bytes)
		used = append(used, presentStream)
	}
	c.streams[dataStream].pending = appendByteRuns(c.streams[dataStream].pending, c.flags.bytes)
	c.present, c.flags, c.nullsBefore = bitList{bytes: c.present.bytes[:0]}, bitList{bytes: c.flags.bytes[:0]}, c.nulls
	switch c.typ.Kind {
	case schema.Struct:
		return used, direct
	case schema.Boolean, schema.TinyInt, schema.Float, schema.Double:
		return append(used, dataStream), direct
	case schema.Array, schema.Map:
		return append(used, lengthStream), directV2
	case schema.String, schema.Varchar, schema.Char, schema.Binary:
		return append(used, dataStream, lengthStream), directV2
	case schema.Decimal, schema.Timestamp:
		return append(used, dataStream, secondaryStream), directV2
	}
	return append(used, dataStream), directV2
}
