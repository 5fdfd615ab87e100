package text

import (
	"bytes"
	"errors"
	"io"
	"math/bits"
)

// splitter is the part of a Decoder that finds a row's fields.
type splitter struct {
	special finder
	needed  int // how many fields are worth finding
	// starts holds where each field starts, and then where another would.
	starts []int
	joined []byte
	ascii  bool // known to be true of the needed fields of an unmarked row
}

const blockBytes = 64

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func holds(text []byte, char string) bool { return char != "" && bytes.IndexByte(text, char[0]) >= 0 }

// split fills r.starts for the row that begins with line. Unless marked, the row has no escape or quote.
func (r *Decoder) split(line []byte) (row []byte, marked bool, err error) {
	d := &r.dialect
	if len(d.Field) > 1 || holds(line, d.Escape) || holds(line, d.Enclose) {
		row, err = r.splitMarked(line)
		return row, true, err
	}
	starts, delimiter, seen := append(r.starts[:0], 0), uint64(d.Field[0]), uint64(0)
	for at := 0; at < len(line) && len(starts) <= r.needed; at += blockBytes {
		block := line[at:]
		if cap(block) < blockBytes {
			block = append(make([]byte, 0, blockBytes), block...)
		}
		found, foreign := locate((*[blockBytes]byte)(block[:blockBytes]), delimiter, delimiter)
		if seen |= foreign; len(block) < blockBytes {
			found &= 1<<len(block) - 1
		}
		for ; found != 0; found &= found - 1 {
			starts = append(starts, at+bits.TrailingZeros64(found)+1)
		}
	}
	r.ascii = seen == 0
	r.starts = append(starts, len(line)+1)
	return line, false, nil
}

// splitMarked is split in general. In Sqoop's dialects a row goes on over the next line after an escape or inside quotes.
func (r *Decoder) splitMarked(row []byte) ([]byte, error) {
	d, f := &r.dialect, &r.special
	r.starts, r.joined = append(r.starts[:0], 0), r.joined[:0]
	for pos, quoted := 0, false; ; {
		dangling := false
		for f.reset(row, pos); f.at < len(row) && len(r.starts) <= r.needed; f.seek(pos) {
			char := f.chars[f.which]
			switch pos = f.at + len(char); {
			case string(char) == d.Field:
				if !quoted {
					r.starts = append(r.starts, pos)
				}
			case string(char) != d.Enclose:
				dangling, pos = pos == len(row), min(pos+1, len(row))
			case quoted && d.Escape == d.Enclose && hasPrefix(row[pos:], d.Enclose):
				pos += len(char)
			default:
				quoted = f.at == r.starts[len(r.starts)-1]
			}
		}
		if !r.exact || !quoted && !dangling {
			r.starts = append(r.starts, len(row)+len(d.Field))
			return row, nil
		}
		if len(r.joined) == 0 {
			r.joined = append(r.joined, row...)
		}
		line, err := r.lines.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the file ends inside a value")
		} else if err != nil {
			return nil, err
		}
		pos = len(row) + len(d.Line)
		r.joined = append(append(r.joined, d.Line...), line...)
		row = r.joined
	}
}

// unescape returns a field without its quotes and escapes. The result lasts until the next call.
func (r *Decoder) unescape(raw []byte) []byte {
	d := &r.dialect
	if n := len(d.Enclose); n > 0 && len(raw) >= 2*n && hasPrefix(raw, d.Enclose) && hasPrefix(raw[len(raw)-n:], d.Enclose) {
		raw = raw[n : len(raw)-n]
	}
	if !holds(raw, d.Escape) {
		return raw
	}
	// Hive reads these letters as line breaks whatever the table's properties say.
	letters := escapes(*d) && (d.EscapeCRLF || !r.exact)
	text := r.unescaped[:0]
	for {
		before, after, _ := bytes.Cut(raw, []byte(d.Escape))
		if len(after) == 0 {
			r.unescaped = append(text, raw...)
			return r.unescaped
		}
		char := after[0]
		if letters && char == 'n' {
			char = '\n'
		} else if letters && char == 'r' {
			char = '\r'
		}
		text, raw = append(append(text, before...), char), after[1:]
	}
}
