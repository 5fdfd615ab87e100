// Package teststore starts real, throwaway stores on loopback: MinIO, HDFS, Azurite and fake-gcs-server.
// Each is installed on first use, has static credentials, and dies with the process that started it.
package teststore

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Kinds lists the stores.
var Kinds = []string{"s3", "hdfs", "azure", "gcs"}

// Store is a running store with one empty bucket.
type Store struct {
	// Root is the bucket's URL.
	Root string
	// Addr is where the server listens, and PID is its process.
	Addr string
	PID  int

	// environ returns the variables that lead a client to the server at addr, which may be a proxy's.
	environ func(addr string) []string
	dir     string
	stops   []func()
}

// Start starts a store of one of the Kinds.
func Start(kind string) (s *Store, err error) {
	s = &Store{Addr: freeAddr()}
	if s.dir, err = os.MkdirTemp("", "sqimport-"+kind); err != nil {
		return nil, err
	}
	start := map[string]func() error{"s3": s.minio, "hdfs": s.hdfs, "azure": s.azurite, "gcs": s.fakeGCS}[kind]
	if err := start(); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		s.Stop()
		return nil, fmt.Errorf("starting %s: %w\n%s", kind, err, log[max(0, len(log)-2000):])
	}
	return s, nil
}

// New starts a store for one test, and sets the environment for it.
func New(t testing.TB, kind string) *Store {
	t.Helper()
	s, err := Start(kind)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	s.Use(t, s.Addr)
	return s
}

// Environ returns the variables that lead a client to the store.
func (s *Store) Environ() []string { return s.environ(s.Addr) }

// Use leads the test's clients to the store by way of addr.
func (s *Store) Use(t testing.TB, addr string) {
	for _, entry := range s.environ(addr) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

// Stop ends the server and removes its data.
func (s *Store) Stop() {
	for _, stop := range s.stops {
		stop()
	}
	_ = os.RemoveAll(s.dir)
}

// serve starts a server under a shell that kills it when our end of a pipe closes, even by our death.
func (s *Store) serve(env []string, argv ...string) error {
	const script = `"$@" </dev/null >>log 2>&1 & echo $!; read line; kill -9 $!; wait`
	cmd := exec.Command("sh", append([]string{"-c", script, "serve"}, argv...)...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), env...)
	pipe, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	s.stops = append(s.stops, func() {
		_ = pipe.Close()
		_ = cmd.Wait()
	})
	_, err := fmt.Fscan(out, &s.PID)
	return err
}

// await repeats try until it succeeds, for as long as a server may take to start.
func await(try func() error) (err error) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if err = try(); err == nil {
			break
		}
	}
	return err
}

func freeAddr() string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err) // a machine without loopback can run no test
	}
	defer func() { _ = l.Close() }()
	return l.Addr().String()
}

func port(addr string) string { return addr[strings.LastIndexByte(addr, ':')+1:] }
