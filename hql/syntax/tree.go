package syntax

import "github.com/sqimport/sqimport/schema"

// Expr is an expression.
type Expr interface{ Position() Pos }

// LiteralKind says how a literal was written.
type LiteralKind uint8

// The kinds of literal. Text is the value, with a number's suffix.
const (
	Null LiteralKind = iota
	Boolean
	Number
	String
	Date
	Timestamp
	LocalTimestamp
)

type (
	// Literal is a constant.
	Literal struct {
		Pos
		Kind LiteralKind
		Text string
	}

	// Name is a column, or the table or database before a dot. All names in the tree are in lower case.
	Name struct {
		Pos
		Name   string
		Quoted bool
	}

	// Field is Of.Name: a struct's member or a table's column.
	Field struct {
		Pos
		Of   Expr
		Name string
	}

	// Star is * or Table.*.
	Star struct {
		Pos
		Table string
	}

	// Call applies a function or an operator. Operators go by their symbols or by Hive's function
	// names: negative, isnull, between, in, index, case (with an operand) and when (without).
	Call struct {
		Pos
		Name        string
		Args        []Expr
		Distinct    bool
		IgnoreNulls bool
		Over        *Window
	}

	// Cast is CAST(Of AS Type).
	Cast struct {
		Pos
		Of   Expr
		Type schema.Type
	}

	// Subquery is EXISTS (Query), In Operator ANY (Query), which IN is with =, or else a scalar subquery.
	Subquery struct {
		Pos
		Query    *Query
		Exists   bool
		In       Expr
		Operator string
	}
)

// Window is what follows OVER.
type Window struct {
	Pos
	Base        string // a named window that this one extends
	PartitionBy []Expr
	OrderBy     []Order
	Frame       *Frame
}

// Frame is ROWS or RANGE BETWEEN Start AND End, as distances from the current row. Preceding is negative.
type Frame struct {
	Range      bool
	Start, End int64
}

// Unbounded is the distance of UNBOUNDED FOLLOWING.
const Unbounded = 1<<63 - 1

// Order is one key of an ordering.
type Order struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Query is a query with the clauses that apply to its whole result.
type Query struct {
	Pos
	With []CTE
	Body Body
	// OrderBy holds ORDER BY, SORT BY or CLUSTER BY, which are one thing with one reducer.
	OrderBy      []Order
	DistributeBy []Expr
	Limit        *Limit
}

// CTE is one table of a WITH clause.
type CTE struct {
	Pos
	Name  string
	Query *Query
}

// Limit is LIMIT Offset, Count.
type Limit struct{ Offset, Count int64 }

// Body is a *Select, *SetOperation, *Values or *Query.
type Body interface{ Position() Pos }

// SetOperation is UNION, INTERSECT or EXCEPT.
type SetOperation struct {
	Pos
	Operator    string
	All         bool
	Left, Right Body
}

// Values is a table written out as rows.
type Values struct {
	Pos
	Rows [][]Expr
}

// Select is one SELECT, MAP or REDUCE with its clauses.
type Select struct {
	Pos
	Distinct  bool
	Items     []Item
	Transform *Transform // takes Items as its input
	From      Source     // nil without FROM
	Where     Expr
	GroupBy   []Expr
	// Grouping is "rollup", "cube", "sets" or empty.
	Grouping string
	Sets     [][]Expr
	Having   Expr
	Windows  map[string]*Window
}

// Item is one entry of a select list. Only a table function takes several aliases.
type Item struct {
	Expr    Expr
	Aliases []string
}

// Transform pipes rows through a command.
type Transform struct {
	Pos
	Command       string
	Input, Output RowFormat
	Columns       []schema.Column // none without AS
}

// Source is what FROM reads: a *Table, *Derived, *Join or *LateralView.
type Source interface{ Position() Pos }

// TableName names a table or view. Database is empty for the current one.
type TableName struct {
	Pos
	Database, Name string
}

func (n TableName) String() string {
	if n.Database == "" {
		return n.Name
	}
	return n.Database + "." + n.Name
}

// Table reads a table, view or CTE.
type Table struct {
	TableName
	Alias  string
	Sample *Limit // TABLESAMPLE (n ROWS)
	Bucket Expr   // the condition that TABLESAMPLE (BUCKET ...) stands for
}

// Derived is a subquery in FROM.
type Derived struct {
	Pos
	Query   *Query
	Alias   string
	Columns []string
}

// JoinKind is the kind of a join, as SQL spells it.
type JoinKind string

// The kinds of join. A cross join is an inner one without a condition.
const (
	Inner JoinKind = "INNER"
	Left  JoinKind = "LEFT"
	Right JoinKind = "RIGHT"
	Full  JoinKind = "FULL"
	Semi  JoinKind = "SEMI"
)

// Join combines two sources.
type Join struct {
	Pos
	Kind        JoinKind
	Left, Right Source
	On          Expr
	Using       []string
}

// LateralView joins each row of Of to the rows that a table function makes from it.
type LateralView struct {
	Pos
	Of      Source
	Outer   bool
	Call    *Call
	Alias   string
	Columns []string
}
