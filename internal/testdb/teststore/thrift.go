package teststore

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

// StartThriftServer starts Spark's Thrift server, with its warehouse in the given directory and
// any options for Java. It reaches the stores that the environment leads to.
func StartThriftServer(warehouse string, java ...string) (*Store, error) {
	prefix, err := tool.Conda("spark-4.1", "pyspark=4.1", "openjdk=17")
	homes, _ := filepath.Glob(filepath.Join(prefix, "lib", "python*", "site-packages", "pyspark"))
	if err != nil || len(homes) == 0 {
		return nil, cmp.Or(err, errors.New("the package holds no Spark"))
	}
	s := &Store{Addr: freeAddr()}
	if s.dir, err = os.MkdirTemp("", "sqimport-spark"); err != nil {
		return nil, err
	}
	env := []string{"SPARK_HOME=" + homes[0], "JAVA_HOME=" + filepath.Join(prefix, "lib", "jvm"), "SPARK_LOCAL_IP=127.0.0.1", "TZ=UTC", "LC_ALL=C.UTF-8"}
	argv := []string{filepath.Join(homes[0], "bin", "spark-submit"), "--master", "local[*]", "--driver-java-options", "-Duser.timezone=UTC " + strings.Join(java, " "),
		"--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"}
	for _, setting := range []string{"ui.enabled=false", "log.level=WARN", "driver.host=127.0.0.1", "driver.bindAddress=127.0.0.1", "sql.shuffle.partitions=2", "sql.warehouse.dir=" + warehouse} {
		argv = append(argv, "--conf", "spark."+setting)
	}
	argv = append(argv, "spark-internal", "--hiveconf", "hive.server2.thrift.bind.host=127.0.0.1", "--hiveconf", "hive.server2.thrift.port="+port(s.Addr),
		"--hiveconf", fmt.Sprintf("hive.exec.scratchdir=file://%s/scratch", s.dir))
	if err = s.serve(env, argv...); err == nil {
		err = await(func() error {
			conn, err := net.Dial("tcp", s.Addr)
			if err != nil {
				return err
			}
			return conn.Close()
		})
	}
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		s.Stop()
		return nil, fmt.Errorf("starting Spark's Thrift server: %w\n%s", err, log[max(0, len(log)-2000):])
	}
	return s, nil
}
