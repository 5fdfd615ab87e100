//go:build cgo

package engine

// #include "api.h"
import "C"

import (
	"errors"
	"io"
	"runtime/cgo"
	"slices"
	"sync/atomic"

	"github.com/sqimport/sqimport/hql/lower"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// chunkRows is how many rows a DuckDB vector holds.
const chunkRows = 2048

// scan is one pass over a source, shared by the threads that read it.
type scan struct {
	*plan.Scan
	projection []int // the column that each output is
	wanted     []int // the same, in order
	taken      atomic.Int64
}

// cursor is one thread's place in a scan.
type cursor struct {
	decoder format.Decoder
	rows    *batch.Batch
}

func (e *Engine) registerScan() {
	f := C.duckdb_create_table_function()
	defer C.duckdb_destroy_table_function(&f)
	withCString(lower.ScanFunction, func(name *C.char) { C.duckdb_table_function_set_name(f, name) })
	withType(schema.Of(schema.Int), func(t C.ref) { C.duckdb_table_function_add_parameter(f, t) })
	C.duckdb_table_function_set_extra_info(f, C.uintptr_t(e.self), nil)
	C.duckdb_table_function_set_bind(f, C.hqlScanBind)
	C.duckdb_table_function_set_init(f, C.hqlScanInit)
	C.duckdb_table_function_set_local_init(f, C.hqlScanLocalInit)
	C.duckdb_table_function_set_function(f, C.hqlScan)
	C.duckdb_table_function_supports_projection_pushdown(f, true)
	C.duckdb_register_table_function(e.connection, f)
}

//export hqlScanBind
func hqlScanBind(info C.ref) {
	index := C.duckdb_bind_get_parameter(info, 0)
	defer C.duckdb_destroy_value(&index)
	s := engineOf(C.duckdb_bind_get_extra_info(info)).program.Scans[C.duckdb_get_int32(index)]
	for i, c := range s.Columns {
		withCString(lower.ScanColumn(i), func(name *C.char) {
			withType(c.Of, func(t C.ref) { C.duckdb_bind_add_result_column(info, name, t) })
		})
	}
	C.duckdb_bind_set_cardinality(info, C.idx_t(s.Source.Estimate()), false)
	C.duckdb_bind_set_bind_data(info, C.uintptr_t(cgo.NewHandle(s)), C.hqlRelease)
}

//export hqlScanInit
func hqlScanInit(info C.ref) {
	s := &scan{Scan: cgo.Handle(C.duckdb_init_get_bind_data(info)).Value().(*plan.Scan)}
	for i := range C.duckdb_init_get_column_count(info) {
		column := C.duckdb_init_get_column_index(info, i)
		if column >= C.idx_t(len(s.Columns)) { // only the number of rows is wanted
			s.projection = append(s.projection, -1)
			continue
		}
		s.projection, s.wanted = append(s.projection, int(column)), append(s.wanted, int(column))
	}
	slices.Sort(s.wanted)
	s.wanted = slices.Compact(s.wanted)
	C.duckdb_init_set_max_threads(info, C.idx_t(max(1, s.Source.Splits())))
	C.duckdb_init_set_init_data(info, C.uintptr_t(cgo.NewHandle(s)), C.hqlRelease)
}

//export hqlScanLocalInit
func hqlScanLocalInit(info C.ref) {
	C.duckdb_init_set_init_data(info, C.uintptr_t(cgo.NewHandle(&cursor{})), C.hqlRelease)
}

//export hqlScan
func hqlScan(info, output C.ref) {
	engineOf(C.duckdb_function_get_extra_info(info)).guard(func(message *C.char) { C.duckdb_function_set_error(info, message) }, func() error {
		s := cgo.Handle(C.duckdb_function_get_init_data(info)).Value().(*scan)
		c := cgo.Handle(C.duckdb_function_get_local_init_data(info)).Value().(*cursor)
		filled := 0
		for size := 0; filled+batch.MaxRows <= chunkRows && size < 2*batch.MaxBytes; size += c.rows.Size() {
			if more, err := c.next(s); err != nil {
				return err
			} else if !more {
				break
			}
			if filled+c.rows.Rows > chunkRows {
				panic("a decoder made too large a batch")
			}
			for i, column := range s.projection {
				if j, ok := slices.BinarySearch(s.wanted, column); ok {
					write(C.duckdb_data_chunk_get_vector(output, C.idx_t(i)), filled, &c.rows.Columns[j])
				}
			}
			filled += c.rows.Rows
		}
		C.duckdb_data_chunk_set_size(output, C.idx_t(filled))
		return nil
	})
}

// next reads a batch into c.rows, moving on to a split that no thread has taken when its own ends.
func (c *cursor) next(s *scan) (more bool, err error) {
	if c.rows == nil {
		columns := make([]schema.Column, len(s.wanted))
		for i, column := range s.wanted {
			columns[i] = schema.Column{Name: s.Columns[column].Name, Type: s.Columns[column].Of}
		}
		c.rows = batch.New(columns)
	}
	for {
		if c.decoder == nil {
			split := int(s.taken.Add(1)) - 1
			if split >= s.Source.Splits() {
				return false, nil
			}
			if c.decoder, err = s.Source.Open(split, s.wanted); err != nil {
				return false, err
			}
		}
		if err := c.decoder.Read(c.rows); !errors.Is(err, io.EOF) {
			return err == nil, err
		}
		if err := c.close(); err != nil {
			return false, err
		}
	}
}

func (c *cursor) close() error {
	decoder := c.decoder
	if c.decoder = nil; decoder == nil {
		return nil
	}
	return decoder.Close()
}
