package main

import (
	"crypto/sha256"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/testdb"
	"github.com/sqimport/sqimport/internal/testdb/tool"
)

//go:embed tables.sql
var tablesSQL string

//go:embed peers.py
var peersScript string

// table is one of those in tables.sql.
type table struct {
	name string
	key  []string
}

var (
	orderLines = table{"order_lines", []string{"id"}}
	follows    = table{"follows", []string{"account_id", "follower_id"}}
	articles   = table{"articles", []string{"slug"}}
	// loaded is the table that the load cases fill.
	loaded = table{name: "loaded"}
	// queries and sparkQueries stand for the cases of run-hql. Those of Spark are slow, and run once.
	queries      = table{name: "query"}
	sparkQueries = table{name: "spark"}

	tables = []table{orderLines, follows, articles, loaded, queries, sparkQueries, scripts}
)

// rig is the loaded server and the programs that are timed against it.
type rig struct {
	options
	lock    io.Closer // on the data, which only one server can have
	server  *testdb.Server
	db      *sql.DB
	work    string // temporary directory
	python  string
	aside   int               // a process whose share of the next case's time does not count, or 0
	rows    map[string]int64  // by table
	answers map[string]string // the first to each question of the query cases
}

// newRig starts the server on data that stays in the cache, and loads it on first use.
func newRig(o options) (*rig, error) {
	args := []string{"--innodb-buffer-pool-size=4G", "--innodb-buffer-pool-load-at-startup=OFF", "--loose-innodb-redo-log-capacity=1G"}
	data, err := tool.Cached(fmt.Sprintf("bench-%g-%.4x", o.scale, sha256.Sum256([]byte(tablesSQL))), func(dir string) error {
		fmt.Fprintln(os.Stderr, "Loading the tables into", dir)
		server, err := testdb.Start(testdb.Options{Args: args, DataDir: dir})
		if err != nil {
			return err
		}
		err = server.LoadScript("", fmt.Sprintf("SET @scale = %g;\n%s", o.scale, tablesSQL))
		return errors.Join(err, server.Stop())
	})
	if err != nil {
		return nil, err
	}
	r := &rig{options: o, rows: map[string]int64{}, answers: map[string]string{}}
	if r.lock, err = (storage.Local{}).TryLock(data); err != nil {
		return nil, fmt.Errorf("%s: %w", data, err)
	}
	if r.server, err = testdb.Start(testdb.Options{Args: args, DataDir: data}); err != nil {
		return nil, err
	}
	r.db = r.server.Open("bench")
	if r.work, err = os.MkdirTemp("", "bench"); err == nil {
		err = r.warm()
	}
	if err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

// warm counts the rows, and brings every page into the buffer pool by touching each row's last column.
func (r *rig) warm() error {
	for name, last := range map[string]string{orderLines.name: "note", follows.name: "since", articles.name: "meta"} {
		var rows, present int64
		if err := r.db.QueryRow("SELECT COUNT(*), COUNT("+last+") FROM "+name).Scan(&rows, &present); err != nil {
			return err
		}
		r.rows[name] = rows
	}
	r.rows[loaded.name] = r.rows[orderLines.name] / 3
	return nil
}

func (r *rig) installTools() error {
	prefix, err := tool.Conda("connectorx-0.3.3", "connectorx=0.3.3", "pyarrow=17", "fastavro")
	if err != nil {
		return err
	}
	r.python = filepath.Join(prefix, "bin", "python")
	return tool.Run(exec.Command("go", "build", "-o", r.path("floor"), "github.com/sqimport/sqimport/bench/floor"))
}

func (r *rig) close() error {
	return errors.Join(r.db.Close(), r.server.Stop(), r.lock.Close(), os.RemoveAll(r.work))
}

func (r *rig) path(name string) string { return filepath.Join(r.work, name) }

// out returns the directory that a case writes.
func (r *rig) out() string { return r.path("out") }

func (r *rig) url(tls bool) string {
	mode := "DISABLED"
	if tls {
		mode = "REQUIRED"
	}
	return "jdbc:mysql://" + r.server.Addr + "/bench?sslMode=" + mode
}

func (r *rig) describe() string {
	version, processor := "unknown", runtime.GOARCH
	_ = r.db.QueryRow("SELECT VERSION()").Scan(&version) // a caption is not worth losing the figures for
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		processor = string(match[1])
	}
	return fmt.Sprintf("server %s and client on %d cores of %s", version, runtime.NumCPU(), processor)
}

// ranges returns queries that divide t into n parts with equal numbers of rows.
func (r *rig) ranges(t table, n int) ([]string, error) {
	key := strings.Join(t.key, ", ")
	queries, lower := make([]string, n), "TRUE"
	for i := range n {
		upper, next := "TRUE", ""
		if i < n-1 {
			bound, targets := make([]string, len(t.key)), make([]any, len(t.key))
			for c := range bound {
				targets[c] = &bound[c]
			}
			query := fmt.Sprintf("SELECT %s FROM %s ORDER BY %[1]s LIMIT 1 OFFSET %[3]d", key, t.name, r.rows[t.name]*int64(i+1)/int64(n))
			if err := r.db.QueryRow(query).Scan(targets...); err != nil {
				return nil, err
			}
			upper, next = compare(t.key, bound, "<", "<"), compare(t.key, bound, ">", ">=")
		}
		queries[i], lower = fmt.Sprintf("SELECT * FROM %s WHERE %s AND %s", t.name, lower, upper), next
	}
	return queries, nil
}

// compare writes a comparison of keys as OR terms, which MySQL turns into index ranges.
// The tables' keys hold nothing that needs escaping.
func compare(key, bound []string, leading, last string) string {
	if len(key) == 1 {
		return fmt.Sprintf("%s %s '%s'", key[0], last, bound[0])
	}
	return fmt.Sprintf("(%s %s '%s' OR %[1]s = '%[3]s' AND %s)", key[0], leading, bound[0], compare(key[1:], bound[1:], leading, last))
}
