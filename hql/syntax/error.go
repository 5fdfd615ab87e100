package syntax

import "fmt"

// Pos is a byte offset in a statement's text. Nodes embed it.
type Pos int

// Position returns where a node starts, or where its operator is.
func (p Pos) Position() Pos { return p }

// Error is a fault at a place in a statement.
type Error struct {
	Pos
	Message string
}

func (e *Error) Error() string { return e.Message }

// Fail abandons the statement with an *Error, which Catch turns into a result.
// It keeps the parser and the analyzer free of error plumbing.
func Fail(at Pos, format string, args ...any) {
	panic(&Error{Pos: at, Message: fmt.Sprintf(format, args...)})
}

// Check calls Fail if err is not nil.
func Check(at Pos, err error) {
	if err != nil {
		Fail(at, "%v", err)
	}
}

// Catch must be deferred. It stores the error of a Fail in err, and lets any other panic go on.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}
