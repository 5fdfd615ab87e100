package plan

import "github.com/sqimport/sqimport/internal/batch"

// Input is one argument of a Go function, for a run of rows. Row i is entry i&Mask.
type Input struct {
	*batch.Vector
	Mask int // 0 for a constant, and otherwise all ones
}

// Kernel computes a scalar function a vector at a time: it gives the empty vector out one entry for each row.
// Several goroutines call it at once. Text that it makes must be valid UTF-8. Its error fails the query.
type Kernel func(args []Input, rows int, out *batch.Vector) error

// Accumulator is the state of an aggregate function for one group.
type Accumulator interface {
	// Add takes in one row, and keeps no reference to args.
	Add(args []Input, row int) error
	// Merge takes in the rows of another accumulator of the same function, which must stay usable.
	Merge(other Accumulator)
	// Result appends one entry to out.
	Result(out *batch.Vector)
}

// maxFoldedElements keeps a computed collection from becoming a huge literal, which the engine is slow to parse.
const maxFoldedElements = 1000

// Fold returns the value of a call whose arguments are constants. It returns any other call as it is,
// and also one that fails, because the query may never reach it.
func Fold(c *Call) Expr {
	if c.Kernel == nil || c.Volatile {
		return c
	}
	args := make([]Input, len(c.Args))
	for i, arg := range c.Args {
		constant, ok := arg.(*Const)
		if !ok {
			return c
		}
		args[i].Vector = &constant.Vector
	}
	result := &Const{batch.NewVector(c.Result)}
	if c.Kernel(args, 1, &result.Vector) != nil || result.Class == batch.List && result.Offsets[1] > max(maxFoldedElements, len(c.Args)) {
		return c
	}
	return result
}
