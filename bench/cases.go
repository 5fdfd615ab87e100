package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

// benchCase is one command to time.
type benchCase struct {
	table table
	name  string
	// prepare does the untimed work and returns the command, which writes r.out().
	prepare func(r *rig, t table, readers int) (*exec.Cmd, error)
	// count finds the rows in the command's result, without sqimport's help.
	count func(r *rig, stdout string) (int64, error)
}

func (c benchCase) id() string { return c.table.name + "/" + c.name }

func allCases() []benchCase {
	cases := queryCases()
	for _, t := range []table{orderLines, follows, articles} {
		cases = append(cases,
			benchCase{t, "floor", floor("read"), countPrinted},
			benchCase{t, "floor-plain", floor("read-plain"), countPrinted},
			benchCase{t, "parquet", ours(false, "--as-parquetfile"), countFiles},
			benchCase{t, "connectorx-parquet", connectorX("parquet"), countFiles},
			benchCase{t, "parquet-tls", ours(true, "--as-parquetfile"), countFiles},
			benchCase{t, "text", ours(false), countFiles},
			benchCase{t, "mydumper", mydumper, countFiles},
			benchCase{t, "connectorx-csv", connectorX("csv"), countFiles},
		)
	}
	cases = slices.Concat(cases, shapeCases(), loadCases(), scriptCases())
	return append(cases,
		benchCase{orderLines, "parquet-s3", toS3("--as-parquetfile"), countOnS3},
		benchCase{orderLines, "text-s3", toS3(), countOnS3},
		benchCase{orderLines, "avro", ours(false, "--as-avrodatafile"), countFiles},
		benchCase{orderLines, "text-snappy", ours(false, "--compression-codec", "snappy"), countFiles},
		benchCase{orderLines, "text-zstd", ours(false, "--compression-codec", "zstd"), countFiles},
		benchCase{orderLines, "text-gzip", ours(false, "--compression-codec", "gzip"), countFiles},
		benchCase{orderLines, "text-query", query, countFiles},
		benchCase{orderLines, "text-merge", merge(), countFiles},
		benchCase{orderLines, "parquet-merge", merge("--as-parquetfile"), countFiles},
		benchCase{orderLines, "orc", ours(false, "--as-orcfile"), countFiles},
		benchCase{orderLines, "verify", verify(false), countFiles},
		benchCase{orderLines, "verify-mysql", verify(true), countFiles},
		benchCase{orderLines, "eval", eval, countPrinted},
	)
}

func (r *rig) sqimport(command string, tls bool, args ...string) *exec.Cmd {
	return exec.Command(r.binary, append([]string{command, "--connect", r.url(tls), "--username", "root"}, args...)...)
}

func (r *rig) importCommand(tls bool, readers int, args ...string) *exec.Cmd {
	return r.sqimport("import", tls, append(args, "--target-dir", r.out(), "-m", strconv.Itoa(readers))...)
}

func ours(tls bool, flags ...string) func(*rig, table, int) (*exec.Cmd, error) {
	return func(r *rig, t table, readers int) (*exec.Cmd, error) {
		return r.importCommand(tls, readers, append([]string{"--table", t.name}, flags...)...), nil
	}
}

func query(r *rig, t table, readers int) (*exec.Cmd, error) {
	return r.importCommand(false, readers, "--query", "SELECT * FROM "+t.name+" WHERE $CONDITIONS", "--split-by", t.key[0]), nil
}

// merge replaces a tenth of the rows of an earlier import.
func merge(flags ...string) func(*rig, table, int) (*exec.Cmd, error) {
	return func(r *rig, t table, readers int) (*exec.Cmd, error) {
		first := append([]string{"--table", t.name}, flags...)
		if err := tool.Run(r.importCommand(false, readers, first...)); err != nil {
			return nil, err
		}
		return r.importCommand(false, readers, append(first,
			"--incremental", "lastmodified", "--check-column", "updated", "--last-value", "2024-09-15 00:00:00", "--merge-key", t.key[0])...), nil
	}
}

func floor(command string) func(*rig, table, int) (*exec.Cmd, error) {
	return func(r *rig, t table, readers int) (*exec.Cmd, error) {
		queries, err := r.ranges(t, readers)
		return exec.Command(r.path("floor"), append([]string{command, r.url(false)}, queries...)...), err
	}
}

func connectorX(format string) func(*rig, table, int) (*exec.Cmd, error) {
	return func(r *rig, t table, readers int) (*exec.Cmd, error) {
		queries, err := r.ranges(t, readers)
		args := []string{"-c", peersScript, "connectorx", "mysql://root@" + r.server.Addr + "/bench", filepath.Join(r.out(), "part."+format)}
		return exec.Command(r.python, append(args, queries...)...), errors.Join(err, os.Mkdir(r.out(), 0o755))
	}
}

func mydumper(r *rig, t table, readers int) (*exec.Cmd, error) {
	return r.mydumper(r.server.Addr, readers, "--database", "bench", "--tables-list", t.name, "--rows", strconv.FormatInt(r.rows[t.name]/int64(2*readers), 10))
}

func (r *rig) mydumper(addr string, readers int, args ...string) (*exec.Cmd, error) {
	dir, err := tool.Debian("mydumper", "mydumper", "libmariadb3")
	if err != nil {
		return nil, err
	}
	host, port, err := net.SplitHostPort(addr)
	cmd := exec.Command(filepath.Join(dir, "usr", "bin", "mydumper"), append(args, "--host", host, "--port", port, "--user", "root",
		"--no-schemas", "--no-locks", "--outputdir", r.out(), "--threads", strconv.Itoa(readers))...)
	plugins, _ := filepath.Glob(filepath.Join(dir, "usr", "lib", "*", "libmariadb3", "plugin"))
	cmd.Env = append(os.Environ(), tool.LibraryPath(dir), "MARIADB_PLUGIN_DIR="+strings.Join(plugins, ""))
	return cmd, err
}

func countPrinted(_ *rig, stdout string) (int64, error) {
	return strconv.ParseInt(strings.TrimSpace(stdout), 10, 64)
}

func countFiles(r *rig, _ string) (int64, error) {
	cmd := exec.Command(r.python, "-c", peersScript, "count", r.out())
	cmd.Stderr = os.Stderr
	stdout, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("counting rows: %w", err)
	}
	return countPrinted(r, string(stdout))
}

// verify checks an import, against MySQL too if connected.
func verify(connected bool) func(*rig, table, int) (*exec.Cmd, error) {
	return func(r *rig, t table, readers int) (*exec.Cmd, error) {
		cmd := exec.Command(r.binary, "verify", "--target-dir", r.out())
		if connected {
			cmd = r.sqimport("verify", false, "--target-dir", r.out(), "-m", strconv.Itoa(readers))
		}
		return cmd, tool.Run(r.importCommand(false, readers, "--table", t.name, "--as-parquetfile"))
	}
}

// eval prints a table through the shell, so that this process need not hold it.
func eval(r *rig, t table, _ int) (*exec.Cmd, error) {
	cmd := r.sqimport("eval", false, "-e", "SELECT * FROM "+t.name)
	return exec.Command("sh", append([]string{"-c", `"$@" | grep -c '^| [0-9]'`, "sh"}, cmd.Args...)...), nil
}
