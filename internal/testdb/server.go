// Package testdb starts real, throwaway MySQL and MariaDB servers on loopback, for tests, the demo and the benchmarks.
//
// A server runs in UTC, its root has no password, and it dies with the process that started it.
// SQIMPORT_TEST_SERVER names one that is already running, as host:port, and
// SQIMPORT_TEST_FLAVOR chooses between "mysql" and "mariadb".
package testdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

const (
	serverVariable = "SQIMPORT_TEST_SERVER"
	flavorVariable = "SQIMPORT_TEST_FLAVOR"

	flavorMySQL   = "mysql"
	flavorMariaDB = "mariadb"

	startTimeout = 3 * time.Minute
)

// Server is a running server.
type Server struct {
	Addr    string // host:port
	MariaDB bool

	launcher launcher // nil for a server that someone else started
	scratch  string   // holds the log, the socket and any data that is not kept
	keep     bool
	process  *exec.Cmd
	exited   chan struct{}
	guard    *guard
}

// Options describes a server to start.
type Options struct {
	// Args are added to the server's own. One of the form TZ=Europe/Paris sets the server's system time zone instead.
	Args []string
	// DataDir, if set, is made on first use and kept. Such a server is always a local process.
	DataDir string
}

// Default returns the server that the environment names, or else starts one.
func Default(options Options) (*Server, error) {
	addr := os.Getenv(serverVariable)
	if addr == "" {
		return Start(options)
	}
	s := &Server{Addr: addr}
	if err := s.identify(); err != nil {
		return nil, fmt.Errorf("%s=%s: %w", serverVariable, addr, err)
	}
	return s, nil
}

// Start starts a new server and waits until it answers.
func Start(options Options) (*Server, error) {
	scratch, err := os.MkdirTemp("", "testdb")
	if err != nil {
		return nil, err
	}
	s := &Server{scratch: scratch, keep: options.DataDir != ""}
	if s.launcher, err = newLauncher(options, scratch); err == nil {
		err = s.launchOnFreePort()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	return s, nil
}

// launchOnFreePort tries again if another process takes the port before the server does.
func (s *Server) launchOnFreePort() (err error) {
	for range 3 {
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
		s.Addr = listener.Addr().String()
		if err = listener.Close(); err != nil {
			return err
		}
		if err = s.launch(); err == nil || !strings.Contains(err.Error(), "already in use") {
			break
		}
	}
	return err
}

func (s *Server) launch() error {
	log, err := os.Create(filepath.Join(s.scratch, "server.log"))
	if err != nil {
		return err
	}
	defer log.Close() //nolint:errcheck // the server writes through its own descriptor
	_, port, _ := net.SplitHostPort(s.Addr)
	cmd := s.launcher.command(port)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the client
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // the log says more than the status
		close(exited)
	}()
	if s.guard, err = newGuard(s.launcher.killer(cmd.Process.Pid), s.scratch); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	if err := s.await(); err != nil {
		s.kill()
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("starting %s: %w\n%s", cmd.Path, err, text)
	}
	return nil
}

func (s *Server) await() error {
	deadline := time.Now().Add(startTimeout)
	for {
		err := s.identify()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-s.exited:
			return errors.New("the server stopped")
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func (s *Server) identify() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	db := s.Open("")
	var version string
	err := db.QueryRowContext(ctx, "SELECT VERSION()").Scan(&version)
	s.MariaDB = strings.Contains(version, "MariaDB")
	return errors.Join(err, db.Close())
}

// Open returns a pool of root's connections to a database, which may be "". They take several statements at once.
func (s *Server) Open(database string) *sql.DB {
	config := mysql.NewConfig()
	config.User, config.Net, config.Addr, config.DBName = "root", "tcp", s.Addr, database
	config.MultiStatements, config.TLSConfig, config.MaxAllowedPacket = true, "false", 1<<30
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		panic(err) // the settings above are valid for any address
	}
	return sql.OpenDB(connector)
}

// Environ returns the environment entry that makes a child process use s.
func (s *Server) Environ() string { return serverVariable + "=" + s.Addr }

// PID returns the process of a server that was started with a DataDir.
func (s *Server) PID() int { return s.process.Process.Pid }

// Stop ends a server that this process started, and leaves any other alone.
func (s *Server) Stop() error {
	if s.launcher == nil {
		return nil
	}
	if s.keep {
		s.shutDown()
	} else {
		s.kill()
	}
	return os.RemoveAll(s.scratch)
}

func (s *Server) shutDown() {
	_ = s.process.Process.Signal(syscall.SIGTERM) // fails only if it has already stopped
	<-s.exited
	s.guard.dismiss()
}

func (s *Server) kill() {
	select {
	case <-s.exited:
	default:
		killer := s.launcher.killer(s.PID())
		_ = tool.Run(exec.Command("sh", "-c", killer)) // fails only if it has already stopped
		<-s.exited
	}
	s.guard.dismiss()
}
