package hql

import (
	"maps"
	"strings"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/storage"
)

const maxSourceDepth = 32

func (x *statement) command(c *syntax.Command) {
	switch c.Name {
	case "set":
		x.set(c.Argument)
	case "reset":
		clear(x.settings)
		maps.Copy(x.settings, x.options.Settings)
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
