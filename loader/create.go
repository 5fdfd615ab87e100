package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/loader/delimited"
	"github.com/sqimport/sqimport/loader/literal"
	"github.com/sqimport/sqimport/schema"
)

// roomyColumns is the most VARCHAR(255) columns that surely fit in a row.
const roomyColumns = 60

// design reads all the files to find the table that holds them. The first file names the columns.
func (s *csvSource) design(ctx context.Context) error {
	t := &table{name: s.session.Table, transactional: true}
	s.session.table = t
	guesses := map[*column]*literal.Guess{}
	for i, f := range s.files {
		detect := f.detect
		if i == 0 {
			detect = f.detectAlone
		}
		err := detect(ctx)
		if err == nil {
			err = f.guess(ctx, guesses)
		}
		if err != nil {
			return f.wrap(err)
		}
	}
	for _, c := range t.columns {
		c.Column = guesses[c].Column(c.Name, len(t.columns) > roomyColumns)
	}
	return nil
}

func (f *csvFile) guess(ctx context.Context, guesses map[*column]*literal.Guess) error {
	for _, c := range writable(f.fields) {
		if guesses[c] == nil {
			guesses[c] = &literal.Guess{Numbers: f.source.Numbers, Dates: f.source.Dates, NoDecimalComma: f.format.Field == ","}
		}
	}
	rows, err := f.rows(ctx, new(atomic.Int64))
	if err != nil {
		return err
	}
	defer rows.close()
	for {
		r, err := rows.next()
		if r == nil || err != nil {
			return err
		}
		if f.checkShape(r, rows.decoded) != nil {
			continue // the load reports it
		}
		for i, c := range f.fields {
			switch field := r.Fields[i]; {
			case c == nil || f.source.isNull(c, field):
			case f.source.NullOther != nil && string(field.Text) == *f.source.NullOther:
				guesses[c].AddText(field.Text)
			default:
				guesses[c].Add(field.Text)
			}
		}
	}
}

// detectAlone finds the layout with no table as a guide, and gives the table a text column for each field.
func (f *csvFile) detectAlone(ctx context.Context) error {
	samples, err := f.samples(ctx, false)
	if err != nil {
		return err
	}
	for _, s := range samples {
		if width, records := s.width(); width > 1 && 2*records > len(s.records)-maxTitles(s, width) {
			s.score = [3]int{records, width}
		}
	}
	s, err := likeliest(samples)
	if err != nil {
		return err
	}
	if len(s.records) == 0 {
		return errors.New("the file is empty, so --create has no columns to make")
	}
	width, _ := s.width()
	at := maxTitles(s, width)
	hasHeader := f.source.Header == WithHeader
	if f.source.Header == DetectHeader {
		if hasHeader, err = looksLikeHeader(s.records[at:]); err != nil {
			return err
		}
	}
	first := s.records[0]
	if hasHeader {
		first = s.records[at]
		f.header, f.titles = first.Raw, at
	}
	f.format, f.start = s.format, first.Line
	return f.nameColumns(first, s.records[at:], width)
}

// maxTitles returns how many of the first records could be titles: they are narrower than the rest, or have one field filled.
func maxTitles(s *sample, width int) int {
	return max(0, slices.IndexFunc(s.records, func(r *delimited.Record) bool { return len(r.Fields) == width && filled(r) >= min(2, width) }))
}

// looksLikeHeader takes a first record of words as a header, and one with numbers or dates as a row, unless what follows says otherwise.
func looksLikeHeader(records []*delimited.Record) (bool, error) {
	switch {
	case hasValue(records[0]) && wordAboveValues(records):
		return false, undecided(records[0])
	case !hasValue(records[0]) && len(records) > 1 && !hasValue(records[1]) && wordAboveValues(records[1:]):
		return false, fmt.Errorf("line %d: %s may be a row or the header; give --header if it is a row, or else --skip-lines %d",
			records[1].Line, format.Excerpt(records[1].Raw), records[1].Line-1)
	}
	return !hasValue(records[0]), nil
}

// typed reports whether field i of the records holds numbers, dates or booleans, and nothing else but NULL.
func typed(records []*delimited.Record, i int) bool {
	var guess literal.Guess
	for _, r := range records {
		if i < len(r.Fields) && string(r.Fields[i].Text) != literal.Null {
			guess.Add(r.Fields[i].Text)
		}
	}
	c := guess.Column("", false)
	return !c.IsText()
}

func hasValue(r *delimited.Record) bool {
	for i, field := range r.Fields {
		if string(field.Text) == literal.Null || typed([]*delimited.Record{r}, i) {
			return true
		}
	}
	return false
}

// wordAboveValues reports whether the first record has a word at the top of an otherwise typed column.
func wordAboveValues(records []*delimited.Record) bool {
	for i := range records[0].Fields {
		if !typed(records[:1], i) && typed(records[1:], i) && !typed(records, i) {
			return true
		}
	}
	return false
}

func (f *csvFile) nameColumns(first *delimited.Record, rows []*delimited.Record, width int) error {
	t, listed := f.source.session.table, f.source.session.Columns
	if len(listed) > 0 && len(listed) != width {
		return fmt.Errorf("--columns has %s, but the file has %s", plural(len(listed), "name"), plural(width, "field"))
	}
	for i := range width {
		name := fmt.Sprintf("column%d", i+1)
		switch {
		case len(listed) > 0:
			name = strings.TrimSpace(listed[i])
		case f.header == nil || i >= len(first.Fields):
		case !utf8.Valid(first.Raw):
			return fmt.Errorf("line %d: %s %w", first.Line, format.Excerpt(first.Raw), literal.ErrEncoding)
		case strings.TrimSpace(string(first.Fields[i].Text)) != "":
			name = strings.Join(strings.Fields(string(first.Fields[i].Text)), " ")
		case !slices.ContainsFunc(rows, func(r *delimited.Record) bool { return i < len(r.Fields) && len(r.Fields[i].Text) > 0 }):
			f.fields = append(f.fields, nil)
			continue
		}
		if t.column(name) != nil {
			return fmt.Errorf("line %d: two columns would be called %q; name them with --columns, or give --no-header", first.Line, name)
		}
		c := &column{Column: literal.Column{Name: name, Type: schema.SQLText}}
		t.columns, f.fields = append(t.columns, c), append(f.fields, c)
	}
	return nil
}
