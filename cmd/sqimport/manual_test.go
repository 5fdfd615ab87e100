package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// TestCommandsPage keeps the manual equal to the flags' declarations. SQIMPORT_TEST_UPDATE=1 rewrites it.
func TestCommandsPage(t *testing.T) {
	var b strings.Builder
	b.WriteString("# Commands\n\n`sqimport COMMAND --help` prints the same. A flag takes one dash or two, and its value after a space or `=`.\n" +
		"Results go to standard output, and progress, summaries and errors to standard error. The exit code is 0 or 1, and 128 + n after signal n.\n")
	firstIn := map[string]string{}
	for _, command := range (&console{}).commands() {
		fmt.Fprintf(&b, "\n## %s\n\n%s%s.\n\n    %s\n", command.Name, strings.ToUpper(command.Usage[:1]), command.Usage[1:], strings.ReplaceAll(command.UsageText, "\n", "\n    "))
		if command.Description != "" {
			b.WriteString("\n" + command.Description + "\n")
		}
		shared := map[string][]string{}
		var owners []string
		for _, section := range helpSections(command) {
			text := manualSection(section)
			if owner, ok := firstIn[text]; !ok {
				firstIn[text] = command.Name
				b.WriteString(text)
			} else if shared[owner] = append(shared[owner], section.title); !slices.Contains(owners, owner) {
				owners = append(owners, owner)
			}
		}
		for _, owner := range owners {
			fmt.Fprintf(&b, "\nAs in [%s](#%[1]s): %s.\n", owner, strings.Join(shared[owner], ", "))
		}
	}
	const page = "../../docs/commands.md"
	if os.Getenv("SQIMPORT_TEST_UPDATE") != "" {
		if err := os.WriteFile(page, []byte(b.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if text, err := os.ReadFile(page); err != nil || string(text) != b.String() {
		t.Errorf("docs/commands.md is out of date (%v); run this test with SQIMPORT_TEST_UPDATE=1", err)
	}
}

func manualSection(section helpSection) string {
	var rows []string
	for _, f := range section.flags {
		if section.title == ignoredTitle {
			rows = append(rows, "`"+f.spelling+"`")
		} else {
			rows = append(rows, "| `"+f.spelling+"` | "+strings.NewReplacer(`\`, `\\`, "|", `\|`).Replace(f.usage)+" |")
		}
	}
	if section.title == ignoredTitle {
		return "\n" + section.title + ": " + strings.Join(rows, ", ") + ".\n"
	}
	return "\n| " + section.title + " | |\n| --- | --- |\n" + strings.Join(rows, "\n") + "\n"
}
