package udf

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/sqimport/sqimport/hql/plan"
)

func findCharset(name string) (encoding.Encoding, error) {
	aliases := map[string]string{"UTF8": "UTF-8", "UTF16": "UTF-16", "ASCII": "US-ASCII", "ISO8859_1": "ISO-8859-1", "CP1252": "windows-1252"}
	e, _ := ianaindex.IANA.Encoding(cmp.Or(aliases[strings.ToUpper(name)], name))
	if e == nil {
		return nil, fmt.Errorf("the character set %q is not supported", name)
	}
	return e, nil
}

// recode binds a conversion that says whether it had to substitute a character. Hive allows
// that only when the character set is not a constant.
func recode(convert func(e encoding.Encoding, data []byte) (result []byte, exact bool)) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		_, strict := literalText(c.Args[1])
		return withCompiled(findCharset, func(r *Row, e encoding.Encoding) {
			result, exact := convert(e, r.bytes(0))
			if strict && !exact {
				r.fail("the value is not valid in %s", r.str(1))
			}
			r.out.AppendBytes(result)
		})(c)
	}
}

func encodeText(e encoding.Encoding, text []byte) ([]byte, bool) {
	encoder := e.NewEncoder()
	data, err := encoder.Bytes(text)
	if err == nil {
		return data, true
	}
	data, _ = encoder.Bytes(bytes.Map(func(c rune) rune {
		if _, err := encoder.String(string(c)); err != nil {
			return '?'
		}
		return c
	}, text))
	return data, false
}

func decodeText(e encoding.Encoding, data []byte) ([]byte, bool) {
	text, err := e.NewDecoder().Bytes(data)
	if !bytes.ContainsRune(text, '\ufffd') {
		return text, err == nil
	}
	again, _ := encodeText(e, text) // the data may itself have held U+FFFD
	return text, bytes.Equal(again, data)
}
