package storage

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// Local is the machine's own file system.
type Local struct{}

// Qualify implements FS.
func (Local) Qualify(path string) (string, error) {
	path, _ = LocalPath(path)
	return Abs(path)
}

// Installer implements FS.
func (Local) Installer(string) Installer { return nil }

// Create implements FS.
func (Local) Create(path string) (io.WriteCloser, error) {
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &eagerFile{file: f}, nil
}

// Open implements FS.
func (Local) Open(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Stat implements FS.
func (Local) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// ReadDir implements FS.
func (Local) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// MkdirAll implements FS.
func (Local) MkdirAll(path string) error { return os.MkdirAll(path, 0o777) }

// RemoveAll implements FS.
func (Local) RemoveAll(path string) error { return os.RemoveAll(path) }

// Rename implements FS.
func (Local) Rename(from, to string) error { return os.Rename(from, to) }

// Link implements FS. Where hard links are not possible, it copies.
func (Local) Link(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return err
	}
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	dst, err := os.Create(to)
	if err == nil {
		_, err = io.Copy(dst, src)
		err = errors.Join(err, dst.Close())
	}
	return errors.Join(err, src.Close())
}

// Sync implements FS.
func (Local) Sync(paths ...string) error {
	if err := syncTogether(paths); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return InParallel(paths, syncFile)
}

func syncFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// syncStep is how many bytes an eagerFile gathers before it sends them on to the disk.
const syncStep = 8 << 20

// eagerFile syncs in the background while it grows, so that the final Sync has little left to wait for.
type eagerFile struct {
	file     *os.File
	unsynced int
	syncing  chan error // nil unless a sync has been started
}

func (f *eagerFile) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	if f.unsynced += n; err == nil && f.unsynced >= syncStep && (f.syncing == nil || len(f.syncing) > 0) {
		err = f.await()
		done := make(chan error, 1)
		go func() { done <- f.file.Sync() }()
		f.syncing, f.unsynced = done, 0
	}
	return n, err
}

// await returns the outcome of the last sync. The system reports a failed write only once, so none may be dropped.
func (f *eagerFile) await() (err error) {
	if f.syncing != nil {
		err, f.syncing = <-f.syncing, nil
	}
	return err
}

func (f *eagerFile) Close() error { return errors.Join(f.await(), f.file.Close()) }
