//go:build cgo && linux

package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"github.com/sqimport/sqimport/internal/storage/remote"
)

// pseudoTerminal returns the user's end of a new terminal, and the program's.
func pseudoTerminal(t *testing.T) (user, program *os.File) {
	user, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = user.Close() })
	number, err := unix.IoctlGetInt(int(user.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(user.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		program, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return user, program
}

// Each step types only once the screen shows that the prompt is ready for it.
func TestPrompt(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("SQIMPORT_HISTORY", "history")
	if err := unix.Mkfifo("pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	user, program := pseudoTerminal(t)
	var results strings.Builder
	ended := make(chan error, 1)
	go func() {
		defer program.Close() //nolint:errcheck // it ends the reading of the screen
		c := &console{stdin: program, stdout: &results, stderr: program, fs: remote.New(&remote.Settings{})}
		ended <- c.run(t.Context(), []*cli.Command{c.runHQLCommand()}, []string{"run-hql"})
	}()
	screen := bufio.NewReader(user)
	await := func(texts ...string) {
		t.Helper()
		for _, text := range texts {
			for seen := ""; !strings.HasSuffix(seen, text); {
				b, err := screen.ReadByte()
				if seen += string(b); err != nil {
					t.Fatalf("the screen shows %q, and not %q", seen, text)
				}
			}
		}
	}
	press := func(keys string, shown ...string) {
		t.Helper()
		if _, err := user.WriteString(keys); err != nil {
			t.Fatal(err)
		}
		await(shown...)
	}
	const ready, up, controlC, controlD = "hql (default)> ", "\x1b[A", "\x03", "\x04"
	await(ready)
	press("CREATE TABLE planets AS\r", "\n             > ")
	press("SELECT 'Mars' name;\r", "\n", ready)
	press("SELECT name FROM pla\t;\r", "\n", ready)
	press(up+"\r", "\n", ready)
	press("SELECT 'dropped';"+controlC, "\n", ready)
	press("SELECT nme FROM planets;\r", "did you mean name?", ready)
	press("SET my.password=x;\r", "\n", ready)

	press("!cat pipe\r")
	pipe, err := os.OpenFile("pipe", os.O_WRONLY, 0) // returns once cat is running
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close() //nolint:errcheck // nothing is written
	if err := unix.Kill(os.Getpid(), unix.SIGINT); err != nil {
		t.Fatal(err)
	}
	await("cancelled", ready)

	press(controlD)
	if err := <-ended; err != nil || results.String() != "Mars\nMars\n" {
		t.Errorf("the prompt printed %q, and ended with %v", &results, err)
	}
	const want = "CREATE TABLE planets AS SELECT 'Mars' name;\nSELECT name FROM planets;\nSELECT name FROM planets;\nSELECT nme FROM planets;\n!cat pipe\n"
	if got, err := os.ReadFile("history"); string(got) != want {
		t.Errorf("the history is\n%s%v", got, err)
	}
}
