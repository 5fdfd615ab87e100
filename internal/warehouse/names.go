package warehouse

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// TableNames returns a name for each of a database's tables that Hive and any file system can hold.
// No two are equal ignoring case. Of names that differ only in case, one for which established
// is true keeps its own, or else the last in byte order, which is the one in lower case.
func TableNames(names []string, established func(name string) bool) []string {
	return uniqueNames(names, established, cleanTableName)
}

// ValidTableName reports whether a table or database can have this name as it is.
func ValidTableName(name string) bool { return name != "" && cleanTableName(name) == name }

func cleanTableName(name string) string {
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, name), "_")
}

// ColumnNames is TableNames for the columns of one table, which may hold almost any character.
func ColumnNames(names []string) []string {
	return uniqueNames(names, func(string) bool { return false }, func(name string) string {
		name = strings.Map(func(r rune) rune {
			// The metastore joins names with the first three. Clients that split scripts and
			// substitute variables do not all respect backticks.
			if strings.ContainsRune(",.:;`'\"\\{", r) || unicode.IsControl(r) || r > 0xffff {
				return '_'
			}
			return r
		}, name)
		return strings.TrimSpace(strings.NewReplacer("--", "__", "/*", "__").Replace(name))
	})
}

// uniqueNames replaces a name by its clean form and a digest of the original, so a replacement
// depends on no other name and stays the same from run to run.
func uniqueNames(names []string, established func(string) bool, clean func(string) string) []string {
	order := make([]int, len(names))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(names[b], names[a]) })
	result, taken := make([]string, len(names)), map[string]bool{}
	take := func(i int, name string) {
		if key := strings.ToLower(name); result[i] == "" && !taken[key] {
			result[i], taken[key] = name, true
		}
	}
	for _, first := range []bool{true, false} {
		for _, i := range order {
			if name := names[i]; name != "" && clean(name) == name && (!first || established(name)) {
				take(i, name)
			}
		}
	}
	for _, i := range order {
		for digest := []byte(names[i]); result[i] == ""; {
			sum := sha256.Sum256(digest)
			digest = sum[:]
			stem := strings.Trim(clean(names[i]), "_")
			if stem == "" {
				stem = "x"
			}
			take(i, fmt.Sprintf("%s_%x", stem, sum[:3]))
		}
	}
	return result
}
