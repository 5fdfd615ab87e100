package main

import (
	"bufio"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/sqimport/sqimport/importer"
)

func plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return humanize.Comma(int64(n)) + " " + noun + "s"
}

// printable quotes a name that could disturb a terminal or a log.
func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// oneLine keeps an error on one line, though the server's may quote SQL with line breaks.
type oneLine struct{ error }

var lineBreak = regexp.MustCompile(`\s*[\r\n]\s*`)

func (e oneLine) Error() string { return lineBreak.ReplaceAllString(e.error.Error(), " ") }
func (e oneLine) Unwrap() error { return e.error }

// alignTable sets a table's first column flush left and the others flush right.
func alignTable(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		lines[n] = runewidth.FillRight(row[0], widths[0])
		for i := 1; i < len(row); i++ {
			lines[n] += "  " + runewidth.FillLeft(row[i], widths[i])
		}
	}
	return strings.Join(lines, "\n")
}

func (c *console) printReport(report *importer.Report, elapsed time.Duration) {
	line := func(name string, t importer.TableReport) []string {
		return []string{name, humanize.Comma(t.Rows), humanize.Bytes(uint64(t.Bytes)), strconv.Itoa(t.Parts), fmt.Sprintf("%.1fs", t.Seconds)}
	}
	rows, total := [][]string{{"TABLE", "ROWS", "BYTES", "PARTS", "TIME"}}, importer.TableReport{Seconds: elapsed.Seconds()}
	for _, t := range report.Tables {
		rows = append(rows, line(t.Name, t))
		total.Rows, total.Bytes, total.Parts = total.Rows+t.Rows, total.Bytes+t.Bytes, total.Parts+t.Parts
	}
	if len(report.Tables) > 1 {
		rows = append(rows, line("total", total))
	}
	c.say("%s", alignTable(rows))
	for _, t := range report.Tables {
		if t.ZeroDates > 0 {
			c.say("%s: %s (0000-00-00) replaced, by NULL unless zeroDateTimeBehavior says otherwise.", t.Name, plural(t.ZeroDates, "zero date"))
		}
		if t.Escaped > 0 {
			c.say("%s: %s escaped.", t.Name, plural(t.Escaped, "value"))
		}
		if t.Caveat != "" {
			c.say("%s: %s.", t.Name, t.Caveat)
		}
		if t.NoDDL != "" {
			c.say("%s: no DDL is written, as Hive would not read the files exactly: %s.", t.Name, t.NoDDL)
		}
		if t.LastValue != "" {
			c.say("%s: the next run continues by itself, as if given --last-value %s", t.Name, t.LastValue)
		}
	}
	destination := report.Destination
	if len(report.Tables) == 1 {
		destination = report.Tables[0].Dir
	}
	c.say("Retrieved %d records. Published in %s after %.1fs.", total.Rows, destination, elapsed.Seconds())
}

// printPlan prints a dry run as a HiveQL script, with the plan in its comments.
func (c *console) printPlan(report *importer.Report) error {
	out := bufio.NewWriter(c.stdout)
	comment := func(format string, args ...any) {
		_, _ = out.WriteString("-- " + strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ") + "\n")
	}
	for _, t := range report.Tables {
		comment("%s: about %s, in %s, into %s", t.Source, plural(t.Rows, "row"), plural(t.Parts, "split"), t.Dir)
		for _, statement := range t.Statements {
			comment("%s", statement)
		}
		if t.NoDDL != "" {
			comment("no DDL: %s", t.NoDDL)
		}
		_, _ = out.WriteString(t.DDL + "\n") // Flush reports a failure
	}
	return out.Flush()
}
