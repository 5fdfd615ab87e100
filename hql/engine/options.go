// Package engine runs lowered queries on embedded DuckDB, through its C API. It is the only package
// that uses cgo; without cgo it still builds, and Open fails.
//
// Values cross between DuckDB's vectors and batch vectors a whole vector at a time. DuckDB calls Go
// functions and sources from its own threads, where a panic would end the process, so every callback recovers.
package engine

import "errors"

// Options configures an Engine.
type Options struct {
	MemoryLimit int64  // in bytes; 0 for most of the machine's memory
	SpillDir    string // made when it is first needed, and removed by Close
}

// ErrMissing is the error of Open in a program that was built without cgo.
var ErrMissing = errors.New("this sqimport was built without its query engine; build it with CGO_ENABLED=1")

// Fault is a failure inside the engine. Its message leaves out Detail, which is for developers.
type Fault struct{ Summary, Detail string }

func (f *Fault) Error() string {
	if f.Summary == "" {
		return "the query engine could not run this statement"
	}
	return f.Summary
}
