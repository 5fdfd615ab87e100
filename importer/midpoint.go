package importer

import (
	"fmt"
	"math/big"
	"strings"
	"unicode"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// midpoint guesses a value halfway between two of a column, or returns "". A bad guess costs only
// time: the planner takes the next real row, and lets the server judge the halves.
func midpoint(p keyPart, low, high literal) string {
	switch {
	case p.cast != "" || p.Type == schema.SQLTime:
		return ""
	case p.Type.IsBinary():
		return fmt.Sprintf("_binary X'%x'", midBytes(low.text, high.text))
	case p.Type.IsCharacter():
		a, b := low.text, high.text
		if !strings.HasSuffix(low.collation, "_bin") {
			a, b = strings.ToLower(a), strings.ToLower(b)
		}
		return fmt.Sprintf("CONVERT(%s USING %s) COLLATE %s", mysqldb.QuoteString(midText(a, b)), low.charset, low.collation)
	case dated(p.Type):
		a, errA := value.ParseTimestamp([]byte(low.text))
		b, errB := value.ParseTimestamp([]byte(high.text))
		if errA != nil || errB != nil {
			return ""
		}
		middle := a + (b-a)/2
		return "'" + string(value.AppendTimestamp(nil, middle-middle%value.MicrosPerSecond)) + "'"
	}
	a, okA := new(big.Rat).SetString(low.text)
	b, okB := new(big.Rat).SetString(high.text)
	if !okA || !okB {
		return ""
	}
	return a.Add(a, b).Mul(a, big.NewRat(1, 2)).FloatString(p.Scale)
}

// midText averages two strings as fractions whose digits are characters. It takes the narrowest
// common alphabet that holds them, so that numbered and hexadecimal keys halve evenly.
func midText(a, b string) string {
	x, y := []rune(a), []rune(b)
	n := 0
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	prefix := string(x[:n])
	x, y = x[n:min(len(x), n+midDigits)], y[n:min(len(y), n+midDigits)]
	for _, alphabet := range alphabets {
		if strings.Trim(string(x)+string(y), alphabet) == "" {
			return prefix + midIn(alphabet, string(x), string(y))
		}
	}
	if len(x) == 0 || len(y) == 0 {
		return b
	}
	if middle := (x[0] + y[0] + 1) / 2; unicode.IsGraphic(middle) {
		return prefix + string(middle)
	}
	return prefix + string(y[0])
}

// midDigits is how many characters after the common prefix count.
const midDigits = 4

var alphabets = []string{"0123456789", "0123456789abcdef", "0123456789abcdefghijklmnopqrstuvwxyz", byteRange(' ', '~')}

func byteRange(first, last int) string {
	b := make([]byte, 0, last-first+1)
	for c := first; c <= last; c++ {
		b = append(b, byte(c))
	}
	return string(b)
}

func midBytes(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n] + midIn(byteRange(0, 0xff), a[n:], b[n:])
}

// midIn averages the first midDigits bytes of two strings, which are all in the alphabet.
func midIn(alphabet, a, b string) string {
	sum := 0
	for i := range midDigits {
		sum *= len(alphabet)
		for _, s := range []string{a, b} {
			if i < len(s) {
				sum += strings.IndexByte(alphabet, s[i])
			}
		}
	}
	digits := make([]byte, midDigits)
	for i, middle := midDigits-1, (sum+1)/2; i >= 0; i, middle = i-1, middle/len(alphabet) {
		digits[i] = alphabet[middle%len(alphabet)]
	}
	return string(digits)
}
