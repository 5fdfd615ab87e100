package udf

import (
	"strings"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/schema"
)

// A signature is parameters, then -> and the result unless Bind sets that. A parameter that ends in ?
// is optional, and one that ends in ... takes any number of arguments. It is either the name of a
// type, to which the argument is converted, or one of these classes, which leave the argument as it is.
var classes = map[string]func(schema.Kind) bool{
	"any":              func(schema.Kind) bool { return true },
	"primitive":        func(k schema.Kind) bool { return !k.IsNested() },
	"integer":          schema.Kind.IsInteger,
	"text":             schema.Kind.IsText,
	"decimal":          func(k schema.Kind) bool { return k == schema.Decimal },
	"numeric":          schema.Kind.IsNumeric,
	"timestamplocaltz": func(k schema.Kind) bool { return k == schema.LocalTimestamp },
	"uniontype":        func(k schema.Kind) bool { return k == schema.Struct },
	"array":            func(k schema.Kind) bool { return k == schema.Array },
	"map":              func(k schema.Kind) bool { return k == schema.Map },
	"struct":           func(k schema.Kind) bool { return k == schema.Struct },
}

// The costs of passing an argument. The cheapest overload wins, and the first of equals.
const (
	exact      = 0
	widened    = 1
	converted  = 10
	impossible = 1 << 20
)

func namedType(name string) schema.Type {
	if element, ok := strings.CutPrefix(name, "array<"); ok {
		return schema.ArrayOf(namedType(strings.TrimSuffix(element, ">")))
	}
	var kind schema.Kind
	if err := kind.UnmarshalText([]byte(name)); err != nil {
		panic(err)
	}
	return schema.Of(kind)
}

func cost(from schema.Type, parameter string) int {
	if fits, ok := classes[parameter]; ok {
		switch {
		case fits(from.Kind):
			return exact
		case from.Kind == schema.Void && parameter != "array" && parameter != "map" && parameter != "struct":
			return converted
		}
		return impossible
	}
	return conversionCost(from, namedType(parameter))
}

func conversionCost(from, to schema.Type) int {
	switch f, t := from.Kind, to.Kind; {
	case f == schema.Array && t == schema.Array:
		return conversionCost(from.Fields[0].Type, to.Fields[0].Type)
	case f == t:
		return exact
	case f == schema.Void, f.IsText() && t == schema.String, f.IsNumeric() && t.IsNumeric() && f < t, f == schema.Date && t == schema.Timestamp:
		return widened
	case f.IsText() && (t == schema.Double || t == schema.Timestamp || t == schema.Date), f == schema.Timestamp && t == schema.Date,
		f == schema.LocalTimestamp && isDatetime(t):
		return converted
	case t == schema.String && !f.IsNested(), f.IsText() && t == schema.Binary:
		return converted + 1
	case t.IsInteger() && (f.IsInteger() || f.IsText()):
		return converted + 2
	}
	return impossible
}

// match returns the parameter for each argument, and the cost of passing them all.
func match(list string, c *Call) (parameters []string, total int) {
	for parameter := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		name := strings.TrimRight(parameter, "?.")
		if name == parameter && len(parameters) == len(c.Args) {
			return nil, impossible
		}
		for more := true; more && len(parameters) < len(c.Args); more = strings.HasSuffix(parameter, "...") {
			total += cost(c.typeOf(len(parameters)), name)
			parameters = append(parameters, name)
		}
	}
	if len(parameters) < len(c.Args) {
		return nil, impossible
	}
	return parameters, total
}

// resolve picks the overload for a call, converts the arguments and sets the result's type.
func (f *Function) resolve(c *Call) {
	var best, usages []string
	least := impossible
	for signature := range strings.SplitSeq(f.Signatures, "|") {
		list, result, _ := strings.Cut(signature, "->")
		usages = append(usages, "("+strings.TrimSpace(list)+")")
		if parameters, total := match(list, c); total < least {
			if best, least, c.Result = parameters, total, (schema.Type{}); result != "" {
				c.Result = namedType(strings.TrimSpace(result))
			}
		}
	}
	if least == impossible {
		given := make([]string, len(c.Args))
		for i := range c.Args {
			given[i] = c.typeOf(i).String()
		}
		syntax.Fail(c.Pos, "%s takes %s, not (%s)", c.Name, strings.Join(usages, " or "), strings.Join(given, ", "))
	}
	for i, parameter := range best {
		if classes[parameter] == nil {
			c.Args[i] = Cast(c.Pos, c.Args[i], namedType(parameter))
		}
	}
}

// Usages returns a line for each overload, such as "substr(string, int, int?) -> string".
func (f *Function) Usages(name string) []string {
	var usages []string
	for signature := range strings.SplitSeq(f.Signatures, "|") {
		list, result, typed := strings.Cut(signature, "->")
		usage := name + "(" + strings.TrimSpace(list) + ")"
		if typed {
			usage += " -> " + strings.TrimSpace(result)
		}
		usages = append(usages, usage)
	}
	return usages
}
