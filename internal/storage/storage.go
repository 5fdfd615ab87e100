// Package storage is the seam between sqimport and the file system that holds a warehouse.
package storage

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FS is a file system. A missing path is fs.ErrNotExist, and an existing one in the way is fs.ErrExist.
type FS interface {
	// Qualify turns a path as a user wrote it into an absolute one. A bare path is on the default
	// file system. Every other method takes a bare path as local.
	Qualify(path string) (string, error)
	// Installer returns what replaces directories at path, or nil where Exchange and Rename do.
	Installer(path string) Installer

	// Create makes or empties a file. Its bytes are durable only after Sync.
	Create(path string) (io.WriteCloser, error)
	Open(path string) (File, error)
	// Stat follows symbolic links.
	Stat(path string) (fs.FileInfo, error)
	// ReadDir lists a directory in name order.
	ReadDir(path string) ([]fs.DirEntry, error)
	MkdirAll(path string) error
	// Remove removes a file or an empty directory.
	Remove(path string) error
	// RemoveAll succeeds if the path is missing.
	RemoveAll(path string) error
	// Rename replaces a file at to, but not a directory with entries.
	Rename(from, to string) error
	// Exchange swaps two directories in one step, or returns errors.ErrUnsupported.
	Exchange(a, b string) error
	// Link gives the file at from a second name. Neither may be written afterwards.
	Link(from, to string) error
	// Sync makes each file's bytes or directory's entries durable. One call for many is the quickest.
	Sync(paths ...string) error
	// CopyAccess gives the directory to the permissions and group of from.
	CopyAccess(from, to string) error
	// Resolve returns the absolute path without symbolic links. The path need not exist.
	// It fails for a directory that cannot be renamed, such as a mount point.
	Resolve(path string) (string, error)
	// TryLock locks an existing file or directory against other locks and pins, or returns
	// ErrBusy. The lock ends when it is closed or its process dies.
	TryLock(path string) (io.Closer, error)
	// Pin holds a directory against TryLock, and returns a path that leads to it until
	// the pin is closed, even if Exchange moves it.
	Pin(dir string) (string, io.Closer, error)
}

// Installer replaces a directory file by file, on a store that cannot swap two. Pin waits
// meanwhile, so that readers still see one version or the other.
type Installer interface {
	// Draft starts the next version of a directory in staged, with whatever that holds.
	Draft(staged string) error
	// Seal durably plans how staged becomes target or, with remove set, how target goes.
	Seal(staged, target string, remove bool) error
	// Install carries out staged's plan, if it has one left. It is safe to repeat.
	Install(staged string) error
	// Finish is Install for a plan that has been begun, and leaves any other alone.
	Finish(staged string) error
}

// ErrBusy means that someone else holds a lock or pin.
var ErrBusy = errors.New("in use by another process")

// File is an open file.
type File interface {
	io.ReadCloser
	io.ReaderAt
	Stat() (fs.FileInfo, error)
}

// ReadFile returns the whole file.
func ReadFile(fsys FS, path string) ([]byte, error) {
	f, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(f)
	return data, errors.Join(err, f.Close())
}

// ReadText returns a small text file, in UTF-8 or with a byte-order mark. A bare path is local.
func ReadText(fsys FS, path string) (text string, err error) {
	if path, _ = LocalPath(path); IsRemote(path) {
		if path, err = fsys.Qualify(path); err != nil {
			return "", err
		}
	}
	data, err := ReadFile(fsys, path)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}

// WriteFile makes path hold data. It replaces the name, so other links to an old file keep their bytes.
func WriteFile(fsys FS, path string, data []byte) error {
	if !IsRemote(path) { // a store replaces a file in one step by itself
		if err := fsys.RemoveAll(path); err != nil {
			return err
		}
	}
	f, err := fsys.Create(path)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// Exists reports whether anything is at path.
func Exists(fsys FS, path string) (bool, error) {
	_, err := fsys.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// LeaseSuffix ends the name of the directory, beside a path on a store, that holds the locks on it.
const LeaseSuffix = ".held"

// Hidden reports whether Hive passes over a file or directory of this name.
func Hidden(name string) bool { return name[0] == '_' || name[0] == '.' }

// InParallel does a file operation on every item, several at once, and returns one of the errors. It
// hides a store's round trips, and lets many syncs share one commit of a disk's journal.
func InParallel[T any](items []T, do func(T) error) error {
	var g errgroup.Group
	var taken atomic.Int64
	for range min(16, len(items)) { // a goroutine for each item would grow a stack for each
		g.Go(func() (first error) {
			for i := taken.Add(1); i <= int64(len(items)); i = taken.Add(1) {
				first = cmp.Or(first, do(items[i-1]))
			}
			return first
		})
	}
	return g.Wait()
}
