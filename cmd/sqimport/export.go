package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/loader"
)

type exportFlags struct {
	loadFlags
	dir         string
	allowInsert bool
}

func (f *exportFlags) declare() []cli.Flag {
	table := f.declareTable().
		path(&f.dir, "export-dir", "read the table or partition in `DIR`").
		list(&f.o.UpdateKey, "update-key", "update the rows that have the same values in these `COLUMNS`")
	choice(table, &f.allowInsert, "update-mode", "`MODE` for a row that matches none: updateonly (the default) leaves it out, allowinsert adds it",
		map[string]bool{"updateonly": false, "allowinsert": true})
	t := &f.text
	text := group("Text that has no manifest").
		delimiter(&t.field, &t.warnings, "input-fields-terminated-by fields-terminated-by", "fields end with `CHAR` (default: a comma)").
		delimiter(&t.line, &t.warnings, "input-lines-terminated-by lines-terminated-by", "rows end with `CHAR` (default: \\n)").
		delimiter(&t.escape, &t.warnings, "input-escaped-by escaped-by", "`CHAR` escapes the next character").
		delimiter(&t.enclose, &t.warnings, "input-enclosed-by enclosed-by", "`CHAR` is around every field").
		delimiter(&t.optionallyEnclose, &t.warnings, "input-optionally-enclosed-by optionally-enclosed-by", "`CHAR` is around some fields").
		toggle(&t.mysqlDelimiters, "mysql-delimiters", "a comma, \\n, the escape \\ and an optional '").
		nullMarker(&t.nullString, "input-null-string null-string", "`TEXT` is NULL in character columns (default: null)").
		nullMarker(&t.nullOther, "input-null-non-string null-non-string", "`TEXT` is NULL in other columns (default: null)")
	unneeded := ignored("staging-table map-column-java", "clear-staging-table batch direct validate").text(new(string), "num-mappers m", "")
	return flagsOf(f.connect.declare(), table, text, unneeded, f.connect.declareHadoop(), ignoredCodegenFlags())
}

func (c *console) exportCommand() *cli.Command {
	var f exportFlags
	return &cli.Command{
		Name:      "export",
		Usage:     "load a warehouse table into MySQL, in one transaction",
		UsageText: "sqimport export --connect jdbc:mysql://HOST/shop --username etl -P --table totals --export-dir warehouse/totals",
		Flags:     f.declare(),
		Action: func(ctx *cli.Context) error {
			if err := c.checkDumpArgs(ctx.Args().Slice()); err != nil {
				return err
			}
			switch {
			case f.dir == "":
				return errors.New("--export-dir is required")
			case f.allowInsert && len(f.o.UpdateKey) == 0:
				return errors.New("--update-mode allowinsert needs --update-key")
			case f.allowInsert:
				f.o.OnDuplicate = loader.Update
			case len(f.o.UpdateKey) > 0:
				f.o.OnDuplicate = loader.UpdateOnly
			}
			dir := loader.Directory{FS: c.fs, Path: f.dir, Dialect: f.text.dialect(false, true)}
			return c.runLoad(ctx.Context, &f.loadFlags, func(conn *mysqldb.Conn, o loader.Options) (loader.Result, error) {
				return loader.Export(ctx.Context, conn, o, dir)
			})
		},
	}
}
