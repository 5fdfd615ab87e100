package udf

import (
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// From these lengths on, a list of constants is a hash table in Go. The engine is slow to plan
// a long list, but can use a short one to pass over parts of a file.
const (
	longList       = 500
	longStructList = 20
)

// in compares the operand with each item in the type that = would use.
func in(c *Call) plan.Expr {
	var lists [][]plan.Expr // each starts with the operand, in the type of its items
	for _, item := range c.Args[1:] {
		pair := Comparable(c.Pos, c.Name, c.Args[0], item)
		if i := slices.IndexFunc(lists, func(list []plan.Expr) bool { return list[0].Type().Equal(pair[0].Type()) }); i >= 0 {
			lists[i] = append(lists[i], pair[1])
		} else {
			lists = append(lists, pair)
		}
	}
	var tests []plan.Expr
	for _, list := range lists {
		tests = append(tests, c.then(c.Name, booleanType, list...).inList())
	}
	return Apply(c.Pos, "or", tests...)
}

// inList is in over one type. Structs compare member by member, so that a NULL member is unknown.
func (c *Call) inList() plan.Expr {
	t, items := c.typeOf(0), c.Args[1:]
	long := len(items) >= longList && !t.Kind.IsNested() || len(items) >= longStructList && t.Kind == schema.Struct
	if long && plan.AllConstant(items) {
		return c.vectors("", hashedList(items))
	}
	if t.Kind != schema.Struct {
		return c.sql("$1 IN (" + placeholders(2, len(c.Args), ", ") + ")")
	}
	var tests []plan.Expr
	for _, item := range items {
		var members []plan.Expr
		for _, m := range t.Fields {
			members = append(members, Apply(c.Pos, "=", Member(c.Pos, c.Args[0], m.Name), Member(c.Pos, item, m.Name)))
		}
		tests = append(tests, Apply(c.Pos, "and", members...))
	}
	return Apply(c.Pos, "or", tests...)
}

func hashedList(items []plan.Expr) plan.Kernel {
	all, known := batch.NewVector(items[0].Type()), map[string]bool{}
	var every, unknown []int // of the items
	for i, item := range items {
		all.AppendFrom(&item.(*plan.Const).Vector, 0)
		if every = append(every, i); holdsNull(&all, i) {
			unknown = append(unknown, i)
		} else {
			known[string(appendOrderKey(nil, &all, i))] = true
		}
	}
	return func(args []plan.Input, rows int, out *batch.Vector) error {
		var key []byte
		for row, v := 0, args[0].Vector; row < rows; row++ {
			doubtful := unknown
			if holdsNull(v, row) {
				doubtful = every
			}
			switch key = appendOrderKey(key[:0], v, row); {
			case known[string(key)]:
				out.AppendInt(1)
			case slices.ContainsFunc(doubtful, func(i int) bool { return mayEqual(v, row, &all, i) }):
				out.AppendNull()
			default:
				out.AppendInt(0)
			}
		}
		return nil
	}
}

// holdsNull reports whether an entry is NULL, or a struct with a NULL member.
func holdsNull(v *batch.Vector, i int) bool {
	for c := range v.Children {
		if v.Children[c].Nulls[i] {
			return true
		}
	}
	return v.Nulls[i]
}

// mayEqual reports whether two entries, of which one holds a NULL, agree wherever both are known.
func mayEqual(a *batch.Vector, i int, b *batch.Vector, j int) bool {
	if a.Nulls[i] || b.Nulls[j] {
		return true
	}
	for c := range a.Children {
		if x, y := &a.Children[c], &b.Children[c]; !x.Nulls[i] && !y.Nulls[j] && Compare(x, i, y, j) != 0 {
			return false
		}
	}
	return true
}
