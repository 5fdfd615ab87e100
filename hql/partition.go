package hql

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/analyze"
	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/store"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// keyType returns the type in which a key's values compare. Those of a view are not stored with one.
func keyType(key schema.Column) schema.Type {
	if key.Type.Kind == schema.Void {
		return schema.Of(schema.String)
	}
	return key.Type
}

// partitionValues returns the values of a PARTITION clause that must name one partition.
func (x *statement) partitionValues(at syntax.Pos, t *schema.Table, spec syntax.PartitionSpec) []string {
	values, err := catalog.FullSpec(t, spec)
	syntax.Check(at, err)
	for i, key := range t.PartitionKeys {
		values[i] = analyze.NormalPartitionValue(syntax.PartitionValue{Pos: at, Value: values[i]}, keyType(key))
	}
	return values
}

var operatorOrders = map[string][]int{"=": {0}, "<>": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}

// matching returns the partitions that meet all of a PARTITION clause, which may leave keys out.
func (x *statement) matching(e *catalog.Entry, spec syntax.PartitionSpec) []catalog.Partition {
	return selectPartitions(e, must(x.store.CatalogOf(e).Partitions(e)), spec)
}

func selectPartitions(e *catalog.Entry, partitions []catalog.Partition, spec syntax.PartitionSpec) []catalog.Partition {
	for _, v := range spec {
		syntax.Check(v.Pos, catalog.CheckSpec(e.Table, syntax.PartitionSpec{v}))
		if v.Operator == "" {
			continue
		}
		i := schema.IndexOf(e.Table.PartitionKeys, v.Key)
		t := keyType(e.Table.PartitionKeys[i])
		wanted := analyze.PartitionValue(analyze.NormalPartitionValue(v, t), t)
		partitions = slices.DeleteFunc(partitions, func(p catalog.Partition) bool {
			value := analyze.PartitionValue(p.Values[i], t)
			ordered := v.Operator == "=" || !value.IsNull() && (!wanted.IsNull() || v.Operator == "<>")
			return !ordered || !slices.Contains(operatorOrders[v.Operator], udf.Compare(&value.Vector, 0, &wanted.Vector, 0))
		})
	}
	return partitions
}

// existing is matching for a clause that must match something.
func (x *statement) existing(e *catalog.Entry, spec syntax.PartitionSpec) []catalog.Partition {
	partitions := x.matching(e, spec)
	if len(partitions) == 0 && spec != nil {
		syntax.Fail(spec[0].Pos, "%s has no such partition", e)
	}
	return partitions
}

// alterPartitions makes a change to which partitions a table has, and reports whether it was one.
func (x *statement) alterPartitions(s *syntax.Alter, d *store.Draft) bool {
	switch c := s.Change.(type) {
	case syntax.AddPartitions:
		for i, spec := range c.Partitions {
			values, location := x.partitionValues(spec[0].Pos, d.Table, spec), c.Locations[i]
			if location != "" {
				location = d.Catalog.Location(x.partitionPath(s.Pos, d, location))
			}
			if !must(d.HasPartition(values)) {
				must(d.AddPartition(values, location))
			} else if !c.IfNotExists {
				syntax.Fail(spec[0].Pos, "%s already has this partition", d)
			}
		}
	case syntax.DropPartitions:
		all := x.matching(d.Entry, nil)
		for _, spec := range c.Partitions {
			dropped := selectPartitions(d.Entry, slices.Clone(all), spec)
			if len(dropped) == 0 && !c.IfExists && !x.enabled("hive.exec.drop.ignorenonexistent") {
				syntax.Fail(spec[0].Pos, "%s has no such partition", d)
			}
			for _, p := range dropped {
				check(d.DropPartition(p))
			}
		}
	case syntax.ExchangePartition:
		from := x.editTable(c.From)
		if !schema.StructOf(from.Table.AllColumns()...).Equal(schema.StructOf(d.Table.AllColumns()...)) || from.Table.Layout != d.Table.Layout {
			syntax.Fail(c.From.Pos, "%s and %s must have the same columns and format", from, d)
		}
		x.requireFree(d, c.Partition)
		for _, p := range x.existing(from.Entry, c.Partition) {
			check(from.MovePartition(p, d, p.Values))
		}
	case syntax.Rename:
		if c.Partition == nil {
			return false
		}
		x.partitionValues(s.Pos, d.Table, s.Partition)
		x.requireFree(d, c.Partition)
		check(d.MovePartition(x.existing(d.Entry, s.Partition)[0], d, x.partitionValues(s.Pos, d.Table, c.Partition)))
	case syntax.RepairPartitions:
		x.repair(d, c)
	default:
		return false
	}
	return true
}

func (x *statement) requireFree(d *store.Draft, spec syntax.PartitionSpec) {
	if len(x.matching(d.Entry, spec)) > 0 {
		syntax.Fail(spec[0].Pos, "%s already has this partition", d)
	}
}

// partitionPath resolves a partition's LOCATION, which is relative to its table's.
func (x *statement) partitionPath(at syntax.Pos, d *store.Draft, location string) string {
	if filepath.IsAbs(location) || strings.Contains(location, ":") {
		return x.path(at, location, false)
	}
	return storage.Join(d.DataDir, location)
}

func (x *statement) repair(d *store.Draft, c syntax.RepairPartitions) {
	if len(d.Table.PartitionKeys) == 0 {
		return
	}
	for _, p := range x.matching(d.Entry, nil) {
		if c.Drop && !must(storage.Exists(x.store.FS, p.Dir)) {
			d.Forget(p)
		}
	}
	for _, p := range must(d.Catalog.Discover(d.Entry)) {
		if c.Add && d.Table.Location != "" {
			location := ""
			if p.Dir != storage.Join(d.DataDir, p.Name) {
				location = d.Catalog.Location(p.Dir)
			}
			must(d.AddPartition(p.Values, location))
		}
	}
}
