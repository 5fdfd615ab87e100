package importer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sqimport/sqimport/internal/testdb"
)

const accounts = 400

func bank() string {
	return fmt.Sprintf("CREATE TABLE a (id INT PRIMARY KEY, v INT) SELECT n AS id, 50 AS v FROM %s; CREATE TABLE b LIKE a; INSERT INTO b SELECT * FROM a; "+
		"CREATE TABLE small (id INT PRIMARY KEY, v INT); INSERT INTO small VALUES (1, 0); ANALYZE TABLE a, b", sequence(accounts))
}

// transfer keeps moving amounts between the tables, in both orders, until the returned function
// is called. Each writer has its own rows, so any error is the import's doing.
func (f *fixture) transfer() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	var done atomic.Int64
	const writers = 3
	for w := range writers {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(uint64(w), 2))
			for ctx.Err() == nil {
				row := func() int { return 1 + w + writers*random.IntN(accounts/writers) }
				tables := [][]string{{"a", "b"}, {"b", "a"}, {"a", "a"}}[random.IntN(3)]
				second := fmt.Sprintf("UPDATE %s SET v = v + 7 WHERE id = %d", tables[1], row())
				if w == 0 && random.IntN(2) == 0 {
					second = "UPDATE small SET v = v + 7"
				}
				if _, err := f.DB.Exec(fmt.Sprintf("BEGIN; UPDATE %s SET v = v - 7 WHERE id = %d; %s; COMMIT", tables[0], row(), second)); err != nil {
					f.t.Errorf("a writer failed: %v", err)
					return
				}
				done.Add(1)
				time.Sleep(time.Millisecond)
			}
		})
	}
	return func() {
		for done.Load() < 20 && !f.t.Failed() { // the writers must still get through
			time.Sleep(time.Millisecond)
		}
		cancel()
		wg.Wait()
	}
}

func (f *fixture) total(tables ...string) int {
	total := 0
	for _, table := range tables {
		for _, row := range f.rows(table) {
			v, _ := strconv.Atoi(row[strings.IndexByte(row, '|')+1:])
			total += v
		}
	}
	return total
}

func TestEveryImportShowsOneMoment(t *testing.T) {
	for _, privileges := range []string{"", "SELECT, LOCK TABLES", "SELECT"} {
		t.Run("with "+privileges, func(t *testing.T) {
			f := newFixture(t, bank())
			if privileges != "" {
				f.user, f.password = f.NewUser(t, privileges)
			}
			defer f.transfer()()
			parallel := 0
			for run := range 20 {
				if f.mustRun(Options{SplitRows: accounts / 4}).Readers > 1 {
					parallel++
				}
				if got := f.total("a", "b", "small"); got != 100*accounts {
					t.Fatalf("run %d shows a total of %d", run, got)
				}
			}
			if privileges != "SELECT" && parallel == 0 {
				t.Error("no run was parallel")
			} else if privileges == "SELECT" && parallel == 0 && !f.noted("GRANT LOCK TABLES") {
				t.Errorf("the missing grant is not named in %q", f.notes)
			}
		})
	}
}

func TestAJoinShowsOneMoment(t *testing.T) {
	f := newFixture(t, bank()+"; CREATE VIEW sums AS SELECT a.id, a.v + b.v + IF(a.id = 1, small.v, 0) AS v FROM a JOIN b USING (id) JOIN small;"+
		"CREATE FUNCTION of_b(i INT) RETURNS INT READS SQL DATA RETURN (SELECT v FROM b WHERE id = i) + IF(i = 1, (SELECT v FROM small), 0)")
	defer f.transfer()()
	for range 4 {
		for _, o := range []Options{{Table: "sums"}, {Query: "SELECT * FROM sums"}, {Query: "SELECT id, v + of_b(id) AS v FROM a"}} {
			o.SplitBy, o.SplitRows, o.TargetDir = "id", accounts/4, f.dir+"/out"
			report := f.mustRun(o)
			if got := f.total("out"); got != 100*accounts || strings.Contains(o.Query, "of_b") == (report.Tables[0].Parts > 1) {
				t.Fatalf("%s%s shows a total of %d in %d parts", o.Table, o.Query, got, report.Tables[0].Parts)
			}
		}
	}
}

func TestAViewOfATableWithoutTransactionsSaysSo(t *testing.T) {
	f := newFixture(t, "CREATE TABLE loose (id INT) ENGINE=MyISAM; CREATE TABLE firm (id INT); CREATE VIEW v AS SELECT * FROM loose; CREATE VIEW w AS SELECT * FROM firm")
	var got []string
	for _, table := range f.mustRun(Options{}).Tables {
		got = append(got, table.Name+": "+table.Caveat)
	}
	want := `firm: 
loose: MyISAM has no transactions, so the table is whole but from its own moment
v: it may read loose, which has no transactions and is from its own moment
w: `
	if strings.Join(got, "\n") != want {
		t.Errorf("got %q", got)
	}
}

func TestBinlogPositionsProveAgreement(t *testing.T) {
	server := testdb.Private(t, "--log-bin=log", "--server-id=1")
	f := newFixtureOn(t, server, bank())
	f.user, f.password = f.NewUser(t, "SELECT")
	if readers := f.mustRun(Options{SplitRows: accounts / 4}).Readers; (readers > 1) != server.MariaDB {
		t.Errorf("%d readers without a lock", readers)
	}
	defer f.transfer()()
	for range 10 {
		if f.mustRun(Options{SplitRows: accounts / 4}); f.total("a", "b", "small") != 100*accounts {
			t.Fatalf("a total of %d", f.total("a", "b", "small"))
		}
	}
}

func TestALongTransactionIsNeitherAwaitedNorHarmed(t *testing.T) {
	f := newFixture(t, bank())
	tx, err := f.DB.Begin()
	if err == nil {
		_, err = tx.Exec("UPDATE a SET v = 0 WHERE id = " + strconv.Itoa(accounts))
	}
	if err != nil {
		t.Fatal(err)
	}
	stop := f.transfer()
	f.mustRun(Options{SplitRows: accounts / 4})
	stop()
	if _, err := tx.Exec("UPDATE b SET v = 100"); errors.Join(err, tx.Commit()) != nil {
		t.Errorf("the long transaction failed: %v", err)
	}
	if got := f.total("a", "b", "small"); got != 100*accounts || !f.noted("a: reading on one connection") {
		t.Errorf("a total of %d, with the notes %q", got, f.notes)
	}
}

func TestAnImportGivesWayToAWaitingAlter(t *testing.T) {
	f := newFixture(t, "CREATE TABLE t (id INT PRIMARY KEY, pad MEDIUMTEXT) SELECT n AS id, REPEAT('x', 100000) AS pad FROM "+sequence(200))
	var wg sync.WaitGroup
	f.statement = func(string) {
		wg.Go(func() {
			for part := f.dir + "/.sqimport-t/new/part-m-00000"; !t.Failed(); time.Sleep(time.Millisecond) {
				if _, err := os.Stat(part); err == nil { // the statement has begun
					break
				}
			}
			if _, err := f.DB.Exec("ALTER TABLE t ADD w INT; UPDATE t SET w = 1 WHERE id = 1"); err != nil {
				t.Error(err)
			}
		})
	}
	// At this rate the one statement would hold the table for over three minutes.
	if _, err := f.run(Options{Readers: 1, BytesPerSecond: 100_000}); !errors.Is(err, errInTheWay) {
		t.Errorf("got %v", err)
	}
	wg.Wait()
}

func TestOtherReadersFinishALostOnesSplit(t *testing.T) {
	for _, victims := range []string{"ORDER BY ID LIMIT 1", "ORDER BY ID LIMIT 1, 99", ""} {
		f := newFixture(t, bank())
		f.user, f.password = f.NewUser(t, "SELECT, LOCK TABLES")
		var statements atomic.Int64
		killed := make(chan struct{})
		f.statement = func(string) { // each of the four readers stops with a split in hand, and the last one kills
			switch n := statements.Add(1); {
			case n < 6 || n > 9:
				return
			case n < 9:
				select {
				case <-killed:
				case <-time.After(time.Minute):
					t.Error("fewer than four readers work")
				}
				return
			}
			defer close(killed)
			f.Exec(t, "UPDATE a SET v = 0; UPDATE small SET v = 9")
			for _, row := range f.Rows(t, "SELECT ID FROM information_schema.PROCESSLIST WHERE USER = '"+f.user+"' "+victims) {
				_, _ = f.DB.Exec("KILL " + row[0]) // a lock's session may have just ended
			}
		}
		_, err := f.run(Options{SplitRows: accounts / 16})
		switch _, missing := os.Stat(f.dir + "/a"); {
		case victims == "":
			if err == nil || missing == nil {
				t.Errorf("with every reader lost: %v, and the table: %v", err, missing)
			}
		case err != nil:
			t.Errorf("%s: %v", victims, err)
		case f.total("a", "b", "small") != 100*accounts || !f.noted("the other readers go on"):
			t.Errorf("%s: a total of %d, with the notes %q", victims, f.total("a", "b", "small"), f.notes)
		}
	}
}
