package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// resolveLink returns the arguments of a command line, led by the command that the program's own name may imply.
func (c *console) resolveLink(argv []string) []string {
	name := filepath.Base(argv[0])
	command, implied := strings.CutPrefix(name, "sqoop-")
	if c.asSqoop = implied || name == "sqoop"; implied {
		return append([]string{command}, argv[1:]...)
	}
	return argv[1:]
}

// refusedCommands gives the nearest alternative to each of Sqoop's commands that we lack.
var refusedCommands = map[string]string{
	"merge":            "import --incremental with --merge-key merges as it imports",
	"metastore":        "saved jobs are files, which a shared SQIMPORT_JOBS directory gives to a team",
	"import-mainframe": "only MySQL and MariaDB can be imported",
}

// refusedFlags does the same for flags, by the start of their names.
var refusedFlags = map[string]string{
	"as-sequencefile": "its records are Java objects; use --as-parquetfile or --as-avrodatafile",
	"password-alias":  "use --password-file or SQIMPORT_PASSWORD",
	"validator":       "Java classes cannot be loaded; --validate compares rows and values",
	"validation-":     "Java classes cannot be loaded; --validate compares rows and values",
	"hbase-":          "import into a directory, and INSERT from that into a keyed table with run-hql",
	"column-family":   "import into a directory, and INSERT from that into a keyed table with run-hql",
	"accumulo-":       "import into a directory with --target-dir",
	"meta-connect":    "saved jobs are files, which a shared SQIMPORT_JOBS directory gives to a team",
}

// ignoredCodegenFlags steer Sqoop's generated Java class, and how that parses files.
func ignoredCodegenFlags() *flagGroup {
	return ignored("bindir outdir class-name package-name jar-file escape-mapping-column-names", "")
}

func ignoredInputFlags() *flagGroup {
	return ignored("input-null-string input-null-non-string input-enclosed-by input-optionally-enclosed-by "+
		"input-escaped-by input-fields-terminated-by input-lines-terminated-by", "")
}

func (c *console) codegenCommand() *cli.Command {
	var f importFlags
	return &cli.Command{
		Name:      "codegen",
		Usage:     "succeed and do nothing, as no Java class is needed",
		UsageText: "sqimport codegen --table orders",
		Flags:     f.declare(oneTable),
		Action: func(*cli.Context) error {
			c.say("codegen has nothing to do: sqimport needs no generated class.")
			return nil
		},
	}
}

func (c *console) versionCommand() *cli.Command {
	return &cli.Command{
		Name:      "version",
		Usage:     "print the version",
		UsageText: "sqimport version",
		Action: func(*cli.Context) error {
			_, err := fmt.Fprintln(c.stdout, "sqimport version", version())
			return err
		},
	}
}

// harmlessDumpArgs are the options of mysqldump that cannot change which rows it gives, or their values.
var harmlessDumpArgs = strings.Fields(`default-character-set single-transaction quick lock-tables skip-lock-tables lock-all-tables
	max-allowed-packet net-buffer-length compress opt skip-opt column-statistics set-gtid-purged no-tablespaces skip-add-locks
	skip-triggers skip-comments protocol verbose order-by-primary`)

// checkDumpArgs judges the arguments after "--", which Sqoop passes to mysqldump.
func (c *console) checkDumpArgs(args []string) error {
	for i, arg := range args {
		name, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimLeft(arg, "-"), "_", "-"), "=")
		switch isFlag := strings.HasPrefix(arg, "-"); {
		case !isFlag && i > 0: // the value of the one before
		case isFlag && slices.Contains(harmlessDumpArgs, name):
			c.say("Ignoring --%s: mysqldump is not used.", name)
		case isFlag && !strings.HasPrefix(arg, "--"): // its value may be attached, and a password
			return fmt.Errorf("%.2s after -- is for mysqldump, which is not used, and could change the rows; use --where or --query", arg)
		default:
			return fmt.Errorf("--%s after -- is for mysqldump, which is not used, and could change the rows; use --where or --query", name)
		}
	}
	return nil
}
