package main

import (
	"os"
	"runtime/debug"
	"sync"
)

// padding counts as live memory, so that a small heap is not collected all the time. It is never touched, and so takes none.
var padding []byte //nolint:unused // it need only exist

// collectEarly keeps a long import as small as a short one. Go would let garbage double the heap
// first, but an import's heap is mostly buffers without pointers, which cost nothing to scan.
var collectEarly = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		padding = make([]byte, 64<<20)
		debug.SetGCPercent(12)
	}
})
