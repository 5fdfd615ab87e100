// Package catalog finds databases, tables, views and partitions in a warehouse.
//
// There is no metastore. Each table or view is a directory with a _table.hql
// that declares it, under the warehouse's root or under a database's NAME.db.
// This package only reads; callers publish the text of Entry.Script.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/suggest"
	"github.com/sqimport/sqimport/schema"
)

// The files that declare a table and a database, and the database that always exists.
const (
	TableFile       = "_table.hql"
	DatabaseFile    = "_database.hql"
	DefaultDatabase = "default"

	databaseSuffix = ".db"
)

// ErrNotFound is wrapped by the error for a missing database or table.
var ErrNotFound = errors.New("does not exist")

// Catalog is a warehouse seen by names, which ignore case. An empty database name means the default one.
type Catalog struct {
	fsys      storage.FS
	root      string
	listed    listing
	additions map[string]*syntax.Alter // by their text
}

// Open returns the catalog of the warehouse at root, which need not exist yet. Give an absolute root, so that Location can compare paths.
func Open(fsys storage.FS, root string) *Catalog {
	return &Catalog{fsys: fsys, root: root, additions: map[string]*syntax.Alter{}}
}

// entryName returns a directory name that is not hidden, leaves no directory and looks like no database.
func entryName(name string) string {
	name = strings.ReplaceAll(Escape(name), ".", "%2E")
	if rest, ok := strings.CutPrefix(name, "_"); ok {
		return "%5F" + rest
	}
	return name
}

// directories lists the visible entries of dir that may be directories. A missing dir has none.
func (c *Catalog) directories(dir string) ([]string, error) {
	entries, err := c.fsys.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, e := range entries {
		if !e.Type().IsRegular() && !storage.Hidden(e.Name()) {
			names = append(names, e.Name())
		}
	}
	return names, err
}

// DatabaseDir returns the directory that a database has, or would have.
func (c *Catalog) DatabaseDir(database string) (dir string, exists bool, err error) {
	if database == "" || strings.EqualFold(database, DefaultDatabase) {
		return c.root, true, nil
	}
	return c.child(c.root, entryName(database)+databaseSuffix)
}

// RequireDatabase returns the directory of a database that must exist.
func (c *Catalog) RequireDatabase(database string) (string, error) {
	dir, exists, err := c.DatabaseDir(database)
	if err == nil && !exists {
		names, _ := c.Databases()
		err = fmt.Errorf("database %s %w%s", database, ErrNotFound, suggest.Hint(database, names))
	}
	return dir, err
}

// TableDir returns the directory that a table's entry has, or would have. The database need not exist.
func (c *Catalog) TableDir(database, name string) (string, error) {
	parent, _, err := c.DatabaseDir(database)
	if err != nil {
		return "", err
	}
	dir, _, err := c.child(parent, entryName(name))
	return dir, err
}

// Databases returns the names of the databases, in lower case and in order.
func (c *Catalog) Databases() ([]string, error) {
	dirs, err := c.directories(c.root)
	names := []string{DefaultDatabase}
	for _, dir := range dirs {
		if name, ok := strings.CutSuffix(strings.ToLower(dir), databaseSuffix); ok {
			names = append(names, Unescape(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Tables returns the names of a database's tables and views, in lower case and in order.
func (c *Catalog) Tables(database string) ([]string, error) {
	parent, err := c.RequireDatabase(database)
	if err != nil {
		return nil, err
	}
	dirs, err := c.directories(parent)
	var names []string
	for _, dir := range dirs {
		if _, err := c.fsys.Stat(storage.Join(parent, dir, TableFile)); err == nil {
			names = append(names, strings.ToLower(Unescape(dir)))
		}
	}
	slices.Sort(names)
	return names, err
}

// Lookup returns a table or view, or an error that wraps ErrNotFound.
func (c *Catalog) Lookup(database, name string) (*Entry, error) {
	if _, err := c.RequireDatabase(database); err != nil {
		return nil, err
	}
	dir, err := c.TableDir(database, name)
	if err != nil {
		return nil, err
	}
	e, err := c.ReadEntry(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &missingTable{c, database, name}
	}
	if err != nil {
		return nil, err
	}
	e.SetName(database, name)
	return e, nil
}

// missingTable looks for a similar name only if its message is wanted.
type missingTable struct {
	catalog        *Catalog
	database, name string
}

func (m *missingTable) Unwrap() error { return ErrNotFound }

func (m *missingTable) Error() string {
	names, _ := m.catalog.Tables(m.database)
	return fmt.Sprintf("table %s.%s %v%s", cmp.Or(m.database, DefaultDatabase), m.name, ErrNotFound, suggest.Hint(m.name, names))
}

// Location returns a path as _table.hql stores it: relative to the root if it lies inside
// the warehouse, so that a copy of the warehouse never touches the original.
func (c *Catalog) Location(path string) string {
	if storage.Contains(c.root, path) {
		return storage.Rel(c.root, path)
	}
	return path
}

// Path is the inverse of Location.
func (c *Catalog) Path(location string) string {
	return storage.Follow(c.root, location)
}

// Database returns the statement that declared a database. One that is only a directory gets a bare one.
func (c *Catalog) Database(name string) (*syntax.CreateDatabase, error) {
	dir, err := c.RequireDatabase(name)
	if err != nil {
		return nil, err
	}
	statements, err := c.readScript(storage.Join(dir, DatabaseFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, s := range statements {
		if d, ok := s.(*syntax.CreateDatabase); ok {
			return d, nil
		}
	}
	return &syntax.CreateDatabase{Name: name, Properties: map[string]string{}}, nil
}

// DefaultLocation returns the location of a table that declares none, which is empty unless its database has one.
func (c *Catalog) DefaultLocation(database, table string) (string, error) {
	if database == "" || strings.EqualFold(database, DefaultDatabase) {
		return "", nil
	}
	d, err := c.Database(database)
	if errors.Is(err, ErrNotFound) || err == nil && d.Location == "" { // the temporary tables have no databases of their own
		return "", nil
	} else if err != nil {
		return "", err
	}
	location := storage.Join(d.Location, entryName(strings.ToLower(table)))
	if dir, err := c.TableDir(database, table); err != nil || dir == c.Path(location) {
		return "", err
	}
	return location, nil
}

// DatabaseScript returns the text of a DatabaseFile.
func DatabaseScript(d *syntax.CreateDatabase) string {
	s := "CREATE DATABASE " + schema.QuoteName(d.Name) + clause("COMMENT", d.Comment) + clause("LOCATION", d.Location)
	if len(d.Properties) > 0 {
		s += " WITH DBPROPERTIES " + schema.PropertyList(d.Properties)
	}
	return s + ";\n"
}

func clause(keyword, text string) string {
	if text == "" {
		return ""
	}
	return " " + keyword + " " + schema.QuoteString(text)
}
