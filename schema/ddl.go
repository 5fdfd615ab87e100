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
	b.WriteString(t.QualifiedName() + " " + columnList(t.Columns))
	if t.Comment != "" {
		b.WriteString("\nCOMMENT " + QuoteString(t.Comment))
	}
	if len(t.PartitionKeys) > 0 {
		b.WriteString("\nPARTITIONED BY " + columnList(t.PartitionKeys))
	}
	properties := map[string]string{}
	maps.Copy(properties, t.Properties)
	b.WriteString(t.Layout.clauses(properties))
	if t.Location != "" {
		b.WriteString("\nLOCATION " + QuoteString(t.Location))
	}
	if len(properties) > 0 {
		b.WriteString("\nTBLPROPERTIES " + propertyList(properties))
	}
	return b.String() + ";\n"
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
		properties["serialization.null.format"] = d.NullString
	}
	if d.EscapeCRLF {
		properties["serialization.escape.crlf"] = "true"
	}
	return s + "\nSTORED AS TEXTFILE"
}

func columnList(columns []Column) string {
	lines := make([]string, len(columns))
	for i, c := range columns {
		lines[i] = QuoteName(c.Name) + " " + c.Type.DDL()
		if c.Comment != "" {
			lines[i] += " COMMENT " + QuoteString(c.Comment)
		}
	}
	return indented(lines)
}

func propertyList(properties map[string]string) string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		lines = append(lines, QuoteString(key)+"="+QuoteString(properties[key]))
	}
	return indented(lines)
}

func indented(lines []string) string { return "(\n  " + strings.Join(lines, ",\n  ") + "\n)" }
