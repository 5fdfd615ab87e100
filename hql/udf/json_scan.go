package udf

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// jsonValue is the text of one valid JSON value, or nil for none. As Hive's parser does, it allows
// control characters in strings, and a backslash before any character.
type jsonValue []byte

// parseJSON returns the first value in text, or nil if it is not valid. Meanwhile it hands visit, unless
// that is nil, the keys and values of an object, or the elements of an array with nil keys.
func parseJSON(text []byte, visit func(key, value jsonValue)) jsonValue {
	start := skipJSONSpace(text, 0)
	if end := jsonEnd(text, start, 0, visit); end > 0 {
		return text[start:end]
	}
	return nil
}

func (v jsonValue) is(first byte) bool { return v != nil && v[0] == first }

func byteAt(text []byte, i int) byte {
	if i < len(text) {
		return text[i]
	}
	return 0
}

func skipJSONSpace(text []byte, i int) int {
	for i < len(text) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}

// jsonEnd returns the offset after the value that starts at i, or 0 if that is not valid.
func jsonEnd(text []byte, i, depth int, visit func(key, value jsonValue)) int {
	const deepest = 1000
	switch first := byteAt(text, i); first {
	case '"':
		return jsonStringEnd(text, i)
	case '{', '[':
		if i = skipJSONSpace(text, i+1); byteAt(text, i) == first+2 {
			return i + 1
		}
		for ; depth < deepest; i = skipJSONSpace(text, i+1) {
			var key jsonValue
			if first == '{' {
				end := jsonStringEnd(text, i)
				colon := skipJSONSpace(text, end)
				if end == 0 || byteAt(text, colon) != ':' {
					return 0
				}
				key, i = text[i:end], skipJSONSpace(text, colon+1)
			}
			end := jsonEnd(text, i, depth+1, nil)
			if end == 0 {
				return 0
			} else if visit != nil {
				visit(key, text[i:end])
			}
			if i = skipJSONSpace(text, end); byteAt(text, i) == first+2 {
				return i + 1
			} else if byteAt(text, i) != ',' {
				return 0
			}
		}
		return 0
	case 't', 'f', 'n':
		for _, word := range [...]string{"true", "false", "null"} {
			if strings.HasPrefix(view(text[i:]), word) {
				return i + len(word)
			}
		}
		return 0
	}
	return jsonNumberEnd(text, i)
}

func jsonStringEnd(text []byte, i int) int {
	if byteAt(text, i) != '"' {
		return 0
	}
	for i++; i < len(text); i++ {
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			if i++; byteAt(text, i) == 'u' {
				if _, ok := hexUnit(text[i+1:]); !ok {
					return 0
				}
			}
		}
	}
	return 0
}

func hexUnit(text []byte) (rune, bool) {
	unit, err := strconv.ParseUint(view(text[:min(4, len(text))]), 16, 16)
	return rune(unit), err == nil && len(text) >= 4
}

func jsonNumberEnd(text []byte, i int) int {
	digits := func() bool {
		start, end := i, i
		for end < len(text) && text[end]-'0' <= 9 {
			end++
		}
		i = end
		return end > start
	}
	if byteAt(text, i) == '-' {
		i++
	}
	if byteAt(text, i) == '0' {
		i++
	} else if !digits() {
		return 0
	}
	if byteAt(text, i) == '.' {
		if i++; !digits() {
			return 0
		}
	}
	if byteAt(text, i)|0x20 == 'e' {
		if i++; byteAt(text, i) == '+' || byteAt(text, i) == '-' {
			i++
		}
		if !digits() {
			return 0
		}
	}
	return i
}

// spells reports whether v is a string of these characters.
func (v jsonValue) spells(name string) bool {
	// An escape is longer than what it stands for.
	return len(v) >= len(name)+2 && (len(name) == 0 || v[1] == name[0] || v[1] == '\\') && string(v.text()) == name
}

// text returns a string's characters. Half of a surrogate pair becomes ?, as when Java encodes it.
func (v jsonValue) text() []byte {
	rest := v[1 : len(v)-1]
	var text []byte
	for {
		before, after, escaped := bytes.Cut(rest, []byte{'\\'})
		if !escaped && text == nil {
			return rest
		}
		if text = append(text, before...); !escaped {
			return text
		}
		rest = after[1:]
		if i := strings.IndexByte("bfnrt", after[0]); i >= 0 {
			text = append(text, "\b\f\n\r\t"[i])
			continue
		} else if after[0] != 'u' {
			text = append(text, after[0])
			continue
		}
		c, _ := hexUnit(rest)
		if rest = rest[4:]; utf16.IsSurrogate(c) {
			low, _ := hexUnit(rest[min(2, len(rest)):])
			if c = utf16.DecodeRune(c, low); c == utf8.RuneError || !bytes.HasPrefix(rest, []byte(`\u`)) {
				c = '?'
			} else {
				rest = rest[6:]
			}
		}
		text = utf8.AppendRune(text, c)
	}
}
