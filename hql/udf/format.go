package udf

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
)

func formatFunctions() []Function {
	return []Function{
		{Names: "printf", Signatures: "text, primitive... -> string", Bind: printf,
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
	p := r.numberPattern(1)
	if r.err != nil {
		return
	}
	var digits string
	var negative bool
	if r.args[0].Class == batch.Floats {
		f := r.float(0)
		if math.IsNaN(f) || math.IsInf(f, 0) {
			r.fail("%s has no digits", spellArg(r, 0))
			return
		}
		// The shortest form gives the digits, but the binary value settles the rounding.
		shortest, scale := shortestDigits(f)
		if negative = math.Signbit(f); scale <= p.mostPlaces {
			digits = strconv.FormatUint(shortest, 10) + strings.Repeat("0", p.mostPlaces-scale)
		} else {
			digits = strings.Replace(strconv.FormatFloat(math.Abs(f), 'f', p.mostPlaces, 64), ".", "", 1)
		}
	} else {
		scale := r.args[0].Type.Scale
		digits, negative = strings.CutPrefix(strings.Replace(string(spellArg(r, 0)), ".", "", 1), "-")
		if scale > p.mostPlaces {
			digits = rounding(halfEven).divide(new(big.Int).Abs(r.decimal(0).Big()), powersOfTen()[scale-p.mostPlaces]).String()
		} else {
			digits += strings.Repeat("0", p.mostPlaces-scale)
		}
	}
	r.setStr("-"[:boolInt(negative)] + p.place(strings.TrimLeft(digits, "0")))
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
