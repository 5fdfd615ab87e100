package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/storage/remote"
)

func TestNormalize(t *testing.T) {
	c := &console{fs: remote.New(&remote.Settings{})}
	for line, want := range map[string]string{
		`import -m1 -table t --m 2 -z`:               "import --num-mappers=1 --table=t --num-mappers=2 --compress",
		`import -Da=b -D c=d --where="x=1" -e -1`:    "import --D=a=b --D=c=d --where=x=1 --query=-1",
		`import --password "a" --enclosed-by " -- x`: `import --password="a" --enclosed-by=" -- x`,
		`import --table --append`:                    "--table needs a value",
		`import --table a b`:                         `unexpected argument "b" after --table; put a value that holds spaces in quotes`,
		`import-all-tables --table t`:                "import-all-tables has no flag --table; sqimport import-all-tables --help lists its flags",
		`improt`:                                     `unknown command "improt"; did you mean import?`,
	} {
		args, err := c.normalize(c.commands(), strings.Fields(line))
		got := strings.Join(args, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestMistakesDoNotShowAPassword(t *testing.T) {
	c := &console{fs: remote.New(&remote.Settings{})}
	for _, args := range [][]string{
		{"import", "-P=secret"},
		{"import", "jdbc:mysql://u:secret@h/d"},
		{"import", "--table", "t", "–password=secret"},
		{"import", "--connect jdbc:mysql://u:secret@h/d"},
		{"import --password secret"},
	} {
		if _, err := c.normalize(c.commands(), args); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v", args, err)
		}
	}
}

func TestParseOptions(t *testing.T) {
	args, err := parseOptions("# note\r\n--table\n  t \n\n--where\n\"a = 'b' \"\n--columns\na,\\\n  b\n--query 'x y'\n")
	if got, want := fmt.Sprintf("%q", args), `["--table" "t" "--where" "a = 'b' " "--columns" "a,b" "--query" "x y"]`; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := parseOptions("--escaped-by\n\\\n"); err == nil {
		t.Error("a continued last line is accepted")
	}
}

func TestParseDelimiter(t *testing.T) {
	for value, want := range map[string]string{`|`: "|", `||`: "|", `þ`: "þ", `\t`: "\t", `\001`: "\x01", `\0174`: "|", `\0x7c`: "|", `\0`: "", `\000`: "", `\`: `\`} {
		if got, err := parseDelimiter(value); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", value, got, err, want)
		}
	}
	for _, value := range []string{``, `\u0001`, `\174`, `\r\n`, `\09`} {
		if got, err := parseDelimiter(value); err == nil {
			t.Errorf("%s gives %q, want an error", value, got)
		}
	}
}

func TestGaugeStatus(t *testing.T) {
	g := gauge{unit: "rows", read: func() (int64, int64, bool) { return 20_000, 95_000, false }}
	if got := g.status(2e9); got != "20,000 rows, 10,000/s, 8s left" {
		t.Error(got)
	}
}

func TestHelpShowsEveryCommandsExample(t *testing.T) {
	s := &site{t: t, program: "sqimport"}
	for _, command := range (&console{}).commands() {
		wantIn(t, s.ok(command.Name+" --help").stdout, "sqimport "+command.Name+": "+command.Usage)
	}
	wantIn(t, s.ok("help import").stdout, "--num-mappers, -m N")
}

func TestBashCompletion(t *testing.T) {
	script := (&site{t: t, program: "sqimport"}).ok("completion bash").stdout
	for words, want := range map[string]string{"list-t": "list-tables", "import --targ": "--target-dir", "import --table or": ""} {
		ask := "COMP_WORDS=(sqimport " + words + "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _sqimport; printf %s \"${COMPREPLY[*]}\""
		if got, err := exec.Command("bash", "-c", script+ask).CombinedOutput(); string(got) != want || err != nil {
			t.Errorf("%s completes to %q, %v", words, got, err)
		}
	}
}
