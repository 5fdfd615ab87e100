package warehouse

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/sqimport/sqimport/internal/storage"
)

// Pinned is one version of a directory. It stays whole until it is closed, whatever is published meanwhile.
type Pinned struct {
	// Path leads to this version, for this process only. Messages should name the directory that was asked for.
	Path string
	io.Closer
}

// Pin holds the present version of dir. Close it before committing a change to dir: on a file
// system that cannot exchange directories, the commit waits for it.
func Pin(ctx context.Context, fsys storage.FS, dir string) (*Pinned, error) {
	var p Pinned
	err := retryBusy(ctx, forever, func() (err error) {
		p.Path, p.Closer, err = fsys.Pin(dir)
		if errors.Is(err, storage.ErrBusy) && fsys.Installer(dir) != nil { // its writer may have died in mid-change
			w, claimErr := claim(ctx, fsys, workPath(dir), 0)
			if claimErr == nil {
				w.release(w.resumable())
			} else if !errors.Is(claimErr, storage.ErrBusy) && !errors.Is(claimErr, fs.ErrPermission) {
				return claimErr
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &p, nil
}

// Walk visits everything below dir in name order, by its relative path. It enters a directory if visit returns true.
func Walk(fsys storage.FS, dir string, visit func(name string, isDir bool) (bool, error)) error {
	var walk func(prefix string) error
	walk = func(prefix string) error {
		entries, err := fsys.ReadDir(storage.Join(dir, prefix))
		if err != nil {
			return err
		}
		for _, e := range entries {
			name := storage.Join(prefix, e.Name())
			enter, err := visit(name, e.IsDir())
			if err == nil && enter && e.IsDir() {
				err = walk(name)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return walk("")
}

// DataFiles returns the relative paths of the files below dir that Hive would read.
func DataFiles(fsys storage.FS, dir string) ([]string, error) {
	var names []string
	err := Walk(fsys, dir, func(name string, isDir bool) (bool, error) {
		visible := !storage.Hidden(filepath.Base(name))
		if visible && !isDir {
			names = append(names, name)
		}
		return visible, nil
	})
	return names, err
}
