package schema

// SQLType is a MySQL type without its parameters, as a result set reports it.
type SQLType string

// The MySQL types. TEXT and BLOB stand for all four of their sizes.
const (
	SQLTinyInt   SQLType = "tinyint"
	SQLSmallInt  SQLType = "smallint"
	SQLMediumInt SQLType = "mediumint"
	SQLInt       SQLType = "int"
	SQLBigInt    SQLType = "bigint"
	SQLBit       SQLType = "bit"
	SQLDecimal   SQLType = "decimal"
	SQLFloat     SQLType = "float"
	SQLDouble    SQLType = "double"
	SQLYear      SQLType = "year"
	SQLDate      SQLType = "date"
	SQLDateTime  SQLType = "datetime"
	SQLTimestamp SQLType = "timestamp"
	SQLTime      SQLType = "time"
	SQLChar      SQLType = "char"
	SQLVarchar   SQLType = "varchar"
	SQLText      SQLType = "text"
	SQLEnum      SQLType = "enum"
	SQLSet       SQLType = "set"
	SQLJSON      SQLType = "json"
	SQLBinary    SQLType = "binary"
	SQLVarbinary SQLType = "varbinary"
	SQLBlob      SQLType = "blob"
	SQLGeometry  SQLType = "geometry"
)

// IsCharacter reports whether t holds text. These are the types that Sqoop's --null-string covers.
func (t SQLType) IsCharacter() bool {
	return t == SQLChar || t == SQLVarchar || t == SQLText || t == SQLEnum || t == SQLSet || t == SQLJSON
}

// IsBinary reports whether t holds bytes.
func (t SQLType) IsBinary() bool {
	return t == SQLBinary || t == SQLVarbinary || t == SQLBlob || t == SQLGeometry
}

// IsInteger reports whether t is one of TINYINT to BIGINT.
func (t SQLType) IsInteger() bool {
	_, ok := integerBits[t]
	return ok
}

// Source is a column of a MySQL table or result.
type Source struct {
	Name     string  `json:"name"`
	Type     SQLType `json:"type"`
	Unsigned bool    `json:"unsigned,omitempty"`
	ZeroFill bool    `json:"zerofill,omitempty"`
	// Precision is a DECIMAL's digits, a BIT's bits or an integer's display width.
	Precision int `json:"precision,omitempty"`
	// Scale is the digits after the point of a DECIMAL, or of the seconds of a time type.
	Scale int `json:"scale,omitempty"`
}

var integerBits = map[SQLType]int{SQLTinyInt: 8, SQLSmallInt: 16, SQLMediumInt: 24, SQLInt: 32, SQLBigInt: 64}

// HiveType returns the type that the column has by default. It holds every
// ordinary value; WideType holds the others.
func (s Source) HiveType() Type {
	switch s.Type {
	case SQLTinyInt, SQLBit:
		if s.Precision == 1 {
			return Of(Boolean)
		}
	case SQLDate:
		return Of(Date)
	case SQLDateTime, SQLTimestamp:
		return Of(Timestamp)
	case SQLDecimal:
		if s.Precision <= MaxPrecision {
			return DecimalOf(s.Precision, s.Scale)
		}
	}
	return s.WideType()
}

// WideType returns a type that holds whatever MySQL can store in the column,
// such as a 2 in TINYINT(1) or the date 2024-00-00.
func (s Source) WideType() Type {
	switch {
	case s.Type.IsInteger() && s.Unsigned:
		return integerOf(integerBits[s.Type] + 1)
	case s.Type.IsInteger():
		return integerOf(integerBits[s.Type])
	case s.Type == SQLBit:
		return integerOf(s.Precision + 1)
	case s.Type == SQLYear:
		return Of(SmallInt)
	case s.Type == SQLFloat:
		return Of(Float)
	case s.Type == SQLDouble:
		return Of(Double)
	case s.Type == SQLTimestamp:
		return Of(Timestamp)
	case s.Type.IsBinary():
		return Of(Binary)
	}
	return Of(String)
}

// integerOf returns the smallest type that holds a signed number of the given width.
func integerOf(bits int) Type {
	for k := TinyInt; k <= BigInt; k++ {
		if bits <= k.Bits() {
			return Of(k)
		}
	}
	return DecimalOf(20, 0)
}
