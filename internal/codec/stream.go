package codec

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"sync"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/sqimport/sqimport/schema"
)

// rawDeflate is Deflate without the zlib header and checksum that Hadoop's files have.
const rawDeflate schema.Codec = "raw deflate"

// maxZstdWindow is the most that the reference decoder accepts by default.
const maxZstdWindow = 128 << 20

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// A compressor's tables take longer to make than a small file does to write.
// The constructors fail only on invalid options.
var compressors = map[schema.Codec]*sync.Pool{
	schema.Gzip:    {New: func() any { return gzip.NewWriter(nil) }},
	schema.Deflate: {New: func() any { return zlib.NewWriter(nil) }},
	schema.Snappy:  {New: func() any { return &frameWriter{codec: schema.Snappy} }},
	schema.LZ4:     {New: func() any { return &frameWriter{codec: schema.LZ4} }},
	rawDeflate: {New: func() any {
		w, _ := flate.NewWriter(nil, flate.DefaultCompression)
		return w
	}},
	schema.Bzip2: {New: func() any {
		w, _ := bzip2writer.NewWriter(nil, nil)
		return bzip2Compressor{w}
	}},
	schema.Zstd: {New: func() any {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		return w
	}},
}

type bzip2Compressor struct{ *bzip2writer.Writer }

// Reset drops an error that is always nil.
func (c bzip2Compressor) Reset(w io.Writer) { _ = c.Writer.Reset(w) }

// NewWriter returns a writer that compresses into w. Close it once; that does not close w.
func NewWriter(w io.Writer, c schema.Codec) io.WriteCloser {
	pool := compressors[c]
	if pool == nil {
		return plainWriter{w}
	}
	z := pool.Get().(compressor)
	// The deflate family writes a few hundred bytes at a time.
	buffered := bufio.NewWriterSize(w, 32<<10)
	z.Reset(buffered)
	return &pooledWriter{z, buffered, pool}
}

type plainWriter struct{ io.Writer }

func (plainWriter) Close() error { return nil }

type pooledWriter struct {
	compressor
	buffered *bufio.Writer
	pool     *sync.Pool
}

func (w *pooledWriter) Close() error {
	if err := w.compressor.Close(); err != nil {
		return err
	}
	err := w.buffered.Flush()
	w.pool.Put(w.compressor)
	w.compressor = nil
	return err
}

// NewReader returns a reader of what r holds compressed. Closing it does not close r.
// An input of no bytes is empty under every codec.
func NewReader(r io.Reader, c schema.Codec) (io.ReadCloser, error) {
	if compressors[c] == nil {
		return io.NopCloser(r), nil
	}
	buffered := bufio.NewReaderSize(r, 32<<10)
	if _, err := buffered.Peek(1); errors.Is(err, io.EOF) {
		return io.NopCloser(buffered), nil
	}
	switch c {
	case schema.Gzip:
		return gzip.NewReader(buffered)
	case schema.Deflate:
		z, err := zlib.NewReader(buffered)
		return zlibStreams{z, buffered}, err
	case schema.Bzip2:
		return io.NopCloser(bzip2.NewReader(buffered)), nil
	case schema.Zstd:
		z, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return z.IOReadCloser(), nil
	}
	return io.NopCloser(&frameReader{r: buffered, codec: c}), nil
}

// zlibStreams reads one stream after another, as Hadoop does. Appending to a file makes those.
type zlibStreams struct {
	io.ReadCloser
	rest *bufio.Reader
}

func (z zlibStreams) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if n, err = z.ReadCloser.Read(p); errors.Is(err, io.EOF) {
			if _, err = z.rest.Peek(1); err == nil {
				err = z.ReadCloser.(zlib.Resetter).Reset(z.rest, nil)
			}
		}
	}
	return n, err
}
