package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/sqimport/sqimport/internal/batch"
)

// ByteOrderMark is what Hadoop's line reader drops from the start of a file.
const ByteOrderMark = "\ufeff"

// MaxValueBytes bounds one line, block or value of a file. MySQL's largest row is half of it.
const MaxValueBytes = math.MaxInt32

// Lines cuts a stream into lines. Set its exported fields before the first Next.
type Lines struct {
	R io.Reader
	// Delimiter alone ends a line. If it is empty, lines are Hadoop's: they
	// end at LF, CR or both, and a byte order mark at the start of the file is dropped.
	Delimiter []byte
	// Offset is where in its file R starts. If Limit is not 0, no line that starts there or later is read.
	Offset, Limit int64
	// SkipFirst and SkipLast are how many lines to pass over at the two ends.
	SkipFirst, SkipLast int

	buf     []byte
	pos     int // of the next line in buf, whose own position in the file is Offset
	nextCR  int // no CR lies between pos and here
	atEnd   bool
	number  int64
	partial bool // R starts inside the file, so line numbers are unknown
	start   int64
	held    [][]byte
}

// Next returns a line without its end, or io.EOF. The line lasts until the next call.
func (l *Lines) Next() ([]byte, error) {
	for ; l.SkipFirst > 0; l.SkipFirst-- {
		if _, err := l.next(); err != nil {
			return nil, err
		}
	}
	if l.SkipLast == 0 {
		return l.next()
	}
	for len(l.held) <= l.SkipLast {
		line, err := l.next()
		if err != nil {
			return nil, err
		}
		l.held = append(l.held, bytes.Clone(line))
	}
	line := l.held[0]
	l.held = l.held[1:]
	return line, nil
}

// Ahead returns text that starts with the next line, for a reader that finds the line feeds itself and then
// calls Advance. It may end inside a line, and is empty if only Next can tell where lines are.
func (l *Lines) Ahead() ([]byte, error) {
	if l.number == 0 || l.SkipFirst > 0 || l.SkipLast > 0 || len(l.Delimiter) > 0 && string(l.Delimiter) != "\n" {
		return nil, nil
	}
	if len(l.buf)-l.pos < FlushBytes/16 && !l.atEnd {
		if err := l.fill(); err != nil {
			return nil, err
		}
	}
	if l.Limit > 0 {
		return l.buf[l.pos:max(int64(l.pos), min(int64(len(l.buf)), l.Limit-l.Offset))], nil
	}
	return l.buf[l.pos:], nil
}

// Advance passes over whole lines of what Ahead returned.
func (l *Lines) Advance(size, lines int) { l.pos, l.number = l.pos+size, l.number+int64(lines) }

// Where names the latest line, for a message.
func (l *Lines) Where() string {
	if l.partial {
		return fmt.Sprintf("line at byte %d", l.start)
	}
	return fmt.Sprintf("line %d", l.number-int64(len(l.held)))
}

func (l *Lines) next() ([]byte, error) {
	if l.start = l.Offset + int64(l.pos); l.Limit > 0 && l.start >= l.Limit {
		return nil, io.EOF
	}
	if l.number++; l.number == 1 {
		l.partial, l.buf = l.start > 0, Borrow()
	}
	for searched := 0; ; {
		end, width := l.findEnd(l.pos + searched)
		if end < 0 && l.atEnd {
			if end, width = len(l.buf), 0; l.pos == end {
				return nil, io.EOF
			}
		}
		if end >= 0 {
			line := l.buf[l.pos:end]
			if l.pos = end + width; l.start == 0 && len(l.Delimiter) == 0 {
				line = bytes.TrimPrefix(line, []byte(ByteOrderMark))
			}
			return line, nil
		}
		searched = max(0, len(l.buf)-l.pos-max(len(l.Delimiter), 1))
		if err := l.fill(); err != nil {
			return nil, err
		}
	}
}

// findEnd returns the position and length of the first line end at or after from, or -1 if it cannot tell yet.
func (l *Lines) findEnd(from int) (at, width int) {
	if len(l.Delimiter) > 0 {
		if at = bytes.Index(l.buf[from:], l.Delimiter); at < 0 {
			return -1, 0
		}
		return from + at, len(l.Delimiter)
	}
	if l.nextCR <= from {
		if l.nextCR = from + bytes.IndexByte(l.buf[from:], '\r'); l.nextCR < from {
			l.nextCR = len(l.buf)
		}
	}
	switch at = bytes.IndexByte(l.buf[from:l.nextCR], '\n'); {
	case at >= 0:
		return from + at, 1
	case l.nextCR+1 < len(l.buf) && l.buf[l.nextCR+1] == '\n':
		return l.nextCR, 2
	case l.nextCR+1 < len(l.buf) || l.nextCR < len(l.buf) && l.atEnd:
		return l.nextCR, 1
	}
	return -1, 0
}

func (l *Lines) fill() error {
	if l.pos > 0 {
		l.buf = l.buf[:copy(l.buf, l.buf[l.pos:])]
	}
	l.Offset, l.pos, l.nextCR = l.Offset+int64(l.pos), 0, 0
	if len(l.buf) > MaxValueBytes-FlushBytes {
		return fmt.Errorf("%s is longer than 2 GiB", l.Where())
	}
	if cap(l.buf)-len(l.buf) < FlushBytes/2 {
		l.buf = slices.Grow(l.buf, max(FlushBytes, len(l.buf)))
	}
	n, err := l.R.Read(l.buf[len(l.buf):cap(l.buf)])
	if l.buf, l.atEnd = l.buf[:len(l.buf)+n], errors.Is(err, io.EOF); l.atEnd {
		return nil
	}
	return err
}

// Close frees l's memory. It does not close R.
func (l *Lines) Close() error {
	Return(&l.buf)
	l.pos, l.nextCR, l.atEnd = 0, 0, true
	return nil
}

// ReadRows resets b and calls add for each line until b is full. It returns io.EOF if there was no line.
func (l *Lines) ReadRows(b *batch.Batch, add func(line []byte) error) error {
	b.Reset()
	for size := 0; b.Rows < batch.MaxRows && size < batch.MaxBytes; b.Rows++ {
		line, err := l.Next()
		if errors.Is(err, io.EOF) && b.Rows > 0 {
			break
		} else if err != nil {
			return err
		}
		start := l.start
		if err := add(line); err != nil {
			return fmt.Errorf("%s: %w", l.Where(), err)
		}
		size += len(line) + int(l.start-start) // add may have taken more lines
	}
	return nil
}

// Charset returns the character set that serialization.encoding names.
func Charset(name string) (encoding.Encoding, error) {
	for _, spelled := range []string{name, strings.NewReplacer("ISO8859_", "ISO-8859-", "ISO8859-", "ISO-8859-", "CP", "windows-").Replace(strings.ToUpper(name))} {
		if charset, _ := ianaindex.IANA.Encoding(spelled); charset != nil {
			return charset, nil
		}
	}
	return nil, fmt.Errorf("the character set %s is not supported", name)
}
