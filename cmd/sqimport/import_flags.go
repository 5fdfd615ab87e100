package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/importer"
	"github.com/sqimport/sqimport/schema"
)

// scope says which of the two import commands takes the flags.
type scope bool

const (
	oneTable  scope = false
	allTables scope = true
)

// maxReaders is far above what one server gains from.
const maxReaders = 256

// importFlags are the flags of import and import-all-tables. Those that need no translation go straight into o.
type importFlags struct {
	connect     connectFlags
	layout      layoutFlags
	hive        hiveFlags
	o           importer.Options
	incremental importer.Incremental

	scope                       scope
	readers                     int64
	replace, add, widen, direct bool
	summaryPath                 string
}

func (f *importFlags) declare(s scope) []cli.Flag {
	o := &f.o
	f.scope, f.readers = s, 4
	rows, destination := group("Rows"), group("Destination")
	reading := group("Reading").count(&f.readers, maxReaders, "num-mappers m", "read on `N` connections at once (default: 4)")
	incremental := group("Incremental")
	destination.path(&o.WarehouseDir, "warehouse-dir", "write each table to its own directory in `DIR`")
	if s == allTables {
		rows.list(&o.Exclude, "exclude-tables", "leave out these `TABLES`")
	} else {
		rows.text(&o.Table, "table", "import the table or view `NAME`").
			list(&o.Columns, "columns", "only these `COLUMNS`, in this order").
			text(&o.Where, "where", "only the rows that meet this `CONDITION`").
			text(&o.Query, "query e", "import the result of this `SELECT`, in which $CONDITIONS is true")
		destination.path(&o.TargetDir, "target-dir", "write to `DIR` (default: ./TABLE)").
			toggle(&f.add, "append", "add parts to an existing directory")
		reading.text(&o.SplitBy, "split-by", "divide the rows by ranges of `COLUMN` (default: the primary key)").
			count(&o.SplitRows, math.MaxInt64/2, "split-limit", "cut even a small table into splits of about `N` rows").
			text(&o.BoundaryQuery, "boundary-query", "leave out the rows whose split column is outside the two values of this `SELECT`")
		incremental.text(&f.incremental.Mode, "incremental", "read only new rows; `MODE` is append or lastmodified").
			text(&f.incremental.Column, "check-column", "the `COLUMN` that grows, or that holds the time of the last change").
			optional(&f.incremental.LastValue, "last-value", "begin after `VALUE` (default: where the directory's last run ended)").
			list(&f.incremental.MergeKey, "merge-key", "let new rows replace the old ones with the same `COLUMNS`").
			count(&f.incremental.Overlap, 1e15, "overlap", "where a row may commit late, look `N` seconds or values back (default: 3600 or 100000)")
	}
	destination.toggle(&f.replace, "delete-target-dir", "replace an existing directory, once the new rows are safe")
	reading.parsed("rate-limit", "read at most `SIZE` a second from the server, such as 20MB", func(value string) error {
		bytes, err := humanize.ParseBytes(strings.TrimSuffix(value, "/s"))
		if o.BytesPerSecond = int64(bytes); err != nil || o.BytesPerSecond <= 0 {
			return fmt.Errorf("%q is not a size, such as 20MB", value)
		}
		return nil
	}).
		toggle(&o.Relaxed, "relaxed-isolation", "read in parallel without a snapshot, so that splits may show different moments")
	run := group("Run").
		toggle(&o.DryRun, "dry-run", "print the plan and the DDL, and write nothing").
		toggle(&o.Validate, "validate", "read the files back and compare them with the snapshot before publishing").
		toggle(&o.Resume, "resume", "keep the splits that a failed run of the same command finished").
		path(&f.summaryPath, "summary-json", "write the outcome to `FILE` as JSON; - is standard output")
	sqoop := ignored("fetch-size direct-split-size inline-lob-limit hive-home hcatalog-home", "autoreset-to-one-mapper").toggle(&f.direct, "direct", "")
	return flagsOf(f.connect.declare(), rows, destination, reading, f.layout.declareFormat(), run, incremental, f.declareTypes(),
		f.layout.declareText(), f.hive.declare(), f.hive.declareCluster(), sqoop, f.connect.declareHadoop(), ignoredCodegenFlags(), ignoredInputFlags())
}

// mapping matches one COLUMN=TYPE of a list. A type's own commas are in brackets, or spelled %2C.
var mapping = regexp.MustCompile(`^\s*([^=,]+?)\s*=\s*((?:[^,(]|\([^)]*\))+?)\s*(?:,|$)`)

func eachMapping(list string, set func(column, typeName string) error) error {
	for strings.TrimSpace(list) != "" {
		m := mapping.FindStringSubmatch(list)
		if m == nil {
			return fmt.Errorf("%q is not a list of COLUMN=TYPE", list)
		}
		if decoded, err := url.PathUnescape(m[2]); err == nil {
			m[2] = decoded
		}
		if err := set(strings.ToLower(m[1]), m[2]); err != nil {
			return err
		}
		list = list[len(m[0]):]
	}
	return nil
}

func (f *importFlags) declareTypes() *flagGroup {
	f.o.JavaTypes, f.o.HiveTypes = map[string]string{}, map[string]schema.Type{}
	return group("Types").
		toggle(&f.widen, "allow-widening", "let a value widen the type of a column that is already published").
		parsed("map-column-java", "read columns as String, Integer, Long, Float, Double or Boolean: `COLUMN=TYPE,...`", func(list string) error {
			return eachMapping(list, func(column, typeName string) error {
				f.o.JavaTypes[column] = typeName
				return nil
			})
		}).
		parsed("map-column-hive", "give columns these Hive types: `COLUMN=TYPE,...`", func(list string) error {
			return eachMapping(list, func(column, typeName string) error {
				table, err := parseTable("(c " + typeName + ")")
				if err != nil {
					return fmt.Errorf("%q is not a Hive type", typeName)
				}
				f.o.HiveTypes[column] = table.Columns[0].Type
				return nil
			})
		})
}

// options checks that the flags go together, and returns what they ask for.
func (f *importFlags) options(c *console) (o importer.Options, err error) {
	o = f.o
	o.FS, o.Readers = c.fs, int(f.readers)
	if o.Layout, err = f.layout.layout(f.hive.wanted(), c.asSqoop, f.connect.properties); err != nil {
		return o, err
	}
	switch {
	case f.widen:
		o.Widening = importer.WidenAlways
	case c.asSqoop:
		o.Widening = importer.WidenNever
	}
	if err := cmp.Or(f.checkSource(), f.setIncremental(&o), f.setDestination(c, &o)); err != nil {
		return o, err
	}
	for _, warning := range f.layout.warnings {
		c.say("%s", warning)
	}
	if f.direct {
		c.say("--direct changes nothing: the files have the usual format, not mysqldump's.")
	}
	if h := f.hive; !h.wanted() && (h.Table != "" || h.Database != "" || h.overwrite || h.MustCreate || h.key != nil) {
		c.say("Ignoring the --hive-... flags that name a table, as --hive-import is not given.")
	}
	return o, nil
}

func (f *importFlags) checkSource() error {
	switch o := f.o; {
	case f.scope == allTables && (f.hive.Table != "" || f.hive.hcatalogTable != "" || f.hive.ExternalDir != ""):
		return errors.New("--hive-table, --hcatalog-table and --external-table-dir name one table; use import for it")
	case f.scope == allTables:
	case o.Table == "" && strings.TrimSpace(o.Query) == "":
		return errors.New("give --table or --query, or use import-all-tables")
	case o.Table != "" && o.Query != "":
		return errors.New("give only one of --table and --query")
	case o.Query != "" && f.hive.wanted() && f.hive.Table == "" && f.hive.hcatalogTable == "":
		return errors.New("--query with --hive-import needs --hive-table")
	case o.Query != "" && !f.hive.wanted() && o.TargetDir == "":
		return errors.New("--query needs --target-dir")
	}
	return nil
}

func (f *importFlags) setIncremental(o *importer.Options) error {
	inc := f.incremental
	inc.Mode = strings.ToLower(inc.Mode)
	switch {
	case inc.Mode == "" && (inc.Column != "" || inc.LastValue != nil || inc.MergeKey != nil):
		return errors.New("--check-column, --last-value and --merge-key need --incremental append or --incremental lastmodified")
	case inc.Mode == "":
		return nil
	case inc.Mode != importer.ModeAppend && inc.Mode != importer.ModeLastModified:
		return fmt.Errorf("--incremental is append or lastmodified, not %q", inc.Mode)
	case inc.Column == "":
		return errors.New("--incremental needs --check-column")
	case f.replace && !f.hive.wanted():
		return errors.New("--delete-target-dir would lose the rows that --incremental does not read again; give only one of them")
	}
	if inc.LastValue != nil && strings.TrimSpace(*inc.LastValue) == "" {
		inc.LastValue = nil // an unset shell variable must not import every row again
	}
	o.Incremental = &inc
	return nil
}

func (f *importFlags) setDestination(c *console, o *importer.Options) (err error) {
	inc, hive := f.incremental, f.hive.wanted()
	switch {
	case f.add && f.replace:
		return errors.New("give only one of --append and --delete-target-dir")
	case hive && f.hive.overwrite && (f.add || inc.MergeKey != nil):
		return errors.New("--hive-overwrite drops the rows that --append and --merge-key keep; give only one of them")
	case hive && f.hive.overwrite, !hive && f.replace:
		o.Existing = importer.Replace
	case inc.MergeKey != nil:
		o.Existing = importer.Merge
	case hive && strings.EqualFold(inc.Mode, importer.ModeLastModified) && !f.add:
		return errors.New("--incremental lastmodified into Hive needs --merge-key, or --append to keep each version of a row")
	case f.add || hive || strings.EqualFold(inc.Mode, importer.ModeAppend):
		o.Existing = importer.Append
	}
	if !hive {
		if o.TargetDir != "" && o.WarehouseDir != "" {
			return errors.New("give only one of --target-dir and --warehouse-dir")
		}
		if o.TargetDir == "" && o.WarehouseDir == "" {
			if o.HomeDir, err = c.fs.Qualify("."); f.scope == allTables {
				o.WarehouseDir = o.HomeDir
			}
		}
		return err
	}
	// To Sqoop, --target-dir is then only a staging place, and we have our own.
	o.TargetDir = ""
	o.Layout = f.hive.layout(o.Layout, f.layout.codec)
	return f.hive.target(c, o)
}
