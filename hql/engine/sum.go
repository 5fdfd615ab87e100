//go:build cgo

package engine

// #include "api.h"
import "C"

import (
	"math/bits"
	"unsafe"

	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// wideSum is the state of plan.WideSum: 192 bits, which no number of rows overflows. It lives in
// DuckDB's memory, so it spills with its group.
type wideSum struct{ low, middle, high, rows uint64 }

func (s *wideSum) add(n wideSum) {
	var carry uint64
	s.low, carry = bits.Add64(s.low, n.low, 0)
	s.middle, carry = bits.Add64(s.middle, n.middle, carry)
	s.high, s.rows = s.high+n.high+carry, s.rows+n.rows
}

func sums(states **C.uintptr_t, count C.idx_t) []*wideSum {
	return unsafe.Slice((**wideSum)(unsafe.Pointer(states)), count)
}

func useWideSum(a C.ref) {
	C.duckdb_aggregate_function_set_functions(a, C.hqlSumSize, C.hqlSumInit, C.hqlSumUpdate, C.hqlSumCombine, C.hqlSumFinalize)
}

//export hqlSumUpdate
func hqlSumUpdate(_, input C.ref, states **C.uintptr_t) {
	rows, vector := C.duckdb_data_chunk_get_size(input), C.duckdb_data_chunk_get_vector(input, 0)
	valid, targets := validity(vector, int(rows)), sums(states, rows)
	for i, n := range entries[value.Int128](vector, int(rows)) {
		if valid == nil || valid[i>>6]>>(i&63)&1 != 0 {
			targets[i].add(wideSum{n.Lo, uint64(n.Hi), uint64(n.Hi >> 63), 1})
		}
	}
}

//export hqlSumCombine
func hqlSumCombine(_ C.ref, sources, targets **C.uintptr_t, count C.idx_t) {
	into := sums(targets, count)
	for i, source := range sums(sources, count) {
		into[i].add(*source)
	}
}

//export hqlSumFinalize
func hqlSumFinalize(_ C.ref, states **C.uintptr_t, output C.ref, count, offset C.idx_t) {
	totals, nulls := entries[value.Int128](output, int(offset+count))[offset:], make([]bool, count)
	for i, s := range sums(states, count) {
		totals[i] = value.Int128{Lo: s.low, Hi: int64(s.middle)}
		nulls[i] = s.rows == 0 || int64(s.high) != totals[i].Hi>>63 || !totals[i].Fits(schema.MaxPrecision)
	}
	writeNulls(output, int(offset), nulls)
}
