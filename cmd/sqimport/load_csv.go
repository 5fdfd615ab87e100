package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/loader"
	"github.com/sqimport/sqimport/loader/delimited"
	"github.com/sqimport/sqimport/loader/literal"
)

// loadFlags are the flags that load-csv and export share.
type loadFlags struct {
	connect connectFlags
	o       loader.Options
	text    layoutFlags
}

func (f *loadFlags) declareTable() *flagGroup {
	return group("Table").
		text(&f.o.Table, "table", "load into `TABLE`").
		list(&f.o.Columns, "columns", "load only these `COLUMNS`, or name the column of each field in order").
		toggle(&f.o.DryRun, "dry-run", "check every row on the server, and then roll back")
}

// choice declares a flag that takes one of some words.
func choice[T comparable](g *flagGroup, to *T, name, usage string, choices map[string]T) *flagGroup {
	return g.parsed(name, usage, func(word string) error {
		var ok bool
		if *to, ok = choices[strings.ToLower(word)]; !ok {
			return fmt.Errorf("%q is not one of %q", word, slices.Sorted(maps.Keys(choices)))
		}
		return nil
	})
}

type csvFlags struct {
	loadFlags
	csv              loader.CSV
	header, noHeader bool
	maxRowMiB        int64
	rejects          string
}

func (f *csvFlags) declare() []cli.Flag {
	table := f.declareTable().
		toggle(&f.csv.Create, "create", "make the table, with types that hold every value").
		path(&f.rejects, "rejects", "load the good rows, and save the bad ones with their reasons in `FILE`")
	choice(table, &f.o.OnDuplicate, "on-duplicate", "`ACTION` for a row whose key exists: error (the default), update or ignore",
		map[string]loader.OnDuplicate{"error": loader.Refuse, "update": loader.Update, "ignore": loader.Ignore})

	t := &f.text
	files := group("Files").
		toggle(&f.header, "header", "the first line names the columns; if it has other names, fields go by position").
		toggle(&f.noHeader, "no-header", "the first line is a row").
		count(&f.csv.SkipLines, math.MaxInt32, "skip-lines", "pass over the first `N` lines").
		parsed("encoding", "read the files as `NAME`, such as windows-1252 (default: UTF-8, or what a byte-order mark says)", f.setEncoding).
		delimiter(&t.field, &t.warnings, "fields-terminated-by input-fields-terminated-by", "fields end with `CHAR` (default: a comma, semicolon, tab or pipe)").
		delimiter(&t.line, &t.warnings, "lines-terminated-by input-lines-terminated-by", "rows end with `CHAR` (default: LF, CRLF or CR)").
		delimiter(&t.enclose, &t.warnings, "enclosed-by optionally-enclosed-by input-enclosed-by input-optionally-enclosed-by", "`CHAR` quotes fields (default: \"); \\0 for none").
		delimiter(&t.escape, &t.warnings, "escaped-by input-escaped-by", "`CHAR` escapes the next character (default: none)").
		count(&f.maxRowMiB, 1024, "max-row-size", fmt.Sprintf("refuse a field or row of more than `MIB` mebibytes (default: %d)", loader.DefaultMaxRowSize>>20))

	values := group("Values").
		nullMarker(&f.csv.NullString, "null-string input-null-string", "`TEXT` is NULL in character columns, besides \\N").
		nullMarker(&f.csv.NullOther, "null-non-string input-null-non-string", "`TEXT` is NULL in other columns, besides \\N and an empty field").
		toggle(&f.csv.UTC, "utc", "read timestamps in UTC instead of the server's zone, and convert times that have an offset")
	choice(values, &f.csv.Numbers, "decimal-separator", "the `MARK` before the decimals: . or ,",
		map[string]literal.Reading{".": literal.DecimalPoint, ",": literal.DecimalComma})
	choice(values, &f.csv.Dates, "date-order", "the `ORDER` of day, month and year: dmy, mdy or ymd",
		map[string]literal.Reading{"dmy": literal.DayFirst, "mdy": literal.MonthFirst, "ymd": literal.YearFirst})
	return flagsOf(f.connect.declare(), table, files, values)
}

func (f *csvFlags) setEncoding(name string) (err error) {
	if f.csv.Encoding, err = htmlindex.Get(name); err != nil {
		return fmt.Errorf("%q is unknown; the names are those of the web, such as windows-1252, shift_jis and utf-16le", name)
	}
	return nil
}

// complete turns the flags and operands into f.csv.
func (f *csvFlags) complete(c *console, operands []string) (err error) {
	if len(operands) == 0 {
		if file, ok := c.stdin.(*os.File); ok && !redirected(file) {
			return errors.New("name the files to load, or - for standard input")
		}
		operands = []string{"-"}
	}
	switch {
	case f.connect.prompt && slices.Contains(operands, "-"):
		return errors.New("standard input cannot give both the password and the rows; use --password-file or SQIMPORT_PASSWORD")
	case f.header && f.noHeader:
		return errors.New("give only one of --header and --no-header")
	case f.header:
		f.csv.Header = loader.WithHeader
	case f.noHeader:
		f.csv.Header = loader.NoHeader
	}
	f.csv.Stdin, f.csv.MaxRowSize = c.stdin, int(f.maxRowMiB<<20)
	if f.csv.Format, err = f.delimiters(); err != nil {
		return err
	}
	f.csv.Paths, err = loader.Expand(operands)
	return err
}

// redirected reports whether a file is a pipe or on disk, rather than a terminal or the null device.
func redirected(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

func (f *csvFlags) delimiters() (delimited.Format, error) {
	d := delimited.Format{Quote: '"'}
	if f.text.field != nil {
		d.Field = cmp.Or(*f.text.field, "\x00")
	}
	for to, given := range map[*byte]*string{&d.Line: f.text.line, &d.Quote: f.text.enclose, &d.Escape: f.text.escape} {
		if given != nil && len(*given) > 1 {
			return d, fmt.Errorf("%q cannot end lines, quote or escape: it is not an ASCII character", *given)
		} else if given != nil {
			*to = cmp.Or(*given, "\x00")[0]
		}
	}
	if d.Escape == d.Quote {
		d.Escape = 0 // a doubled quote is read anyway
	}
	if d.Field != "" && d.Field[0] != 0 && slices.Contains([]byte{d.Line, d.Quote, d.Escape, '\n', '\r'}, d.Field[0]) || d.Line != 0 && (d.Line == d.Quote || d.Line == d.Escape) {
		return d, errors.New("the field and line delimiters, the quote and the escape must all differ")
	}
	return d, nil
}

// createRejects creates the file, unless that would empty one of the inputs.
func (f *csvFlags) createRejects() (*os.File, error) {
	if old, err := os.Stat(f.rejects); err == nil && old.Mode().IsRegular() {
		for _, path := range f.csv.Paths {
			input, err := os.Stat(path)
			if file, ok := f.csv.Stdin.(*os.File); ok && path == "-" {
				input, err = file.Stat()
			}
			if err == nil && os.SameFile(old, input) {
				return nil, fmt.Errorf("%s is also a file to load", f.rejects)
			}
		}
	}
	return os.Create(f.rejects)
}

func (c *console) loadCSVCommand() *cli.Command {
	var f csvFlags
	return &cli.Command{
		Name:      "load-csv",
		Usage:     "load delimited files into a table, exactly or not at all",
		UsageText: "sqimport load-csv --connect jdbc:mysql://HOST/shop --username etl -P --table orders orders-*.csv",
		Description: "A FILE may be a pattern, gzipped, or - for standard input. The separator, the header and the spelling\n" +
			"of numbers and dates are found from each file and the table, unless flags say.",
		Args:  true,
		Flags: f.declare(),
		Action: func(ctx *cli.Context) error {
			if err := f.complete(c, ctx.Args().Slice()); err != nil {
				return err
			}
			return c.runLoad(ctx.Context, &f.loadFlags, func(conn *mysqldb.Conn, o loader.Options) (loader.Result, error) {
				if f.rejects != "" {
					file, err := f.createRejects()
					if err != nil {
						return loader.Result{}, fmt.Errorf("--rejects: %w", err)
					}
					defer file.Close() //nolint:errcheck // the load has checked its writes, and is committed by now
					o.Rejects = file
				}
				return loader.LoadCSV(ctx.Context, conn, o, f.csv)
			})
		},
	}
}

// runLoad connects, shows the progress of load, and prints its result.
func (c *console) runLoad(ctx context.Context, f *loadFlags, load func(*mysqldb.Conn, loader.Options) (loader.Result, error)) error {
	if f.o.Table == "" {
		return errors.New("--table is required")
	}
	for _, warning := range f.text.warnings {
		c.say("%s", warning)
	}
	return c.withConn(ctx, &f.connect, func(conn *mysqldb.Conn) error {
		var rows, expected atomic.Int64
		f.o.Progress = func(loaded, read, total int64) {
			rows.Store(loaded)
			expected.Store(int64(float64(loaded) * float64(total) / float64(max(read, 1))))
		}
		start, progress := time.Now(), c.newProgress(false)
		progress.show(gauge{name: printable(f.o.Table), unit: "rows", read: func() (int64, int64, bool) { return rows.Load(), expected.Load(), false }})
		result, err := load(conn, f.o)
		progress.stop()
		if err == nil {
			c.printLoad(f, result, time.Since(start))
		}
		return err
	})
}

func (c *console) printLoad(f *loadFlags, r loader.Result, elapsed time.Duration) {
	for _, note := range r.Notes {
		c.say("%s.", note)
	}
	if r.Created != "" {
		c.say("%s;", r.Created)
	}
	if r.Ignored > 0 && f.o.OnDuplicate == loader.UpdateOnly {
		c.say("%s matched no row or changed nothing.", plural(r.Ignored, "row"))
	} else if r.Ignored > 0 {
		c.say("Ignored %s.", plural(r.Ignored, "duplicate"))
	}
	if r.Rejected > 0 {
		c.say("Rejected %s; the --rejects file gives the reasons.", plural(r.Rejected, "row"))
	}
	if f.connect.verbose {
		c.say("LOAD DATA LOCAL was used: %t.", r.LoadData)
	}
	if f.o.DryRun {
		c.say("Dry run: %s would be loaded into %s. Nothing has changed.", plural(r.Rows, "row"), printable(f.o.Table))
	} else {
		c.say("Loaded %s into %s in %.1fs.", plural(r.Rows, "row"), printable(f.o.Table), elapsed.Seconds())
	}
}
