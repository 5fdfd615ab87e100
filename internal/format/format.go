// Package format declares what the packages below it, one for each file format, have in common.
package format

import (
	"hash/crc32"
	"slices"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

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

// Lenient is a Decoder that reads a field as NULL where Hive would, instead of failing.
type Lenient interface {
	// Malformed returns how many fields so far were missing or did not parse.
	Malformed() int64
}

// Part describes a finished file.
type Part struct {
	Name   string `json:"name"`
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	CRC32C uint32 `json:"crc32c"`
}

// Checksum returns the CRC-32C of a file's bytes so far, given that of the bytes before p.
func Checksum(before uint32, p []byte) uint32 {
	return crc32.Update(before, crc32.MakeTable(crc32.Castagnoli), p)
}

// Imported reports whether the columns came from MySQL, and so follow Sqoop's conventions instead of Hive's.
func Imported(columns []schema.Column) bool {
	return slices.ContainsFunc(columns, func(c schema.Column) bool { return c.Source.Type != "" })
}
