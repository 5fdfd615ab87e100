//go:build cgo

package hql

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/storage"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// TestScripts runs each testdata/*.test in a session and warehouse of its own. A file is blocks
// with blank lines between them: statements, a line of four dashes, and what they print. Notes
// and the first line of an error count as output, and an empty line is written as a dot.
// ${dir} is a scratch directory.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.test")
	if err != nil || len(paths) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".test"), func(t *testing.T) {
			t.Parallel()
			runScript(t, path)
		})
	}
}

func runScript(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	s, err := Open(t.Context(), Options{FS: storage.Local{}, Warehouse: filepath.Join(dir, "warehouse"), Results: &out, Messages: &out,
		Variables: map[string]string{"dir": dir}, Debug: true})
	if err != nil {
		t.Fatal(err)
	}
	var blocks []string
	line := 1
	for block := range strings.SplitSeq(strings.TrimRight(string(text), "\n"), "\n\n") {
		script, want, _ := strings.Cut(block+"\n", "----\n")
		out.Reset()
		if err := s.Run(t.Context(), "error", script); err != nil {
			first, _, _ := strings.Cut(err.Error(), "\n")
			fmt.Fprintln(&out, first)
		}
		got := ""
		for row := range strings.Lines(strings.ReplaceAll(out.String(), dir, "${dir}")) {
			if row = strings.TrimRight(row, " \t\n"); row == "" {
				row = "."
			}
			got += row + "\n"
		}
		if got != want && !*update {
			t.Errorf("%s:%d:\n%s---- got\n%s---- want\n%s", path, line, script, got, want)
		}
		blocks, line = append(blocks, script+"----\n"+got), line+strings.Count(block, "\n")+2
	}
	if *update {
		err = os.WriteFile(path, []byte(strings.Join(blocks, "\n")), 0o666)
	}
	if err := errors.Join(err, s.Close()); err != nil {
		t.Fatal(err)
	}
}
