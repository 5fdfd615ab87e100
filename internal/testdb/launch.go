package testdb

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

// launcher is a way to run a server in the foreground, again and again on the same data.
type launcher interface {
	command(port string) *exec.Cmd
	// killer returns the shell command that ends the server at once.
	killer(pid int) string
}

func newLauncher(options Options, scratch string) (launcher, error) {
	flavor := os.Getenv(flavorVariable)
	if flavor != "" && flavor != flavorMySQL && flavor != flavorMariaDB {
		return nil, fmt.Errorf("%s is %q; use %s or %s", flavorVariable, flavor, flavorMySQL, flavorMariaDB)
	}
	data := options.DataDir
	if data == "" {
		data = filepath.Join(scratch, "data")
		if dockerAnswers() {
			return container{options.Args, flavor == flavorMariaDB, filepath.Base(scratch), data}, os.Mkdir(data, 0o755)
		}
	}
	p, err := findProgram(flavor)
	if err == nil && !tool.Exists(data) {
		err = p.newData(data)
	}
	return local{options.Args, p, scratch, data}, err
}

// settings returns a server's time zone and arguments. Durability is traded for speed.
func settings(mariaDB bool, extra []string) (zone string, args []string) {
	zone = "TZ=UTC"
	args = []string{
		"--character-set-server=utf8mb4", "--max-allowed-packet=1G", "--max-connections=500", "--skip-log-bin",
		"--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=0", "--innodb-flush-method=nosync", "--innodb-use-native-aio=0",
	}
	if mariaDB {
		args = append(args, "--innodb-log-file-size=32M", "--debug-no-sync")
	} else {
		args = append(args, "--innodb-redo-log-capacity=32M", "--mysqlx=OFF")
	}
	for _, arg := range extra {
		if strings.HasPrefix(arg, "TZ=") {
			zone = arg
		} else {
			args = append(args, arg)
		}
	}
	return zone, args
}

type local struct {
	args          []string
	program       program
	scratch, data string
}

func (l local) command(port string) *exec.Cmd {
	zone, args := settings(l.program.mariaDB(), l.args)
	cmd := l.program.command(append(args, "--datadir="+l.data, "--bind-address=127.0.0.1", "--port="+port, "--tmpdir="+l.scratch,
		"--socket="+filepath.Join(l.scratch, "socket"), "--pid-file="+filepath.Join(l.scratch, "pid"))...)
	cmd.Env = append(cmd.Env, zone)
	return cmd
}

func (local) killer(pid int) string { return fmt.Sprintf("kill -9 %d", pid) }

type container struct {
	args       []string
	mariaDB    bool
	name, data string
}

func dockerAnswers() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return exec.CommandContext(ctx, "docker", "version", "--format", "{{.Server.Version}}").Run() == nil
}

// command runs the server as the caller and shows it the temporary directory, so that it can read a test's certificates.
func (c container) command(port string) *exec.Cmd {
	image := "mysql:8.4"
	if c.mariaDB {
		image = "mariadb:10.11"
	}
	zone, args := settings(c.mariaDB, c.args)
	return exec.Command("docker", slices.Concat([]string{
		"run", "--rm", "--name", c.name, "--publish", "127.0.0.1:" + port + ":3306", "--user", fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()),
		"--volume", c.data + ":/var/lib/mysql", "--volume", os.TempDir() + ":" + os.TempDir(),
		"--env", "MYSQL_ALLOW_EMPTY_PASSWORD=1", "--env", zone, image,
	}, args)...)
}

func (c container) killer(int) string { return "docker rm --force " + c.name }

// guard is a process that cleans up if this one dies: it waits on a pipe that only we hold open.
type guard struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

func newGuard(killer, scratch string) (*guard, error) {
	cmd := exec.Command("sh", "-c", `read line || { `+killer+`; sleep 1; rm -rf "$1"; }`, "guard", scratch)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &guard{cmd, pipe}, cmd.Start()
}

// dismiss ends the guard without its cleaning up. Errors only mean that it is already gone.
func (g *guard) dismiss() {
	_, _ = io.WriteString(g.pipe, "\n")
	_ = g.cmd.Wait()
}
