package udf

import (
	"math"
	"math/big"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
)

func formatFunctions() []Function {
	return []Function{
		{Names: "printf", Signatures: "text, primitive... -> string", Row: printf, SeesNulls: true,
			Help: "The arguments in a format of Java's Formatter. The date conversions, %t, are refused."},
		{Names: "format_number", Signatures: "numeric, integer -> string | numeric, text -> string", Row: formatNumber,
			Help: "A number with commas and so many places, or in a pattern of #, 0, a comma and a point."},
	}
}

// numberPattern is the part of java.text.DecimalFormat's patterns that has only digits and separators.
type numberPattern struct{ leastWhole, group, leastPlaces, mostPlaces int }

func (r *Row) numberPattern(i int) numberPattern {
	const most = 340
	if r.args[i].Class == batch.Ints {
		places := int(min(r.int(i), most))
		if places < 0 {
			r.fail("the number of places must not be negative")
		}
		return numberPattern{1, 3, places, places}
	}
	whole, fraction, _ := strings.Cut(r.str(i), ".")
	if strings.Trim(whole, "#0,")+strings.Trim(fraction, "#0") != "" || r.str(i) == "" || len(fraction) > most {
		r.fail("the pattern %q is not supported; use only #, 0, a comma and a point", r.str(i))
	}
	p := numberPattern{leastWhole: strings.Count(whole, "0"), leastPlaces: strings.Count(fraction, "0"), mostPlaces: len(fraction)}
	if comma := strings.LastIndexByte(whole, ','); comma >= 0 {
		p.group = len(whole) - comma - 1
	}
	if p.leastWhole == 0 && p.leastPlaces == 0 && strings.Contains(whole, "#") && fraction != "" {
		p.leastWhole = 1
	}
	return p
}

func formatNumber(r *Row) {
	p, text := r.numberPattern(1), spellArg(r, 0)
	floating := r.args[0].Class == batch.Floats
	if floating {
		text = value.AppendFloat(nil, r.float(0), 64)
	}
	n, ok := new(big.Rat).SetString(string(text))
	if !ok {
		r.fail("%s has no digits", text)
	}
	if r.err != nil {
		return
	}
	mode := rounding(halfEven)
	if floating { // what looks like a half is settled by the binary value
		if side := new(big.Rat).SetFloat64(math.Abs(r.float(0))).Cmp(new(big.Rat).Abs(n)); side != 0 {
			mode = func(half int, _, _ bool) bool { return half > 0 || half == 0 && side > 0 }
		}
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(p.mostPlaces)), nil)
	digits := mode.divide(unit.Mul(unit, new(big.Int).Abs(n.Num())), n.Denom()).String()
	r.setStr("-"[:boolInt(n.Sign() < 0)] + p.place(strings.TrimLeft(digits, "0")))
}

// place puts the separators into digits, of which the last mostPlaces are the fraction.
func (p numberPattern) place(digits string) string {
	digits = strings.Repeat("0", max(0, p.leastWhole+p.mostPlaces-len(digits))) + digits
	whole, fraction := digits[:len(digits)-p.mostPlaces], digits[len(digits)-p.mostPlaces:]
	for i := len(whole) - p.group; p.group > 0 && i > 0; i -= p.group {
		whole = whole[:i] + "," + whole[i:]
	}
	if fraction = fraction[:max(p.leastPlaces, len(strings.TrimRight(fraction, "0")))]; fraction != "" {
		return whole + "." + fraction
	}
	return whole + "0"[:boolInt(whole == "")]
}
