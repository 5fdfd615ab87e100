package mysqldb

import (
	"fmt"
	"strings"
)

// QuoteName returns name as an identifier.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteString returns s as a literal that means the same in every SQL mode.
func QuoteString(s string) string {
	if s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r == '\'' || r == '\\' || r < ' ' || r > '~' }) {
		return "'" + s + "'"
	}
	return fmt.Sprintf("_utf8mb4 X'%x'", s)
}

// QuoteStrings returns a list for IN.
func QuoteStrings(values []string) string {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = QuoteString(v)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}
