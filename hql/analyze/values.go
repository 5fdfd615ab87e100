package analyze

import (
	"fmt"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// rowWidth returns the number of cells that every row must have.
func rowWidth(v *syntax.Values) int {
	for _, row := range v.Rows {
		if len(row) != len(v.Rows[0]) {
			syntax.Fail(row[0].Position(), "this row has %d values, but the first has %d", len(row), len(v.Rows[0]))
		}
	}
	return len(v.Rows[0])
}

func valueRows(v *syntax.Values, bind func(cell syntax.Expr, column int) plan.Expr) [][]plan.Expr {
	rows, width := make([][]plan.Expr, len(v.Rows)), rowWidth(v)
	for i, row := range v.Rows {
		rows[i] = make([]plan.Expr, width)
		for j, cell := range row {
			rows[i][j] = bind(cell, j)
		}
	}
	return rows
}

func values(at syntax.Pos, rows [][]plan.Expr) *plan.Query {
	names := udf.NumberedNames("col", 1, len(rows[0]))
	columns, cells := make([]*plan.Column, len(names)), make([]plan.Expr, len(rows))
	for j, name := range names {
		for i, row := range rows {
			cells[i] = row[j]
		}
		columns[j] = &plan.Column{Name: name, Of: udf.UnionType(at, fmt.Sprint("column ", j+1), cells...)}
		for _, row := range rows {
			row[j] = udf.Cast(at, row[j], columns[j].Of)
		}
	}
	return &plan.Query{Node: plan.NewValues(columns, rows), Outputs: plan.Exprs(columns), Names: names}
}

// constantRows converts VALUES straight into vectors of the given columns, or returns nil if a cell is not a constant.
func (b *binder) constantRows(v *syntax.Values, t *schema.Table, given []schema.Column) *plan.Query {
	rows, steps := batch.New(given), b.steps
	scan := &plan.Scan{Name: "values", Source: plan.Rows{Batch: rows}}
	literals := make([]*udf.Literals, len(given))
	for j, c := range given {
		scan.Columns, literals[j] = append(scan.Columns, &plan.Column{Name: c.Name, Of: c.Type}), udf.NewLiterals(&rows.Columns[j])
	}
	for _, row := range v.Rows {
		for j, cell := range row {
			if appendLiteral(literals[j], cell) {
				continue
			}
			constant, ok := b.assigned(cell, t, given[j]).(*plan.Const)
			if b.steps = steps; !ok { // a constant adds nothing to the plan
				return nil
			}
			rows.Columns[j].AppendFrom(&constant.Vector, 0)
		}
		rows.Rows++
	}
	return &plan.Query{Node: scan, Outputs: plan.Exprs(scan.Columns), Names: udf.NumberedNames("col", 1, len(given))}
}

// appendLiteral takes the commonest cells without making a plan of each, and reports whether e was one.
func appendLiteral(to *udf.Literals, e syntax.Expr) bool {
	c, negative := e.(*syntax.Call)
	if negative {
		if c.Name != "negative" || len(c.Args) != 1 || c.Distinct || c.Over != nil {
			return false
		}
		e = c.Args[0]
	}
	l, ok := e.(*syntax.Literal)
	switch {
	case !ok:
		return false
	case l.Kind == syntax.Number:
		return to.Number(l.Text, negative)
	case negative:
		return false
	case l.Kind == syntax.Null:
		to.Null()
		return true
	case l.Kind == syntax.Boolean:
		return to.Boolean(l.Text == "true")
	}
	return l.Kind == syntax.String && to.Text(l.Text)
}
