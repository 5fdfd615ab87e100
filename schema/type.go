// Package schema describes types, columns and tables as Hive sees them, maps
// MySQL's types onto them, and writes their DDL.
package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Kind is a Hive type without its parameters.
type Kind uint8

// The kinds of Hive's type system. The numeric kinds are in widening order.
const (
	Void Kind = iota
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Decimal
	Float
	Double
	String
	Varchar
	Char
	Binary
	Date
	Timestamp
	// LocalTimestamp is an instant, shown in the zone of the process.
	LocalTimestamp
	IntervalYearMonth
	IntervalDayTime
	Array
	Map
	Struct
)

// MaxPrecision is the most digits that a Hive DECIMAL holds.
const MaxPrecision = 38

var kindNames = [...]string{
	Void: "void", Boolean: "boolean", TinyInt: "tinyint", SmallInt: "smallint", Int: "int", BigInt: "bigint",
	Decimal: "decimal", Float: "float", Double: "double", String: "string", Varchar: "varchar", Char: "char",
	Binary: "binary", Date: "date", Timestamp: "timestamp", LocalTimestamp: "timestamp with local time zone",
	IntervalYearMonth: "interval_year_month",
	IntervalDayTime:   "interval_day_time", Array: "array", Map: "map", Struct: "struct",
}

func (k Kind) String() string { return kindNames[k] }

// MarshalText stores a kind by name, so that manifests do not depend on the order of the constants.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name in any letter case.
func (k *Kind) UnmarshalText(text []byte) error {
	for kind, name := range kindNames {
		if strings.EqualFold(name, string(text)) {
			*k = Kind(kind)
			return nil
		}
	}
	return fmt.Errorf("unknown type %q", text)
}

// IsInteger reports whether k is TINYINT, SMALLINT, INT or BIGINT.
func (k Kind) IsInteger() bool { return TinyInt <= k && k <= BigInt }

// IsNumeric reports whether k is an integer, DECIMAL, FLOAT or DOUBLE.
func (k Kind) IsNumeric() bool { return TinyInt <= k && k <= Double }

// IsText reports whether k is STRING, VARCHAR or CHAR.
func (k Kind) IsText() bool { return String <= k && k <= Char }

// IsNested reports whether k is ARRAY, MAP or STRUCT.
func (k Kind) IsNested() bool { return k >= Array }

// Bits returns the width of an integer kind.
func (k Kind) Bits() int { return 8 << (k - TinyInt) }

// Type is a Hive type. Compare types with Equal.
type Type struct {
	Kind      Kind `json:"kind"`
	Precision int  `json:"precision,omitempty"` // DECIMAL
	Scale     int  `json:"scale,omitempty"`     // DECIMAL
	Length    int  `json:"length,omitempty"`    // CHAR and VARCHAR, in characters
	// Fields holds an array's element, a map's key and value, or a struct's members.
	Fields []Column `json:"fields,omitempty"`
	// Union marks a struct that holds a UNIONTYPE: its tag, and then the alternatives, all but one of them NULL.
	Union bool `json:"union,omitempty"`
}

// Of returns the type of a kind that has no parameters.
func Of(k Kind) Type { return Type{Kind: k} }

// DecimalOf returns DECIMAL(precision,scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ArrayOf returns ARRAY<element>.
func ArrayOf(element Type) Type {
	return Type{Kind: Array, Fields: []Column{{Name: "element", Type: element}}}
}

// MapOf returns MAP<key,value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Column{{Name: "key", Type: key}, {Name: "value", Type: value}}}
}

// StructOf returns STRUCT<members>.
func StructOf(members ...Column) Type { return Type{Kind: Struct, Fields: members} }

// UnionOf returns UNIONTYPE<alternatives>.
func UnionOf(alternatives ...Type) Type {
	t := Type{Kind: Struct, Union: true, Fields: []Column{{Name: "tag", Type: Of(TinyInt)}}}
	for i, alternative := range alternatives {
		t.Fields = append(t.Fields, Column{Name: fmt.Sprint("tag_", i), Type: alternative})
	}
	return t
}

// TextOnly reports whether t is or holds a type that only delimited text can store.
func (t Type) TextOnly() bool {
	return t.Union || t.Kind == LocalTimestamp || slices.ContainsFunc(t.Fields, func(f Column) bool { return f.Type.TextOnly() })
}

// Lowered returns t without the letter case in which its members were declared.
func (t Type) Lowered() Type {
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i].Declared, t.Fields[i].Type = "", f.Type.Lowered()
	}
	return t
}

// Equal reports whether t and u are the same type. Member names compare ignoring case.
func (t Type) Equal(u Type) bool {
	if t.Kind != u.Kind || t.Union != u.Union || t.Precision != u.Precision || t.Scale != u.Scale || t.Length != u.Length || len(t.Fields) != len(u.Fields) {
		return false
	}
	for i, f := range t.Fields {
		if !strings.EqualFold(f.Name, u.Fields[i].Name) || !f.Type.Equal(u.Fields[i].Type) {
			return false
		}
	}
	return true
}

// String returns the type as DESCRIBE prints it, such as "array<decimal(10,2)>".
func (t Type) String() string {
	same := func(s string) string { return s }
	return t.text(same, same)
}

// DDL returns the type as a CREATE TABLE statement spells it.
func (t Type) DDL() string { return t.text(strings.ToUpper, QuoteName) }

func (t Type) text(keyword, member func(string) string) string {
	name := keyword(t.Kind.String())
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("%s(%d,%d)", name, t.Precision, t.Scale)
	case t.Kind == Char || t.Kind == Varchar:
		return fmt.Sprintf("%s(%d)", name, t.Length)
	case t.Kind.IsNested():
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.Type.text(keyword, member)
			if t.Kind == Struct && !t.Union {
				fields[i] = member(cmp.Or(f.Declared, f.Name)) + ":" + fields[i]
			}
		}
		if t.Union {
			name, fields = keyword("uniontype"), fields[1:]
		}
		return name + "<" + strings.Join(fields, ",") + ">"
	}
	return name
}

// Column is a table's column or a nested type's field. Every column may hold NULL.
type Column struct {
	Name    string `json:"name"`
	Type    Type   `json:"type"`
	Comment string `json:"comment,omitempty"`
	// Declared is the name of a struct's member as it was written, if that has capitals.
	Declared string `json:"-"`
	// Source is the MySQL column that an import read, and zero for any other column.
	Source Source `json:"source,omitzero"`
}

// IndexOf returns the position of the column called name, ignoring case, or -1.
func IndexOf(columns []Column, name string) int {
	for i := range columns {
		if strings.EqualFold(columns[i].Name, name) {
			return i
		}
	}
	return -1
}
