package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/codec"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// Decoder reads an Avro file.
type Decoder struct {
	r          *bufio.Reader
	size       int64
	root       *node
	projection *format.Projection
	clock      format.Clock
	codec      schema.Codec
	sync       [syncBytes]byte

	stored, plain []byte
	block         input
	rows          int64 // left in block
	vectors       []*batch.Vector
}

// NewDecoder returns a decoder of the wanted columns, or of all if wanted is nil. The table's schema may be empty.
func NewDecoder(r io.Reader, size int64, columns []schema.Column, tableSchema string, wanted []bool) (*Decoder, error) {
	d := &Decoder{r: bufio.NewReader(r), size: size, stored: format.Borrow(), plain: format.Borrow()}
	metadata, err := d.readHeader()
	if err != nil {
		return nil, err
	}
	for c, name := range codecNames {
		if name == metadata["avro.codec"] {
			d.codec = c
		}
	}
	if d.codec == "" {
		return nil, fmt.Errorf("the Avro codec %q is not supported", metadata["avro.codec"])
	}
	if d.root, err = parseSchema([]byte(metadata["avro.schema"])); err != nil {
		return nil, err
	}
	if tableSchema != "" {
		table, err := parseSchema([]byte(tableSchema))
		if err == nil {
			d.root, err = d.root.resolve(table)
		}
		if err != nil {
			return nil, err
		}
	}
	d.root.adapt(columns)
	if d.projection, err = format.NewProjection(d.root.typ.Fields, columns, wanted); err != nil {
		return nil, err
	}
	if !format.Imported(columns) {
		d.clock = format.JavaClock(metadata, "3.0", "legacyDateTime", metadata["writer.proleptic"] != "true") // Hive's rule for any writer
		if d.clock.Zone, err = format.WriterZone(metadata[format.WriterZoneKey]); err != nil {
			return nil, err
		}
	}
	for i, field := range d.root.children {
		if field.mixed && d.projection.Uses(i) {
			return nil, fmt.Errorf("column %s: %w", d.root.typ.Fields[i].Name, errMixed)
		}
	}
	d.vectors = make([]*batch.Vector, len(d.root.children))
	return d, nil
}

// correct applies the file's clock to the values of n in v.
func (d *Decoder) correct(n *node, v *batch.Vector) {
	for i, child := range n.children {
		switch {
		case child.form == asNull:
		case n.form == asUnion:
			d.correct(child, v)
		case n.form == asRecord:
			d.correct(child, &v.Children[i])
		default:
			d.correct(child, &v.Children[len(v.Children)-1])
		}
	}
	if len(n.children) == 0 && !n.local && n.form != asDefault {
		d.clock.Correct(v)
	}
}

// Conforms returns an error unless each field of a file has the name and type that t's own files
// give it. A Decoder converts between them, and Hive does not.
func Conforms(r io.Reader, size int64, t *schema.Table) error {
	metadata, err := (&Decoder{r: bufio.NewReader(r), size: size}).readHeader()
	if err != nil {
		return err
	}
	root, err := parseSchema([]byte(metadata["avro.schema"]))
	if err != nil {
		return err
	}
	p, err := planTable(t)
	if err != nil {
		return err
	}
	for _, field := range root.typ.Fields {
		at := slices.IndexFunc(p.declared.Fields, func(c schema.Column) bool { return c.Name == field.Name })
		if at < 0 {
			return fmt.Errorf("new files would lack its field %s", field.Name)
		}
		if own := p.declared.Fields[at].Type; !own.Equal(field.Type) {
			return fmt.Errorf("its field %s is %s, and would be %s in new files", field.Name, field.Type.DDL(), own.DDL())
		}
	}
	return nil
}

func (d *Decoder) readHeader() (map[string]string, error) {
	if start, err := d.r.Peek(len(magic)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if string(start) != magic {
		return nil, errors.New("this is not an Avro file")
	}
	_, err := d.r.Discard(len(magic))
	metadata := map[string]string{"avro.codec": "null"}
	for count := int64(1); count != 0 && err == nil; {
		if count, err = binary.ReadVarint(d.r); count < 0 && err == nil {
			_, err = binary.ReadVarint(d.r) // the size of what follows
		}
		for i := max(count, -count); i > 0 && err == nil; i-- {
			if err = d.readSized(); err == nil {
				key := string(d.stored)
				err = d.readSized()
				metadata[key] = string(d.stored)
			}
		}
	}
	if err == nil {
		_, err = io.ReadFull(d.r, d.sync[:])
	}
	return metadata, err
}

// readSized reads a length, and so many bytes into d.stored.
func (d *Decoder) readSized() error {
	n, err := binary.ReadVarint(d.r)
	if err != nil {
		return err
	}
	if n < 0 || n > d.size {
		return format.Damaged("a length goes past its end")
	}
	d.stored = slices.Grow(d.stored[:0], int(n))[:n]
	_, err = io.ReadFull(d.r, d.stored)
	return err
}

func (d *Decoder) nextBlock() (err error) {
	if len(d.block.rest) > 0 {
		return format.Damaged("a block is longer than its rows")
	}
	if d.rows, err = binary.ReadVarint(d.r); err != nil {
		return err
	}
	var sync [syncBytes]byte
	if err = d.readSized(); err == nil {
		_, err = io.ReadFull(d.r, sync[:])
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	if sync != d.sync {
		return format.Damaged("a block does not end in the sync marker")
	}
	data, checksum := d.stored, []byte(nil)
	if d.codec == schema.Snappy {
		data, checksum = data[:max(0, len(data)-4)], data[max(0, len(data)-4):]
	}
	if d.codec != schema.Uncompressed {
		if d.plain, err = codec.Decompress(d.plain, data, d.codec, format.MaxValueBytes); err != nil {
			return err
		}
		data = d.plain
	}
	if d.codec == schema.Snappy && !bytes.Equal(checksum, binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data))) {
		return format.Damaged("a block fails its checksum")
	}
	d.block = input{rest: data, items: int64(len(data)) + maxWeightlessItems}
	d.block.spend(d.rows)
	return d.block.err
}

// Read implements format.Decoder.
func (d *Decoder) Read(b *batch.Batch) error {
	d.projection.Start(b)
	for d.rows == 0 {
		if err := d.nextBlock(); err != nil {
			return err
		}
	}
	for i := range d.vectors {
		if d.projection.Uses(i) {
			d.vectors[i] = d.projection.Vector(b, i)
		}
	}
	in, rows := &d.block, 0
	for start := len(in.rest); d.rows > 0 && rows < batch.MaxRows && start-len(in.rest) < batch.MaxBytes; d.rows, rows = d.rows-1, rows+1 {
		for i, field := range d.root.children {
			if v := d.vectors[i]; v != nil {
				in.read(field, v)
			} else {
				in.skip(field)
			}
			if in.err != nil {
				return fmt.Errorf("column %s: %w", d.root.typ.Fields[i].Name, in.err)
			}
		}
	}
	for i, field := range d.root.children {
		if v := d.vectors[i]; v != nil {
			d.correct(field, v)
		}
	}
	return d.projection.Finish(b, rows)
}

// Close implements format.Decoder.
func (d *Decoder) Close() error {
	d.block, d.rows = input{}, 0
	format.Return(&d.stored)
	format.Return(&d.plain)
	return nil
}

// Malformed implements format.Lenient.
func (d *Decoder) Malformed() int64 { return d.projection.Lost }
