package hql

import (
	"bufio"
	"context"
	"io"
	"strings"

	"github.com/sqimport/sqimport/hql/syntax"
)

// Executor runs statements somewhere else. The session still splits the script, substitutes
// its variables, runs SOURCE, ! and QUIT, prints the rows and places the errors.
type Executor interface {
	// Execute runs one statement, which has no semicolon, and stops it when ctx ends. If the
	// statement has a result, it calls result.Columns and then result.Row for each row.
	Execute(ctx context.Context, statement string, result *Result) error
}

// delegate gives a statement to the executor, unless it is the client's own. A setting is kept on both sides.
func (x *statement) delegate(text string) {
	c := syntax.ParseCommand(text)
	if c != nil {
		switch c.Name {
		case "source", "!", "quit", "exit":
			x.command(c)
			return
		case "set":
			if strings.HasPrefix(c.Argument, "hivevar:") || strings.HasPrefix(c.Argument, "env:") {
				x.command(c)
				return
			}
		}
	}
	if c != nil && (c.Name == "reset" || c.Name == "set" && strings.Contains(c.Argument, "=")) {
		check(x.options.Executor.Execute(x.ctx, text, &Result{out: bufio.NewWriter(io.Discard), begun: true}))
		x.command(c)
		return
	}
	check(x.options.Executor.Execute(x.ctx, text, x.result))
}
