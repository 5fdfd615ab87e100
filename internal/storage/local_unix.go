package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// CopyAccess implements FS.
func (Local) CopyAccess(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	mode := info.Mode() & (fs.ModePerm | fs.ModeSetgid | fs.ModeSticky)
	if os.Chown(to, -1, int(info.Sys().(*syscall.Stat_t).Gid)) != nil {
		mode &^= 0o070 // we are not in that group, and ours must not gain its rights
	}
	return os.Chmod(to, mode|0o700)
}

// Remove implements FS. It holds a directory open, so that its blocks are freed after its parent
// is unlocked, and many can be freed at once.
func (Local) Remove(path string) error {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if err == nil {
		defer func() { _ = syscall.Close(fd) }()
		if syscall.Rmdir(path) == nil {
			return nil
		}
	}
	return os.Remove(path)
}

// Resolve implements FS.
func (Local) Resolve(path string) (string, error) {
	path, err := resolve(path)
	if err != nil {
		return "", err
	}
	var own, parent syscall.Stat_t
	if syscall.Stat(path, &own) == nil && syscall.Stat(filepath.Dir(path), &parent) == nil && (own.Dev != parent.Dev || own.Ino == parent.Ino) {
		return "", fmt.Errorf("%s is a mount point, which cannot be replaced in one step; use a directory inside it", path)
	}
	return path, nil
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// TryLock implements FS.
func (Local) TryLock(path string) (io.Closer, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0) // NFS locks only what is open for writing
	if errors.Is(err, syscall.EISDIR) {
		f, err = os.Open(path)
	}
	if err != nil {
		return nil, err
	}
	if err := flock(f, syscall.LOCK_EX); err != nil {
		return nil, err
	}
	return f, nil
}

// Pin implements FS.
func (Local) Pin(dir string) (string, io.Closer, error) {
	f, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	if err := flock(f, syscall.LOCK_SH); err != nil {
		return "", nil, err
	}
	return pinnedPath(f), f, nil
}

// flock locks f or closes it. A lock on a file that has lost its name meanwhile
// would exclude nobody, so that counts as busy too.
func flock(f *os.File, how int) error {
	err := syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB)
	if err == nil {
		held, heldErr := f.Stat()
		named, namedErr := os.Stat(f.Name())
		if heldErr == nil && namedErr == nil && os.SameFile(held, named) {
			return nil
		}
	}
	if err == nil || errors.Is(err, syscall.EWOULDBLOCK) {
		err = ErrBusy
	}
	_ = f.Close() // nothing was written
	return &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
}
