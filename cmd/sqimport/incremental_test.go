package main

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// begin opens a transaction that has run the statement and stays open.
func (s *site) begin(statement string) *sql.Tx {
	s.t.Helper()
	tx, err := s.db.DB.BeginTx(s.t.Context(), nil)
	if err == nil {
		_, err = tx.Exec(statement)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return tx
}

func (s *site) commit(tx *sql.Tx) {
	s.t.Helper()
	if err := tx.Commit(); err != nil {
		s.t.Fatal(err)
	}
}

// as makes later commands log in to an account with these privileges.
func (s *site) as(privileges string) {
	user, password := s.db.NewUser(s.t, privileges)
	s.login = []string{"--connect", s.db.URL(), "--username", user, "--password", password}
}

const appendByID = "import % --table t --target-dir @out --incremental append --check-column id"

func TestAppendContinuesByItself(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT)")
	s.ok(appendByID)
	s.sql("INSERT INTO t VALUES (1,1),(2,2)")
	wantIn(t, s.ok(appendByID).stderr, "--last-value 2\n")
	wantIn(t, s.ok(appendByID).stderr, "Retrieved 0 records", "--last-value 2\n")
	s.sql("INSERT INTO t VALUES (3,3); ALTER TABLE t ADD w INT DEFAULT 9 AFTER id, MODIFY v BIGINT")
	wantIn(t, s.ok(appendByID).stderr, "the new column w comes last")
	s.holds("out", "1,1", "2,2", "3,3,9")
	wantIn(t, s.read("out/_table.hql"), "`v` BIGINT,\n  `w` INT")

	wantIn(t, s.ok(appendByID+" --last-value 999").stderr, "--last-value 999\n")
	s.ok(appendByID + " --last-value 2")
	s.holds("out", "1,1", "2,2", "3,3,9", "3,3,9")

	s.fails("choose the same format", appendByID+" --as-parquetfile")
	s.sql("ALTER TABLE t MODIFY v VARCHAR(9)")
	s.fails("the column v has changed from BIGINT to STRING", appendByID)
	s.sql("ALTER TABLE t DROP v")
	s.fails("the column v is gone", appendByID)
}

func TestAppendNeedsAMarkOrAValue(t *testing.T) {
	s := newSite(t, `CREATE TABLE t (id INT PRIMARY KEY, s TEXT); INSERT INTO t VALUES (1,'a'),(2,'c:\\x')`)
	s.write("out/part-m-00003", "1,a\n") // as Sqoop left it
	s.fails("give --last-value once", appendByID)
	s.ok(appendByID + " --last-value 1")
	if got := s.read("out/part-m-00004"); got != "2,c:\\x\n" || strings.Contains(s.read("out/_table.hql"), "ESCAPED") {
		t.Errorf("the directory's unescaped dialect was not kept: %q", got)
	}
	s.ok("verify % --target-dir @out")
}

func TestLateCommitIsNotLost(t *testing.T) {
	for _, privileges := range []string{"", "SELECT, LOCK TABLES", "SELECT"} {
		for _, format := range []string{"--as-textfile", "--as-parquetfile", "--as-avrodatafile"} {
			s := newSite(t, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT); INSERT INTO t VALUES (1,0)")
			if privileges != "" {
				s.as(privileges)
			}
			slow := s.begin("INSERT INTO t (v) VALUES (0)")
			s.sql("INSERT INTO t (v) VALUES (0)")
			wantIn(t, s.ok(appendByID, format).stderr, "Retrieved 2 records", "--last-value 3\n")
			s.commit(slow)
			s.sql("INSERT INTO t (v) VALUES (0)")
			wantIn(t, s.ok(appendByID, format).stderr, "Retrieved 2 records")
			wantIn(t, s.ok(appendByID, format, "--last-value", "4").stderr, "Retrieved 0 records")
			s.ok("verify % --target-dir @out")
			if privileges != "SELECT" { // the lock costs each run a second of waiting
				break
			}
		}
	}
}

func TestOverlapStaysAboveTheFirstValue(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1),(2),(4)")
	s.as("SELECT")
	s.ok(appendByID + " --last-value 2")
	s.sql("INSERT INTO t VALUES (3),(5)")
	s.ok(appendByID)
	s.ok(appendByID)
	s.holds("out", "3", "4", "5")
}

func TestAppendTakesLaterRowsWithTheSameValue(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, day DATE); INSERT INTO t VALUES (1,'2024-01-01'),(2,'2024-01-02'),(9,NULL)")
	const nightly = "import % --table t --target-dir @out --incremental append --check-column day"
	wantIn(t, s.ok(nightly).stderr, "--last-value 2024-01-02\n")
	s.sql("INSERT INTO t VALUES (3,'2024-01-02')")
	s.ok(nightly)
	s.sql("INSERT INTO t VALUES (4,'2024-01-02'),(5,'2024-01-03')")
	s.ok(nightly)
	s.holds("out", "1,2024-01-01", "2,2024-01-02", "3,2024-01-02", "4,2024-01-02", "5,2024-01-03", "9,null")
}

func TestMerge(t *testing.T) {
	for _, flags := range []string{"", `--null-string \\N --null-non-string \\N -z`, `--enclosed-by " --escaped-by \`, "--as-parquetfile", "--as-avrodatafile", "--as-orcfile"} {
		s := newSite(t, `CREATE TABLE t (a INT, b INT, v VARCHAR(9), n INT, u DATETIME(6), PRIMARY KEY (a,b));
			INSERT INTO t VALUES (1,1,'x,y',NULL,'2024-01-01'),(1,2,'k',2,'2024-01-01'),(2,1,NULL,3,NULL)`)
		merge := "import % --table t --target-dir @out --incremental lastmodified --check-column u --merge-key a,b --validate " + flags
		wantIn(t, s.ok(merge).stderr, "Retrieved 3 records")
		s.sql("UPDATE t SET v = 'new', u = '2024-02-01' WHERE b = 2; INSERT INTO t VALUES (3,3,'',0,'2024-02-02'); ALTER TABLE t ADD added INT")
		wantIn(t, s.ok(merge, "--last-value", "2024-02-01").stderr, "Retrieved 2 records")
		wantIn(t, s.ok("verify % --target-dir @out").stderr, "4 rows")
		if flags == "" {
			s.holds("out", `1,1,x\,y,null,2024-01-01 00:00:00.0,null`, "1,2,new,2,2024-02-01 00:00:00.0,null", "2,1,null,3,null,null", "3,3,,0,2024-02-02 00:00:00.0,null")
			s.fails("is not unique", strings.Replace(merge, "a,b", "a", 1), "--last-value", "2000-01-01")
		}
	}
}

func TestLastModifiedCatchesALateCommit(t *testing.T) {
	for mode, want := range map[string][]string{"--merge-key=id": {"1,new", "2,old"}, "--append": {"1,new", "1,old", "2,old"}} {
		s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, v TEXT, u TIMESTAMP NULL); INSERT INTO t VALUES (1,'old',NOW() - INTERVAL 9 MINUTE),(2,'old',NOW() - INTERVAL 9 MINUTE)")
		s.as("SELECT")
		const nightly = "import % --table t --columns id,v --target-dir @out --incremental lastmodified --check-column u"
		slow := s.begin("UPDATE t SET v = 'new', u = NOW() - INTERVAL 5 MINUTE WHERE id = 1")
		s.ok(nightly, mode)
		s.commit(slow)
		s.ok(nightly, mode)
		s.ok(nightly, mode)
		s.holds("out", want...)
	}
}

func TestSavedJob(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1),(2)")
	t.Setenv("SQIMPORT_JOBS", s.path("jobs"))
	user, password := s.db.NewUser(t, "SELECT")
	s.login = []string{"--connect", s.db.URL() + "?password=" + password, "--username", user, "--password", password}
	s.fails("needs --check-column", "job --create bad -- import % --table t --incremental append")
	wantIn(t, s.ok("job --create ../nightly -- "+appendByID+" --last-value 1").stderr, "password is not saved")
	s.fails("already exists", "job --create ../nightly -- "+appendByID)
	if files := s.list("jobs/*"); len(files) != 1 || strings.Contains(s.read("jobs/"+files[0]), password) {
		t.Fatalf("the job is in %q, or holds the password", files)
	}
	s.fails("cannot log in", "job --exec ../nightly")
	s.ok("job --exec ../nightly -- --password " + password)
	t.Setenv("SQIMPORT_PASSWORD", password)
	s.sql("INSERT INTO t VALUES (3)")
	s.ok("job --exec ../nightly")
	s.holds("out", "2", "3")

	if err := os.RemoveAll(s.path("out")); err != nil { // as a consumer of the files might
		t.Fatal(err)
	}
	s.sql("INSERT INTO t VALUES (4)")
	s.ok("job --exec ../nightly")
	s.holds("out", "4")
	wantIn(t, s.ok("job --show ../nightly").stdout, "--check-column id", "incremental.last.value = 4")
	wantIn(t, s.ok("job --list").stdout, "../nightly\n")
	s.ok("job --delete ../nightly")
	s.fails("there is no job", "job --exec ../nightly")
}

func TestMarkHoldsOnlyForItsOwnRows(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, shop INT); INSERT INTO t VALUES (1,1),(2,2),(4,1)")
	s.as("SELECT")
	s.ok(appendByID + " --where shop=1")
	s.fails("has the last value 4, but from another --where", appendByID+" --where shop=2")

	// A row that a one-off append brings is not brought again, and nor is any by an empty variable.
	s.sql("INSERT INTO t VALUES (3,1),(5,1)")
	s.ok("import % --table t --target-dir @out --append --where id=3")
	s.ok(appendByID+" --where shop=1", "--last-value", "")
	s.holds("out", "1,1", "3,1", "4,1", "5,1")

	const query = "import % --target-dir @q --incremental append --check-column id --query"
	s.ok(query, "SELECT * FROM t WHERE shop = 1")
	s.fails("from another --query", query, "SELECT * FROM t WHERE shop = 2")
}

func TestOverlapDoesNotRepeatPartsThatWereTakenAway(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1),(2)")
	s.as("SELECT")
	s.ok(appendByID)
	s.sql("INSERT INTO t VALUES (4)")
	s.ok(appendByID)
	if err := os.Remove(s.path("out/part-m-00000")); err != nil {
		t.Fatal(err)
	}
	s.sql("INSERT INTO t VALUES (3),(5)")
	s.ok(appendByID)
	s.ok(appendByID)
	s.holds("out", "3", "4", "5")
}

func TestOverlapDoesNotRepeatAnUpdatedRowOfAQuery(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1,0),(3,0)")
	s.as("SELECT")
	const nightly = "import % --target-dir @out --incremental append --check-column id --query"
	s.ok(nightly, "SELECT * FROM t")
	s.sql("UPDATE t SET v = 1; INSERT INTO t VALUES (2,2)")
	s.ok(nightly, "SELECT * FROM t")
	s.holds("out", "1,0", "2,2", "3,0")
}

func TestFirstMergeChecksItsKey(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, k INT); INSERT INTO t VALUES (1,7),(2,7)")
	s.fails("is not unique", appendByID+" --merge-key k")
}

func TestChangesThatOldFilesCannotFollow(t *testing.T) {
	for _, c := range [][4]string{
		{"DATETIME", "v TIMESTAMP NULL", "--as-textfile", "and with that its time zone"},
		{"DATETIME", "v DATETIME(6)", "--as-avrodatafile", "from v BIGINT to v STRING"},
		{"MEDIUMINT UNSIGNED", "v INT", "--as-avrodatafile", "from v BIGINT to v INT"},
		{"INT", "V INT", "--as-avrodatafile", "from v INT to V INT"},
	} {
		s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, v "+c[0]+"); INSERT INTO t (id) VALUES (1)")
		s.ok(appendByID, c[2])
		s.sql("ALTER TABLE t CHANGE v " + c[1])
		s.fails(c[3], appendByID, c[2])
	}
}

func TestNoDDLMisreadsSqoopsFiles(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY, v BOOLEAN); INSERT INTO t VALUES (1,1),(2,2)")
	s.write("out/part-m-00000", "1,true\n")
	s.fails("have that type", appendByID+" --last-value 1")
	s.sql("ALTER TABLE t MODIFY v BIT(8)") // which Sqoop writes as true or false
	wantIn(t, s.ok(appendByID+" --last-value 1").stderr, "no DDL is written")

	s.sql("ALTER TABLE t MODIFY v TEXT")
	for _, mode := range []string{"--append", "--merge-key=id"} {
		s.write(mode+"/part-m-00000", "1,a\\\nb\n2,old\n")
		wantIn(t, s.ok(`import % --table t --incremental append --check-column id --last-value 1 --escaped-by \`, mode, "--target-dir", "@"+mode).stderr, "no DDL is written")
	}
}

func TestAppendKeepsToTheSchemaOfSqoopsAvro(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id INT, v DATETIME); INSERT INTO t VALUES (1,'2024-01-01')")
	const add = "import % --table t --append --as-avrodatafile --target-dir @"
	s.ok(add + "made")
	for _, dir := range []string{"same", "finer"} {
		s.write(dir+"/part-m-00000.avro", s.read("made/part-m-00000.avro"))
	}
	s.ok(add + "same")
	s.sql("ALTER TABLE t MODIFY v DATETIME(6)") // which Sqoop cuts to milliseconds
	s.fails("its field v is BIGINT, and would be STRING in new files", add+"finer")
}

// TestAnyOrderOfNightsGivesEachRowOnce commits ids out of order, and changes the way of importing from night to night.
func TestAnyOrderOfNightsGivesEachRowOnce(t *testing.T) {
	ways := []string{"", "--merge-key id", "-z", "--split-limit 3", "--validate", "-m 1"}
	for seed, format := range []string{"--as-textfile", "--as-parquetfile", "--as-avrodatafile", "--as-orcfile"} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		s := newSite(t, "CREATE TABLE t (id INT PRIMARY KEY)")
		s.as("SELECT")
		var open []int
		for night := range 12 {
			due := open // a transaction stays open for one night at most
			open = nil
			for id := night*4 + 1; id <= night*4+4; id++ {
				if random.IntN(2) == 0 {
					open = append(open, id)
				} else {
					due = append(due, id)
				}
			}
			for _, id := range due {
				s.sql(fmt.Sprintf("INSERT INTO t VALUES (%d)", id))
			}
			s.ok(appendByID+" --overlap 8 "+ways[random.IntN(len(ways))], format)
			s.ok("verify % --target-dir @out")
		}
	}
}
