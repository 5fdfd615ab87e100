package main

import (
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/importer"
)

func (c *console) createHiveTableCommand() *cli.Command {
	var f importFlags
	return &cli.Command{
		Name:      "create-hive-table",
		Usage:     "print the DDL that a Hive import of a table would declare",
		UsageText: "sqimport create-hive-table --connect jdbc:mysql://HOST/shop --username etl -P --table orders",
		Flags: flagsOf(f.connect.declare(),
			group("Rows").text(&f.o.Table, "table", "the table or view `NAME`").list(&f.o.Columns, "columns", "only these `COLUMNS`, in this order"),
			f.layout.declareFormat(), f.declareTypes(), f.layout.declareText(), f.hive.declare(), f.connect.declareHadoop(), ignored("hive-home", "")),
		Action: func(ctx *cli.Context) (err error) {
			o := f.o
			if o.Table == "" {
				return errors.New("create-hive-table needs --table")
			}
			if o.Layout, err = f.layout.layout(true, c.asSqoop, f.connect.properties); err != nil {
				return err
			}
			o.Layout = f.hive.layout(o.Layout, f.layout.codec)
			if o.Hive, err = f.hive.options(); err != nil {
				return err
			}
			db, err := c.open(ctx.Context, &f.connect)
			if err != nil {
				return err
			}
			defer db.Close()
			o.FS, o.Observer = c.fs, c.newProgress(f.connect.verbose)
			table, err := importer.Declare(ctx.Context, db, o)
			if err != nil {
				return err
			}
			_, err = io.WriteString(c.stdout, table.DDL(!o.Hive.MustCreate))
			return err
		},
	}
}
