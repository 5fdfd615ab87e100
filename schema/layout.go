package schema

// Format is a file format.
type Format string

// The file formats.
const (
	Text    Format = "text"
	Parquet Format = "parquet"
	Avro    Format = "avro"
	ORC     Format = "orc"
	JSON    Format = "json"
	OpenCSV Format = "opencsv"
)

// Codec is a compression method. The zero value is the format's default:
// Snappy for Parquet, zlib for ORC, and none for the others.
type Codec string

// The compression methods.
const (
	Uncompressed Codec = "none"
	Gzip         Codec = "gzip"
	Deflate      Codec = "deflate"
	Bzip2        Codec = "bzip2"
	Snappy       Codec = "snappy"
	Zstd         Codec = "zstd"
	LZ4          Codec = "lz4"
)

// Layout says how a table's rows are laid out in its files.
type Layout struct {
	Format  Format  `json:"format"`
	Codec   Codec   `json:"codec,omitempty"`
	Dialect Dialect `json:"dialect,omitzero"` // Text; OpenCSV uses only Field, Enclose and Escape, which may be empty

	// SkipHeader and SkipFooter are how many lines a reader passes over at the ends of each file of lines.
	SkipHeader int `json:"skip_header,omitempty"`
	SkipFooter int `json:"skip_footer,omitempty"`

	// IgnoreMalformed makes a line that is not valid JSON a row of NULLs instead of an error.
	IgnoreMalformed bool `json:"ignore_malformed,omitempty"`

	// Encoding is the character set of a file of lines, if that is not UTF-8.
	Encoding string `json:"encoding,omitempty"`
	// AvroSchema is a table's own schema, which gives aliases and defaults to the fields that a file lacks.
	AvroSchema string `json:"-"`
	// SmallGroups makes Parquet's row groups small, so that a look-up in sorted rows reads few of them.
	SmallGroups bool `json:"-"`

	// Int64Timestamps makes Parquet hold INT64 microseconds instead of INT96.
	Int64Timestamps bool `json:"int64_timestamps,omitempty"`
	// Avro has Sqoop's schema, with milliseconds as long and decimals as string,
	// unless these ask for logical types.
	LogicalDecimals bool `json:"logical_decimals,omitempty"`
	LogicalTimes    bool `json:"logical_times,omitempty"`
}

// Dialect describes delimited text. Each delimiter is one character, or empty when it is not used.
type Dialect struct {
	Field      string `json:"field"`
	Line       string `json:"line"`
	Collection string `json:"collection,omitempty"` // \002 when empty
	MapKey     string `json:"map_key,omitempty"`    // \003 when empty

	Escape string `json:"escape,omitempty"`
	// EscapeCRLF writes LF and CR as the escape and n or r, as Hive does under
	// serialization.escape.crlf. Without it, escaping follows Sqoop.
	EscapeCRLF bool   `json:"escape_crlf,omitempty"`
	Enclose    string `json:"enclose,omitempty"`
	// EncloseAll encloses every field, not only those that hold a delimiter.
	EncloseAll bool `json:"enclose_all,omitempty"`

	NullString string `json:"null_string"` // NULL in a character column
	NullOther  string `json:"null_other"`  // NULL in any other column

	// HexBinary writes BINARY as Sqoop's spaced hex instead of Hive's base64.
	HexBinary bool `json:"hex_binary,omitempty"`
	// ReplaceDelims puts Replacement in the place of each LF, CR and \001 in a string.
	ReplaceDelims bool   `json:"replace_delims,omitempty"`
	Replacement   string `json:"replacement,omitempty"`
}

// ImportDialect returns the default of imports: Sqoop's comma and null, escaped so that Hive reads every value back.
func ImportDialect() Dialect {
	return Dialect{Field: ",", Line: "\n", Escape: `\`, EscapeCRLF: true, NullString: "null", NullOther: "null", HexBinary: true}
}

// HiveDialect returns the default of a Hive table.
func HiveDialect() Dialect {
	return Dialect{Field: "\x01", Line: "\n", NullString: `\N`, NullOther: `\N`}
}

// NullMarker returns the text that stands for NULL in column c.
func (d Dialect) NullMarker(c Column) string {
	if c.Source.Type.IsCharacter() && c.Type.Kind.IsText() || c.Source.Type == "" && c.Type.Kind.IsText() {
		return d.NullString
	}
	return d.NullOther
}
