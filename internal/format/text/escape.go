package text

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/format"
)

// appendField appends bytes from to to of the text that c.special runs over, and moves that past them.
func (e *Encoder) appendField(buf []byte, c *column, from, to int) ([]byte, error) {
	d, f := &e.dialect, &c.special
	if f.at < from {
		f.seek(from)
	}
	text, start := f.text[from:to], len(buf)
	losesMark := start == 0 && !e.started && bytes.HasPrefix(text, []byte(format.ByteOrderMark))
	if d.Enclose != "" {
		return e.appendEnclosed(buf, c, from, to, losesMark)
	}
	if d.Escape == "" && f.at < to {
		return nil, refusal(c, text, fmt.Sprintf("holds %q, which would break its row", f.chars[f.which]))
	}
	if losesMark {
		if d.Escape == "" {
			return nil, refusal(c, text, "starts the file with U+FEFF, which readers drop")
		}
		buf = append(buf, d.Escape...)
	}
	for ; f.at < to; f.seek(from) {
		char := f.chars[f.which]
		buf = append(buf, f.text[from:f.at]...)
		from = f.at + len(char)
		switch first := char[0]; {
		case first != '\n' && first != '\r':
		case d.EscapeCRLF && first == '\n':
			char = letterN
		case d.EscapeCRLF:
			char = letterR
		default:
			e.misread(c, "holds a line break, and Hive ends the row there even after %q", d.Escape)
			if string(char) != d.Line && string(char) != d.Field {
				buf = append(buf, first) // Sqoop leaves CR alone
				continue
			}
		}
		if len(d.Escape)+len(char) == 2 {
			buf = append(buf, d.Escape[0], char[0])
		} else {
			buf = append(append(buf, d.Escape...), char...)
		}
	}
	buf = append(buf, f.text[from:to]...)
	if len(c.null) > 0 && bytes.Equal(buf[start:], c.null) {
		return e.disguise(buf, c, text, start, len(buf))
	}
	if len(buf)-start > len(text) {
		e.escaped++
	}
	return buf, nil
}

var letterN, letterR = []byte{'n'}, []byte{'r'}

// appendEnclosed is appendField for a dialect with an enclosing character.
func (e *Encoder) appendEnclosed(buf []byte, c *column, from, to int, enclose bool) ([]byte, error) {
	d, f := &e.dialect, &c.special
	text, start := f.text[from:to], len(buf)
	buf = append(buf, d.Enclose...)
	inside, bareQuote := len(buf), false
	for f.at < to {
		char := f.chars[f.which]
		switch isQuote := string(char) == d.Enclose; {
		case isQuote && d.Escape == "":
			bareQuote, enclose = true, enclose || f.at == to-len(text)
		case isQuote || string(char) == d.Escape:
			buf, from = append(append(buf, f.text[from:f.at]...), d.Escape...), f.at
			enclose = enclose || !escapes(*d) // doubling means something only between quotes
		default:
			enclose = true
		}
		f.seek(f.at + len(char))
	}
	buf = append(buf, f.text[from:to]...)
	changed := len(buf)-inside > len(text)
	if enclose = enclose || d.EncloseAll || len(c.null) > 0 && bytes.Equal(buf[inside:], c.null); !enclose {
		buf = slices.Delete(buf, start, inside)
	} else if buf = append(buf, d.Enclose...); bareQuote {
		return nil, refusal(c, text, fmt.Sprintf("holds the enclosing character %q, which would break its row", d.Enclose))
	}
	if len(text) > 0 && bytes.Equal(buf[start:], c.null) {
		return e.disguise(buf, c, text, inside, len(buf)-len(d.Enclose))
	}
	if changed {
		e.escaped++
	}
	return buf, nil
}

// disguise escapes one more character of buf[from:to], which reads as the NULL marker.
func (e *Encoder) disguise(buf []byte, c *column, text []byte, from, to int) ([]byte, error) {
	escape := []byte(e.dialect.Escape)
	for escapes(e.dialect) && from < to {
		if bytes.HasPrefix(buf[from:], escape) {
			from += len(escape)
		} else if buf[from] != 'n' && buf[from] != 'r' {
			e.escaped++
			return slices.Insert(buf, from, escape...), nil
		}
		_, size := utf8.DecodeRune(buf[from:])
		from += size
	}
	way := "choose another with --null-string and --null-non-string"
	if c.Source.Type == "" {
		way = "choose another with NULL DEFINED AS, or store the table as Parquet"
	}
	return nil, fmt.Errorf("column %s: the value %s is the same as the NULL marker; %s", c.Name, format.Excerpt(text), way)
}

func refusal(c *column, text []byte, problem string) error {
	way := `add --escaped-by '\', choose other delimiters, or use --as-parquetfile`
	if c.Source.Type == "" {
		way = `declare the table ESCAPED BY '\\' with 'serialization.escape.crlf'='true', or store it as Parquet`
	}
	return fmt.Errorf("column %s: the value %s %s; %s", c.Name, format.Excerpt(text), problem, way)
}
