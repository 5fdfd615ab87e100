package value

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
)

// AppendSpacedHex appends bytes as Sqoop prints them: "de ad be ef".
func AppendSpacedHex(dst, b []byte) []byte {
	const digits = "0123456789abcdef"
	start := len(dst)
	dst = slices.Grow(dst, 3*len(b)+1)[:start+3*len(b)+1]
	for i, c := range b {
		binary.LittleEndian.PutUint32(dst[start+3*i:], uint32(digits[c>>4])|uint32(digits[c&15])<<8|' '<<16)
	}
	return dst[:max(start, len(dst)-2)]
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
