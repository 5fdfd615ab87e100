// Package format declares what the packages below it, one for each file format, have in common.
package format

import "github.com/sqimport/sqimport/internal/batch"

// Encoder writes one file. It is used by one goroutine at a time.
type Encoder interface {
	// Write adds the batch's rows and keeps no reference to it. After an error the file is useless.
	Write(b *batch.Batch) error
	// Close completes the file. It does not close the underlying writer.
	Close() error
}

// Decoder reads one file. It is used by one goroutine at a time.
type Decoder interface {
	// Read resets b and fills it with at least one row, or returns io.EOF.
	Read(b *batch.Batch) error
	// Close frees the decoder. It does not close the underlying reader.
	Close() error
}
