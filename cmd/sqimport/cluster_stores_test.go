//go:build stores

package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sqimport/sqimport/internal/testdb"
	"github.com/sqimport/sqimport/internal/testdb/teststore"
)

// cluster is a site beside Spark's Thrift server and HDFS.
type cluster struct {
	*site
	addr, root string
}

func TestStoreWithThriftServer(t *testing.T) {
	root := teststore.New(t, "hdfs").Root
	server, err := teststore.StartThriftServer(root+"/hive", "-XX:TieredStopAtLevel=1")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	for name, test := range map[string]func(cluster){
		"sample": cluster.sample, "values": cluster.values, "cancel": cluster.cancel,
		"new": cluster.newTables, "existing": cluster.existingTables, "rerun": cluster.rerun,
	} {
		t.Run(name, func(t *testing.T) { test(cluster{newSite(t, orders), server.Addr, root}) })
	}
}

func (c cluster) url() string { return "jdbc:hive2://" + c.addr }

func (c cluster) query(script, want string) {
	c.t.Helper()
	if got := c.ok("run-hql -u "+c.url()+" -e", script).stdout; got != want {
		c.t.Fatalf("%s\n got %q\nwant %q", script, got, want)
	}
}

// agree checks that a script prints at least so many lines, and the same ones on both engines.
func (c cluster) agree(flags, script string, lines int) {
	c.t.Helper()
	here := strings.Split(c.ok("run-hql "+flags+" -e", script).stdout, "\n")
	there := strings.Split(c.ok("run-hql "+flags+" --engine "+c.url()+" -e", script).stdout, "\n")
	for i := range min(len(here), len(there)) {
		if here[i] != there[i] {
			c.t.Fatalf("line %d\n local %q\nserver %q", i+1, here[i], there[i])
		}
	}
	if len(here) != len(there) || len(here) <= lines {
		c.t.Fatalf("%d lines here and %d there, want over %d", len(here), len(there), lines)
	}
}

func (c cluster) sample() {
	script, lines := "SELECT * FROM POST ORDER BY 1; SELECT * FROM `USER` ORDER BY 1; SELECT count(*) FROM LIKES", 10
	if path := os.Getenv("SQIMPORT_TEST_SAKILA"); path != "" {
		server := testdb.Private(c.t)
		if err := server.LoadFile("", path); err != nil {
			c.t.Fatal(err)
		}
		c.login[1] = "jdbc:mysql://" + server.Addr + "/sakila"
		script, lines = `SELECT * FROM payment ORDER BY payment_id; SELECT * FROM film ORDER BY film_id; SELECT * FROM rental ORDER BY rental_id;
			SELECT c.name, count(*), sum(p.amount), max(r.return_date) FROM payment p JOIN rental r ON r.rental_id = p.rental_id
			JOIN inventory i ON i.inventory_id = r.inventory_id JOIN film_category f ON f.film_id = i.film_id
			JOIN category c ON c.category_id = f.category_id WHERE p.amount > ${least} GROUP BY c.name ORDER BY c.name`, 33000
	} else {
		ddl, err := os.ReadFile("../../testdata/social/schema.sql")
		if err != nil {
			c.t.Fatal(err)
		}
		c.sql(string(ddl))
		for _, load := range []string{"USER users", "POST posts", "LIKES likes"} {
			c.ok("load-csv % --table " + strings.Replace(load, " ", " ../../testdata/social/", 1) + ".csv")
		}
	}
	warehouse := " --warehouse-dir " + c.root + "/wh"
	c.ok("import-all-tables % --hive-import --hive-database sample --hs2-url " + c.url() + warehouse)
	c.agree("--database sample --hivevar least=2"+warehouse, script, lines)
}

func (c cluster) values() {
	const script = `SET hive.cli.print.header=true; SET hivevar:n=7; CREATE DATABASE IF NOT EXISTS spare;
		SELECT ${n} AS n, true AS b, CAST(0.1 AS FLOAT) AS f, CAST('1e7' AS DOUBLE) AS d, CAST(1.5 AS DECIMAL(9,3)) AS m, CAST(0 AS DECIMAL(20,10)) AS z,
		CAST(NULL AS INT) AS i, NULL AS v, '' AS e, 'é,"' AS s, CAST('ab' AS BINARY) AS y, DATE '2024-02-29' AS dt, TIMESTAMP '2024-01-01 00:00:00' AS t,
		TIMESTAMP '2024-01-01 00:00:10.120' AS u, array(1, NULL) AS a, map('k', 'v') AS p, named_struct('x', 1) AS r`
	for _, format := range []string{"tsv", "csv", "json", "table"} {
		c.agree("--warehouse-dir @wh --output-format "+format, script, 1)
	}
	wantIn(c.t, c.run("run-hql -u "+c.url()+" -e", "SELECT 1;\nSELECT * FROM absent").stderr, "-e:2:1: ", "TABLE_OR_VIEW_NOT_FOUND")
}

func (c cluster) cancel() {
	// The task would leave a directory of results if it lived to its end.
	c.write("slow.hql", "INSERT OVERWRITE DIRECTORY '"+c.root+"/late' SELECT reflect('java.lang.Thread', 'sleep', 8000L)")
	c.write("slow.json", `{"type": "HDInsightHive", "typeProperties": {"scriptPath": "slow.hql", "queryTimeout": 0.02}}`)
	start := time.Now()
	if o := c.fails("queryTimeout", "run-hql --activity @slow.json -u "+c.url()); strings.Contains(o.stderr, "still be running") {
		c.t.Error(o.stderr)
	}
	time.Sleep(time.Until(start.Add(12 * time.Second)))
	c.query("CREATE EXTERNAL TABLE late (s STRING) LOCATION '"+c.root+"/late'; SELECT count(*) FROM late", "0\n")
}

func (c cluster) newTables() {
	host, port, _ := net.SplitHostPort(c.addr)
	c.write("conf/hive-site.xml", fmt.Sprintf("<configuration><property><name>hive.server2.thrift.bind.host</name><value>%s</value></property>"+
		"<property><name>hive.server2.thrift.port</name><value>%s</value></property></configuration>", host, port))
	c.t.Setenv("HIVE_CONF_DIR", c.path("conf"))
	const nightly = "import % --table t --hive-import --hive-table shop.orders --hive-partition-key day --hive-partition-value"
	c.ok(nightly, "mon")
	c.query("CACHE TABLE shop.orders", "")
	c.ok(nightly, "mon")
	c.query("SELECT count(*) FROM shop.orders", "2\n")
	c.sql("ALTER TABLE t ADD note TEXT; UPDATE t SET note = 'a,b\\\\'")
	c.ok(nightly, "it's a/b%20", "--hive-overwrite")
	c.query("SELECT day, id, note FROM shop.orders ORDER BY day", "it's a/b%20\t1\ta,b\\\nmon\t1\tNULL\nmon\t1\tNULL\n")
	c.fails("already exists", nightly, "tue", "--create-hive-table")
	c.query("DROP TABLE shop.orders", "")
	c.fails("holds files", nightly, "mon")

	// On the server's own disk, in a directory whose name needs escaping.
	for range 2 {
		c.ok("import % --table t --hive-import --hive-table near --as-parquetfile --external-table-dir", "file://"+c.path("a b"))
	}
	c.query("SELECT count(*), sum(total) FROM near", "2\t5.00\n")
}

func (c cluster) existingTables() {
	const columns = " (a BIGINT, b DOUBLE, c STRING) "
	c.query("CREATE DATABASE old; USE old; CREATE TABLE piped"+columns+`ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\' NULL DEFINED AS '';`+
		"CREATE TABLE plain"+columns+"STORED AS TEXTFILE; CREATE TABLE orc"+columns+"STORED AS ORC; CREATE TABLE native"+columns+"USING parquet;"+
		"CREATE TABLE buckets"+columns+"USING parquet CLUSTERED BY (a) INTO 2 BUCKETS; CREATE VIEW seen AS SELECT * FROM orc;"+
		"CREATE TABLE csv"+columns+"USING csv;"+
		"CREATE TABLE months"+columns+"PARTITIONED BY (m INT) STORED AS PARQUET; ALTER TABLE months ADD PARTITION (m=2) LOCATION '"+c.root+"/feb';"+
		"INSERT INTO native VALUES (9, 9, 'old')", "")
	load := "import % --table t --hive-import --hs2-url " + c.url() + "/old --hive-table "
	const row = "1\t2.5\t2024-01-02 00:00:00.0"
	for table, old := range map[string]string{"piped": "", "plain": "", "orc": "", "native": "9\t9.0\told\n"} {
		c.ok(load + table)
		c.query("SELECT * FROM old."+table+" ORDER BY a", row+"\n"+old)
	}
	c.ok(load + "months --hive-partition-key m --hive-partition-value 01")
	c.fails("their own location", load+"months --hive-partition-key m --hive-partition-value 2")
	c.query("SELECT * FROM old.months", row+"\t1\n")
	for table, why := range map[string]string{"buckets": "bucketed", "seen": "a view", "csv": "a csv table"} {
		c.fails("it is "+why, load+table)
	}
}

// rerun cuts the connection at a statement before the publishing, and at one after it.
func (c cluster) rerun() {
	var fatal atomic.Value
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		c.t.Fatal(err)
	}
	defer func() { _ = proxy.Close() }()
	go func() {
		for client, err := proxy.Accept(); err == nil; client, err = proxy.Accept() {
			relayUntil(client, c.addr, fatal.Load().(string))
		}
	}()
	load := "import % --table t --hive-import --hive-table again --hs2-url jdbc:hive2://" + proxy.Addr().String()
	fatal.Store("DESCRIBE FORMATTED")
	c.fails("no rows were loaded", load)
	c.query("SELECT count(*) FROM again", "0\n")
	fatal.Store("REFRESH TABLE")
	c.fails("run the same command again", load)
	fatal.Store("never")
	c.ok(load + " --where id>0") // another command comes between
	wantIn(c.t, c.ok(load).stderr, "reading nothing")
	c.query("SELECT count(*) FROM again", "2\n")
	c.ok(load)
	c.query("SELECT count(*) FROM again", "3\n")
}

func relayUntil(client net.Conn, addr, fatal string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() { _, _ = io.Copy(client, server) }()
	for buffer := make([]byte, 1<<16); err == nil; {
		var n int
		if n, err = client.Read(buffer); bytes.Contains(buffer[:n], []byte(fatal)) {
			return
		}
		_, _ = server.Write(buffer[:n])
	}
}
