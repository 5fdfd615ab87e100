package hql

import (
	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// drop passes over what does not exist, but for a database, as Hive does by default.
func (x *statement) drop(s *syntax.Drop) {
	switch s.What {
	case "function":
		delete(x.functions, s.Name.Name)
	case "macro":
		delete(x.macros, s.Name.Name)
	case "database":
		x.dropDatabase(s)
	default:
		e := x.find(x.store.Lookup, s.Name)
		switch {
		case e == nil && !s.IfExists && !x.enabled("hive.exec.drop.ignorenonexistent"):
			x.lookup(s.Name)
		case e == nil:
		case (e.View != nil) == (s.What == "view"):
			check(x.edit(s.Name).Drop())
		case !s.IfExists:
			syntax.Fail(s.Name.Pos, "%s is not a %s", e, s.What)
		}
	}
}

func (x *statement) dropDatabase(s *syntax.Drop) {
	name := s.Name.Name
	dir, exists, err := x.store.Catalog.DatabaseDir(name)
	if check(err); !exists && s.IfExists {
		return
	}
	if x.existingDatabase(s.Name.Pos, name) == catalog.DefaultDatabase {
		syntax.Fail(s.Name.Pos, "the default database cannot be dropped")
	}
	tables := must(x.store.Tables(name))
	if len(tables) > 0 && !s.Cascade {
		syntax.Fail(s.Name.Pos, "database %s still holds %s; add CASCADE to drop its tables too", name, tables[0])
	}
	for _, table := range tables {
		check(x.edit(syntax.TableName{Pos: s.Name.Pos, Database: name, Name: table}).Drop())
	}
	// The directory can go only once the tables in it have, and the files of external ones must stay.
	x.afterwards = append(x.afterwards, func() error {
		if len(must(warehouse.DataFiles(x.store.FS, dir))) > 0 {
			x.note("%s still holds the files of external tables, so database %s remains, empty", dir, name)
			return nil
		}
		check(x.change().Remove(dir))
		return x.change().Commit()
	})
}

func (x *statement) truncate(s *syntax.Truncate) {
	d := x.editTable(s.Table)
	if !d.OwnsData() && !s.Force {
		syntax.Fail(s.Table.Pos, "%s is external, so its files are not Hive's to delete", d)
	}
	for _, p := range x.matching(d.Entry, s.Partition) {
		must(d.Open(p.Values, true))
	}
}
