//go:build stores

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/storage/remote"
	"github.com/sqimport/sqimport/internal/testdb/teststore"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// lake is a site whose files are under root, on some store.
type lake struct {
	*site
	fs   storage.FS
	root string
}

// TestStores runs one suite on the local disk and on each kind of store, and part of it again while the store fails now and then.
func TestStores(t *testing.T) {
	for _, kind := range append([]string{"local"}, teststore.Kinds...) {
		t.Run(kind, func(t *testing.T) {
			store := &teststore.Store{Root: t.TempDir()}
			if kind != "local" {
				store = teststore.New(t, kind)
			}
			run := func(t *testing.T, name string, test func(lake)) {
				t.Run(name, func(t *testing.T) {
					test(lake{newSite(t, ""), remote.New(&remote.Settings{}), storage.Join(store.Root, strings.ReplaceAll(t.Name(), "/", "-"))})
				})
			}
			run(t, "files", lake.files)
			run(t, "imports", lake.imports)
			run(t, "scripts", lake.scripts)
			run(t, "kills", lake.kills)
			run(t, "resume", lake.resume)
			if kind != "local" {
				failures := store.Flaky(t)
				if run(t, "flaky", lake.imports); failures.Load() == 0 {
					t.Error("no failure was injected")
				}
			}
		})
	}
}

func (l lake) put(name, text string) string {
	path := storage.Join(l.root, name)
	err := l.fs.MkdirAll(storage.Dir(path))
	if err == nil {
		err = storage.WriteFile(l.fs, path, []byte(text))
	}
	if err != nil {
		l.t.Fatal(err)
	}
	return path
}

// names lists a directory as it is on the store, with no regard to versions.
func (l lake) names(dir string) (names []string) {
	entries, err := l.fs.ReadDir(storage.Join(l.root, dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.t.Fatal(err)
	}
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func (l lake) query(script, want string) {
	l.t.Helper()
	if got := l.ok("run-hql --warehouse-dir "+l.root+"/wh -e", script).stdout; got != want {
		l.t.Fatalf("%s\n got %q\nwant %q", script, got, want)
	}
}

// files tries what clients and servers spell differently: odd names, and empty files and ranges.
func (l lake) files() {
	names := []string{"k=a%2Fb", "k=a+b c", "k=é😀", "k=#?&=;'\"<>", "k=[x]{y}*~^`|", "k=__0x25__"}
	for _, name := range names {
		from := l.put("from/"+name+"/f", name)
		to := storage.Join(l.root, "to", name)
		if err := errors.Join(l.fs.MkdirAll(storage.Dir(to)), l.fs.Rename(from, to)); err != nil {
			l.t.Fatal(err)
		}
		if got, err := storage.ReadText(l.fs, to); got != name || err != nil {
			l.t.Errorf("%s holds %q: %v", to, got, err)
		}
	}
	if slices.Sort(names); !slices.Equal(l.names("to"), names) {
		l.t.Errorf("listed %q", l.names("to"))
	}
	if got, err := storage.ReadText(l.fs, l.put("empty", "")); got != "" || err != nil {
		l.t.Errorf("an empty file holds %q: %v", got, err)
	}
	if err := l.fs.RemoveAll(l.root); err != nil || l.names("") != nil {
		l.t.Errorf("left %q: %v", l.names(""), err)
	}
}

func (l lake) imports() {
	// One part is larger than a chunk of an upload.
	l.sql("CREATE TABLE big (id INT PRIMARY KEY, s MEDIUMTEXT) SELECT n AS id, REPEAT(MD5(n), 3000) AS s FROM " + numbers("100") +
		"; CREATE TABLE t (id INT PRIMARY KEY, v INT, u DATE) SELECT n AS id, 0 AS v, DATE '2024-01-01' AS u FROM " + numbers("30000"))
	user, password := l.db.NewUser(l.t, "SELECT, LOCK TABLES, INSERT")
	l.login = []string{"--connect", l.db.URL(), "--username", user, "--password-file", l.put("password", password+"\n")}
	wh := " --warehouse-dir " + l.root + "/wh"
	l.ok("import-all-tables % -m 1 --validate" + wh)
	l.query("SELECT count(*), sum(length(s)) FROM big", "100\t9600000\n")
	l.fails("already exists", "import-all-tables %"+wh)
	l.ok("import-all-tables % --delete-target-dir --as-parquetfile" + wh)

	l.sql("UPDATE t SET v = 7, u = '2024-02-01' WHERE id = 5; INSERT INTO t VALUES (30001, 1, '2024-02-01')")
	l.ok("import % --table t --as-parquetfile --incremental lastmodified --check-column u --merge-key id --last-value 2024-02-01" + wh)
	const nightly = "import % --table t --columns id --as-avrodatafile --incremental append --check-column id --target-dir "
	l.ok(nightly + l.root + "/ids")
	l.query("SELECT count(*), sum(v) FROM t", "30001\t8\n")
	wantIn(l.t, l.ok("verify %"+wh).stderr, "Verified 2 tables")
	l.sql("INSERT INTO t (id) VALUES (30002); CREATE TABLE back (id INT PRIMARY KEY)")
	wantIn(l.t, l.ok(nightly+l.root+"/ids").stderr, "Retrieved 1 records")
	l.ok("export % --table back --export-dir " + l.root + "/ids")
	if got := l.db.Rows(l.t, "SELECT COUNT(*) FROM back")[0][0]; got != "30002" {
		l.t.Errorf("exported %s rows", got)
	}

	index, err := storage.ReadText(l.fs, l.root+"/wh/"+warehouse.IndexFile)
	if wantIn(l.t, index, "LOCATION '"+storage.URL(l.root)+"/wh/big'"); err != nil || !slices.Equal(l.names("wh"), []string{warehouse.IndexFile, "big", "t"}) {
		l.t.Errorf("the warehouse holds %q: %v", l.names("wh"), err)
	}
	l.put("wh/t/part-m-09999", "stray")
	wantIn(l.t, l.fails("1 of 2 tables", "verify"+wh).stdout, "part-m-09999 is extra")
}

func (l lake) scripts() {
	l.put("in/a.txt", "1\x01x\n")
	l.put("in/b.txt", "2\x01y z\n")
	l.put("elsewhere/day=3/f", "3\n")
	l.write("local.txt", "4\x01x\n")
	script := l.put("load.hql", `CREATE DATABASE d; USE d; CREATE TABLE raw (n INT, k STRING);
		LOAD DATA INPATH '${root}/in/*.txt' INTO TABLE raw; LOAD DATA LOCAL INPATH '`+l.path("local.txt")+`' INTO TABLE raw;
		CREATE TABLE p (n INT) PARTITIONED BY (k STRING) STORED AS PARQUET; SET hive.exec.dynamic.partition.mode=nonstrict;
		INSERT INTO p PARTITION (k) SELECT * FROM raw; INSERT OVERWRITE TABLE p PARTITION (k='x') SELECT n * 10 FROM p WHERE k = 'x';
		ALTER TABLE p ADD PARTITION (k='empty'); ALTER TABLE p RENAME TO q; DROP TABLE raw;
		CREATE EXTERNAL TABLE e (n INT) PARTITIONED BY (day INT) LOCATION '${root}/elsewhere'; MSCK REPAIR TABLE e;
		INSERT OVERWRITE DIRECTORY '${root}/result' SELECT sum(n) FROM q;`)
	l.ok("run-hql --warehouse-dir " + l.root + "/wh --hivevar root=" + l.root + " -f " + script)
	l.query("USE d; SHOW TABLES; SHOW PARTITIONS q; SELECT * FROM q ORDER BY n; SELECT * FROM e",
		"e\nq\nk=empty\nk=x\nk=y z\n2\ty z\n10\tx\n40\tx\n3\t3\n")
	l.query("CREATE EXTERNAL TABLE r (n INT) LOCATION '"+l.root+"/result'; SELECT * FROM r", "52\n")
	if left := l.names("in"); len(left) > 0 {
		l.t.Errorf("LOAD DATA left %q", left)
	}
	if store, within := storage.Split(l.root); store != "" { // bare paths follow the default file system
		wantIn(l.t, l.ok("run-hql -fs "+store+" --warehouse-dir "+within+"/wh -e", "CREATE EXTERNAL TABLE bare (n INT) LOCATION '"+within+"/result'; SELECT * FROM bare").stdout, "52\n")
	}
}

func (l lake) kills() {
	l.sql("CREATE TABLE a (id INT PRIMARY KEY, v INT) SELECT n AS id, 0 AS v FROM " + numbers("40000") + "; CREATE TABLE b SELECT 0 AS v")
	nightly := "import-all-tables % --delete-target-dir --warehouse-dir " + l.root + "/wh"
	l.ok(nightly)
	committing := func() bool {
		return slices.ContainsFunc(l.names("wh"), func(name string) bool {
			return strings.HasPrefix(name, ".sqimport.commit-") && !strings.HasSuffix(name, storage.LeaseSuffix)
		})
	}
	caught := 0
	for round := 1; caught < 3; round++ {
		if round > 40 {
			l.t.Fatalf("only %d kills came during publishing", caught)
		}
		l.sql(fmt.Sprintf("UPDATE a SET v = %[1]d WHERE id IN (1, 40000); UPDATE b SET v = %[1]d", round))
		cmd, _ := l.start(nightly)
		exited := make(chan error, 1)
		go func() { exited <- cmd.Wait() }()
		for len(exited) == 0 && !committing() {
			continue
		}
		if storage.IsRemote(l.root) {
			time.Sleep(time.Duration(round%4) * 4 * time.Millisecond)
		}
		_ = cmd.Process.Kill()
		if <-exited; committing() {
			caught++
		}
		l.query("SELECT count(*), sum(a.v), max(b.v) FROM a CROSS JOIN b", fmt.Sprintf("40000\t%d\t%d\n", 2*round, round))
		l.ok("verify --warehouse-dir " + l.root + "/wh")
	}
	if l.ok(nightly); !slices.Equal(l.names("wh"), []string{warehouse.IndexFile, "a", "b"}) {
		l.t.Errorf("left %q", l.names("wh"))
	}
}

func (l lake) resume() {
	l.sql(padded + numbers("3000") + "; ANALYZE TABLE t")
	command := "import % --table t --target-dir " + l.root + "/out"
	cmd, _ := l.start(command + " -m 2 --split-limit 300 --rate-limit 300KB")
	eventually(l.t, "a split is finished", func() bool { return slices.Contains(l.names(".sqimport-out"), "journal") })
	l.fails("another sqimport is writing", command)
	_ = cmd.Process.Kill()
	if _ = cmd.Wait(); l.names("out") != nil {
		l.t.Fatalf("a killed run published %q", l.names("out"))
	}
	wantIn(l.t, l.ok(command+" --resume").stderr, "finished splits are kept", "Retrieved 3000 records")
	l.ok("verify % --target-dir " + l.root + "/out")
}

func TestStoreErrorsNameTheWayOut(t *testing.T) {
	store, s := teststore.New(t, "s3"), newSite(t, "CREATE TABLE t SELECT 1 AS a")
	s.fails("there is no such bucket", "import % --table t --target-dir s3://missing/t")
	s.fails("the root of its store", "import % --table t --target-dir "+store.Root)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	if o := s.fails("check AWS_ACCESS_KEY_ID", "import % --table t --target-dir "+store.Root+"/t"); strings.Count(o.stderr, "\n") != 1 {
		t.Errorf("said\n%s", o.stderr)
	}
}
