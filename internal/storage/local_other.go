//go:build !linux

package storage

import (
	"errors"
	"os"
)

// Exchange implements FS.
func (Local) Exchange(_, _ string) error { return errors.ErrUnsupported }

func startWriteback(*os.File, int64, int64) {}
