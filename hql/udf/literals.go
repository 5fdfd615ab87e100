package udf

import (
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// Literals appends literals to a vector as Cast would convert them, and allocates nothing for each.
// A method that returns false has appended nothing, and leaves the literal and its error to Cast.
type Literals struct {
	out          *batch.Vector
	text, number batch.Vector
}

// NewLiterals returns a Literals that appends to out.
func NewLiterals(out *batch.Vector) *Literals {
	return &Literals{out: out, text: batch.NewVector(stringType), number: batch.NewVector(schema.Of(schema.BigInt))}
}

// Null appends NULL.
func (l *Literals) Null() { l.out.AppendNull() }

// Text appends a string.
func (l *Literals) Text(s string) bool {
	l.text.Reset()
	appendString(&l.text, s)
	return l.convert(&l.text)
}

// Boolean appends TRUE or FALSE.
func (l *Literals) Boolean(b bool) bool { return l.unscaled(boolInt(b), booleanType) }

// Number appends a number of at most 18 digits, with neither exponent nor suffix.
func (l *Literals) Number(text string, negative bool) bool {
	whole, fraction, pointed := strings.Cut(text, ".")
	fraction = strings.TrimRight(fraction, "0")
	n, err := strconv.ParseInt(whole+fraction, 10, 64)
	if err != nil || len(whole)+len(fraction) > batch.MaxNarrowPrecision {
		return false
	}
	if negative {
		n = -n
	}
	if !pointed {
		return l.unscaled(n, schema.Of(schema.BigInt))
	}
	return l.unscaled(n, schema.Type{Kind: schema.Decimal, Precision: batch.MaxNarrowPrecision, Scale: len(fraction)})
}

func (l *Literals) unscaled(n int64, t schema.Type) bool {
	l.number.Reset()
	l.number.Type = t
	l.number.AppendInt(n)
	return l.convert(&l.number)
}

func (l *Literals) convert(in *batch.Vector) bool {
	convert := converter(in.Type, l.out.Type)
	return convert != nil && convert.each(l.out, in, 0, 1) == nil
}
