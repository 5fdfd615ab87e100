package hql

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/storage"
)

const maxSourceDepth = 32

func (x *statement) command(c *syntax.Command) {
	switch c.Name {
	case "set":
		x.set(c.Argument)
	case "reset":
		keys := strings.Fields(c.Argument)
		maps.DeleteFunc(x.settings, func(key, _ string) bool {
			return len(keys) == 0 || slices.ContainsFunc(keys, func(named string) bool { return presentName(named) == presentName(key) })
		})
		for key, value := range x.options.Settings {
			if _, kept := x.settings[key]; !kept && !slices.Contains(keys, "-d") {
				check(x.configure(key, value))
			}
		}
	case "dfs":
		x.dfs(c)
	case "!":
		x.shell(c)
	case "add", "delete", "list":
		kind, paths, _ := strings.Cut(strings.Join(strings.Fields(c.Argument), " "), " ")
		if kind = strings.ToLower(kind); c.Name == "add" && strings.HasPrefix(kind, "file") {
			for path := range strings.FieldsSeq(paths) {
				x.files = append(x.files, x.path(c.Pos, strings.Trim(path, `"'`), true))
			}
		}
		if kind = strings.TrimSuffix(kind, "s"); kind != "jar" && kind != "file" && kind != "archive" {
			syntax.Fail(c.Pos, "expected JAR, FILE or ARCHIVE after %s", strings.ToUpper(c.Name))
		}
	case "reload":
	case "quit", "exit":
		x.ended = true
	case "source":
		if x.sourcing >= maxSourceDepth {
			syntax.Fail(c.Pos, "SOURCE nests more than %d deep", maxSourceDepth)
		}
		x.sourcing++
		defer func() { x.sourcing-- }()
		check(x.Run(x.ctx, c.Argument, must(storage.ReadText(x.store.FS, c.Argument))))
	default:
		syntax.Fail(c.Pos, "the command %s is not supported", c.Name)
	}
}

// shell runs a program as the Hive CLI does: its arguments are split at blanks, and no shell reads them.
func (x *statement) shell(c *syntax.Command) {
	words := strings.Fields(c.Argument)
	if len(words) == 0 {
		syntax.Fail(c.Pos, "expected a command after !")
	}
	if slices.Contains([]string{"q", "quit", "exit"}, words[0]) { // Beeline's
		x.ended = true
		return
	}
	defer x.store.Catalog.Refresh()
	cmd := exec.CommandContext(x.ctx, words[0], words[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = x.options.Results, x.options.Messages, time.Second
	if err := cmd.Run(); err != nil {
		syntax.Fail(c.Pos, "%s failed: %v", words[0], err)
	}
}
