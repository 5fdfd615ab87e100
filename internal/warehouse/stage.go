package warehouse

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/sqimport/sqimport/internal/storage"
)

// Stage is the next version of one directory.
type Stage struct {
	*work
	target  string
	exists  bool
	outcome outcome
	keep    bool // the work outlives the transaction
}

type outcome uint8

const (
	replace outcome = iota
	remove
	leave
)

func (s *Stage) prepare() error {
	info, err := s.fs.Stat(s.target)
	if s.exists = err == nil; s.exists && !info.IsDir() {
		return fmt.Errorf("%s is a file, not a directory", s.target)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !s.keep {
		return s.Clear()
	}
	return s.begin()
}

// begin readies the next version, with whatever it holds.
func (s *Stage) begin() error {
	if s.installer != nil {
		return s.installer.Draft(s.Dir())
	}
	if err := s.fs.MkdirAll(s.Dir()); err != nil || !s.exists {
		return err
	}
	return s.fs.CopyAccess(s.target, s.Dir())
}

// Target returns the absolute path that the commit replaces. No other writer changes it meanwhile.
func (s *Stage) Target() string { return s.target }

// Exists reports whether the target exists.
func (s *Stage) Exists() bool { return s.exists }

// Dir returns the directory in which to build the next version.
func (s *Stage) Dir() string { return s.path(newName) }

// Clear empties the next version and drops the journal.
func (s *Stage) Clear() error {
	s.keep = false
	if err := s.clear(); err != nil {
		return err
	}
	return s.begin()
}

// Scratch returns a directory on the same file system that is never published.
func (s *Stage) Scratch() (string, error) {
	dir := s.path(scratchName)
	if err := s.fs.MkdirAll(dir); err != nil {
		return "", err
	}
	return dir, s.fs.CopyAccess(s.Dir(), dir)
}

// WriteFile puts a small file in the next version, in the place of any kept one.
func (s *Stage) WriteFile(name string, data []byte) error {
	return storage.WriteFile(s.fs, storage.Join(s.Dir(), name), data)
}

// Keep carries the target's present files into the next version as hard links. It asks keep about
// each file and directory by its relative path, and passes over files that are already staged.
func (s *Stage) Keep(keep func(name string) bool) error {
	if !s.exists {
		return nil
	}
	present, pin, err := s.fs.Pin(s.target) // on a store, one listing of all of it
	if err != nil {
		return err
	}
	defer func() { _ = pin.Close() }()
	return Walk(s.fs, present, func(name string, isDir bool) (bool, error) {
		if strings.HasPrefix(name, markerPrefix) || !keep(name) {
			return false, nil
		}
		from, to := storage.Join(present, name), storage.Join(s.Dir(), name)
		if isDir {
			if err := s.fs.MkdirAll(to); err != nil {
				return false, err
			}
			return true, s.fs.CopyAccess(from, to)
		}
		if err := s.fs.Link(from, to); !errors.Is(err, fs.ErrExist) {
			return false, err
		}
		return false, nil
	})
}

// Remove makes the commit delete the target instead of replacing it.
func (s *Stage) Remove() { s.outcome = remove }

// Leave makes the commit leave the target as it is.
func (s *Stage) Leave() { s.outcome = leave }

// SaveJournal records progress. From now on the staged work outlives a failure, for Txn.Resume.
// Neither the journal nor the files are synced, so check the files before trusting them.
func (s *Stage) SaveJournal(data []byte) error {
	path := s.path(journalName)
	if s.installer != nil {
		s.keep = true
		return storage.WriteFile(s.fs, path, data)
	}
	if err := storage.WriteFile(s.fs, path+tempSuffix, data); err != nil {
		return err
	}
	s.keep = true
	return s.fs.Rename(path+tempSuffix, path)
}

// Journal returns what a failed run last saved, or nil.
func (s *Stage) Journal() ([]byte, error) {
	if !s.keep {
		return nil, nil
	}
	return storage.ReadFile(s.fs, s.path(journalName))
}
