package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagGroup declares flags under one heading. A declaration serves parsing, --help and the manual.
// In a usage text, a word in backticks names the value.
type flagGroup struct {
	title string
	flags []cli.Flag
}

func group(title string) *flagGroup { return &flagGroup{title: title} }

// names splits "name alias..." as the declarations below take it.
func names(spaced string) (name string, aliases []string) {
	all := strings.Fields(spaced)
	return all[0], all[1:]
}

func (g *flagGroup) text(to *string, spaced, usage string) *flagGroup {
	name, aliases := names(spaced)
	g.flags = append(g.flags, &cli.StringFlag{Name: name, Aliases: aliases, Usage: usage, Category: g.title, Destination: to, Value: *to})
	return g
}

// optional declares a flag whose absence differs from an empty value.
func (g *flagGroup) optional(to **string, spaced, usage string) *flagGroup {
	return g.parsed(spaced, usage, func(value string) error {
		*to = &value
		return nil
	})
}

func (g *flagGroup) toggle(to *bool, spaced, usage string) *flagGroup {
	name, aliases := names(spaced)
	g.flags = append(g.flags, &cli.BoolFlag{Name: name, Aliases: aliases, Usage: usage, Category: g.title, Destination: to})
	return g
}

// parsed declares a flag whose values go to parse, one call for each time that it is given.
func (g *flagGroup) parsed(spaced, usage string, parse func(string) error) *flagGroup {
	name, aliases := names(spaced)
	g.flags = append(g.flags, &cli.StringSliceFlag{
		Name: name, Aliases: aliases, Usage: usage, Category: g.title, KeepSpace: true,
		Action: func(_ *cli.Context, values []string) error {
			for _, value := range values {
				if err := parse(value); err != nil {
					return fmt.Errorf("%s: %w", dashed(name), err)
				}
			}
			return nil
		},
	})
	return g
}

// list declares a flag that takes names with commas between them.
func (g *flagGroup) list(to *[]string, spaced, usage string) *flagGroup {
	return g.parsed(spaced, usage, func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				*to = append(*to, item)
			}
		}
		return nil
	})
}

// count declares a flag that takes a whole number from 1 to most.
func (g *flagGroup) count(to *int64, most int64, spaced, usage string) *flagGroup {
	return g.parsed(spaced, usage, func(value string) (err error) {
		if *to, err = strconv.ParseInt(strings.TrimSpace(value), 10, 64); err != nil || *to < 1 || *to > most {
			return fmt.Errorf("%q is not a whole number from 1 to %d", value, most)
		}
		return nil
	})
}

// with adds another group's flags, under their own heading.
func (g *flagGroup) with(other *flagGroup) *flagGroup {
	g.flags = append(g.flags, other.flags...)
	return g
}

// ignoredTitle heads the flags that are accepted so that Sqoop's command lines run unchanged.
const ignoredTitle = "Accepted and ignored"

// ignored declares flags that do nothing: first those that take a value, then those that take none.
func ignored(valued, bare string) *flagGroup {
	g := group(ignoredTitle)
	for name := range strings.FieldsSeq(valued) {
		g.text(new(string), name, "")
	}
	for name := range strings.FieldsSeq(bare) {
		g.toggle(new(bool), name, "")
	}
	return g
}

func flagsOf(groups ...*flagGroup) []cli.Flag {
	var flags []cli.Flag
	for _, g := range groups {
		flags = append(flags, g.flags...)
	}
	return flags
}

// flagHelp is one flag as --help and the manual show it.
type flagHelp struct{ spelling, usage string }

// helpSection is a heading and its flags.
type helpSection struct {
	title string
	flags []flagHelp
}

// helpSections describes a command's flags in the order of their declaration, the ignored ones last.
func helpSections(command *cli.Command) []helpSection {
	var sections []helpSection
	for _, f := range command.Flags {
		title, usage := f.(cli.CategorizableFlag).GetCategory(), f.(cli.DocGenerationFlag).GetUsage()
		if f == cli.HelpFlag {
			continue
		}
		at := slices.IndexFunc(sections, func(s helpSection) bool { return s.title == title })
		if at < 0 {
			at, sections = len(sections), append(sections, helpSection{title: title})
		}
		var spellings []string
		for _, name := range f.Names() {
			spellings = append(spellings, dashed(name))
		}
		help := flagHelp{spelling: strings.Join(spellings, ", "), usage: strings.ReplaceAll(usage, "`", "")}
		if parts := strings.Split(usage, "`"); len(parts) >= 3 {
			help.spelling += " " + parts[1]
		}
		sections[at].flags = append(sections[at].flags, help)
	}
	if at := slices.IndexFunc(sections, func(s helpSection) bool { return s.title == ignoredTitle }); at >= 0 {
		last := sections[at]
		sections = append(slices.Delete(sections, at, at+1), last)
	}
	return sections
}

// helpTemplate returns a command's --help. The library's own would sort the groups by name.
func helpTemplate(command *cli.Command) string {
	var b strings.Builder
	fmt.Fprintf(&b, "sqimport %s: %s\n\n  %s\n", command.Name, command.Usage, strings.ReplaceAll(command.UsageText, "\n", "\n  "))
	if command.Description != "" {
		b.WriteString("\n" + command.Description + "\n")
	}
	for _, section := range helpSections(command) {
		b.WriteString("\n" + section.title + ":\n")
		if section.title == ignoredTitle {
			line := " "
			for _, f := range section.flags {
				if len(line)+len(f.spelling) > 100 {
					b.WriteString(line + "\n")
					line = " "
				}
				line += " " + f.spelling
			}
			b.WriteString(line + "\n")
			continue
		}
		width := 0
		for _, f := range section.flags {
			width = max(width, len(f.spelling))
		}
		for _, f := range section.flags {
			fmt.Fprintf(&b, "  %-*s  %s\n", width, f.spelling, f.usage)
		}
	}
	return "{{" + strconv.Quote(b.String()) + "}}"
}
