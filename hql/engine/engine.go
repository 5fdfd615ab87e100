//go:build cgo

package engine

// #include "api.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"runtime/cgo"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	_ "github.com/duckdb/duckdb-go-bindings" // links the library

	"github.com/sqimport/sqimport/hql/lower"
	"github.com/sqimport/sqimport/internal/batch"
)

// Available reports whether this program holds the engine.
const Available = true

// Engine is an in-memory database that runs one query at a time.
type Engine struct {
	database, connection C.ref
	self                 cgo.Handle
	registered           map[string]bool

	// These belong to the running query.
	program   *lower.Program
	functions []*function
	mu        sync.Mutex
	failure   error // the first error of a callback
}

func withCString(s string, use func(*C.char)) {
	text := C.CString(s)
	defer C.free(unsafe.Pointer(text))
	use(text)
}

// Open starts an engine.
func Open(o Options) (*Engine, error) {
	settings := map[string]string{
		"autoinstall_known_extensions": "false", "autoload_known_extensions": "false", "temp_directory": o.SpillDir,
		// Together these make a division by zero NULL.
		"error_on_division_by_zero": "false", "ieee_floating_point_ops": "false",
		// A file can be replaced under its name within the resolution of its time stamp.
		"enable_external_file_cache": "false",
		"max_expression_depth":       "100000",
		// It makes a join of each DISTINCT aggregate, which is no faster and takes minutes to plan for hundreds.
		"disabled_optimizers": "distinct_aggregate_rewrite",
	}
	if o.MemoryLimit > 0 {
		settings["memory_limit"] = strconv.FormatInt(o.MemoryLimit, 10) + "B"
	}
	var config, database, connection C.ref
	C.duckdb_create_config(&config)
	defer C.duckdb_destroy_config(&config)
	for name, setting := range settings {
		withCString(name, func(name *C.char) {
			withCString(setting, func(setting *C.char) { C.duckdb_set_config(config, name, setting) })
		})
	}
	var message *C.char
	if C.duckdb_open_ext(nil, &database, config, &message) != 0 {
		defer C.duckdb_free(unsafe.Pointer(message))
		return nil, fmt.Errorf("starting the query engine: %s", C.GoString(message))
	}
	C.duckdb_connect(database, &connection)
	e := &Engine{database: database, connection: connection, registered: map[string]bool{}}
	e.self = cgo.NewHandle(e)
	e.registerScan()
	if o.MemoryLimit == 0 {
		e.leaveHeadroom()
	}
	return e, nil
}

// leaveHeadroom lowers DuckDB's default limit, which is four fifths of the machine's or container's memory.
// In a small container the other fifth would not hold the program and Go's buffers.
func (e *Engine) leaveHeadroom() {
	const limit = "parse_formatted_bytes(current_setting('memory_limit'))"
	withCString("SET memory_limit = CAST(greatest("+limit+" // 3, CAST("+limit+" AS BIGINT) - 400000000) AS VARCHAR) || 'B'", func(sql *C.char) {
		C.duckdb_query(e.connection, sql, nil) // if it fails, the default stays
	})
}

// Close frees the engine.
func (e *Engine) Close() {
	connection, database := e.connection, e.database
	C.duckdb_disconnect(&connection)
	C.duckdb_close(&database)
	e.self.Delete()
}

// Run streams a program's rows to emit, which must not keep the batch or call Run.
func (e *Engine) Run(ctx context.Context, p *lower.Program, emit func(*batch.Batch) error) error {
	e.program, e.functions, e.failure = p, nil, nil
	for _, f := range p.Functions {
		e.functions = append(e.functions, e.register(f))
	}
	defer e.interruptWhenDone(ctx)()
	err := e.run(ctx, p, emit)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// interruptWhenDone keeps interrupting, because an interrupt between two steps of a query is lost.
func (e *Engine) interruptWhenDone(ctx context.Context) (stop func()) {
	finished, stopped := make(chan struct{}), make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			C.duckdb_interrupt(e.connection)
			select {
			case <-finished:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() {
		if close(finished); !cancel() {
			<-stopped
		}
	}
}

func (e *Engine) run(ctx context.Context, p *lower.Program, emit func(*batch.Batch) error) error {
	var statement C.ref
	defer C.duckdb_destroy_prepare(&statement)
	var state C.int
	withCString(p.SQL, func(sql *C.char) { state = C.duckdb_prepare(e.connection, sql, &statement) })
	if state != 0 {
		return e.explain(C.duckdb_prepare_error(statement))
	}
	var pending C.ref
	defer C.duckdb_destroy_pending(&pending)
	if C.duckdb_pending_prepared_streaming(statement, &pending) != 0 || !C.hqlAwait(pending) {
		return e.explain(C.duckdb_pending_error(pending))
	}
	var result C.result
	defer C.duckdb_destroy_result(&result)
	if C.duckdb_execute_pending(pending, &result) != 0 {
		return e.explain(C.duckdb_result_error(&result))
	}
	for i, c := range p.Columns {
		if !holds(C.duckdb_column_logical_type(&result, C.idx_t(i)), c.Type) {
			return &Fault{Detail: fmt.Sprintf("column %s is not a %s", c.Name, c.Type)}
		}
	}
	rows := batch.New(p.Columns)
	for ctx.Err() == nil {
		chunk := C.duckdb_fetch_chunk(result)
		if chunk == nil {
			if message := C.duckdb_result_error(&result); message != nil {
				return e.explain(message)
			}
			return nil
		}
		rows.Reset()
		rows.Rows = int(C.duckdb_data_chunk_get_size(chunk))
		for i := range rows.Columns {
			read(&rows.Columns[i], C.duckdb_data_chunk_get_vector(chunk, C.idx_t(i)), rows.Rows)
		}
		C.duckdb_destroy_data_chunk(&chunk)
		if err := emit(rows); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// guard runs the body of a callback. If that fails or panics, it keeps the error and calls abort.
func (e *Engine) guard(abort func(*C.char), body func() error) {
	var err error
	defer func() {
		if r := recover(); r != nil {
			err = &Fault{Detail: fmt.Sprint(r)}
		}
		if err == nil {
			return
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.failure == nil {
			e.failure = err
		}
		withCString("a callback failed", abort)
	}()
	err = body()
}

// explain words a failure for a user who has never heard of DuckDB.
func (e *Engine) explain(text *C.char) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	message := C.GoString(text)
	switch {
	case e.failure != nil && strings.Contains(message, "a callback failed"):
		return e.failure
	case strings.Contains(message, "More than one row returned by a subquery"):
		return errors.New("a scalar subquery returned more than one row")
	case strings.HasPrefix(message, "Out of Memory"):
		return errors.New("the query ran out of memory or of space to spill; raise --memory-limit or free some disk")
	case strings.Contains(message, "Map keys can not be NULL"):
		return errors.New("a map with a NULL key is not supported")
	case strings.HasPrefix(message, "Out of Range"), strings.HasPrefix(message, "Conversion"):
		return &Fault{Summary: "a value does not fit its type", Detail: message}
	case strings.HasPrefix(message, "Not implemented"):
		return &Fault{Summary: "this form of query is not supported", Detail: message}
	}
	for _, path := range e.program.Files {
		if strings.Contains(message, path) {
			return &Fault{Summary: path + " cannot be read as a Parquet file with the table's columns", Detail: message}
		}
	}
	return &Fault{Detail: message}
}

//export hqlRelease
func hqlRelease(handle C.uintptr_t) {
	h := cgo.Handle(handle)
	if c, ok := h.Value().(*cursor); ok {
		_ = c.close() // the query has ended early, and has its own result
	}
	h.Delete()
}
