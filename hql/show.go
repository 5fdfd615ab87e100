package hql

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/schema"
)

func (x *statement) show(s *syntax.Show) {
	var names []string
	switch s.What {
	case "databases":
		names = must(x.store.Catalog.Databases())
	case "tables", "views":
		database := x.existingDatabase(s.Pos, s.Of.Database)
		names = slices.DeleteFunc(must(x.store.Tables(database)), func(name string) bool {
			return s.What == "views" && must(x.store.Lookup(database, name)).View == nil
		})
	case "functions":
		names = udf.Names()
	case "columns":
		for _, c := range x.lookup(s.Of).Table.AllColumns() {
			names = append(names, c.Name)
		}
		slices.Sort(names)
	case "partitions":
		e := x.lookup(s.Of)
		if len(e.Table.PartitionKeys) == 0 {
			syntax.Fail(s.Of.Pos, "%s is not partitioned", e)
		}
		for _, p := range x.matching(e, s.Partition) {
			names = append(names, p.Name)
		}
	case "tblproperties":
		x.showProperties(s)
	default:
		e := x.lookup(s.Of)
		ddl := e.Table.DDL(false)
		if e.View != nil {
			ddl = e.ViewDDL()
		}
		x.printRow(strings.TrimSuffix(ddl, ";\n"))
	}
	// In a pattern, * is any run of characters and | separates alternatives. Hive also lets a dot be any character.
	pattern := strings.NewReplacer(`\*`, ".*", "%", ".*", `\|`, "|", `\.`, ".").Replace(regexp.QuoteMeta(s.Pattern))
	matcher := must(regexp.Compile("(?is)^(" + pattern + ")$"))
	for _, name := range names {
		if s.Pattern == "" || matcher.MatchString(name) {
			x.printRow(name)
		}
	}
}

func (x *statement) showProperties(s *syntax.Show) {
	e := x.lookup(s.Of)
	if value, ok := e.Table.Properties[s.Pattern]; ok {
		x.printRow(value)
	} else if s.Pattern != "" {
		x.printRow(fmt.Sprintf("Table %s does not have property: %s", e, s.Pattern))
	} else {
		for _, key := range slices.Sorted(maps.Keys(e.Table.Properties)) {
			x.printRow(key, e.Table.Properties[key])
		}
	}
}

func (x *statement) describeObject(s *syntax.Describe) {
	switch s.What {
	case "database":
		name := x.existingDatabase(s.Name.Pos, s.Name.Name)
		x.printRow(name, must(x.store.Catalog.Database(name)).Comment, must(x.store.Catalog.RequireDatabase(name)))
	case "function":
		f := udf.Lookup(s.Name.Name)
		if f == nil {
			x.printRow("Function '" + s.Name.Name + "' does not exist.")
			return
		}
		for _, usage := range f.Usages(s.Name.Name) {
			x.printRow(usage)
		}
		x.printRow(f.Help)
	default:
		x.describeTable(s)
	}
}

func (x *statement) describeTable(s *syntax.Describe) {
	e := x.lookup(s.Name)
	x.existing(e, s.Partition)
	columns := x.columnsOf(s.Name.Pos, e)
	if s.Path != nil {
		x.printColumns(columnsAt(s, columns))
		return
	}
	x.printColumns(columns)
	if keys := columns[len(e.Table.Columns):]; len(keys) > 0 {
		x.printRow("", " ", " ")
		x.printRow("# Partition Information", " ", " ")
		x.printPadded("# col_name", "data_type", "comment")
		x.printColumns(keys)
	}
}

// columnsAt returns the column that a path leads to, or its members if it is a struct.
func columnsAt(s *syntax.Describe, columns []schema.Column) []schema.Column {
	for _, name := range s.Path {
		i := schema.IndexOf(columns, name)
		if i < 0 {
			syntax.Fail(s.Name.Pos, "%s has no column or member %s", s.Name, name)
		}
		if t := columns[i].Type; t.Kind == schema.Struct {
			columns = t.Fields
		} else {
			columns = columns[i : i+1]
		}
	}
	for i := range columns {
		columns[i].Comment = "from deserializer"
	}
	return columns
}

func (x *statement) printColumns(columns []schema.Column) {
	for _, c := range columns {
		x.printPadded(c.Name, c.Type.String(), c.Comment)
	}
}

func (x *statement) printPadded(cells ...string) {
	for i, cell := range cells {
		cells[i] = fmt.Sprintf("%-20s", cell)
	}
	x.printRow(cells...)
}
