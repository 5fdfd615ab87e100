//go:build cgo

package engine

// #include "api.h"
import "C"

import (
	"fmt"
	"runtime/cgo"
	"sync"
	"unsafe"

	"github.com/sqimport/sqimport/hql/lower"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// function is a Go function of the running query.
type function struct {
	*lower.Function
	frames sync.Pool
}

// frame is the vectors of one call.
type frame struct {
	args []plan.Input
	out  batch.Vector
}

// register makes sure that DuckDB knows f's symbol. It never forgets one, so symbols are shared.
func (e *Engine) register(f *lower.Function) *function {
	if !e.registered[f.Symbol] {
		e.registered[f.Symbol] = true
		parameters := []schema.Type{schema.Of(schema.Int)}
		for _, arg := range f.Args {
			if _, constant := arg.(*plan.Const); !constant {
				parameters = append(parameters, arg.Type())
			}
		}
		switch {
		case f.Kernel != nil:
			e.registerScalar(f, parameters)
		case f.Accumulate != nil:
			e.registerAggregate(f, parameters, useAccumulators)
		default:
			e.registerAggregate(f, []schema.Type{f.Result}, useWideSum)
		}
	}
	return &function{Function: f}
}

func (e *Engine) registerScalar(f *lower.Function, parameters []schema.Type) {
	s := C.duckdb_create_scalar_function()
	defer C.duckdb_destroy_scalar_function(&s)
	withCString(f.Symbol, func(name *C.char) { C.duckdb_scalar_function_set_name(s, name) })
	for _, p := range parameters {
		withType(p, func(t C.ref) { C.duckdb_scalar_function_add_parameter(s, t) })
	}
	withType(f.Result, func(t C.ref) { C.duckdb_scalar_function_set_return_type(s, t) })
	if f.Volatile {
		C.duckdb_scalar_function_set_volatile(s)
	}
	C.duckdb_scalar_function_set_special_handling(s)
	C.duckdb_scalar_function_set_extra_info(s, C.uintptr_t(e.self), nil)
	C.duckdb_scalar_function_set_function(s, C.hqlScalar)
	C.duckdb_register_scalar_function(e.connection, s)
}

func (e *Engine) registerAggregate(f *lower.Function, parameters []schema.Type, setCallbacks func(C.ref)) {
	a := C.duckdb_create_aggregate_function()
	defer C.duckdb_destroy_aggregate_function(&a)
	withCString(f.Symbol, func(name *C.char) { C.duckdb_aggregate_function_set_name(a, name) })
	for _, p := range parameters {
		withType(p, func(t C.ref) { C.duckdb_aggregate_function_add_parameter(a, t) })
	}
	withType(f.Result, func(t C.ref) { C.duckdb_aggregate_function_set_return_type(a, t) })
	C.duckdb_aggregate_function_set_special_handling(a)
	C.duckdb_aggregate_function_set_extra_info(a, C.uintptr_t(e.self), nil)
	setCallbacks(a)
	C.duckdb_register_aggregate_function(e.connection, a)
}

func useAccumulators(a C.ref) {
	C.duckdb_aggregate_function_set_functions(a, C.hqlStateSize, C.hqlStateInit, C.hqlUpdate, C.hqlCombine, C.hqlFinalize)
	C.duckdb_aggregate_function_set_destructor(a, C.hqlDestroy)
}

func engineOf(handle C.uintptr_t) *Engine { return cgo.Handle(handle).Value().(*Engine) }

// call reads a chunk of arguments, whose first column says which function they are for, and lends them to body.
func (e *Engine) call(chunk C.ref, body func(f *function, fr *frame, rows int) error) error {
	rows := int(C.duckdb_data_chunk_get_size(chunk))
	if rows == 0 {
		return nil
	}
	f := e.functions[entries[int32](C.duckdb_data_chunk_get_vector(chunk, 0), 1)[0]]
	fr, _ := f.frames.Get().(*frame)
	if fr == nil {
		fr = f.newFrame()
	}
	defer f.frames.Put(fr)
	var column C.idx_t
	for _, arg := range fr.args {
		if arg.Mask != 0 {
			column++
			arg.Reset()
			read(arg.Vector, C.duckdb_data_chunk_get_vector(chunk, column), rows)
		}
	}
	return body(f, fr, rows)
}

func (f *function) newFrame() *frame {
	fr := &frame{out: batch.NewVector(f.Result)}
	for _, arg := range f.Args {
		if c, ok := arg.(*plan.Const); ok {
			fr.args = append(fr.args, plan.Input{Vector: &c.Vector})
		} else {
			fr.args = append(fr.args, plan.Input{Vector: new(batch.NewVector(arg.Type())), Mask: -1})
		}
	}
	return fr
}

//export hqlScalar
func hqlScalar(info, input, output C.ref) {
	e := engineOf(C.duckdb_scalar_function_get_extra_info(info))
	e.guard(func(message *C.char) { C.duckdb_scalar_function_set_error(info, message) }, func() error {
		return e.call(input, func(f *function, fr *frame, rows int) error {
			fr.out.Reset()
			if err := f.Kernel(fr.args, rows, &fr.out); err != nil {
				return err
			}
			if fr.out.Len() != rows {
				panic(fmt.Sprintf("a function made %d values from %d rows", fr.out.Len(), rows))
			}
			write(output, 0, &fr.out)
			return nil
		})
	})
}

// groupOf returns the group whose number a state holds. That is 0 until a row arrives.
func groupOf(state *C.uintptr_t, f *function) group {
	if *state == 0 {
		*state = C.uintptr_t(groups.add(group{f.Accumulate(), f}))
	}
	return *groups.at(uint64(*state))
}

func guardAggregate(info C.ref, body func(e *Engine) error) {
	e := engineOf(C.duckdb_aggregate_function_get_extra_info(info))
	e.guard(func(message *C.char) { C.duckdb_aggregate_function_set_error(info, message) }, func() error { return body(e) })
}

//export hqlUpdate
func hqlUpdate(info, input C.ref, states **C.uintptr_t) {
	guardAggregate(info, func(e *Engine) error {
		return e.call(input, func(f *function, fr *frame, rows int) error {
			var last *C.uintptr_t
			var g group
			for row, state := range unsafe.Slice(states, rows) {
				if state != last {
					last, g = state, groupOf(state, f)
				}
				if err := g.Add(fr.args, row); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

//export hqlCombine
func hqlCombine(info C.ref, sources, targets **C.uintptr_t, count C.idx_t) {
	guardAggregate(info, func(*Engine) error {
		for i, source := range unsafe.Slice(sources, count) {
			if *source != 0 {
				from := groupOf(source, nil)
				groupOf(unsafe.Slice(targets, count)[i], from.function).Merge(from.Accumulator)
			}
		}
		return nil
	})
}

//export hqlFinalize
func hqlFinalize(info C.ref, states **C.uintptr_t, output C.ref, count, offset C.idx_t) {
	guardAggregate(info, func(*Engine) error {
		for i, state := range unsafe.Slice(states, count) {
			if *state == 0 {
				writeNulls(output, int(offset)+i, []bool{true})
				continue
			}
			g := groupOf(state, nil)
			out := batch.NewVector(g.function.Result)
			g.Result(&out)
			write(output, int(offset)+i, &out)
		}
		return nil
	})
}

//export hqlDestroy
func hqlDestroy(states **C.uintptr_t, count C.idx_t) {
	for _, state := range unsafe.Slice(states, count) {
		if *state != 0 {
			groups.remove(uint64(*state))
			*state = 0
		}
	}
}
