package syntax

import (
	"strings"

	"github.com/sqimport/sqimport/schema"
)

// plainTypes have no parameters. Their names also work as functions that cast.
var plainTypes = map[string]schema.Kind{
	"boolean": schema.Boolean, "tinyint": schema.TinyInt, "smallint": schema.SmallInt, "int": schema.Int, "integer": schema.Int,
	"bigint": schema.BigInt, "float": schema.Float, "double": schema.Double, "string": schema.String, "binary": schema.Binary,
	"date": schema.Date, "timestamp": schema.Timestamp,
}

var otherTypes = wordSet("decimal dec numeric char varchar array map struct uniontype timestamplocaltz")

// The longest CHAR and VARCHAR.
const (
	MaxChar    = 255
	MaxVarchar = 65535
)

// MaxAlternatives is the most types in a UNIONTYPE, whose tag is a byte.
const MaxAlternatives = 128

func (p *parser) seesType() bool {
	_, plain := plainTypes[p.peek().text]
	return p.peek().kind == tokenWord && (plain || otherTypes[p.peek().text])
}

func (p *parser) dataType() schema.Type {
	defer p.restore(p.depth)
	p.descend()
	t := p.peek()
	switch kind, plain := plainTypes[t.text]; {
	case p.accept("timestamp with local time zone", "timestamplocaltz"):
		return schema.Of(schema.LocalTimestamp)
	case p.accept("uniontype <"):
		alternatives := list(p, p.dataType)
		if p.expect(">"); len(alternatives) > MaxAlternatives {
			Fail(t.pos, "a UNIONTYPE has at most %d alternatives", MaxAlternatives)
		}
		return schema.UnionOf(alternatives...)
	case plain && p.accept("double precision", t.text):
		return schema.Of(kind)
	case p.accept("decimal", "dec", "numeric"):
		return p.decimalType()
	case p.accept("char"):
		return p.sizedType(schema.Char, MaxChar)
	case p.accept("varchar"):
		return p.sizedType(schema.Varchar, MaxVarchar)
	case p.accept("interval_year_month", "interval year to month"):
		return schema.Of(schema.IntervalYearMonth)
	case p.accept("interval_day_time", "interval day to second"):
		return schema.Of(schema.IntervalDayTime)
	case p.accept("void"):
		return schema.Of(schema.Void)
	case p.accept("array <"):
		element := p.dataType()
		p.expect(">")
		return schema.ArrayOf(element)
	case p.accept("map <"):
		key := p.dataType()
		if key.Kind.IsNested() {
			Fail(t.pos, "a map's key must have a primitive type")
		}
		p.expect(",")
		element := p.dataType()
		p.expect(">")
		return schema.MapOf(key, element)
	case p.accept("struct <"):
		members := list(p, func() schema.Column {
			at, name := p.pos(), p.anyName()
			declared := strings.Trim(p.since(at), "`")
			if p.expect(":"); declared == name || strings.ToLower(declared) != name {
				declared = ""
			}
			return schema.Column{Name: name, Declared: declared, Type: p.dataType(), Comment: p.strAfter("comment")}
		})
		p.expect(">")
		return schema.StructOf(members...)
	}
	p.expected("a type")
	return schema.Type{}
}

func (p *parser) decimalType() schema.Type {
	at, precision, scale := p.pos(), int64(10), int64(0)
	if p.accept("(") {
		if precision = p.integer(); p.accept(",") {
			scale = p.integer()
		}
		p.expect(")")
	}
	if precision < 1 || precision > schema.MaxPrecision || scale > precision {
		Fail(at, "a DECIMAL has 1 to %d digits, and a scale no larger than that number", schema.MaxPrecision)
	}
	return schema.DecimalOf(int(precision), int(scale))
}

func (p *parser) sizedType(kind schema.Kind, longest int64) schema.Type {
	p.expect("(")
	at, length := p.pos(), p.integer()
	if length < 1 || length > longest {
		Fail(at, "the length of a %s is from 1 to %d", kind, longest)
	}
	p.expect(")")
	return schema.Type{Kind: kind, Length: int(length)}
}
