package main

import (
	"context"
	"database/sql/driver"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sqimport/sqimport/internal/testdb"
)

// eventually waits until done reports true.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func (s *site) sessions(running string) int {
	return len(s.db.Rows(s.t, "SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND ID <> CONNECTION_ID() AND INFO LIKE '"+running+"'"))
}

func TestKillLeavesEveryTableOldOrEveryTableNew(t *testing.T) {
	s := newSite(t, "CREATE TABLE a (id INT PRIMARY KEY, v INT) SELECT n AS id, 0 AS v FROM "+numbers("20000")+"; CREATE TABLE b SELECT 0 AS v; CREATE TABLE c SELECT 0 AS v")
	const nightly = "import-all-tables % --warehouse-dir @wh --delete-target-dir"
	start := time.Now()
	if cmd, stderr := s.start(nightly); cmd.Wait() != nil {
		t.Fatal(stderr)
	}
	whole := time.Since(start)
	for round := 1; round <= killRounds; round++ {
		s.sql(fmt.Sprintf("UPDATE a SET v = %[1]d WHERE id IN (1, 20000); UPDATE b SET v = %[1]d; UPDATE c SET v = %[1]d", round))
		cmd, _ := s.start(nightly)
		if round%2 == 0 {
			time.Sleep(whole * time.Duration(round) / killRounds)
		} else { // aim at the commit itself
			for deadline := time.Now().Add(2 * whole); s.list("wh/.sqimport.commit-*") == nil && time.Now().Before(deadline); {
				continue
			}
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		s.ok("verify --warehouse-dir @wh")
		a, version := s.lines("wh/a"), s.lines("wh/b")[0]
		if len(a) != 20000 || !slices.Contains(a, "1,"+version) || !slices.Contains(a, "20000,"+version) || s.lines("wh/c")[0] != version {
			t.Fatalf("round %d: b is at %s, c at %s, and a has %d rows from %s", round, version, s.lines("wh/c"), len(a), a[0])
		}
	}
	s.ok(nightly)
	if left := s.list("wh/*"); !slices.Equal(left, []string{"_create_tables.hql", "a", "b", "c"}) {
		t.Errorf("left %q", left)
	}
}

func TestSignalStopsTheServerToo(t *testing.T) {
	s := newSite(t, "")
	const busy = "SELECT BENCHMARK(10000000000, MD5(1)) AS b" // never notices a closed socket
	for _, line := range []string{"import % --target-dir @out --query", "eval % -e"} {
		cmd, stderr := s.start(line, busy)
		eventually(t, "the query runs", func() bool { return s.sessions("SELECT BENCHMARK%") == 1 })
		if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || s.list("*") != nil {
			t.Fatalf("exit %d, leaving %q\n%s", cmd.ProcessState.ExitCode(), s.list("*"), stderr)
		}
		wantIn(t, stderr.String(), "stopped by signal: interrupt")
		eventually(t, "the query is gone", func() bool { return s.sessions("SELECT BENCHMARK%") == 0 })
	}
}

func TestSignalIsNamedWhateverItCutOff(t *testing.T) {
	stop := interrupted{syscall.SIGINT}
	for err, want := range map[error]string{
		stop: "stopped by signal: interrupt",
		fmt.Errorf("table t: %w", context.Canceled): "table t: stopped by signal: interrupt",
		driver.ErrBadConn: "stopped by signal: interrupt (driver: bad connection)",
	} {
		if got := stop.explain(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

const padded = "CREATE TABLE t (id INT PRIMARY KEY, v INT, pad TEXT) SELECT n AS id, 0 AS v, REPEAT('x', 1000) AS pad FROM "

// slowImport reads about a megabyte a second, in splits of a tenth of that.
const slowImport = "import % --table t --target-dir @out --delete-target-dir -m 2 --split-limit 100 --rate-limit 1MB"

// startAndFreeze starts slowImport, and stops its process once two splits are finished.
func (s *site) startAndFreeze() (*exec.Cmd, fmt.Stringer) {
	cmd, stderr := s.start(slowImport)
	eventually(s.t, "two splits are finished", func() bool {
		journal, _ := os.ReadFile(s.path(".sqimport-out/journal"))
		return strings.Count(string(journal), `"result"`) >= 2
	})
	_ = cmd.Process.Signal(syscall.SIGSTOP)
	return cmd, stderr
}

func TestResumeAfterAKill(t *testing.T) {
	s := newSite(t, padded+numbers("3000")+"; ANALYZE TABLE t")
	cmd, _ := s.startAndFreeze()
	s.fails("another sqimport is writing", slowImport)
	_ = cmd.Process.Kill()
	if _ = cmd.Wait(); s.list("out") != nil {
		t.Fatal("a killed run published")
	}

	const resume = "import % --table t --target-dir @out --delete-target-dir --resume"
	s.fails("the options have changed", resume+" -z")
	s.sql("ALTER TABLE t MODIFY v BIGINT")
	s.fails("its schema has changed", resume)
	s.sql("ALTER TABLE t MODIFY v INT; UPDATE t SET v = 1")
	damaged := ".sqimport-out/new/" + s.list(".sqimport-out/new/part-*")[0]
	s.write(damaged, "torn")
	wantIn(t, s.ok(resume).stderr, "finished splits are kept", "two snapshots")
	wantIn(t, s.read("out/_manifest.json"), `"consistent": false`, "two snapshots")
	ids, versions := map[string]bool{}, map[string]int{}
	for _, line := range s.lines("out") {
		fields := strings.Split(line, ",")
		ids[fields[0]] = true
		versions[fields[1]]++
	}
	if len(ids) != 3000 || versions["0"] == 0 || versions["1"] == 0 || versions["0"]+versions["1"] != 3000 {
		t.Errorf("%d ids, by version %v", len(ids), versions)
	}
	if _, err := os.Stat(s.path(".sqimport-out")); err == nil {
		t.Error("the work directory is left")
	}
}

func TestServerRestartPublishesNothing(t *testing.T) {
	server := testdb.Private(t)
	s := newSiteOn(t, server, padded+numbers("3000")+"; ANALYZE TABLE t; FLUSH LOGS")
	s.write("out/part-m-00000", "old\n")
	cmd, stderr := s.startAndFreeze()
	server.Restart(t)
	_ = cmd.Process.Signal(syscall.SIGCONT)
	if cmd.Wait() == nil {
		t.Fatal("the import succeeded")
	}
	wantIn(t, stderr.String(), "and with it the snapshot", "--resume keeps")
	s.holds("out", "old")
	s.ok("import % --table t --target-dir @out --delete-target-dir")
	s.ok("verify % --target-dir @out")
}
