package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// Entry is a table or a view.
type Entry struct {
	// Table has its names in lower case. A view's columns have no types.
	Table *schema.Table
	// Dir holds the TableFile. DataDir is the same unless the table has a LOCATION.
	Dir, DataDir string
	View         *View // nil for a table
	// Declared lists the partitions that the TableFile names. See Catalog.Partitions.
	Declared []Partition
	// Unreadable says why the table's Avro schema cannot be had. The table then has the columns that it last had.
	Unreadable error
}

// View is a stored query.
type View struct {
	Query string
	// Database is the one that was current when the view was made, in which its names resolve.
	Database string
}

// SetName names the entry.
func (e *Entry) SetName(database, name string) {
	if database = strings.ToLower(database); database == DefaultDatabase {
		database = ""
	}
	e.Table.Database, e.Table.Name = database, strings.ToLower(name)
}

// String returns database.name.
func (e *Entry) String() string {
	return cmp.Or(e.Table.Database, DefaultDatabase) + "." + e.Table.Name
}

func (c *Catalog) readScript(path string) ([]syntax.Statement, error) {
	text, err := storage.ReadFile(c.fsys, path)
	if err != nil {
		return nil, err
	}
	var statements []syntax.Statement
	for _, chunk := range syntax.Split(string(text)) {
		s, err := c.parse(chunk.Text)
		if err != nil {
			return nil, fmt.Errorf("%s:%d is damaged: %s", path, chunk.Line, err.Error())
		}
		statements = append(statements, s)
	}
	return statements, nil
}

// parse remembers the statements that add partitions. A table may have thousands, which a script reads again with each statement.
func (c *Catalog) parse(text string) (syntax.Statement, error) {
	if s := c.additions[text]; s != nil {
		return s, nil
	}
	text = strings.Clone(text) // not to keep the whole file
	s, err := syntax.Parse(text)
	if alter, ok := s.(*syntax.Alter); ok {
		c.additions[text] = alter
	}
	return s, err
}

// ReadEntry reads the TableFile in dir.
func (c *Catalog) ReadEntry(dir string) (*Entry, error) {
	path := storage.Join(dir, TableFile)
	statements, err := c.readScript(path)
	if err != nil {
		return nil, err
	}
	e := &Entry{Dir: dir, DataDir: dir}
	if err := c.replay(e, statements); err != nil {
		return nil, fmt.Errorf("%s is damaged: %s", path, err.Error())
	}
	e.Unreadable = c.ApplyAvroSchema(e.Table)
	if e.Table.Location != "" {
		e.DataDir = c.Path(e.Table.Location)
	}
	return e, nil
}

func (c *Catalog) replay(e *Entry, statements []syntax.Statement) (err error) {
	database := DefaultDatabase
	var own *schema.Table
	for _, statement := range statements {
		switch s := statement.(type) {
		case *syntax.Use:
			database = s.Database
		case *syntax.CreateTable:
			if own, err = Define(s); e.Table == nil {
				e.Table, own = own, nil
			}
		case *syntax.CreateView:
			e.Table, e.View = DefineView(s), &View{Query: s.Text, Database: database}
		case *syntax.Alter:
			err = e.replayAlter(s, own)
		default:
			err = errors.New("it holds a statement that declares nothing")
		}
		if err != nil {
			return err
		}
	}
	if e.Table == nil {
		return errors.New("it has no CREATE TABLE or CREATE VIEW")
	}
	return nil
}

func (e *Entry) replayAlter(s *syntax.Alter, own *schema.Table) error {
	add, ok := s.Change.(syntax.AddPartitions)
	if !ok || e.Table == nil {
		return errors.New("only ADD PARTITION may follow its CREATE statement")
	}
	for i, spec := range add.Partitions {
		values, err := FullSpec(e.Table, spec)
		if err != nil {
			return err
		}
		e.Declared = append(e.Declared, Partition{Values: values, Location: add.Locations[i], Own: own})
	}
	return nil
}

// Script returns the text of the entry's TableFile. A second CREATE TABLE in it gives the columns and format of the partitions that follow.
func (e *Entry) Script() string {
	t := e.Table
	var b strings.Builder
	kind := "TABLE"
	if e.View == nil {
		b.WriteString(t.DDL(false))
	} else {
		kind = "VIEW"
		b.WriteString("USE " + schema.QuoteName(e.View.Database) + ";\n" + e.ViewDDL())
	}
	usual, forms, groups := Form(t).DDL(false), map[*schema.Table]string{}, map[string][]Partition{}
	for _, p := range e.Declared {
		form, known := forms[p.Own]
		if !known && p.Own != nil {
			if form = p.Own.DDL(false); form == usual {
				form = ""
			}
			forms[p.Own] = form
		}
		groups[form] = append(groups[form], p)
	}
	for _, form := range slices.Sorted(maps.Keys(groups)) {
		b.WriteString(form)
		for _, p := range groups[form] {
			pairs := make([]string, len(p.Values))
			for i, v := range p.Values {
				pairs[i] = schema.QuoteName(t.PartitionKeys[i].Name) + "=" + schema.QuoteString(v)
			}
			fmt.Fprintf(&b, "ALTER %s %s ADD PARTITION (%s)%s;\n", kind, t.QualifiedName(), strings.Join(pairs, ", "), clause("LOCATION", p.Location))
		}
	}
	return b.String()
}

// ViewDDL returns the statement that declares a view.
func (e *Entry) ViewDDL() string {
	names := func(columns []schema.Column) string {
		items := make([]string, len(columns))
		for i, c := range columns {
			items[i] = schema.QuoteName(c.Name) + clause("COMMENT", c.Comment)
		}
		return " (" + strings.Join(items, ", ") + ")"
	}
	t := e.Table
	s := "CREATE VIEW " + t.QualifiedName() + names(t.AllColumns()) + clause("COMMENT", t.Comment)
	if len(t.PartitionKeys) > 0 {
		s += " PARTITIONED ON" + names(t.PartitionKeys)
	}
	if len(t.Properties) > 0 {
		s += " TBLPROPERTIES " + schema.PropertyList(t.Properties)
	}
	return s + " AS\n" + e.View.Query + ";\n"
}
