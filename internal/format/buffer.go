package format

import "sync"

// FlushBytes is how much an encoder of rows gathers before it writes.
const FlushBytes = 256 << 10

// maxPooledBytes keeps a buffer that one huge value stretched from outliving its file.
const maxPooledBytes = 4 << 20

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Borrow returns an empty buffer, with the memory of an earlier file's if there is one.
func Borrow() []byte { return (*buffers.Get().(*[]byte))[:0] }

// Return gives up a buffer for later files.
func Return(buf *[]byte) {
	if b := *buf; cap(b) > 0 && cap(b) <= maxPooledBytes {
		buffers.Put(&b)
	}
	*buf = nil
}

// AppendShort is append, made quick for short values of varying length by moving a fixed
// number of bytes where both slices have the capacity. It may overwrite dst's spare capacity.
func AppendShort(dst, src []byte) []byte {
	const width = 16
	if n := len(dst); len(src) <= width && cap(src) >= width && cap(dst)-n >= width {
		*(*[width]byte)(dst[n : n+width]) = [width]byte(src[:width])
		return dst[:n+len(src)]
	}
	return append(dst, src...)
}

// Empty returns buf with no length, or nil if one huge value stretched it.
func Empty(buf []byte) []byte {
	if cap(buf) > maxPooledBytes {
		return nil
	}
	return buf[:0]
}
