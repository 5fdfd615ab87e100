// Package avro writes and reads Avro container files.
//
// Imported columns get Sqoop's schema, except where that would lose a value.
// Other columns get the schema that Hive derives from a table.
package avro

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

const (
	magic     = "Obj\x01"
	syncBytes = 16
)

// form is how a value is held in a file.
type form uint8

const (
	asNull form = iota
	asBoolean
	asLong // or int
	asFloat
	asDouble
	asBytes // or string
	asDecimal
	asSpelling
	asDateMillis
	asTimestampMillis
	asDurationMillis
	asArray
	asMap
	asRecord
	// These are only read.
	asTimestampNanos
	asEnum
	asUnion
	asDefault // a field that the file lacks
)

// The JSON of a schema. A type is a name, a union as a list, or a typeJSON.
type (
	typeJSON struct {
		Type        json.RawMessage `json:"type"`
		Name        string          `json:"name,omitempty"`
		Namespace   string          `json:"namespace,omitempty"`
		Doc         string          `json:"doc,omitempty"`
		LogicalType string          `json:"logicalType,omitempty"`
		Precision   int             `json:"precision,omitempty"`
		Scale       *int            `json:"scale,omitempty"`
		MaxLength   int             `json:"maxLength,omitempty"`
		Size        int             `json:"size,omitempty"`
		Symbols     []string        `json:"symbols,omitempty"`
		Items       json.RawMessage `json:"items,omitempty"`
		Values      json.RawMessage `json:"values,omitempty"`
		Fields      []fieldJSON     `json:"fields,omitempty"`
		TableName   string          `json:"tableName,omitempty"`
	}
	fieldJSON struct {
		Name       string          `json:"name"`
		Type       json.RawMessage `json:"type"`
		Doc        string          `json:"doc,omitempty"`
		Default    json.RawMessage `json:"default"`
		Aliases    []string        `json:"aliases,omitempty"`
		ColumnName string          `json:"columnName,omitempty"`
		SQLType    json.RawMessage `json:"sqlType,omitempty"`
	}
)

func (t typeJSON) raw() json.RawMessage {
	text, _ := json.Marshal(t) // it holds nothing that can fail
	return text
}

func quoted(word string) json.RawMessage { return json.RawMessage(`"` + word + `"`) }

// plan is how one column or member is written. Every one is a union of null and its type.
type plan struct {
	form     form
	json     json.RawMessage
	declared schema.Type // what Hive sees
	children []plan
}

func (p plan) nullable() json.RawMessage {
	if p.form == asNull {
		return p.json
	}
	return json.RawMessage(`["null",` + string(p.json) + `]`)
}

func simple(f form, name string, declared schema.Kind) plan {
	return plan{form: f, json: quoted(name), declared: schema.Of(declared)}
}

func logical(f form, base string, t typeJSON, declared schema.Type) plan {
	t.Type = quoted(base)
	return plan{form: f, json: t.raw(), declared: declared}
}

type planner struct {
	layout  schema.Layout
	records int
}

// planTable returns the plan of a table's rows.
func planTable(t *schema.Table) (plan, error) {
	record := typeJSON{Name: recordName(t.Name)}
	if format.Imported(t.Columns) {
		record.Doc, record.TableName = "Sqoop import of "+t.Name, t.Name
	}
	return (&planner{layout: t.Layout}).record(record, t.Columns)
}

func (p *planner) record(record typeJSON, columns []schema.Column) (plan, error) {
	whole := plan{form: asRecord, declared: schema.Of(schema.Struct)}
	for i, name := range fieldNames(columns) {
		c := columns[i]
		child, err := p.column(c)
		if err != nil {
			return plan{}, fmt.Errorf("column %s: %w", c.Name, err)
		}
		field := fieldJSON{Name: name, Type: child.nullable()}
		if c.Source.Type != "" {
			field.SQLType = quoted(jdbcType(c))
		}
		if c.Source.Type != "" || name != c.Name {
			field.ColumnName = cmp.Or(c.Source.Name, c.Name)
		}
		record.Fields, whole.children = append(record.Fields, field), append(whole.children, child)
		whole.declared.Fields = append(whole.declared.Fields, schema.Column{Name: name, Type: child.declared, Comment: c.Comment})
	}
	record.Type = quoted("record")
	whole.json = record.raw()
	return whole, nil
}

// column applies Sqoop's conventions where they differ from Hive's.
func (p *planner) column(c schema.Column) (plan, error) {
	// Hive and Sqoop count milliseconds, so only text keeps a finer time.
	kind, source, fine := c.Type.Kind, c.Source, c.Source.Scale > 3
	switch {
	case source.Type == "":
	case kind == schema.Int && source.Type == schema.SQLMediumInt && source.Unsigned:
		return simple(asLong, "long", schema.BigInt), nil
	case kind == schema.TinyInt || kind == schema.SmallInt:
		return simple(asLong, "int", schema.Int), nil
	case kind == schema.Decimal && !p.layout.LogicalDecimals, kind == schema.Timestamp && fine:
		return simple(asSpelling, "string", schema.String), nil
	case p.layout.LogicalTimes:
	case kind == schema.Date:
		return simple(asDateMillis, "long", schema.BigInt), nil
	case kind == schema.Timestamp:
		return simple(asTimestampMillis, "long", schema.BigInt), nil
	case kind.IsText() && source.Type == schema.SQLTime && !fine:
		return simple(asDurationMillis, "long", schema.BigInt), nil
	}
	return p.hiveType(c.Type)
}

func (p *planner) hiveType(t schema.Type) (plan, error) {
	switch t.Kind {
	case schema.Void:
		return simple(asNull, "null", t.Kind), nil
	case schema.Boolean:
		return simple(asBoolean, "boolean", t.Kind), nil
	case schema.TinyInt, schema.SmallInt, schema.Int:
		return simple(asLong, "int", schema.Int), nil
	case schema.BigInt:
		return simple(asLong, "long", t.Kind), nil
	case schema.Float:
		return simple(asFloat, "float", t.Kind), nil
	case schema.Double:
		return simple(asDouble, "double", t.Kind), nil
	case schema.String:
		return simple(asBytes, "string", t.Kind), nil
	case schema.Binary:
		return simple(asBytes, "bytes", t.Kind), nil
	case schema.Char, schema.Varchar:
		return logical(asBytes, "string", typeJSON{LogicalType: t.Kind.String(), MaxLength: t.Length}, t), nil
	case schema.Decimal:
		return logical(asDecimal, "bytes", typeJSON{LogicalType: "decimal", Precision: t.Precision, Scale: &t.Scale}, t), nil
	case schema.Date:
		return logical(asLong, "int", typeJSON{LogicalType: "date"}, t), nil
	case schema.Timestamp:
		return logical(asTimestampMillis, "long", typeJSON{LogicalType: "timestamp-millis"}, t), nil
	case schema.Struct:
		p.records++
		return p.record(typeJSON{Name: fmt.Sprintf("record_%d", p.records-1)}, t.Fields)
	}
	item, err := p.hiveType(t.Fields[len(t.Fields)-1].Type)
	if t.Kind == schema.Array {
		list := typeJSON{Type: quoted("array"), Items: item.nullable()}
		return plan{asArray, list.raw(), schema.ArrayOf(item.declared), []plan{item}}, err
	}
	if key := t.Fields[0].Type; !key.Kind.IsText() {
		return plan{}, fmt.Errorf("the keys of an Avro map must be strings, not %s", key)
	}
	list := typeJSON{Type: quoted("map"), Values: item.nullable()}
	return plan{asMap, list.raw(), schema.MapOf(schema.Of(schema.String), item.declared), []plan{item}}, err
}

var jdbcTypes = map[schema.SQLType]string{
	schema.SQLTinyInt: "-6", schema.SQLSmallInt: "5", schema.SQLMediumInt: "4", schema.SQLInt: "4", schema.SQLBigInt: "-5",
	schema.SQLBit: "-7", schema.SQLDecimal: "3", schema.SQLFloat: "7", schema.SQLDouble: "8", schema.SQLYear: "91",
	schema.SQLDate: "91", schema.SQLTime: "92", schema.SQLDateTime: "93", schema.SQLTimestamp: "93", schema.SQLChar: "1",
	schema.SQLEnum: "1", schema.SQLSet: "1", schema.SQLVarchar: "12", schema.SQLText: "-1", schema.SQLJSON: "-1",
	schema.SQLBinary: "-2", schema.SQLGeometry: "-2", schema.SQLVarbinary: "-3", schema.SQLBlob: "-4",
}

// jdbcType returns the java.sql.Types code that Sqoop records for a column.
func jdbcType(c schema.Column) string {
	t := c.Source.Type
	if c.Type.Kind == schema.Boolean {
		t = schema.SQLBit
	} else if c.Source.Unsigned && (t == schema.SQLMediumInt || t == schema.SQLInt) {
		t = schema.SQLBigInt
	}
	return jdbcTypes[t]
}

// Declare changes t's columns and properties to those through which Hive reads its files.
func Declare(t *schema.Table) error {
	p, err := planTable(t)
	if err != nil {
		return err
	}
	t.Columns = p.declared.Fields
	// Hive derives a schema in lower case, and Avro would find no field of another name.
	if names := p.declared.String(); names != strings.ToLower(names) {
		bare, err := planTable(&schema.Table{Name: t.Name, Columns: t.Columns})
		if err != nil {
			return err
		}
		properties := map[string]string{"avro.schema.literal": string(bare.json)}
		maps.Copy(properties, t.Properties)
		t.Properties = properties
	}
	return nil
}
