package loader

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/sqimport/sqimport/loader/delimited"
)

// A file's layout is found from its first records, up to either limit.
const (
	sampleRecords = 100
	sampleBytes   = 1 << 20
)

// sample is the start of a file as one delimiter splits it, without empty rows.
type sample struct {
	format  delimited.Format
	records []*delimited.Record
	err     error // what ended it early

	header int    // the record that names the most columns, or -1
	score  [3]int // the higher, the likelier the delimiter
}

// samples returns a sample for each delimiter that the file may have, the most usual first.
func (f *csvFile) samples(ctx context.Context, allText bool) ([]*sample, error) {
	delimiters := []string{",", ";", "\t", "|"}
	if stated := f.source.Format.Field; stated != "" {
		delimiters = []string{stated}
	}
	var samples []*sample
	for _, delimiter := range delimiters {
		guess := f.source.Format
		guess.Field = delimiter
		s, err := f.sample(ctx, guess, allText)
		if err != nil {
			return nil, err
		}
		hasSpace := func(r *delimited.Record) bool { return bytes.Contains(r.Raw, []byte(delimiter+" ")) }
		if guess.Spaced = len(delimiters) > 1 && delimiter != "\t" && slices.ContainsFunc(s.records, hasSpace); guess.Spaced {
			again, err := f.sample(ctx, guess, allText)
			if err != nil {
				return nil, err
			}
			if again.spaced() {
				s = again
			}
		}
		samples = append(samples, s)
	}
	return samples, nil
}

func (f *csvFile) sample(ctx context.Context, delimiters delimited.Format, allText bool) (*sample, error) {
	in, err := f.records(ctx, delimiters, f.source.SkipLines+1, new(atomic.Int64))
	if err != nil {
		return nil, err
	}
	defer in.close()
	s, l := &sample{format: delimiters, header: -1}, layout{allText: allText}
	for size := 0; len(s.records) < sampleRecords && size < sampleBytes; {
		var r *delimited.Record
		if r, s.err = in.next(); r == nil || s.err != nil {
			break
		}
		if !l.empty(r) {
			s.records, size = append(s.records, clone(r)), size+len(r.Raw)
		}
	}
	return s, nil
}

// spaced reports whether a space follows every delimiter, in more places than one column whose values start with a space would explain.
func (s *sample) spaced() bool {
	width, records := s.width()
	if width < 2 || records < 2 || slices.ContainsFunc(s.records, func(r *delimited.Record) bool { return r.Tight }) {
		return false
	}
	first := s.records[maxTitles(s, width)]
	return filled(first) > 2 || filled(first) == 2 && !hasValue(first)
}

func clone(r *delimited.Record) *delimited.Record {
	c := *r
	c.Raw, c.Fields = bytes.Clone(r.Raw), slices.Clone(r.Fields)
	for i := range c.Fields {
		c.Fields[i].Text = bytes.Clone(c.Fields[i].Text)
	}
	return &c
}

// width returns the commonest number of fields, and how many records have it.
func (s *sample) width() (width, records int) {
	counts := map[int]int{}
	for _, r := range s.records {
		if n := len(r.Fields); !r.Malformed {
			if counts[n]++; counts[n] > records || counts[n] == records && n > width {
				width, records = n, counts[n]
			}
		}
	}
	return width, records
}

// likeliest returns the sample with the best score, or an error if another delimiter does as well with other fields.
func likeliest(samples []*sample) (*sample, error) {
	best := slices.MaxFunc(samples, func(a, b *sample) int { return slices.Compare(a.score[:], b.score[:]) })
	for _, s := range samples {
		if width, _ := s.width(); s != best && s.score == best.score && width > 1 && cmp.Or(s.score[0], s.score[1]) > 0 {
			return nil, fmt.Errorf("the fields may be separated by %s or %s; say which with --fields-terminated-by",
				delimiterName(best.format), delimiterName(s.format))
		}
	}
	if len(best.records) == 0 {
		return best, best.err
	}
	return best, nil
}

// detect finds the file's layout, with the table as its guide.
func (f *csvFile) detect(ctx context.Context) (err error) {
	t, listed := f.source.session.table, f.source.session.Columns
	d := detector{csvFile: f, byPosition: t.visible(), matcher: newMatcher(t.columns)}
	if len(listed) > 0 {
		if d.byPosition, err = t.named("--columns", listed); err != nil {
			return err
		}
	}
	f.allText = !slices.ContainsFunc(d.byPosition, func(c *column) bool { return !c.IsText() })
	samples, err := f.samples(ctx, f.allText)
	if err != nil {
		return err
	}
	for _, s := range samples {
		d.rate(s)
	}
	best, err := likeliest(samples)
	if err != nil || len(best.records) == 0 {
		return err
	}
	if width, _ := best.width(); width == 1 && len(samples) > 1 {
		best = d.singleColumn(best, samples)
	}
	f.format = best.format
	return d.arrange(best, len(listed) > 0)
}

type detector struct {
	*csvFile
	matcher
	byPosition []*column
}

// rate scores a delimiter by the columns that a header names, then by the records that fit the table, then by those that split evenly.
func (d detector) rate(s *sample) {
	columns := d.positional(s)
	for i, r := range s.records {
		// A row of data, or a line of a quoted value, may hold a column's name by chance.
		_, named := d.match(r)
		credible := i == 0 || 2*named > filled(r) && named >= min(2, len(columns))
		if credible && named > s.score[0] && d.source.Header != NoHeader && !d.plainlyData(r, columns) {
			s.header, s.score[0] = i, named
		}
	}
	if s.header >= 0 {
		columns, _ = d.match(s.records[s.header])
	}
	for _, r := range s.records {
		if d.fits(r, columns) {
			s.score[1]++
		}
	}
	if width, records := s.width(); width == len(columns) {
		s.score[2] = 2 * records
	} else if width > 1 {
		s.score[2] = records
	}
}

// singleColumn picks the delimiter of a file that best does not split. Almost any line fits one column of text,
// so a comma counts as a delimiter unless a header and the column's type show that it is a decimal mark.
func (d detector) singleColumn(best *sample, samples []*sample) *sample {
	if best.header >= 0 {
		if columns, _ := d.match(best.records[best.header]); !slices.ContainsFunc(columns, func(c *column) bool { return c == nil || c.IsText() }) {
			return best
		}
	}
	for _, s := range samples {
		if width, records := s.width(); width > 1 && records == len(s.records) {
			return s
		}
	}
	return samples[0]
}

// positional returns the columns for fields by position. Generated columns may be left out, and every line may end with a delimiter.
func (d detector) positional(s *sample) []*column {
	width, records := s.width()
	switch {
	case width == len(writable(d.byPosition)):
		return writable(d.byPosition)
	case width == len(d.byPosition)+1 && records == len(s.records) && records > 1 &&
		!slices.ContainsFunc(s.records, func(r *delimited.Record) bool { return len(r.Fields[width-1].Text) > 0 }):
		return append(slices.Clone(d.byPosition), nil)
	}
	return d.byPosition
}

// fits reports whether a record could be a row with these columns, under some reading.
func (d detector) fits(r *delimited.Record, columns []*column) bool {
	if r.Malformed || len(r.Fields) != len(columns) {
		return false
	}
	for i, c := range columns {
		if c != nil && !d.source.isNull(c, r.Fields[i]) && !c.Fits(r.Fields[i].Text) {
			return false
		}
	}
	return true
}

// plainlyData reports whether a record fits, and has a number or a time where the table has one.
func (d detector) plainlyData(r *delimited.Record, columns []*column) bool {
	if _, named := d.match(r); named == filled(r) || !d.fits(r, columns) {
		return false
	}
	for i, c := range columns {
		if c != nil && !c.Type.IsCharacter() && !c.Type.IsBinary() && !d.source.isNull(c, r.Fields[i]) {
			return true
		}
	}
	return false
}

// filled returns how many fields are not blank.
func filled(r *delimited.Record) (n int) {
	for _, f := range r.Fields {
		if len(bytes.TrimSpace(f.Text)) > 0 {
			n++
		}
	}
	return n
}
