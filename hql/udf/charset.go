package udf

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func recode(convert func(e encoding.Encoding, data []byte) ([]byte, error)) func(*Row) {
	charsets := map[string]encoding.Encoding{
		"US-ASCII": unicode.UTF8, "UTF-8": unicode.UTF8, "ISO-8859-1": charmap.ISO8859_1, "UTF-16": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	}
	return func(r *Row) {
		name := strings.ToUpper(r.str(1))
		if charsets[name] == nil {
			r.fail("the character set %q is not supported", name)
			return
		}
		result, err := convert(charsets[name], r.bytes(0))
		if err != nil || charsets[name] == unicode.UTF8 && !bytes.Equal(result, r.bytes(0)) || name == "US-ASCII" && utf8.RuneCount(result) != len(result) {
			r.fail("the value is not valid in %s", name)
		}
		r.out.AppendBytes(result)
	}
}

func encodeText(e encoding.Encoding, text []byte) ([]byte, error) { return e.NewEncoder().Bytes(text) }

func decodeText(e encoding.Encoding, data []byte) ([]byte, error) { return e.NewDecoder().Bytes(data) }
