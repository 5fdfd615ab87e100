// Withdb runs a command beside a throwaway server, whose host:port is in SQIMPORT_TEST_SERVER.
//
//	withdb [-load FILE.sql[.gz]]... [-arg MYSQLD_ARGUMENT]... [-database NAME] COMMAND [ARGUMENT...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/sqimport/sqimport/internal/testdb"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "withdb:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var files []string
	var options testdb.Options
	flag.Func("load", "run this SQL `file` first (repeatable)", appendTo(&files))
	flag.Func("arg", "pass this `argument` to the server (repeatable)", appendTo(&options.Args))
	database := flag.String("database", "", "create this database anew, and load the files in it")
	flag.Parse()
	if flag.NArg() == 0 {
		return errors.New("name a command to run")
	}

	server, err := testdb.Default(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	if *database != "" {
		if err := server.LoadScript("", fmt.Sprintf("DROP DATABASE IF EXISTS `%s`; CREATE DATABASE `%[1]s`;", *database)); err != nil {
			return err
		}
	}
	for _, file := range files {
		if err := server.LoadFile(*database, file); err != nil {
			return err
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd := exec.CommandContext(ctx, flag.Arg(0), flag.Args()[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), server.Environ())
	return cmd.Run()
}

func appendTo(list *[]string) func(string) error {
	return func(value string) error {
		*list = append(*list, value)
		return nil
	}
}
