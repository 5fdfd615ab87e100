package importer

import (
	"context"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

// queryPlan is what the optimizer says about a statement.
type queryPlan struct {
	rows         int64
	index        string // of the first table
	sorts        bool
	materialized bool
}

const explaining = "EXPLAIN FORMAT=TRADITIONAL "

func (p *planner) explain(ctx context.Context, query string) (queryPlan, error) {
	result, err := p.conn.Query(ctx, explaining+query)
	if err != nil {
		return queryPlan{}, err
	}
	return readPlan(result), nil
}

func readPlan(result *mysqldb.Result) (plan queryPlan) {
	for i := range result.Rows {
		rows, _ := strconv.ParseInt(result.Field(i, "rows"), 10, 64) // NULL when no row can match
		kind, extra := result.Field(i, "select_type"), result.Field(i, "Extra")
		if i == 0 {
			plan.index = result.Field(i, "key")
		}
		if result.Field(i, "id") == result.Field(0, "id") {
			plan.rows = max(plan.rows, rows)
		}
		plan.sorts = plan.sorts || strings.Contains(extra, "filesort")
		plan.materialized = plan.materialized || strings.Contains(kind, "DERIVED") || strings.Contains(kind, "UNION")
	}
	return plan
}
