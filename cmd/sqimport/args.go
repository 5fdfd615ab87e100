package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/suggest"
)

// normalize rewrites a command line from any of Sqoop's and Hive's spellings into the one that the
// flag parser takes: the command, each flag as --name=value, then "--" and the operands.
func (c *console) normalize(commands []*cli.Command, args []string) ([]string, error) {
	args, err := expandOptionsFiles(args)
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		return nil, errors.New("no command is given; sqimport help lists them")
	}
	if slices.Contains([]string{"help", "--help", "-h", "-help", "--version", "-v"}, args[0]) {
		return args, nil
	}
	command, err := findCommand(commands, args[0])
	if err != nil {
		return nil, err
	}
	flags, operands, err := splitArgs(command, args[1:])
	if err != nil {
		return nil, err
	}
	if err := c.qualifyPaths(flags); err != nil {
		return nil, err
	}
	normal := []string{command.Name}
	for _, f := range flags {
		normal = append(normal, f.String())
	}
	if len(operands) > 0 {
		normal = append(append(normal, "--"), operands...)
	}
	return normal, nil
}

func findCommand(commands []*cli.Command, name string) (*cli.Command, error) {
	var names []string
	for _, command := range commands {
		if command.HasName(name) {
			return command, nil
		}
		names = append(names, command.Name)
	}
	if instead, ok := refusedCommands[name]; ok {
		return nil, fmt.Errorf("the Sqoop command %s is not supported; %s", name, instead)
	}
	name, _, _ = strings.Cut(name, " ") // a whole command line in quotes may hold a password
	if slices.Contains(names, name) {
		return nil, fmt.Errorf("%s and its flags are one argument; remove the quotes around them", name)
	}
	if strings.HasPrefix(name, "-") {
		return nil, errors.New("the command must come before its flags; sqimport help lists the commands")
	}
	return nil, fmt.Errorf("unknown command %q%s", name, hintOr(name, names, "; sqimport help lists the commands"))
}

func hintOr(name string, known []string, otherwise string) string {
	if hint := suggest.Hint(name, known); hint != "" {
		return hint
	}
	return otherwise
}

// flagArg is one flag of a command line, under its first name.
type flagArg struct {
	name, value string
	hasValue    bool
}

func (f flagArg) String() string {
	if f.hasValue {
		return "--" + f.name + "=" + f.value
	}
	return "--" + f.name
}

// splitArgs separates a command's flags from its operands. A command that has Args takes operands
// among its flags, and any other only after "--".
func splitArgs(command *cli.Command, args []string) (flags []flagArg, operands []string, err error) {
	known := map[string]cli.Flag{"help": cli.HelpFlag, "h": cli.HelpFlag}
	for _, f := range command.Flags {
		for _, name := range f.Names() {
			known[name] = f
		}
	}
	takesValue := func(f cli.Flag) bool { return f != nil && f.(cli.DocGenerationFlag).TakesValue() }
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--":
			return flags, append(operands, args[i+1:]...), nil
		case (len(arg) < 2 || arg[0] != '-') && command.Args:
			operands = append(operands, arg)
			continue
		case len(arg) < 2 || arg[0] != '-':
			return nil, nil, strayError(arg, flags)
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
		if known[name] == nil && attached.MatchString(arg) && takesValue(known[arg[1:2]]) {
			name, value, hasValue = arg[1:2], arg[2:], true
		}
		f := known[name]
		if f == nil {
			return nil, nil, unknownFlag(command, name)
		}
		if takesValue(f) && !hasValue {
			// A flag in the value's place is a mistake, such as an empty shell variable, more often than a value.
			if i++; i == len(args) || strings.HasPrefix(args[i], "--") && known[args[i][2:]] != nil {
				return nil, nil, fmt.Errorf("%s needs a value", arg)
			}
			value, hasValue = args[i], true
		}
		if _, err := strconv.ParseBool(value); hasValue && !takesValue(f) && err != nil {
			return nil, nil, fmt.Errorf("%s takes no value", dashed(name))
		}
		name = f.Names()[0]
		if unquoted := quoted.FindStringSubmatch(value); unquoted != nil && name != "password" && known["connect"] != nil {
			value = unquoted[1] // as Sqoop does
		}
		flags = append(flags, flagArg{name, value, hasValue})
	}
	return flags, operands, nil
}

var (
	attached = regexp.MustCompile(`^-(m\d+$|D.)`)
	quoted   = regexp.MustCompile(`^"([^"]*)"$`)
)

// strayError reports an argument that belongs to no flag, without repeating what may be a password.
func strayError(arg string, before []flagArg) error {
	if strings.Contains(arg, "://") || strings.Contains(strings.ToLower(arg), "password") {
		return errors.New("unexpected argument, which may hold a password; a URL follows --connect, in quotes, and a flag begins with two plain hyphens")
	}
	if len(before) == 0 {
		return fmt.Errorf("unexpected argument %q; every value follows its flag", arg)
	}
	switch last := before[len(before)-1].name; last {
	case "P":
		return errors.New("-P takes no value: it asks for the password")
	case "password", "connect", "p", "engine", "hs2-password", "hs2-url":
		return fmt.Errorf("unexpected argument after --%s; put a value that holds spaces in quotes", last)
	default:
		return fmt.Errorf("unexpected argument %q after --%s; put a value that holds spaces in quotes", arg, last)
	}
}

func unknownFlag(command *cli.Command, name string) error {
	if at := strings.IndexFunc(name, unicode.IsSpace); at >= 0 { // what follows may be a password
		return fmt.Errorf("%s and its value are one argument; give them as two, or on two lines of an options file", dashed(name[:at]))
	}
	for prefix, instead := range refusedFlags {
		if strings.HasPrefix(name, prefix) {
			return fmt.Errorf("--%s is not supported; %s", name, instead)
		}
	}
	var names []string
	for _, f := range command.Flags {
		for _, n := range f.Names() {
			names = append(names, dashed(n))
		}
	}
	hint := hintOr("--"+name, names, "")
	if hint == "" && (strings.HasPrefix(name, "p") || strings.HasPrefix(name, "P")) { // the mysql client's -pSECRET
		return fmt.Errorf("%s has no such flag as -%c...; give a password with -P, --password-file or SQIMPORT_PASSWORD", command.Name, name[0])
	} else if hint == "" {
		hint = "; sqimport " + command.Name + " --help lists its flags"
	}
	return fmt.Errorf("%s has no flag %s%s", command.Name, dashed(name), hint)
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// expandOptionsFiles puts each options file's arguments in the place of its flag.
func expandOptionsFiles(args []string) ([]string, error) {
	var expanded []string
	for i := 0; i < len(args); i++ {
		name, path, joined := strings.Cut(args[i], "=")
		if name != "--options-file" && name != "-options-file" {
			expanded = append(expanded, args[i])
			continue
		}
		if !joined {
			if i++; i == len(args) {
				return nil, errors.New("--options-file needs a value")
			}
			path = args[i]
		}
		text, err := storage.ReadText(storage.Local{}, path)
		if err != nil {
			return nil, fmt.Errorf("--options-file: %w", err)
		}
		read, err := parseOptions(text)
		if err != nil {
			return nil, fmt.Errorf("--options-file %s: %w", path, err)
		}
		expanded = append(expanded, read...)
	}
	return expanded, nil
}

// parseOptions reads Sqoop's format: an argument a line, with comments, outer quotes and continued lines.
func parseOptions(text string) (args []string, err error) {
	pending, continued, number := "", false, 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if !continued && (line == "" || line[0] == '#') {
			continue
		}
		var start string
		if start, continued = strings.CutSuffix(line, `\`); continued {
			pending += start
			continue
		}
		line, pending = pending+line, ""
		if n := len(line); n >= 2 && line[0] == line[n-1] && (line[0] == '"' || line[0] == '\'') {
			args = append(args, line[1:n-1])
		} else if flag := flagAndValue.FindStringSubmatch(line); flag != nil {
			rest, err := parseOptions(flag[2])
			if err != nil {
				return nil, err
			}
			args = append(append(args, flag[1]), rest...)
		} else {
			args = append(args, line)
		}
	}
	if continued {
		return nil, fmt.Errorf(`line %d ends in \ but no line follows; write a lone backslash as '\\'`, number)
	}
	return args, nil
}

// flagAndValue matches a line that holds both, as people write them despite the format.
var flagAndValue = regexp.MustCompile(`^(--?[A-Za-z][\w-]*)\s+([^#].*)$`)
