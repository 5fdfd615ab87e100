package udf

import (
	"os/user"

	"github.com/google/uuid"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

func sessionFunctions() []Function {
	return []Function{
		{Names: "current_database", Signatures: "-> string", Help: "The current database.", Bind: func(c *Call) plan.Expr { return plan.Text(c.Env.Database) }},
		{Names: "current_user", Signatures: "-> string", Help: "The name of the operating system's user.", Bind: func(c *Call) plan.Expr { return plan.Text(c.user().Username) }},
		{Names: "current_groups", Signatures: "-> array<string>", Help: "The names of that user's groups.", Bind: currentGroups},
		{Names: "logged_in_user", Signatures: "-> string", Help: "NULL, as in the Hive CLI, where nobody logs in.", Bind: func(*Call) plan.Expr { return plan.Null(stringType) }},
		{Names: "version", Signatures: "-> string", Help: "The version of Hive whose answers are given, and then the word sqimport.", Bind: func(*Call) plan.Expr { return plan.Text("3.1.0 sqimport") }},
		{Names: "uuid", Signatures: "-> string", Help: "A random UUID for each row.", Bind: func(c *Call) plan.Expr { return c.volatile(func(r *Row) { r.setStr(uuid.NewString()) }) }},
		{Names: "current_date", Signatures: "-> date", Help: "The local date when the statement began.",
			Bind: func(c *Call) plan.Expr { return plan.Int(schema.Date, floorDiv(c.Env.wallClock(), value.MicrosPerDay)) }},
		{Names: "current_timestamp", Signatures: "-> timestamp", Help: "The local time when the statement began.",
			Bind: func(c *Call) plan.Expr { return plan.Int(schema.Timestamp, c.Env.wallClock()) }},
	}
}

func refusedFunctions() []Function {
	refuse := func(names, reason string) Function {
		return Function{Names: names, Signatures: "any...", Help: "Refused: " + reason + ".", Bind: func(c *Call) plan.Expr {
			c.fail("not supported: %s", reason)
			return nil
		}}
	}
	const java = "calling Java needs a JVM"
	return []Function{refuse("reflect", java), refuse("reflect2", java), refuse("java_method", java)}
}

func (c *Call) user() *user.User {
	u, err := user.Current()
	if err != nil {
		c.fail("%v", err)
	}
	return u
}

func currentGroups(c *Call) plan.Expr {
	ids, err := c.user().GroupIds()
	if err != nil {
		c.fail("%v", err)
	}
	var names []plan.Expr
	for _, name := range ids {
		if group, err := user.LookupGroupId(name); err == nil {
			name = group.Name
		}
		names = append(names, plan.Text(name))
	}
	return Apply(c.Pos, "array", names...)
}

func (e *Env) wallClock() int64 {
	_, offset := e.Now.Zone()
	return (e.Now.UnixMilli() + 1000*int64(offset)) * 1000
}
