// Package batchtest makes batches for tests, and prints them.
package batchtest

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// Null stands for NULL in Of.
const Null = "\x00NULL"

// Column returns a column that HiveQL might have made.
func Column(name string, t schema.Type) schema.Column { return schema.Column{Name: name, Type: t} }

// Imported returns the column that an import makes of a MySQL type, given its precision and scale if it has them.
func Imported(name string, t schema.SQLType, size ...int) schema.Column {
	size = append(size, 0, 0)
	source := schema.Source{Name: name, Type: t, Precision: size[0], Scale: size[1]}
	return schema.Column{Name: name, Type: source.HiveType(), Source: source}
}

// Of returns a batch of flat columns, from values spelled row after row. It panics at one that does not parse.
func Of(columns []schema.Column, values ...string) *batch.Batch {
	b := batch.New(columns)
	for i, text := range values {
		switch v := &b.Columns[i%len(columns)]; {
		case text == Null:
			v.AppendNull()
		case v.Class == batch.Bytes:
			v.AppendBytes([]byte(text))
		default:
			if err := format.Parse(v, []byte(text), true); err != nil {
				panic(fmt.Sprintf("%q as %s: %v", text, v.Type, err))
			}
		}
	}
	b.Rows = len(values) / len(columns)
	return b
}

// Rows returns a line for each row. Strings are quoted, and a column that was not read is _.
func Rows(b *batch.Batch) []string {
	rows := make([]string, b.Rows)
	for row := range rows {
		fields := make([]string, len(b.Columns))
		for c := range fields {
			if fields[c] = "_"; b.Columns[c].Len() > 0 {
				fields[c] = entry(&b.Columns[c], row)
			}
		}
		rows[row] = strings.Join(fields, " ")
	}
	return rows
}

func entry(v *batch.Vector, i int) string {
	var items []string
	switch {
	case v.Nulls[i]:
		return "NULL"
	case v.Class == batch.Bytes:
		return strconv.Quote(string(v.BytesAt(i)))
	case v.Class == batch.Members:
		for c := range v.Children {
			items = append(items, entry(&v.Children[c], i))
		}
		return "{" + strings.Join(items, ",") + "}"
	case v.Class == batch.List:
		for j := v.Offsets[i]; j < v.Offsets[i+1]; j++ {
			if items = append(items, entry(&v.Children[0], j)); len(v.Children) == 2 {
				items[len(items)-1] += ":" + entry(&v.Children[1], j)
			}
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	return string(format.Spell(nil, v, i))
}

// ReadAll returns the Rows of all that a decoder gives, and closes it.
func ReadAll(d format.Decoder, columns []schema.Column) (rows []string, err error) {
	for b := batch.New(columns); ; rows = append(rows, Rows(b)...) {
		if err := d.Read(b); errors.Is(err, io.EOF) {
			return rows, d.Close()
		} else if err != nil {
			return rows, errors.Join(err, d.Close())
		}
	}
}

// Outcome returns what a decoder gives, a row to a line, and then its error if it has one.
func Outcome(d format.Decoder, err error, columns []schema.Column) string {
	var rows []string
	if err == nil {
		rows, err = ReadAll(d, columns)
	}
	if lenient, ok := d.(format.Lenient); err != nil {
		rows = append(rows, "error: "+err.Error())
	} else if ok && lenient.Malformed() > 0 {
		rows = append(rows, fmt.Sprint(lenient.Malformed(), " malformed"))
	}
	return strings.Join(rows, "\n")
}

// Encode writes the batches and closes the encoder.
func Encode(e format.Encoder, batches ...*batch.Batch) error {
	for _, b := range batches {
		if err := e.Write(b); err != nil {
			return err
		}
	}
	return e.Close()
}

// Random returns a batch of extreme, awkward and ordinary values. About one in
// eight is NULL. No column has more than distinct values, unless that is 0.
func Random(r *rand.Rand, columns []schema.Column, rows, distinct int) *batch.Batch {
	b := batch.New(columns)
	source := rand.NewPCG(0, 0)
	values := rand.New(source)
	for c := range columns {
		for range rows {
			if distinct == 0 {
				source.Seed(r.Uint64(), r.Uint64())
			} else {
				source.Seed(uint64(r.IntN(distinct))*0x9e3779b97f4a7c15, 1)
			}
			appendRandom(values, &b.Columns[c], columns[c].Source)
		}
	}
	b.Rows = rows
	return b
}

var (
	fragments = []string{
		"a", "word", " ", ",", "\\", "\n", "\r", "\t", "\x01", "\x02", "\x03", `"`, "'", "|", "null", `\N`, "n", "é", "中", "😀", "\ufeff",
		"a longer run of plain text, to pass the length of a bound",
	}
	floats = []float64{0, math.Copysign(0, -1), 1, 1e7, 1e-3, math.MaxFloat32, math.SmallestNonzeroFloat32, math.Inf(-1), math.NaN()}
)

func appendRandom(r *rand.Rand, v *batch.Vector, source schema.Source) {
	firstDay, lastDay := value.Days(1900, 1, 1), value.Days(9999, 12, 31)
	fraction := int64(1)
	if source != (schema.Source{}) {
		fraction = int64(math.Pow10(6 - min(source.Scale, 6)))
	}
	switch t := v.Type; {
	case r.IntN(8) == 0 || t.Kind == schema.Void:
		v.AppendNull()
	case t.Kind == schema.Boolean:
		v.AppendInt(r.Int64N(2))
	case t.Kind.IsInteger():
		n := []int64{math.MinInt64, math.MaxInt64, int64(r.Uint64()), int64(r.Uint64()) >> r.IntN(64)}[r.IntN(4)]
		v.AppendInt(n >> (64 - t.Kind.Bits()))
	case t.Kind == schema.Decimal:
		var n value.Int128
		for range min(r.IntN(2*t.Precision), t.Precision) {
			n = n.MulAdd(10, r.Uint64N(10))
		}
		v.AppendDecimal([]value.Int128{n, n.Neg()}[r.IntN(2)])
	case v.Class == batch.Floats:
		f := r.NormFloat64() * math.Pow10(r.IntN(30)-15)
		if r.IntN(8) == 0 {
			f = floats[r.IntN(len(floats))]
		}
		if t.Kind == schema.Float {
			f = float64(float32(f))
		}
		v.AppendFloat(f)
	case t.Kind == schema.Date:
		v.AppendInt(firstDay + r.Int64N(lastDay-firstDay))
	case t.Kind == schema.Timestamp:
		v.AppendInt((firstDay+r.Int64N(lastDay-firstDay))*value.MicrosPerDay + r.Int64N(value.MicrosPerDay/fraction)*fraction)
	case source.Type == schema.SQLTime:
		v.AppendBytes(value.AppendDuration(nil, (r.Int64N(6e12/fraction)-3e12/fraction)*fraction, source.Scale))
	case t.Kind == schema.Binary:
		for range r.IntN(6) {
			v.Bytes = append(v.Bytes, byte(r.Uint32()))
		}
		v.EndEntry()
	case t.Kind.IsText():
		for range r.IntN(5) {
			v.Bytes = append(v.Bytes, fragments[r.IntN(len(fragments))]...)
		}
		v.EndEntry()
	case t.Kind == schema.Struct:
		for c := range v.Children {
			appendRandom(r, &v.Children[c], source)
		}
		v.EndEntry()
	default:
		var keys format.KeySet
		for range r.IntN(4) {
			if appendRandom(r, &v.Children[0], source); t.Kind == schema.Map && keys.KeepLast(&v.Children[0]) {
				appendRandom(r, &v.Children[1], source)
			}
		}
		v.EndEntry()
	}
}

// MySQLColumns returns an imported column of each kind.
func MySQLColumns() []schema.Column {
	unsigned := schema.Source{Name: "huge", Type: schema.SQLBigInt, Unsigned: true}
	return []schema.Column{
		Imported("name", schema.SQLVarchar), Imported("flag", schema.SQLTinyInt, 1), Imported("tiny", schema.SQLTinyInt),
		Imported("small", schema.SQLSmallInt), Imported("n", schema.SQLInt), Imported("big", schema.SQLBigInt),
		{Name: "huge", Type: unsigned.HiveType(), Source: unsigned},
		Imported("cents", schema.SQLDecimal, 2, 2), Imported("money", schema.SQLDecimal, 18, 4), Imported("wide", schema.SQLDecimal, 38, 10),
		Imported("f", schema.SQLFloat), Imported("d", schema.SQLDouble), Imported("day", schema.SQLDate),
		Imported("seconds", schema.SQLDateTime), Imported("millis", schema.SQLTimestamp, 0, 3), Imported("micros", schema.SQLDateTime, 0, 6),
		Imported("clock", schema.SQLTime), Imported("fine", schema.SQLTime, 0, 6), Imported("data", schema.SQLBlob), Imported("note", schema.SQLText),
	}
}

// HiveColumns returns a column of each kind that HiveQL makes, nested ones too.
func HiveColumns() []schema.Column {
	var columns []schema.Column
	for _, k := range []schema.Kind{
		schema.String, schema.Boolean, schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Float, schema.Double,
		schema.Date, schema.Timestamp, schema.Binary,
	} {
		columns = append(columns, Column("a_"+k.String(), schema.Of(k)))
	}
	integer, text := schema.Of(schema.Int), schema.Of(schema.String)
	point := schema.StructOf(Column("x", integer), Column("tags", schema.ArrayOf(integer)), Column("label", text))
	return append(columns,
		Column("money", schema.DecimalOf(9, 2)), Column("wide", schema.DecimalOf(38, 0)),
		Column("numbers", schema.ArrayOf(integer)), Column("names", schema.MapOf(text, text)), Column("point", point),
		Column("deep", schema.MapOf(text, schema.ArrayOf(point))),
	)
}
