package teststore

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

// hdfs runs Hadoop 2.7 from the jars that Spark 2.4 ships. Clients reach it as the name service
// "lake", whose first name node is down, so that every one of them has to fail over.
func (s *Store) hdfs() error {
	prefix, err := tool.Conda("hadoop-2.7", "pyspark=2.4", "openjdk=8")
	if err != nil {
		return err
	}
	jars, _ := filepath.Glob(filepath.Join(prefix, "lib", "python*", "site-packages", "pyspark", "jars"))
	if len(jars) == 0 {
		return errors.New("the package has no jars")
	}
	server, down := filepath.Join(s.dir, "server"), freeAddr()
	for _, app := range []string{"hdfs", "datanode", "static"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(server, "webapps", app), 0o755))
	}
	const anyPort = "127.0.0.1:0"
	err = errors.Join(err,
		os.WriteFile(filepath.Join(server, "log4j.properties"), []byte("log4j.rootLogger=WARN,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\n"+
			"log4j.appender.out.layout=org.apache.log4j.SimpleLayout\n"), 0o644),
		writeSite(server, "core", "fs.defaultFS", "hdfs://"+s.Addr, "hadoop.tmp.dir", filepath.Join(s.dir, "data")),
		writeSite(server, "hdfs", "dfs.webhdfs.enabled", "false", "dfs.replication", "1", "dfs.permissions.enabled", "false", "dfs.datanode.hostname", "127.0.0.1",
			"dfs.namenode.http-address", anyPort, "dfs.datanode.address", anyPort, "dfs.datanode.ipc.address", anyPort, "dfs.datanode.http.address", anyPort))
	if err != nil {
		return err
	}
	s.Root, s.environ = "hdfs://"+bucket, func(addr string) []string {
		client := filepath.Join(s.dir, "client-"+port(addr))
		// A failure shows as soon as a client finds no name service.
		_ = writeSite(client, "hdfs", "dfs.nameservices", bucket, "dfs.ha.namenodes."+bucket, "down,up", "dfs.replication", "1",
			"dfs.namenode.rpc-address."+bucket+".down", down, "dfs.namenode.rpc-address."+bucket+".up", addr,
			"dfs.client.failover.proxy.provider."+bucket, "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider")
		return []string{"HADOOP_CONF_DIR=" + client}
	}
	java := func(class string, args ...string) []string {
		return append([]string{filepath.Join(prefix, "bin", "java"), "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", server + ":" + jars[0] + "/*", "org.apache.hadoop.hdfs.server." + class}, args...)
	}
	format := java("namenode.NameNode", "-format", "-force")
	if err := tool.Run(exec.Command(format[0], format[1:]...)); err != nil {
		return err
	}
	if err := errors.Join(s.serve(nil, java("namenode.NameNode")...), s.serve(nil, java("datanode.DataNode")...)); err != nil {
		return err
	}
	return await(func() error {
		client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{s.Addr}, User: account})
		if err != nil {
			return err
		}
		defer func() { _ = client.Close() }()
		info, err := client.StatFs()
		if err == nil && info.Remaining == 0 {
			return errors.New("no data node has reported")
		}
		return err
	})
}

// writeSite writes a Hadoop configuration file from names and values in turn.
func writeSite(dir, name string, settings ...string) error {
	var b strings.Builder
	for i := 0; i < len(settings); i += 2 {
		fmt.Fprintf(&b, "<property><name>%s</name><value>%s</value></property>\n", settings[i], settings[i+1])
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name+"-site.xml"), []byte("<configuration>\n"+b.String()+"</configuration>\n"), 0o644)
}
