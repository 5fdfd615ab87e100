package lower

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/schema"
)

func (l *lowerer) exprs(exprs []plan.Expr) { l.each(len(exprs), func(i int) { l.expr(exprs[i]) }) }

func (l *lowerer) expr(e plan.Expr) {
	switch e := e.(type) {
	case *plan.Column:
		l.write(l.name(e))
	case *plan.Const:
		l.write(literal(&e.Vector, 0))
	case *plan.Call:
		if e.SQL == "" {
			l.function(e.Name, "", &Function{Args: e.Args, Result: e.Result, Volatile: e.Volatile, Kernel: e.Kernel})
			return
		}
		l.write("(")
		l.template(e.SQL, e.Args, e.Result, nil)
		l.write(")")
	case *plan.Aggregate:
		l.aggregate(e)
	case *plan.Subquery:
		l.subquery(e)
	}
}

func distinct(a *plan.Aggregate) string {
	if a.Distinct {
		return "DISTINCT "
	}
	return ""
}

func (l *lowerer) aggregate(a *plan.Aggregate) {
	l.write("CAST(")
	switch {
	case a.Name == plan.WideSum:
		f := &Function{Symbol: fmt.Sprint("hql_sum_", a.Result.Scale), Result: a.Result}
		l.program.Functions = append(l.program.Functions, f)
		l.template(f.Symbol+"($D$1)", a.Args, a.Result, a)
	case a.SQL == "":
		l.function(a.Name, distinct(a), &Function{Args: a.Args, Result: a.Result, Accumulate: a.Accumulate})
	default:
		l.template(a.SQL, a.Args, a.Result, a)
	}
	if a.Over != nil {
		l.window(a.Over)
	}
	l.write(" AS ", TypeName(a.Result), ")")
}

func (l *lowerer) subquery(s *plan.Subquery) {
	l.write("(")
	output := s.Output
	switch {
	case output == nil:
		l.write("EXISTS ")
		output = plan.Int(schema.Int, 1)
	case s.In != nil:
		l.expr(s.In)
		l.write(" ", s.Operator, " ANY ")
	}
	l.write("(")
	l.query(&plan.Query{Node: s.Node, Outputs: []plan.Expr{output}}, nil)
	l.write("))")
}

// template writes the SQL of a call, or of the aggregate a.
func (l *lowerer) template(sql string, args []plan.Expr, result schema.Type, a *plan.Aggregate) {
	for {
		before, after, found := strings.Cut(sql, "$")
		if l.write(before); !found {
			return
		}
		sql = after[1:]
		switch after[0] {
		case '*':
			l.exprs(args)
		case 'T':
			l.write(TypeName(result))
		case 'D':
			l.write(distinct(a))
		case 'O':
			l.orderBy(a.OrderBy)
		default:
			sql = strings.TrimLeft(after, "0123456789")
			n, _ := strconv.Atoi(after[:len(after)-len(sql)])
			l.expr(args[n-1])
		}
	}
}

// function writes a call of a Go function. Equal calls get one index, so that the engine computes them once.
func (l *lowerer) function(name, distinct string, f *Function) {
	var variables []plan.Expr
	var signature, identity strings.Builder
	fmt.Fprint(&signature, f.Volatile, f.Kernel == nil, TypeName(f.Result))
	fmt.Fprint(&identity, name, f.Result)
	for _, arg := range f.Args {
		fmt.Fprint(&identity, ",", arg.Type())
		if c, ok := arg.(*plan.Const); ok {
			identity.WriteString(literal(&c.Vector, 0))
		} else {
			variables = append(variables, arg)
			signature.WriteString("," + TypeName(arg.Type()))
		}
	}
	digest := sha256.Sum256([]byte(signature.String()))
	f.Symbol = fmt.Sprintf("hql_%x", digest[:12])
	index, known := l.functions[identity.String()]
	if !known || f.Volatile {
		index = len(l.program.Functions)
		l.functions[identity.String()], l.program.Functions = index, append(l.program.Functions, f)
	}
	l.write(f.Symbol, "(", distinct, strconv.Itoa(index))
	for _, arg := range variables {
		l.write(", ")
		l.expr(arg)
	}
	l.write(")")
}
