package hql

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

func (x *statement) describeTable(s *syntax.Describe) {
	e := x.lookup(s.Name)
	columns := x.columnsOf(s.Name.Pos, e)
	keys := columns[len(e.Table.Columns):]
	p := catalog.Partition{Dir: e.DataDir}
	if s.Partition != nil {
		x.partitionValues(s.Pos, e.Table, s.Partition)
		if p = x.existing(e, s.Partition)[0]; p.Own != nil && !catalog.HasAvroSchema(e.Table) {
			columns = slices.Concat(p.Own.Columns, keys)
		}
	}
	x.heading("col_name", "data_type", "comment")
	switch {
	case s.Path != nil:
		x.printColumns(columnsAt(s, columns))
		return
	case s.Formatted:
		x.printPadded("# col_name", "data_type", "comment")
		columns = columns[:len(columns)-len(keys)]
	}
	if x.printColumns(columns); len(keys) > 0 && (s.Formatted || x.enabled("hive.display.partition.cols.separately")) {
		x.printSection("# Partition Information")
		x.printPadded("# col_name", "data_type", "comment")
		x.printColumns(keys)
	}
	if s.Extended {
		x.printDetails(s, e, p)
	}
}

func (x *statement) printSection(title string) {
	x.printRow("", " ", " ")
	x.printRow(title, " ", " ")
}

func tableType(e *catalog.Entry) string {
	if e.View != nil {
		return "VIRTUAL_VIEW"
	} else if e.Table.External {
		return "EXTERNAL_TABLE"
	}
	return "MANAGED_TABLE"
}

// printDetails uses Hive's labels, for scripts that search for them.
func (x *statement) printDetails(s *syntax.Describe, e *catalog.Entry, p catalog.Partition) {
	t, form := e.Table, cmp.Or(p.Own, e.Table)
	var details [][2]string
	add := func(label, value string) {
		if value != "" {
			details = append(details, [2]string{label, value})
		}
	}
	title := "Detailed Table Information"
	if p.Name != "" {
		title = "Detailed Partition Information"
		add("Partition Value", "["+strings.Join(p.Values, ", ")+"]")
	}
	add("Database", cmp.Or(t.Database, catalog.DefaultDatabase))
	add("Table", t.Name)
	add("Table Type", tableType(e))
	if add("Comment", t.Comment); e.View != nil {
		add("Original Query", strings.Join(strings.Fields(e.View.Query), " "))
	} else {
		add("Location", storage.URL(p.Dir))
		add("Storage Handler", t.Handler)
		add("SerDe Library", catalog.SerDeOf(form))
	}
	if t.Buckets != nil {
		add("Num Buckets", strconv.Itoa(t.Buckets.Count))
		add("Bucket Columns", "["+strings.Join(t.Buckets.Columns, ", ")+"]")
	}
	if !s.Formatted {
		var items []string
		for _, d := range details {
			items = append(items, strings.ToLower(d[0])+":"+d[1])
		}
		x.printRow("", " ", " ")
		x.printRow(title, controlEscaper.Replace(strings.Join(items, ", ")), "")
		return
	}
	x.printSection("# " + title)
	for _, d := range details {
		x.printPadded(d[0]+":", controlEscaper.Replace(d[1]), "")
	}
	x.printParameters("Table Parameters:", t.Properties)
	x.printParameters("Storage Desc Params:", catalog.SerDePropertiesOf(form))
}

func (x *statement) printParameters(title string, parameters map[string]string) {
	if len(parameters) > 0 {
		x.printRow(title, " ", " ")
	}
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		quoted := strconv.Quote(parameters[key])
		x.printPadded("", key, strings.ReplaceAll(quoted[1:len(quoted)-1], `\x`, `\u00`))
	}
}

// columnsAt returns the column that a path leads to, or its members if it is a struct.
func columnsAt(s *syntax.Describe, columns []schema.Column) []schema.Column {
	for _, name := range s.Path {
		if len(columns) == 1 && strings.HasPrefix(name, "$") && columns[0].Type.Kind.IsNested() {
			t := columns[0].Type
			if i := slices.Index(map[schema.Kind][]string{schema.Array: {"$elem$"}, schema.Map: {"$key$", "$value$"}}[t.Kind], name); i >= 0 {
				columns = []schema.Column{{Name: name, Type: t.Fields[i].Type}}
			}
		}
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

// printColumns gives each further line of a comment a row of its own.
func (x *statement) printColumns(columns []schema.Column) {
	for _, c := range columns {
		name, typ := c.Name, c.Type.String()
		for line := range strings.SplitSeq(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(c.Comment), "\n") {
			x.printPadded(name, typ, line)
			name, typ = "", ""
		}
	}
}

func (x *statement) printPadded(cells ...string) {
	for i, cell := range cells {
		cells[i] = fmt.Sprintf("%-20s", cell)
	}
	x.printRow(cells...)
}
