package mysqldb

import (
	"encoding/binary"

	"github.com/sqimport/sqimport/schema"
)

// Field is a column of a result.
type Field struct {
	schema.Source
	Nullable bool
}

const (
	flagNotNull  = 1 << 0
	flagUnsigned = 1 << 5
	flagZeroFill = 1 << 6
	flagEnum     = 1 << 8
	flagSet      = 1 << 11

	binaryCharset = 63
	maxTimeScale  = 6
)

// wireTypes maps the protocol's type codes. Those that are missing, such as VECTOR, are sent as bytes.
var wireTypes = map[byte]schema.SQLType{
	0: schema.SQLDecimal, 1: schema.SQLTinyInt, 2: schema.SQLSmallInt, 3: schema.SQLInt, 4: schema.SQLFloat,
	5: schema.SQLDouble, 6: schema.SQLVarchar, 7: schema.SQLTimestamp, 8: schema.SQLBigInt, 9: schema.SQLMediumInt,
	10: schema.SQLDate, 11: schema.SQLTime, 12: schema.SQLDateTime, 13: schema.SQLYear, 14: schema.SQLDate,
	15: schema.SQLVarchar, 16: schema.SQLBit, 245: schema.SQLJSON, 246: schema.SQLDecimal, 247: schema.SQLEnum,
	248: schema.SQLSet, 249: schema.SQLText, 250: schema.SQLText, 251: schema.SQLText, 252: schema.SQLText,
	253: schema.SQLVarchar, 254: schema.SQLChar, 255: schema.SQLGeometry,
}

var binaryTwins = map[schema.SQLType]schema.SQLType{
	schema.SQLChar: schema.SQLBinary, schema.SQLVarchar: schema.SQLVarbinary, schema.SQLText: schema.SQLBlob,
}

// parseField reads a column definition.
func parseField(p []byte) (Field, error) {
	var texts [7][]byte // catalog, database, table, its real name, column, its real name, the fixed part
	for i := range texts {
		var ok bool
		if texts[i], p, ok = lengthPrefixed(p); !ok {
			return Field{}, errMalformed
		}
	}
	fixed := texts[6]
	if len(fixed) < 10 {
		return Field{}, errMalformed
	}
	charset, length := binary.LittleEndian.Uint16(fixed), int(binary.LittleEndian.Uint32(fixed[2:]))
	code, flags, decimals := fixed[6], binary.LittleEndian.Uint16(fixed[7:]), int(fixed[9])

	s := schema.Source{Name: string(texts[4]), Type: wireTypes[code]}
	const nullCode = 6
	switch twin, hasTwin := binaryTwins[s.Type]; {
	case s.Type == "":
		s.Type = schema.SQLBlob
	case hasTwin && charset == binaryCharset && code != nullCode:
		s.Type = twin
	case hasTwin && flags&flagEnum != 0:
		s.Type = schema.SQLEnum
	case hasTwin && flags&flagSet != 0:
		s.Type = schema.SQLSet
	case s.Type.IsInteger():
		s.Unsigned, s.ZeroFill = flags&flagUnsigned != 0, flags&flagZeroFill != 0
		if s.ZeroFill || s.Type == schema.SQLTinyInt && length == 1 { // elsewhere the width means nothing
			s.Precision = length
		}
	case s.Type == schema.SQLBit:
		s.Precision = min(length, 64)
	case s.Type == schema.SQLDecimal: // the length counts the sign and the point
		s.Unsigned, s.ZeroFill, s.Scale = flags&flagUnsigned != 0, flags&flagZeroFill != 0, decimals
		if !s.Unsigned {
			length--
		}
		s.Precision = max(length-min(decimals, 1), decimals, 1)
	case s.Type == schema.SQLDateTime || s.Type == schema.SQLTimestamp || s.Type == schema.SQLTime:
		s.Scale = min(decimals, maxTimeScale)
	}
	return Field{Source: s, Nullable: flags&flagNotNull == 0}, nil
}
