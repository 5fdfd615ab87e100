// Package reader turns part files, in any format, into batches.
package reader

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/codec"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/format/avro"
	"github.com/sqimport/sqimport/internal/format/json"
	"github.com/sqimport/sqimport/internal/format/opencsv"
	"github.com/sqimport/sqimport/internal/format/orc"
	"github.com/sqimport/sqimport/internal/format/parquet"
	"github.com/sqimport/sqimport/internal/format/text"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// Open returns a decoder of one file, which is also a format.Lenient. Closing it closes the file.
// It fills the wanted columns, or all if wanted is nil, and leaves the other vectors empty.
//
// Columns that have a Source are those that the writer was given: the values come back
// exactly, or there is an error. Others are a table's declared columns, and are read as Hive reads them.
func Open(fsys storage.FS, path string, columns []schema.Column, layout schema.Layout, wanted []bool) (format.Decoder, error) {
	return open(fsys, path, columns, layout, wanted, format.Lines{})
}

// Splittable reports whether OpenRange can read the file. It needs uncompressed lines that are one row each.
func Splittable(path string, columns []schema.Column, layout schema.Layout) bool {
	c, err := codec.OfFile(path)
	if err != nil || c != schema.Uncompressed || layout.SkipHeader > 1 || layout.SkipFooter > 0 || layout.Encoding != "" {
		return false
	}
	if d := layout.Dialect; layout.Format == schema.Text {
		spansLines := d.Enclose != "" || d.Escape != "" && (!d.EscapeCRLF || d.Line != "\n")
		return len(d.Line) == 1 && (!spansLines || !format.Imported(columns))
	}
	return layout.Format == schema.JSON || layout.Format == schema.OpenCSV
}

// OpenRange is Open for the rows of a Splittable file that start at byte from or later, and before byte to.
// Adjacent ranges, cut anywhere, give each row once.
func OpenRange(fsys storage.FS, path string, columns []schema.Column, layout schema.Layout, wanted []bool, from, to int64) (format.Decoder, error) {
	if !Splittable(path, columns, layout) || from < 0 || to <= from {
		return nil, fmt.Errorf("%s cannot be read from byte %d to byte %d", path, from, to)
	}
	if from == 0 {
		return open(fsys, path, columns, layout, wanted, format.Lines{Limit: to})
	}
	// The line that holds the byte before the range belongs to an earlier one.
	layout.SkipHeader = 1
	return open(fsys, path, columns, layout, wanted, format.Lines{Offset: from - 1, Limit: to})
}

func open(fsys storage.FS, path string, columns []schema.Column, layout schema.Layout, wanted []bool, lines format.Lines) (format.Decoder, error) {
	f, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	d := &file{path: path, closers: []io.Closer{f}}
	if d.decoder, err = d.newDecoder(f, columns, layout, wanted, &lines); err != nil {
		return nil, errors.Join(d.blame(err), d.Close())
	}
	d.closers = append(d.closers, d.decoder)
	return d, nil
}

// file is a decoder together with what it reads from.
type file struct {
	path    string
	decoder format.Decoder
	closers []io.Closer
}

func (d *file) newDecoder(f storage.File, columns []schema.Column, layout schema.Layout, wanted []bool, lines *format.Lines) (format.Decoder, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	size := info.Size()
	if size == 0 {
		return empty{}, nil
	}
	switch layout.Format {
	case schema.Parquet:
		return parquet.NewDecoder(f, size, columns, wanted)
	case schema.Avro:
		return avro.NewDecoder(f, size, columns, layout.AvroSchema, wanted)
	case schema.ORC:
		return orc.NewDecoder(f, size, columns, wanted)
	}
	c, err := codec.OfFile(d.path)
	if err != nil {
		return nil, err
	}
	var source io.Reader = f
	if lines.Offset > 0 {
		source = io.NewSectionReader(f, lines.Offset, size-lines.Offset)
	}
	stream, err := codec.NewReader(source, c)
	if err != nil {
		return nil, format.Damaged(err.Error())
	}
	d.closers = append(d.closers, stream)
	lines.R, lines.SkipFirst, lines.SkipLast = stream, layout.SkipHeader, layout.SkipFooter
	if layout.Encoding != "" {
		charset, err := format.Charset(layout.Encoding)
		if err != nil {
			return nil, err
		}
		lines.R = charset.NewDecoder().Reader(stream)
	}
	switch layout.Format {
	case schema.Text:
		return text.NewDecoder(lines, columns, layout.Dialect, wanted)
	case schema.JSON:
		return json.NewDecoder(lines, columns, layout, wanted), nil
	case schema.OpenCSV:
		return opencsv.NewDecoder(lines, layout.Dialect, wanted)
	}
	return nil, fmt.Errorf("cannot read files in the format %q", layout.Format)
}

func (d *file) Read(b *batch.Batch) error {
	err := d.decoder.Read(b)
	if err == nil || err == io.EOF { //nolint:errorlint // a wrapped io.EOF is a failure
		return err
	}
	return d.blame(err)
}

// Seek lets a decoder from Open pass over rows in which a column has none of the keys. It need not pass over any.
func Seek(d format.Decoder, column string, keys *batch.Vector) {
	if f, ok := d.(*file); ok {
		if p, ok := f.decoder.(*parquet.Decoder); ok {
			p.Seek(column, keys)
		}
	}
}

// PlainParquet is parquet.Plain for a path.
func PlainParquet(fsys storage.FS, path string, size int64, columns []schema.Column) bool {
	f, err := fsys.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // it is only read
	return parquet.Plain(f, size, columns)
}

// blame adds the file's name to an error that lacks it.
func (d *file) blame(err error) error {
	var named *fs.PathError
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = format.Damaged("it is cut short")
	case errors.As(err, &named):
		return err
	}
	return fmt.Errorf("%s: %w", d.path, err)
}

func (d *file) Malformed() int64 {
	if lenient, ok := d.decoder.(format.Lenient); ok {
		return lenient.Malformed()
	}
	return 0
}

func (d *file) Close() (err error) {
	for _, c := range slices.Backward(d.closers) {
		err = errors.Join(err, c.Close())
	}
	d.closers = nil
	return err
}

// empty decodes a file of no bytes, which Hive accepts in every format.
type empty struct{}

func (empty) Read(b *batch.Batch) error {
	b.Reset()
	return io.EOF
}

func (empty) Close() error { return nil }

// Checksum returns a file's size and CRC-32C, to compare with its format.Part.
func Checksum(fsys storage.FS, path string) (bytes int64, crc32c uint32, err error) {
	f, err := fsys.Open(path)
	if err != nil {
		return 0, 0, err
	}
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	bytes, err = io.Copy(sum, f)
	return bytes, sum.Sum32(), errors.Join(err, f.Close())
}
