package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/importer"
	"github.com/sqimport/sqimport/internal/mysqldb"
)

func (c *console) verifyCommand() *cli.Command {
	var f connectFlags
	o, readers := importer.Options{FS: c.fs}, int64(4)
	files := group("Files").
		path(&o.WarehouseDir, "warehouse-dir", "check every table in `DIR`").
		path(&o.TargetDir, "target-dir", "check the one table in `DIR`").
		count(&readers, maxReaders, "num-mappers m", "with --connect, read on `N` connections at once (default: 4)")
	return &cli.Command{
		Name:      "verify",
		Usage:     "check files against their manifest and, with --connect, against MySQL",
		UsageText: "sqimport verify --warehouse-dir warehouse --connect jdbc:mysql://HOST/shop --username etl -P",
		Flags:     flagsOf(files, f.declare(), hadoopFlags(map[string]string{})),
		Action: func(ctx *cli.Context) (err error) {
			if (o.WarehouseDir == "") == (o.TargetDir == "") {
				return errors.New("verify needs either --warehouse-dir or --target-dir")
			}
			var db *mysqldb.DB
			if f.url != "" {
				if db, err = c.open(ctx.Context, &f); err != nil {
					return err
				}
				defer db.Close()
			}
			observer := c.newProgress(f.verbose)
			o.Readers, o.Observer = int(readers), observer
			findings, err := importer.Verify(ctx.Context, db, o)
			if observer.stop(); err != nil {
				return err
			}
			return c.printFindings(findings, db != nil)
		},
	}
}

// printFindings prints a line for each problem, and nothing for a sound table.
func (c *console) printFindings(findings []*importer.Finding, connected bool) error {
	var lines []string
	failed, rows, parts := 0, int64(0), 0
	for _, f := range findings {
		for _, problem := range f.Problems {
			lines = append(lines, f.Name+": "+problem)
		}
		if rows, parts = rows+f.Rows, parts+f.Parts; f.Problems != nil {
			failed++
		} else if connected && !f.Compared {
			c.say("%s: not compared with MySQL, as no import from this database declared it.", f.Name)
		}
	}
	if err := c.printLines(lines); err != nil {
		return err
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed verification", failed, plural(len(findings), "table"))
	}
	c.say("Verified %s: %s in %s.", plural(len(findings), "table"), plural(rows, "row"), plural(parts, "part"))
	return nil
}
