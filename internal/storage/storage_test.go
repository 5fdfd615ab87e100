package storage

import (
	"errors"
	"io/fs"
	"strconv"
	"sync/atomic"
	"testing"
)

func TestSyncOfManyFilesMissesNone(t *testing.T) {
	dir := t.TempDir()
	paths := []string{dir}
	for i := range 250 {
		paths = append(paths, Join(dir, strconv.Itoa(i)))
		if err := WriteFile(Local{}, paths[i+1], nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := (Local{}).Sync(paths...); err != nil {
		t.Error(err)
	}
	if err := (Local{}).Sync(append(paths, Join(dir, "missing"))...); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestInParallelGoesOnAfterAnError(t *testing.T) {
	var calls atomic.Int64
	err := InParallel(make([]int, 100), func(int) error {
		if calls.Add(1) == 3 {
			return ErrBusy
		}
		return nil
	})
	if !errors.Is(err, ErrBusy) || calls.Load() != 100 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}
