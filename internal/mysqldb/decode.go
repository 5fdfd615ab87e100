package mysqldb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// op is how one column gets from the wire into its vector. The common ones have a loop in decodeUsual.
type op uint8

const (
	opInteger op = iota // any width and sign, checked against the column's range
	opBytes
	opDecimal
	opDate
	opDateTime
	opDouble
	opFloat
	opSeconds // a TIMESTAMP, selected as UNIX_TIMESTAMP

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
	block   block
	// anyNull is the union of the block's NULL bitmaps, each with its row's header.
	anyNull []byte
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
	nullAt  int
	size    int // the least bytes that a value takes
	scale   int
	vector  *batch.Vector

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
	d := &Decoder{rows: rows, columns: make([]column, len(columns)), anyNull: make([]byte, 1+(len(columns)+9)/8)}
	d.batch = &batch.Batch{Columns: make([]batch.Vector, len(columns))}
	for i := range columns {
		d.batch.Columns[i] = batch.NewVector(columns[i].Type)
		c := &d.columns[i]
		*c = column{
			nullAt: 1 + (i+2)/8, nullBit: uint8(i+2) % 8, vector: &d.batch.Columns[i],
			wire: rows.Fields[i], zeroDates: zeroDates, Column: &columns[i],
		}
		if !c.choose() {
			return nil, fmt.Errorf("column %s arrives as %s, and was %s when the run began", c.Source.Name, c.wire.Type, c.Source.Type)
		}
	}
	return d, nil
}

// Vectors are made no longer than they need be: not for a tiny table, which fits the first batch, nor for a wide one.
const firstRows, batchValues = 64, 64 << 10

// Next returns the next rows, or io.EOF. The batch lasts until the next call.
func (d *Decoder) Next() (*batch.Batch, error) {
	limit := min(batch.MaxRows, max(firstRows, batchValues/len(d.columns)))
	if d.rows.Bytes == 0 {
		limit = firstRows
	}
	for i := range d.columns {
		c := &d.columns[i]
		c.vector.Resize(limit)
		c.vector.Bytes = c.vector.Bytes[:0]
		clear(c.vector.Nulls)
	}
	n := 0
	for full := d.rows.Bytes + batch.MaxBytes; n < limit && d.rows.Bytes < full; n += d.block.rows {
		err := d.rows.nextBlock(&d.block, min(blockRows, limit-n), full-d.rows.Bytes)
		if err == nil {
			err = d.decodeBlock(n)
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

// everyRow is 0, 1, 2 and so on.
var everyRow = func() (rows [blockRows]uint8) {
	for i := range rows {
		rows[i] = uint8(i)
	}
	return rows
}()

// decodeBlock decodes d.block into the batch, from its row first on.
func (d *Decoder) decodeBlock(first int) error {
	b := &d.block
	clear(d.anyNull)
	for i, start := range b.start[:b.rows] {
		if b.at[i] = start + len(d.anyNull); b.at[i] > b.end[i] {
			return errMalformed
		}
		for j, bits := range b.data[start:][:len(d.anyNull)] {
			d.anyNull[j] |= bits
		}
	}
	for i := range d.columns {
		c := &d.columns[i]
		if d.anyNull[c.nullAt]>>c.nullBit&1 == 0 {
			if err := c.decodeRows(b, everyRow[:b.rows], first); err != nil {
				return err
			}
		} else if err := c.decodeAmongNulls(b, first); err != nil {
			return err
		}
	}
	if !slices.Equal(b.at[:b.rows], b.end[:b.rows]) {
		return errMalformed
	}
	return nil
}

// decodeAmongNulls first sorts the rows by whether c is NULL, without a branch, which would be mispredicted.
func (c *column) decodeAmongNulls(b *block, first int) error {
	var present, absent [256]uint8
	var values, nulls uint8
	for i, start := range b.start[:b.rows] {
		null := b.data[start+c.nullAt] >> c.nullBit & 1
		present[values], absent[nulls] = uint8(i), uint8(i)
		values, nulls = values+1-null, nulls+null
	}
	err := c.decodeRows(b, present[:values], first)
	for _, i := range absent[:nulls] {
		v, row := c.vector, first+int(i)
		if v.Nulls[row] = true; v.Class == batch.Bytes {
			v.Offsets[row+1] = v.Offsets[row]
		}
	}
	return err
}

// decodeRows decodes c's value in the given rows of b, where it is not NULL.
func (c *column) decodeRows(b *block, rows []uint8, first int) error {
	for {
		if rows = rows[c.decodeUsual(b, rows, first):]; len(rows) == 0 {
			return nil
		}
		i := rows[0]
		if b.end[i]-b.at[i] < c.size {
			return errMalformed
		}
		rest, err := c.decodeValue(b.data[b.at[i]:b.end[i]], first+int(i))
		if err != nil {
			return err
		}
		b.at[i], rows = b.end[i]-len(rest), rows[1:]
	}
}

// plainDate reads a year, month and day if Hive and Spark hold that date unchanged. They know no
// year 0, and move the ten days that the Gregorian reform skipped.
func plainDate(p [4]byte) (days int64, ok bool) {
	year, month, day := int(binary.LittleEndian.Uint16(p[:])), int(p[2]), int(p[3])
	if !value.ValidDate(year, month, day) || year <= 1582 && (year == 0 || year == 1582 && month == 10 && day > 4 && day < 15) {
		return 0, false
	}
	return value.Days(year, month, day), true
}
