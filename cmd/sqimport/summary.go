package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sqimport/sqimport/importer"
	"github.com/sqimport/sqimport/internal/storage"
)

// summary is the outcome of an import, for a scheduler.
type summary struct {
	Status  string  `json:"status"`
	Error   string  `json:"error,omitempty"`
	Seconds float64 `json:"seconds"`
	*importer.Report
}

// summaryFile is where --summary-json goes. The nil one takes nothing.
type summaryFile struct {
	*console
	path string
}

// openSummary checks the path before any work, and empties the summary of an earlier run, which a
// scheduler would take for this one's if the process were killed.
func (c *console) openSummary(path, targetDir string) (*summaryFile, error) {
	if path == "" {
		return nil, nil
	}
	if path != "-" {
		file, _ := filepath.Abs(path)
		if dir, _ := filepath.Abs(targetDir); targetDir != "" && strings.HasPrefix(file, dir+string(filepath.Separator)) {
			return nil, errors.New("--summary-json lies in --target-dir, where it would be taken for rows; put it elsewhere")
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, fmt.Errorf("--summary-json: %w", err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			return nil, fmt.Errorf("--summary-json: %w", err)
		}
	}
	c.staleSummary = ""
	return &summaryFile{c, path}, nil
}

func (s *summaryFile) write(report *importer.Report, elapsed time.Duration, failure error) error {
	if s == nil {
		return nil
	}
	outcome := summary{Status: "ok", Seconds: elapsed.Seconds(), Report: report}
	if failure != nil {
		outcome.Status, outcome.Error = "failed", failure.Error()
	}
	data, err := json.MarshalIndent(outcome, "", "  ")
	if err != nil {
		return err
	}
	if data = append(data, '\n'); s.path == "-" {
		_, err = s.stdout.Write(data)
		return err
	}
	return os.WriteFile(s.path, data, 0o666)
}

// expectSummary notes the --summary-json of a command line, which may be too wrong to parse.
func (c *console) expectSummary(args []string) {
	for i, arg := range args {
		name, path, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			path = args[i+1]
		}
		switch strings.TrimPrefix(name, "-") {
		case "-summary-json", "summary-json":
			c.staleSummary, _ = storage.LocalPath(strings.Trim(path, `"`))
		case "-options-file", "options-file":
			if read, err := expandOptionsFiles([]string{name, path}); err == nil {
				c.expectSummary(slices.DeleteFunc(read, func(arg string) bool { return strings.Contains(arg, "-options-file") }))
			}
		}
	}
}

// replaceStaleSummary reports a command that failed before its run began, in the place of an earlier
// run's summary. The path comes from a wrong command line, so a file that holds anything else stays.
func (c *console) replaceStaleSummary(failure error) {
	if info, err := os.Stat(c.staleSummary); err != nil || !info.Mode().IsRegular() {
		return
	}
	f, err := os.Open(c.staleSummary)
	if err != nil {
		return
	}
	defer func() { _ = f.Close() }()
	var old summary
	if json.NewDecoder(f).Decode(&old) == nil && old.Status != "" {
		if err := (&summaryFile{c, c.staleSummary}).write(nil, 0, failure); err != nil {
			c.say("sqimport: --summary-json: %v", err)
		}
	}
}
