package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// key is the columns that a table is split on. Only the first may be NULL.
type key struct {
	parts []keyPart
	index string // empty if it is not known to be a table's index
}

type keyPart struct {
	mysqldb.Field
	sql string
	// cast names one of MariaDB's types that arrive as text but sort in their own way.
	cast string
}

// bound is the leading values of a real row's key. A range starts at one and ends before the next.
type bound []literal

type literal struct {
	sql  string // compares with the column exactly as the stored value does
	text string
	// charset and collation are set for text.
	charset, collation string
	// unsafe marks a value that an index and a comparison may place differently.
	unsafe bool
}

// rangeable reports whether ranges of a type's values partition its rows. ENUM and SET sort by
// one rule and compare by another.
func rangeable(t schema.SQLType) bool {
	return !slices.Contains([]schema.SQLType{
		schema.SQLEnum, schema.SQLSet, schema.SQLBit, schema.SQLJSON, schema.SQLGeometry, schema.SQLText, schema.SQLBlob,
	}, t)
}

// misordered reports whether an index on such text orders it in one way, and a comparison in
// another, so that a range loses rows. The index has a CHAR with its padding.
func misordered(t schema.SQLType, collation string) bool {
	return t == schema.SQLChar && (strings.Contains(collation, "_nopad_") || strings.HasPrefix(collation, "tis620_thai"))
}

// column returns what the catalog says of a table's column, or nothing.
func (s *source) column(name string) mysqldb.TableColumn {
	if s.def != nil {
		if i := slices.IndexFunc(s.def.Columns, func(c mysqldb.TableColumn) bool { return c.Name == name }); i >= 0 {
			return s.def.Columns[i]
		}
	}
	return mysqldb.TableColumn{}
}

func (s *source) keyPart(f mysqldb.Field) keyPart {
	p := keyPart{Field: f, sql: mysqldb.QuoteName(f.Name)}
	if own := s.column(f.Name).DataType; slices.Contains([]string{"uuid", "inet4", "inet6"}, own) {
		p.cast = strings.ToUpper(own)
	}
	return p
}

// indexKeys returns the usable leading columns of each index, the primary key's first.
func (s *source) indexKeys() []key {
	if s.def == nil {
		return nil
	}
	var keys []key
	for _, index := range s.def.Indexes {
		k := key{index: index.Name}
		for i, part := range index.Parts {
			f, err := s.field(part.Column, "")
			if err != nil || part.Prefix || !rangeable(f.Type) || misordered(f.Type, s.column(f.Name).Collation) ||
				i > 0 && f.Nullable || part.Descending != index.Parts[0].Descending {
				break
			}
			// A further part would bring a test for equal text, which picks a partition by a hash that equal values need not share.
			if k.parts = append(k.parts, s.keyPart(f)); s.def.Partitions != nil && f.Type.IsCharacter() {
				break
			}
		}
		if len(k.parts) > 0 {
			keys = append(keys, k)
		}
	}
	return keys
}

// prefixIndexes returns the indexes of def that hold only the start of a column for which match
// is true. A range of text over one loses rows, since starts need not sort as whole values do.
func prefixIndexes(def *mysqldb.Table, match func(column string) bool) (names []string) {
	for _, index := range def.Indexes {
		if slices.ContainsFunc(index.Parts, func(p mysqldb.IndexPart) bool { return p.Prefix && match(p.Column) }) {
			names = append(names, mysqldb.QuoteName(index.Name))
		}
	}
	return names
}

// hasText reports whether a column is a part of the key that holds text.
func (k key) hasText(column string) bool {
	return slices.ContainsFunc(k.parts, func(p keyPart) bool { return p.Name == column && p.Type.IsCharacter() })
}

func (k key) orderBy(direction string) string {
	terms := make([]string, len(k.parts))
	for i, p := range k.parts {
		terms[i] = p.sql + direction
	}
	return " ORDER BY " + strings.Join(terms, ", ")
}

// selectList gives two items for each part, from which bound makes its literal.
func (k key) selectList() string {
	items := make([]string, len(k.parts))
	for i, p := range k.parts {
		pattern := "%[1]s, 1"
		switch {
		case p.cast != "":
		case p.Type.IsCharacter():
			pattern = "%[1]s, CONCAT_WS(' ', CHARSET(%[1]s), COLLATION(%[1]s), HEX(%[1]s))"
		case p.Type == schema.SQLFloat || p.Type == schema.SQLDouble:
			pattern = "%[1]s + 0e0, 1" // every digit
		case p.Type == schema.SQLTimestamp: // whether the zone's offset is steady around it
			pattern = "%[1]s, UNIX_TIMESTAMP(%[1]s + INTERVAL 3 HOUR) - UNIX_TIMESTAMP(%[1]s - INTERVAL 3 HOUR) = 21600"
		}
		items[i] = fmt.Sprintf(pattern, p.sql)
	}
	return strings.Join(items, ", ")
}

func (k key) bound(row []string) bound {
	b := make(bound, len(k.parts))
	for i, p := range k.parts {
		text, extra := row[2*i], row[2*i+1]
		l := literal{sql: text, text: text}
		switch {
		case p.cast != "":
			l.sql = "CAST(" + mysqldb.QuoteString(text) + " AS " + p.cast + ")"
		case p.Type.IsCharacter():
			words := append(strings.Split(extra, " "), "", "")
			l.charset, l.collation, l.unsafe = words[0], words[1], misordered(p.Type, words[1])
			l.sql = fmt.Sprintf("_%s X'%s' COLLATE %s", l.charset, words[2], l.collation)
		case p.Type.IsBinary():
			l.sql = fmt.Sprintf("_binary X'%x'", text)
		case p.Type == schema.SQLTime:
			l.sql = "CAST(" + mysqldb.QuoteString(text) + " AS TIME(6))"
		case dated(p.Type):
			_, err := value.ParseTimestamp([]byte(text))
			l.sql, l.unsafe = mysqldb.QuoteString(text), err != nil || extra != "1"
		case (p.Type == schema.SQLFloat || p.Type == schema.SQLDouble) && !strings.Contains(text, "e"):
			l.sql += "e0"
		}
		b[i] = l
	}
	return b
}

func dated(t schema.SQLType) bool {
	return t == schema.SQLDate || t == schema.SQLDateTime || t == schema.SQLTimestamp
}

func (b bound) safe() bool { return !slices.ContainsFunc(b, func(l literal) bool { return l.unsafe }) }

// shared counts the leading values that two bounds have in common.
func (b bound) shared(other bound) int {
	n := 0
	for n < min(len(b), len(other)) && b[n].sql == other[n].sql {
		n++
	}
	return n
}

// between returns the condition for the rows from low up to high, either of which may be nil.
// NULL belongs to the first range.
func (k key) between(low, high bound) string {
	// Stating common leading values once saves the server comparisons on every row.
	from := max(0, min(low.shared(high), len(low)-1, len(high)-1))
	terms := k.equal(low[:from])
	if low != nil {
		terms = append(terms, k.compare(low, from, ">", ">="))
	}
	if high != nil {
		below := k.compare(high, from, "<", "<")
		if low == nil && k.parts[0].Nullable {
			below = "(" + below + " OR " + k.parts[0].sql + " IS NULL)"
		}
		terms = append(terms, below)
	}
	return strings.Join(terms, " AND ")
}

func (k key) equal(b bound) []string {
	var terms []string
	for i, l := range b {
		terms = append(terms, k.parts[i].sql+" = "+l.sql)
	}
	return terms
}

// compare writes out a comparison with b from part i on as OR terms, because MySQL uses no index for a row constructor.
func (k key) compare(b bound, i int, op, lastOp string) string {
	name := k.parts[i].sql
	if i == len(b)-1 {
		return name + " " + lastOp + " " + b[i].sql
	}
	return fmt.Sprintf("(%s %s %s OR %[1]s = %[3]s AND %s)", name, op, b[i].sql, k.compare(b, i+1, op, lastOp))
}
