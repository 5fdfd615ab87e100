// Package text writes and reads delimited text, in Sqoop's dialects and Hive's.
//
// Whatever the dialect, a value is either written so that it can be told from the
// delimiters and from NULL, or refused.
package text

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// deeperSeparators are Hive's, for the levels of nesting below the map key's.
const deeperSeparators = "\x04\x05\x06\x07\x08\x0b\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1c\x1d\x1e\x1f"

// Check returns an error if no reader could make sense of files in the dialect.
func Check(d schema.Dialect) error {
	if d.Field == "" || d.Line == "" {
		return errors.New("text needs a field delimiter and a line delimiter")
	}
	roles := []struct{ name, char string }{
		{"field delimiter", d.Field}, {"line delimiter", d.Line}, {"enclosing character", d.Enclose}, {"escape character", d.Escape},
	}
	if d.Escape == d.Enclose {
		roles = roles[:3]
	}
	for i, role := range roles {
		if role.char == "" {
			continue
		}
		if utf8.RuneCountInString(role.char) != 1 {
			return fmt.Errorf("the %s %q is not one character", role.name, role.char)
		}
		if escapes(d) && d.EscapeCRLF && (role.char == "n" || role.char == "r") {
			return fmt.Errorf("the %s cannot be %q, because line breaks are escaped as n and r", role.name, role.char)
		}
		for _, other := range roles[:i] {
			if other.char == role.char {
				return fmt.Errorf("the %s and the %s are both %q", other.name, role.name, role.char)
			}
		}
		for _, marker := range []string{d.NullString, d.NullOther} {
			if i < 3 && strings.Contains(marker, role.char) {
				return fmt.Errorf("the NULL marker %q holds the %s; choose another marker", marker, role.name)
			}
			if i == 3 && strings.HasSuffix(strings.ReplaceAll(marker, d.Escape+d.Escape, ""), d.Escape) {
				return fmt.Errorf("the NULL marker %q ends in the escape character; choose another marker", marker)
			}
		}
	}
	return nil
}

// escapes reports whether d has an escape character that does more than double the enclosing one.
func escapes(d schema.Dialect) bool { return d.Escape != "" && d.Escape != d.Enclose }

// nullField returns the bytes that stand in a file for NULL in column c. They are never escaped.
func nullField(d schema.Dialect, c schema.Column) string {
	if d.EncloseAll {
		return d.Enclose + d.NullMarker(c) + d.Enclose
	}
	return d.NullMarker(c)
}

// separators returns the delimiters inside column c, the outermost first.
func separators(d schema.Dialect, c schema.Column) ([]string, error) {
	all := append([]string{cmp.Or(d.Collection, "\x02"), cmp.Or(d.MapKey, "\x03")}, strings.Split(deeperSeparators, "")...)
	n := levels(c.Type)
	if n > len(all) {
		return nil, fmt.Errorf("column %s is nested %d deep, and text has delimiters for %d levels", c.Name, n, len(all))
	}
	return all[:n], nil
}

func levels(t schema.Type) int {
	deepest := 0
	for _, f := range t.Fields {
		deepest = max(deepest, levels(f.Type))
	}
	switch t.Kind {
	case schema.Map:
		return deepest + 2
	case schema.Array, schema.Struct:
		return deepest + 1
	}
	return 0
}

// Declare returns the columns and dialect through which Hive reads what the given
// ones write, or says in one clause why Hive cannot.
func Declare(columns []schema.Column, d schema.Dialect) ([]schema.Column, schema.Dialect, error) {
	switch {
	case d.Enclose != "":
		return nil, d, fmt.Errorf("fields are enclosed in %q, which Hive's delimited text cannot declare", d.Enclose)
	case d.Line != "\n":
		return nil, d, fmt.Errorf("lines end in %q, and Hive reads only lines that end in a line feed", d.Line)
	}
	for _, char := range []string{d.Field, d.Escape} {
		// Hive takes a digit as the code of a byte, and an escaped n or r as a line break.
		if len(char) > 1 || strings.ContainsAny(char, "\r0123456789") || d.Escape != "" && strings.ContainsAny(char, "nr") {
			return nil, d, fmt.Errorf("%q cannot be a delimiter or an escape character in Hive", char)
		}
	}
	declared := slices.Clone(columns)
	for i, c := range declared {
		if c.Type.Kind == schema.Binary && d.HexBinary {
			declared[i].Type = schema.Of(schema.String)
		}
	}
	// One marker can be declared. Another does no harm where Hive fails to parse it, and so reads NULL.
	serves := func(marker string) bool {
		for i, c := range columns {
			if own := d.NullMarker(c); own != marker && (parses(declared[i].Type, own) || parses(declared[i].Type, marker)) {
				return false
			}
		}
		return true
	}
	for _, marker := range []string{d.NullString, d.NullOther} {
		if serves(marker) {
			d.NullString, d.NullOther, d.HexBinary = marker, marker, false
			return declared, d, nil
		}
	}
	return nil, d, fmt.Errorf("NULL is %q in some columns and %q in others, and a Hive table has one marker", d.NullString, d.NullOther)
}

// parses reports whether Hive reads text as a value of type t.
func parses(t schema.Type, text string) bool {
	v := batch.NewVector(t)
	return t.Kind.IsNested() || format.Parse(&v, []byte(text), false) == nil
}
