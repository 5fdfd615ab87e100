package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/hql/remote"
	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/storage"
)

func (c *console) jobCommand() *cli.Command {
	var create, exec, show, remove string
	var list bool
	jobs := group("Jobs").
		text(&create, "create", "save the command after -- as the job `NAME`, without its password").
		text(&exec, "exec", "run the job `NAME`; flags after -- override its own").
		toggle(&list, "list", "print the jobs' names").
		text(&show, "show", "print the command and last value of the job `NAME`").
		text(&remove, "delete", "delete the job `NAME`, and none of its data")
	return &cli.Command{
		Name:        "job",
		Usage:       "save a command under a name, and run it",
		UsageText:   "sqimport job --create nightly -- import --connect jdbc:mysql://HOST/shop --table orders --incremental append --check-column id\nsqimport job --exec nightly",
		Description: "Jobs are files in $SQIMPORT_JOBS, or else in sqimport/jobs under the user's configuration directory.",
		Flags:       flagsOf(jobs, ignored("D conf", "verbose")),
		Action: func(ctx *cli.Context) error {
			given := slices.DeleteFunc([]string{"create", "exec", "list", "show", "delete"}, func(flag string) bool { return !ctx.IsSet(flag) })
			if len(given) != 1 {
				return errors.New("job needs exactly one of --create, --exec, --list, --show and --delete")
			}
			switch given[0] {
			case "create":
				return c.createJob(create, ctx.Args().Slice())
			case "exec":
				return c.execJob(ctx.Context, exec, ctx.Args().Slice())
			case "show":
				return c.showJob(show)
			case "delete":
				return deleteJob(remove)
			}
			names, err := jobNames()
			if err != nil {
				return err
			}
			return c.printLines(names)
		},
	}
}

// localFlags hold local paths. A job stores every path as absolute, because cron runs it from elsewhere.
var localFlags = strings.Fields("connection-param-file summary-json conf")

// secretSetting matches the names of the -D settings that a job must not store.
var secretSetting = regexp.MustCompile(`(?i)^[^=]*(password|secret|token|account\.key|\.sas\.|connection\.string)`)

func (c *console) createJob(name string, args []string) error {
	if len(args) == 0 || args[0] == "job" {
		return errors.New("--create needs a command after --, as in job --create NAME -- import --table orders")
	}
	command, err := findCommand(c.commands(), args[0])
	if err != nil {
		return err
	}
	flags, operands, err := splitArgs(command, args[1:])
	if err != nil {
		return err
	}
	if err := c.qualifyPaths(flags); err != nil {
		return err
	}
	job, secret := &savedJob{Command: command.Name, Operands: operands}, false
	for _, f := range flags {
		switch {
		case f.name == "password" || (f.name == "D" || f.name == "hiveconf") && secretSetting.MatchString(f.value):
			secret = true
			continue
		case f.name == "hs2-password" || f.name == "hs2-url" && remote.HoldsPassword(f.value):
			return errors.New("a job saves no password; give Hive's with --hs2-password-file, or to each run in SQIMPORT_HS2_PASSWORD")
		case f.name == "last-value":
			if strings.TrimSpace(f.value) != "" {
				job.LastValue = &f.value
			}
			continue
		case f.name == "connect":
			var found bool
			f.value, found = mysqldb.WithoutPasswords(f.value)
			secret = secret || found
		case slices.Contains(localFlags, f.name) && f.value != "-":
			if f.value, err = (storage.Local{}).Qualify(f.value); err != nil {
				return err
			}
		}
		job.Flags = append(job.Flags, f.String())
	}
	if err := c.checkJob(job); err != nil {
		return err
	}
	if err := job.create(name); err != nil {
		return err
	}
	if secret {
		c.say("The password is not saved. Give it to each run in SQIMPORT_PASSWORD, or save the job with --password-file.")
	}
	return nil
}

// checkJob finds now, and not at night, the mistakes that show without a server.
func (c *console) checkJob(job *savedJob) error {
	if !strings.HasPrefix(job.Command, "import") {
		return nil
	}
	var f importFlags
	command := &cli.Command{Name: job.Command, Flags: f.declare(job.Command == "import-all-tables"), Action: func(ctx *cli.Context) error {
		if _, err := f.options(c); err != nil {
			return err
		}
		if _, err := mysqldb.ParseURL(f.connect.url, nil); err != nil {
			return err
		}
		return c.checkDumpArgs(ctx.Args().Slice())
	}}
	return c.run(context.Background(), []*cli.Command{command}, job.commandLine(nil))
}

func (c *console) execJob(ctx context.Context, name string, overrides []string) error {
	job, err := loadJob(name)
	if err != nil {
		return err
	}
	c.expectSummary(slices.Concat(job.Flags, overrides))
	command, err := findCommand(append([]*cli.Command{c.importCommand(job)}, c.commands()...), job.Command)
	if err != nil {
		return err
	}
	if len(overrides) > 0 && overrides[0] == job.Command {
		overrides = overrides[1:]
	}
	flags, operands, err := splitArgs(command, overrides)
	if err != nil {
		return err
	}
	return c.run(ctx, []*cli.Command{command}, append(job.commandLine(flags), operands...))
}

// commandLine returns the job's arguments, with some flags replaced or added.
func (j *savedJob) commandLine(overrides []flagArg) []string {
	setting := func(flag string) string {
		name, _, _ := strings.Cut(flag, "=")
		if name == "--P" || name == "--password-file" {
			return "--password"
		}
		return name
	}
	args := slices.DeleteFunc(slices.Clone(j.Flags), func(saved string) bool {
		return slices.ContainsFunc(overrides, func(f flagArg) bool { return f.name != "D" && setting(f.String()) == setting(saved) })
	})
	for _, f := range overrides {
		args = append(args, f.String())
	}
	return slices.Concat([]string{j.Command}, args, []string{"--"}, j.Operands)
}

func (c *console) showJob(name string) error {
	job, err := loadJob(name)
	if err != nil {
		return err
	}
	lines := []string{"Job: " + name, "Tool: " + job.Command, "Options:"}
	for _, flag := range job.Flags {
		lines = append(lines, "  "+strings.Replace(flag, "=", " ", 1))
	}
	if job.LastValue != nil {
		lines = append(lines, fmt.Sprintf("incremental.last.value = %s", *job.LastValue))
	}
	return c.printLines(lines)
}
