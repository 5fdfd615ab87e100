package loader

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/loader/delimited"
	"github.com/sqimport/sqimport/loader/literal"
)

// csvFile is one delimited file and what is known of it.
type csvFile struct {
	*input
	source *csvSource
	layout
	blanks int64 // empty rows skipped
}

// layout says where a file's rows are and what their fields mean.
type layout struct {
	format  delimited.Format
	fields  []*column // nil for a field that has no name and must be empty; no fields at all for a file with no rows
	header  []byte    // the header's line as written, or nil
	start   int64     // the line of the header, or else of the first row
	titles  int       // lines skipped above the header
	allText bool      // so that a row of empty strings is a row
}

func (f *csvFile) wrap(err error) error {
	if strings.HasPrefix(err.Error(), "line ") {
		return fmt.Errorf("%s, %w", f.name, err)
	}
	return fmt.Errorf("%s: %w", f.name, err)
}

// records reads a file.
type records struct {
	*delimited.Scanner
	*text
	first int64 // records that start on an earlier line are passed over
}

func (f *csvFile) records(ctx context.Context, delimiters delimited.Format, first int64, count *atomic.Int64) (*records, error) {
	t, err := f.open(ctx, f.source.Encoding, count)
	if err != nil {
		return nil, err
	}
	return &records{delimited.NewScanner(t, delimiters, f.source.MaxRowSize), t, first}, nil
}

// rows reads the records below the header.
func (f *csvFile) rows(ctx context.Context, count *atomic.Int64) (*records, error) {
	first := f.start
	if f.header != nil {
		first++
	}
	return f.records(ctx, f.format, first, count)
}

// next returns nil at the end.
func (r *records) next() (*delimited.Record, error) {
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err != nil || record.Line >= r.first {
			return record, err
		}
	}
}

// empty reports whether a record is no row at all.
func (l *layout) empty(r *delimited.Record) bool {
	return r.Blank() && !(l.allText && slices.ContainsFunc(r.Fields, func(f delimited.Field) bool { return f.Marked }))
}

func (f *csvFile) read(b *builder) error {
	if len(f.fields) == 0 {
		return nil
	}
	if err := b.begin(f.name, "line", writable(f.fields)); err != nil {
		return err
	}
	rows, err := f.rows(b.ctx, &f.source.count)
	if err != nil {
		return f.wrap(err)
	}
	defer rows.close()
	spellings := newSpellings(b.ctx, f)
	defer spellings.close()

	f.blanks = 0
	for {
		r, err := rows.next()
		if err != nil {
			return f.wrap(err)
		}
		if r == nil {
			return nil
		}
		if f.empty(r) {
			f.blanks++
			continue
		}
		fault := f.checkShape(r, rows.decoded)
		if fault == nil {
			fault = f.convert(b, r, spellings)
		}
		if spellings.err != nil {
			return f.wrap(spellings.err)
		}
		if fault != nil && f.header == nil && r.Line == f.start && f.source.Header == DetectHeader {
			fault = fmt.Errorf("%w (if this line is a header, give --header; if a title, --skip-lines)", fault)
		}
		if err := b.endRow(r.Line, r.Raw, fault); err != nil {
			return err
		}
	}
}

func (f *csvFile) checkShape(r *delimited.Record, decoded bool) error {
	switch {
	case r.Malformed:
		return fmt.Errorf(`a field goes on after its closing quote in %s; if quotes are escaped with a backslash, give --escaped-by '\'`, format.Excerpt(r.Raw))
	case len(r.Fields) != len(f.fields):
		return fmt.Errorf("%s instead of %d, separated by %s, in %s", plural(len(r.Fields), "field"), len(f.fields), delimiterName(f.format), format.Excerpt(r.Raw))
	case decoded && bytes.Contains(r.Raw, []byte("\uFFFD")):
		return fmt.Errorf("%s has bytes that are not in the file's encoding; check --encoding", format.Excerpt(r.Raw))
	case f.header != nil && bytes.Equal(r.Raw, f.header):
		return errors.New("the header appears again")
	}
	return nil
}

func (f *csvFile) convert(b *builder, r *delimited.Record, spellings *spellings) error {
	for i, c := range f.fields {
		field := &r.Fields[i]
		if spellings.isPlain(i, field.Text) && (!f.source.hasNullMarkers() || !f.source.isNull(c, *field)) {
			b.addField(field.Text)
			continue
		}
		var err error
		switch {
		case c == nil:
			if len(bytes.TrimSpace(field.Text)) > 0 {
				return fmt.Errorf("field %d, %s, has no column; name it in the header, or list the others with --columns", i+1, format.Excerpt(field.Text))
			}
		case c.leftOut:
		case f.source.isNull(c, *field):
			err = b.addNull(c)
		default:
			var how literal.Spelling
			if how, err = spellings.of(i, field.Text, r.Line); err == nil {
				err = b.addValue(c, field.Text, how)
			}
		}
		if err != nil {
			return valueFault(c, field.Text, withAdvice(c, field.Text, err))
		}
	}
	return nil
}

func (s *csvSource) hasNullMarkers() bool { return s.NullString != nil || s.NullOther != nil }

// isNull holds the rules for NULL. Where a column could hold the marker itself, quoting it keeps it as a value.
func (s *csvSource) isNull(c *column, field delimited.Field) bool {
	text, character := field.Text, c.Type.IsCharacter()
	marker := s.NullOther
	if character {
		marker = s.NullString
	}
	isMarker := string(text) == literal.Null || marker != nil && string(text) == *marker
	switch {
	case character && len(text) == 0 && !c.IsText():
		return true
	case character:
		return isMarker && !field.Marked
	case c.Type.IsBinary():
		return (isMarker || len(text) == 0) && !field.Marked
	}
	return isMarker || literal.IsNullWord(text)
}

func (f *csvFile) note() string {
	if len(f.fields) == 0 {
		return f.name + ": no rows"
	}
	note := fmt.Sprintf("%s: separated by %s; no header, so line %d is a row", f.name, delimiterName(f.format), f.start)
	if f.header != nil {
		note = fmt.Sprintf("%s: separated by %s; header on line %d", f.name, delimiterName(f.format), f.start)
	}
	if f.titles > 0 {
		note += fmt.Sprintf("; skipped %s above it", plural(f.titles, "title line"))
	}
	if f.blanks > 0 {
		note += "; skipped " + plural(int(f.blanks), "empty row")
	}
	if left := slices.DeleteFunc(slices.Clone(f.fields), func(c *column) bool { return c == nil || !c.leftOut }); len(left) > 0 {
		note += "; left out " + names(left)
	}
	return note
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func delimiterName(f delimited.Format) string {
	name := cmp.Or(map[string]string{",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes"}[f.Field], strconv.Quote(f.Field))
	if f.Spaced {
		return name + " with a space"
	}
	return name
}
