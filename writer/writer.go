// Package writer turns batches into part files, in any format, and says how a table of such files is declared.
package writer

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/text/transform"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/codec"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/format/text"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// File is a part file being written. Only Bytes may be called from another goroutine.
type File struct {
	fsys    storage.FS
	path    string
	sink    sink
	stream  io.WriteCloser // compresses into sink, for the formats that are compressed as a whole
	encoder format.Encoder
	rows    int64
	err     error // the first failure, after which the file is useless
	closed  bool
}

// sink counts and checksums the bytes on their way to the file.
type sink struct {
	file  io.WriteCloser
	bytes atomic.Int64
	crc   uint32
}

func (s *sink) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.bytes.Add(int64(n))
	s.crc = format.Checksum(s.crc, p[:n])
	return n, err
}

// recoded writes text in another character set than UTF-8.
type recoded struct {
	text    *transform.Writer
	stream  io.Closer
	charset string
}

func (r recoded) Write(p []byte) (int, error) {
	n, err := r.text.Write(p)
	if err != nil {
		err = fmt.Errorf("cannot write the rows in %s: %w", r.charset, err)
	}
	return n, err
}

func (r recoded) Close() error { return errors.Join(r.text.Close(), r.stream.Close()) }

// Create starts a file in dir. Its name is stem and the extension that the table's layout calls for.
func Create(fsys storage.FS, dir, stem string, table *schema.Table) (*File, error) {
	if err := errors.Join(Check(table.Layout), checkColumns(table.Columns), checkTypes(table)); err != nil {
		return nil, err
	}
	kind := formats[table.Layout.Format]
	extension, whole := kind.extension, schema.Uncompressed
	if extension == "" {
		extension, whole = codec.Extension(table.Layout.Codec), table.Layout.Codec
	}
	f := &File{fsys: fsys, path: storage.Join(dir, stem+extension)}
	var err error
	if f.sink.file, err = fsys.Create(f.path); err != nil {
		return nil, err
	}
	f.stream = codec.NewWriter(&f.sink, whole)
	if name := table.Layout.Encoding; name != "" {
		charset, err := format.Charset(name)
		if err != nil {
			f.Abort()
			return nil, err
		}
		f.stream = recoded{transform.NewWriter(f.stream, charset.NewEncoder()), f.stream, name}
	}
	if f.encoder, err = kind.newEncoder(f.stream, table); err != nil {
		f.Abort()
		return nil, err
	}
	return f, nil
}

// Write adds the batch's rows and keeps no reference to it. After an error, call Abort.
func (f *File) Write(b *batch.Batch) error {
	if f.err == nil && b.Rows > 0 {
		f.rows += int64(b.Rows)
		f.err = f.encoder.Write(b)
	}
	return f.err
}

// Close completes the file, without syncing it. If it fails, or a Write did, the file is removed.
func (f *File) Close() (format.Part, error) {
	if f.err == nil {
		f.err = f.encoder.Close()
	}
	if f.err == nil {
		f.err = f.stream.Close()
	}
	if f.err == nil {
		f.err, f.sink.file = f.sink.file.Close(), nil
	}
	if err := f.err; err != nil {
		f.Abort()
		return format.Part{}, err
	}
	f.closed, f.err = true, fmt.Errorf("%s is already closed", f.path)
	return format.Part{Name: filepath.Base(f.path), Rows: f.rows, Bytes: f.Bytes(), CRC32C: f.sink.crc}, nil
}

// Abort closes and removes the file. It does nothing after Close, so it can be deferred.
func (f *File) Abort() {
	if f.closed {
		return
	}
	// The caller is already reporting a failure, and whatever stays behind goes with the staging directory.
	if f.sink.file != nil {
		_ = f.sink.file.Close()
	}
	_ = f.fsys.RemoveAll(f.path)
	if f.closed = true; f.err == nil {
		f.err = fmt.Errorf("%s was abandoned", f.path)
	}
}

// Bytes returns how many bytes have reached the file. Those of a row group or stripe arrive when it ends.
func (f *File) Bytes() int64 { return f.sink.bytes.Load() }

// Escaped returns how many values text escaping has changed.
func (f *File) Escaped() int64 {
	if e, ok := f.encoder.(*text.Encoder); ok {
		return e.Escaped()
	}
	return 0
}

// Unreadable says, in one clause, why Hive would misread a value that was written
// although Declare succeeded, or returns nil.
func (f *File) Unreadable() error {
	if e, ok := f.encoder.(interface{ Unreadable() error }); ok {
		return e.Unreadable()
	}
	return nil
}
