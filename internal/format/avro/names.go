package avro

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sqimport/sqimport/schema"
)

// sqoopReserved are the words that Sqoop keeps out of the Java class behind its schema.
var sqoopReserved = strings.Fields(`abstract assert boolean break byte case catch char class const continue default do
	double else enum extends false final finally float for goto if implements import instanceof int interface long native
	new null package private protected public return short static strictfp super switch synchronized this throw throws
	transient true try void volatile while PROTOCOL_VERSION`)

var typeNames = strings.Fields("null boolean int long float double bytes string record enum array map fixed union error")

// identifier puts an underscore for each character that Avro's Java library refuses in a name.
func identifier(name string) string {
	name = strings.Map(func(r rune) rune {
		if r <= 0xffff && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, name)
	if name == "" || strings.IndexFunc(name, unicode.IsDigit) == 0 {
		return "_" + name
	}
	return name
}

func recordName(table string) string {
	name := identifier(table)
	if slices.Contains(typeNames, name) || strings.HasPrefix(name, "record_") {
		return "_" + name
	}
	return name
}

// fieldNames returns a name for each column, distinct even ignoring case.
func fieldNames(columns []schema.Column) []string {
	names, taken := make([]string, len(columns)), map[string]bool{}
	for i, c := range columns {
		base := c.Name
		if c.Source.Type != "" {
			base = strings.Join(strings.Fields(cmp.Or(c.Source.Name, c.Name)), "")
			if slices.Contains(sqoopReserved, base) || strings.HasPrefix(base, "_") {
				base = "_" + base
			}
		}
		base = identifier(base)
		names[i] = base
		for n := 2; taken[strings.ToLower(names[i])]; n++ {
			names[i] = base + "_" + strconv.Itoa(n)
		}
		taken[strings.ToLower(names[i])] = true
	}
	return names
}
