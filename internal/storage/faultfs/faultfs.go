// Package faultfs wraps a file system so that tests can watch its operations and make them fail.
package faultfs

import (
	"io"
	"io/fs"

	"github.com/sqimport/sqimport/internal/storage"
)

// FS is the local file system behind a hook.
type FS struct {
	storage.Local
	// Before runs ahead of each operation, on its goroutine. An error takes the operation's place.
	Before func(op, path string) error
}

func (f FS) do(op, path string, run func() error) error {
	if err := f.Before(op, path); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return run()
}

// Create implements storage.FS.
func (f FS) Create(path string) (w io.WriteCloser, err error) {
	if err := f.do("create", path, func() error { w, err = f.Local.Create(path); return err }); err != nil {
		return nil, err
	}
	return &file{fs: f, path: path, w: w}, nil
}

// Open implements storage.FS.
func (f FS) Open(path string) (r storage.File, err error) {
	err = f.do("open", path, func() error { r, err = f.Local.Open(path); return err })
	return r, err
}

// Stat implements storage.FS.
func (f FS) Stat(path string) (info fs.FileInfo, err error) {
	err = f.do("stat", path, func() error { info, err = f.Local.Stat(path); return err })
	return info, err
}

// ReadDir implements storage.FS.
func (f FS) ReadDir(path string) (entries []fs.DirEntry, err error) {
	err = f.do("list", path, func() error { entries, err = f.Local.ReadDir(path); return err })
	return entries, err
}

// TryLock implements storage.FS.
func (f FS) TryLock(path string) (lock io.Closer, err error) {
	err = f.do("lock", path, func() error { lock, err = f.Local.TryLock(path); return err })
	return lock, err
}

// MkdirAll implements storage.FS.
func (f FS) MkdirAll(path string) error {
	return f.do("mkdir", path, func() error { return f.Local.MkdirAll(path) })
}

// Remove implements storage.FS.
func (f FS) Remove(path string) error {
	return f.do("remove", path, func() error { return f.Local.Remove(path) })
}

// RemoveAll implements storage.FS.
func (f FS) RemoveAll(path string) error {
	return f.do("remove", path, func() error { return f.Local.RemoveAll(path) })
}

// Rename implements storage.FS.
func (f FS) Rename(from, to string) error {
	return f.do("rename", to, func() error { return f.Local.Rename(from, to) })
}

// Exchange implements storage.FS.
func (f FS) Exchange(a, b string) error {
	return f.do("exchange", b, func() error { return f.Local.Exchange(a, b) })
}

// Link implements storage.FS.
func (f FS) Link(from, to string) error {
	return f.do("link", to, func() error { return f.Local.Link(from, to) })
}

// Sync implements storage.FS.
func (f FS) Sync(paths ...string) error {
	return storage.InParallel(paths, func(path string) error {
		return f.do("sync", path, func() error { return f.Local.Sync(path) })
	})
}

type file struct {
	fs   FS
	path string
	w    io.WriteCloser
}

func (f *file) Write(p []byte) (n int, err error) {
	err = f.fs.do("write", f.path, func() error { n, err = f.w.Write(p); return err })
	return n, err
}

func (f *file) Close() error {
	err := f.w.Close()
	return f.fs.do("close", f.path, func() error { return err })
}
