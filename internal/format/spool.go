package format

import (
	"io"
	"sync"
)

const spoolBlockBytes = 256 << 10

var spoolBlocks = sync.Pool{New: func() any { return new([spoolBlockBytes]byte) }}

// Spool holds the finished pieces of all columns until their row group or stripe ends.
// Its blocks never grow and pass from file to file, so it leaves no garbage.
type Spool struct {
	blocks []*[spoolBlockBytes]byte
	size   int
}

// Keep copies p, and appends the pieces of the copy to pieces. They last until Reset.
func (s *Spool) Keep(pieces [][]byte, p []byte) [][]byte {
	for len(p) > 0 {
		at := s.size % spoolBlockBytes
		if at == 0 {
			s.blocks = append(s.blocks, spoolBlocks.Get().(*[spoolBlockBytes]byte))
		}
		free := s.blocks[len(s.blocks)-1][at:]
		n := copy(free, p)
		pieces, p, s.size = append(pieces, free[:n]), p[n:], s.size+n
	}
	return pieces
}

// Len returns how many bytes s holds.
func (s *Spool) Len() int { return s.size }

// Reset empties s.
func (s *Spool) Reset() {
	for _, block := range s.blocks {
		spoolBlocks.Put(block)
	}
	*s = Spool{}
}

// Output joins small pieces into large writes, and keeps the offset and the first error.
type Output struct {
	w      io.Writer
	buf    []byte
	offset int64
	err    error
}

// NewOutput returns an Output at offset 0.
func NewOutput(w io.Writer) *Output { return &Output{w: w, buf: Borrow()} }

// Add writes the pieces, now or later.
func (o *Output) Add(pieces ...[]byte) {
	for _, p := range pieces {
		o.offset += int64(len(p))
		if len(p) >= FlushBytes {
			o.flush()
			o.write(p)
		} else if o.buf = append(o.buf, p...); len(o.buf) >= FlushBytes {
			o.flush()
		}
	}
}

func (o *Output) flush() {
	o.write(o.buf)
	o.buf = o.buf[:0]
}

func (o *Output) write(p []byte) {
	if o.err == nil && len(p) > 0 {
		_, o.err = o.w.Write(p)
	}
}

// Offset returns how many bytes have been added.
func (o *Output) Offset() int64 { return o.offset }

// Err returns the first error from writing.
func (o *Output) Err() error { return o.err }

// Close writes what is left. It does not close the underlying writer.
func (o *Output) Close() error {
	o.flush()
	Return(&o.buf)
	return o.err
}
