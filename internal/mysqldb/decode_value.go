package mysqldb

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

var integerSizes = map[schema.SQLType]int{
	schema.SQLTinyInt: 1, schema.SQLSmallInt: 2, schema.SQLYear: 2, schema.SQLMediumInt: 4, schema.SQLInt: 4, schema.SQLBigInt: 8,
}

// choose sets how c is decoded, and reports whether its wire type can become its type at all.
func (c *column) choose() bool {
	from, to := c.wire.Type, c.Type.Kind
	c.size, c.scale = 1, c.Type.Scale
	c.low, c.high = rangeOf(c.Type)
	whole := to == schema.Boolean || to.IsInteger() || to == schema.Decimal && c.scale == 0
	instant := c.Source.Type == schema.SQLTimestamp && to == schema.Timestamp
	if size, isInteger := integerSizes[from]; isInteger {
		c.size = size
		switch {
		case instant && size == 8:
			c.op = opSeconds
		case instant:
			c.op = opFractionalSeconds
		case to == schema.String:
			c.op = opIntegerText
		default:
			c.op = opInteger
			return whole
		}
		return true
	}
	dated := from == schema.SQLDate || from == schema.SQLDateTime
	switch {
	case from == schema.SQLFloat && to == schema.Float:
		c.op, c.size = opFloat, 4
	case from == schema.SQLDouble && to == schema.Double:
		c.op, c.size = opDouble, 8
	case from == schema.SQLBit && whole:
		c.op = opBit
	case from == schema.SQLDecimal && instant:
		c.op = opFractionalSeconds
	case from == schema.SQLDecimal && to == schema.String:
		c.op = opDecimalText
	case from == schema.SQLDecimal && c.vector.Class == batch.Wide:
		c.op = opWideDecimal
	case from == schema.SQLDecimal && (whole || to == schema.Decimal):
		c.op = opDecimal
	case from == schema.SQLDate && to == schema.Date:
		c.op = opDate
	case dated && to == schema.Timestamp && !instant:
		c.op = opDateTime
	case dated && to == schema.String:
		c.op = opDateText
	case from == schema.SQLTime && to == schema.String:
		c.op = opTimeText
	case (from.IsCharacter() && to == schema.String) || (from.IsBinary() && to == schema.Binary):
		c.op = opBytes
	case from.IsBinary() && to == schema.String:
		c.op = opBinaryText
	default:
		return false
	}
	return true
}

// rangeOf returns the least and greatest entry of a vector of class Ints.
func rangeOf(t schema.Type) (low, high int64) {
	switch {
	case t.Kind == schema.Boolean:
		return 0, 1
	case t.Kind.IsInteger():
		high = 1<<(t.Kind.Bits()-1) - 1
		return -high - 1, high
	case t.Kind == schema.Decimal && t.Precision <= batch.MaxNarrowPrecision:
		high = int64(math.Pow10(t.Precision)) - 1
		return -high, high
	}
	return math.MinInt64, math.MaxInt64
}

// decodeValue decodes any one value, and returns the rest of the row.
func (c *column) decodeValue(p []byte, row int) ([]byte, error) {
	var raw []byte
	if c.size > 1 || c.wire.Type == schema.SQLTinyInt {
		raw, p = p[:c.size], p[c.size:]
	} else {
		var ok bool
		if raw, p, ok = lengthPrefixed(p); !ok {
			return nil, errMalformed
		}
	}
	v := c.vector
	var err error
	switch c.op {
	case opBytes:
		v.Bytes = append(v.Bytes, raw...)
	case opBinaryText:
		if utf8.Valid(raw) {
			v.Bytes = append(v.Bytes, raw...)
		} else {
			c.misfit(row, func() []byte { return value.AppendSpacedHex(nil, raw[:min(len(raw), 16)]) })
		}
	case opInteger:
		c.setWhole(row, c.integer(raw))
	case opBit:
		var n uint64
		for _, b := range raw {
			n = n<<8 | uint64(b)
		}
		c.setWhole(row, value.Int128{Lo: n})
	case opIntegerText:
		if n := c.integer(raw); c.Source.ZeroFill {
			v.Bytes = value.AppendPadded(v.Bytes, n.Lo, c.Source.Precision)
		} else {
			v.Bytes = value.AppendDecimal(v.Bytes, n, 0)
		}
	case opDecimal, opWideDecimal:
		c.setDecimal(row, raw)
	case opDecimalText:
		// ZEROFILL's padding is kept only for one who asked for the server's text.
		for c.Source.Precision > schema.MaxPrecision && len(raw) > 1 && raw[0] == '0' && raw[1] != '.' {
			raw = raw[1:]
		}
		v.Bytes = append(v.Bytes, raw...)
	case opSeconds, opFractionalSeconds:
		err = c.setInstant(row, raw)
	case opDate, opDateTime, opDateText:
		err = c.setDate(row, raw)
	case opTimeText:
		err = c.appendTime(raw)
	case opDouble:
		v.Floats[row] = math.Float64frombits(binary.LittleEndian.Uint64(raw))
	case opFloat:
		v.Floats[row] = float64(math.Float32frombits(binary.LittleEndian.Uint32(raw)))
	}
	if v.Class == batch.Bytes {
		v.Offsets[row+1] = len(v.Bytes)
	}
	return p, err
}

func (c *column) integer(raw []byte) value.Int128 {
	var n uint64
	for i, b := range raw {
		n |= uint64(b) << (8 * i)
	}
	if c.wire.Unsigned {
		return value.Int128{Lo: n}
	}
	unused := 64 - 8*len(raw)
	return value.Int128Of(int64(n<<unused) >> unused)
}

func (c *column) setWhole(row int, n value.Int128) {
	switch narrow := int64(n.Lo); {
	case c.vector.Class == batch.Wide:
		c.vector.Wide[row] = n
	case n.Hi == narrow>>63 && narrow >= c.low && narrow <= c.high:
		c.vector.Ints[row] = narrow
	default:
		c.misfit(row, func() []byte { return value.AppendDecimal(nil, n, c.scale) })
	}
}

func (c *column) setDecimal(row int, text []byte) {
	precision := schema.MaxPrecision
	if c.Type.Kind == schema.Decimal {
		precision = c.Type.Precision
	}
	if n, ok := value.ParseExactDecimal(text, precision, c.scale); ok {
		c.setWhole(row, n)
	} else {
		c.misfit(row, func() []byte { return text })
	}
}

func (c *column) misfit(row int, text func() []byte) {
	if c.vector.Nulls[row] = true; c.Misfit == "" {
		c.Misfit = string(text())
	}
}

func (c *column) setInstant(row int, raw []byte) error {
	var micros int64
	if c.wire.Type != schema.SQLDecimal {
		micros = int64(c.integer(raw).Lo) * value.MicrosPerSecond
	} else if n, ok := value.ParseExactDecimal(raw, batch.MaxNarrowPrecision, maxTimeScale); ok {
		micros = int64(n.Lo)
	} else {
		return fmt.Errorf("column %s: %s is not a time", c.Source.Name, strconv.Quote(string(raw)))
	}
	if micros == 0 { // the least real TIMESTAMP is a second later
		return c.setDate(row, nil)
	}
	c.vector.Ints[row] = micros
	return nil
}

// setDate decodes a year, month, day, hour, minute, second and microsecond, of which trailing zeros are not sent.
func (c *column) setDate(row int, raw []byte) error {
	var p [11]byte
	if copy(p[:], raw) < len(raw) {
		return errMalformed
	}
	if p == [11]byte{} {
		c.ZeroDates++
		switch c.zeroDates {
		case ZeroToNull:
			c.vector.Nulls[row] = true
			return nil
		case ZeroFails:
			return fmt.Errorf("column %s holds the date 0000-00-00, and --connect says zeroDateTimeBehavior=EXCEPTION; remove that to import it as NULL", c.Source.Name)
		case ZeroRound:
			p[0], p[2], p[3] = 1, 1, 1
		}
	}
	days, ok := plainDate([4]byte(p[:]))
	switch {
	case c.op == opDateText:
		c.vector.Bytes = c.appendDate(c.vector.Bytes, p)
	case !ok:
		c.misfit(row, func() []byte { return c.appendDate(nil, p) })
	case c.op == opDate:
		c.vector.Ints[row] = days
	default:
		seconds := days*86400 + int64(p[4])*3600 + int64(p[5])*60 + int64(p[6])
		c.vector.Ints[row] = seconds*value.MicrosPerSecond + int64(binary.LittleEndian.Uint32(p[7:]))
	}
	return nil
}

func (c *column) appendDate(dst []byte, p [11]byte) []byte {
	dst = value.AppendPadded(dst, uint64(binary.LittleEndian.Uint16(p[:])), 4)
	dst = value.AppendPadded(append(dst, '-'), uint64(p[2]), 2)
	dst = value.AppendPadded(append(dst, '-'), uint64(p[3]), 2)
	if c.wire.Type == schema.SQLDate {
		return dst
	}
	return c.appendClock(append(dst, ' '), uint64(p[4]), p[5:])
}

// appendTime decodes a sign, days, hour, minute, second and microsecond.
func (c *column) appendTime(raw []byte) error {
	var p [12]byte
	if copy(p[:], raw) < len(raw) {
		return errMalformed
	}
	v := c.vector
	if p[0] != 0 {
		v.Bytes = append(v.Bytes, '-')
	}
	v.Bytes = c.appendClock(v.Bytes, 24*uint64(binary.LittleEndian.Uint32(p[1:]))+uint64(p[5]), p[6:])
	return nil
}

// appendClock spells hours and then p, a minute, second and microsecond, as the server does.
func (c *column) appendClock(dst []byte, hours uint64, p []byte) []byte {
	dst = value.AppendPadded(dst, hours, 2)
	dst = value.AppendPadded(append(dst, ':'), uint64(p[0]), 2)
	dst = value.AppendPadded(append(dst, ':'), uint64(p[1]), 2)
	micros := uint64(binary.LittleEndian.Uint32(p[2:]))
	if c.wire.Scale == 0 && micros == 0 {
		return dst
	}
	point := len(dst)
	dst = value.AppendPadded(append(dst, '.'), micros, maxTimeScale)
	return dst[:max(len(bytes.TrimRight(dst, "0")), point+1+c.wire.Scale)]
}
