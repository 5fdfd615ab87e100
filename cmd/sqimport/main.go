// Command sqimport copies MySQL into a warehouse and runs HiveQL on it. Each subcommand has a
// file here that turns flags into options and results into messages, and holds no other logic.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/internal/storage/remote"
)

// console is a command's connection to its operator. Results go to stdout and all else to stderr.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// fs reaches the local disk and every store.
	fs *remote.FS
	// asSqoop is set when the program is called through a link named sqoop or sqoop-COMMAND.
	asSqoop bool
	// staleSummary is the path of --summary-json, until a run has taken the file over.
	staleSummary string
}

// say prints a line for the operator.
func (c *console) say(format string, args ...any) {
	_, _ = fmt.Fprintf(c.stderr, format+"\n", args...) // nowhere is left to report a failure
}

func (c *console) commands() []*cli.Command {
	return []*cli.Command{
		c.importAllCommand(),
		c.importCommand(nil),
		c.runHQLCommand(),
		c.verifyCommand(),
		c.loadCSVCommand(),
		c.exportCommand(),
		c.jobCommand(),
		c.listDatabasesCommand(),
		c.listTablesCommand(),
		c.evalCommand(),
		c.createHiveTableCommand(),
		c.codegenCommand(),
		c.completionCommand(),
		c.versionCommand(),
	}
}

func main() {
	c := &console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(c.main(interruptible(), os.Args))
}

// interrupted is the cause of a context that a signal ended.
type interrupted struct{ signal syscall.Signal }

func (i interrupted) Error() string { return "stopped by signal: " + i.signal.String() }

// explain names the signal as the cause of err. A library that is cut off in mid-call may report
// only what it saw, such as a bad connection; that is kept, as it may say how far the work got.
func (i interrupted) explain(err error) string {
	message := strings.Replace(err.Error(), context.Canceled.Error(), i.Error(), 1)
	if strings.Contains(message, i.Error()) {
		return message
	}
	return fmt.Sprintf("%v (%s)", i, message)
}

// interruptible returns a context that the first signal ends. A second one ends the process.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		first := <-signals
		signal.Stop(signals)
		cancel(interrupted{first.(syscall.Signal)})
	}()
	return ctx
}

// main runs a command line and returns its exit code: 0 or 1, as in Sqoop, and 128 + n after signal n.
func (c *console) main(ctx context.Context, argv []string) int {
	c.fs = remote.New(&remote.Settings{})
	c.fs.Heed(ctx)
	args := c.resolveLink(argv)
	if len(args) > 0 && args[0] != "job" {
		c.expectSummary(args)
	}
	err := c.run(ctx, c.commands(), args)
	if err == nil {
		return 0
	}
	c.replaceStaleSummary(err)
	if stop, ok := errors.AsType[interrupted](context.Cause(ctx)); ok {
		c.say("sqimport: %s", stop.explain(err))
		return 128 + int(stop.signal)
	}
	if errors.Is(err, syscall.EMFILE) {
		err = fmt.Errorf("%w; each table takes one, so raise the limit with ulimit -n", err)
	}
	c.say("sqimport: %v", err)
	return 1
}

func (c *console) run(ctx context.Context, commands []*cli.Command, args []string) error {
	args, err := c.normalize(commands, args)
	if err != nil {
		return err
	}
	if command, err := findCommand(commands, args[0]); err == nil && !gives(args, "help") {
		// The library's work grows with the square of the flags, and on all of them would be a third of a short run.
		trimmed := *command
		trimmed.Flags = slices.DeleteFunc(slices.Clone(command.Flags), func(f cli.Flag) bool { return !gives(args, f.Names()[0]) })
		commands = []*cli.Command{&trimmed}
	}
	app := &cli.App{
		Name:                      "sqimport",
		HelpName:                  "sqimport",
		Usage:                     "copy MySQL into a warehouse, and run HiveQL on it",
		Version:                   version(),
		Commands:                  commands,
		Reader:                    c.stdin,
		Writer:                    c.stdout,
		ErrWriter:                 c.stderr,
		DisableSliceFlagSeparator: true,
		OnUsageError:              usageError,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	for _, command := range commands {
		command.OnUsageError, command.HideHelpCommand, command.CustomHelpTemplate = usageError, true, helpTemplate(command)
	}
	return app.RunContext(ctx, append([]string{app.Name}, args...))
}

// gives reports whether a normalized command line has a flag.
func gives(args []string, name string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return flag == "--"+name
	})
}

func usageError(_ *cli.Context, err error, _ bool) error { return err }

// commit is set by make.
var commit string

// version names the commit. After a plain go install, the module's version holds it.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && commit == "" {
		return info.Main.Version
	}
	return commit
}
