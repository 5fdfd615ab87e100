package hql

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sqimport/sqimport/hql/engine"
	"github.com/sqimport/sqimport/hql/syntax"
)

// Error is a failed statement, and where in its script the fault lies.
type Error struct {
	Script       string
	Line, Column int
	Err          error

	// before and after are the line on either side of the fault, with variables substituted.
	before, after string
}

func (e *Error) Unwrap() error { return e.Err }

func (e *Error) Error() string {
	const shown = 80
	before, after := []rune(e.before), []rune(e.after)
	before, after = before[max(0, len(before)-shown):], after[:min(len(after), shown)]
	line := strings.Map(func(r rune) rune { return max(r, ' ') }, string(before)+string(after))
	return fmt.Sprintf("%s:%d:%d: %v\n  %s\n  %*s", e.Script, e.Line, e.Column, e.Err, strings.TrimRight(line, " "), len(before)+1, "^")
}

func locate(err error, script string, chunk syntax.Chunk) error {
	at := 0
	if placed, ok := errors.AsType[*syntax.Error](err); ok {
		at = min(int(placed.Pos), len(chunk.Text))
	}
	e := &Error{Script: script, Line: chunk.Line + strings.Count(chunk.Text[:at], "\n"), Column: 1, Err: err}
	start := strings.LastIndexByte(chunk.Text[:at], '\n') + 1
	if start == 0 {
		e.Column = chunk.Column
	}
	e.before = chunk.Text[start:at]
	e.after, _, _ = strings.Cut(chunk.Text[at:], "\n")
	e.Column += utf8.RuneCountInString(e.before)
	return e
}

func (s *Session) describe(err error) error {
	if fault, ok := errors.AsType[*engine.Fault](err); ok && s.options.Debug {
		return fmt.Errorf("%w: %s", err, fault.Detail)
	}
	return err
}

// check fails the statement as a whole if err is not nil.
func check(err error) { syntax.Check(0, err) }

// must returns a result, or fails the statement as a whole.
func must[T any](result T, err error) T {
	check(err)
	return result
}
