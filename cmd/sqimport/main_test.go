package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/testdb"
)

// asProgram makes the test binary act as sqimport, for tests that need a process to signal.
const asProgram = "SQIMPORT_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(testdb.Main(m))
}

// site is a database and a directory in which a test runs commands.
type site struct {
	t   *testing.T
	db  *testdb.Database
	dir string
	// program is the name that commands are called by, login their connection flags, and stdin their input.
	program string
	login   []string
	stdin   string
}

func newSite(t *testing.T, sql string) *site { return newSiteOn(t, testdb.Shared(t), sql) }

func newSiteOn(t *testing.T, server *testdb.Server, sql string) *site {
	t.Helper()
	s := &site{t: t, db: server.NewDatabase(t), dir: t.TempDir(), program: "sqimport"}
	s.login = []string{"--connect", s.db.URL(), "--username", "root"}
	s.sql(sql)
	return s
}

// sql runs statements with every date allowed.
func (s *site) sql(statements string) {
	s.t.Helper()
	if statements != "" {
		s.db.Exec(s.t, "SET sql_mode = 'ALLOW_INVALID_DATES';"+statements)
	}
}

// argv splits line at spaces and adds more as they are. A leading @ stands for the site's directory,
// and a lone % for its login.
func (s *site) argv(line string, more ...string) []string {
	argv := []string{s.program}
	for _, arg := range append(strings.Fields(line), more...) {
		if name, ok := strings.CutPrefix(arg, "@"); ok {
			argv = append(argv, s.path(name))
		} else if arg == "%" {
			argv = append(argv, s.login...)
		} else {
			argv = append(argv, arg)
		}
	}
	return argv
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (s *site) run(line string, more ...string) outcome {
	var stdout, stderr bytes.Buffer
	c := &console{stdin: strings.NewReader(s.stdin), stdout: &stdout, stderr: &stderr}
	code := c.main(s.t.Context(), s.argv(line, more...))
	return outcome{code, stdout.String(), stderr.String()}
}

// ok runs a command that must succeed.
func (s *site) ok(line string, more ...string) outcome {
	s.t.Helper()
	o := s.run(line, more...)
	if o.code != 0 {
		s.t.Fatalf("%s %q: exit %d\n%s", line, more, o.code, o.stderr)
	}
	return o
}

// fails runs a command that must exit 1 with want in its last line.
func (s *site) fails(want, line string, more ...string) outcome {
	s.t.Helper()
	o := s.run(line, more...)
	lines := strings.Split(strings.TrimSpace(o.stderr), "\n")
	if o.code != 1 || !strings.Contains(lines[len(lines)-1], want) {
		s.t.Fatalf("%s %q: exit %d, want 1 and %q\n%s", line, more, o.code, want, o.stderr)
	}
	return o
}

// start runs a command as a process of its own.
func (s *site) start(line string, more ...string) (*exec.Cmd, *bytes.Buffer) {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), os.Args[0], s.argv(line, more...)[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0"), &stderr
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	return cmd, &stderr
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(s.path(name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(data)
}

func (s *site) write(name, text string) {
	s.t.Helper()
	if err := os.MkdirAll(filepath.Dir(s.path(name)), 0o777); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(s.path(name), []byte(text), 0o666); err != nil {
		s.t.Fatal(err)
	}
}

// list returns the names in a directory that match a pattern, hidden ones too.
func (s *site) list(pattern string) []string {
	paths, _ := filepath.Glob(s.path(pattern))
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths
}

// lines returns the lines of a directory's text parts, sorted.
func (s *site) lines(dir string) []string {
	s.t.Helper()
	var lines []string
	for _, name := range s.list(dir + "/part-*") {
		for line := range strings.Lines(s.read(dir + "/" + name)) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	slices.Sort(lines)
	return lines
}

// holds checks a directory's lines, in any order.
func (s *site) holds(dir string, want ...string) {
	s.t.Helper()
	if got := s.lines(dir); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("%s holds\n%q\nwant\n%q", dir, got, want)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in\n%s", part, text)
		}
	}
}

// numbers returns SQL for a derived table whose column n runs from 1 to count, at most 100,000.
func numbers(count string) string {
	digits := "(SELECT 0 d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	return "(SELECT * FROM (SELECT 1 + a.d + 10*b.d + 100*c.d + 1000*d.d + 10000*e.d AS n FROM " +
		digits + " a, " + digits + " b, " + digits + " c, " + digits + " d, " + digits + " e) every WHERE n <= " + count + ") numbers"
}
