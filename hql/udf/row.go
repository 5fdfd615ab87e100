package udf

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
)

// Row is the arguments of one row, and the vector to which a body appends its result. Appending nothing gives NULL.
type Row struct {
	args []plan.Input
	at   int
	out  *batch.Vector
	err  error
}

// eachRow makes a kernel of a body.
func eachRow(name string, body func(*Row), seesNulls bool) plan.Kernel {
	return func(args []plan.Input, rows int, out *batch.Vector) error {
		r := &Row{args: args, out: out}
		for ; r.at < rows; r.at++ {
			if seesNulls || !r.anyNull() {
				if body(r); r.err != nil {
					return fmt.Errorf("%s: %w", name, r.err)
				}
			}
			if out.Len() == r.at {
				out.AppendNull()
			}
		}
		return nil
	}
}

func (r *Row) anyNull() bool {
	for i := range r.args {
		if r.null(i) {
			return true
		}
	}
	return false
}

// entry returns where argument i is.
func (r *Row) entry(i int) (*batch.Vector, int) { return r.args[i].Vector, r.at & r.args[i].Mask }

func (r *Row) has(i int) bool { return i < len(r.args) }

func (r *Row) null(i int) bool { return r.args[i].Nulls[r.at&r.args[i].Mask] }

func (r *Row) int(i int) int64 { return r.args[i].Ints[r.at&r.args[i].Mask] }

func (r *Row) intOr(i int, otherwise int64) int64 {
	if r.has(i) {
		return r.int(i)
	}
	return otherwise
}

func (r *Row) float(i int) float64 { return r.args[i].Floats[r.at&r.args[i].Mask] }

func (r *Row) decimal(i int) value.Int128 { return r.args[i].DecimalAt(r.at & r.args[i].Mask) }

func (r *Row) bytes(i int) []byte { return r.args[i].BytesAt(r.at & r.args[i].Mask) }

// str returns argument i without copying it. Clone what must outlive the row.
func (r *Row) str(i int) string { return view(r.bytes(i)) }

func (r *Row) strOr(i int, otherwise string) string {
	if r.has(i) {
		return r.str(i)
	}
	return otherwise
}

// elements returns the children of an array or map, and the range of this row's entries in them.
func (r *Row) elements(i int) (children []batch.Vector, from, to int) {
	v, at := r.entry(i)
	return v.Children, v.Offsets[at], v.Offsets[at+1]
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (r *Row) setInt(n int64) { r.out.AppendInt(n) }

func (r *Row) setFloat(f float64) { r.out.AppendFloat(f) }

func (r *Row) setBool(b bool) { r.out.AppendInt(boolInt(b)) }

func (r *Row) setStr(s string) { appendString(r.out, s) }

// setAppended ends a text result. grown is r.out.Bytes with the result appended.
func (r *Row) setAppended(grown []byte) {
	r.out.Bytes = grown
	r.out.EndEntry()
}

func (r *Row) setArg(i int) { r.out.AppendFrom(r.entry(i)) }

// fail ends the query.
func (r *Row) fail(format string, args ...any) { r.err = fmt.Errorf(format, args...) }

func appendString(v *batch.Vector, s string) {
	v.Bytes = append(v.Bytes, s...)
	v.EndEntry()
}

func boolInt(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// maxText is the longest string that a function may build by repeating or padding.
const maxText = 1 << 28

// memo keeps what was compiled from recent strings, such as patterns, for all threads.
type memo[T any] struct {
	compile func(string) (T, error)
	last    atomic.Pointer[compiled[T]]
	mu      sync.Mutex
	known   map[string]*compiled[T]
}

type compiled[T any] struct {
	text  string
	value T
	err   error
}

func (m *memo[T]) get(text string) (T, error) {
	c := m.last.Load()
	if c == nil || c.text != text {
		c = m.lookup(text)
		m.last.Store(c)
	}
	return c.value, c.err
}

func (m *memo[T]) lookup(text string) *compiled[T] {
	const most = 4096
	m.mu.Lock()
	defer m.mu.Unlock()
	if c := m.known[text]; c != nil {
		return c
	}
	if m.known == nil || len(m.known) == most {
		m.known = map[string]*compiled[T]{}
	}
	c := &compiled[T]{text: string([]byte(text))}
	c.value, c.err = m.compile(c.text)
	m.known[c.text] = c
	return c
}
