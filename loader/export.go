package loader

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/format/json"
	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/loader/literal"
	"github.com/sqimport/sqimport/schema"
)

// Directory is a table's files.
type Directory struct {
	FS   storage.FS
	Path string
	// Dialect describes text that has no manifest, such as Sqoop's.
	Dialect schema.Dialect
}

// Export loads a table's files. It changes the connection's settings, so close that afterwards.
func Export(ctx context.Context, conn *mysqldb.Conn, o Options, dir Directory) (Result, error) {
	s, err := newSession(ctx, conn, o)
	if err != nil {
		return Result{}, err
	}
	if s.table, err = describe(ctx, conn, o.Table); err != nil {
		return Result{}, err
	}
	p, err := openParts(ctx, dir)
	if err != nil {
		return Result{}, fmt.Errorf("--export-dir %s: %w", dir.Path, err)
	}
	defer p.Close() //nolint:errcheck // only read
	source := &exportSource{parts: p}
	if err := source.arrange(s); err != nil {
		return Result{}, fmt.Errorf("--export-dir %s: %w", dir.Path, err)
	}
	// Files hold an instant in UTC. The zone is otherwise left alone, since defaults and triggers use it.
	if slices.ContainsFunc(writable(source.targets), func(c *column) bool { return c.Type == schema.SQLTimestamp }) {
		if err := s.useUTC(ctx); err != nil {
			return Result{}, err
		}
	}
	err = s.load(ctx, source)
	return s.result, err
}

// exportSource is the rows of a directory.
type exportSource struct {
	*parts
	targets []*column // for each column of the files, then each partition key; nil to leave it out
	done    atomic.Int64
	scratch []byte
}

// arrange matches the files' columns with the table's: by name if all have a match, or else by position, as Sqoop does.
func (e *exportSource) arrange(s *session) (err error) {
	byPosition, candidates := s.table.visible(), s.table.columns
	if len(s.Columns) > 0 {
		if byPosition, err = s.table.named("--columns", s.Columns); err != nil {
			return err
		}
		candidates = byPosition
	}
	if e.columns == nil {
		e.columns, e.targets = textColumns(byPosition), byPosition
		return nil
	}
	var unmatched []string
	inPlace := len(e.columns) == len(byPosition)
	for i, c := range slices.Concat(e.columns, e.keys) {
		name := cmp.Or(c.Source.Name, c.Name)
		target := s.table.column(name)
		if !slices.Contains(candidates, target) {
			target = nil
		}
		if e.targets = append(e.targets, target); i >= len(e.columns) {
			continue
		}
		if target == nil {
			unmatched = append(unmatched, name)
		}
		inPlace = inPlace && (target == nil || target == byPosition[i])
	}
	switch {
	case len(s.Columns) > 0 && subset(byPosition, e.targets), len(s.Columns) == 0 && len(unmatched) == 0:
	case inPlace, len(s.Columns) == len(e.columns):
		e.targets = slices.Concat(byPosition, make([]*column, len(e.keys)))
		s.result.Notes = append(s.result.Notes, "The files' columns have other names, so they went by position to "+names(byPosition))
	case len(s.Columns) > 0:
		return fmt.Errorf("--columns must name columns that the files have, or one for each of their %d", len(e.columns))
	default:
		return fmt.Errorf("table %s lacks %s; choose the columns with --columns", s.table.name, strings.Join(unmatched, ", "))
	}
	return nil
}

// textColumns describes text that has a field for each target. Having a Source, they are read exactly.
func textColumns(targets []*column) []schema.Column {
	columns := make([]schema.Column, len(targets))
	for i, c := range targets {
		columns[i] = schema.Column{Name: c.Name, Type: schema.Of(schema.String), Source: schema.Source{Name: c.Name, Type: c.Type}}
		if c.Type.IsBinary() {
			columns[i].Type = schema.Of(schema.Binary)
		}
	}
	return columns
}

func (e *exportSource) position() (read, total int64) { return e.done.Load(), e.total }

func (e *exportSource) read(b *builder) error {
	e.done.Store(0)
	for _, p := range e.files {
		if err := b.begin(e.shown(p.Name), "row", writable(e.targets)); err != nil {
			return err
		}
		if err := e.readPart(b, p); err != nil {
			// Messages name the directory that was asked for, not the pinned way to it.
			return errors.Join(b.ctx.Err(), errors.New(strings.ReplaceAll(err.Error(), e.Path, e.root)))
		}
		e.done.Add(p.Bytes)
	}
	return nil
}

func (e *exportSource) readPart(b *builder, p format.Part) error {
	decoder, err := e.open(p)
	if err != nil {
		return err
	}
	defer decoder.Close() //nolint:errcheck // only read
	partition, err := e.partition(p.Name)
	if err != nil {
		return err
	}
	rows := batch.New(e.columns)
	for number := int64(0); ; {
		if err := decoder.Read(rows); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if lenient, ok := decoder.(format.Lenient); ok && !e.managed && lenient.Malformed() > 0 {
			return fmt.Errorf("%s has a field that is missing or not of its column's type, by row %d", e.shown(p.Name), number+int64(rows.Rows))
		}
		for i := range rows.Rows {
			number++
			if err := b.endRow(number, nil, e.convert(b, rows, i, partition)); err != nil {
				return err
			}
		}
	}
}

// partition returns the values in a part's path, as one row.
func (e *exportSource) partition(name string) ([]batch.Vector, error) {
	values, dirs := make([]batch.Vector, len(e.keys)), strings.Split(filepath.ToSlash(name), "/")
	if declared, ok := e.declared[name]; ok {
		dirs = strings.Split(declared.partition, "/")
	}
	for i, key := range e.keys {
		_, escaped, found := strings.Cut(dirs[min(i, len(dirs)-1)], "=")
		text, err := url.PathUnescape(escaped)
		if !found || err != nil {
			return nil, fmt.Errorf("%s is not in a partition of %s", e.shown(name), key.Name)
		}
		if values[i] = batch.NewVector(schema.Of(schema.String)); text == "__HIVE_DEFAULT_PARTITION__" {
			values[i].AppendNull()
		} else {
			values[i].AppendBytes([]byte(text))
		}
	}
	return values, nil
}

func (e *exportSource) convert(b *builder, rows *batch.Batch, row int, partition []batch.Vector) error {
	for i, c := range e.targets {
		if c == nil || c.leftOut {
			continue
		}
		var err error
		if i < len(rows.Columns) {
			err = e.add(b, c, &rows.Columns[i], row)
		} else {
			err = e.add(b, c, &partition[i-len(rows.Columns)], 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *exportSource) add(b *builder, c *column, v *batch.Vector, i int) error {
	var text []byte
	switch {
	case v.Nulls[i]:
		if b.addNull(c) != nil {
			return fmt.Errorf("column %s does not allow NULL", c.Name)
		}
		return nil
	case v.Type.Kind.IsNested():
		e.scratch = json.AppendValue(e.scratch[:0], v, i)
		text = e.scratch
	case v.Class == batch.Bytes:
		text = v.BytesAt(i)
		// Files of a warehouse do not spell numbers and dates by region, so nothing is guessed.
		if c.IsNumber() && bytes.ContainsRune(text, ',') || c.IsDate() && c.Clue(text) != literal.Any {
			return valueFault(c, text, errors.New("is not written as Hive writes it; load-csv reads other spellings"))
		}
	case v.Type.Kind == schema.Boolean && c.IsNumber():
		e.scratch = value.AppendInt(e.scratch[:0], v.Ints[i])
		text = e.scratch
	default:
		e.scratch = format.Spell(e.scratch[:0], v, i)
		text = e.scratch
	}
	if err := b.addValue(c, text, literal.Spelling{UTC: true}); err != nil {
		return valueFault(c, text, err)
	}
	return nil
}
