package loader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/loader/literal"
)

// A chunk ends at either limit. The second keeps its warnings within what the server can list.
// Early chunks are smaller, so that the server starts at once; each later one costs it a pause.
const (
	chunkBytes = 4 << 20
	chunkRows  = 32_000
	firstBytes = 64 << 10
)

// chunk is a run of rows from one file. It is kept until the server has taken it, so that a refusal can be traced to its row.
type chunk struct {
	file    string
	unit    string // what a row's number counts: "line" or "row"
	columns []*column
	rows    []row
	data    []byte // the rows that passed our checks, in LOAD DATA's default format
	raw     []byte // all rows as the file had them, if rejects are saved
	// numbered is true if the server must number a row.
	numbered bool
}

type row struct {
	number      int64
	end, rawEnd int   // in data and raw
	fault       error // why the row has no data
}

func (c *chunk) before(i int) row {
	if i == 0 {
		return row{}
	}
	return c.rows[i-1]
}

// span returns the data of rows from to to.
func (c *chunk) span(from, to int) []byte { return c.data[c.before(from).end:c.before(to).end] }

// fields appends the fields of row i.
func (c *chunk) fields(dst [][]byte, i int) [][]byte {
	line := c.span(i, i+1)
	for field := range bytes.SplitSeq(line[:len(line)-1], []byte{'\t'}) {
		dst = append(dst, field)
	}
	return dst
}

func (c *chunk) place(i int) string {
	return fmt.Sprintf("%s, %s %d", c.file, c.unit, c.rows[i].number)
}

// builder fills chunks with a source's rows, and passes them to the goroutine that talks to the server.
type builder struct {
	ctx     context.Context
	full    chan<- *chunk
	free    <-chan *chunk
	keepRaw bool
	limit   int // the bytes at which this chunk ends
	accept  func(columns []*column) error
	*chunk
}

// begin starts a file whose rows have the given columns. Generated columns must be left out.
func (b *builder) begin(file, unit string, columns []*column) error {
	if err := b.accept(columns); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if err := b.flush(); err != nil {
		return err
	}
	b.file, b.unit, b.columns = file, unit, columns
	return nil
}

func (b *builder) addValue(c *column, text []byte, how literal.Spelling) (err error) {
	b.data, err = c.Append(b.data, text, how)
	b.data = append(b.data, '\t')
	return err
}

// addField adds a value that needs neither checking nor rewriting.
func (b *builder) addField(field []byte) { b.data = append(append(b.data, field...), '\t') }

var errNull = errors.New("stands for NULL, which the column does not allow")

func (b *builder) addNull(c *column) error {
	if c.autoIncrement {
		b.numbered = true
	} else if c.NotNull {
		return errNull
	}
	b.addField([]byte(literal.Null))
	return nil
}

// endRow completes the row of the values just added, or drops them if there is a fault.
func (b *builder) endRow(number int64, raw []byte, fault error) error {
	if fault != nil {
		b.data = b.data[:b.before(len(b.rows)).end]
	} else {
		b.data[len(b.data)-1] = '\n'
	}
	if b.keepRaw {
		b.raw = append(b.raw, raw...)
	}
	b.rows = append(b.rows, row{number, len(b.data), len(b.raw), fault})
	if len(b.data)+len(b.raw) >= b.limit || len(b.rows) >= chunkRows {
		return b.flush()
	}
	return nil
}

func (b *builder) flush() error {
	if len(b.rows) == 0 {
		return nil
	}
	sent := *b.chunk
	b.limit = min(b.limit+2*len(sent.data), chunkBytes)
	b.full <- b.chunk // never waits: the channel has room for every chunk
	select {
	case b.chunk = <-b.free:
	case <-b.ctx.Done():
		b.chunk = &chunk{}
		return b.ctx.Err()
	}
	*b.chunk = chunk{file: sent.file, unit: sent.unit, columns: sent.columns, rows: b.rows[:0], data: slices.Grow(b.data[:0], b.limit+firstBytes), raw: b.raw[:0]}
	return nil
}

func valueFault(c *column, text []byte, err error) error {
	return fmt.Errorf("column %s: %s %w", c.Name, format.Excerpt(text), err)
}
