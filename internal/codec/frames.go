package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/sqimport/sqimport/schema"
)

// Hadoop frames Snappy and LZ4 in its own way. A frame is its uncompressed length and
// then one or more blocks, each after its compressed length. Lengths are 32 bits, big-endian.
const (
	// frameBytes leaves room for growth in the 256 KiB buffer that Hadoop reads a block into.
	frameBytes = 128 << 10
	// maxFrameBlock is far above any buffer size that Hadoop is given.
	maxFrameBlock = 64 << 20
)

type frameWriter struct {
	codec        schema.Codec
	w            io.Writer
	plain, frame []byte
}

func (f *frameWriter) Reset(w io.Writer) { f.w, f.plain = w, f.plain[:0] }

func (f *frameWriter) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		n := min(len(p)-done, frameBytes-len(f.plain))
		f.plain, done = append(f.plain, p[done:done+n]...), done+n
		if len(f.plain) == frameBytes {
			if err := f.flush(); err != nil {
				return done, err
			}
		}
	}
	return len(p), nil
}

func (f *frameWriter) Close() error { return f.flush() }

func (f *frameWriter) flush() (err error) {
	if len(f.plain) == 0 {
		return nil
	}
	f.frame = binary.BigEndian.AppendUint64(f.frame[:0], uint64(len(f.plain))<<32)
	if f.frame, err = Compress(f.frame, f.plain, f.codec); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(f.frame[4:], uint32(len(f.frame)-8))
	f.plain = f.plain[:0]
	_, err = f.w.Write(f.frame)
	return err
}

type frameReader struct {
	codec         schema.Codec
	r             io.Reader
	owed          int // bytes that the frame's remaining blocks hold
	block         bytes.Buffer
	plain, unread []byte
}

func (f *frameReader) Read(p []byte) (n int, err error) {
	for len(f.unread) == 0 {
		if f.owed == 0 {
			f.owed, err = f.length()
		} else if err = f.nextBlock(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

func (f *frameReader) length() (int, error) {
	var b [4]byte
	_, err := io.ReadFull(f.r, b[:])
	return int(binary.BigEndian.Uint32(b[:])), err
}

func (f *frameReader) nextBlock() error {
	size, err := f.length()
	if err != nil {
		return err
	}
	if size > maxFrameBlock {
		return errors.New("the file is damaged, or lacks Hadoop's " + string(f.codec) + " framing")
	}
	f.block.Reset()
	if _, err := io.CopyN(&f.block, f.r, int64(size)); err != nil {
		return err
	}
	if f.plain, err = Decompress(f.plain, f.block.Bytes(), f.codec, min(f.owed, maxFrameBlock)); err != nil {
		return err
	}
	f.unread, f.owed = f.plain, f.owed-len(f.plain)
	return nil
}
