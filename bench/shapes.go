package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sqimport/sqimport/internal/testdb/teststore"
)

// shape is a database unlike the headline's tables. It is made from order_lines on first use, and kept.
type shape struct {
	table
	database string
	// sql returns the statements that fill it, given the rows of order_lines, and the rows that it then has.
	sql   func(rows int64) (string, int64)
	delay time.Duration // of a round trip to the server
}

func shapeOf(name string, sql func(rows int64) (string, int64)) shape {
	return shape{table: table{name, []string{}}, database: "bench_" + strings.ReplaceAll(name, "-", "_"), sql: sql}
}

func tinyTables(divisor int64) func(int64) (string, int64) {
	return func(rows int64) (string, int64) {
		var b strings.Builder
		for i := range rows / divisor {
			fmt.Fprintf(&b, "CREATE TABLE t%d (PRIMARY KEY (id)) SELECT id, status, updated FROM bench.order_lines WHERE id <= 5;\n", i)
		}
		return b.String(), rows / divisor * 5
	}
}

func thirdOfOrderLines(definition, key string) func(int64) (string, int64) {
	return func(rows int64) (string, int64) {
		return fmt.Sprintf("CREATE TABLE t %s SELECT %s o.* FROM bench.order_lines o WHERE id <= %d;", definition, key, rows/3), rows / 3
	}
}

var shapes = []shape{
	shapeOf("tiny-tables", tinyTables(1500)),
	shapeOf("wide", func(rows int64) (string, int64) {
		columns := make([]string, 999)
		for i := range columns {
			columns[i] = fmt.Sprintf("CAST(product_id * %d %% 30000 AS SIGNED) AS c%[1]d", i+1)
		}
		return fmt.Sprintf("CREATE TABLE t (id INT PRIMARY KEY, %s) SELECT id, %s FROM bench.order_lines WHERE id <= %d;",
			repeat(999, "c%d INT", ", "), strings.Join(columns, ", "), rows/100), rows / 100
	}),
	shapeOf("blobs", func(rows int64) (string, int64) {
		return fmt.Sprintf("CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB) SELECT id, AES_ENCRYPT(REPEAT(UNHEX(SHA2(id, 512)), 32768), id) AS b FROM bench.order_lines WHERE id <= %d;",
			rows/20000), rows / 20000
	}),
	shapeOf("uuid-key", thirdOfOrderLines("(u CHAR(36) PRIMARY KEY)", "INSERT(INSERT(INSERT(INSERT(MD5(id), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-') AS u,")),
	shapeOf("no-key", thirdOfOrderLines("", "")),
	far("far-large", thirdOfOrderLines("(PRIMARY KEY (id))", "")),
	far("far-tiny-tables", tinyTables(15000)),
}

func init() {
	for _, s := range shapes {
		tables = append(tables, s.table)
	}
}

func far(name string, sql func(int64) (string, int64)) shape {
	s := shapeOf(name, sql)
	s.delay = 20 * time.Millisecond
	return s
}

func shapeCases() (cases []benchCase) {
	for _, s := range shapes {
		on := func(command func(r *rig, addr string, readers int) (*exec.Cmd, error)) func(*rig, table, int) (*exec.Cmd, error) {
			return func(r *rig, _ table, readers int) (*exec.Cmd, error) {
				addr, err := r.reach(s)
				if err != nil {
					return nil, err
				}
				return command(r, addr, readers)
			}
		}
		ours := func(format string) func(*rig, table, int) (*exec.Cmd, error) {
			return on(func(r *rig, addr string, readers int) (*exec.Cmd, error) {
				return exec.Command(r.binary, "import-all-tables", "--connect", "jdbc:mysql://"+addr+"/"+s.database+"?sslMode=DISABLED", "--username", "root",
					"--warehouse-dir", r.out(), "-m", strconv.Itoa(readers), format), nil
			})
		}
		cases = append(cases,
			benchCase{s.table, "parquet", ours("--as-parquetfile"), countFiles},
			benchCase{s.table, "text", ours("--as-textfile"), countFiles},
			benchCase{s.table, "mydumper", on(func(r *rig, addr string, readers int) (*exec.Cmd, error) {
				return r.mydumper(addr, readers, "--database", s.database, "--rows", strconv.FormatInt(max(1000, r.rows[s.name]/int64(2*readers)), 10))
			}), countFiles},
		)
	}
	return cases
}

// reach makes a shape if need be, and returns the address at which its cases find the server.
func (r *rig) reach(s shape) (string, error) {
	script, rows := s.sql(r.rows[orderLines.name])
	r.rows[s.name] = rows
	var made int
	if err := r.db.QueryRow("SELECT COUNT(*) FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?", s.database+"_made").Scan(&made); err != nil {
		return "", err
	}
	if made == 0 {
		script = fmt.Sprintf("DROP DATABASE IF EXISTS %[1]s; CREATE DATABASE %[1]s; USE %[1]s;\n%[2]s\nCREATE DATABASE %[1]s_made;", s.database, script)
		if err := r.server.LoadScript("", script); err != nil {
			return "", err
		}
	}
	if s.delay == 0 {
		return r.server.Addr, nil
	}
	return delayed(r.server.Addr, s.delay/2)
}

// delayed returns the address of a proxy that holds back all that passes, in either direction.
func delayed(target string, delay time.Duration) (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			if server, err := net.Dial("tcp", target); err == nil {
				go relay(client, server, delay)
				go relay(server, client, delay)
			}
		}
	}()
	return l.Addr().String(), nil
}

func relay(to io.WriteCloser, from io.Reader, delay time.Duration) {
	type packet struct {
		due  time.Time
		data []byte
	}
	inFlight := make(chan packet, 256)
	go func() {
		for p := range inFlight {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // the other direction sees the connection end
		}
		_ = to.Close()
	}()
	defer close(inFlight)
	for buf := make([]byte, 256<<10); ; {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		inFlight <- packet{time.Now().Add(delay), append([]byte(nil), buf[:n]...)}
	}
}

// minio is started on first use, and dies with this process.
var minio = sync.OnceValues(func() (*teststore.Store, error) { return teststore.Start("s3") })

// toS3 imports to MinIO on loopback, whose CPU time is then set aside.
func toS3(flags ...string) func(*rig, table, int) (*exec.Cmd, error) {
	return func(r *rig, t table, readers int) (*exec.Cmd, error) {
		store, err := minio()
		if err != nil {
			return nil, err
		}
		r.aside = store.PID
		cmd := r.sqimport("import", false, append(flags, "--table", t.name, "-m", strconv.Itoa(readers), "--target-dir", store.Root+"/out", "--summary-json", "-", "--delete-target-dir")...)
		cmd.Env = append(cmd.Environ(), store.Environ()...)
		return cmd, nil
	}
}

// countOnS3 takes the rows from the summary. The stores' tests read such files back.
func countOnS3(_ *rig, stdout string) (int64, error) {
	var summary struct{ Tables [1]struct{ Rows int64 } }
	err := json.Unmarshal([]byte(stdout), &summary)
	return summary.Tables[0].Rows, err
}
