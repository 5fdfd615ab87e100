package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/codec"
	"github.com/sqimport/sqimport/schema"
	"github.com/sqimport/sqimport/writer"
)

// layoutFlags choose the format of an import's files.
type layoutFlags struct {
	text, parquet, avro, orc      bool
	compress                      bool
	codec                         schema.Codec
	int64Timestamps, logicalTypes bool

	field, line, escape, enclose, optionallyEnclose *string
	nullString, nullOther, replacement              *string
	mysqlDelimiters, dropDelims                     bool
	// warnings are for the operator.
	warnings []string
}

func (f *layoutFlags) declareFormat() *flagGroup {
	return group("Format").
		toggle(&f.text, "as-textfile", "write delimited text (the default)").
		toggle(&f.parquet, "as-parquetfile", "write Parquet, with Snappy by default").
		toggle(&f.avro, "as-avrodatafile", "write Avro, in Sqoop's schema").
		toggle(&f.orc, "as-orcfile", "write ORC, with zlib by default").
		toggle(&f.compress, "compress z", "compress text with gzip and Avro with deflate").
		parsed("compression-codec", "compress with `CODEC`: gzip, snappy, zstd, bzip2, deflate, lz4 or none, or its Hadoop class", func(name string) (err error) {
			f.codec, err = codec.Parse(name)
			return err
		}).
		toggle(&f.int64Timestamps, "parquet-int64-timestamps", "write INT64 microseconds instead of INT96, which Hive before 4 cannot read").
		toggle(&f.logicalTypes, "avro-logical-types", "write dates, timestamps and decimals as Avro's logical types")
}

func (f *layoutFlags) declareText() *flagGroup {
	return group("Text").
		delimiter(&f.field, &f.warnings, "fields-terminated-by", "end fields with `CHAR` (default: a comma, or \\001 in a Hive import)").
		delimiter(&f.line, &f.warnings, "lines-terminated-by", "end rows with `CHAR` (default: \\n)").
		delimiter(&f.escape, &f.warnings, "escaped-by", "escape with `CHAR` as Sqoop does, instead of as Hive does; \\0 for no escaping").
		delimiter(&f.enclose, &f.warnings, "enclosed-by", "put `CHAR` around every field").
		delimiter(&f.optionallyEnclose, &f.warnings, "optionally-enclosed-by", "put `CHAR` around the fields that hold a delimiter").
		toggle(&f.mysqlDelimiters, "mysql-delimiters", "use a comma, \\n, the escape \\ and an optional '").
		nullMarker(&f.nullString, "null-string", "write `TEXT` for NULL in character columns (default: null)").
		nullMarker(&f.nullOther, "null-non-string", "write `TEXT` for NULL in other columns (default: null)").
		toggle(&f.dropDelims, "hive-drop-import-delims", "drop \\n, \\r and \\001 from strings, instead of escaping").
		optional(&f.replacement, "hive-delims-replacement", "replace \\n, \\r and \\001 in strings with `TEXT`, instead of escaping")
}

// delimiter declares a flag that takes one character in Sqoop's spellings. \0 gives the empty string.
func (g *flagGroup) delimiter(to **string, warnings *[]string, spaced, usage string) *flagGroup {
	name, _ := names(spaced)
	return g.parsed(spaced, usage, func(value string) error {
		character, err := parseDelimiter(value)
		if err == nil && value[0] != '\\' && character != value {
			*warnings = append(*warnings, fmt.Sprintf("--%s takes one character, so only %q of %q counts.", name, character, value))
		}
		*to = &character
		return err
	})
}

var delimiterEscapes = map[string]string{`\`: `\`, `\\`: `\`, `\t`: "\t", `\n`: "\n", `\r`: "\r", `\b`: "\b", `\"`: `"`, `\'`: `'`, `\0`: ""}

func parseDelimiter(value string) (string, error) {
	if character, ok := delimiterEscapes[value]; ok {
		return character, nil
	}
	if value != "" && value[0] != '\\' {
		_, size := utf8.DecodeRuneInString(value)
		return value[:size], nil
	}
	digits, numeric := strings.CutPrefix(value, `\0`)
	base := 8
	if hex, ok := strings.CutPrefix(strings.ToLower(digits), "x"); ok {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(digits, base, 16)
	if !numeric || err != nil || !utf8.ValidRune(rune(code)) {
		return "", fmt.Errorf(`'%s' is not one character; write it as itself, or like \t, \001 (octal) or \0x7c (hex)`, value)
	}
	return strings.Trim(string(rune(code)), "\x00"), nil
}

var javaEscape = regexp.MustCompile(`\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|[0-7]{1,2}|[btnfr"'\\])`)

// nullMarker declares a flag that Sqoop reads as the inside of a Java string. An escape that Java lacks, such as \N, is itself.
func (g *flagGroup) nullMarker(to **string, name, usage string) *flagGroup {
	return g.parsed(name, usage, func(value string) error {
		marker := javaEscape.ReplaceAllStringFunc(value, func(escape string) string {
			if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
				return string(rune(code))
			}
			if character, _, _, err := strconv.UnquoteChar(escape, escape[1]); err == nil {
				return string(character)
			}
			return escape
		})
		*to = &marker
		return nil
	})
}

// layout returns what the flags ask for. Under Sqoop's name, text is not escaped unasked.
func (f *layoutFlags) layout(forHive, asSqoop bool, properties map[string]string) (schema.Layout, error) {
	l := schema.Layout{Format: schema.Text, Codec: f.codec}
	chosen := 0
	for format, on := range map[schema.Format]bool{schema.Text: f.text, schema.Parquet: f.parquet, schema.Avro: f.avro, schema.ORC: f.orc} {
		if on {
			l.Format, chosen = format, chosen+1
		}
	}
	switch {
	case chosen > 1:
		return l, errors.New("give only one of the --as-... flags")
	case f.dropDelims && f.replacement != nil:
		return l, errors.New("give only one of --hive-drop-import-delims and --hive-delims-replacement")
	case f.enclose != nil && f.optionallyEnclose != nil:
		return l, errors.New("give only one of --enclosed-by and --optionally-enclosed-by")
	}
	switch l.Format {
	case schema.Parquet:
		l.Int64Timestamps = f.int64Timestamps
	case schema.Avro:
		l.LogicalTimes = f.logicalTypes
		l.LogicalDecimals = f.logicalTypes || strings.EqualFold(properties["sqoop.avro.logical_types.decimal.enable"], "true")
		if f.compress && l.Codec == "" {
			l.Codec = schema.Deflate
		}
	case schema.Text:
		if l.Dialect = f.dialect(forHive, asSqoop); f.compress && l.Codec == "" {
			l.Codec = schema.Gzip
		}
	}
	return l, writer.Check(l)
}

func (f *layoutFlags) dialect(forHive, asSqoop bool) schema.Dialect {
	d := schema.ImportDialect()
	explicit := f.mysqlDelimiters || f.escape != nil || f.enclose != nil || f.optionallyEnclose != nil
	if forHive && !explicit && f.line == nil {
		d.Field = "\x01"
	}
	if d.ReplaceDelims = f.dropDelims || f.replacement != nil; explicit || asSqoop || d.ReplaceDelims {
		d.Escape, d.EscapeCRLF = "", false
	}
	if f.mysqlDelimiters {
		d.Escape, d.Enclose = `\`, `'`
	}
	set := func(to, from *string) {
		if from != nil {
			*to = *from
		}
	}
	set(&d.Field, f.field)
	set(&d.Line, f.line)
	set(&d.Escape, f.escape)
	set(&d.Enclose, f.enclose)
	set(&d.Enclose, f.optionallyEnclose)
	set(&d.NullString, f.nullString)
	set(&d.NullOther, f.nullOther)
	set(&d.Replacement, f.replacement)
	d.EncloseAll = f.enclose != nil && *f.enclose != ""
	// As a delimiter, \0 is the character itself.
	d.Field, d.Line = cmp.Or(d.Field, "\x00"), cmp.Or(d.Line, "\x00")
	return d
}
