package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

// column is a column as it is written.
type column struct {
	schema.Column
	// Read is the type that the value is decoded to. If that is not the column's own, a cast follows.
	Read schema.Type `json:"read"`
	// Fixed is set when a flag or an existing table chose the type, so data never changes it.
	Fixed bool `json:"fixed,omitempty"`
}

// chooseColumns gives t its columns, with their names and types in the warehouse.
func (r *run) chooseColumns(t *table) error {
	fields := t.fields
	if len(r.Columns) > 0 {
		fields = nil
		for _, name := range r.Columns {
			f, err := t.field(name, "--columns")
			if err != nil {
				return err
			}
			if slices.Contains(fields, f) {
				return fmt.Errorf("--columns names %s twice", f.Name)
			}
			fields = append(fields, f)
		}
	}
	comments, sourceNames := map[string]string{}, make([]string, len(fields))
	if t.def != nil {
		for _, c := range t.def.Columns {
			comments[c.Name] = shortComment(c.Comment)
		}
	}
	for i, f := range fields {
		sourceNames[i] = f.Name
	}
	for i, name := range warehouse.ColumnNames(sourceNames) {
		f := fields[i]
		if name != f.Name {
			r.note("%s: the column %q is called %s in the warehouse, as Hive cannot hold its own name", t.label(), f.Name, name)
		}
		c := column{Column: schema.Column{Name: name, Comment: comments[f.Name], Source: f.Source}}
		if err := r.chooseType(&c, t); err != nil {
			return err
		}
		t.columns = append(t.columns, c)
	}
	return nil
}

// shortComment cuts a column's comment to the 256 UTF-16 units that Hive's metastore takes.
func shortComment(comment string) string {
	units := 0
	for at, r := range comment {
		if units += utf16.RuneLen(r); units > 256 {
			return comment[:at]
		}
	}
	return comment
}

var javaTypes = map[string]schema.Kind{
	"string": schema.String, "integer": schema.Int, "long": schema.BigInt, "boolean": schema.Boolean, "float": schema.Float,
	"double": schema.Double, "bigdecimal": schema.Decimal, "date": schema.Date, "timestamp": schema.Timestamp,
}

func (r *run) chooseType(c *column, t *table) error {
	s := c.Source
	if c.Type = s.HiveType(); s.Type == schema.SQLTinyInt && r.db.Config.TinyIntAsNumber {
		c.Type = s.WideType()
	}
	c.Read = c.Type
	if java, ok := r.JavaTypes[strings.ToLower(s.Name)]; ok {
		kind, known := javaTypes[strings.ToLower(java[strings.LastIndexByte(java, '.')+1:])]
		switch {
		case known && kind == c.Type.Kind:
			c.Fixed = true
		case kind == schema.String:
			// The server's own text, where the decoder can give it.
			if c.Read = s.WideType(); s.Type.IsInteger() || s.Type.IsBinary() {
				c.Read = schema.Of(schema.String)
			}
			c.Type, c.Fixed = schema.Of(schema.String), true
		case !known || kind >= schema.Date || kind == schema.Decimal || !c.castTo(schema.Of(kind)):
			return fmt.Errorf("--map-column-java: the %s column %s cannot become %s; a number can become Integer, Long, Float, Double or Boolean, and anything String",
				strings.ToUpper(string(s.Type)), s.Name, java)
		}
	}
	hive, ok := r.HiveTypes[strings.ToLower(s.Name)]
	if ok && !c.castTo(hive) {
		return fmt.Errorf("--map-column-hive: the %s column %s cannot become %s", strings.ToUpper(string(s.Type)), s.Name, hive.DDL())
	}
	if ok && hive.Kind == schema.Binary && t.layout.Format == schema.Text {
		t.layout.Dialect.HexBinary = false // Hive reads BINARY from base64
	}
	return nil
}

// castTo fixes the column's type, and reports whether any value of its source could have that type.
func (c *column) castTo(to schema.Type) bool {
	from := c.Read.Kind
	if from == schema.Boolean && to.Kind.IsNumeric() {
		c.Read = c.Source.WideType()
	}
	c.Type, c.Fixed = to, true
	number := func(k schema.Kind) bool { return k.IsNumeric() || k == schema.Boolean }
	dated := func(k schema.Kind) bool { return k == schema.Date || k == schema.Timestamp }
	return !to.Kind.IsNested() &&
		(from == to.Kind || from.IsText() || to.Kind.IsText() || number(from) && number(to.Kind) || dated(from) && dated(to.Kind))
}

// checkMappings refuses a type mapping that names no imported column.
func (r *run) checkMappings() error {
	for flag, names := range map[string][]string{
		"--map-column-java": slices.Sorted(maps.Keys(r.JavaTypes)), "--map-column-hive": slices.Sorted(maps.Keys(r.HiveTypes)),
	} {
		for _, name := range names {
			if !slices.ContainsFunc(r.tables, func(t *table) bool { return t.columnOf(name) >= 0 }) {
				return fmt.Errorf("%s: no imported column is called %q", flag, name)
			}
		}
	}
	return nil
}

// columnOf returns the position of the column that is read from the source column of this name, or -1.
func (t *table) columnOf(sourceName string) int {
	return slices.IndexFunc(t.columns, func(c column) bool { return strings.EqualFold(c.Source.Name, sourceName) })
}

// decoderColumns returns the columns as the row decoder takes them.
func (t *table) decoderColumns() []mysqldb.Column {
	columns := make([]mysqldb.Column, len(t.columns))
	for i, c := range t.columns {
		columns[i].Column = c.Column
		columns[i].Type = c.Read
	}
	return columns
}

// keepWideTypes gives a replaced table's columns the wider types that an earlier import gave them.
func (t *table) keepWideTypes(published []schema.Column) {
	for i := range t.columns {
		c := &t.columns[i]
		if old := schema.IndexOf(published, c.Name); !c.Fixed && old >= 0 && published[old].Source == c.Source && published[old].Type.Equal(c.Source.WideType()) {
			c.Type, c.Read = published[old].Type, published[old].Type
		}
	}
}

// widen lets column i hold a value that did not fit, or says why it may not.
func (r *run) widen(t *table, i int, misfit string) error {
	c := &t.columns[i]
	wide := c.Source.WideType()
	problem := fmt.Sprintf("column %s holds %s, which %s cannot hold", c.Source.Name, misfit, c.Read.DDL())
	switch {
	case c.Read.Equal(wide) || c.Read.Kind == schema.String:
		return rejected{fmt.Errorf("%s; remove its --map-column-java, or convert it in a --query", problem)}
	case c.Fixed && c.Type.Kind.IsText() && c.Read.Kind != schema.Boolean:
		c.Read = wide // the files' type stays as it is
		return nil
	case t.dest.keepsRows() && (t.dest.old == nil || schema.IndexOf(t.dest.published(), c.Name) >= 0):
		return rejected{fmt.Errorf("%s, and the rows in %s have that type; correct the value, or import the table anew with --delete-target-dir --allow-widening", problem, t.dest.dir)}
	case c.Fixed:
		return rejected{fmt.Errorf("%s; correct the value, or give the column the type %s", problem, wide.DDL())}
	case r.Widening == WidenNever:
		return rejected{fmt.Errorf("%s; --allow-widening makes it %s, and the table that reads these files must then say so too", problem, wide.DDL())}
	case r.Widening == WidenUnpublished && slices.ContainsFunc(t.dest.published(), func(old schema.Column) bool { return old.Name == c.Name && old.Type.Equal(c.Type) }):
		return rejected{fmt.Errorf("%s, and the table is published with that type; --allow-widening accepts the change to %s", problem, wide.DDL())}
	}
	r.note("%s: %s, so it is widened to %s", t.label(), problem, wide.DDL())
	c.Type, c.Read = wide, wide
	return nil
}

// rejected marks a failure that lies in the rows themselves, so that resuming cannot help.
type rejected struct{ error }

func (e rejected) Unwrap() error { return e.error }
