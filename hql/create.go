package hql

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/store"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

func (x *statement) createTable(s *syntax.CreateTable) {
	x.existingDatabase(s.Name.Pos, s.Name.Database)
	home := x.store.Catalog
	if s.Temporary {
		home = must(x.store.Temporary())
	}
	if e := x.find(home.Lookup, s.Name); e != nil {
		if !s.IfNotExists {
			syntax.Fail(s.Name.Pos, "%s already exists", e)
		}
		return
	}
	t := x.defineTable(s)
	var rows *plan.Query
	if s.As != nil {
		if rows = x.analyzer.Query(s.As); t.Columns != nil || t.PartitionKeys != nil {
			syntax.Fail(s.Pos, "CREATE TABLE ... AS takes its columns from the query, and cannot have partitions")
		}
		t.Columns = storableColumns(s.As.Pos, rows)
	}
	if x.checkStorage(s.Storage.Pos, t); rows != nil && !schema.StructOf(t.Columns...).Equal(schema.StructOf(rows.Columns()...)) {
		syntax.Fail(s.Storage.Pos, "the query's columns are not those of the Avro schema; create the table first, and INSERT into it")
	}
	if len(t.Columns) == 0 {
		syntax.Fail(s.Name.Pos, "the table needs a list of columns, LIKE or AS SELECT")
	}
	syntax.Check(s.Name.Pos, catalog.CheckColumns(t))
	if s.Location != "" {
		t.Location = home.Location(x.path(s.Pos, s.Location, false))
	} else if !s.Temporary {
		t.Location = must(home.DefaultLocation(x.databaseOf(s.Name), s.Name.Name))
	}
	d := x.create(home, s.Name, &catalog.Entry{Table: t})
	if t.Handler != "" {
		x.note("%s is kept in the warehouse, keyed by %s; no HBase server is involved", d, t.Columns[0].Name)
	}
	if rows != nil {
		x.write(rows, d.Sink(true))
	}
}

func (x *statement) create(home *catalog.Catalog, name syntax.TableName, e *catalog.Entry) *store.Draft {
	e.SetName(x.databaseOf(name), name.Name)
	e.Dir = must(home.TableDir(x.databaseOf(name), name.Name))
	d, err := x.change().Create(e)
	syntax.Check(name.Pos, err)
	return d
}

func (x *statement) defineTable(s *syntax.CreateTable) *schema.Table {
	var model *catalog.Entry
	if s.Like != nil {
		if model = x.lookup(*s.Like); model.View == nil {
			t, inherited := model.Table, maps.Clone(model.Table.Properties)
			maps.DeleteFunc(inherited, func(key, _ string) bool { return !strings.HasPrefix(key, "avro.schema.") || s.Properties[key] != "" })
			t.External, t.Location, t.Comment, t.Properties, t.Constraints = s.External, "", "", s.Properties, nil
			maps.Copy(t.Properties, inherited)
			syntax.Check(s.Storage.Pos, catalog.SetStorage(t, s.Storage))
			return t
		}
		s.Columns = x.columnsOf(s.Like.Pos, model)
	}
	if st := &s.Storage; st.FileFormat == "" && st.SerDe == "" && st.Handler == "" {
		name, _ := x.setting("hive.default.fileformat")
		if managed, _ := x.setting("hive.default.fileformat.managed"); !s.External && !strings.EqualFold(managed, "none") {
			name = managed
		}
		st.FileFormat = strings.ToLower(name)
	}
	t, err := catalog.Define(s)
	syntax.Check(s.Name.Pos, err)
	return t
}

// columnsOf returns the columns of a table or view, with its partition keys.
func (x *statement) columnsOf(at syntax.Pos, e *catalog.Entry) []schema.Column {
	columns := e.Table.AllColumns()
	if e.View != nil {
		for i, output := range x.analyzer.View(at, e).Outputs {
			columns[i].Type = output.Type()
		}
	}
	return columns
}

// storableColumns returns a query's columns, which must have types that files can hold.
func storableColumns(at syntax.Pos, q *plan.Query) []schema.Column {
	var storable func(schema.Column) bool
	storable = func(c schema.Column) bool {
		k := c.Type.Kind
		return k != schema.Void && k != schema.IntervalDayTime && k != schema.IntervalYearMonth &&
			!slices.ContainsFunc(c.Type.Fields, func(f schema.Column) bool { return !storable(f) })
	}
	columns := q.Columns()
	for _, c := range columns {
		if !storable(c) {
			syntax.Fail(at, "column %s has the type %s, which a table cannot hold; cast it", c.Name, c.Type)
		}
	}
	return columns
}

func (x *statement) createView(s *syntax.CreateView) {
	database := x.existingDatabase(s.Name.Pos, s.Name.Database)
	old := x.find(x.store.Catalog.Lookup, s.Name)
	switch {
	case old == nil && s.MustExist:
		x.lookup(s.Name)
	case old != nil && s.IfNotExists:
		return
	case old != nil && (!s.Replace || old.View == nil):
		syntax.Fail(s.Name.Pos, "%s already exists", old)
	}
	x.analyzer.Expanding = []string{database + "." + s.Name.Name}
	names := x.analyzer.Query(s.Query).Names
	if s.Columns == nil {
		for i, name := range names {
			if name == fmt.Sprint("_c", i) && slices.Contains(names[:i], name) { // a made-up name gives way to an alias
				name += "_1"
			}
			s.Columns = append(s.Columns, schema.Column{Name: name})
		}
	} else if len(s.Columns) != len(names) {
		syntax.Fail(s.Name.Pos, "the view names %d columns, but its query gives %d", len(s.Columns), len(names))
	}
	t := catalog.DefineView(s)
	if len(t.Columns) == 0 || !slices.EqualFunc(t.PartitionKeys, s.PartitionKeys, func(c schema.Column, key string) bool { return c.Name == key }) {
		syntax.Fail(s.Name.Pos, "PARTITIONED ON must name the view's last columns, in order, and not all of them")
	}
	syntax.Check(s.Name.Pos, catalog.CheckColumns(t))
	view := &catalog.View{Query: s.Text, Database: x.database}
	if old == nil {
		x.create(x.store.Catalog, s.Name, &catalog.Entry{Table: t, View: view})
		return
	}
	d := must(x.change().Edit(old))
	if d.Declared != nil && !schema.StructOf(d.Table.PartitionKeys...).Equal(schema.StructOf(t.PartitionKeys...)) {
		syntax.Fail(s.Name.Pos, "%s has partitions, so its partition keys cannot change", d)
	}
	d.Table, d.View = t, view
	d.SetName(database, s.Name.Name)
}

func (x *statement) createDatabase(s *syntax.CreateDatabase) {
	dir, exists, err := x.store.Catalog.DatabaseDir(s.Name)
	switch check(err); {
	case exists && s.IfNotExists:
	case exists:
		syntax.Fail(s.Pos, "database %s already exists", s.Name)
	default:
		if s.Location != "" {
			s.Location = x.store.Catalog.Location(x.path(s.Pos, s.Location, false))
			if x.store.Catalog.Path(s.Location) == dir {
				s.Location = ""
			}
		}
		check(x.change().WriteFile(dir, catalog.DatabaseFile, []byte(catalog.DatabaseScript(s))))
	}
}

func (x *statement) alterDatabase(s *syntax.AlterDatabase) {
	d := must(x.store.Catalog.Database(s.Name))
	maps.Copy(d.Properties, s.Properties)
	path := storage.Join(must(x.store.Catalog.RequireDatabase(s.Name)), catalog.DatabaseFile)
	check(storage.WriteFile(x.store.FS, path+".new", []byte(catalog.DatabaseScript(d))))
	check(x.store.FS.Rename(path+".new", path))
}

// createFunction accepts a class whose work a built-in function does, going by the class's name.
func (x *statement) createFunction(s *syntax.CreateFunction) {
	name := strings.ToLower(s.Class[strings.LastIndexByte(s.Class, '.')+1:])
	if strings.HasPrefix(s.Class, "org.apache.hadoop.hive.ql.udf.") {
		for _, prefix := range []string{"generic", "udf", "udaf", "udtf"} {
			name = strings.TrimPrefix(name, prefix)
		}
	} else if !strings.HasPrefix(s.Class, "com.esri.hadoop.hive.") && !strings.HasPrefix(s.Class, "com.wwbrannon.bing.") {
		name = ""
	}
	if udf.Lookup(name) == nil {
		syntax.Fail(s.Pos, "the class %s is not built in, and Java classes cannot be loaded", s.Class)
	}
	x.functions[s.Name] = name
}
