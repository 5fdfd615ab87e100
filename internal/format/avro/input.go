package avro

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
)

// maxWeightlessItems is how many more rows and items than bytes a block may have. Only a bare null takes no byte.
const maxWeightlessItems = 1 << 20

// input reads values from a block. After a failure it reads zeros, and err says why.
type input struct {
	rest  []byte
	items int64 // how many more rows and items the block can hold
	err   error
}

func (in *input) fail(err error) {
	if in.rest, in.items = nil, 0; in.err == nil {
		in.err = err
	}
}

func (in *input) damaged() { in.fail(format.Damaged("a block does not match the schema")) }

func (in *input) spend(items int64) {
	if items < 0 || items > in.items {
		in.damaged()
		return
	}
	in.items -= items
}

func (in *input) long() int64 {
	if len(in.rest) > 0 && in.rest[0] < 0x80 {
		n := int64(in.rest[0])
		in.rest = in.rest[1:]
		return n>>1 ^ -(n & 1)
	}
	n, size := binary.Varint(in.rest)
	if size <= 0 {
		in.damaged()
		return 0
	}
	in.rest = in.rest[size:]
	return n
}

// millis reads a time in that unit, and returns it in ours.
func (in *input) millis() int64 {
	micros, err := format.Micros(in.long(), 1000)
	if err != nil {
		in.fail(err)
	}
	return micros
}

// take returns n bytes. On failure it returns eight zeros, which serve for any number.
func (in *input) take(n int64) []byte {
	if n < 0 || n > int64(len(in.rest)) {
		in.damaged()
		return make([]byte, 8)
	}
	b := in.rest[:n]
	in.rest = in.rest[n:]
	return b
}

func (in *input) bytes(n *node) []byte {
	if n.size >= 0 {
		return in.take(int64(n.size))
	}
	return in.take(in.long())
}

var nothing = &node{}

func (in *input) branch(union *node) *node {
	if i := in.long(); uint64(i) < uint64(len(union.children)) {
		return union.children[i]
	}
	in.damaged()
	return nothing
}

// count returns how many items of an array or map follow, or 0 at its end.
func (in *input) count() int64 {
	n := in.long()
	if n < 0 {
		in.long() // their size
		n = -n
	}
	if in.spend(n); in.err != nil {
		return 0
	}
	return n
}

func (in *input) read(n *node, v *batch.Vector) {
	for n.form == asUnion {
		n = in.branch(n)
	}
	switch n.form {
	case asNull:
		v.AppendNull()
	case asDefault:
		v.AppendFrom(n.fallback, 0)
	case asBoolean:
		v.AppendInt(int64(in.take(1)[0] & 1))
	case asLong:
		v.AppendInt(in.long())
	case asFloat:
		v.AppendFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(in.take(4)))))
	case asDouble:
		v.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(in.take(8))))
	case asBytes:
		v.AppendBytes(in.bytes(n))
	case asDecimal:
		d, ok := value.Int128FromBigEndian(in.bytes(n))
		if v.AppendDecimal(d); !ok || !d.Fits(n.typ.Precision) {
			in.fail(format.Damaged("a decimal has more digits than its type"))
		}
	case asDateMillis:
		days, inDay := value.SplitTimestamp(in.millis())
		if v.AppendInt(days); inDay != 0 {
			in.fail(errors.New("a date is not at midnight UTC, so the file was written in another time zone; import the table afresh"))
		}
	case asTimestampMillis:
		v.AppendInt(in.millis())
	case asTimestampNanos:
		nanos := in.long()
		if v.AppendInt(nanos / 1000); nanos%1000 != 0 {
			in.fail(value.ErrNanos)
		}
	case asDurationMillis:
		v.Bytes = value.AppendDuration(v.Bytes, in.long()*1000, n.places)
		v.EndEntry()
	case asEnum:
		if i := in.long(); uint64(i) < uint64(len(n.symbols)) {
			v.AppendBytes([]byte(n.symbols[i]))
		} else {
			in.damaged()
		}
	case asRecord:
		for i, field := range n.children {
			in.read(field, &v.Children[i])
		}
		v.EndEntry()
	default:
		for count := in.count(); count > 0; count = in.count() {
			for ; count > 0 && in.err == nil; count-- {
				if n.form == asMap {
					v.Children[0].AppendBytes(in.take(in.long()))
				}
				in.read(n.children[0], &v.Children[len(v.Children)-1])
			}
		}
		v.EndEntry()
	}
}

func (in *input) skip(n *node) {
	for n.form == asUnion {
		n = in.branch(n)
	}
	switch n.form {
	case asNull, asDefault:
	case asFloat:
		in.take(4)
	case asDouble:
		in.take(8)
	case asBytes, asDecimal:
		in.bytes(n)
	case asRecord:
		for _, field := range n.children {
			in.skip(field)
		}
	case asArray, asMap:
		for count := in.count(); count > 0; count = in.count() {
			for ; count > 0 && in.err == nil; count-- {
				if n.form == asMap {
					in.take(in.long())
				}
				in.skip(n.children[0])
			}
		}
	default:
		in.long()
	}
}
