// Package udf holds Hive's functions, operators and conversions.
//
// Each function is declared once, as a Function in the file of its family. Binding a call gives a
// plan expression: DuckDB's own SQL where that has exactly Hive's meaning, and Go otherwise.
// Mistakes in a call are reported with syntax.Fail.
package udf

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/schema"
)

// Kind says where a function can be used.
type Kind uint8

const (
	// Scalar makes a value from each row.
	Scalar Kind = iota
	// Aggregate binds to an expression over one or more *plan.Aggregate. It also works with OVER.
	Aggregate
	// Window is like Aggregate, but needs OVER and ignores the frame unless Framed is set.
	Window
	// Table makes rows. It binds to an array of them, and describes them in Call.Rows.
	Table
)

// Function declares one function. It has SQL, Row or Bind; with both SQL and Row, Row folds constants.
type Function struct {
	// Names has the name and then its synonyms, with spaces between.
	Names string
	// Signatures lists the overloads, such as "string, int? -> string | binary, int? -> binary". See signature.go.
	Signatures string
	Help       string
	Kind       Kind

	// SQL is a template as in plan.Call or plan.Aggregate.
	SQL string
	// Row computes one row. It is not called if an argument is NULL, unless SeesNulls is set.
	Row       func(*Row)
	SeesNulls bool
	// Bind is for a function whose type or method depends on its arguments.
	Bind func(*Call) plan.Expr

	Framed bool
}

// Family is a group of functions under one heading of the manual.
type Family struct {
	Title     string
	Functions []Function
}

// Families returns every function.
func Families() []Family {
	return []Family{
		{"Arithmetic", arithmeticFunctions()},
		{"Comparison and logic", comparisonFunctions()},
		{"Conditions", conditionalFunctions()},
		{"Mathematics", mathFunctions()},
		{"Strings", stringFunctions()},
		{"Formatting", formatFunctions()},
		{"Masks", maskFunctions()},
		{"URLs", urlFunctions()},
		{"Patterns", patternFunctions()},
		{"Encodings and hashes", encodingFunctions()},
		{"Dates and times", timeFunctions()},
		{"Intervals", intervalFunctions()},
		{"Arrays, maps and structs", collectionFunctions()},
		{"Unions", unionFunctions()},
		{"JSON", jsonFunctions()},
		{"XML", xpathFunctions()},
		{"Words", wordFunctions()},
		{"Geometry", geometryFunctions()},
		{"Bing tiles", tileFunctions()},
		{"Session", sessionFunctions()},
		{"Aggregates", aggregateFunctions()},
		{"Windows", windowFunctions()},
		{"Table functions", tableFunctions()},
		{"Refused", refusedFunctions()},
	}
}

// table is built when a query first needs it, so that other commands do not pay for it.
var table struct {
	sync.Once
	byName map[string]*Function
}

func byName() map[string]*Function {
	table.Do(func() {
		table.byName = map[string]*Function{}
		for _, family := range Families() {
			for i, f := range family.Functions {
				for name := range strings.FieldsSeq(f.Names) {
					table.byName[name] = &family.Functions[i]
				}
			}
		}
	})
	return table.byName
}

// Lookup returns the function with a lower-case name, or nil.
func Lookup(name string) *Function { return byName()[name] }

// Names returns the names of all functions, in order.
func Names() []string { return slices.Sorted(maps.Keys(byName())) }

// Env is what functions may know of the session.
type Env struct {
	Database string
	Now      time.Time // when the statement began, in the session's zone
}

// Call is one use of a function, while it is bound.
type Call struct {
	syntax.Pos
	Name                  string
	Args                  []plan.Expr // converted as the signature says
	Distinct, IgnoreNulls bool
	Env                   *Env
	// Order is that of an aggregate's input, if a subquery has sorted it.
	Order []plan.Order
	// Result starts as the signature's. Bind may change it before it builds the expression.
	Result schema.Type
	// Rows is set by a table function.
	Rows RowShape
}

// RowShape says how the elements of a table function's array become columns.
type RowShape struct {
	Spread   bool // each member of a struct is a column
	Numbered bool // the element's position comes first
	Names    []string
}

// Apply binds a call of f.
func (f *Function) Apply(c *Call) plan.Expr {
	e := f.bind(c)
	if constant, ok := e.(*plan.Const); ok && constant.Type().Kind == schema.Decimal && !constant.IsNull() {
		// Hive types a folded DECIMAL by its value, as it does a literal.
		t, _ := NarrowestDecimal(string(Spell(nil, &constant.Vector, 0)))
		return Cast(c.Pos, e, t)
	}
	return e
}

func (f *Function) bind(c *Call) plan.Expr {
	called := c.Name
	f.resolve(c)
	if c.Name, _, _ = strings.Cut(f.Names, " "); f.Bind != nil {
		return f.Bind(c)
	}
	if f.Kind != Scalar {
		return c.aggregate(f.SQL)
	}
	call := &plan.Call{Name: c.Name, Args: c.Args, Result: c.Result, SQL: f.SQL}
	if f.Row != nil {
		call.Kernel = eachRow(called, f.Row, f.SeesNulls)
	}
	return plan.Fold(call)
}

// Apply binds a call of the built-in function with that name.
func Apply(at syntax.Pos, name string, args ...plan.Expr) plan.Expr {
	return Lookup(name).Apply(&Call{Pos: at, Name: name, Args: slices.Clone(args)})
}

func (c *Call) fail(format string, args ...any) { syntax.Fail(c.Pos, c.Name+": "+format, args...) }

func (c *Call) typeOf(i int) schema.Type { return c.Args[i].Type() }

func (c *Call) kind(i int) schema.Kind { return c.typeOf(i).Kind }

// returns sets the type of the result.
func (c *Call) returns(t schema.Type) *Call {
	c.Result = t
	return c
}

// convert casts the arguments at the indexes, or all of them if none is given.
func (c *Call) convert(t schema.Type, indexes ...int) *Call {
	for i, arg := range c.Args {
		if indexes == nil || slices.Contains(indexes, i) {
			c.Args[i] = Cast(c.Pos, arg, t)
		}
	}
	return c
}

// constant returns argument i, which must be a constant.
func (c *Call) constant(i int) *plan.Const {
	constant, ok := c.Args[i].(*plan.Const)
	if !ok {
		c.fail("argument %d must be a constant", i+1)
	}
	return constant
}

// constantInt returns an integer argument that must be a constant, or otherwise if it is absent.
func (c *Call) constantInt(i int, otherwise int64) int64 {
	if i >= len(c.Args) {
		return otherwise
	}
	if c.constant(i).IsNull() {
		c.fail("argument %d must not be NULL", i+1)
	}
	return c.constant(i).Ints[0]
}

// literalText returns the value of a text expression that is a constant and not NULL.
func literalText(e plan.Expr) (string, bool) {
	if c, ok := e.(*plan.Const); ok && c.Type().Kind.IsText() && !c.IsNull() {
		return string(c.BytesAt(0)), true
	}
	return "", false
}

// sql builds the call from a template.
func (c *Call) sql(template string) plan.Expr {
	return &plan.Call{Name: c.Name, Args: c.Args, Result: c.Result, SQL: template}
}

// vectors builds the call from a kernel, and optionally a faster template of the same meaning.
func (c *Call) vectors(template string, kernel plan.Kernel) plan.Expr {
	return plan.Fold(&plan.Call{Name: c.Name, Args: c.Args, Result: c.Result, SQL: template, Kernel: kernel})
}

// rows builds the call from a body that is not run when an argument is NULL.
func (c *Call) rows(body func(*Row)) plan.Expr { return c.vectors("", eachRow(c.Name, body, false)) }

// rowsWithNulls builds the call from a body that is run for every row.
func (c *Call) rowsWithNulls(body func(*Row)) plan.Expr {
	return c.vectors("", eachRow(c.Name, body, true))
}

// volatile builds a call that must be run anew for each row.
func (c *Call) volatile(body func(*Row)) plan.Expr {
	return &plan.Call{Name: c.Name, Args: c.Args, Result: c.Result, Kernel: eachRow(c.Name, body, true), Volatile: true}
}

// aggregate builds an aggregate or window function from a template.
func (c *Call) aggregate(template string) plan.Expr {
	return &plan.Aggregate{Name: c.Name, Args: c.Args, Result: c.Result, SQL: template, Distinct: c.Distinct}
}

// accumulate builds an aggregate that Go computes.
func (c *Call) accumulate(start func() plan.Accumulator) plan.Expr {
	return &plan.Aggregate{Name: c.Name, Args: c.Args, Result: c.Result, Accumulate: start, Distinct: c.Distinct}
}

// then starts a call of a helper step, named for the plan, over other arguments.
func (c *Call) then(name string, result schema.Type, args ...plan.Expr) *Call {
	return &Call{Pos: c.Pos, Name: name, Args: args, Result: result, Env: c.Env}
}
