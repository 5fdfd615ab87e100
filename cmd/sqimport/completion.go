package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

func (c *console) completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the completion script for bash, zsh or fish",
		UsageText: "sqimport completion bash",
		Args:      true,
		Action: func(ctx *cli.Context) error {
			script, ok := map[string]func([]*cli.Command) string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[ctx.Args().First()]
			if !ok {
				return errors.New("completion needs bash, zsh or fish")
			}
			_, err := io.WriteString(c.stdout, script(c.commands()))
			return err
		},
	}
}

// offered returns the flags worth completing.
func offered(command *cli.Command) (flags []string) {
	for _, section := range helpSections(command) {
		for _, f := range section.flags {
			if section.title != ignoredTitle {
				flags = append(flags, strings.TrimSuffix(strings.Fields(f.spelling)[0], ","))
			}
		}
	}
	return append(flags, "--help")
}

// shellCases returns a case statement that sets choices to a command's flags, and the commands' names.
func shellCases(commands []*cli.Command, subject string) (cases, names string) {
	cases = "  case " + subject + " in\n"
	for _, command := range commands {
		cases += fmt.Sprintf("    %s) choices='%s' ;;\n", command.Name, strings.Join(offered(command), " "))
		names += " " + command.Name
	}
	return cases + "  esac\n", "help" + names
}

func bashCompletion(commands []*cli.Command) string {
	cases, names := shellCases(commands, `"${COMP_WORDS[1]}"`)
	return "_sqimport() {\n  local choices word=${COMP_WORDS[COMP_CWORD]}\n" + cases +
		"  if ((COMP_CWORD == 1)); then choices='" + names + "'; elif [[ $word != -* ]]; then return; fi\n" +
		"  COMPREPLY=($(compgen -W \"$choices\" -- \"$word\"))\n}\ncomplete -o default -F _sqimport sqimport\n"
}

func zshCompletion(commands []*cli.Command) string {
	cases, names := shellCases(commands, `"$words[2]"`)
	return "#compdef sqimport\n  local choices\n" + cases +
		"  if ((CURRENT == 2)); then compadd " + names + "; elif [[ $PREFIX == -* ]]; then compadd -- ${=choices}; else _files; fi\n"
}

func fishCompletion(commands []*cli.Command) (script string) {
	for _, command := range commands {
		script += fmt.Sprintf("complete -c sqimport -n __fish_use_subcommand -f -a %s -d %q\n", command.Name, command.Usage)
		spell := strings.NewReplacer(" --", " -l ", " -", " -s ")
		script += "complete -c sqimport -n '__fish_seen_subcommand_from " + command.Name + "'" + spell.Replace(" "+strings.Join(offered(command), " ")) + "\n"
	}
	return script
}
