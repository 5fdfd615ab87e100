package syntax

import "strings"

// Chunk is one statement of a script, without its semicolon and leading comments.
type Chunk struct {
	Text         string
	Line, Column int  // of the first character, from 1
	Terminated   bool // false for a last statement that has no semicolon
}

// Split cuts a script at each semicolon outside quotes and comments. Variables
// are substituted between Split and Parse, because a statement may set one.
func Split(script string) []Chunk {
	var chunks []Chunk
	script = strings.TrimPrefix(script, "\ufeff")
	line, lineStart, counted := 1, 0, 0
	for start := skipBlank(script, 0); start < len(script); start = skipBlank(script, start) {
		for ; counted < start; counted++ {
			if script[counted] == '\n' {
				line, lineStart = line+1, counted+1
			}
		}
		end := statementEnd(script, start)
		if text := strings.TrimSpace(script[start:end]); text != "" {
			chunks = append(chunks, Chunk{Text: text, Line: line, Column: start - lineStart + 1, Terminated: end < len(script)})
		}
		start = end + 1
	}
	return chunks
}

func statementEnd(s string, i int) int {
	// A path in a command may hold /*, which opens no comment there.
	command := commandOf(s[i:]) != ""
	for i < len(s) && s[i] != ';' {
		switch c := s[i]; {
		case c == '\'' || c == '"' || c == '`':
			i, _ = quotedEnd(s, i)
		case c == '\\':
			i += 2
		case command && c == '/':
			i++
		default:
			i = max(i+1, skipBlank(s, i))
		}
	}
	return min(i, len(s))
}

// skipBlank passes white space, comments and hints.
func skipBlank(s string, i int) int {
	for i < len(s) {
		switch {
		case s[i] <= ' ':
			i++
		case strings.HasPrefix(s[i:], "--"):
			n := strings.IndexByte(s[i:], '\n')
			if n < 0 {
				return len(s)
			}
			i += n
		case strings.HasPrefix(s[i:], "/*"):
			n := strings.Index(s[i+2:], "*/")
			if n < 0 {
				return i
			}
			i += n + 4
		default:
			return i
		}
	}
	return i
}

// quotedEnd returns the offset after the quoted text that starts at i.
func quotedEnd(s string, i int) (end int, closed bool) {
	quote := s[i]
	for i++; i < len(s); i++ {
		switch {
		case s[i] == '\\' && quote != '`', s[i] == '`' && quote == '`' && strings.HasPrefix(s[i:], "``"):
			i++
		case s[i] == quote:
			return i + 1, true
		}
	}
	return len(s), false
}

// commandOf returns the name of the client command that text starts with, or "" for SQL.
func commandOf(text string) string {
	if strings.HasPrefix(text, "!") {
		return "!"
	}
	end := wordEnd(text, 0)
	switch word := strings.ToLower(text[:end]); word {
	case "set", "reset", "add", "list", "dfs", "source", "reload", "quit", "exit":
		return word
	case "delete":
		if next := skipBlank(text, end); !strings.EqualFold(text[next:wordEnd(text, next)], "from") {
			return word
		}
	}
	return ""
}
