package hql

import (
	"maps"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/store"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/schema"
)

func (x *statement) alter(s *syntax.Alter) {
	d := x.edit(s.Table)
	if s.View != (d.View != nil) {
		syntax.Fail(s.Table.Pos, "%s takes ALTER %s", d, map[bool]string{true: "TABLE", false: "VIEW"}[s.View])
	}
	if _, upkeep := s.Change.(syntax.Maintain); upkeep || x.alterPartitions(s, d) {
		return
	}
	if s.Partition != nil {
		syntax.Fail(s.Partition[0].Pos, "a partition cannot have columns, a format or a location of its own")
	}
	t := d.Table
	switch c := s.Change.(type) {
	case syntax.Rename:
		if e := x.find(d.Catalog.Lookup, c.To); e != nil {
			syntax.Fail(c.To.Pos, "%s already exists", e)
		}
		check(d.Rename(x.existingDatabase(c.To.Pos, c.To.Database), c.To.Name))
	case syntax.SetProperties:
		setProperties(s, t, c)
	default:
		if s.View {
			syntax.Fail(s.Pos, "a view can only be renamed, redefined, or given properties and partitions")
		}
		x.alterTable(s, d)
	}
	syntax.Check(s.Table.Pos, catalog.CheckColumns(t))
}

func setProperties(s *syntax.Alter, t *schema.Table, c syntax.SetProperties) {
	if !c.Unset {
		maps.Copy(t.Properties, c.Properties)
	}
	for key, value := range c.Properties {
		if _, ok := t.Properties[key]; !ok && !c.IfExists {
			syntax.Fail(s.Pos, "%s has no property %s", t.Name, key)
		}
		if key == "EXTERNAL" {
			t.External = strings.EqualFold(value, "true")
		}
		if c.Unset || key == "EXTERNAL" {
			delete(t.Properties, key)
		}
	}
	if !s.View && t.Handler == "" {
		check(catalog.SetStorage(t, syntax.Storage{}))
	}
}

func (x *statement) alterTable(s *syntax.Alter, d *store.Draft) {
	t := d.Table
	switch c := s.Change.(type) {
	case syntax.AddColumns:
		if x.requireUniform(s, d); c.Replace {
			t.Columns = nil
			t.Constraints = slices.DeleteFunc(t.Constraints, func(c schema.Constraint) bool { return c.Column != "" })
		}
		t.Columns = append(t.Columns, c.Columns...)
	case syntax.ChangeColumn:
		if !c.PartitionKey {
			x.requireUniform(s, d)
		}
		changeColumn(s, t, c)
	case syntax.SetStorage:
		x.requireUniform(s, d)
		syntax.Check(c.Pos, catalog.SetStorage(t, c.Storage))
	case syntax.SetLocation:
		for _, p := range x.matching(d.Entry, nil) {
			if d.Forget(p); p.Name != "" { // partitions stay where they are
				must(d.AddPartition(p.Values, d.Catalog.Location(p.Dir)))
			}
		}
		t.Location = d.Catalog.Location(x.path(s.Pos, c.Location, false))
	case syntax.SetBuckets:
		t.Buckets = c.Buckets
	case syntax.AddConstraint:
		t.Constraints = append(t.Constraints, c.Constraint)
	case syntax.DropConstraint:
		i := slices.IndexFunc(t.Constraints, func(k schema.Constraint) bool { return k.Name == c.Name })
		if i < 0 {
			syntax.Fail(s.Pos, "%s has no constraint %s", d, c.Name)
		}
		t.Constraints = slices.Delete(t.Constraints, i, i+1)
	}
}

// requireUniform refuses a change after which Hive would read old partitions differently from new ones.
func (x *statement) requireUniform(s *syntax.Alter, d *store.Draft) {
	if !s.Cascade && len(d.Table.PartitionKeys) > 0 && len(x.matching(d.Entry, nil)) > 0 {
		syntax.Fail(s.Pos, "the partitions of %s cannot keep columns or a format of their own; add CASCADE to change them too", d)
	}
}

func changeColumn(s *syntax.Alter, t *schema.Table, c syntax.ChangeColumn) {
	columns := &t.Columns
	if c.PartitionKey {
		columns = &t.PartitionKeys
	}
	indexOf := func(name string) int {
		i := schema.IndexOf(*columns, name)
		if i < 0 {
			syntax.Fail(s.Pos, "%s has no column %s", t.Name, name)
		}
		return i
	}
	at := indexOf(c.Old)
	if c.New.Comment == "" {
		c.New.Comment = (*columns)[at].Comment
	}
	if *columns = slices.Delete(*columns, at, at+1); c.First {
		at = 0
	} else if c.After != "" {
		at = indexOf(c.After) + 1
	}
	*columns = slices.Insert(*columns, at, c.New)
	for i := range t.Constraints {
		if t.Constraints[i].Column == c.Old {
			t.Constraints[i].Column = c.New.Name
		}
	}
	if t.Constraints = append(t.Constraints, c.Constraints...); t.Buckets != nil {
		if i := slices.Index(t.Buckets.Columns, c.Old); i >= 0 {
			t.Buckets.Columns[i] = c.New.Name
		}
	}
}
