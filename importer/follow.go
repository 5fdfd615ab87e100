package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

// follow makes t's files match those that stay in its directory, or says what change forbids that.
func (r *run) follow(ctx context.Context, t *table) error {
	d := t.dest
	names, err := warehouse.DataFiles(r.FS, d.dir)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !d.survives(name) })
	switch {
	case d.foreign:
	case d.old != nil && len(names) == 0 && r.Hive == nil || d.old != nil && len(names) == 0 && d.existing == Replace:
		t.keepWideTypes(d.old.Columns)
		if r.Hive != nil {
			r.keepLayout(t, d.old.Layout)
		}
	case d.old != nil:
		if t.layout.Format != d.old.Layout.Format && r.Hive == nil {
			return fmt.Errorf("%s holds %s files, and this run would add %s; choose the same format, or another directory", d.dir, d.old.Layout.Format, t.layout.Format)
		}
		r.keepLayout(t, d.old.Layout)
		if err := r.followColumns(t); err != nil {
			return fmt.Errorf("%s: %w, which the files in %s cannot follow; import the table anew, or map the column to its old type with --map-column-hive", t.label(), err, d.dir)
		}
		d.undeclarable = d.old.NoDDL
	case len(names) > 0 && t.layout.Dialect.EscapeCRLF: // the files are Sqoop's, which escapes nothing unasked
		t.layout.Dialect.Escape, t.layout.Dialect.EscapeCRLF = "", false
	}
	return r.keepParts(ctx, t, names)
}

// keepLayout gives t the layout of published files. Only what changes no old row may differ.
func (r *run) keepLayout(t *table, old schema.Layout) {
	asked := t.layout
	t.layout = old
	if asked.Codec != "" || r.Hive == nil {
		t.layout.Codec = asked.Codec
	}
	if asked.Format != schema.Text && asked.Format != old.Format {
		r.note("%s: the table in %s keeps its format, %s", t.label(), t.dest.dir, old.Format)
	}
	if old.Format != schema.Text {
		return
	}
	if a := asked.Dialect; asked.Format == schema.Text {
		t.layout.Dialect.ReplaceDelims, t.layout.Dialect.Replacement = a.ReplaceDelims, a.Replacement
		if o := old.Dialect; r.Hive == nil && (a.Field != o.Field || a.Line != o.Line || a.Enclose != o.Enclose || a.NullString != o.NullString || a.NullOther != o.NullOther) ||
			a.Field != o.Field && a.Field != schema.HiveDialect().Field {
			r.note("%s: keeping the delimiters and NULL markers of the files in %s", t.label(), t.dest.dir)
		}
	}
}

// followColumns puts t's columns in the published order and types, with those that are new at the end.
func (r *run) followColumns(t *table) error {
	added := slices.Clone(t.columns)
	t.columns = nil
	for _, old := range t.dest.old.Columns {
		i := slices.IndexFunc(added, func(c column) bool { return strings.EqualFold(c.Name, old.Name) })
		if i < 0 {
			return fmt.Errorf("the column %s is gone", old.Name)
		}
		c := added[i]
		added = slices.Delete(added, i, i+1)
		switch widened := c.Source == old.Source && old.Type.Equal(c.Source.WideType()); {
		case c.Type.Kind == schema.Timestamp && old.Type.Kind == schema.Timestamp && (c.Source.Type == schema.SQLTimestamp) != (old.Source.Type == schema.SQLTimestamp):
			return fmt.Errorf("the column %s has changed from %s to %s, and with that its time zone", c.Name, describeSource(old.Source), describeSource(c.Source))
		case c.Type.Equal(old.Type):
		case widened && !c.Fixed:
			c.Type, c.Read = old.Type, old.Type
		case holds(old.Type, c.Type) && !c.Fixed:
			c.castTo(old.Type)
		case holds(c.Type, old.Type) && t.layout.Format == schema.Text:
			r.note("%s: the column %s grows from %s to %s", t.label(), c.Name, old.Type.DDL(), c.Type.DDL())
		default:
			return fmt.Errorf("the column %s has changed from %s to %s", c.Name, old.Type.DDL(), c.Type.DDL())
		}
		if t.layout.Format == schema.Avro && avroField(c.Column, t.layout) != avroField(old, t.layout) {
			return fmt.Errorf("the column %s has changed in Avro from %s to %s", c.Name, avroField(old, t.layout), avroField(c.Column, t.layout))
		}
		if old.Source.Type.IsCharacter() != c.Source.Type.IsCharacter() && t.layout.Dialect.NullString != t.layout.Dialect.NullOther {
			return fmt.Errorf("the column %s has changed from %s to %s, and with that its NULL marker", c.Name, describeSource(old.Source), describeSource(c.Source))
		}
		t.columns = append(t.columns, c)
	}
	for _, c := range added {
		r.note("%s: the new column %s comes last, and is NULL in the rows that were imported before", t.label(), c.Name)
	}
	t.columns = append(t.columns, added...)
	return nil
}

// avroField returns the name and type that Avro files give a column, which depend on its source too.
func avroField(c schema.Column, layout schema.Layout) string {
	declared, err := writer.Declare(&schema.Table{Columns: []schema.Column{c}, Layout: layout})
	if err != nil {
		return err.Error()
	}
	return declared.Columns[0].Name + " " + declared.Columns[0].Type.DDL()
}

func describeSource(s schema.Source) string {
	if s.Scale > 0 && s.Type != schema.SQLDecimal {
		return fmt.Sprintf("%s(%d)", strings.ToUpper(string(s.Type)), s.Scale)
	}
	return strings.ToUpper(string(s.Type))
}

// holds reports whether every number of type narrow is also one of type wide.
func holds(wide, narrow schema.Type) bool {
	switch {
	case wide.Kind.IsInteger() && narrow.Kind.IsInteger():
		return wide.Kind >= narrow.Kind
	case wide.Kind == schema.Decimal && narrow.Kind == schema.Decimal:
		return wide.Scale >= narrow.Scale && wide.Precision-wide.Scale >= narrow.Precision-narrow.Scale
	case wide.Kind == schema.Decimal && narrow.Kind.IsInteger():
		return wide.Precision-wide.Scale >= 19
	}
	return false
}

// keepParts lists the files that stay. One that the manifest lacks is read once, to join it.
func (r *run) keepParts(ctx context.Context, t *table, names []string) error {
	d, listed := t.dest, map[string]format.Part{}
	if d.old != nil {
		for _, p := range d.old.Parts {
			listed[p.Name] = p
		}
	}
	for _, name := range names {
		d.numberAfter(name)
		part, ok := listed[name]
		if delete(listed, name); !ok {
			var err error
			if part, err = r.adopt(ctx, t, name); err != nil {
				return err
			}
		}
		d.kept = append(d.kept, part)
	}
	for name := range listed {
		if d.survives(name) {
			r.note("%s: %s is in the manifest but missing from %s, and is taken off the list", t.label(), name, d.dir)
		}
	}
	return nil
}

// scan hands each batch of a file to visit.
func (r *run) scan(ctx context.Context, path string, columns []schema.Column, layout schema.Layout, visit func(*batch.Batch) error) error {
	decoder, err := reader.Open(r.FS, path, columns, layout, nil)
	if err != nil {
		return err
	}
	defer func() { _ = decoder.Close() }()
	for b := batch.New(columns); ctx.Err() == nil; {
		if err := decoder.Read(b); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
