package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/hql"
	"github.com/sqimport/sqimport/internal/storage"
)

type hqlFlags struct {
	hql.Options
	file, statements, activity *string
	activityName               string
	server                     serverFlags
	first                      []string
}

func (c *console) runHQLCommand() *cli.Command {
	f := hqlFlags{Options: hql.Options{FS: c.fs, Results: c.stdout, Messages: c.stderr, Variables: map[string]string{}, Settings: map[string]string{}}}
	script := group("Script").
		optional(&f.file, "f", "run the script in `FILE`").
		optional(&f.statements, "e", "run the statements in `SQL`").
		optional(&f.activity, "activity", "run the Data Factory HDInsightHive activity in `FILE`, which may be a pipeline").
		text(&f.activityName, "activity-name", "the activity's `NAME`, in a pipeline that has several").
		parsed("i", "run `FILE` first", func(path string) error {
			f.first = append(f.first, path)
			return nil
		}).
		parsed("hivevar define d", "set a variable, as `KEY=VALUE`", assignTo(f.Variables)).
		parsed("hiveconf", "set a setting, as `KEY=VALUE`", assignTo(f.Settings))
	session := group("Session").
		path(&f.Warehouse, "warehouse-dir", "the warehouse `DIR` (default: $SQIMPORT_WAREHOUSE, then ./warehouse)").
		text(&f.Database, "database", "start in database `NAME`").
		parsed("memory-limit", "spill to disk beyond `SIZE`, such as 2G (default: 80% of memory, less 400 MB)", func(text string) (err error) {
			f.MemoryLimit, err = parseMemoryLimit(text)
			return err
		}).
		toggle(&f.Force, "force", "go on after a statement fails").
		toggle(&f.Silent, "silent S", "print only results and errors").
		toggle(&f.Debug, "verbose", "add the query engine's own words to its errors")
	choice(session, &f.Format, "output-format", "print results in `FORMAT`: tsv (the default, as the Hive CLI), csv, json or table",
		map[string]hql.OutputFormat{"tsv": hql.TSV, "csv": hql.CSV, "json": hql.JSON, "table": hql.Table})
	return &cli.Command{
		Name:      "run-hql",
		Usage:     "run HiveQL on a warehouse",
		UsageText: "sqimport run-hql --warehouse-dir warehouse --hivevar day=2024-05-01 -f nightly.hql",
		Flags:     flagsOf(script, session, f.server.declareEngine(), hadoopFlags(f.Settings)),
		Action:    func(ctx *cli.Context) error { return c.runHQL(ctx.Context, f) },
	}
}

func assignTo(values map[string]string) func(string) error {
	return func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("expected KEY=VALUE")
		}
		values[key] = value
		return nil
	}
}

func parseMemoryLimit(text string) (int64, error) {
	number := strings.TrimRight(text, "KMGTIBkmgtib")
	shift, known := map[string]int{"": 0, "K": 10, "M": 20, "G": 30, "T": 40}[strings.TrimRight(strings.ToUpper(text[len(number):]), "IB")]
	n, err := strconv.ParseFloat(number, 64)
	if n *= float64(int64(1) << shift); err == nil && known && 1<<20 <= n && n < 1<<60 {
		return int64(n), nil
	}
	return 0, fmt.Errorf("%q is not a size of at least 1M, such as 512M or 2G", text)
}

func (c *console) runHQL(ctx context.Context, f hqlFlags) (err error) {
	if f.file != nil && f.statements != nil || f.activity != nil && cmp.Or(f.file, f.statements) != nil {
		return errors.New("give the script in one way: -f FILE, -e SQL, --activity FILE or standard input")
	}
	f.Database = strings.ToLower(f.Database)
	if f.Warehouse, err = c.warehouseDir(f.Warehouse); err != nil {
		return err
	}
	if f.Terminal = terminal(c.stderr) != nil; f.activity != nil {
		return c.runActivity(ctx, f)
	}
	return c.runScripts(ctx, f)
}

func (c *console) runScripts(ctx context.Context, f hqlFlags) (err error) {
	done, err := c.useEngine(ctx, f.server, &f.Options)
	if err != nil {
		return err
	}
	defer done()
	session, err := hql.Open(ctx, f.Options)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, session.Close()) }()
	if f.file != nil {
		f.first = append(f.first, *f.file)
	}
	for _, path := range f.first {
		script, err := storage.ReadText(c.fs, path)
		if err == nil {
			err = session.Run(ctx, path, script)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case f.file != nil:
		return nil
	case f.statements != nil:
		return session.Run(ctx, "-e", *f.statements)
	case terminal(c.stdin) != nil && f.Terminal:
		return c.runPrompt(ctx, session, terminal(c.stdin), terminal(c.stderr))
	}
	script, err := io.ReadAll(c.stdin)
	if err != nil {
		return err
	}
	return session.Run(ctx, "stdin", string(script))
}
