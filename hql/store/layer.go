package store

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// layer is a locked directory and what a statement lays over it. Until it is filled, its stage holds
// only the new files, so that a small write to a large table stays small.
type layer struct {
	*warehouse.Stage
	fsys  storage.FS
	edits map[string]edit // by directory, relative to the target, which is "."
	// filled says that the stage is the whole next version, and that edits no longer matter.
	filled bool
}

// edit says what becomes of a directory's present files. A later one never weakens an earlier one.
type edit uint8

const (
	added   edit = iota // they stay
	emptied             // only the hidden ones stay
	removed
)

// open records an edit of a directory, applies it to what is staged already, and returns the staged directory.
func (l *layer) open(name string, e edit) (string, error) {
	staged := storage.Join(l.Dir(), name)
	if _, again := l.edits[name]; !again && !l.filled {
		if err := l.mirror(name); err != nil {
			return "", err
		}
	}
	if l.edits[name] = max(l.edits[name], e); e == removed {
		return staged, l.fsys.RemoveAll(staged)
	}
	if err := l.fsys.MkdirAll(staged); err != nil || e == added {
		return staged, err
	}
	entries, err := l.fsys.ReadDir(staged)
	for _, entry := range entries {
		if err == nil && !storage.Hidden(entry.Name()) {
			err = l.fsys.RemoveAll(storage.Join(staged, entry.Name()))
		}
	}
	return staged, err
}

// mirror stages the existing directories on the way to name, with their permissions.
// It fills the layer instead if that way leads over a symbolic link, or on a store, which cannot move a stage.
func (l *layer) mirror(name string) error {
	if storage.IsRemote(l.Target()) {
		return l.fill()
	}
	if name == "." {
		return nil
	}
	if err := l.mirror(filepath.Dir(name)); err != nil || l.filled {
		return err
	}
	present, staged := storage.Join(l.Target(), name), storage.Join(l.Dir(), name)
	info, err := l.fsys.Stat(present)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if resolved, err := l.fsys.Resolve(present); err != nil || resolved != present || !info.IsDir() {
		return l.fill()
	}
	if err := l.fsys.MkdirAll(staged); err != nil {
		return err
	}
	return l.fsys.CopyAccess(present, staged)
}

// keeps reports whether a present file or directory belongs in the next version, if its parent does.
func (l *layer) keeps(name string) bool {
	base := filepath.Base(name)
	abandoned := strings.HasPrefix(base, ".sqimport-") // the stage of a partition whose writer died
	return !abandoned && l.edits[name] != removed && (l.edits[filepath.Dir(name)] == added || storage.Hidden(base))
}

// fill links the present files that stay into the stage.
func (l *layer) fill() error {
	if l.filled {
		return nil
	}
	l.filled = true
	return l.Keep(l.keeps)
}

// names lists a directory of the next version.
func (l *layer) names(name string) (map[string]bool, error) {
	dirs := []string{l.Dir()}
	if !l.filled && l.edits[name] == added {
		dirs = append(dirs, l.Target())
	}
	names := map[string]bool{}
	for _, dir := range dirs {
		entries, err := l.fsys.ReadDir(storage.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			names[strings.ToLower(entry.Name())] = true
		}
	}
	return names, nil
}

// Place is a directory that takes new files.
type Place struct {
	// Dir is where to write them. It may lack the files that are there already.
	Dir   string
	layer *layer
	name  string
}

// Names returns the names that are taken, in lower case, as some file systems ignore it.
func (p Place) Names() (map[string]bool, error) { return p.layer.names(p.name) }
