package udf

import (
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

func sessionFunctions() []Function {
	return []Function{
		{Names: "current_database", Signatures: "-> string", Help: "The current database.", Bind: func(c *Call) plan.Expr { return plan.Text(c.Env.Database) }},
		{Names: "current_date", Signatures: "-> date", Help: "The local date when the statement began.",
			Bind: func(c *Call) plan.Expr { return plan.Int(schema.Date, floorDiv(c.Env.wallClock(), value.MicrosPerDay)) }},
		{Names: "current_timestamp", Signatures: "-> timestamp", Help: "The local time when the statement began.",
			Bind: func(c *Call) plan.Expr { return plan.Int(schema.Timestamp, c.Env.wallClock()) }},
	}
}

func (e *Env) wallClock() int64 {
	_, offset := e.Now.Zone()
	return (e.Now.UnixMilli() + 1000*int64(offset)) * 1000
}
