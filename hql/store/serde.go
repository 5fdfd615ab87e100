package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// SerDe reads files as rows of a table, where that takes more than their format: a partition's
// own columns, a regular expression, or timestamp.formats.
type SerDe struct {
	table  []schema.Column
	stored []schema.Column // what the format is asked for
	layout schema.Layout

	converts        bool
	match           func(line string) ([]int, error)
	timeLayouts     []string
	escapeLineFeeds bool
}

// NewSerDe returns the SerDe for a table's files. own is their partition's form, if it has one.
func NewSerDe(t, own *schema.Table) (*SerDe, error) {
	form := cmp.Or(own, t)
	s := &SerDe{table: t.Columns, stored: form.Columns, layout: form.Layout, escapeLineFeeds: form.SerDe == catalog.ClouderaJSONSerDe}
	switch f := s.layout.Format; {
	case f == schema.ORC || f == schema.Avro: // Hive reads these by the table's columns
		if s.stored = t.Columns; t.Layout.Format == f {
			s.layout = t.Layout
		}
	case form.SerDe == catalog.RegexSerDe:
		return s, s.compile(form)
	case f == schema.Text || f == schema.JSON:
		if patterns, _ := catalog.Property(form, "timestamp.formats"); patterns != "" {
			for pattern := range strings.SplitSeq(strings.ReplaceAll(patterns, `\,`, "\x00"), ",") {
				layout, err := timeLayout(strings.ReplaceAll(pattern, "\x00", ","))
				if err != nil {
					return nil, err
				}
				s.timeLayouts = append(s.timeLayouts, layout)
			}
			s.stored = timestampsAsText(s.stored)
		}
	}
	s.converts = !schema.StructOf(s.stored...).Equal(schema.StructOf(s.table...))
	return s, nil
}

func (s *SerDe) compile(form *schema.Table) (err error) {
	pattern, ok := catalog.Property(form, "input.regex")
	if !ok {
		return errors.New("RegexSerDe needs the property input.regex")
	}
	if fold, _ := catalog.Property(form, "input.regex.case.insensitive"); strings.EqualFold(fold, "true") {
		pattern = "(?i)" + pattern
	}
	groups := 0
	if s.match, groups, err = udf.LineMatcher(pattern); err != nil {
		return err
	}
	if groups != len(form.Columns) {
		return fmt.Errorf("input.regex has %d groups, and the table %d columns", groups, len(form.Columns))
	}
	if i := slices.IndexFunc(form.Columns, func(c schema.Column) bool { return c.Type.Kind.IsNested() || c.Type.Kind == schema.Binary }); i >= 0 {
		return fmt.Errorf("RegexSerDe cannot read column %s, which is %s", form.Columns[i].Name, form.Columns[i].Type)
	}
	s.stored = []schema.Column{{Name: "line", Type: schema.Of(schema.String)}}
	s.layout.Dialect = schema.Dialect{Field: "\n", Line: "\n", NullString: "\n", NullOther: "\n"}
	return nil
}

func timestampsAsText(columns []schema.Column) []schema.Column {
	columns = slices.Clone(columns)
	for i := range columns {
		t := &columns[i].Type
		if t.Fields = timestampsAsText(t.Fields); t.Kind == schema.Timestamp {
			t.Kind = schema.String
		}
	}
	return columns
}

const millisLayout = "millis"

var timeFields = map[string]string{
	"yyyy": "2006", "YYYY": "2006", "yy": "06", "M": "1", "MM": "1", "MMM": "Jan", "MMMM": "January", "d": "2", "dd": "2", "H": "15", "HH": "15",
	"h": "3", "hh": "3", "m": "4", "mm": "4", "s": "5", "ss": "5", "a": "PM", "E": "Mon", "EEE": "Mon", "EEEE": "Monday", "Z": "Z0700", "ZZ": "Z07:00",
}

// timeLayout turns one of timestamp.formats, which are Joda's patterns, into a layout of package time.
func timeLayout(pattern string) (string, error) {
	if strings.EqualFold(pattern, millisLayout) {
		return millisLayout, nil
	}
	layout := ""
	for rest := pattern; rest != ""; {
		c := rest[0]
		after := strings.TrimLeft(rest, rest[:1])
		run := rest[:len(rest)-len(after)]
		field, known := timeFields[run]
		switch isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'; {
		case c == '\'':
			field, after, known = strings.Cut(rest[1:], "'")
			known = known && !strings.ContainsAny(field, "0123456789")
		case c == 'S':
			field, known = strings.Repeat("9", len(run)), strings.HasSuffix(layout, ".") || strings.HasSuffix(layout, ",")
		case !isLetter:
			field, known = run, c-'0' > 9 && c != '_'
		case known && len(run) == 2 && len(field) == 1 && after != "" && 'a' <= after[0]|0x20 && after[0]|0x20 <= 'z',
			known && len(field) == 1 && layout != "" && layout[len(layout)-1]-'0' <= 9:
			field = "0" + field // between other digits it has a fixed width
		}
		if !known {
			return "", fmt.Errorf("timestamp.formats: %s in %s is not supported; declare the column STRING, and convert it with unix_timestamp", run, pattern)
		}
		layout, rest = layout+field, after
	}
	return layout, nil
}

// Splittable reports whether Open can read a range of the file.
func (s *SerDe) Splittable(path string) bool { return reader.Splittable(path, s.stored, s.layout) }

// Open returns a decoder, as reader.OpenRange does, or as reader.Open does if to is 0.
func (s *SerDe) Open(fsys storage.FS, path string, wanted []bool, from, to int64) (format.Decoder, error) {
	var flags []bool
	if wanted != nil && s.match == nil {
		flags = make([]bool, len(s.stored))
		copy(flags, wanted)
	}
	var file format.Decoder
	var err error
	if to == 0 {
		file, err = reader.Open(fsys, path, s.stored, s.layout, flags)
	} else {
		file, err = reader.OpenRange(fsys, path, s.stored, s.layout, flags, from, to)
	}
	if err != nil || !s.converts && s.match == nil && !s.escapeLineFeeds {
		return file, err
	}
	return &serDeDecoder{SerDe: s, file: file, path: path, wanted: wanted, read: batch.New(s.stored)}, nil
}

type serDeDecoder struct {
	*SerDe
	format.Converter
	file   format.Decoder
	path   string
	wanted []bool
	read   *batch.Batch
}

func (d *serDeDecoder) Read(b *batch.Batch) error {
	b.Reset()
	if err := d.file.Read(d.read); err != nil {
		return err
	}
	fill := d.convert
	if b.Rows = d.read.Rows; d.match != nil {
		fill = d.cut
	}
	if err := fill(b); err != nil {
		return fmt.Errorf("%s: %w", d.path, err)
	}
	return nil
}

// convert matches columns by position, as Hive does between a partition and its table.
func (d *serDeDecoder) convert(b *batch.Batch) error {
	for i, c := range d.table {
		switch v := &b.Columns[i]; {
		case d.wanted != nil && !d.wanted[i]:
		case i >= len(d.stored):
			for range b.Rows {
				v.AppendNull()
			}
		case !format.Convertible(d.stored[i].Type, c.Type):
			return fmt.Errorf("column %s is %s in the partition, which cannot be read as %s", c.Name, d.stored[i].Type, c.Type)
		default:
			from := &d.read.Columns[i]
			if d.escapeLineFeeds {
				escapeLineFeeds(from)
			}
			if from.Type.Equal(c.Type) {
				*v, *from = *from, *v
				continue
			}
			if d.timeLayouts != nil {
				d.respell(from, c.Type)
			}
			if err := d.Convert(v, from); err != nil {
				return fmt.Errorf("column %s: %w", c.Name, err)
			}
		}
	}
	return nil
}

// respell writes in the usual way each text that is to be a timestamp and has one of the formats.
func (d *serDeDecoder) respell(v *batch.Vector, to schema.Type) {
	for i := range min(len(v.Children), len(to.Fields)) {
		d.respell(&v.Children[i], to.Fields[i].Type)
	}
	if to.Kind != schema.Timestamp || !v.Type.Kind.IsText() {
		return
	}
	usual := batch.NewVector(v.Type)
	for i, null := range v.Nulls {
		if t, ok := d.parseTime(string(v.BytesAt(i))); ok && !null {
			usual.AppendBytes(t.UTC().AppendFormat(nil, "2006-01-02 15:04:05.999999999"))
		} else {
			usual.AppendFrom(v, i)
		}
	}
	*v = usual
}

func (s *SerDe) parseTime(text string) (time.Time, bool) {
	for _, layout := range s.timeLayouts {
		if layout == millisLayout {
			whole, fraction, _ := strings.Cut(text, ".")
			if millis, err := strconv.ParseInt(whole, 10, 64); err == nil && strings.Trim(fraction, "0123456789") == "" {
				return time.UnixMilli(millis), true
			}
		} else if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// cut fills the columns from the groups of each line. One that does not match is a row of NULLs.
func (d *serDeDecoder) cut(b *batch.Batch) error {
	for row := range b.Rows {
		line := d.read.Columns[0].BytesAt(row)
		at, err := d.match(string(line))
		if err != nil {
			return err
		}
		for i := range b.Columns {
			v, group := &b.Columns[i], 2*i+2
			if d.wanted != nil && !d.wanted[i] {
				continue
			}
			if err = value.ErrSyntax; at != nil && (group >= len(at) || at[group] < 0) {
				v.AppendNull()
				continue
			} else if at != nil {
				err = parseAsJava(v, line[at[group]:at[group+1]])
			}
			if errors.Is(err, value.ErrNanos) {
				return err
			} else if err != nil {
				v.AppendNull()
				d.Lost++
			}
		}
	}
	return nil
}

func parseAsJava(v *batch.Vector, text []byte) error {
	if v.Type.Kind == schema.Boolean && !strings.EqualFold(string(text), "true") {
		text = []byte("false")
	}
	return format.Parse(v, text, v.Type.Kind.IsInteger())
}

func (d *serDeDecoder) Malformed() int64 { return d.Lost + d.file.(format.Lenient).Malformed() }

func (d *serDeDecoder) Close() error { return d.file.Close() }
