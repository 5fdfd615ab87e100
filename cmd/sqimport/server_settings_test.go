package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sqimport/sqimport/internal/testdb"
)

// newYork needs no zone database.
const newYork = "TZ=EST5EDT,M3.2.0,M11.1.0"

func TestServerSettingsChangeNoRow(t *testing.T) {
	server := testdb.Private(t, newYork, "--default-time-zone=SYSTEM", "--character-set-server=latin1", "--collation-server=latin1_swedish_ci")
	s := newSiteOn(t, server, `SET time_zone = '+00:00';
		CREATE TABLE t (k CHAR(4) PRIMARY KEY, s VARCHAR(9), d DATE, dt DATETIME, ts TIMESTAMP NULL);
		INSERT INTO t VALUES ('', '😀', 0, '2024-03-10 02:30:00', '2024-11-03 05:30:00'), ('a''', '', NULL, NULL, '2024-11-03 06:30:00'), ('b\\', NULL, NULL, NULL, NULL);
		CREATE TABLE hours (ts TIMESTAMP PRIMARY KEY) SELECT TIMESTAMP '2024-11-02 20:00:00' + INTERVAL 20 * n MINUTE AS ts FROM `+numbers("60")+`;
		CREATE TABLE big (id INT PRIMARY KEY, b LONGBLOB) SELECT n AS id, REPEAT('x', 1 << 20) AS b FROM `+numbers("24"))
	s.as("SELECT, LOCK TABLES")
	timeLimit, mode := "max_execution_time = 200", "ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH"
	if server.MariaDB {
		timeLimit, mode = "max_statement_time = 0.2, GLOBAL idle_transaction_timeout = 1", mode+",EMPTY_STRING_IS_NULL,ORACLE"
	}
	s.sql("SET GLOBAL TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; SET GLOBAL sql_select_limit = 1, GLOBAL max_join_size = 1, GLOBAL autocommit = 0, " +
		"GLOBAL net_write_timeout = 1, GLOBAL wait_timeout = 1, GLOBAL sql_auto_is_null = 1, GLOBAL init_connect = 'SET NAMES latin1', " +
		"GLOBAL sql_mode = '" + mode + "', GLOBAL " + timeLimit)
	defer s.sql("SET GLOBAL sql_select_limit = DEFAULT, GLOBAL max_join_size = DEFAULT, GLOBAL autocommit = 1, GLOBAL sql_mode = ''")
	t.Setenv("TZ", "Asia/Shanghai")
	s.login[1] += "?serverTimezone=Asia/Shanghai"

	s.ok("import % --table t --target-dir @t --split-limit 1 --validate")
	s.holds("t", ",😀,null,2024-03-10 02:30:00.0,2024-11-03 05:30:00.0", "a',,null,null,2024-11-03 06:30:00.0", `b\\,null,null,null,null`)
	s.ok("import % --table t --columns k --target-dir @local --where", "ts = '2024-11-03 01:30:00' AND k = ''")
	s.holds("local", "")

	wantIn(t, s.ok("import % --table hours --target-dir @hours --split-limit 1 --validate").stderr, "Retrieved 60 records")
	// 01:30 comes twice, and the earlier one is 05:30 UTC.
	wantIn(t, s.ok("import % --table hours --target-dir @later --incremental append --check-column ts --last-value", "2024-11-03 01:30:00").stderr, "Retrieved 32 records")

	// The reader stalls for longer than the server would wait to send.
	cmd, stderr := s.start("import % --table big --target-dir @big --as-parquetfile -m 1 --rate-limit 24MB")
	eventually(t, "the reading begins", func() bool { return s.list(".sqimport-big/new/part-*") != nil || s.list("big") != nil })
	time.Sleep(100 * time.Millisecond)
	_ = cmd.Process.Signal(syscall.SIGSTOP)
	time.Sleep(2500 * time.Millisecond)
	_ = cmd.Process.Signal(syscall.SIGCONT)
	_ = cmd.Wait()
	wantIn(t, stderr.String(), "Retrieved 24 records")
}

// certify writes a self-signed certificate for 127.0.0.1 and its key, and returns their paths.
func certify(t *testing.T) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		t.Fatal(err)
	}
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	for path, block := range map[string]*pem.Block{certFile: {Type: "CERTIFICATE", Bytes: cert}, keyFile: {Type: "PRIVATE KEY", Bytes: keyBytes}} {
		if err := os.WriteFile(path, pem.EncodeToMemory(block), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return certFile, keyFile
}

func TestTLS(t *testing.T) {
	cert, key := certify(t)
	stranger, _ := certify(t)
	server := testdb.Private(t, "--ssl-cert="+cert, "--ssl-key="+key)
	s := newSiteOn(t, server, "CREATE TABLE t (id INT PRIMARY KEY) SELECT n AS id FROM "+numbers("30000"))
	user, password := s.db.NewUser(t, "SELECT, LOCK TABLES")
	login := func(url, params string) string {
		return " --connect " + url + "?" + params + " --username " + user + " --password " + password
	}
	if !server.MariaDB { // the account's first login, which has to send the password itself
		s.fails("allowPublicKeyRetrieval=true", "list-tables"+login(s.db.URL(), "useSSL=false&allowPublicKeyRetrieval=false"))
	}
	s.sql("ALTER USER " + user + " REQUIRE SSL")
	byName := strings.Replace(s.db.URL(), "127.0.0.1", "localhost", 1)

	wantIn(t, s.ok("import --table t --target-dir @out --validate"+login(s.db.URL(), "sslMode=VERIFY_IDENTITY&sslCa="+cert)).stderr, "Retrieved 30000 records")
	s.ok("list-tables" + login(s.db.URL(), ""))
	s.ok("list-tables" + login(byName, "sslMode=VERIFY_CA&sslCa="+cert))
	s.fails("cannot trust", "list-tables"+login(byName, "sslMode=VERIFY_IDENTITY&sslCa="+cert))
	s.fails("cannot trust", "list-tables"+login(s.db.URL(), "sslCa="+stranger))
	s.fails("cannot trust", "list-tables"+login(s.db.URL(), "useSSL=true&verifyServerCertificate=true"))
	s.fails("cannot log in", "list-tables"+login(s.db.URL(), "sslMode=DISABLED"))
}
