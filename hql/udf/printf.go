package udf

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

var directivePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^%(?:(\d{1,6})\$)?([-#+ 0,(<]*)(\d{0,6})(?:\.(\d{1,4}))?([bBhHsScCdoxXeEfgGaAn%])`)
})

// directive is one % of a format of java.util.Formatter.
type directive struct {
	flags            string
	width, precision int // the precision is -1 if absent
	verb             byte
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

func printf(r *Row) {
	if r.null(0) {
		return
	}
	out, rest, ordinal, arg := r.out.Bytes, r.str(0), 0, 0
	for start := strings.IndexByte(rest, '%'); start >= 0; start = strings.IndexByte(rest, '%') {
		m := directivePattern().FindStringSubmatch(rest[start:])
		if m == nil {
			r.fail("the format has a %% that is not valid or not supported at byte %d; write %%%% for a percent sign", len(r.str(0))-len(rest)+start+1)
			return
		}
		d := directive{flags: m[2], verb: m[5][0] | 0x20}
		d.width, _ = strconv.Atoi(m[3])
		d.precision, _ = strconv.Atoi(cmp.Or(m[4], "-1"))
		text := "%"
		if d.verb == 'n' {
			text = "\n"
		} else if d.verb != '%' {
			if m[1] != "" {
				arg, _ = strconv.Atoi(m[1])
			} else if !d.has("<") {
				ordinal++
				arg = ordinal
			}
			if arg == 0 || !r.has(arg) {
				r.fail("the format has no argument for %s", m[0])
				return
			}
			var ok bool
			if text, ok = d.convert(r.entry(arg)); !ok {
				r.fail("%s cannot format a %s", m[0], r.args[arg].Type)
			}
		}
		if m[5][0] != d.verb {
			text = strings.ToUpper(text)
		}
		if padding := strings.Repeat(" ", max(0, d.width-runeCount(text))); d.has("-") {
			text += padding
		} else {
			text = padding + text
		}
		out, rest = append(append(out, rest[:start]...), text...), rest[start+len(m[0]):]
	}
	r.setAppended(append(out, rest...))
}

func (d directive) convert(v *batch.Vector, i int) (text string, ok bool) {
	switch k := v.Type.Kind; {
	case d.verb == 'b':
		text = strconv.FormatBool(!v.Nulls[i] && (k != schema.Boolean || v.Ints[i] != 0))
	case v.Nulls[i]:
		text = "null"
	case k == schema.Decimal: // Hive passes it as a double
		f, _ := strconv.ParseFloat(string(Spell(nil, v, i)), 64)
		double := batch.NewVector(doubleType)
		double.AppendFloat(f)
		return d.convert(&double, 0)
	case d.verb == 's' && k == schema.Binary:
		text = fmt.Sprintf("% x", v.BytesAt(i))
	case d.verb == 's':
		text = string(Spell(nil, v, i))
	case d.verb == 'h' && k == schema.String:
		var h uint32
		for _, unit := range utf16.Encode([]rune(string(v.BytesAt(i)))) {
			h = 31*h + uint32(unit)
		}
		text = fmt.Sprintf("%x", h)
	case d.verb == 'h' && k.IsNumeric():
		text = fmt.Sprintf("%x", uint32(javaHash(v, i)))
	case k.IsInteger():
		return d.integer(v.Ints[i], k)
	case v.Class == batch.Floats:
		return d.float(v.Floats[i])
	default:
		return "", false
	}
	if d.precision >= 0 {
		text = text[:skip(text, int64(d.precision))]
	}
	return text, true
}

func (d directive) integer(n int64, k schema.Kind) (string, bool) {
	bits := uint64(n) & map[schema.Kind]uint64{schema.TinyInt: math.MaxUint8, schema.SmallInt: math.MaxUint16, schema.Int: math.MaxUint32, schema.BigInt: math.MaxUint64}[k]
	switch d.verb {
	case 'c':
		return string(rune(n)), k != schema.BigInt && 0 <= n && n <= utf8.MaxRune
	case 'd':
		return d.signed(n < 0, "", d.grouped(strings.TrimPrefix(strconv.FormatInt(n, 10), "-"), 0)), d.precision < 0
	case 'o':
		return d.signed(false, "0"[:boolInt(d.has("#"))], strconv.FormatUint(bits, 8)), d.precision < 0
	}
	return d.signed(false, "0x"[:2*boolInt(d.has("#"))], strconv.FormatUint(bits, 16)), d.verb == 'x' && d.precision < 0
}

func (d directive) grouped(digits string, places int) string {
	return numberPattern{1, 3 * int(boolInt(d.has(","))), places, places}.place(digits)
}

// signed adds the sign and the zeros that fill the width.
func (d directive) signed(negative bool, prefix, digits string) string {
	switch {
	case negative && d.has("("):
		prefix, digits = "("+prefix, digits+")"
	case negative:
		prefix = "-" + prefix
	case d.has("+"):
		prefix = "+" + prefix
	case d.has(" "):
		prefix = " " + prefix
	}
	if d.has("0") {
		prefix += strings.Repeat("0", max(0, d.width-len(prefix)-len(digits)))
	}
	return prefix + digits
}

// float rounds the shortest decimal form half up, as Java does, and not the binary value.
func (d directive) float(f float64) (string, bool) {
	ok, negative, places := strings.IndexByte("efga", d.verb) >= 0, math.Signbit(f), d.precision
	switch f = math.Abs(f); {
	case math.IsNaN(f):
		return "NaN", ok
	case math.IsInf(f, 0):
		return directive{flags: d.flags}.signed(negative, "", "Infinity"), ok
	case d.verb == 'a':
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'x', cmp.Or(places, 1), 64), "p")
		if !strings.Contains(mantissa, ".") {
			mantissa += ".0"
		}
		power, _ := strconv.Atoi(exponent)
		return d.signed(negative, "0x", fmt.Sprintf("%sp%d", mantissa[2:], power)), true
	case places < 0:
		places = 6
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	scaled := func(shift int) string {
		n, _ := new(big.Rat).SetString(mantissa + "e" + strconv.Itoa(shift))
		return n.FloatString(0)
	}
	if d.verb == 'f' {
		return d.signed(negative, "", d.grouped(scaled(power+places), places)), true
	}
	if d.verb == 'g' {
		places = max(places, 1) - 1
	}
	digits := scaled(places)
	if len(digits) > places+1 {
		digits, power = digits[:places+1], power+1
	}
	if d.verb == 'g' && -4 <= power && power <= places {
		return d.signed(negative, "", d.grouped(digits, places-power)), true
	}
	return d.signed(negative, "", fmt.Sprintf("%se%+03d", d.grouped(digits, places), power)), ok
}
