package format

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// Spell appends entry i of v, which is neither NULL nor nested, as Hive writes it in a text file.
func Spell(dst []byte, v *batch.Vector, i int) []byte {
	switch v.Type.Kind {
	case schema.Boolean:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case schema.Decimal:
		if v.Class == batch.Wide {
			return value.AppendDecimal(dst, v.Wide[i], v.Type.Scale)
		}
		return value.AppendNarrowDecimal(dst, v.Ints[i], v.Type.Scale)
	case schema.Float:
		return value.AppendFloat(dst, float64(float32(v.Floats[i])), 32)
	case schema.Double:
		return value.AppendFloat(dst, v.Floats[i], 64)
	case schema.Date:
		return value.AppendDate(dst, v.Ints[i])
	case schema.Timestamp:
		return value.AppendTimestamp(dst, v.Ints[i])
	case schema.LocalTimestamp:
		return value.AppendZoned(dst, v.Ints[i])
	case schema.Binary:
		return base64.StdEncoding.AppendEncode(dst, v.BytesAt(i))
	case schema.String, schema.Varchar, schema.Char:
		return append(dst, v.BytesAt(i)...)
	}
	return value.AppendInt(dst, v.Ints[i])
}

// Parse adds the value that text spells to v, which is not nested. With exact it
// accepts only what v's type holds unchanged; without, it rounds, cuts and repairs
// as Hive does. It adds nothing if it fails, with value.ErrSyntax or value.ErrNanos.
func Parse(v *batch.Vector, text []byte, exact bool) error {
	var n int64
	var ok bool
	switch t := &v.Type; t.Kind {
	case schema.Boolean:
		if ok = bytes.EqualFold(text, []byte("true")); ok {
			n = 1
		} else {
			ok = bytes.EqualFold(text, []byte("false"))
		}
	case schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt:
		if n, ok = value.ParseInt(text); !ok && !exact {
			n, ok = value.ParseTruncatedInt(text)
		}
		ok = ok && FitsInteger(n, t.Kind)
	case schema.Decimal:
		return parseDecimal(v, text, exact)
	case schema.Float, schema.Double:
		f, ok := value.ParseFloat(text, 32<<(t.Kind-schema.Float))
		if !ok {
			return value.ErrSyntax
		}
		v.AppendFloat(f)
		return nil
	case schema.Date:
		if n, ok = value.ParseDate(text); !ok && !exact {
			n, ok = value.ParseLeadingDate(text)
		}
	case schema.Timestamp:
		micros, err := value.ParseTimestamp(text)
		if err != nil && !exact {
			micros, err = value.ParseLenientTimestamp(text)
		}
		if err != nil {
			return err
		}
		n, ok = micros, true
	case schema.LocalTimestamp:
		instant, err := value.ParseZoned(text)
		if err != nil {
			return err
		}
		n, ok = instant, true
	case schema.Binary:
		// Hive takes what is not base64 as the bytes themselves.
		decoded, err := base64.RawStdEncoding.AppendDecode(v.Bytes, bytes.TrimRight(text, "="))
		if err != nil {
			decoded = append(v.Bytes, text...)
		}
		v.Bytes = decoded
		v.EndEntry()
		return nil
	case schema.String, schema.Varchar, schema.Char:
		if exact {
			v.AppendBytes(text)
		} else {
			AppendText(v, text)
		}
		return nil
	}
	if !ok {
		return value.ErrSyntax
	}
	v.AppendInt(n)
	return nil
}

func parseDecimal(v *batch.Vector, text []byte, exact bool) error {
	precision, scale := v.Type.Precision, v.Type.Scale
	if v.Class == batch.Ints {
		if n, ok := value.ParseNarrowDecimal(text, precision, scale); ok {
			v.AppendInt(n)
			return nil
		}
	}
	n, ok := value.ParseExactDecimal(text, precision, scale)
	if !ok && !exact {
		n, ok = value.ParseRoundedDecimal(text, precision, scale)
	}
	if !ok {
		return value.ErrSyntax
	}
	v.AppendDecimal(n)
	return nil
}

// FitsInteger reports whether an integer kind holds n.
func FitsInteger(n int64, k schema.Kind) bool { return n>>(k.Bits()-1) == n>>63 }

// AppendText adds text to v as Hive reads it: invalid UTF-8 becomes U+FFFD, and a CHAR or VARCHAR is cut to its length.
func AppendText(v *batch.Vector, text []byte) {
	if !utf8.Valid(text) {
		text = []byte(string(bytes.Runes(text)))
	}
	if length := v.Type.Length; length > 0 && len(text) > length {
		end := 0
		for ; length > 0 && end < len(text); length-- {
			_, size := utf8.DecodeRune(text[end:])
			end += size
		}
		text = text[:end]
	}
	v.AppendBytes(text)
}

// Excerpt quotes the beginning of a value for a message.
func Excerpt(text []byte) string {
	const most = 40
	if len(text) > most {
		return strconv.Quote(string(bytes.ToValidUTF8(text[:most], nil))) + "..."
	}
	return strconv.Quote(string(text))
}
