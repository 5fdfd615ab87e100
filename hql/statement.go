package hql

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/sqimport/sqimport/hql/analyze"
	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/store"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/storage"
)

// statement is the running of one statement. What it writes is published when it has succeeded.
type statement struct {
	*Session
	ctx      context.Context
	result   *Result
	analyzer *analyze.Analyzer
	snapshot *store.Snapshot
	scans    map[*plan.Scan]*catalog.Entry
	pipes    map[*plan.Scan]func() // each gives its scan a source
	scratch  string
	pending  *store.Change
	// afterwards is work that must wait for the commit.
	afterwards []func() error
}

func (x *statement) execute(tree syntax.Statement) {
	switch s := tree.(type) {
	case *syntax.Query:
		x.print(x.analyzer.Query(s))
	case *syntax.Insert:
		x.insert(s)
	case *syntax.Load:
		x.load(s)
	case *syntax.Update:
		x.update(s)
	case *syntax.Merge:
		x.merge(s)
	case *syntax.Truncate:
		x.truncate(s)
	case *syntax.CreateTable:
		x.createTable(s)
	case *syntax.CreateView:
		x.createView(s)
	case *syntax.CreateDatabase:
		x.createDatabase(s)
	case *syntax.AlterDatabase:
		x.alterDatabase(s)
	case *syntax.CreateFunction:
		x.createFunction(s)
	case *syntax.CreateMacro:
		x.analyzer.CheckMacro(s)
		x.macros[s.Name] = s
	case *syntax.Alter:
		x.alter(s)
	case *syntax.Drop:
		x.drop(s)
	case *syntax.Use:
		x.database = x.existingDatabase(s.Pos, s.Database)
	case *syntax.Show:
		x.show(s)
	case *syntax.Describe:
		x.describeObject(s)
	case *syntax.Analyze: // there are no statistics to keep
		x.lookup(s.Table)
	case *syntax.Command:
		x.command(s)
	case *syntax.Explain:
		x.explain(s.Statement)
	}
}

// change returns the statement's writes.
func (x *statement) change() *store.Change {
	if x.pending == nil {
		x.pending = must(x.store.Change(x.ctx))
	}
	return x.pending
}

func (x *statement) commit() {
	for _, note := range x.snapshot.Notes() {
		x.note("%s", note)
	}
	if x.snapshot.Close(); x.pending != nil {
		check(x.pending.Commit())
		x.close()
	}
	for _, work := range x.afterwards {
		check(work())
	}
}

func (x *statement) close() {
	if x.scratch != "" {
		_ = os.RemoveAll(x.scratch) // or else the session's end removes it
	}
	if x.snapshot.Close(); x.pending != nil {
		x.pending.Close()
		x.pending = nil
	}
}

func (x *statement) databaseOf(name syntax.TableName) string {
	return cmp.Or(name.Database, x.database)
}

// existingDatabase returns a database's name, or the current one's for an empty name.
func (x *statement) existingDatabase(at syntax.Pos, name string) string {
	name = cmp.Or(name, x.database)
	_, err := x.store.Catalog.RequireDatabase(name)
	syntax.Check(at, err)
	return name
}

func (x *statement) lookup(name syntax.TableName) *catalog.Entry {
	e, err := x.store.Lookup(x.databaseOf(name), name.Name)
	syntax.Check(name.Pos, err)
	return e
}

// find is lookup, but returns nil for a name that is not in use.
func (x *statement) find(in func(database, name string) (*catalog.Entry, error), name syntax.TableName) *catalog.Entry {
	e, err := in(x.databaseOf(name), name.Name)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil
	}
	syntax.Check(name.Pos, err)
	return e
}

// edit locks a table or view for the rest of the statement.
func (x *statement) edit(name syntax.TableName) *store.Draft {
	e := x.lookup(name)
	d, err := x.change().Edit(e)
	syntax.Check(name.Pos, err)
	return d
}

// editTable is edit for a statement that changes rows.
func (x *statement) editTable(name syntax.TableName) *store.Draft {
	d := x.edit(name)
	if d.View != nil {
		syntax.Fail(name.Pos, "%s is a view, and holds no rows of its own", d)
	}
	return d
}

// path makes a path in a script absolute. A bare one is on the default file system, unless it is to be local.
func (x *statement) path(at syntax.Pos, path string, local bool) string {
	if path == "" {
		syntax.Fail(at, "the path is empty")
	}
	fsys := x.store.FS
	if local && !storage.IsRemote(path) {
		fsys = storage.Local{}
	}
	path, err := fsys.Qualify(path)
	syntax.Check(at, err)
	return path
}
