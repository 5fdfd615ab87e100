package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/sqimport/sqimport/hql"
	"github.com/sqimport/sqimport/hql/syntax"
)

// prompt reads statements from a terminal.
type prompt struct {
	session *hql.Session
	in, out *os.File
	editor  *term.Terminal
	typed   string // the lines so far of a statement
	keys    []byte // read, and not yet given to the editor
	dropped bool   // Ctrl-C has ended the line
}

// runPrompt runs what the user types, until QUIT or Ctrl-D. Ctrl-C cancels the running statement, or drops the one being typed.
func (c *console) runPrompt(ctx context.Context, session *hql.Session, in, out *os.File) error {
	p := &prompt{session: session, in: in, out: out}
	p.editor = term.NewTerminal(p, "")
	history := openHistory()
	p.editor.History, p.editor.AutoCompleteCallback = history, p.complete
	interrupts := make(chan os.Signal, 1)
	signal.Reset(os.Interrupt)
	signal.Notify(interrupts, os.Interrupt) // between statements it must not end the process
	defer signal.Stop(interrupts)
	c.say("End a statement with a semicolon. Tab completes, Ctrl-C cancels and Ctrl-D leaves.")
	for !session.Ended() {
		script, err := p.readStatement(ctx)
		if errors.Is(err, io.EOF) {
			c.say("")
			return nil
		} else if err != nil {
			return err
		}
		history.keep(script)
		running, stop := signal.NotifyContext(ctx, os.Interrupt)
		c.fs.Heed(running)
		err = session.Run(running, "prompt", script)
		if c.fs.Heed(ctx); running.Err() != nil && err != nil {
			err = errors.New("\ncancelled")
		}
		if stop(); err != nil {
			c.say("%v", err)
		}
	}
	return nil
}

func (p *prompt) readStatement(ctx context.Context) (string, error) {
	before, err := term.MakeRaw(int(p.in.Fd()))
	if err != nil {
		return "", err
	}
	defer term.Restore(int(p.in.Fd()), before) //nolint:errcheck // a terminal that is gone needs no restoring
	done := make(chan error, 1)
	go func() { done <- p.readLines() }()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		return p.typed, err
	}
}

func (p *prompt) readLines() error {
	for p.typed = ""; ; {
		label := "hql (" + p.session.Database() + ")"
		if p.typed != "" {
			label = strings.Repeat(" ", len(label))
		}
		if width, height, err := term.GetSize(int(p.out.Fd())); err == nil && width > 0 {
			_ = p.editor.SetSize(width, height) // it only redraws
		}
		p.editor.SetPrompt(label + "> ")
		line, err := p.editor.ReadLine()
		if err != nil {
			return err
		}
		p.typed += line + "\n"
		if chunks := syntax.Split(p.typed); p.dropped || len(chunks) == 0 {
			p.typed, p.dropped = "", false
		} else if last := chunks[len(chunks)-1]; last.Terminated || last.Text == "quit" || last.Text == "exit" || last.Text[0] == '!' {
			return nil
		}
	}
}

// Read gives the editor keys. The editor would take Ctrl-C for the end of the input, so that becomes Enter.
func (p *prompt) Read(buffer []byte) (int, error) {
	const controlC = 3
	if len(p.keys) == 0 {
		n, err := p.in.Read(buffer)
		if n == 0 {
			return 0, err
		}
		p.keys = bytes.Clone(buffer[:n])
	}
	end := bytes.IndexByte(p.keys, controlC)
	if end == 0 {
		p.keys[0], p.dropped, end = '\r', true, 1
	} else if end < 0 {
		end = len(p.keys)
	}
	n := copy(buffer, p.keys[:end])
	p.keys = p.keys[n:]
	return n, nil
}

func (p *prompt) Write(text []byte) (int, error) { return p.out.Write(text) }

// complete extends the word before the cursor as far as its completions agree, or else lists them.
func (p *prompt) complete(line string, at int, key rune) (string, int, bool) {
	if key != '\t' {
		return "", 0, false
	}
	start := strings.LastIndexAny(line[:at], " ,.()`=<>+-*/") + 1
	prefix := line[start:at]
	if prefix == "" { // indentation, perhaps pasted
		return line[:at] + "  " + line[at:], at + 2, true
	}
	words := p.session.Completions(p.typed+line, prefix)
	if len(words) == 0 {
		return line[:at] + " " + line[at:], at + 1, true
	}
	common, last := words[0], words[len(words)-1]
	for !strings.HasPrefix(last, common) {
		common = common[:len(common)-1]
	}
	if len(words) > 1 && len(common) <= len(prefix) {
		_, _ = p.editor.Write([]byte(strings.Join(words[:min(len(words), 60)], "  ") + "\n"))
		return line, at, true
	}
	if prefix != strings.ToLower(prefix) {
		common = strings.ToUpper(common)
	}
	return line[:start] + common + line[at:], start + len(common), true
}

// history is a term.History of whole statements, kept in a file that only its owner can read.
type history struct {
	path    string
	entries []string
}

const historyLength = 1000

func openHistory() *history {
	h := &history{path: os.Getenv("SQIMPORT_HISTORY")}
	if home, err := os.UserHomeDir(); err == nil {
		h.path = cmp.Or(h.path, filepath.Join(home, ".sqimport_history"))
	}
	text, _ := os.ReadFile(h.path) // the prompt works without one
	h.entries = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	h.entries = h.entries[max(0, len(h.entries)-historyLength):]
	return h
}

// keep adds a script. Its lines become one, unless a comment would then swallow the rest.
func (h *history) keep(script string) {
	entries := []string{strings.ReplaceAll(strings.TrimSpace(script), "\n", " ")}
	if strings.Contains(script, "--") {
		entries = strings.Split(strings.TrimSpace(script), "\n")
	}
	h.entries = append(h.entries, entries...)
	if slices.ContainsFunc([]string{"password", "secret", "account.key", "connection.string", "token"}, func(word string) bool {
		return strings.Contains(strings.ToLower(script), word)
	}) {
		return
	}
	if f, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = f.WriteString(strings.Join(entries, "\n") + "\n")
		_ = f.Close()
	}
}

func (*history) Add(string) {}

func (h *history) Len() int { return len(h.entries) }

func (h *history) At(age int) string { return h.entries[len(h.entries)-1-age] }
