package main

import (
	"bufio"
	"database/sql"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/value"
)

func (c *console) evalCommand() *cli.Command {
	var f connectFlags
	var query string
	return &cli.Command{
		Name:      "eval",
		Usage:     "run one SQL statement and print its result",
		UsageText: "sqimport eval --connect jdbc:mysql://HOST/shop --username etl -P -e 'SELECT COUNT(*) FROM orders'",
		Flags:     flagsOf(f.declare(), group("Statement").text(&query, "query e", "the `SQL` to run"), f.declareHadoop()),
		Action: func(ctx *cli.Context) error {
			if strings.TrimSpace(query) == "" {
				return errors.New("eval needs a statement, as in -e 'SELECT 1'")
			}
			return c.withConn(ctx.Context, &f, func(conn *mysqldb.Conn) error {
				table := borderedTable{out: bufio.NewWriter(c.stdout)}
				if err := conn.Each(ctx.Context, query, table.header, table.add); err != nil {
					return err
				}
				if len(table.widths) > 0 {
					return table.close()
				}
				changed, err := conn.Row(ctx.Context, "SELECT GREATEST(ROW_COUNT(), 0)")
				if err == nil {
					c.say("%s row(s) updated.", changed[0])
				}
				return err
			})
		},
	}
}

// borderedTable prints rows as Sqoop's eval does. The first rows set the widths, and the rest stream.
type borderedTable struct {
	out     *bufio.Writer // keeps its first error for Flush
	widths  []int
	held    [][]string
	started bool
}

const (
	heldRows = 1000
	// maxWidth keeps one long value from padding every row. It is still printed whole.
	maxWidth = 80
)

func (t *borderedTable) header(names []string) {
	t.widths = make([]int, len(names))
	t.hold(names)
}

func (t *borderedTable) hold(cells []string) {
	for i, cell := range cells {
		t.widths[i] = max(t.widths[i], min(maxWidth, runewidth.StringWidth(cell)))
	}
	t.held = append(t.held, cells)
}

func (t *borderedTable) add(row []sql.NullString) error {
	cells := mysqldb.Strings(row)
	for i, v := range row {
		if !v.Valid {
			cells[i] = "(null)"
		} else if !utf8.ValidString(v.String) {
			cells[i] = string(value.AppendSpacedHex(nil, []byte(v.String)))
		}
	}
	if t.started {
		return t.line(cells)
	}
	if t.hold(cells); len(t.held) > heldRows {
		t.start()
	}
	return nil
}

func (t *borderedTable) start() {
	t.started = true
	t.rule()
	for i, cells := range t.held {
		if _ = t.line(cells); i == 0 {
			t.rule()
		}
	}
}

func (t *borderedTable) line(cells []string) error {
	for i, cell := range cells {
		_, _ = t.out.WriteString("| " + runewidth.FillRight(cell, t.widths[i]) + " ")
	}
	_, err := t.out.WriteString("| \n")
	return err
}

func (t *borderedTable) rule() {
	width := 1
	for _, w := range t.widths {
		width += w + 3
	}
	_, _ = t.out.WriteString(strings.Repeat("-", width) + "\n")
}

func (t *borderedTable) close() error {
	if !t.started {
		t.start()
	}
	t.rule()
	return t.out.Flush()
}
