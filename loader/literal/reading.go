package literal

import (
	"bytes"
	"errors"
)

// Reading is one way to read a column's numbers or dates.
type Reading uint8

const (
	// Any suits a value that reads the same in every way, or in none.
	Any Reading = iota
	// Ambiguous describes a value that has two readings. It cannot be read with.
	Ambiguous

	DecimalPoint // 1,234.5
	DecimalComma // 1.234,5
	DayFirst     // 31/12/2024
	MonthFirst   // 12/31/2024
	YearFirst    // 24/12/31
)

// Clue returns the only reading that text allows, or Any or Ambiguous.
func (c *Column) Clue(text []byte) Reading {
	switch {
	case c.IsNumber():
		return numberClue(trim(text))
	case c.IsDate():
		return dateClue(trim(text))
	}
	return Any
}

func numberClue(text []byte) Reading {
	marks, last := 0, 0
	for i, b := range text {
		if b == '.' || b == ',' {
			marks, last = marks+1, i
		}
	}
	if marks == 0 {
		return Any
	}
	var buffer [digitBuffer]byte
	_, point := parseNumber(buffer[:0], text, DecimalPoint)
	// One mark that is not before exactly three last digits cannot group thousands.
	if point && marks == 1 && text[last] == '.' && len(text)-last != 4 && isDigit(text[len(text)-1]) {
		return DecimalPoint
	}
	_, comma := parseNumber(buffer[:0], text, DecimalComma)
	return choose(point, comma, DecimalPoint, DecimalComma)
}

func dateClue(text []byte) Reading {
	if len(text) < 8 || text[4] == '-' && isDigit(text[1]) && isDigit(text[2]) {
		return Any
	}
	d, _, ok := parseDate(text)
	if !ok || d.named >= 0 || d.width[0] > 2 || d.width[2] != 4 || d.part[0] == d.part[1] {
		return Any
	}
	return choose(d.part[1] <= 12, d.part[0] <= 12, DayFirst, MonthFirst)
}

func choose(first, second bool, a, b Reading) Reading {
	switch {
	case first && second:
		return Ambiguous
	case first:
		return a
	case second:
		return b
	}
	return Any
}

// Customary returns the reading that an ambiguous value has by custom, if that suits the column, or else Any.
// Semicolons separate fields where the comma is the decimal mark, and only dates that start with the day have dots.
func (c *Column) Customary(text []byte, semicolons bool) Reading {
	dotted := bytes.ContainsRune(text, '.')
	switch {
	case c.IsDate():
		if rest := bytes.TrimLeft(text, " 0123456789"); len(rest) > 0 && rest[0] == '.' {
			return DayFirst
		}
	case c.Type.IsInteger() && dotted && semicolons:
		return DecimalComma
	case c.Type.IsInteger() && !dotted && !semicolons:
		return DecimalPoint
	case dotted && !semicolons && (c.Scale >= 3 || c.isFloat() && c.Precision == 0):
		return DecimalPoint
	}
	return Any
}

// Fits reports whether the column can hold text under some reading. The encoding of text is not judged.
func (c *Column) Fits(text []byte) bool {
	for _, reading := range []Reading{DecimalComma, MonthFirst, YearFirst} { // each is also the other kind's default
		if _, err := c.Append(nil, text, Spelling{reading, true, true}); err == nil || errors.Is(err, ErrEncoding) {
			return true
		}
	}
	return false
}
