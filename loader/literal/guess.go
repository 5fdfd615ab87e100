package literal

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sqimport/sqimport/schema"
)

// Guess finds a type that holds all of a column's values and loses nothing.
type Guess struct {
	// Numbers and Dates are the readings that the user stated, or Any.
	Numbers, Dates Reading
	// NoDecimalComma keeps "1,2" as text unless the user stated otherwise.
	NoDecimalComma bool

	values, longest       int
	point, comma          numberGuess
	notBoolean            bool
	notDayFirst, notMonth bool
	hasTime, hasFraction  bool
	scratch               []byte
}

// numberGuess describes the values under one reading.
type numberGuess struct {
	failed, grouped, exponent, notDouble bool
	whole, places                        int
}

var (
	anyDateTime = Column{Type: schema.SQLDateTime, Scale: 6}
	anyDouble   = Column{Type: schema.SQLDouble, Declared: "double"}
)

// AddText takes into account a value that is NULL unless the column turns out to be text.
func (g *Guess) AddText(text []byte) {
	if len(text) > g.longest {
		g.longest = max(g.longest, utf8.RuneCount(text))
	}
}

// Add takes a value other than NULL into account.
func (g *Guess) Add(text []byte) {
	g.AddText(text)
	if text = trim(text); IsNullWord(text) {
		return
	}
	g.values++
	g.notBoolean = g.notBoolean || !bytes.EqualFold(text, []byte("true")) && !bytes.EqualFold(text, []byte("false"))
	g.point.add(text, DecimalPoint)
	g.comma.add(text, DecimalComma)
	if g.Dates != Any {
		g.notDayFirst, g.notMonth = g.notDayFirst || !g.addDate(text, g.Dates), true
		return
	}
	g.notDayFirst = g.notDayFirst || !g.addDate(text, DayFirst)
	g.notMonth = g.notMonth || !g.addDate(text, MonthFirst)
}

func (g *Guess) addDate(text []byte, reading Reading) bool {
	var err error
	g.scratch, err = anyDateTime.appendDate(g.scratch[:0], text, Spelling{Reading: reading, ShortYears: g.Dates != Any})
	// Eight digits may be a code, a zone would be lost, and servers differ on zero parts.
	if err != nil || len(bytes.Trim(text, "0123456789")) == 0 || !isStandardDate(g.scratch[:10]) || hasZone(text) {
		return false
	}
	g.hasTime = g.hasTime || bytes.ContainsRune(text, ':')
	g.hasFraction = g.hasFraction || bytes.ContainsRune(g.scratch, '.')
	return true
}

func hasZone(text []byte) bool {
	_, clock, _ := bytes.Cut(text, []byte(":"))
	return bytes.ContainsAny(clock, "ZzTt+-")
}

func (g *numberGuess) add(text []byte, reading Reading) {
	if g.failed {
		return
	}
	var buffer, out [digitBuffer]byte
	n, ok := parseNumber(buffer[:0], text, reading)
	// A leading zero or plus, or a bracket, is more likely part of a code than of a number.
	unsigned := bytes.TrimPrefix(text, []byte("-"))
	if g.failed = !ok || text[0] == '+' || text[0] == '(' || !isDigit(text[len(text)-1]) || len(unsigned) > 1 && unsigned[0] == '0' && isDigit(unsigned[1]); g.failed {
		return
	}
	g.grouped, g.exponent = g.grouped || n.grouped, g.exponent || n.exponent
	g.whole, g.places = max(g.whole, n.point), max(g.places, n.places)
	if !g.notDouble {
		_, err := anyDouble.appendFloat(out[:0], n)
		g.notDouble = err != nil
	}
}

// plausible keeps the likes of 192.168.100.200 and 12E3 as text.
func (g numberGuess) plausible() bool {
	return !g.failed && (g.places > 0 || !g.grouped && !g.exponent)
}

// Column returns the type. Short text is given room to grow unless tight is set.
func (g *Guess) Column(name string, tight bool) Column {
	c := g.number()
	switch {
	case g.values > 0 && c.Type != "":
	case g.values > 0 && !g.notBoolean:
		c = Column{Type: schema.SQLTinyInt, Declared: "tinyint(1)"}
	case g.values == 0 || g.notDayFirst && g.notMonth:
		c = Column{Type: schema.SQLText, Declared: "longtext"}
		if length := 255; g.longest <= length {
			if tight {
				length = max(g.longest, 1)
			}
			c = Column{Type: schema.SQLVarchar, Length: int64(length), Declared: fmt.Sprintf("varchar(%d)", length)}
		}
	case g.hasFraction:
		c = Column{Type: schema.SQLDateTime, Scale: 6, Declared: "datetime(6)"}
	case g.hasTime:
		c = Column{Type: schema.SQLDateTime, Declared: "datetime"}
	default:
		c = Column{Type: schema.SQLDate, Declared: "date"}
	}
	c.Name = name
	return c
}

// number returns a numeric type that holds the values under each reading that they allow, or no type.
func (g *Guess) number() Column {
	point, comma := g.point, g.comma
	point.failed = point.failed || g.Numbers == DecimalComma
	comma.failed = comma.failed || g.Numbers == DecimalPoint || g.Numbers == Any && g.NoDecimalComma
	if !point.plausible() && !comma.plausible() {
		return Column{}
	}
	n := point
	if point.failed {
		n = comma
	} else if !comma.failed {
		n.whole, n.places = max(point.whole, comma.whole), max(point.places, comma.places)
	}
	switch {
	case n.exponent && !n.notDouble:
		return anyDouble
	case n.exponent || n.whole+n.places > 65 || n.places > 30:
		return Column{}
	case n.places == 0 && n.whole <= 9:
		return Column{Type: schema.SQLInt, Declared: "int"}
	case n.places == 0 && n.whole <= 18:
		return Column{Type: schema.SQLBigInt, Declared: "bigint"}
	}
	precision := max(n.whole, 1) + n.places
	return Column{Type: schema.SQLDecimal, Precision: min(precision, 65), Scale: n.places, Declared: fmt.Sprintf("decimal(%d,%d)", min(precision, 65), n.places)}
}

// IsNullWord reports whether text can only mean NULL in a column of numbers or times: it is blank, or the word.
func IsNullWord(text []byte) bool {
	text = trim(text)
	return len(text) == 0 || len(text) == 4 && strings.EqualFold(string(text), "null")
}
