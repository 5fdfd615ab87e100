package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

// openHiveTable points t at a table of the warehouse's catalog, which it makes if need be.
func (r *run) openHiveTable(ctx context.Context, t *table) error {
	d, h := t.dest, r.Hive
	if err := h.name(t); err != nil {
		return err
	}
	root, err := storage.Abs(r.WarehouseDir)
	if err != nil {
		return err
	}
	tables := catalog.Open(r.FS, root)
	// The entry is locked before it is read, so that nobody changes it meanwhile.
	entryDir := &destination{existing: Append}
	if entryDir.dir, err = tables.TableDir(d.database, t.name); err != nil {
		return err
	}
	if err := r.claim(ctx, entryDir); err != nil {
		return err
	}
	entry, err := tables.Lookup(d.database, t.name)
	if errors.Is(err, catalog.ErrNotFound) {
		entry, err = nil, nil
	}
	if err == nil {
		err = h.check(t, entry, entryDir.dir)
	}
	if err != nil {
		return err
	}
	if d.dir = cmp.Or(h.ExternalDir, entryDir.dir); entry != nil {
		d.dir = entry.DataDir
	}
	if d.dir, err = r.FS.Resolve(d.dir); err != nil {
		return err
	}
	d.partition = catalog.PartitionName(d.partitionKeys, d.partitionValues)
	if d.dir == entryDir.dir {
		d.stage, d.exists, d.old = entryDir.stage, entryDir.exists, entryDir.old
	} else if err := r.claimLocation(ctx, t, entry, entryDir, tables); err != nil {
		return err
	}
	if entry != nil {
		if err := r.joinTable(t, entry); err != nil {
			return err
		}
	} else if files, _ := warehouse.DataFiles(r.FS, entryDir.dir); len(files) > 0 && (entryDir.old == nil || entryDir.old.Owner != warehouse.OwnerImport) {
		return fmt.Errorf("%s holds files but no table; move them away, or name them with --external-table-dir", entryDir.dir)
	}
	if !d.exists {
		return nil
	}
	return r.joinFiles(ctx, t)
}

// joinFiles settles what becomes of the files in a Hive table's location.
func (r *run) joinFiles(ctx context.Context, t *table) error {
	if d := t.dest; d.existing == Replace {
		if err := r.checkReplaceable(d.dir); err != nil {
			return err
		}
	}
	return r.follow(ctx, t)
}

// name gives t its name and partition keys in the catalog.
func (h *Hive) name(t *table) error {
	d := t.dest
	d.partitionValues = slices.Clone(h.PartitionValues)
	t.name, d.database, d.lone = cmp.Or(h.Table, t.name), strings.ToLower(h.Database), false
	if d.database == catalog.DefaultDatabase {
		d.database = ""
	}
	for _, name := range []string{t.name, cmp.Or(d.database, catalog.DefaultDatabase)} {
		if !warehouse.ValidTableName(name) {
			return fmt.Errorf("the Hive name %q must be letters, digits and underscores, with no leading underscore", name)
		}
	}
	for _, key := range h.PartitionKeys {
		if !warehouse.ValidTableName(key) {
			return fmt.Errorf("the partition key %q must be letters, digits and underscores, with no leading underscore", key)
		}
		if t.columnOf(key) >= 0 {
			return fmt.Errorf("the partition key %s is also a column of %s; choose another name, or leave the column out with --columns", key, t.label())
		}
		d.partitionKeys = append(d.partitionKeys, schema.Column{Name: strings.ToLower(key), Type: schema.Of(schema.String)})
	}
	return nil
}

// check refuses an existing table that the run cannot load.
func (h *Hive) check(t *table, entry *catalog.Entry, dir string) error {
	if entry == nil {
		return nil
	}
	names := func(keys []schema.Column) string {
		list := make([]string, len(keys))
		for i, k := range keys {
			list[i] = k.Name
		}
		return cmp.Or(strings.Join(list, ", "), "nothing")
	}
	switch {
	case h.MustCreate:
		return fmt.Errorf("the table %s already exists in %s; without --create-hive-table it is loaded as it is", entry, storage.Dir(dir))
	case entry.View != nil:
		return fmt.Errorf("%s is a view; name a table with --hive-table", entry)
	case entry.Table.Handler != "":
		return fmt.Errorf("%s is a keyed table; import into another, and INSERT from that with run-hql", entry)
	case entry.Table.Layout.SkipHeader > 0 || entry.Table.Layout.SkipFooter > 0:
		return fmt.Errorf("%s skips lines at the ends of each file, which would hide imported rows; remove its skip.header.line.count and skip.footer.line.count", entry)
	case names(entry.Table.PartitionKeys) != names(t.dest.partitionKeys):
		return fmt.Errorf("%s is partitioned by %s, and this run by %s; set --hive-partition-key and --hive-partition-value to match",
			entry, names(entry.Table.PartitionKeys), names(t.dest.partitionKeys))
	}
	for i, key := range entry.Table.PartitionKeys {
		v := batch.NewVector(key.Type)
		if format.Parse(&v, []byte(h.PartitionValues[i]), true) != nil {
			return fmt.Errorf("the partition key %s of %s is %s, which cannot hold %q", key.Name, entry, key.Type.DDL(), h.PartitionValues[i])
		}
		if key.Type.Kind.IsInteger() || key.Type.Kind == schema.Date { // month=01 is the partition month=1
			t.dest.partitionValues[i] = string(format.Spell(nil, &v, 0))
		}
	}
	for _, p := range entry.Declared {
		if p.Location != "" && slices.Equal(p.Values, t.dest.partitionValues) {
			return fmt.Errorf("that partition of %s has its own LOCATION; import into %s with --target-dir", entry, p.Location)
		}
	}
	return nil
}

// claimLocation locks the data of a table that lies apart from its catalog entry, and prepares the entry.
func (r *run) claimLocation(ctx context.Context, t *table, entry *catalog.Entry, entryDir *destination, tables *catalog.Catalog) error {
	d := t.dest
	if strings.HasPrefix(entryDir.dir+"/", d.dir+"/") || strings.HasPrefix(d.dir, entryDir.dir+"/") {
		return fmt.Errorf("the table's location %s and its catalog entry %s lie within one another; choose another location", d.dir, entryDir.dir)
	}
	if d.entry = entry; entry == nil {
		d.entry = &catalog.Entry{Table: &schema.Table{Location: tables.Location(d.dir)}}
	}
	known := slices.ContainsFunc(d.entry.Declared, func(p catalog.Partition) bool { return slices.Equal(p.Values, d.partitionValues) })
	if d.partition != "" && !known {
		d.entry.Declared = append(d.entry.Declared, catalog.Partition{Values: d.partitionValues})
	}
	d.entryStage, d.lone = entryDir.stage, true
	return r.claim(ctx, d)
}

// joinTable makes t conform to an existing table, unless an import declared that and nothing has altered it since.
func (r *run) joinTable(t *table, entry *catalog.Entry) error {
	d := t.dest
	if d.old != nil && d.old.Owner == warehouse.OwnerImport && d.old.Table != nil && !d.old.Altered {
		ours := d.old.Table.DDL(false)
		if d.entry != nil {
			ours = d.pointer(d.old.Table, nil)
		}
		script, err := storage.ReadFile(r.FS, storage.Join(entry.Dir, warehouse.TableFile))
		if err != nil || strings.HasPrefix(string(script), ours) {
			t.name = d.old.Table.Name
			return err
		}
	}
	return r.conform(t, entry)
}

// conform gives t the columns and layout of a table that HiveQL declared.
func (r *run) conform(t *table, entry *catalog.Entry) error {
	t.dest.foreign = true
	r.keepLayout(t, entry.Table.Layout)
	if !r.Hive.ByName && len(t.columns) != len(entry.Table.Columns) {
		return fmt.Errorf("%s has %d columns and %s has %d; choose them with --columns, or alter the table", t.label(), len(t.columns), entry, len(entry.Table.Columns))
	}
	sources, unused := t.columns, slices.Clone(t.columns)
	// Position decides, as in LOAD DATA, unless the names are the same ones in another order.
	byName := r.Hive.ByName || !slices.ContainsFunc(sources, func(c column) bool { return schema.IndexOf(entry.Table.Columns, c.Name) < 0 })
	t.columns = nil
	for i, declared := range entry.Table.Columns {
		named := func(c column) bool { return strings.EqualFold(c.Name, declared.Name) }
		if byName {
			i = slices.IndexFunc(sources, named)
			unused = slices.DeleteFunc(unused, named)
		}
		c := column{Read: schema.Of(schema.String)}
		if i >= 0 {
			c = sources[i]
		}
		if c.Name = declared.Name; !c.castTo(declared.Type) && i >= 0 {
			return fmt.Errorf("%s: the %s column %s cannot go into %s.%s, which is %s", t.label(), describeSource(c.Source), c.Source.Name, entry, declared.Name, declared.Type.DDL())
		}
		t.columns = append(t.columns, c)
	}
	if byName && len(unused) > 0 {
		return fmt.Errorf("%s has no column %s; add it, or leave it out with --columns", entry, unused[0].Name)
	}
	return nil
}

// pointer returns the catalog entry that declares a table at d's location.
func (d *destination) pointer(declared *schema.Table, partitions []catalog.Partition) string {
	table := *declared
	table.Location = d.entry.Table.Location
	return (&catalog.Entry{Table: &table, Declared: partitions}).Script()
}
