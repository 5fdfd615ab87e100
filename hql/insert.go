package hql

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/store"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// insert writes each target in turn. All of them read the tables as they were before the statement.
func (x *statement) insert(s *syntax.Insert) {
	var overwritten []string
	for i := range s.Targets {
		target := &s.Targets[i]
		if target.Directory != "" {
			x.insertDirectory(target)
			continue
		}
		d := x.editTable(target.Table)
		rows, static := x.analyzer.Insert(target, d.Table)
		fixed := len(static) == len(d.Table.PartitionKeys)
		if mode, _ := x.setting("hive.exec.dynamic.partition.mode"); !fixed && !x.enabled("hive.exec.dynamic.partition") {
			syntax.Fail(target.Table.Pos, "dynamic partitions are off; set hive.exec.dynamic.partition=true")
		} else if !fixed && len(static) == 0 && strings.EqualFold(mode, "strict") {
			syntax.Fail(target.Table.Pos, "strict mode needs a value for the first partition key; set hive.exec.dynamic.partition.mode=nonstrict")
		}
		if !target.Overwrite && fixed && strings.EqualFold(d.Table.Properties["immutable"], "true") {
			for _, p := range x.matching(d.Entry, target.Partition) {
				if files, _ := d.Catalog.Files(p.Dir); len(files) > 0 {
					syntax.Fail(target.Table.Pos, "%s is immutable, and already has rows here; overwrite them instead", d)
				}
			}
		}
		if place := d.String() + "/" + catalog.PartitionName(d.Table.PartitionKeys, static); target.Overwrite && fixed {
			if slices.Contains(overwritten, place) {
				syntax.Fail(target.Table.Pos, "the statement overwrites the same part of %s twice", d)
			}
			overwritten = append(overwritten, place)
		}
		if target.IfNotExists && len(static) > 0 && len(x.matching(d.Entry, target.Partition)) > 0 {
			continue
		}
		sink := d.Sink(target.Overwrite)
		if fixed {
			check(sink.Touch(static))
		}
		x.write(rows, sink)
	}
}

func (x *statement) write(rows *plan.Query, sink *store.Sink) {
	defer sink.Abort()
	most, _ := x.setting("hive.exec.max.dynamic.partitions")
	n, err := strconv.Atoi(most)
	if err != nil {
		syntax.Fail(0, "hive.exec.max.dynamic.partitions must be a number, not %q", most)
	}
	sink.MaxPartitions = max(sink.MaxPartitions, n)
	if t := &sink.Table; t.Handler != "" {
		rows = inKeyOrder(rows)
	} else if t.Layout.Codec == "" {
		t.Layout.Codec = x.outputCodec(t.Layout.Format)
	}
	x.run(rows, sink.Write)
	check(sink.Close())
}

func (x *statement) insertDirectory(target *syntax.Target) {
	dir := x.path(target.Pos, target.Directory, target.Local)
	if storage.Contains(dir, must(os.Getwd())) {
		syntax.Fail(target.Pos, "%s holds the working directory, and overwriting would delete all that is in it", dir)
	}
	rows := x.analyzer.Query(target.Query)
	t, err := catalog.Define(&syntax.CreateTable{Storage: target.Storage})
	syntax.Check(target.Storage.Pos, err)
	for i, output := range rows.Outputs {
		if k := output.Type().Kind; k == schema.Void || k == schema.IntervalDayTime || k == schema.IntervalYearMonth {
			rows.Outputs[i] = udf.Cast(target.Pos, output, schema.Of(schema.String))
		}
	}
	rows.Names = udf.NumberedNames("_col", 0, len(rows.Outputs))
	t.Name, t.Columns = "directory", storableColumns(target.Pos, rows)
	sink := x.change().DirectorySink(dir, t)
	check(sink.Touch(nil))
	x.write(rows, sink)
}

// update rewrites the table with the changed rows, or without the deleted ones.
func (x *statement) update(s *syntax.Update) {
	d := x.editTransactional(s.Table)
	x.rewrite(d, x.analyzer.Update(s, d.Table))
}

func (x *statement) merge(s *syntax.Merge) {
	d := x.editTransactional(s.Target.TableName)
	x.rewrite(d, x.analyzer.Merge(s, d.Table))
}

func (x *statement) editTransactional(name syntax.TableName) *store.Draft {
	d := x.editTable(name)
	if p := d.Table.Properties; !strings.EqualFold(cmp.Or(p["transactional"], p["TRANSACTIONAL"]), "true") {
		syntax.Fail(name.Pos, "%s is not transactional; set its property 'transactional'='true' to change its rows", d)
	}
	return d
}

// rewrite replaces all the rows of a table.
func (x *statement) rewrite(d *store.Draft, rows *plan.Query) {
	sink, partitions := d.Sink(true), x.matching(d.Entry, nil)
	sink.MaxPartitions = len(partitions)
	for _, p := range partitions {
		check(sink.Touch(p.Values))
	}
	x.write(rows, sink)
}
