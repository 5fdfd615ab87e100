package lower

import (
	"fmt"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/schema"
)

// ScanColumn returns the name that ScanFunction gives to a column.
func ScanColumn(index int) string { return fmt.Sprintf("s%d", index) }

func (l *lowerer) scan(s *plan.Scan) {
	if s.Parquet != nil {
		l.parquet(s)
		return
	}
	l.write("SELECT ")
	l.each(len(s.Columns), func(i int) { l.stored(ScanColumn(i), s.Columns[i]) })
	fmt.Fprintf(l.Builder, " FROM %s(%d)", ScanFunction, len(l.program.Scans))
	l.program.Scans = append(l.program.Scans, s)
}

// stored reads a column from files, in which text may be longer than its type allows and a CHAR is padded.
func (l *lowerer) stored(name string, c *plan.Column) {
	l.write(fitted(name, c.Of), " AS ", l.name(c))
}

func fitted(value string, t schema.Type) string {
	if t.Length > 0 {
		value = fmt.Sprintf("left(%s, %d)", value, t.Length)
	}
	if t.Kind == schema.Char {
		value = "rtrim(" + value + ", ' ')"
	}
	return value
}

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

func (l *lowerer) parquet(s *plan.Scan) {
	files := s.Parquet
	l.program.Files = append(l.program.Files, files.Paths...)
	stored := s.Columns[:len(s.Columns)-len(files.Keys[0])]
	l.write("SELECT ")
	l.each(len(stored), func(i int) { l.stored(ScanColumn(i), stored[i]) })
	for k, key := range s.Columns[len(stored):] {
		l.write(", [")
		l.each(len(files.Keys), func(i int) { l.expr(files.Keys[i][k]) })
		l.write("][CAST(file_index AS BIGINT) + 1] AS ", l.name(key))
	}
	l.write(" FROM read_parquet([")
	l.each(len(files.Paths), func(i int) { l.write(quote(globEscaper.Replace(files.Paths[i]))) })
	// With a declared schema, a file may lack a column.
	l.write("], hive_partitioning = false, schema = MAP {")
	l.each(len(stored), func(i int) {
		l.write(quote(stored[i].Name), ": {name: ", quote(ScanColumn(i)), ", type: ", quote(TypeName(stored[i].Of)), ", default_value: NULL}")
	})
	l.write("})")
}
