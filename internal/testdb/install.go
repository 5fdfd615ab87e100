package testdb

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

// program is a server binary on this machine.
type program struct {
	path    string
	env     []string
	version string
}

func (p program) mariaDB() bool { return strings.Contains(p.version, "MariaDB") }

// base returns the directory above the one that holds the binary.
func (p program) base() string { return filepath.Dir(filepath.Dir(p.path)) }

func (p program) command(args ...string) *exec.Cmd {
	args = append([]string{"--no-defaults"}, args...)
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	if p.mariaDB() {
		args = append(args, "--basedir="+p.base())
	}
	cmd := exec.Command(p.path, args...)
	cmd.Env = append(os.Environ(), p.env...)
	return cmd
}

func inspect(path string, env ...string) (program, error) {
	path, err := exec.LookPath(path)
	if err != nil {
		return program{}, err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return program{}, err
	}
	p := program{path: path, env: env}
	version, err := p.command("--version").CombinedOutput()
	if err != nil {
		return program{}, fmt.Errorf("%s --version: %w: %s", path, err, version)
	}
	p.version = string(version)
	return p, nil
}

// findProgram returns a server of the flavor, installing it if PATH has none. With no flavor, MySQL is preferred.
func findProgram(flavor string) (program, error) {
	for _, name := range []string{"mysqld", "mariadbd"} {
		if p, err := inspect(name); err == nil && (flavor == "" || p.mariaDB() == (flavor == flavorMariaDB)) {
			return p, nil
		}
	}
	var failures []error
	if flavor != flavorMariaDB {
		dir, err := tool.Conda("mysql-8.4", "mysql-server=8.4")
		if err == nil {
			return inspect(filepath.Join(dir, "bin", "mysqld"))
		}
		failures = append(failures, err)
	}
	if flavor != flavorMySQL {
		dir, err := tool.Debian("mariadb", "mariadb-server-core", "mariadb-client-core")
		if err == nil {
			return inspect(filepath.Join(dir, "usr", "sbin", "mariadbd"), tool.LibraryPath(dir))
		}
		failures = append(failures, err)
	}
	return program{}, fmt.Errorf("no database server: start Docker, put mysqld (MySQL 8.4) or mariadbd (MariaDB 10.11) on PATH, "+
		"or set %s to the host:port of a throwaway one\n%w", serverVariable, errors.Join(failures...))
}

// newData makes a data directory by copying a template, since initialising one takes seconds.
func (p program) newData(dir string) error {
	template, err := tool.Cached(fmt.Sprintf("template-%.6x", sha256.Sum256([]byte(p.version))), p.initialize)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, os.DirFS(template))
}

func (p program) initialize(dir string) error {
	cmd := p.command("--initialize-insecure", "--datadir="+dir, "--innodb-redo-log-capacity=8M")
	if p.mariaDB() {
		env := cmd.Env
		cmd = exec.Command(filepath.Join(p.base(), "bin", "mariadb-install-db"), "--no-defaults", "--basedir="+p.base(), "--datadir="+dir,
			"--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve", "--innodb-log-file-size=32M")
		cmd.Env = env
	}
	return tool.Run(cmd)
}
