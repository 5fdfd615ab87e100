package remote

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	mathrand "math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
)

const (
	// leaseTime is how long a lease outlives a holder on another machine.
	leaseTime = 60 * time.Second
	// A holder renews often, and stops writing well before anyone else may begin.
	renewEvery = leaseTime / 4
	trustFor   = leaseTime * 3 / 4
)

// lease is a held lock: a file under the locked path's name and storage.LeaseSuffix.
type lease struct {
	fs      *FS
	path    string
	renewed atomic.Int64 // Unix seconds, which also count while the machine sleeps
	stop    chan struct{}
	stopped sync.WaitGroup
}

// machine identifies the processes whose numbers mean the same to each other.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(host+string(boot)+namespace)))
})

// TryLock implements storage.FS. On a store the path need not exist.
//
// Each contender writes its own lease and then lists them all, so of two at least one sees the
// other, and gives way. That needs no conditional write, which not every store has.
func (f *FS) TryLock(path string) (io.Closer, error) {
	if !storage.IsRemote(path) {
		return f.Local.TryLock(path)
	}
	dir, name := path+storage.LeaseSuffix, fmt.Sprintf("%s-%d-%s", machine(), os.Getpid(), rand.Text())
	l := &lease{fs: f, path: storage.Join(dir, name), stop: make(chan struct{})}
	err := l.renew()
	if err == nil {
		err = f.on("lock", dir, func(b backend, key string) error { return outlast(b, key, name) })
	}
	if err != nil {
		if _ = l.Close(); errors.Is(err, storage.ErrBusy) { // two that gave way to each other must not meet again
			time.Sleep(mathrand.N(100 * time.Millisecond))
		}
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.leases[l] = true
	l.stopped.Go(l.keep)
	return l, nil
}

// outlast removes the dead leases beside ours, or returns ErrBusy at a live one. Only the store's clock counts.
func outlast(b backend, dir, ours string) error {
	leases, err := b.list(dir, false)
	if err != nil {
		return err
	}
	var now time.Time
	for _, e := range leases {
		if e.name == ours {
			now = e.modified
		}
	}
	if now.IsZero() {
		return errors.New("the store does not list a file that was just written, so it cannot hold a warehouse safely")
	}
	for _, e := range leases {
		switch {
		case e.name == ours:
		case now.Sub(e.modified) > leaseTime || holderIsDead(e.name):
			if err := b.remove(dir + "/" + e.name); err != nil {
				return err
			}
		case !storage.Hidden(e.name): // a hidden one is still being written, and its writer will see ours
			return storage.ErrBusy
		}
	}
	return nil
}

func holderIsDead(name string) bool {
	parts := strings.Split(strings.TrimPrefix(name, "."), "-")
	if len(parts) < 3 || parts[0] != machine() {
		return false
	}
	pid, err := strconv.Atoi(parts[1])
	return err == nil && pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

func (l *lease) renew() error {
	start := time.Now().Unix()
	err := l.fs.on("lock", l.path, func(b backend, key string) error {
		w, err := b.create(key)
		if err != nil {
			return err
		}
		return w.Close()
	})
	if err == nil && (l.renewed.Load() == 0 || !l.lapsed()) { // a lease that has lapsed stays so
		l.renewed.Store(start)
	}
	return err
}

func (l *lease) lapsed() bool { return time.Since(time.Unix(l.renewed.Load(), 0)) > trustFor }

func (l *lease) keep() {
	for wait := renewEvery; !l.lapsed(); {
		select {
		case <-l.stop:
			return
		case <-time.After(wait):
		}
		if wait = renewEvery; l.renew() != nil {
			wait = time.Second
		}
	}
}

// Close ends the lease.
func (l *lease) Close() error {
	close(l.stop)
	l.stopped.Wait()
	l.fs.mu.Lock()
	delete(l.fs.leases, l)
	l.fs.mu.Unlock()
	return l.fs.on("unlock", l.path, func(b backend, key string) error {
		err := b.remove(key)
		_ = b.remove(key[:strings.LastIndexByte(key, '/')]) // where directories are real, and it is empty
		return err
	})
}

func (f *FS) checkLeases() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for l := range f.leases {
		if l.lapsed() {
			return fmt.Errorf("the lock %s could not be renewed, and another writer may have it now: %w", storage.Dir(l.path), fs.ErrPermission)
		}
	}
	return nil
}
