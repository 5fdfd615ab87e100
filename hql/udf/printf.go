package udf

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

var directivePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^%(?:(\d{1,6})\$)?([-#+ 0,(<]*)(\d{0,6})(?:\.(\d{1,4}))?([bBhHsScCdoxXeEfgGaAn%])`)
})

// directive is one % of a format of java.util.Formatter, and the text before it. The last has only that text.
type directive struct {
	before, source, flags string
	width, precision      int // the precision is -1 if absent
	arg                   int
	verb                  byte // in lower case
	upper                 bool
}

func (d *directive) has(flag string) bool { return d.flags != "" && strings.Contains(d.flags, flag) }

// verbFlags has the flags that each conversion takes.
var verbFlags = map[byte]string{
	'b': "-<", 'h': "-<", 's': "-<", 'c': "-<", 'd': "-<+ 0,(", 'o': "-<#0", 'x': "-<#0",
	'e': "-<#+ 0(", 'f': "-<#+ 0,(", 'g': "-<+ 0,(", 'a': "-<#+ 0", '%': "-",
}

// valid applies Java's rules on which flags, widths and precisions go together.
func (d *directive) valid() bool {
	for _, flag := range d.flags {
		if !strings.ContainsRune(verbFlags[d.verb], flag) || strings.Count(d.flags, string(flag)) > 1 {
			return false
		}
	}
	return (d.width > 0 || !d.has("-") && !d.has("0")) && (!d.has("-") || !d.has("0")) && (!d.has("+") || !d.has(" ")) &&
		(d.precision < 0 || strings.IndexByte("cdox%n", d.verb) < 0) && (d.verb != 'n' || d.width == 0)
}

func compileFormat(format string) (directives []directive, err error) {
	rest, ordinal, arg := format, 0, 0
	for start := strings.IndexByte(rest, '%'); start >= 0; start = strings.IndexByte(rest, '%') {
		m := directivePattern().FindStringSubmatch(rest[start:])
		if m == nil {
			return nil, fmt.Errorf("the format has a %% that is not valid or not supported at byte %d; write %%%% for a percent sign", len(format)-len(rest)+start+1)
		}
		d := directive{before: rest[:start], source: m[0], flags: m[2], verb: m[5][0] | 0x20, upper: m[5][0]&0x20 == 0}
		d.width, _ = strconv.Atoi(m[3])
		if d.precision, _ = strconv.Atoi(cmp.Or(m[4], "-1")); !d.valid() {
			return nil, fmt.Errorf("the flags, width and precision of %s do not go together", d.source)
		}
		switch {
		case d.verb == 'n' || d.verb == '%' || d.has("<"):
		case m[1] != "":
			arg, _ = strconv.Atoi(m[1])
		default:
			ordinal++
			arg = ordinal
		}
		d.arg = arg
		directives, rest = append(directives, d), rest[start+len(m[0]):]
	}
	return append(directives, directive{before: rest}), nil
}

func printf(c *Call) plan.Expr {
	formats := &memo[[]directive]{compile: compileFormat}
	return c.rowsWithNulls(func(r *Row) {
		if r.null(0) {
			return
		}
		var directives []directive
		directives, r.err = formats.get(r.str(0))
		out := r.out.Bytes
		for i := range directives {
			d := &directives[i]
			out = append(append(out, d.before...), d.text(r)...)
		}
		r.setAppended(out)
	})
}

func (d *directive) text(r *Row) string {
	text := "%"
	switch {
	case d.verb == 0:
		return ""
	case d.verb == 'n':
		return "\n"
	case d.verb == '%':
	case d.arg == 0 || !r.has(d.arg):
		r.fail("the format has no argument for %s", d.source)
	default:
		var ok bool
		if text, ok = d.convert(r.entry(d.arg)); !ok {
			r.fail("%s cannot format a %s", d.source, r.args[d.arg].Type)
		}
	}
	if d.upper {
		text = strings.ToUpper(text)
	}
	if d.width == 0 {
		return text
	}
	padding := strings.Repeat(" ", max(0, d.width-runeCount(text)))
	if d.has("-") {
		return text + padding
	}
	return padding + text
}

func (d *directive) convert(v *batch.Vector, i int) (text string, ok bool) {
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

func (d *directive) integer(n int64, k schema.Kind) (string, bool) {
	bits := uint64(n) & (math.MaxUint64 >> (64 - k.Bits()))
	switch d.verb {
	case 'c':
		return string(rune(n)), k != schema.BigInt && 0 <= n && n <= utf8.MaxRune
	case 'd':
		return d.signed(n < 0, "", d.grouped(strings.TrimPrefix(strconv.FormatInt(n, 10), "-"), 0)), true
	case 'o':
		return d.signed(false, "0"[:boolInt(d.has("#"))], strconv.FormatUint(bits, 8)), true
	}
	return d.signed(false, "0x"[:2*boolInt(d.has("#"))], strconv.FormatUint(bits, 16)), d.verb == 'x'
}

func (d *directive) grouped(digits string, places int) string {
	text := numberPattern{1, 3 * int(boolInt(d.has(","))), places, places}.place(digits)
	if places == 0 && d.has("#") {
		text += "."
	}
	return text
}

// signed adds the sign and the zeros that fill the width.
func (d *directive) signed(negative bool, prefix, digits string) string {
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
func (d *directive) float(f float64) (string, bool) {
	ok, negative, places := strings.IndexByte("efga", d.verb) >= 0, math.Signbit(f), d.precision
	switch f = math.Abs(f); {
	case math.IsNaN(f):
		return "NaN", ok
	case math.IsInf(f, 0):
		return (&directive{flags: d.flags}).signed(negative, "", "Infinity"), ok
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
	shortest, scale := shortestDigits(f)
	power := len(strconv.FormatUint(shortest, 10)) - 1 - scale
	// scaled returns the digits of f with so many after its first.
	scaled := func(after int) string {
		if excess := power + scale - after; excess > 0 {
			return strconv.FormatUint(rounding(halfUp).drop(shortest, excess, false), 10)
		}
		return strconv.FormatUint(shortest, 10) + strings.Repeat("0", after-power-scale)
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
