package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// The classes that name a format. Keyed tables keep their rows as Parquet.
const (
	HBaseHandler      = "org.apache.hadoop.hive.hbase.HBaseStorageHandler"
	ClouderaJSONSerDe = "com.cloudera.hive.serde.JSONSerDe"
	RegexSerDe        = "org.apache.hadoop.hive.serde2.RegexSerDe"

	jsonSerDe    = "org.apache.hadoop.hive.serde2.JsonSerDe"
	avroSerDe    = "org.apache.hadoop.hive.serde2.avro.AvroSerDe"
	orcSerDe     = "org.apache.hadoop.hive.ql.io.orc.OrcSerde"
	parquetSerDe = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"
)

var serDeFormats = map[string]schema.Format{
	schema.TextSerDe: schema.Text, avroSerDe: schema.Avro, orcSerDe: schema.ORC, parquetSerDe: schema.Parquet,
	RegexSerDe: schema.Text, "org.apache.hadoop.hive.contrib.serde2.RegexSerDe": schema.Text,
	jsonSerDe: schema.JSON, ClouderaJSONSerDe: schema.JSON,
	"org.apache.hive.hcatalog.data.JsonSerDe":    schema.JSON,
	"org.openx.data.jsonserde.JsonSerDe":         schema.JSON,
	"org.apache.hadoop.hive.serde2.OpenCSVSerde": schema.OpenCSV,
}

// fileFormats gives the SerDe of each STORED AS.
var fileFormats = map[string]string{
	"textfile": schema.TextSerDe, "org.apache.hadoop.mapred.TextInputFormat": schema.TextSerDe, "jsonfile": jsonSerDe,
	"avro": avroSerDe, "avrofile": avroSerDe, "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat": avroSerDe,
	"orc": orcSerDe, "orcfile": orcSerDe, "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat": orcSerDe,
	"parquet": parquetSerDe, "parquetfile": parquetSerDe, "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat": parquetSerDe,
}

// Define returns the table that a statement declares. The columns of LIKE and AS SELECT are the caller's to add.
func Define(s *syntax.CreateTable) (*schema.Table, error) {
	t := &schema.Table{Database: s.Name.Database, Name: s.Name.Name, Comment: s.Comment, External: s.External,
		Columns: s.Columns, PartitionKeys: s.PartitionKeys, Location: s.Location, Properties: s.Properties,
		Buckets: s.Buckets, Constraints: s.Constraints, Layout: schema.Layout{Format: schema.Text, Dialect: schema.HiveDialect()}}
	if err := CheckColumns(t); err != nil {
		return nil, err
	}
	return t, SetStorage(t, s.Storage)
}

// DefineView returns the names and comments of a view whose statement lists all its columns.
func DefineView(s *syntax.CreateView) *schema.Table {
	keys := max(0, len(s.Columns)-len(s.PartitionKeys))
	return &schema.Table{Database: s.Name.Database, Name: s.Name.Name, Comment: s.Comment, Properties: s.Properties,
		Columns: s.Columns[:keys:keys], PartitionKeys: s.Columns[keys:]}
}

// CheckColumns returns an error if a table's columns cannot go together.
func CheckColumns(t *schema.Table) error {
	seen := map[string]bool{}
	for _, c := range t.AllColumns() {
		if seen[c.Name] {
			return fmt.Errorf("column %s is declared twice", c.Name)
		}
		seen[c.Name] = true
	}
	for _, key := range t.PartitionKeys {
		if key.Type.Kind.IsNested() {
			return fmt.Errorf("partition key %s must have a primitive type", key.Name)
		}
	}
	if t.Buckets != nil {
		for _, name := range t.Buckets.Columns {
			if schema.IndexOf(t.Columns, name) < 0 {
				return fmt.Errorf("CLUSTERED BY names %s, which is not a column", name)
			}
		}
	}
	return nil
}

// SetStorage applies ROW FORMAT, STORED AS and STORED BY over what t has, and derives its Layout from them and its properties.
func SetStorage(t *schema.Table, s syntax.Storage) error {
	if s.Handler != "" {
		if t.Handler = strings.TrimSpace(s.Handler); t.Handler != HBaseHandler {
			return fmt.Errorf("the storage handler %s is not built in, and Java classes cannot be loaded", t.Handler)
		}
		t.SerDeProperties, t.Layout = s.Properties, schema.Layout{Format: schema.Parquet, SmallGroups: true}
		return nil
	}
	class := strings.TrimSpace(s.SerDe)
	if s.FileFormat != "" {
		implied, ok := fileFormats[s.FileFormat]
		if !ok {
			return fmt.Errorf("the file format %s is not supported; use TEXTFILE, JSONFILE, PARQUET, ORC or AVRO", s.FileFormat)
		}
		class = cmp.Or(class, implied)
	}
	if class != "" {
		format, ok := serDeFormats[class]
		if !ok {
			return fmt.Errorf("the SerDe %s is not built in, and Java classes cannot be loaded", class)
		}
		if t.Layout.Format = format; strings.HasSuffix(class, ".RegexSerDe") {
			class = RegexSerDe
		}
	}
	if len(s.Properties) > 0 && t.SerDeProperties == nil {
		t.SerDeProperties = map[string]string{}
	}
	maps.Copy(t.SerDeProperties, s.Properties)
	if err := deriveLayout(t); err != nil {
		return err
	}
	t.SerDe = cmp.Or(class, SerDeOf(t))
	simplify(t)
	return nil
}

// simplify drops the SerDe and its properties where Layout alone says the same.
func simplify(t *schema.Table) {
	for key := range t.SerDeProperties {
		switch key {
		case schema.FieldDelimiter, schema.LineDelimiter, schema.CollectionDelimiter, schema.MapKeyDelimiter, schema.EscapeCharacter, schema.NullFormat:
		default:
			if t.Layout.Format == schema.Text && t.SerDe != RegexSerDe {
				spellDialect(t)
			}
			return
		}
	}
	if t.SerDe != RegexSerDe && t.Layout.Format != schema.JSON && t.Layout.Format != schema.OpenCSV {
		t.SerDe, t.SerDeProperties = "", nil
	}
}

// spellDialect makes the SerDe properties say all that the dialect does.
func spellDialect(t *schema.Table) {
	d := t.Layout.Dialect
	t.SerDeProperties[schema.NullFormat] = d.NullString
	for key, text := range map[string]string{schema.FieldDelimiter: d.Field, schema.CollectionDelimiter: d.Collection,
		schema.MapKeyDelimiter: d.MapKey, schema.EscapeCharacter: d.Escape} {
		if text != "" {
			t.SerDeProperties[key] = text
		}
	}
}

// Property returns a table property, or else the SerDe property, of that name.
func Property(t *schema.Table, key string) (string, bool) {
	if v, ok := t.Properties[key]; ok {
		return v, true
	}
	v, ok := t.SerDeProperties[key]
	return v, ok
}

var codecs = map[string]schema.Codec{
	"none": schema.Uncompressed, "uncompressed": schema.Uncompressed, "null": schema.Uncompressed, "zlib": schema.Deflate, "default": schema.Deflate, "deflate": schema.Deflate,
	"gzip": schema.Gzip, "snappy": schema.Snappy, "zstd": schema.Zstd, "zstandard": schema.Zstd, "lz4": schema.LZ4, "bzip2": schema.Bzip2,
}

var codecProperties = map[schema.Format]string{schema.ORC: "orc.compress", schema.Parquet: "parquet.compression", schema.Avro: "avro.output.codec"}

// Codec returns the compression that a property or setting names, by a word or by Hadoop's class.
func Codec(name string) (schema.Codec, error) {
	word := strings.TrimSuffix(strings.ToLower(name[strings.LastIndexByte(name, '.')+1:]), "codec")
	if c, ok := codecs[word]; ok {
		return c, nil
	}
	return "", fmt.Errorf("the compression %s is not supported", name)
}

// fixedProperties would change how files are read, and can only have Hive's default here.
var fixedProperties = map[string]string{
	"serialization.last.column.takes.rest": "false", "hive.lazysimple.extended_boolean_literal": "false", "hive.serialization.decode.binary.as.base64": "true",
	"parquet.column.index.access": "false", "orc.force.positional.evolution": "false", "dots.in.keys": "false", "case.insensitive": "true",
	"textinputformat.record.delimiter": "\n",
}

func checkProperties(t *schema.Table) error {
	for _, properties := range []map[string]string{t.Properties, t.SerDeProperties} {
		for key, value := range properties {
			if only, ok := fixedProperties[key]; ok && !strings.EqualFold(value, only) {
				return fmt.Errorf("the property %s can only be %q", key, only)
			}
			if column, ok := strings.CutPrefix(key, "mapping."); ok && t.Layout.Format == schema.JSON && !strings.EqualFold(column, value) {
				return fmt.Errorf("the property %s is not supported; name the column %s", key, schema.QuoteName(value))
			}
		}
	}
	return nil
}

func deriveLayout(t *schema.Table) (err error) {
	l := &t.Layout
	if l.Codec = ""; codecProperties[l.Format] != "" {
		if name, ok := Property(t, codecProperties[l.Format]); ok {
			if l.Codec, err = Codec(name); err != nil {
				return err
			}
		}
	}
	l.Encoding = ""
	if name, ok := Property(t, "serialization.encoding"); ok && l.Format == schema.Text && !strings.EqualFold(strings.ReplaceAll(name, "-", ""), "utf8") {
		l.Encoding = name
		if _, err := format.Charset(name); err != nil {
			return err
		}
	}
	if err := checkProperties(t); err != nil {
		return err
	}
	for key, lines := range map[string]*int{"skip.header.line.count": &l.SkipHeader, "skip.footer.line.count": &l.SkipFooter} {
		text, _ := Property(t, key)
		n, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 31)
		if *lines = int(n); err != nil {
			return fmt.Errorf("%s must be a number of lines, not %q", key, text)
		}
	}
	lenient, _ := Property(t, "ignore.malformed.json")
	l.IgnoreMalformed = strings.EqualFold(lenient, "true")
	l.LogicalDecimals, l.LogicalTimes = l.Format == schema.Avro, l.Format == schema.Avro
	switch l.Format {
	case schema.Text:
		return deriveDialect(t)
	case schema.OpenCSV:
		character := func(key string) string {
			v, _ := Property(t, key)
			return v[:min(1, len(v))]
		}
		l.Dialect = schema.Dialect{Field: character("separatorChar"), Enclose: character("quoteChar"), Escape: character("escapeChar")}
	default:
		l.Dialect = schema.Dialect{}
	}
	return nil
}

func deriveDialect(t *schema.Table) error {
	d := &t.Layout.Dialect
	if d.Line == "" {
		*d = schema.HiveDialect()
	}
	for _, f := range []struct {
		key   string
		field *string
	}{
		{"serialization.format", &d.Field}, {schema.FieldDelimiter, &d.Field}, {schema.LineDelimiter, &d.Line}, {schema.EscapeCharacter, &d.Escape},
		{"colelction.delim", &d.Collection}, {schema.CollectionDelimiter, &d.Collection}, {schema.MapKeyDelimiter, &d.MapKey}, //nolint:misspell // Hive 2 spells it so.
	} {
		if v, _ := Property(t, f.key); v != "" {
			*f.field = delimiter(v)
		}
	}
	if v, ok := Property(t, schema.NullFormat); ok {
		d.NullString, d.NullOther = v, v
	}
	if v, ok := Property(t, schema.EscapeCRLF); ok {
		d.EscapeCRLF = strings.EqualFold(v, "true")
	}
	if d.Line != "\n" {
		return errors.New(`lines can only be terminated by '\n'`)
	}
	return nil
}

// delimiter reads a property as Hive does: a small number is a byte's code, and of other text only the first character counts.
func delimiter(text string) string {
	if code, err := strconv.ParseInt(text, 10, 8); err == nil {
		return string([]byte{byte(code)})
	}
	return string([]byte{byte([]rune(text)[0])})
}

// SerDeOf returns the class that Hive would read a table with.
func SerDeOf(t *schema.Table) string {
	return cmp.Or(t.SerDe, fileFormats[string(t.Layout.Format)], schema.TextSerDe)
}

// SerDePropertiesOf returns a table's SerDe properties, with those that its dialect stands for.
func SerDePropertiesOf(t *schema.Table) map[string]string {
	if t.Layout.Format != schema.Text || t.SerDe != "" {
		return t.SerDeProperties
	}
	spelled := schema.Table{Layout: t.Layout, SerDeProperties: map[string]string{}}
	spellDialect(&spelled)
	return spelled.SerDeProperties
}
