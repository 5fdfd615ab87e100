// Package tool installs the programs that tests and benchmarks need, once, under the user's cache directory.
package tool

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Cached returns the directory called name in the cache, after fill has made it.
// Only one process fills it, and an interrupted attempt is started again.
func Cached(name string, fill func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "sqimport", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close() //nolint:errcheck // closing only releases the lock
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return "", err
	}
	if Exists(dir) && Exists(dir+".done") {
		return dir, nil
	}
	if err := errors.Join(os.RemoveAll(dir+".done"), os.RemoveAll(dir)); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, os.WriteFile(dir+".done", nil, 0o644)
}

// Conda returns the prefix of an environment that holds the given conda-forge packages.
// Change the name along with the packages.
func Conda(name string, packages ...string) (string, error) {
	return Cached(name, func(dir string) error {
		for _, client := range []string{"micromamba", "mamba", "conda"} {
			if _, err := exec.LookPath(client); err == nil {
				announce(packages, dir)
				args := []string{"create", "--quiet", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
				return Run(exec.Command(client, append(args, packages...)...))
			}
		}
		return fmt.Errorf("installing %s needs micromamba, mamba or conda on PATH", packages[0])
	})
}

// Debian returns a directory with the given packages unpacked in it, along with
// whatever they depend on that the system lacks. It needs no privileges and changes nothing on the system.
func Debian(name string, packages ...string) (string, error) {
	return Cached(name, func(dir string) error {
		if _, err := exec.LookPath("apt-get"); err != nil {
			return fmt.Errorf("installing %s needs apt-get", packages[0])
		}
		announce(packages, dir)
		work := filepath.Join(dir, "apt")
		for _, sub := range []string{"lists", "archives"} {
			if err := os.MkdirAll(filepath.Join(work, sub, "partial"), 0o755); err != nil {
				return err
			}
		}
		apt := func(args ...string) error {
			private := []string{"-o", "Dir::State::Lists=" + work + "/lists", "-o", "Dir::Cache=" + work, "-o", "Debug::NoLocking=1"}
			return Run(exec.Command("apt-get", append(private, args...)...))
		}
		if err := apt("update"); err != nil {
			return err
		}
		if err := apt(append([]string{"install", "--yes", "--download-only", "--reinstall", "--no-install-recommends"}, packages...)...); err != nil {
			return err
		}
		archives, err := os.ReadDir(filepath.Join(work, "archives"))
		if err != nil {
			return err
		}
		for _, archive := range archives {
			if filepath.Ext(archive.Name()) != ".deb" {
				continue
			}
			if err := Run(exec.Command("dpkg-deb", "--extract", filepath.Join(work, "archives", archive.Name()), dir)); err != nil {
				return err
			}
		}
		return os.RemoveAll(work)
	})
}

// LibraryPath returns the environment entry that lets programs unpacked by Debian find their libraries.
func LibraryPath(dir string) string {
	usr, _ := filepath.Glob(filepath.Join(dir, "usr", "lib", "*-linux-*"))
	lib, _ := filepath.Glob(filepath.Join(dir, "lib", "*-linux-*"))
	return "LD_LIBRARY_PATH=" + strings.Join(append(usr, lib...), ":")
}

// Run runs cmd, and puts its output in the error if it fails.
func Run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// Exists reports whether there is a file or directory at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func announce(packages []string, dir string) {
	fmt.Fprintf(os.Stderr, "Installing %s in %s\n", strings.Join(packages, ", "), dir)
}
