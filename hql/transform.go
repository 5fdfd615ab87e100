package hql

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/store"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// transform runs a TRANSFORM's command over its input, and makes scan read the output.
// Both pass through files, because the engine runs one query at a time.
func (x *statement) transform(scan *plan.Scan, input *plan.Query, t *syntax.Transform) {
	if x.scratch == "" {
		x.scratch = must(os.MkdirTemp(must(x.store.Scratch()), ""))
	}
	dir := must(os.MkdirTemp(x.scratch, ""))
	for _, path := range x.files {
		link := storage.Join(dir, filepath.Base(path))
		check(errors.Join(os.RemoveAll(link), os.Symlink(path, link)))
	}
	in := must(os.CreateTemp(x.scratch, ""))
	defer in.Close() //nolint:errcheck // the command has read it by then
	x.writeLines(in, input, pipeTable(t.Pos, t.Input).Layout.Dialect)
	must(in.Seek(0, 0))

	out := must(os.CreateTemp(x.scratch, ""))
	defer out.Close() //nolint:errcheck // only the command writes to it
	command := x.pipeCommand(t, dir)
	command.Stdin, command.Stdout, command.Stderr = in, out, x.options.Messages
	if err := command.Run(); err != nil {
		syntax.Fail(t.Pos, "the command %s failed: %v", t.Command, err)
	}

	table := pipeTable(t.Pos, t.Output)
	if table.Columns = t.Columns; t.Columns == nil {
		table.Columns, table.Layout.Dialect.Field = []schema.Column{{Name: "line", Type: scan.Columns[0].Of}}, "\x00"
	}
	scan.Source = store.FileSource(storage.Local{}, table, catalog.File{Path: out.Name(), Size: must(out.Stat()).Size()})
}

var notInVariableName = regexp.MustCompile(`\W`)

// pipeCommand splits the command as Hive does: at spaces outside quotes, with no shell.
func (x *statement) pipeCommand(t *syntax.Transform, dir string) *exec.Cmd {
	words := regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`).FindAllString(t.Command, -1)
	for i, word := range words {
		if len(word) > 1 && (word[0] == '\'' || word[0] == '"') && word[len(word)-1] == word[0] {
			words[i] = word[1 : len(word)-1]
		}
	}
	if words == nil {
		syntax.Fail(t.Pos, "the command is empty")
	}
	if added := storage.Join(dir, words[0]); must(storage.Exists(storage.Local{}, added)) {
		words[0] = added
	}
	command := exec.CommandContext(x.ctx, words[0], words[1:]...)
	command.Dir, command.Env = dir, os.Environ()
	for key, value := range x.settings { // as in Hive, a.b becomes a_b
		command.Env = append(command.Env, notInVariableName.ReplaceAllString(key, "_")+"="+value)
	}
	return command
}

func pipeTable(at syntax.Pos, f syntax.RowFormat) *schema.Table {
	if f.SerDe == "" {
		f.Properties[schema.FieldDelimiter] = cmp.Or(f.Properties[schema.FieldDelimiter], "\t")
	} else if strings.TrimSpace(f.SerDe) != schema.TextSerDe {
		syntax.Fail(at, "TRANSFORM only passes delimited text")
	}
	t, err := catalog.Define(&syntax.CreateTable{Storage: syntax.Storage{RowFormat: f}})
	syntax.Check(at, err)
	return t
}

// writeLines writes rows as a command receives them: nested values as JSON, and nothing escaped.
func (x *statement) writeLines(file *os.File, rows *plan.Query, d schema.Dialect) {
	w := bufio.NewWriter(file)
	x.run(rows, func(b *batch.Batch) error {
		text := w.AvailableBuffer()
		for row := range b.Rows {
			for i := range b.Columns {
				switch v := &b.Columns[i]; {
				case v.Nulls[row]:
					text = append(text, d.NullString...)
				case v.Type.Kind == schema.Binary:
					text = format.Spell(text, v, row)
				default:
					text = appendCell(text, v, row, false)
				}
				text = append(text, d.Field...)
			}
			text = append(text[:len(text)-len(d.Field)], '\n')
		}
		_, err := w.Write(text)
		return err
	})
	check(w.Flush())
}
