// Package plan is a query after analysis: every name resolved, every type and conversion explicit.
package plan

import (
	"reflect"
	"slices"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// Expr is a *Column, *Const, *Call, *Aggregate or *Subquery. It never changes once built.
//
// A CHAR value has no trailing spaces; they are added when it is printed.
type Expr interface{ Type() schema.Type }

// Column is a value that one node makes and the nodes above it use. Its address is its identity.
type Column struct {
	Name string // for EXPLAIN
	Of   schema.Type
}

// Const is a constant: a vector of one entry.
type Const struct{ batch.Vector }

// Call is a scalar function. It has SQL, Kernel or both; then the engine runs SQL, and Kernel folds constants.
type Call struct {
	// Name, with the types and the constant arguments, must determine what the kernel does.
	Name   string
	Args   []Expr
	Result schema.Type
	// SQL is a DuckDB expression of type Result, in which $1 is the first argument, $* all of them, and $T
	// the type. It should not repeat an argument: planning time is exponential in the nesting of repeats.
	SQL      string
	Kernel   Kernel
	Volatile bool
}

// Aggregate is an aggregate function, or with Over a window function. It has SQL or Accumulate.
type Aggregate struct {
	Name   string
	Args   []Expr
	Result schema.Type
	// SQL is as in Call, with $D for DISTINCT. OVER must be able to follow it; the engine casts the result.
	SQL string
	// Accumulate starts a group. A group without rows is NULL.
	Accumulate func() Accumulator
	Distinct   bool
	Over       *Window
	// OrderBy is the order in which the rows must arrive. SQL has $O in its place.
	OrderBy []Order
}

// WideSum names the one Aggregate that has neither SQL nor Accumulate, because the engine holds it: the sum
// of a DECIMAL of more than 18 digits, which is NULL where DuckDB's would fail.
const WideSum = "wide_sum"

// Window says which rows a window function sees.
type Window struct {
	PartitionBy []Expr
	OrderBy     []Order
	Frame       *syntax.Frame
}

// Order is one key of an ordering.
type Order struct {
	Expr                   Expr
	Descending, NullsFirst bool
}

// Subquery is EXISTS if Output is nil, IN if In is set, and otherwise scalar.
type Subquery struct {
	Node   Node
	Output Expr
	In     Expr
	// Operator compares In with each row, of which any may match.
	Operator string
	// Outer lists the columns of enclosing queries that Node uses.
	Outer []*Column
}

// Type returns the column's type.
func (c *Column) Type() schema.Type { return c.Of }

// Type returns the constant's type.
func (c *Const) Type() schema.Type { return c.Vector.Type }

// Type returns the type of the result.
func (c *Call) Type() schema.Type { return c.Result }

// Type returns the type of the result.
func (a *Aggregate) Type() schema.Type { return a.Result }

// Type returns the type of the result.
func (s *Subquery) Type() schema.Type {
	if s.Output == nil || s.In != nil {
		return schema.Of(schema.Boolean)
	}
	return s.Output.Type()
}

// Null returns the NULL of a type.
func Null(t schema.Type) *Const {
	c := &Const{batch.NewVector(t)}
	c.AppendNull()
	return c
}

// Int returns a constant of a kind that is held as an integer.
func Int(kind schema.Kind, n int64) *Const {
	c := &Const{batch.NewVector(schema.Of(kind))}
	c.AppendInt(n)
	return c
}

// Text returns a STRING constant.
func Text(s string) *Const {
	c := &Const{batch.NewVector(schema.Of(schema.String))}
	c.AppendBytes([]byte(s))
	return c
}

// IsNull reports whether the constant is NULL.
func (c *Const) IsNull() bool { return c.Nulls[0] }

// Operands returns the expressions directly inside e. Those of a subquery are what it takes from its enclosing query.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Call:
		return e.Args
	case *Aggregate:
		if e.Over == nil {
			return e.Args
		}
		operands := slices.Concat(e.Args, e.Over.PartitionBy)
		for _, o := range e.Over.OrderBy {
			operands = append(operands, o.Expr)
		}
		return operands
	case *Subquery:
		if e.In != nil {
			return append([]Expr{e.In}, Exprs(e.Outer)...)
		}
		return Exprs(e.Outer)
	}
	return nil
}

// Exprs returns columns as expressions.
func Exprs(columns []*Column) []Expr {
	exprs := make([]Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c
	}
	return exprs
}

// AllConstant reports whether every expression is a *Const.
func AllConstant(exprs []Expr) bool {
	return !slices.ContainsFunc(exprs, func(e Expr) bool {
		_, constant := e.(*Const)
		return !constant
	})
}

// Any reports whether test holds for e or anything inside it.
func Any(e Expr, test func(Expr) bool) bool {
	return test(e) || slices.ContainsFunc(Operands(e), func(operand Expr) bool { return Any(operand, test) })
}

// Rewrite copies e from the top down. Where replace returns an expression, that stands for the whole subtree.
// The Outer columns of a subquery are shown to replace, but stay.
func Rewrite(e Expr, replace func(Expr) Expr) Expr {
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	operands := slices.Clone(Operands(e))
	for i, operand := range operands {
		operands[i] = Rewrite(operand, replace)
	}
	switch e := e.(type) {
	case *Call:
		c := *e
		c.Args = operands
		return &c
	case *Aggregate:
		a := *e
		a.Args, operands = operands[:len(e.Args)], operands[len(e.Args):]
		if w := e.Over; w != nil {
			a.Over = &Window{PartitionBy: operands[:len(w.PartitionBy)], OrderBy: slices.Clone(w.OrderBy), Frame: w.Frame}
			for i, key := range operands[len(w.PartitionBy):] {
				a.Over.OrderBy[i].Expr = key
			}
		}
		return &a
	case *Subquery:
		s := *e
		if s.In != nil {
			s.In = operands[0]
		}
		return &s
	}
	return e
}

// Equal reports whether two expressions are the same computation.
func Equal(a, b Expr) bool {
	if a == b {
		return true
	}
	same := false
	switch a := a.(type) {
	case *Const:
		return reflect.DeepEqual(a, b)
	case *Call:
		b, ok := b.(*Call)
		same = ok && a.Name == b.Name && a.SQL == b.SQL
	case *Aggregate:
		b, ok := b.(*Aggregate)
		same = ok && a.Name == b.Name && a.SQL == b.SQL && a.Distinct == b.Distinct && sameWindow(a.Over, b.Over)
	}
	return same && a.Type().Equal(b.Type()) && slices.EqualFunc(Operands(a), Operands(b), Equal)
}

func sameWindow(a, b *Window) bool {
	if a == nil || b == nil {
		return a == b
	}
	return reflect.DeepEqual(a.Frame, b.Frame) && slices.EqualFunc(a.OrderBy, b.OrderBy, func(x, y Order) bool {
		return x.Descending == y.Descending && x.NullsFirst == y.NullsFirst
	})
}
