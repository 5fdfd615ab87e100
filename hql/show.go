package hql

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

var showColumns = map[string]string{
	"databases": "database_name", "tables": "tab_name", "views": "tab_name", "table extended": "tab_name", "functions": "tab_name", "columns": "field",
	"partitions": "partition", "create table": "createtab_stmt", "create database": "createdb_stmt",
}

func (x *statement) show(s *syntax.Show) {
	var names []string
	if column, ok := showColumns[s.What]; ok {
		x.heading(column)
	}
	switch s.What {
	case "databases":
		names = must(x.store.Catalog.Databases())
	case "conf":
		value, ok := defaults[s.Pattern]
		if only, isFixed := fixed[s.Pattern]; isFixed {
			value = only
		} else if !ok {
			syntax.Fail(s.Pos, "%s has no default here, and no effect", s.Pattern)
		}
		x.printRow(value)
	case "create database":
		x.printRow(strings.TrimSuffix(catalog.DatabaseScript(must(x.store.Catalog.Database(s.Of.Database))), ";\n"))
	case "tables", "views", "table extended":
		if s.What == "views" {
			s.Type = "VIRTUAL_VIEW"
		} else if !slices.Contains([]string{"", "MANAGED_TABLE", "EXTERNAL_TABLE", "VIRTUAL_VIEW", "MATERIALIZED_VIEW"}, s.Type) {
			syntax.Fail(s.Pos, "table_type is MANAGED_TABLE, EXTERNAL_TABLE or VIRTUAL_VIEW, not %s", s.Type)
		}
		database := x.existingDatabase(s.Pos, s.Of.Database)
		names = slices.DeleteFunc(must(x.store.Tables(database)), func(name string) bool {
			return s.Type != "" && tableType(must(x.store.Lookup(database, name))) != s.Type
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
		switch {
		case s.Pattern != "" && !matcher.MatchString(name):
		case s.What == "table extended":
			x.showExtended(s, name)
		default:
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
		d := must(x.store.Catalog.Database(name))
		var parameters []string
		for _, key := range slices.Sorted(maps.Keys(d.Properties)) {
			parameters = append(parameters, key+"="+d.Properties[key])
		}
		row := []string{name, controlEscaper.Replace(d.Comment), must(x.store.Catalog.RequireDatabase(name))}
		if d.Location != "" {
			row[2] = x.store.Catalog.Path(d.Location)
		}
		if s.Extended && parameters != nil {
			row = append(row, "{"+strings.Join(parameters, ", ")+"}")
		}
		x.heading([]string{"db_name", "comment", "location", "parameters"}[:len(row)]...)
		x.printRow(row...)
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

// showExtended lists tables as labelled lines, as SHOW TABLE EXTENDED does.
func (x *statement) showExtended(s *syntax.Show, name string) {
	e := x.lookup(syntax.TableName{Pos: s.Pos, Database: s.Of.Database, Name: name})
	location := e.DataDir
	if s.Partition != nil {
		location = x.existing(e, s.Partition)[0].Dir
	}
	members := func(columns []schema.Column) string {
		items := make([]string, len(columns))
		for i, c := range columns {
			items[i] = c.Type.String() + " " + c.Name
		}
		return "{ " + strings.Join(items, ", ") + "}"
	}
	columns, stored := x.columnsOf(s.Pos, e), len(e.Table.Columns)
	x.printRow("tableName:" + name)
	x.printRow("location:" + storage.URL(location))
	x.printRow("columns:struct columns " + members(columns[:stored]))
	if x.printRow(fmt.Sprint("partitioned:", stored < len(columns))); stored < len(columns) {
		x.printRow("partitionColumns:struct partition_columns " + members(columns[stored:]))
	}
	x.printRow("")
}
