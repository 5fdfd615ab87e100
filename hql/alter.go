package hql

import (
	"cmp"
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
		x.alterForms(s, d)
		return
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
		x.checkStorage(s.Pos, t)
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
	case syntax.AddColumns, syntax.ChangeColumn, syntax.SetStorage:
		before := catalog.Form(t)
		x.alterForm(s, t)
		if key, ok := c.(syntax.ChangeColumn); ok && key.PartitionKey || len(t.PartitionKeys) == 0 {
			return
		}
		// Partitions keep what they had, except for their columns under CASCADE.
		for _, p := range x.matching(d.Entry, nil) {
			if p.Own != nil && s.Cascade {
				p.Own.Columns = t.Columns
			} else if p.Own == nil && !s.Cascade {
				d.SetForm(p, before)
			}
		}
	case syntax.SetLocation:
		for _, p := range x.matching(d.Entry, nil) {
			if p.Name != "" { // partitions stay where they are
				d.SetLocation(p, d.Catalog.Location(p.Dir))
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

// alterForms changes the partitions that the statement names, and not their table.
func (x *statement) alterForms(s *syntax.Alter, d *store.Draft) {
	if c, ok := s.Change.(syntax.SetLocation); ok {
		x.partitionValues(s.Pos, d.Table, s.Partition)
		d.SetLocation(x.existing(d.Entry, s.Partition)[0], d.Catalog.Location(x.partitionPath(s.Pos, d, c.Location)))
		return
	}
	altered := map[*schema.Table]*schema.Table{}
	for _, p := range x.existing(d.Entry, s.Partition) {
		if altered[p.Own] == nil {
			own := catalog.Form(cmp.Or(p.Own, d.Table))
			x.alterForm(s, own)
			syntax.Check(s.Table.Pos, catalog.CheckColumns(own))
			altered[p.Own], own.Constraints = own, nil
		}
		d.SetForm(p, altered[p.Own])
	}
}

// alterForm changes the columns or the format of a table or partition.
func (x *statement) alterForm(s *syntax.Alter, t *schema.Table) {
	switch c := s.Change.(type) {
	case syntax.AddColumns:
		if c.Replace {
			t.Columns = nil
			t.Constraints = slices.DeleteFunc(t.Constraints, func(c schema.Constraint) bool { return c.Column != "" })
		}
		t.Columns = append(t.Columns, c.Columns...)
	case syntax.ChangeColumn:
		changeColumn(s, t, c)
	case syntax.SetStorage:
		syntax.Check(c.Pos, catalog.SetStorage(t, c.Storage))
	default:
		syntax.Fail(s.Partition[0].Pos, "a partition can only be given columns, a format, a location or another name")
	}
	x.checkStorage(s.Pos, t)
}

// checkStorage completes a declaration from its Avro schema, and refuses one whose files could not be read.
func (x *statement) checkStorage(at syntax.Pos, t *schema.Table) {
	syntax.Check(at, x.store.Catalog.ApplyAvroSchema(t))
	if t.SerDe != catalog.RegexSerDe || t.SerDeProperties["input.regex"] != "" {
		_, err := store.NewSerDe(t, nil)
		syntax.Check(at, err)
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
