package udf

import (
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

func aggregateFunctions() []Function {
	const (
		number = "primitive"
		paired = "double, double -> double"
	)
	functions := []Function{
		{Names: "count", Signatures: "any... -> bigint", Help: "The number of rows in which no argument is NULL; count(*) counts all.", Bind: count},
		{Names: "sum", Signatures: number, Help: "The sum.", Bind: sum},
		{Names: "avg", Signatures: number, Help: "The mean.", Bind: average},
		{Names: "min", Signatures: "any", Help: "The smallest value.", Bind: func(c *Call) plan.Expr { return c.returns(c.typeOf(0)).aggregate("min($1)") }},
		{Names: "max", Signatures: "any", Help: "The largest value.", Bind: largest},
		{Names: "collect_list", Signatures: "any", Help: "An array of the values that are not NULL.", Bind: collect},
		{Names: "collect_set", Signatures: "any", Help: "An array of the distinct values that are not NULL.", Bind: func(c *Call) plan.Expr {
			c.Distinct = true
			return collect(c)
		}},
		{Names: "var_pop variance", Signatures: number, Help: "Variance of a population.", Bind: deviation},
		{Names: "var_samp", Signatures: number, Help: "Variance of a sample.", Bind: deviation},
		{Names: "stddev_pop stddev std", Signatures: number, Help: "Standard deviation of a population.", Bind: deviation},
		{Names: "stddev_samp", Signatures: number, Help: "Standard deviation of a sample.", Bind: deviation},
		{Names: "covar_pop", Signatures: paired, Help: "Covariance of a population.", SQL: "covar_pop($D$*)"},
		{Names: "covar_samp", Signatures: paired, Help: "Covariance of a sample.", SQL: "covar_samp($D$*)"},
		{Names: "corr", Signatures: paired, Help: "Pearson's correlation.", Bind: defined},
		{Names: "regr_avgx", Signatures: "primitive, primitive", Help: "The mean of x, over the pairs (y, x) without a NULL.", Bind: pairedAverage(1)},
		{Names: "regr_avgy", Signatures: "primitive, primitive", Help: "The mean of y, over the pairs (y, x) without a NULL.", Bind: pairedAverage(0)},
		{Names: "regr_count", Signatures: "double, double -> bigint", Help: "The number of pairs without a NULL.", SQL: "regr_count($D$*)"},
		{Names: "percentile", Signatures: "bigint, double -> double | bigint, array<double> -> array<double>", Help: "Exact percentiles of integers, between 0 and 1, interpolated.", Bind: percentile},
		{Names: "percentile_approx", Signatures: "double, double, integer? -> double | double, array<double>, integer? -> array<double>", Bind: approximatePercentile,
			Help: "Percentiles from a histogram, by default of 10,000 bins."},
		{Names: "histogram_numeric", Signatures: "double, integer", Help: "A histogram of so many uneven bins: the centre x and height y of each.", Bind: numericHistogram},
		{Names: Grouping, Signatures: "any, any... -> bigint", Help: "A bit for each key, set if this row's grouping set leaves the key out.", SQL: "grouping($*)"},
	}
	for _, f := range [][2]string{
		{"sxx", "The sum of the squared deviations of x"}, {"syy", "The sum of the squared deviations of y"},
		{"sxy", "The sum of the products of the deviations"}, {"slope", "The slope of the least-squares line"},
		{"intercept", "The intercept of the least-squares line"}, {"r2", "The coefficient of determination"},
	} {
		functions = append(functions, Function{Names: "regr_" + f[0], Signatures: paired, Help: f[1] + ", over the pairs (y, x) without a NULL.", Bind: defined})
	}
	return ofKind(Aggregate, functions)
}

// Grouping names the aggregate whose arguments are keys of the grouping, not values of its rows.
const Grouping = "grouping"

func ofKind(kind Kind, functions []Function) []Function {
	for i := range functions {
		functions[i].Kind = kind
	}
	return functions
}

// defined binds DuckDB's aggregate of the same name, which is NaN where Hive's is NULL.
func defined(c *Call) plan.Expr {
	return c.then("defined", doubleType, c.aggregate(c.Name+"($D$*)")).sql("nullif($1, CAST('NaN' AS DOUBLE))")
}

func deviation(c *Call) plan.Expr {
	c.summands()
	return c.convert(doubleType).returns(doubleType).aggregate(c.Name + "($D$1)")
}

func count(c *Call) plan.Expr {
	switch len(c.Args) {
	case 0:
		return c.aggregate("count(*)")
	case 1:
		return c.aggregate("count($D$1)")
	}
	return c.aggregate("count($Drow($*)) FILTER (WHERE " + placeholders(1, len(c.Args), " IS NOT NULL AND ") + " IS NOT NULL)")
}

// CountNullTuples gives the aggregates of a query without GROUP BY a quirk of Hive's optimizer: if there are
// several and all are count(DISTINCT ...), those with several arguments also count the tuples that hold a NULL.
func CountNullTuples(aggregates []plan.Definition) {
	for _, d := range aggregates {
		if a := d.Value.(*plan.Aggregate); a.Name != "count" || !a.Distinct || len(aggregates) < 2 {
			return
		}
	}
	for i, d := range aggregates {
		if a := *d.Value.(*plan.Aggregate); len(a.Args) > 1 {
			a.SQL = "count($Drow($*))"
			aggregates[i].Value = &a
		}
	}
}

// summands converts what sum and avg read as doubles.
func (c *Call) summands() schema.Type {
	switch k := c.kind(0); {
	case k.IsText() || k == schema.Timestamp || k == schema.Void || k == schema.Float:
		c.convert(doubleType)
	case !k.IsNumeric():
		c.fail("expected a number, not a %s", k)
	}
	return c.typeOf(0)
}

func sum(c *Call) plan.Expr {
	if c.kind(0).IsText() { // text that is no number adds nothing, but keeps the sum from being NULL
		c.Args[0] = c.then("summand", doubleType, c.Args[0]).rows(func(r *Row) {
			f, ok := value.ParseFloat(r.bytes(0), 64)
			if !ok {
				f = 0
			}
			r.setFloat(f)
		})
	}
	t := c.summands()
	if t.Kind == schema.Double {
		return c.returns(t).aggregate("sum($D$1)")
	}
	exact := c.exactSum()
	if t.Kind == schema.Decimal {
		return Cast(c.Pos, exact, schema.DecimalOf(min(t.Precision+10, schema.MaxPrecision), t.Scale))
	}
	return c.then("wrap", bigintType, exact).rows(func(r *Row) { r.setInt(int64(r.decimal(0).Lo)) })
}

// exactSum adds integers or decimals into 38 digits, and is NULL if they do not hold the total.
func (c *Call) exactSum() plan.Expr {
	if c.returns(schema.DecimalOf(schema.MaxPrecision, c.typeOf(0).Scale)); batch.ClassOf(c.typeOf(0)) == batch.Wide {
		c.Name = plan.WideSum
		return c.aggregate("")
	}
	c.Name = "sum"
	return c.aggregate("sum($D$1)")
}

func average(c *Call) plan.Expr {
	t := c.summands()
	if t.Kind != schema.Decimal {
		return c.returns(doubleType).aggregate("avg($D$1)")
	}
	whole := t.Precision - t.Scale
	scale := min(t.Scale+4, schema.MaxPrecision-whole)
	total := c.exactSum()
	c.Name = "count"
	rows := c.returns(bigintType).aggregate("count($D$1)")
	return c.then("avg", schema.DecimalOf(whole+scale, scale), total, rows).rows(decimalOperator("/", t.Scale, 0))
}

func pairedAverage(of int) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		c.Args = []plan.Expr{Apply(c.Pos, "if", Apply(c.Pos, "isnull", c.Args[1-of]), plan.Null(c.typeOf(of)), c.Args[of])}
		return average(c)
	}
}

// collect keeps the order of sorted input, on which scripts rely because one reducer sees a whole group.
func collect(c *Call) plan.Expr {
	distinct := c.Distinct
	c.Distinct = distinct && c.Order == nil
	list := c.returns(schema.ArrayOf(c.typeOf(0))).aggregate("list($D$1$O) FILTER (WHERE $1 IS NOT NULL)").(*plan.Aggregate)
	list.OrderBy = c.Order
	values := c.then("or_empty", c.Result, list).sql("coalesce($1, CAST([] AS $T))")
	if distinct && c.Order != nil {
		return c.then("first_of_each", c.Result, values).rows(firstOfEach)
	}
	return values
}

func firstOfEach(r *Row) {
	children, from, to := r.elements(0)
	seen := map[string]bool{}
	var key []byte
	for i := from; i < to; i++ {
		if key = appendOrderKey(key[:0], &children[0], i); !seen[string(key)] {
			seen[string(key)] = true
			r.out.Children[0].AppendFrom(&children[0], i)
		}
	}
	r.out.EndEntry()
}
