package main

import (
	"cmp"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/hql/remote"
	"github.com/sqimport/sqimport/importer"
)

func (c *console) importAllCommand() *cli.Command {
	var f importFlags
	return &cli.Command{
		Name:      "import-all-tables",
		Usage:     "import every table and view of a database, from one snapshot",
		UsageText: "sqimport import-all-tables --connect jdbc:mysql://HOST/shop --username etl -P --warehouse-dir warehouse --as-parquetfile",
		Flags:     f.declare(allTables),
		Action:    func(ctx *cli.Context) error { return c.runImport(ctx, &f, nil) },
	}
}

// importCommand returns the import command, for a saved job if there is one.
func (c *console) importCommand(job *savedJob) *cli.Command {
	var f importFlags
	return &cli.Command{
		Name:      "import",
		Usage:     "import one table or query",
		UsageText: "sqimport import --connect jdbc:mysql://HOST/shop --username etl -P --table orders --target-dir orders",
		Flags:     f.declare(oneTable),
		Action:    func(ctx *cli.Context) error { return c.runImport(ctx, &f, job) },
	}
}

func (c *console) runImport(ctx *cli.Context, f *importFlags, job *savedJob) error {
	start := time.Now()
	collectEarly()
	summary, err := c.openSummary(f.summaryPath, f.o.TargetDir)
	if err != nil {
		return err
	}
	report, err := c.importWith(ctx, f, job)
	switch {
	case err != nil:
		err = oneLine{err}
	case f.o.DryRun:
		err = c.printPlan(report)
	default:
		c.printReport(report, time.Since(start))
		err = job.remember(report)
	}
	written := summary.write(report, time.Since(start), err)
	return cmp.Or(err, written)
}

func (c *console) importWith(ctx *cli.Context, f *importFlags, job *savedJob) (*importer.Report, error) {
	if err := c.checkDumpArgs(ctx.Args().Slice()); err != nil {
		return nil, err
	}
	options, err := f.options(c)
	if err != nil {
		return nil, err
	}
	if job != nil && options.Incremental != nil {
		options.Incremental.Seed = job.LastValue
	}
	db, err := c.open(ctx.Context, &f.connect)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if f.hive.cluster != nil {
		if options.Hive.Cluster, err = remote.Open(ctx.Context, f.hive.cluster); err != nil {
			return nil, err
		}
		defer options.Hive.Cluster.Close()
	}
	observer := c.newProgress(f.connect.verbose)
	defer observer.stop()
	options.Observer = observer
	return importer.Run(ctx.Context, db, options)
}
