package schema

import "slices"

// Table is what a CREATE TABLE statement declares.
type Table struct {
	Database      string   `json:"database,omitempty"` // empty for the default database
	Name          string   `json:"name"`
	Comment       string   `json:"comment,omitempty"`
	External      bool     `json:"external,omitempty"`
	Columns       []Column `json:"columns"`
	PartitionKeys []Column `json:"partition_keys,omitempty"`
	Layout        Layout   `json:"layout"`
	// Location is empty when the data lies beside the table's DDL.
	Location   string            `json:"location,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`

	// The rest is declared only by HiveQL, never by an import.

	// SerDe is the class of ROW FORMAT SERDE where STORED AS cannot say the same.
	SerDe string `json:"serde,omitempty"`
	// SerDeProperties, if there are any, are written in place of Layout.Dialect.
	SerDeProperties map[string]string `json:"serde_properties,omitempty"`
	// Handler is the class of STORED BY. Such a table is keyed by its first column.
	Handler     string       `json:"handler,omitempty"`
	Buckets     *Buckets     `json:"buckets,omitempty"`
	Constraints []Constraint `json:"constraints,omitempty"`
}

// The SerDe properties that ROW FORMAT DELIMITED sets, and the class that reads them.
const (
	FieldDelimiter      = "field.delim"
	LineDelimiter       = "line.delim"
	CollectionDelimiter = "collection.delim"
	MapKeyDelimiter     = "mapkey.delim"
	EscapeCharacter     = "escape.delim"
	NullFormat          = "serialization.null.format"
	EscapeCRLF          = "serialization.escape.crlf"

	TextSerDe = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
)

// Buckets is a CLUSTERED BY clause. It is recorded, and does not change how files are written.
type Buckets struct {
	Columns  []string  `json:"columns"`
	SortedBy []SortKey `json:"sorted_by,omitempty"`
	Count    int       `json:"count"`
}

// SortKey is one entry of SORTED BY.
type SortKey struct {
	Column     string `json:"column"`
	Descending bool   `json:"descending,omitempty"`
}

// ConstraintKind is a constraint's keyword.
type ConstraintKind string

// The kinds of constraint. Key stands for primary, foreign and unique keys, which Hive does not enforce.
const (
	NotNull ConstraintKind = "NOT NULL"
	Default ConstraintKind = "DEFAULT"
	Check   ConstraintKind = "CHECK"
	Key     ConstraintKind = ""
)

// Constraint is a constraint of a column, or of the table if Column is empty.
type Constraint struct {
	Name     string         `json:"name,omitempty"`
	Column   string         `json:"column,omitempty"`
	Kind     ConstraintKind `json:"kind,omitempty"`
	Text     string         `json:"text,omitempty"` // the HiveQL after the keyword
	Disabled bool           `json:"disabled,omitempty"`
}

// AllColumns returns the columns and then the partition keys, as SELECT * does.
func (t *Table) AllColumns() []Column { return slices.Concat(t.Columns, t.PartitionKeys) }

// QualifiedName returns the table's name as DDL spells it.
func (t *Table) QualifiedName() string {
	if t.Database == "" {
		return QuoteName(t.Name)
	}
	return QuoteName(t.Database) + "." + QuoteName(t.Name)
}
