package udf

import (
	"github.com/sqimport/sqimport/hql/plan"
)

func windowFunctions() []Function {
	return ofKind(Window, []Function{
		{Names: "row_number", Signatures: "-> int", Help: "The row's number, from 1.", SQL: "row_number()"},
		{Names: "rank", Signatures: "any... -> int", Help: "The rank, with gaps after ties.", SQL: "rank()"},
		{Names: "dense_rank", Signatures: "any... -> int", Help: "The rank, without gaps.", SQL: "dense_rank()"},
		{Names: "percent_rank", Signatures: "any... -> double", Help: "The rank, scaled from 0 to 1.", SQL: "percent_rank()"},
		{Names: "cume_dist", Signatures: "any... -> double", Help: "The share of rows up to this one and its ties.", SQL: "cume_dist()"},
		{Names: "ntile", Signatures: "int -> int", Help: "Which of n equal groups the row is in.", Bind: func(c *Call) plan.Expr {
			if c.constantInt(0, 0) < 1 {
				c.fail("the number of groups must be positive")
			}
			return c.aggregate("ntile($1)")
		}},
		{Names: "lag", Signatures: "any, int?, any?", Help: "The value n rows before, or a default.", Bind: neighbour},
		{Names: "lead", Signatures: "any, int?, any?", Help: "The value n rows after, or a default.", Bind: neighbour},
		{Names: "first_value", Signatures: "any, boolean?", Help: "The frame's first value; with true, its first that is not NULL.", Bind: frameEnd, Framed: true},
		{Names: "last_value", Signatures: "any, boolean?", Help: "The frame's last value; with true, its last that is not NULL.", Bind: frameEnd, Framed: true},
	})
}

func neighbour(c *Call) plan.Expr {
	if c.constantInt(1, 1) < 0 {
		c.fail("the number of rows must not be negative")
	}
	return c.convert(c.typeOf(0), 2).returns(c.typeOf(0)).aggregate(c.Name + "($*)")
}

func frameEnd(c *Call) plan.Expr {
	if c.returns(c.typeOf(0)).IgnoreNulls || c.constantInt(1, 0) != 0 {
		return c.aggregate(c.Name + "($1 IGNORE NULLS)")
	}
	return c.aggregate(c.Name + "($1)")
}
