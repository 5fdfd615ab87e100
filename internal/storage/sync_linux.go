package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	// manyFiles is the count from which one sync of a whole disk may beat one of each file.
	manyFiles = 200
	// bytesPerSync is about what a disk writes in the time that it takes to sync one small file.
	bytesPerSync = 256 << 10
)

// syncTogether syncs the whole file system that holds the paths, or returns errors.ErrUnsupported
// if that would be slower than syncing each, or promise less.
func syncTogether(paths []string) error {
	// Other programs' unwritten data would be waited for too.
	if len(paths) < manyFiles || !syncfsReportsErrors() || dirtyBytes() > int64(len(paths))*bytesPerSync {
		return errors.ErrUnsupported
	}
	first, err := os.Open(paths[0])
	if err != nil {
		return err
	}
	defer func() { _ = first.Close() }()
	var kind unix.Statfs_t
	var disk unix.Stat_t
	fd := int(first.Fd())
	// On FUSE and network file systems, syncfs may not reach the server's disk.
	trusted := []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC}
	if unix.Fstatfs(fd, &kind) != nil || unix.Fstat(fd, &disk) != nil || !slices.Contains(trusted, uint32(kind.Type)) {
		return errors.ErrUnsupported
	}
	if err := unix.Syncfs(fd); err != nil {
		return &fs.PathError{Op: "syncfs", Path: paths[0], Err: err}
	}
	if err := InParallel(paths, func(path string) error { return confirm(path, &disk) }); err != nil {
		return err
	}
	return first.Sync() // without a journal, ext4 writes its last blocks after it has flushed the disk's cache
}

// confirm asks a file on a disk that was just synced whether writing it failed, as syncfs tells
// that only to the first who asks. A file on another disk is synced by itself.
func confirm(path string, synced *unix.Stat_t) error {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	var own unix.Stat_t
	if unix.Fstat(fd, &own) != nil || own.Dev != synced.Dev {
		return syncFile(path)
	}
	err = unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WAIT_AFTER)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EINTR) {
		return syncFile(path)
	} else if err != nil {
		return &fs.PathError{Op: "sync", Path: path, Err: err}
	}
	return nil
}

// syncfsReportsErrors is true from Linux 5.17 on. Before 5.8 it dropped those of files, and until then those of the journal.
func syncfsReportsErrors() bool {
	var system unix.Utsname
	var major, minor int
	_ = unix.Uname(&system) // without it the version is 0
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 17
}

// dirtyBytes returns how much the machine has yet to write, or 0 if it does not say.
func dirtyBytes() (n int64) {
	info, _ := os.ReadFile("/proc/meminfo")
	_, dirty, _ := bytes.Cut(info, []byte("\nDirty:"))
	_, _ = fmt.Sscan(string(dirty), &n)
	return n << 10
}
