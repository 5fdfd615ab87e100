package avro

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/codec"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

var codecNames = map[schema.Codec]string{
	schema.Uncompressed: "null", schema.Deflate: "deflate", schema.Snappy: "snappy", schema.Zstd: "zstandard", schema.Bzip2: "bzip2",
}

// The index of a union's branch, as it is encoded.
const nullBranch, valueBranch = 0, 2

// Encoder writes an Avro file.
type Encoder struct {
	out     *format.Output
	columns []schema.Column
	plans   []plan
	codec   schema.Codec
	sync    [syncBytes]byte

	block, compressed []byte
	rows              int64 // in block
	unreadable        error
}

// NewEncoder returns an encoder for a table whose codec Avro has.
func NewEncoder(w io.Writer, t *schema.Table) (*Encoder, error) {
	p, err := planTable(t)
	if err != nil {
		return nil, err
	}
	e := &Encoder{out: format.NewOutput(w), columns: t.Columns, plans: p.children, codec: t.Layout.Codec, block: format.Borrow(), compressed: format.Borrow()}
	switch e.codec {
	case "":
		e.codec = schema.Uncompressed
	case schema.Gzip:
		e.codec = schema.Deflate
	}
	_, _ = rand.Read(e.sync[:]) // documented never to fail
	// Without writer.proleptic Hive 4 takes old dates for Julian ones.
	metadata := []string{"avro.schema", string(p.json), "avro.codec", codecNames[e.codec], "writer.proleptic", "true", format.WriterZoneKey, "UTC"}
	header := binary.AppendVarint([]byte(magic), int64(len(metadata)/2))
	for _, s := range metadata {
		header = appendBytes(header, []byte(s))
	}
	e.out.Add(append(header, 0), e.sync[:])
	return e, nil
}

func appendBytes(dst, b []byte) []byte {
	return format.AppendShort(binary.AppendUvarint(dst, uint64(len(b))<<1), b)
}

// Write implements format.Encoder.
func (e *Encoder) Write(b *batch.Batch) (err error) {
	for i := 0; i < len(e.plans) && e.unreadable == nil; i++ {
		if holdsJulian(&b.Columns[i], e.plans[i].declared.Kind) {
			e.unreadable = fmt.Errorf("column %s holds a day before 1582-10-15, which Hive 2 and Spark move when it has an Avro logical type", e.columns[i].Name)
		}
	}
	for row := range b.Rows {
		block := e.block
		for i := range e.plans {
			if block, err = e.plans[i].append(block, &b.Columns[i], row); err != nil {
				return fmt.Errorf("column %s: %w", e.columns[i].Name, err)
			}
		}
		if e.block, e.rows = block, e.rows+1; len(block) >= format.FlushBytes {
			if err := e.endBlock(); err != nil {
				return err
			}
		}
	}
	return nil
}

func holdsJulian(v *batch.Vector, declared schema.Kind) bool {
	var first int64
	switch declared {
	case schema.Date:
		first = value.GregorianStart
	case schema.Timestamp:
		first = value.GregorianStart * value.MicrosPerDay
	default:
		return false
	}
	for i, n := range v.Ints {
		if n < first && !v.Nulls[i] {
			return true
		}
	}
	return false
}

// Unreadable says, in one clause, why Hive would misread a value that was written, or returns nil.
func (e *Encoder) Unreadable() error { return e.unreadable }

func (p *plan) append(dst []byte, v *batch.Vector, i int) (_ []byte, err error) {
	if v.Nulls[i] {
		if p.form == asNull {
			return dst, nil
		}
		return append(dst, nullBranch), nil
	}
	dst = append(dst, valueBranch)
	switch p.form {
	case asBoolean:
		return append(dst, byte(v.Ints[i])), nil
	case asLong:
		return binary.AppendVarint(dst, v.Ints[i]), nil
	case asFloat:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[i]))), nil
	case asDouble:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[i])), nil
	case asBytes:
		return appendBytes(dst, v.BytesAt(i)), nil
	case asDecimal:
		whole := v.DecimalAt(i).BigEndian()
		b := whole[:]
		for len(b) > 1 && b[0] == byte(int8(b[1])>>7) {
			b = b[1:]
		}
		return appendBytes(dst, b), nil
	case asSpelling:
		// No decimal or timestamp is too long for a length of one byte.
		at := len(dst)
		dst = format.Spell(append(dst, 0), v, i)
		dst[at] = byte(len(dst)-at-1) << 1
		return dst, nil
	case asDateMillis:
		return binary.AppendVarint(dst, v.Ints[i]*(value.MicrosPerDay/1000)), nil
	case asTimestampMillis:
		if v.Ints[i]%1000 != 0 {
			return nil, fmt.Errorf("%s is finer than the milliseconds of an Avro TIMESTAMP; store it as a STRING, or in Parquet", format.Spell(nil, v, i))
		}
		return binary.AppendVarint(dst, v.Ints[i]/1000), nil
	case asDurationMillis:
		micros, ok := value.ParseDuration(v.BytesAt(i))
		if !ok || micros%1000 != 0 {
			return nil, fmt.Errorf("%s is not a TIME in whole milliseconds", format.Excerpt(v.BytesAt(i)))
		}
		return binary.AppendVarint(dst, micros/1000), nil
	case asRecord:
		for c := 0; c < len(p.children) && err == nil; c++ {
			dst, err = p.children[c].append(dst, &v.Children[c], i)
		}
		return dst, err
	}
	from, to := v.Offsets[i], v.Offsets[i+1]
	if from < to {
		dst = binary.AppendVarint(dst, int64(to-from))
	}
	for j := from; j < to && err == nil; j++ {
		if keys := &v.Children[0]; p.form == asMap {
			if keys.Nulls[j] {
				return nil, errors.New("a map's key is NULL, which Avro cannot hold")
			}
			dst = appendBytes(dst, keys.BytesAt(j))
		}
		dst, err = p.children[0].append(dst, &v.Children[len(v.Children)-1], j)
	}
	return append(dst, 0), err
}

func (e *Encoder) endBlock() (err error) {
	if e.rows == 0 {
		return e.out.Err()
	}
	data := e.block
	if e.codec != schema.Uncompressed {
		if data, err = codec.Compress(e.compressed, e.block, e.codec); err != nil {
			return err
		}
		if e.codec == schema.Snappy {
			data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(e.block))
		}
		e.compressed = format.Empty(data)
	}
	e.out.Add(binary.AppendVarint(binary.AppendVarint(nil, e.rows), int64(len(data))), data, e.sync[:])
	e.block, e.rows = format.Empty(e.block), 0
	return e.out.Err()
}

// Close implements format.Encoder.
func (e *Encoder) Close() error {
	if err := e.endBlock(); err != nil {
		return err
	}
	format.Return(&e.block)
	format.Return(&e.compressed)
	return e.out.Close()
}
