package mysqldb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// op is how one column gets from the wire into its vector. The common ones are inline in decodeRow.
type op uint8

const (
	opInt32 op = iota
	opInt64
	opBytes
	opDecimal
	opDate
	opDateTime
	opDouble
	opFloat
	opSeconds // a TIMESTAMP, selected as UNIX_TIMESTAMP
	opInteger // any width and sign, checked against the column's range

	opIntegerText
	opBit
	opWideDecimal
	opDecimalText
	opFractionalSeconds
	opBinaryText
	opDateText
	opTimeText
)

// Decoder turns binary rows into batches, with no allocation per row.
type Decoder struct {
	rows    *Rows
	columns []column
	batch   *batch.Batch
	bitmap  int // bytes of a row's header and NULL bitmap
}

// Column is a column to decode, and what the decoder has met in it.
type Column struct {
	// Column has the type to decode to: its source's HiveType or WideType, or STRING for the
	// server's own text of a number, a date or bytes. A TIMESTAMP must be selected as UNIX_TIMESTAMP.
	schema.Column
	// ZeroDates counts the all-zero dates.
	ZeroDates int64
	// Misfit is the first value that the type could not hold. Such values are decoded as NULL, so
	// the batches are of no use once it is set.
	Misfit string
}

type column struct {
	op      op
	nullBit uint8
	unused  uint8 // the bits of a word that an integer leaves
	nullAt  int
	size    int // the least bytes that a value takes
	scale   int
	vector  *batch.Vector
	// The vector's slices at full length, which saves the hot loop a load.
	nulls []bool
	ints  []int64

	low, high int64 // the range of the column's type
	wire      Field
	zeroDates ZeroDates
	*Column
}

// NewDecoder returns a decoder of rows. It updates columns as it goes.
func (c *Conn) NewDecoder(rows *Rows, columns []Column) (*Decoder, error) {
	return newDecoder(rows, columns, c.config.ZeroDates)
}

func newDecoder(rows *Rows, columns []Column, zeroDates ZeroDates) (*Decoder, error) {
	if len(rows.Fields) != len(columns) {
		return nil, fmt.Errorf("the result has %d columns, and had %d when the run began", len(rows.Fields), len(columns))
	}
	d := &Decoder{rows: rows, columns: make([]column, len(columns)), bitmap: 1 + (len(columns)+9)/8}
	d.batch = &batch.Batch{Columns: make([]batch.Vector, len(columns))}
	for i := range columns {
		d.batch.Columns[i] = batch.NewVector(columns[i].Type)
		c := &d.columns[i]
		*c = column{
			nullAt: 1 + (i+2)/8, nullBit: 1 << ((i + 2) % 8), vector: &d.batch.Columns[i],
			wire: rows.Fields[i], zeroDates: zeroDates, Column: &columns[i],
		}
		if !c.choose() {
			return nil, fmt.Errorf("column %s arrives as %s, and was %s when the run began", c.Source.Name, c.wire.Type, c.Source.Type)
		}
	}
	return d, nil
}

// firstRows is the size of the first batch, so that a tiny table does not pay for full vectors.
const firstRows = 64

// Next returns the next rows, or io.EOF. The batch lasts until the next call.
func (d *Decoder) Next() (*batch.Batch, error) {
	limit := batch.MaxRows
	if d.rows.Bytes == 0 {
		limit = firstRows
	}
	for i := range d.columns {
		c := &d.columns[i]
		c.vector.Resize(limit)
		c.vector.Bytes = c.vector.Bytes[:0]
		c.nulls, c.ints = c.vector.Nulls, c.vector.Ints
		clear(c.nulls)
	}
	n := 0
	for full := d.rows.Bytes + batch.MaxBytes; n < limit && d.rows.Bytes < full; n++ {
		p, err := d.rows.Next()
		if err == nil {
			err = d.decodeRow(p, n)
		}
		if err != nil {
			if n > 0 && errors.Is(err, io.EOF) {
				break
			}
			return nil, err
		}
	}
	for i := range d.columns {
		d.columns[i].vector.Resize(n)
	}
	d.batch.Rows = n
	return d.batch, nil
}

func (d *Decoder) decodeRow(packet []byte, row int) error {
	if len(packet) < d.bitmap {
		return errMalformed
	}
	columns, p := d.columns, packet[d.bitmap:]
	for i := range columns {
		c := &columns[i]
		if packet[c.nullAt]&c.nullBit != 0 {
			c.setNull(row)
			continue
		}
		if len(p) < c.size {
			return errMalformed
		}
		// Each case takes the usual value and continues, or leaves any other to decodeValue.
		switch c.op {
		case opInt32:
			c.ints[row], p = int64(int32(binary.LittleEndian.Uint32(p))), p[4:]
			continue
		case opInt64:
			c.ints[row], p = int64(binary.LittleEndian.Uint64(p)), p[8:]
			continue
		case opInteger:
			if len(p) >= 8 { // shifting away the bytes of later columns also extends the sign
				word := binary.LittleEndian.Uint64(p) << (c.unused & 63)
				n := int64(word) >> (c.unused & 63)
				if c.wire.Unsigned {
					n = int64(word >> (c.unused & 63))
				}
				if c.ints != nil && n >= c.low && n <= c.high && (n >= 0 || !c.wire.Unsigned) {
					c.ints[row], p = n, p[c.size:]
					continue
				}
			}
		case opDouble:
			c.vector.Floats[row], p = math.Float64frombits(binary.LittleEndian.Uint64(p)), p[8:]
			continue
		case opFloat:
			c.vector.Floats[row], p = float64(math.Float32frombits(binary.LittleEndian.Uint32(p))), p[4:]
			continue
		case opBytes:
			if end := 1 + int(p[0]); end <= 0xfb && end <= len(p) {
				v := c.vector
				v.Bytes = append(v.Bytes, p[1:end]...)
				v.Offsets[row+1], p = len(v.Bytes), p[end:]
				continue
			}
		case opDecimal:
			if end := 1 + int(p[0]); end <= len(p) {
				if n, ok := value.ParseNarrowDecimal(p[1:end], batch.MaxNarrowPrecision, c.scale); ok && n >= c.low && n <= c.high {
					c.ints[row], p = n, p[end:]
					continue
				}
			}
		case opDate:
			if len(p) >= 5 && p[0] == 4 {
				if days, ok := plainDate(p[1:5]); ok {
					c.ints[row], p = days, p[5:]
					continue
				}
			}
		case opDateTime:
			if len(p) >= 8 && p[0] == 7 {
				if days, ok := plainDate(p[1:5]); ok {
					seconds := days*86400 + int64(p[5])*3600 + int64(p[6])*60 + int64(p[7])
					c.ints[row], p = seconds*value.MicrosPerSecond, p[8:]
					continue
				}
			}
		case opSeconds:
			if seconds := int64(binary.LittleEndian.Uint64(p)); seconds != 0 {
				c.ints[row], p = seconds*value.MicrosPerSecond, p[8:]
				continue
			}
		default:
		}
		var err error
		if p, err = c.decodeValue(p, row); err != nil {
			return err
		}
	}
	if len(p) != 0 {
		return errMalformed
	}
	return nil
}

func (c *column) setNull(row int) {
	c.nulls[row] = true
	if v := c.vector; v.Class == batch.Bytes {
		v.Offsets[row+1] = len(v.Bytes)
	}
}

// plainDate reads a year, month and day if Hive and Spark hold that date unchanged. They know no
// year 0, and move the ten days that the Gregorian reform skipped.
func plainDate(p []byte) (days int64, ok bool) {
	year, month, day := int(binary.LittleEndian.Uint16(p)), int(p[2]), int(p[3])
	if !value.ValidDate(year, month, day) || year <= 1582 && (year == 0 || year == 1582 && month == 10 && day > 4 && day < 15) {
		return 0, false
	}
	return value.Days(year, month, day), true
}
