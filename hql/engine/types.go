//go:build cgo

package engine

// #include "api.h"
import "C"

import (
	"unsafe"

	"github.com/sqimport/sqimport/hql/lower"
	"github.com/sqimport/sqimport/schema"
)

// typeIDs are the values of duckdb_type that match lower.TypeName.
var typeIDs = [...]C.int{
	schema.Void: 1, schema.Boolean: 1, schema.TinyInt: 2, schema.SmallInt: 3, schema.Int: 4, schema.BigInt: 5, schema.Float: 10, schema.Double: 11,
	schema.Timestamp: 12, schema.LocalTimestamp: 12, schema.Date: 13, schema.String: 17, schema.Varchar: 17, schema.Char: 17, schema.Binary: 18, schema.Decimal: 19,
	schema.IntervalYearMonth: 5, schema.IntervalDayTime: 5, schema.Array: 24, schema.Struct: 25, schema.Map: 26,
}

// withType lends use the DuckDB type of t.
func withType(t schema.Type, use func(C.ref)) {
	logical := newType(t)
	defer C.duckdb_destroy_logical_type(&logical)
	use(logical)
}

func newType(t schema.Type) C.ref {
	fields, names := make([]C.ref, len(t.Fields)), make([]*C.char, len(t.Fields))
	for i, f := range t.Fields {
		fields[i], names[i] = newType(f.Type), C.CString(lower.MemberName(f))
		defer C.duckdb_destroy_logical_type(&fields[i])
		defer C.free(unsafe.Pointer(names[i]))
	}
	switch t.Kind {
	case schema.Decimal:
		return C.duckdb_create_decimal_type(C.uint8_t(lower.DecimalWidth(t)), C.uint8_t(t.Scale))
	case schema.Array:
		return C.duckdb_create_list_type(fields[0])
	case schema.Map:
		return C.duckdb_create_map_type(fields[0], fields[1])
	case schema.Struct:
		return C.duckdb_create_struct_type(&fields[0], &names[0], C.idx_t(len(fields)))
	}
	return C.duckdb_create_logical_type(typeIDs[t.Kind])
}

// holds frees a result's type and reports whether it is that of t. It keeps a mistake in a
// function's SQL from becoming a wrong value.
func holds(logical C.ref, t schema.Type) bool {
	defer C.duckdb_destroy_logical_type(&logical)
	if C.duckdb_get_type_id(logical) != typeIDs[t.Kind] {
		return false
	}
	return t.Kind != schema.Decimal || int(C.duckdb_decimal_width(logical)) == lower.DecimalWidth(t) && int(C.duckdb_decimal_scale(logical)) == t.Scale
}
