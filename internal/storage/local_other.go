//go:build !linux

package storage

import (
	"errors"
	"os"
)

// Exchange implements FS.
func (Local) Exchange(_, _ string) error { return errors.ErrUnsupported }

func syncTogether([]string) error { return errors.ErrUnsupported }

// pinnedPath is the directory's own: without Exchange, a publisher waits for pins to end.
func pinnedPath(dir *os.File) string { return dir.Name() }
