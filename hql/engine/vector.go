//go:build cgo

package engine

// #include "api.h"
import "C"

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// text is duckdb_string_t. Up to inlineLength bytes start at prefix and run over pointer.
type text struct {
	length  uint32
	prefix  [4]byte
	pointer uintptr
}

const inlineLength = 12

// span is duckdb_list_entry.
type span struct{ offset, length uint64 }

func (t *text) inline() *[inlineLength]byte { return (*[inlineLength]byte)(unsafe.Pointer(&t.prefix)) }

// setInline holds the first length bytes of from, and zeros after them. Two masked loads cost less than a copy.
func (t *text) setInline(from []byte, length int) {
	if len(from) < inlineLength {
		*t = text{length: uint32(length)}
		copy(t.inline()[:], from[:length])
		return
	}
	order, to := binary.LittleEndian, t.inline()
	t.length = uint32(length)
	order.PutUint32(to[:], order.Uint32(from)&(1<<uint(8*length)-1))
	order.PutUint64(to[4:], order.Uint64(from[4:])&(1<<uint(8*max(0, length-4))-1))
}

func (t *text) bytes() []byte {
	if t.length <= inlineLength {
		return t.inline()[:t.length]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&t.pointer)), t.length)
}

// entries lays a slice over the first n entries of a vector.
func entries[T any](vector C.ref, n int) []T {
	return unsafe.Slice((*T)(C.duckdb_vector_get_data(vector)), n)
}

func validity(vector C.ref, n int) []uint64 {
	if words := C.duckdb_vector_get_validity(vector); words != nil {
		return unsafe.Slice((*uint64)(words), (n+63)/64)
	}
	return nil
}

type number interface {
	int8 | int16 | int32 | int64 | float32 | float64
}

func convert[To, From number](to []To, from []From) {
	to = to[:len(from)]
	for i, n := range from {
		to[i] = To(n)
	}
}

// listChildren returns the vectors that match the Children of a batch vector of class List.
func listChildren(vector C.ref, kind schema.Kind) []C.ref {
	child := C.duckdb_list_vector_get_child(vector)
	if kind == schema.Map {
		return []C.ref{C.duckdb_struct_vector_get_child(child, 0), C.duckdb_struct_vector_get_child(child, 1)}
	}
	return []C.ref{child}
}

// read fills the empty vector v with the first n entries of a flat DuckDB vector.
func read(v *batch.Vector, vector C.ref, n int) { readRange(v, vector, 0, n) }

// readRange appends entries from to end.
func readRange(v *batch.Vector, vector C.ref, from, end int) {
	if from == end {
		return
	}
	at := v.Len()
	v.Resize(at + end - from)
	nulls := v.Nulls[at:]
	clear(nulls)
	if valid := validity(vector, end); valid != nil && slices.ContainsFunc(valid[from>>6:], func(word uint64) bool { return ^word != 0 }) {
		for i := range nulls {
			nulls[i] = valid[(from+i)>>6]>>((from+i)&63)&1 == 0
		}
	}
	switch v.Class {
	case batch.Ints:
		switch ints := v.Ints[at:]; v.Type.Kind {
		case schema.Void, schema.Boolean, schema.TinyInt:
			convert(ints, entries[int8](vector, end)[from:])
		case schema.SmallInt:
			convert(ints, entries[int16](vector, end)[from:])
		case schema.Int, schema.Date:
			convert(ints, entries[int32](vector, end)[from:])
		default:
			copy(ints, entries[int64](vector, end)[from:])
		}
	case batch.Floats:
		if v.Type.Kind == schema.Float {
			convert(v.Floats[at:], entries[float32](vector, end)[from:])
		} else {
			copy(v.Floats[at:], entries[float64](vector, end)[from:])
		}
	case batch.Wide:
		copy(v.Wide[at:], entries[value.Int128](vector, end)[from:])
	case batch.Bytes:
		texts, bytes := entries[text](vector, end)[from:], v.Bytes
		for i := range texts {
			if !nulls[i] {
				bytes = append(bytes, texts[i].bytes()...)
			}
			v.Offsets[at+i+1] = len(bytes)
		}
		v.Bytes = bytes
	case batch.List:
		readLists(v, at, entries[span](vector, end)[from:], listChildren(vector, v.Type.Kind))
	case batch.Members:
		for i := range v.Children {
			readRange(&v.Children[i], C.duckdb_struct_vector_get_child(vector, C.idx_t(i)), from, end)
		}
	}
}

// readLists reads the elements of adjacent lists in one go.
func readLists(v *batch.Vector, at int, spans []span, children []C.ref) {
	var run span
	flush := func() {
		for i, child := range children {
			readRange(&v.Children[i], child, int(run.offset), int(run.offset+run.length))
		}
	}
	for i, s := range spans {
		if v.Nulls[at+i] {
			s = span{}
		}
		if s.length > 0 && s.offset != run.offset+run.length {
			flush()
			run = span{offset: s.offset}
		}
		run.length += s.length
		v.Offsets[at+i+1] = v.Offsets[at+i] + int(s.length)
	}
	flush()
}

// write copies all of v into a DuckDB vector, from entry at.
func write(vector C.ref, at int, v *batch.Vector) {
	end := at + v.Len()
	if at == end {
		return
	}
	if v.HasNulls() || validity(vector, end) != nil {
		writeNulls(vector, at, v.Nulls)
	}
	switch v.Class {
	case batch.Ints:
		switch v.Type.Kind {
		case schema.Void, schema.Boolean, schema.TinyInt:
			convert(entries[int8](vector, end)[at:], v.Ints)
		case schema.SmallInt:
			convert(entries[int16](vector, end)[at:], v.Ints)
		case schema.Int, schema.Date:
			convert(entries[int32](vector, end)[at:], v.Ints)
		default:
			copy(entries[int64](vector, end)[at:], v.Ints)
		}
	case batch.Floats:
		if v.Type.Kind == schema.Float {
			convert(entries[float32](vector, end)[at:], v.Floats)
		} else {
			copy(entries[float64](vector, end)[at:], v.Floats)
		}
	case batch.Wide:
		copy(entries[value.Int128](vector, end)[at:], v.Wide)
	case batch.Bytes:
		writeTexts(vector, at, v)
	case batch.List:
		base := int(C.duckdb_list_vector_get_size(vector))
		size := C.idx_t(base + v.Children[0].Len())
		if C.duckdb_list_vector_reserve(vector, size) != 0 {
			panic("no memory for the elements of arrays")
		}
		C.duckdb_list_vector_set_size(vector, size)
		spans := entries[span](vector, end)[at:]
		for i := range spans {
			spans[i] = span{offset: uint64(base + v.Offsets[i]), length: uint64(v.Offsets[i+1] - v.Offsets[i])}
		}
		for i, child := range listChildren(vector, v.Type.Kind) {
			write(child, base, &v.Children[i])
		}
	case batch.Members:
		for i := range v.Children {
			write(C.duckdb_struct_vector_get_child(vector, C.idx_t(i)), at, &v.Children[i])
		}
	}
}

func writeNulls(vector C.ref, at int, nulls []bool) {
	if slices.Contains(nulls, true) {
		C.duckdb_vector_ensure_validity_writable(vector)
	}
	valid := validity(vector, at+len(nulls))
	if valid == nil {
		return
	}
	for i, null := range nulls {
		word, bit := &valid[(at+i)>>6], uint64(1)<<((at+i)&63)
		if *word |= bit; null {
			*word &^= bit
		}
	}
}

// writeTexts gives DuckDB all the bytes as one string, which it copies to the vector's heap,
// and then points each entry into that copy. That takes one C call instead of one for each row.
func writeTexts(vector C.ref, at int, v *batch.Vector) {
	texts := entries[text](vector, at+v.Len())[at:]
	var heap uintptr
	for i := range texts {
		start, length := v.Offsets[i], v.Offsets[i+1]-v.Offsets[i]
		t := &texts[i]
		if length <= inlineLength {
			t.setInline(v.Bytes[start:], length)
			continue
		}
		if heap == 0 {
			rest := v.Bytes[start:v.Offsets[len(texts)]]
			if len(rest) >= 1<<32 {
				panic("a vector of strings exceeds 4 GB")
			}
			C.duckdb_unsafe_vector_assign_string_element_len(vector, C.idx_t(at+i), unsafe.Pointer(&rest[0]), C.idx_t(len(rest)))
			heap = t.pointer - uintptr(start)
		}
		*t = text{length: uint32(length), prefix: [4]byte(v.Bytes[start:]), pointer: heap + uintptr(start)}
	}
}
