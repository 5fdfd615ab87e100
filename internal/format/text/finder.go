package text

import "bytes"

// finder locates any of a few characters in a text that is read from front to back.
// It remembers where each is next, so that the text is searched once for each, with vector instructions.
type finder struct {
	chars [][]byte
	next  []int
	text  []byte
	// at is the position of the nearest character, chars[which], or len(text).
	at, which int
}

func newFinder(chars ...string) finder {
	var f finder
	for _, c := range chars {
		if c != "" && !f.has(c) {
			f.chars, f.next = append(f.chars, []byte(c)), append(f.next, 0)
		}
	}
	return f
}

func (f *finder) has(char string) bool {
	for _, c := range f.chars {
		if string(c) == char {
			return true
		}
	}
	return false
}

func (f *finder) reset(text []byte, from int) {
	f.text = text
	for i := range f.next {
		f.next[i] = -1
	}
	f.seek(from)
}

// seek moves to the first character at or after from.
func (f *finder) seek(from int) {
	nearest, which := len(f.text), 0
	for i, at := range f.next {
		if at < from {
			if char := f.chars[i]; len(char) == 1 {
				at = bytes.IndexByte(f.text[from:], char[0])
			} else {
				at = bytes.Index(f.text[from:], char)
			}
			if at += from; at < from {
				at = len(f.text)
			}
			f.next[i] = at
		}
		if at < nearest {
			nearest, which = at, i
		}
	}
	f.at, f.which = nearest, which
}
