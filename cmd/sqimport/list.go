package main

import (
	"context"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

func (c *console) listDatabasesCommand() *cli.Command {
	return c.listCommand("list-databases", "print the server's databases", "jdbc:mysql://HOST", func(conn *mysqldb.Conn, ctx context.Context) ([]string, error) {
		return conn.Names(ctx, "SHOW DATABASES")
	})
}

func (c *console) listTablesCommand() *cli.Command {
	return c.listCommand("list-tables", "print a database's tables and views", "jdbc:mysql://HOST/shop", (*mysqldb.Conn).TableNames)
}

func (c *console) listCommand(name, usage, url string, list func(*mysqldb.Conn, context.Context) ([]string, error)) *cli.Command {
	var f connectFlags
	return &cli.Command{
		Name:      name,
		Usage:     usage,
		UsageText: "sqimport " + name + " --connect " + url + " --username etl -P",
		Flags:     flagsOf(f.declare(), f.declareHadoop()),
		Action: func(ctx *cli.Context) error {
			return c.withConn(ctx.Context, &f, func(conn *mysqldb.Conn) error {
				names, err := list(conn, ctx.Context)
				if err != nil {
					return err
				}
				return c.printLines(names)
			})
		},
	}
}

func (c *console) printLines(lines []string) error {
	_, err := io.WriteString(c.stdout, strings.Join(append(lines, ""), "\n"))
	return err
}
