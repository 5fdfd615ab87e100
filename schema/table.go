package schema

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
}

// QualifiedName returns the table's name as DDL spells it.
func (t *Table) QualifiedName() string {
	if t.Database == "" {
		return QuoteName(t.Name)
	}
	return QuoteName(t.Database) + "." + QuoteName(t.Name)
}
