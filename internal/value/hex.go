package value

import "encoding/hex"

// AppendSpacedHex appends bytes as Sqoop prints them: "de ad be ef".
func AppendSpacedHex(dst, b []byte) []byte {
	const digits = "0123456789abcdef"
	for _, c := range b {
		dst = append(dst, digits[c>>4], digits[c&15], ' ')
	}
	return dst[:len(dst)-min(len(b), 1)]
}

// DecodeSpacedHex is the inverse of AppendSpacedHex. On failure it returns dst as it was.
func DecodeSpacedHex(dst, text []byte) (out []byte, ok bool) {
	if len(text) > 0 && len(text)%3 != 2 {
		return dst, false
	}
	out = dst
	for i := 0; i < len(text); i += 3 {
		var err error
		if out, err = hex.AppendDecode(out, text[i:i+2]); err != nil || i > 0 && text[i-1] != ' ' {
			return dst, false
		}
	}
	return out, true
}
