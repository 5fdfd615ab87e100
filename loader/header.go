package loader

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/loader/delimited"
	"github.com/sqimport/sqimport/loader/literal"
	"github.com/sqimport/sqimport/schema"
)

// matcher finds columns by the names that a header gives them.
type matcher struct {
	exact map[string]*column // in lower case
	loose map[string]*column // by letters and digits alone; nil where two columns have the same
}

func newMatcher(columns []*column) matcher {
	m := matcher{map[string]*column{}, map[string]*column{}}
	for _, c := range columns {
		m.exact[strings.ToLower(c.Name)] = c
		if _, taken := m.loose[looseName(c.Name)]; taken || looseName(c.Name) == "" {
			m.loose[looseName(c.Name)] = nil
		} else {
			m.loose[looseName(c.Name)] = c
		}
	}
	return m
}

func looseName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == utf8.RuneError {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFC.String(name))
}

// match returns the column that each field names, or nil, and how many do name one.
func (m matcher) match(r *delimited.Record) (columns []*column, named int) {
	columns = make([]*column, len(r.Fields))
	for i, f := range r.Fields {
		name := strings.TrimSpace(string(f.Text))
		if columns[i] = m.exact[strings.ToLower(name)]; columns[i] == nil && name != literal.Null {
			columns[i] = m.loose[looseName(name)]
		}
		if columns[i] != nil {
			named++
		}
	}
	return columns, named
}

// arrange settles the header and the fields. Columns that the user listed are picked by name if the header has them all, and else go by position.
func (d detector) arrange(s *sample, listed bool) error {
	at, positional := s.header, d.positional(s)
	if at < 0 && d.source.Header != WithHeader {
		d.fields, d.start = positional, s.records[0].Line
		return nil
	}
	at = max(at, 0)
	header := s.records[at]
	if !utf8.Valid(header.Raw) {
		return fmt.Errorf("line %d: %s %w", header.Line, format.Excerpt(header.Raw), literal.ErrEncoding)
	}
	columns, named := d.match(header)
	inPlace := len(columns) == len(positional)
	for i := 0; inPlace && i < len(columns); i++ {
		inPlace = columns[i] == nil || columns[i] == positional[i]
	}
	whole := named == filled(header)
	switch {
	case whole && !listed:
	case listed && subset(d.byPosition, columns):
		for i, f := range header.Fields {
			if !slices.Contains(d.byPosition, columns[i]) {
				columns[i] = &column{Column: literal.Column{Name: format.Excerpt(f.Text), Type: schema.SQLText}, leftOut: true}
			}
		}
	case d.source.Header == WithHeader && (inPlace || listed), listed && inPlace && !d.fits(header, positional):
		columns = positional
	case !whole && d.source.Header == DetectHeader && d.fits(header, positional):
		return undecided(header)
	case whole:
		return fmt.Errorf("line %d: the header has other columns than --columns; give --header to pass over it", header.Line)
	default:
		return d.unknownName(header, columns, inPlace)
	}
	for i, c := range columns {
		if c != nil && slices.Contains(columns[:i], c) {
			return fmt.Errorf("line %d: the header names column %s twice", header.Line, c.Name)
		}
	}
	for _, title := range s.records[:at] {
		if (filled(title) > 1 || len(title.Fields) == 1) && (d.fits(title, columns) || d.fits(title, positional)) {
			return fmt.Errorf("line %d: %s may be a title or a row, since line %d looks like the header; say which with --skip-lines %d or --no-header",
				title.Line, format.Excerpt(title.Raw), header.Line, header.Line-1)
		}
	}
	d.fields, d.header, d.start, d.titles = columns, header.Raw, header.Line, at
	d.allText = !slices.ContainsFunc(writable(columns), func(c *column) bool { return !c.IsText() })
	return nil
}

func undecided(r *delimited.Record) error {
	return fmt.Errorf("line %d: %s may be a header or a row; say which with --header or --no-header", r.Line, format.Excerpt(r.Raw))
}

func (d detector) unknownName(header *delimited.Record, columns []*column, inPlace bool) error {
	var unknown []string
	for i, f := range header.Fields {
		if columns[i] == nil && len(f.Text) > 0 {
			unknown = append(unknown, format.Excerpt(f.Text))
		}
	}
	advice := "name each field's column with --header and --columns"
	t := d.source.session.table
	if inPlace {
		advice = "give --header to take the fields by position"
	} else if subset(writable(t.visible()), columns) {
		advice = "list those with --columns to leave the rest out"
	}
	return fmt.Errorf("line %d: the header names %s, but table %s has %s; %s", header.Line, strings.Join(unknown, ", "), t.name, names(t.columns), advice)
}
