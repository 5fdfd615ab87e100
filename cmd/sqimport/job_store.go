package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/sqimport/sqimport/importer"
)

// savedJob is a job's file.
type savedJob struct {
	Command  string   `json:"command"`
	Flags    []string `json:"flags"`
	Operands []string `json:"operands,omitempty"`
	// LastValue counts only when the destination has no mark of its own: on the first run, or when
	// something takes the files away each night.
	LastValue *string `json:"last_value,omitempty"`

	path string
}

const jobSuffix = ".json"

func jobsDir() (string, error) {
	if dir := os.Getenv("SQIMPORT_JOBS"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a directory for jobs in SQIMPORT_JOBS", err)
	}
	return filepath.Join(dir, "sqimport", "jobs"), nil
}

func jobPath(name string) (string, error) {
	if name == "" {
		return "", errors.New("the job's name is empty")
	}
	dir, err := jobsDir()
	return filepath.Join(dir, url.PathEscape(name)+jobSuffix), err
}

func jobNames() ([]string, error) {
	dir, err := jobsDir()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		escaped, isJob := strings.CutSuffix(e.Name(), jobSuffix)
		if name, err := url.PathUnescape(escaped); isJob && err == nil {
			names = append(names, name)
		}
	}
	return names, nil
}

func loadJob(name string) (job *savedJob, err error) {
	job = &savedJob{}
	if job.path, err = jobPath(name); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(job.path)
	if err != nil {
		return nil, noSuchJob(name, err)
	}
	if err := json.Unmarshal(data, job); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); delete the job and create it again", job.path, err)
	}
	return job, nil
}

func deleteJob(name string) error {
	path, err := jobPath(name)
	if err != nil {
		return err
	}
	return noSuchJob(name, os.Remove(path))
}

func noSuchJob(name string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	names, _ := jobNames()
	return fmt.Errorf("there is no job %q%s", name, hintOr(name, names, "; job --list shows the jobs"))
}

func (j *savedJob) create(name string) (err error) {
	if j.path, err = jobPath(name); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	if err = j.save(os.Link); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the job %q already exists; job --delete removes it", name)
	}
	return err
}

// remember keeps the last value of a run. The nil job keeps nothing.
func (j *savedJob) remember(report *importer.Report) error {
	if j == nil || report.Tables[0].LastValue == "" {
		return nil
	}
	j.LastValue = &report.Tables[0].LastValue
	return j.save(os.Rename)
}

// save writes a temporary file, which place then gives the job's name.
func (j *savedJob) save(place func(from, to string) error) error {
	data, err := json.MarshalIndent(j, "", "  ")
	if err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(j.path), ".job-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	_, err = f.Write(append(data, '\n'))
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return place(f.Name(), j.path)
}
