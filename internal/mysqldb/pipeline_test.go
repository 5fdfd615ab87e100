package mysqldb

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"reflect"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/testdb"
)

func TestQueryAllEqualsQueriesInTurn(t *testing.T) {
	d := testdb.Shared(t).NewDatabase(t)
	statements := []string{"SET @a = 7", "SELECT @a AS a, NULL AS b, '' AS c, REPEAT('é', 70000) AS d UNION ALL SELECT 1, 2, 3, 4", "SELECT 1 FROM DUAL WHERE FALSE"}
	var got [][]*Result
	for _, params := range []string{"disablePipeline=true", "useSSL=false", ""} {
		c := connect(t, d, params)
		if c.Pipelines == strings.HasPrefix(params, "disable") {
			t.Errorf("with %q, Pipelines is %v", params, c.Pipelines)
		}
		if done, err := c.QueryAll(t.Context(), "DO 0", "SELECT * FROM missing", "SELECT nothing"); !Is(err, ErrNoTable) || done[0] == nil || done[1] != nil {
			t.Errorf("got %v, %v", done, err)
		}
		results, err := c.QueryAll(t.Context(), statements...)
		check(t, err)
		if got = append(got, results[1:]); !reflect.DeepEqual(results[1:], got[0]) {
			t.Errorf("with %q the results differ", params)
		}
	}
}

func TestStreamAll(t *testing.T) {
	d := testdb.Shared(t).NewDatabase(t)
	d.Exec(t, "CREATE TABLE t (n BIGINT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (9223372036854775807)")
	for _, c := range [][2]string{
		{"SELECT n FROM t WHERE n > 1", "3 done, rows [3 2 0], then 3, <nil>"},
		{"SELECT n FROM missing", "1 done, rows [3 0 0], then 1, <nil>"},
		{"SELECT n + 1 FROM t", "1 done, rows [3 0 0], then closed, Error 1690"},
	} {
		conn := connect(t, d, "")
		check(t, conn.Exec(t.Context(), "SET @after = 0"))
		counts := make([]int, 3)
		done, err := conn.StreamAll(t.Context(), []string{"SELECT n FROM t", c[0], "SELECT n FROM t WHERE n < 0"}, "SET @after = @after + 1", func(i int, rows *Rows) error {
			return each(rows, ZeroToNull, func(b *batch.Batch) { counts[i] += b.Rows })
		})
		after := "closed"
		if row, err := conn.Row(t.Context(), "SELECT @after"); err == nil {
			after = row[0]
		}
		if got := fmt.Sprintf("%d done, rows %v, then %s, %v", done, counts, after, err); !strings.HasPrefix(got, c[1]) {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func TestNothingIsSentAheadThroughAProxy(t *testing.T) {
	d := testdb.Shared(t).NewDatabase(t)
	config, err := ParseURL(d.URL(), nil)
	check(t, err)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { _ = l.Close() }()
	server, err := net.Dial("tcp", config.Addr)
	check(t, err)
	go func() { // a proxy that numbers its sessions itself
		client, err := l.Accept()
		if err != nil {
			return
		}
		greeting := make([]byte, 1024)
		n, _ := server.Read(greeting)
		greeting[headerSize+bytes.IndexByte(greeting[headerSize:], 0)+3]++
		_, _ = client.Write(greeting[:n])
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
		_, _ = client.Close(), server.Close()
	}()
	config.Addr, config.User = l.Addr().String(), "root"
	db, err := Open(config)
	check(t, err)
	defer db.Close()
	if c, err := db.Connect(t.Context()); err != nil || c.Pipelines {
		t.Errorf("got %+v, %v", c, err)
	}
}
