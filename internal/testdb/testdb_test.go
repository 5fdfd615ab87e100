package testdb

import (
	"fmt"
	"os"
	"testing"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func expect(t *testing.T, d *Database, query, want string) {
	t.Helper()
	if got := fmt.Sprint(d.Rows(t, query)); got != want {
		t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func TestScriptWithDelimiter(t *testing.T) {
	s := Shared(t)
	d := s.NewDatabase(t)
	check(t, s.LoadScript(d.Name, `CREATE TABLE t (n INT, s TEXT);
DELIMITER $$
CREATE PROCEDURE fill() BEGIN INSERT INTO t VALUES (1, '$$ é'); INSERT INTO t VALUES (2, NULL); END $$
DELIMITER ;
CALL fill(); -- the end`))
	expect(t, d, "SELECT * FROM t", "[[1 $$ é] [2 NULL]]")
	expect(t, d, "SELECT FROM_UNIXTIME(86400)", "[[1970-01-02 00:00:00]]")
	name, _ := d.NewUser(t, "SELECT")
	expect(t, d, "SELECT select_priv, insert_priv FROM mysql.db WHERE user = '"+name+"'", "[[Y N]]")
}

func TestRestartKeepsDataAndSettings(t *testing.T) {
	s := Private(t, "--max-connections=77", "TZ=Asia/Dubai")
	d := s.NewDatabase(t)
	d.Exec(t, "CREATE TABLE t (n INT); INSERT INTO t VALUES (1)")
	s.Restart(t)
	expect(t, d, "SELECT n, @@max_connections, FROM_UNIXTIME(86400) FROM t", "[[1 77 1970-01-02 04:00:00]]")
}
