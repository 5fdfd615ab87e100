package plan

import (
	"io"
	"slices"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// Query is a whole query: its rows, and which of their columns come out under which names.
type Query struct {
	Node    Node
	Outputs []Expr
	Names   []string
}

// Columns returns the names and types of the result.
func (q *Query) Columns() []schema.Column {
	columns := make([]schema.Column, len(q.Outputs))
	for i, e := range q.Outputs {
		if columns[i] = (schema.Column{Name: q.Names[i], Type: e.Type()}); len(e.Type().Fields) > 0 && shuffles(q.Node) {
			columns[i].Type = e.Type().Lowered()
		}
	}
	return columns
}

// shuffles reports whether Hive would serialize the rows on their way, which loses the letter case of struct members.
func shuffles(n Node) bool {
	switch n := n.(type) {
	case *Scan:
		return false
	case *Filter:
		return shuffles(n.Input)
	case *Project:
		return shuffles(n.Input)
	case *Sort:
		return n.OrderBy != nil || shuffles(n.Input)
	}
	return true
}

// Node makes rows. Every node but Group, Reuse and SetOperation passes on all the columns of its inputs; the engine drops the unused ones.
type Node interface{ node() }

type (
	// OneRow is one row without columns.
	OneRow struct{}

	// Scan reads a table. The session gives it Source or Parquet before it is lowered.
	Scan struct {
		Name    string
		Columns []*Column
		// FileName is the URL of a table row's file. It is the last of Columns if the query uses it, and otherwise not among them.
		FileName *Column
		Source   Source
		Parquet  *ParquetFiles
	}

	// Values is rows of expressions.
	Values struct {
		Columns []*Column
		Rows    [][]Expr
	}

	// Filter keeps the rows for which Condition is true.
	Filter struct {
		Input     Node
		Condition Expr
	}

	// Project adds columns, which may be window functions.
	Project struct {
		Input Node
		Added []Definition
	}

	// Join combines two inputs. A nil Condition is true.
	Join struct {
		Kind        syntax.JoinKind
		Left, Right Node
		Condition   Expr
	}

	// Group makes a row for each distinct value of Keys. A key keeps its identity.
	Group struct {
		Input      Node
		Keys       []*Column
		Sets       [][]*Column // grouping sets, if any
		Aggregates []Definition
	}

	// Unnest repeats each row for the elements of an array.
	Unnest struct {
		Input    Node
		Array    Expr
		Element  *Column
		Position *Column // from 0, if wanted
		Outer    bool    // keeps a row that has no elements
	}

	// Sort orders rows, limits them, or both.
	Sort struct {
		Input   Node
		OrderBy []Order
		Limit   *syntax.Limit
	}

	// Reuse gives the rows of a common query under columns of its own.
	Reuse struct {
		Of      *Common
		Columns []*Column
	}

	// SetOperation is UNION, INTERSECT or EXCEPT over branches whose outputs have the types of Columns.
	SetOperation struct {
		Operator string
		All      bool
		Branches []*Query
		Columns  []*Column
	}
)

func (*OneRow) node()       {}
func (*Scan) node()         {}
func (*Values) node()       {}
func (*Filter) node()       {}
func (*Project) node()      {}
func (*Join) node()         {}
func (*Group) node()        {}
func (*Unnest) node()       {}
func (*Sort) node()         {}
func (*Reuse) node()        {}
func (*SetOperation) node() {}

// Common is a query that is computed once, however often it is used. It has no columns of enclosing queries.
type Common struct {
	Query *Query
	Uses  int
}

// Use returns one more use of the query.
func (c *Common) Use() *Query {
	c.Uses++
	node := &Reuse{Of: c}
	for i, output := range c.Query.Outputs {
		node.Columns = append(node.Columns, &Column{Name: c.Query.Names[i], Of: output.Type()})
	}
	return &Query{Node: node, Outputs: Exprs(node.Columns), Names: slices.Clone(c.Query.Names)}
}

// Definition gives a column its value.
type Definition struct {
	Column *Column
	Value  Expr
}

// Source is rows that Go supplies, in splits that are read in parallel.
type Source interface {
	Splits() int
	// Estimate guesses the number of rows, for the order of joins.
	Estimate() int64
	// Open reads one split into batches of the wanted columns, given in increasing order. There may be none.
	Open(split int, wanted []int) (format.Decoder, error)
}

// ParquetFiles is files that the engine reads by itself. The scan's first columns are matched
// to theirs by name, and the rest are partition keys.
type ParquetFiles struct {
	Paths []string
	Keys  [][]*Const // for each path
}

// Rows is a Source held in memory.
type Rows struct{ *batch.Batch }

// Splits returns 1.
func (Rows) Splits() int { return 1 }

// Estimate returns the number of rows.
func (r Rows) Estimate() int64 { return int64(r.Rows) }

// Open returns a decoder of the rows.
func (r Rows) Open(_ int, wanted []int) (format.Decoder, error) {
	return &rowsDecoder{all: r.Batch, wanted: wanted}, nil
}

type rowsDecoder struct {
	all    *batch.Batch
	wanted []int
	next   int
}

func (d *rowsDecoder) Read(b *batch.Batch) error {
	for b.Reset(); d.next < d.all.Rows && b.Rows < batch.MaxRows; d.next, b.Rows = d.next+1, b.Rows+1 {
		for i, column := range d.wanted {
			b.Columns[i].AppendFrom(&d.all.Columns[column], d.next)
		}
	}
	if b.Rows == 0 {
		return io.EOF
	}
	return nil
}

func (*rowsDecoder) Close() error { return nil }

// Parts returns a node's inputs and the expressions that it evaluates.
func Parts(n Node) (inputs []Node, exprs []Expr) {
	values := func(definitions []Definition) {
		for _, d := range definitions {
			exprs = append(exprs, d.Value)
		}
	}
	switch n := n.(type) {
	case *Filter:
		return []Node{n.Input}, []Expr{n.Condition}
	case *Project:
		values(n.Added)
		return []Node{n.Input}, exprs
	case *Join:
		if n.Condition != nil {
			exprs = []Expr{n.Condition}
		}
		return []Node{n.Left, n.Right}, exprs
	case *Group:
		values(n.Aggregates)
		return []Node{n.Input}, exprs
	case *Unnest:
		return []Node{n.Input}, []Expr{n.Array}
	case *Sort:
		return []Node{n.Input}, nil
	case *Reuse:
		return []Node{n.Of.Query.Node}, nil
	case *SetOperation:
		for _, branch := range n.Branches {
			inputs = append(inputs, branch.Node)
		}
	}
	return inputs, nil
}

// OrderOf returns the keys by which a node's rows are sorted, if they are.
func OrderOf(n Node) []Order {
	switch n := n.(type) {
	case *Filter:
		return OrderOf(n.Input)
	case *Project:
		return OrderOf(n.Input)
	case *Sort:
		if n.OrderBy == nil {
			return OrderOf(n.Input)
		}
		return n.OrderBy
	}
	return nil
}

// ColumnsOf returns the columns that a node has.
func ColumnsOf(n Node) (columns []*Column) {
	var added []Definition
	switch n := n.(type) {
	case *Scan:
		return slices.Clone(n.Columns)
	case *Values:
		return slices.Clone(n.Columns)
	case *Reuse:
		return slices.Clone(n.Columns)
	case *SetOperation:
		return slices.Clone(n.Columns)
	case *Join:
		if columns = ColumnsOf(n.Left); n.Kind == syntax.Semi {
			return columns
		}
		return append(columns, ColumnsOf(n.Right)...)
	case *Filter:
		return ColumnsOf(n.Input)
	case *Sort:
		return ColumnsOf(n.Input)
	case *Unnest:
		if columns = append(ColumnsOf(n.Input), n.Element); n.Position != nil {
			columns = append(columns, n.Position)
		}
	case *Project:
		columns, added = ColumnsOf(n.Input), n.Added
	case *Group:
		columns, added = slices.Clone(n.Keys), n.Aggregates
	}
	for _, d := range added {
		columns = append(columns, d.Column)
	}
	return columns
}

// NewValues returns a node of the rows. Constants are scanned from memory, which keeps a long list out of the SQL.
func NewValues(columns []*Column, rows [][]Expr) Node {
	constants := &batch.Batch{Rows: len(rows)}
	for j, c := range columns {
		v := batch.NewVector(c.Of)
		for _, row := range rows {
			constant, ok := row[j].(*Const)
			if !ok {
				return &Values{Columns: columns, Rows: rows}
			}
			v.AppendFrom(&constant.Vector, 0)
		}
		constants.Columns = append(constants.Columns, v)
	}
	return &Scan{Name: "values", Columns: columns, Source: Rows{constants}}
}
