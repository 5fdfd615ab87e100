package json

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxNesting is the same as Jackson's.
const maxNesting = 1000

// scanner walks one line. After a failure it is at the end, and err says why.
type scanner struct {
	text      []byte
	at        int
	depth     int
	unescaped []byte
	err       error
}

func (s *scanner) expected(what string) {
	if s.err == nil {
		s.err = fmt.Errorf("invalid JSON at byte %d: expected %s", s.at+1, what)
	}
	s.at = len(s.text)
}

// peek passes over blanks and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c != ' ' && c != '\t' {
			return c
		}
	}
	return 0
}

// enter passes the bracket that opens an array or object, and reports whether an item follows.
func (s *scanner) enter(closer byte) bool {
	if s.depth++; s.depth > maxNesting {
		s.expected(fmt.Sprintf("no more than %d levels of nesting", maxNesting))
		return false
	}
	s.at++
	return !s.leave(closer)
}

func (s *scanner) leave(closer byte) bool {
	if s.peek() != closer {
		return false
	}
	s.at, s.depth = s.at+1, s.depth-1
	return true
}

// more passes what follows an item, and reports whether another comes.
func (s *scanner) more(closer byte) bool {
	if s.peek() == ',' {
		s.at++
		return true
	}
	if !s.leave(closer) {
		s.expected("a comma or " + string(closer))
	}
	return false
}

// key reads a member's name and its colon.
func (s *scanner) key() []byte {
	if s.peek() != '"' {
		s.expected("a name in quotes")
		return nil
	}
	name := s.string()
	if s.peek() != ':' {
		s.expected("a colon")
		return nil
	}
	s.at++
	return name
}

// string reads the string that starts here. The result lasts until the next call.
func (s *scanner) string() []byte {
	s.at++
	text, end := s.unescaped[:0], -1
	for {
		if end < s.at {
			if end = s.at + bytes.IndexByte(s.text[s.at:], '"'); end < s.at {
				s.expected("a closing quote")
				return nil
			}
		}
		run := s.text[s.at:end]
		escape := bytes.IndexByte(run, '\\')
		if escape < 0 {
			if s.at = end + 1; len(text) == 0 {
				return run
			}
			s.unescaped = append(text, run...)
			return s.unescaped
		}
		text, s.at = append(text, run[:escape]...), s.at+escape
		if at := strings.IndexByte(letters, s.text[s.at+1]); at >= 0 {
			text, s.at = append(text, specials[at]), s.at+2
			continue
		}
		r, ok := s.codeUnit()
		if !ok {
			s.expected("a valid escape")
			return nil
		}
		if s.at += 6; utf16.IsSurrogate(r) {
			low, _ := s.codeUnit()
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				s.at += 6
			} else {
				r = '?' // as Java encodes half a pair
			}
		}
		text = utf8.AppendRune(text, r)
	}
}

// codeUnit returns the value of the \u escape that starts here, if one does.
func (s *scanner) codeUnit() (rune, bool) {
	rest := s.text[s.at:]
	if len(rest) < 6 || rest[0] != '\\' || rest[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(rest[2:6]), 16, 16)
	return rune(n), err == nil
}

// skip passes over a value and returns its JSON.
func (s *scanner) skip() []byte {
	first := s.peek()
	start := s.at
	switch first {
	case '"':
		s.string()
	case '[':
		for more := s.enter(']'); more; more = s.more(']') {
			s.skip()
		}
	case '{':
		for more := s.enter('}'); more; more = s.more('}') {
			s.key()
			s.skip()
		}
	default:
		s.word()
	}
	return s.text[start:s.at]
}

// word passes over a number, true, false or null. Hive also writes NaN and Infinity bare.
func (s *scanner) word() {
	start, numeric, digits := s.at, true, false
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c-'0' <= 9 {
			digits = true
		} else if c|0x20-'a' < 26 {
			numeric = numeric && c|0x20 == 'e'
		} else if c != '-' && c != '+' && c != '.' {
			break
		}
	}
	switch string(s.text[start:s.at]) {
	case "true", "false", "null", "NaN", "Infinity", "-Infinity":
	default:
		if !numeric || !digits {
			s.at = start
			s.expected("a value")
		}
	}
}
