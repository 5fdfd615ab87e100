package lower

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

var typeNames = [...]string{
	schema.Void: "BOOLEAN", schema.Boolean: "BOOLEAN", schema.TinyInt: "TINYINT", schema.SmallInt: "SMALLINT", schema.Int: "INTEGER",
	schema.BigInt: "BIGINT", schema.Float: "FLOAT", schema.Double: "DOUBLE", schema.String: "VARCHAR", schema.Varchar: "VARCHAR",
	schema.Char: "VARCHAR", schema.Binary: "BLOB", schema.Date: "DATE", schema.Timestamp: "TIMESTAMP", schema.LocalTimestamp: "TIMESTAMP",
	schema.IntervalYearMonth: "BIGINT", schema.IntervalDayTime: "BIGINT",
}

// DecimalWidth returns the precision of the DuckDB type that holds a DECIMAL. There are two, as in a batch; casts enforce the declared one.
func DecimalWidth(t schema.Type) int {
	if batch.ClassOf(t) == batch.Wide {
		return schema.MaxPrecision
	}
	return batch.MaxNarrowPrecision
}

// TypeName returns the DuckDB type that holds values of type t. Intervals are months or microseconds.
func TypeName(t schema.Type) string {
	switch t.Kind {
	case schema.Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", DecimalWidth(t), t.Scale)
	case schema.Array:
		return TypeName(t.Fields[0].Type) + "[]"
	case schema.Map:
		return "MAP(" + TypeName(t.Fields[0].Type) + ", " + TypeName(t.Fields[1].Type) + ")"
	case schema.Struct:
		members := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = `"` + strings.ReplaceAll(MemberName(f), `"`, `""`) + `" ` + TypeName(f.Type)
		}
		return "STRUCT(" + strings.Join(members, ", ") + ")"
	}
	return typeNames[t.Kind]
}

// MemberName returns what DuckDB calls a struct's member. Parquet files are matched by it.
func MemberName(member schema.Column) string {
	return strings.ReplaceAll(strings.ToLower(member.Name), "\x00", " ")
}

func quote(s string) string {
	if strings.Contains(s, "\x00") {
		return "decode(unhex('" + hex.EncodeToString([]byte(s)) + "'))"
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

func literal(v *batch.Vector, i int) string {
	return "CAST(" + untypedLiteral(v, i) + " AS " + TypeName(v.Type) + ")"
}

func untypedLiteral(v *batch.Vector, i int) string {
	if v.Nulls[i] {
		return "NULL"
	}
	elements := func(child int) string {
		var items []string
		for j := v.Offsets[i]; j < v.Offsets[i+1]; j++ {
			items = append(items, literal(&v.Children[child], j))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	switch v.Type.Kind {
	case schema.Array:
		return elements(0)
	case schema.Map:
		return "MAP(" + elements(0) + ", " + elements(1) + ")"
	case schema.Struct:
		members := make([]string, len(v.Children))
		for j := range v.Children {
			members[j] = literal(&v.Children[j], i)
		}
		return "row(" + strings.Join(members, ", ") + ")"
	case schema.Binary:
		return "unhex('" + hex.EncodeToString(v.BytesAt(i)) + "')"
	case schema.Date:
		return fmt.Sprintf("DATE '1970-01-01' + (%d)", v.Ints[i])
	case schema.Timestamp, schema.LocalTimestamp:
		return "make_timestamp(" + strconv.FormatInt(v.Ints[i], 10) + ")"
	}
	return quote(string(format.Spell(nil, v, i)))
}
