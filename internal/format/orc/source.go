package orc

import (
	"io"
	"slices"

	"github.com/sqimport/sqimport/internal/codec"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

var errShort = format.Damaged("a stream does not hold what its stripe says")

// file is what the streams of one file share. After the first failure they give zeros, and err says why.
type file struct {
	r         io.ReaderAt
	size      int64
	codec     schema.Codec
	chunkSize int
	stored    []byte
	err       error
}

func (f *file) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// source reads one stream, a chunk at a time.
type source struct {
	*file
	at, end              int64 // of the chunks still to be read
	chunk, unread, spare []byte
}

func (s *source) open(f *file, offset, length int64) {
	if s.file, s.at, s.end, s.unread = f, offset, offset+length, nil; offset < 0 || s.end > f.size {
		s.fail(format.Damaged("a stream lies outside it"))
	}
}

// more reports whether the stream has another byte, and loads its chunk.
func (s *source) more() bool {
	for len(s.unread) == 0 && s.at < s.end && s.err == nil {
		size, compressed := min(s.end-s.at, format.FlushBytes), false
		if s.codec != schema.Uncompressed {
			if s.stored = s.readAt(s.stored, 3); s.err != nil {
				break
			}
			header := int64(s.stored[0]) | int64(s.stored[1])<<8 | int64(s.stored[2])<<16
			size, compressed = header>>1, header&1 == 0
		}
		if !compressed {
			s.chunk = s.readAt(s.chunk, size)
		} else if s.stored = s.readAt(s.stored, size); s.err == nil {
			s.chunk, s.err = codec.Decompress(s.chunk, s.stored, s.codec, s.chunkSize)
		}
		s.unread = s.chunk
	}
	return len(s.unread) > 0 && s.err == nil
}

func (s *source) readAt(buf []byte, n int64) []byte {
	if n > s.end-s.at {
		s.fail(errShort)
		return nil
	}
	buf = slices.Grow(buf[:0], int(n))[:n]
	if _, err := s.r.ReadAt(buf, s.at); err != nil {
		s.fail(err)
	}
	s.at += n
	return buf
}

func (s *source) byte() byte {
	if len(s.unread) == 0 && !s.more() {
		s.fail(errShort)
		return 0
	}
	b := s.unread[0]
	s.unread = s.unread[1:]
	return b
}

func (s *source) varint() (n value.Int128) {
	for shift := 0; shift < 128; shift += 7 {
		b := s.byte()
		if n.Lo |= uint64(b&0x7f) << shift; shift >= 64 {
			n.Hi |= int64(b&0x7f) << (shift - 64)
		} else if shift == 63 {
			n.Hi |= int64(b&0x7f) >> 1
		}
		if b < 0x80 {
			return n
		}
	}
	s.fail(errShort)
	return n
}

// append appends the next n bytes, or fewer on failure.
func (s *source) append(dst []byte, n int) []byte {
	for n > 0 && s.more() {
		some := min(n, len(s.unread))
		dst, s.unread, n = append(dst, s.unread[:some]...), s.unread[some:], n-some
	}
	if n != 0 {
		s.fail(errShort)
	}
	return dst
}

// padded returns the next n bytes, a small number, and eight arbitrary ones. They last until the next call.
func (s *source) padded(n int) []byte {
	if b := s.unread; len(b) >= n+8 {
		s.unread = b[n:]
		return b
	}
	s.spare = s.append(slices.Grow(s.spare[:0], n+8), n)
	return s.spare[:n+8]
}

// message reads and parses a whole stream.
func (f *file) message(offset, length int64) (message, error) {
	const maxMetadataBytes = 256 << 20
	var s source
	var content []byte
	for s.open(f, offset, length); s.more(); {
		if content = s.append(content, len(s.unread)); len(content) > maxMetadataBytes {
			return nil, format.Damaged("its metadata is larger than 256 MiB")
		}
	}
	if f.err != nil {
		return nil, f.err
	}
	return parse(content)
}
