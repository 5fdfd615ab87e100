//go:build !cgo

package engine

import (
	"context"

	"github.com/sqimport/sqimport/hql/lower"
	"github.com/sqimport/sqimport/internal/batch"
)

// Available reports whether this program holds the engine.
const Available = false

// Engine stands in for the engine.
type Engine struct{}

// Open returns ErrMissing.
func Open(Options) (*Engine, error) { return nil, ErrMissing }

// Run returns ErrMissing.
func (*Engine) Run(context.Context, *lower.Program, func(*batch.Batch) error) error {
	return ErrMissing
}

// Close does nothing.
func (*Engine) Close() {}
