package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// QuoteName returns name as a HiveQL identifier.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteString returns s as a HiveQL literal. Hive's clients split scripts at
// semicolons and substitute ${...} even inside quotes, so those are written in octal.
func QuoteString(s string) string {
	var b strings.Builder
	b.WriteByte('\'')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '\\' || c == '\'':
			b.WriteByte('\\')
			b.WriteByte(c)
		case c < ' ' || c == ';' || c == '"' || c == 0x7f || strings.HasPrefix(s[i:], "${"):
			fmt.Fprintf(&b, `\%03o`, c)
		default:
			b.WriteByte(c)
		}
	}
	b.WriteByte('\'')
	return b.String()
}

// DDL returns the statement that declares t, with its final semicolon and newline.
func (t *Table) DDL(ifNotExists bool) string {
	var b strings.Builder
	b.WriteString("CREATE ")
	if t.External {
		b.WriteString("EXTERNAL ")
	}
	b.WriteString("TABLE ")
	if ifNotExists {
		b.WriteString("IF NOT EXISTS ")
	}
	b.WriteString(t.QualifiedName() + " " + indented(append(t.columnLines(t.Columns), t.constraintsOf("")...)))
	if t.Comment != "" {
		b.WriteString("\nCOMMENT " + QuoteString(t.Comment))
	}
	if len(t.PartitionKeys) > 0 {
		b.WriteString("\nPARTITIONED BY " + indented(t.columnLines(t.PartitionKeys)))
	}
	if t.Buckets != nil {
		b.WriteString(t.Buckets.clause())
	}
	properties := map[string]string{}
	maps.Copy(properties, t.Properties)
	b.WriteString(t.storageClauses(properties))
	if t.Location != "" {
		b.WriteString("\nLOCATION " + QuoteString(t.Location))
	}
	if len(properties) > 0 {
		b.WriteString("\nTBLPROPERTIES " + PropertyList(properties))
	}
	return b.String() + ";\n"
}

func (t *Table) storageClauses(properties map[string]string) string {
	with := ""
	if len(t.SerDeProperties) > 0 {
		with = "\nWITH SERDEPROPERTIES " + PropertyList(t.SerDeProperties)
	}
	switch {
	case t.Handler != "":
		return "\nSTORED BY " + QuoteString(t.Handler) + with
	case t.SerDe != "":
		stored := "TEXTFILE"
		if f := t.Layout.Format; f == Parquet || f == Avro || f == ORC {
			stored = strings.ToUpper(string(f))
		}
		return "\nROW FORMAT SERDE " + QuoteString(t.SerDe) + with + "\nSTORED AS " + stored
	}
	return t.Layout.clauses(properties)
}

func (b *Buckets) clause() string {
	var columns, keys []string
	for _, name := range b.Columns {
		columns = append(columns, QuoteName(name))
	}
	for _, key := range b.SortedBy {
		direction := " ASC"
		if key.Descending {
			direction = " DESC"
		}
		keys = append(keys, QuoteName(key.Column)+direction)
	}
	s := "\nCLUSTERED BY (" + strings.Join(columns, ", ") + ")"
	if keys != nil {
		s += " SORTED BY (" + strings.Join(keys, ", ") + ")"
	}
	return fmt.Sprintf("%s INTO %d BUCKETS", s, b.Count)
}

func (t *Table) constraintsOf(column string) []string {
	var clauses []string
	for _, c := range t.Constraints {
		if c.Column != column {
			continue
		}
		s := strings.TrimSpace(string(c.Kind) + " " + c.Text)
		if c.Name != "" {
			s = "CONSTRAINT " + QuoteName(c.Name) + " " + s
		}
		if c.Disabled {
			s += " DISABLE NOVALIDATE"
		}
		clauses = append(clauses, s)
	}
	return clauses
}

// clauses returns ROW FORMAT and STORED AS, and adds what only a table property can say.
func (l Layout) clauses(properties map[string]string) string {
	if l.Format != Text {
		return "\nSTORED AS " + strings.ToUpper(string(l.Format))
	}
	d := l.Dialect
	s := "\nROW FORMAT DELIMITED FIELDS TERMINATED BY " + QuoteString(d.Field)
	if d.Escape != "" {
		s += " ESCAPED BY " + QuoteString(d.Escape)
	}
	if d.Collection != "" {
		s += " COLLECTION ITEMS TERMINATED BY " + QuoteString(d.Collection)
	}
	if d.MapKey != "" {
		s += " MAP KEYS TERMINATED BY " + QuoteString(d.MapKey)
	}
	if d.NullString != `\N` {
		properties[NullFormat] = d.NullString
	}
	if d.EscapeCRLF {
		properties[EscapeCRLF] = "true"
	}
	return s + "\nSTORED AS TEXTFILE"
}

func (t *Table) columnLines(columns []Column) []string {
	lines := make([]string, len(columns))
	for i, c := range columns {
		lines[i] = strings.Join(append([]string{QuoteName(c.Name), c.Type.DDL()}, t.constraintsOf(c.Name)...), " ")
		if c.Comment != "" {
			lines[i] += " COMMENT " + QuoteString(c.Comment)
		}
	}
	return lines
}

// PropertyList returns properties as they follow TBLPROPERTIES.
func PropertyList(properties map[string]string) string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		lines = append(lines, QuoteString(key)+"="+QuoteString(properties[key]))
	}
	return indented(lines)
}

func indented(lines []string) string { return "(\n  " + strings.Join(lines, ",\n  ") + "\n)" }
