package importer

import (
	"sync/atomic"
	"time"

	"github.com/sqimport/sqimport/hql/remote"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// Options describes one run. Messages name each option by its flag.
type Options struct {
	// What to read: Table, Query, or else every table but those in Exclude.
	Table   string
	Query   string
	Exclude []string
	Columns []string
	Where   string

	Readers       int
	SplitBy       string
	BoundaryQuery string
	// SplitRows cuts even a small table into splits of about so many rows.
	SplitRows int64
	// Relaxed reads without a snapshot.
	Relaxed        bool
	BytesPerSecond int64

	// JavaTypes and HiveTypes override the types of columns, by name in lower case.
	JavaTypes map[string]string
	HiveTypes map[string]schema.Type
	Widening  Widening

	FS storage.FS
	// The destination: TargetDir, or else a directory for each table in WarehouseDir. All are absolute.
	TargetDir    string
	WarehouseDir string
	// HomeDir holds the directory of a table that has neither.
	HomeDir     string
	Existing    Existing
	Layout      schema.Layout
	Hive        *Hive
	Incremental *Incremental

	Resume   bool
	Validate bool
	DryRun   bool
	Observer Observer
}

// Widening says when a column may take a wider type because of a value in it.
type Widening uint8

// The policies.
const (
	WidenUnpublished Widening = iota
	WidenNever
	WidenAlways
)

// Existing says what becomes of the rows that a destination already holds.
type Existing uint8

// The policies.
const (
	Refuse Existing = iota
	Replace
	Append
	Merge
)

// Hive makes a run load a table of the warehouse in WarehouseDir, or of a cluster.
type Hive struct {
	// Cluster, if set, has the metastore. WarehouseDir may then be empty, and only places new tables.
	Cluster         *remote.Conn
	Database, Table string // the source's name if Table is empty
	// MustCreate makes an existing table an error.
	MustCreate  bool
	ExternalDir string
	// ByName matches the columns of an existing table by name, as HCatalog does, and not by position.
	ByName                         bool
	PartitionKeys, PartitionValues []string
}

// The modes of an incremental import.
const (
	ModeAppend       = "append"
	ModeLastModified = "lastmodified"
)

// Incremental makes a run read only the rows past a mark.
type Incremental struct {
	Mode, Column string
	// LastValue, if set, wins over the destination's own mark. Seed counts only when there is none.
	LastValue, Seed *string
	MergeKey        []string
	// Overlap is how far below the mark rows may still appear, in seconds or in the column's own
	// unit. Zero means the default.
	Overlap int64
}

// Observer is told what a run is doing, from any goroutine.
type Observer interface {
	// Note gives a line that the operator should see.
	Note(line string)
	// Detail gives a line for --verbose.
	Detail(line string)
	// Reading announces the tables when the snapshot has begun.
	Reading(tables []*Progress, readers int)
}

// Progress is how far one table has come.
type Progress struct {
	Name string
	// Expected is the server's estimate of the rows, or 0.
	Expected int64
	Rows     atomic.Int64
	Done     atomic.Bool
}

// Report is the outcome of a run, or the plan of a dry one.
type Report struct {
	Destination string        `json:"destination"`
	Snapshot    time.Time     `json:"snapshot,omitzero"`
	Readers     int           `json:"readers"`
	Tables      []TableReport `json:"tables"`
}

// TableReport is one table's part of a Report. Rows, Bytes and Parts count what this run added.
type TableReport struct {
	Source    string  `json:"source"`
	Name      string  `json:"name"`
	Dir       string  `json:"directory"`
	Rows      int64   `json:"rows"`
	Bytes     int64   `json:"bytes"`
	Parts     int     `json:"parts"`
	TotalRows int64   `json:"total_rows"`
	Seconds   float64 `json:"seconds"`
	ZeroDates int64   `json:"zero_dates"`
	Escaped   int64   `json:"escaped_values"`
	// Caveat says why the rows are not all from the run's snapshot.
	Caveat    string `json:"caveat,omitempty"`
	NoDDL     string `json:"no_ddl,omitempty"`
	LastValue string `json:"last_value,omitempty"`

	// The plan, in a dry run. Rows is then the server's estimate.
	Statements []string `json:"statements,omitempty"`
	DDL        string   `json:"ddl,omitempty"`
}
