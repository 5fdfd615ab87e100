// Package delimited splits CSV files and their relatives into records.
//
// It differs from encoding/csv where a loader must: line breaks inside quotes are kept as they are,
// a quoted field can be told from a bare one, a malformed record does not hide the next, and a record's size is limited.
package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// MaxFields is twice the columns that a MySQL table can have.
const MaxFields = 8192

// Format holds a file's delimiters. A zero byte is not in use.
type Format struct {
	Field  string // one character
	Line   byte   // if zero, LF, CRLF and CR all end a record
	Quote  byte
	Escape byte
	// Spaced makes one space after a field delimiter part of it.
	Spaced bool
}

// Field is one value.
type Field struct {
	Text []byte
	// Marked is true if the field had quotes or escapes, which keep it from being a NULL marker.
	Marked bool
}

// Record is one row of a file.
type Record struct {
	Fields []Field
	Raw    []byte // as the file has it, without the line end
	Line   int64  // where it starts, counting from 1
	// Malformed is true if a field goes on after its closing quote.
	Malformed bool
	// Tight is true if the format is Spaced, but an unquoted value follows a delimiter directly.
	Tight bool
}

// Blank reports whether every field is empty or spaces.
func (r *Record) Blank() bool {
	for _, f := range r.Fields {
		if len(bytes.TrimSpace(f.Text)) > 0 {
			return false
		}
	}
	return true
}

// Scanner reads records.
type Scanner struct {
	format  Format
	in      io.Reader
	maxSize int
	special [256]bool // bytes that may end a bare field

	buffer []byte
	data   []byte // the unread part of buffer
	atEOF  bool
	line   int64
	record Record
	plain  []byte // fields with their quotes and escapes removed
}

// NewScanner returns a scanner that refuses records of more than maxSize bytes.
func NewScanner(in io.Reader, format Format, maxSize int) *Scanner {
	s := &Scanner{format: format, in: in, maxSize: maxSize, line: 1, buffer: make([]byte, 64<<10)}
	s.special[format.Field[0]] = true
	if format.Line != 0 {
		s.special[format.Line] = true
	} else {
		s.special['\n'], s.special['\r'] = true, true
	}
	if format.Escape != 0 {
		s.special[format.Escape] = true
	}
	return s
}

var errShort = errors.New("the record goes on past the buffer")

// Next returns the next record, which lasts until the following call, or io.EOF.
func (s *Scanner) Next() (*Record, error) {
	for {
		if len(s.data) == 0 && s.atEOF {
			return nil, io.EOF
		}
		err := s.parse()
		short := errors.Is(err, errShort)
		if short && len(s.data) > s.maxSize+1 || err == nil && len(s.record.Raw) > s.maxSize {
			return nil, fmt.Errorf("line %d: a field or row is longer than %d MiB; look for an unclosed quote, or raise --max-row-size", s.record.Line, s.maxSize>>20)
		}
		if !short {
			return &s.record, err
		}
		if err := s.fill(); err != nil {
			return nil, fmt.Errorf("line %d: %w", s.line, err)
		}
	}
}

// fill reads until the buffer is full, so that a long record is parsed again only each time the buffer grows.
func (s *Scanner) fill() error {
	if len(s.data) == len(s.buffer) {
		s.buffer = make([]byte, min(4*len(s.buffer), s.maxSize+2))
	}
	n := copy(s.buffer, s.data)
	for n < len(s.buffer) && !s.atEOF {
		read, err := s.in.Read(s.buffer[n:])
		n += read
		// io.ReadFull would not do: it gives a short file the error that gzip gives a truncated one.
		if s.atEOF = errors.Is(err, io.EOF); err != nil && !s.atEOF {
			return err
		}
	}
	s.data = s.buffer[:n]
	return nil
}

func (s *Scanner) parse() error {
	r, data := &s.record, s.data
	*r, s.plain = Record{Fields: r.Fields[:0], Line: s.line}, s.plain[:0]
	mayHoldBreaks := s.format.Line != 0
	for at := 0; ; at += len(s.format.Field) {
		if !s.format.Spaced && len(s.format.Field) == 1 {
			at = s.bareFields(at)
		}
		if s.format.Spaced && at > 0 && !s.endsField(at) {
			if data[at] == ' ' {
				at++
			} else if data[at] != s.format.Quote { // quotes show where a value begins
				r.Tight = true
			}
		}
		start := at
		quoted := s.format.Quote != 0 && at < len(data) && data[at] == s.format.Quote
		for !quoted && at < len(data) && !s.special[data[at]] {
			at++
		}
		field := Field{Text: data[start:at]}
		if quoted || !s.endsField(at) {
			var err error
			if field, at, err = s.slowField(start, quoted); err != nil {
				return err
			}
			mayHoldBreaks = true
		}
		if r.Fields = append(r.Fields, field); len(r.Fields) > MaxFields {
			return fmt.Errorf("line %d: more than %d fields; check the line ends and --fields-terminated-by", s.line, MaxFields)
		}
		if at < len(data) && !s.endsLine(data[at]) {
			continue
		}

		crlf := s.format.Line == 0 && at < len(data) && data[at] == '\r'
		if !s.atEOF && (at == len(data) || crlf && at+1 == len(data)) {
			return errShort
		}
		r.Raw = data[:at]
		if crlf && at+1 < len(data) && data[at+1] == '\n' {
			at++
		}
		s.data = data[min(at+1, len(data)):]
		if s.line++; mayHoldBreaks {
			s.line += int64(s.breaksIn(r.Raw))
		}
		return nil
	}
}

// bareFields takes the fields from at on that have no quote or escape and are not the last. It returns where the next starts.
func (s *Scanner) bareFields(at int) int {
	data, fields, delimiter, quote := s.data, s.record.Fields, s.format.Field[0], s.format.Quote
	for end := at; end < len(data) && data[at] != quote && len(fields) < cap(fields); at = end {
		for end < len(data) && !s.special[data[end]] {
			end++
		}
		if end == len(data) || data[end] != delimiter {
			break
		}
		fields = append(fields, Field{Text: data[at:end]})
		end++
	}
	s.record.Fields = fields
	return at
}

func (s *Scanner) breaksIn(text []byte) int {
	if s.format.Line != 0 {
		return bytes.Count(text, []byte{s.format.Line})
	}
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}

func (s *Scanner) endsLine(c byte) bool {
	if s.format.Line != 0 {
		return c == s.format.Line
	}
	return c == '\n' || c == '\r'
}

func (s *Scanner) endsField(at int) bool {
	if at == len(s.data) {
		return true
	}
	c, delimiter := s.data[at], s.format.Field
	if c == delimiter[0] {
		return len(delimiter) == 1 || bytes.HasPrefix(s.data[at:], []byte(delimiter))
	}
	return s.endsLine(c)
}

// slowField reads a field that may have quotes or escapes, and returns where it ends.
func (s *Scanner) slowField(start int, quoted bool) (f Field, at int, err error) {
	data, from, open := s.data, len(s.plain), quoted
	f.Marked, at = quoted, start
	if quoted {
		at++
	}
	for ; at < len(data) && (open || !s.endsField(at)); at++ {
		c, last := data[at], at+1 == len(data)
		switch {
		case open && c == s.format.Quote && !last && data[at+1] == c:
			at++
		case open && c == s.format.Quote:
			open = false
			continue
		case quoted && !open:
			if c != ' ' {
				s.record.Malformed = true
			}
			continue
		case c == s.format.Escape && c != 0 && !last:
			at++
			if at == start+1 && data[at] == 'N' && s.endsField(at+1) {
				return Field{Text: data[start : at+1]}, at + 1, nil
			}
			c, f.Marked = unescape(data[at]), true
		}
		s.plain = append(s.plain, c)
	}
	if open && s.atEOF {
		return f, at, fmt.Errorf("line %d: a quote is never closed", s.line+int64(s.breaksIn(data[:start])))
	}
	f.Text = s.plain[from:]
	return f, at, nil
}

// unescape follows MySQL's SELECT ... INTO OUTFILE.
func unescape(c byte) byte {
	if i := bytes.IndexByte([]byte("0bnrtZ"), c); i >= 0 {
		return "\x00\b\n\r\t\x1a"[i]
	}
	return c
}
