package hql

import (
	"bufio"
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/schema"
)

// OutputFormat is a way to print results. The zero value is the Hive CLI's.
type OutputFormat uint8

// The output formats. CSV and Table always have a header, and JSON is an object to a line.
const (
	TSV OutputFormat = iota
	CSV
	JSON
	Table
)

// A table is drawn in pieces of about this size, so that its rows need not all be held.
const tableBytes = 4 << 20

// Result prints the rows of one statement in the session's output format.
type Result struct {
	out     *bufio.Writer
	format  OutputFormat
	header  bool // for TSV
	columns []schema.Column
	begun   bool
	line    []byte

	held      [][]string // the rows of a table that are not drawn yet, after its header
	heldBytes int
}

func (s *Session) newResult() *Result {
	return &Result{out: s.out, format: s.options.Format, header: s.enabled("hive.cli.print.header")}
}

// Columns starts the result. A statement that has none prints nothing.
func (r *Result) Columns(columns []schema.Column) { r.columns = columns }

// begin prints the header. It waits for the first row, so that a statement that fails before it prints nothing.
func (r *Result) begin() error {
	r.begun = true
	if r.columns == nil || r.format == JSON || r.format == TSV && !r.header {
		return nil
	}
	names := make([][]byte, len(r.columns))
	for i, c := range r.columns {
		names[i] = append([]byte{}, c.Name...)
	}
	return r.Row(names)
}

// Row prints a cell for each column, spelled as the Hive CLI spells it, or nil for NULL. It keeps no reference to them.
func (r *Result) Row(cells [][]byte) error {
	if !r.begun {
		if err := r.begin(); err != nil {
			return err
		}
	}
	if r.format == Table {
		return r.hold(cells)
	}
	line := r.line[:0]
	for i, cell := range cells {
		switch {
		case r.format == CSV:
			line = append(appendCSV(line, cell), ',')
		case r.format == JSON:
			line = append(udf.AppendQuoted(append(line, "{,"[min(i, 1)]), []byte(r.columns[i].Name)), ':')
			line = appendJSON(line, cell, r.columns[i].Type.Kind)
		case cell == nil:
			line = append(line, "NULL\t"...)
		default:
			line = append(append(line, cell...), '\t')
		}
	}
	if r.format == JSON {
		line = append(line, '}', '\n')
	}
	line[len(line)-1], r.line = '\n', line
	_, err := r.out.Write(line)
	return err
}

// appendCSV writes NULL as nothing, and so quotes the empty string.
func appendCSV(dst, cell []byte) []byte {
	if cell == nil || len(cell) > 0 && !bytes.ContainsAny(cell, ",\"\r\n") {
		return append(dst, cell...)
	}
	return append(append(append(dst, '"'), bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))...), '"')
}

func appendJSON(dst, cell []byte, k schema.Kind) []byte {
	switch {
	case cell == nil:
		return append(dst, "null"...)
	case (k.IsNumeric() || k.IsNested() || k == schema.Boolean) && json.Valid(cell): // NaN and Infinity are not
		return append(dst, cell...)
	}
	return udf.AppendQuoted(dst, cell)
}

var controlEscaper = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`, "\x1b", `\e`)

func (r *Result) hold(cells [][]byte) error {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if row[i] = controlEscaper.Replace(string(cell)); cell == nil {
			row[i] = "NULL"
		}
		r.heldBytes += len(cell) + 16
	}
	if r.held = append(r.held, row); r.heldBytes < tableBytes || len(r.held) == 1 {
		return nil
	}
	return r.draw()
}

func (r *Result) draw() error {
	const widest = 200 // a longer cell sticks out, instead of padding every other row
	widths := make([]int, len(r.columns))
	for _, row := range r.held {
		for i, cell := range row {
			widths[i] = min(widest, max(widths[i], utf8.RuneCountInString(cell)))
		}
	}
	rule := "+"
	for _, width := range widths {
		rule += strings.Repeat("-", width+2) + "+"
	}
	text := []byte(rule + "\n")
	for n, row := range r.held {
		for i, cell := range row {
			padding := strings.Repeat(" ", max(0, widths[i]-utf8.RuneCountInString(cell)))
			if n > 0 && r.columns[i].Type.Kind.IsNumeric() {
				cell, padding = padding, cell
			}
			text = append(text, "| "+cell+padding+" "...)
		}
		if text = append(text, "|\n"...); n == 0 || n == len(r.held)-1 {
			text = append(text, rule+"\n"...)
		}
	}
	r.held, r.heldBytes = r.held[:1], 0
	_, err := r.out.Write(text)
	return err
}

// end completes the result of a statement that has succeeded.
func (r *Result) end() (err error) {
	if !r.begun {
		err = r.begin()
	}
	if err == nil && r.heldBytes > 0 {
		err = r.draw()
	}
	return err
}
