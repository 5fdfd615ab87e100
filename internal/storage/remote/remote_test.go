package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mortal is a store as one process sees it. From some change on, that process is dead.
type mortal struct {
	backend
	changesLeft *atomic.Int64
	bytesRead   *atomic.Int64
}

func (m mortal) alive(do func() error) error {
	if m.changesLeft.Add(-1) < 0 {
		return errors.New("crashed")
	}
	return do()
}

func (m mortal) create(key string) (w io.WriteCloser, err error) {
	err = m.alive(func() error { w, err = m.backend.create(key); return err })
	return w, err
}

func (m mortal) move(from, to string, size int64, keep bool) error {
	return m.alive(func() error { return m.backend.move(from, to, size, keep) })
}

func (m mortal) remove(key string) error {
	if strings.Contains(key, storage.LeaseSuffix) { // a death ends its leases too
		return m.backend.remove(key)
	}
	return m.alive(func() error { return m.backend.remove(key) })
}

func (m mortal) removeDir(key string) error {
	return m.alive(func() error { return m.backend.removeDir(key) })
}

func (m mortal) removeAll(key string) error {
	return m.alive(func() error { return m.backend.removeAll(key) })
}

func (m mortal) read(key string, offset, length int64) (io.ReadCloser, entry, error) {
	m.bytesRead.Add(length)
	return m.backend.read(key, offset, length)
}

const root = "s3://memory/wh"

// process returns a new view of a store, which dies after so many changes.
func process(store backend, changes int64) (*FS, mortal) {
	f, m := New(&Settings{}), mortal{store, &atomic.Int64{}, &atomic.Int64{}}
	m.changesLeft.Store(changes)
	f.backends["s3://memory"] = m
	return f, m
}

func healthy(store backend) *FS {
	f, _ := process(store, 1<<60)
	return f
}

// publish replaces a, adds a partition to b, and removes gone.
func publish(t *testing.T, f *FS, recordDir, version string) error {
	txn, err := warehouse.Begin(t.Context(), f, recordDir)
	if err != nil {
		return err
	}
	defer txn.Close()
	for _, name := range []string{"a", "b", "gone"} {
		s, err := txn.Stage(t.Context(), storage.Join(root, name))
		if err != nil {
			return err
		}
		err = errors.Join(s.WriteFile("k="+version+"/one", nil), s.WriteFile("k="+version+"/two", nil), s.WriteFile("_version", []byte(version)))
		if name == "b" {
			err = errors.Join(err, s.Keep(func(string) bool { return true }), f.MkdirAll(storage.Join(s.Dir(), "k=empty")))
		} else if name == "gone" && version != "1" {
			s.Remove()
		}
		if err != nil {
			return err
		}
	}
	return txn.Commit(t.Context())
}

// view returns what a reader sees of one table.
func view(t *testing.T, f *FS, name string) string {
	pinned, err := warehouse.Pin(t.Context(), f, storage.Join(root, name))
	if errors.Is(err, os.ErrNotExist) {
		return "none"
	}
	check(t, err)
	defer func() { check(t, pinned.Close()) }()
	version, err := storage.ReadFile(f, storage.Join(pinned.Path, "_version"))
	check(t, err)
	files, err := warehouse.DataFiles(f, pinned.Path)
	check(t, err)
	return fmt.Sprint(string(version), files)
}

func TestACrashAtAnyRequestLeavesAllOldOrAllNew(t *testing.T) {
	const one, two = "1[k=1/one k=1/two]", "2[k=2/one k=2/two]"
	old, fresh := []string{one, one, one}, []string{two, "2[k=1/one k=1/two k=2/one k=2/two]", "none"}
	for _, recordDir := range []string{root, t.TempDir()} {
		for changes := int64(0); ; changes++ {
			store := memory()
			check(t, publish(t, healthy(store), recordDir, "1"))
			dying, m := process(store, changes)
			err := publish(t, dying, recordDir, "2")
			f, seen := healthy(store), [2]int{}
			for i, name := range []string{"a", "b", "gone"} {
				if got := view(t, f, name); got != old[i] && got != fresh[i] {
					t.Fatalf("after %d changes, a reader of %s sees %s", changes, name, got)
				}
			}
			check(t, warehouse.Recover(t.Context(), f, recordDir))
			for i, name := range []string{"a", "b", "gone"} {
				seen[map[bool]int{true: 1}[view(t, f, name) == fresh[i]]]++
			}
			if seen[0] != 3 && seen[1] != 3 || err == nil && seen[1] != 3 || seen[1] == 3 && err != nil && !errors.Is(err, warehouse.ErrUnfinished) {
				t.Fatalf("after %d changes and %v, %d tables are new", changes, err, seen[1])
			}
			check(t, publish(t, f, recordDir, "2"))
			left, err := store.list("wh", false)
			if _, emptyErr := f.Stat(root + "/b/k=empty"); len(left) != 2 || errors.Join(err, emptyErr) != nil {
				t.Fatalf("after %d changes, the next run left %v: %v, %v", changes, left, err, emptyErr)
			}
			if m.changesLeft.Load() >= 0 {
				break
			}
		}
	}
}

func TestAReaderNeverMixesVersions(t *testing.T) {
	store := memory()
	writer, reader := healthy(store), healthy(store)
	check(t, publish(t, writer, root, "1"))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for version := 2; version < 30; version++ {
			if err := publish(t, writer, root, fmt.Sprint(version)); err != nil {
				t.Error(err)
			}
		}
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		got := view(t, reader, "a")
		if version, _, _ := strings.Cut(got, "["); got != fmt.Sprintf("%s[k=%[1]s/one k=%[1]s/two]", version) {
			t.Fatalf("a reader sees %s", got)
		}
	}
}

func TestLocks(t *testing.T) {
	store := memory()
	first, second := healthy(store), healthy(store)
	lock, err := first.TryLock(root + "/x")
	check(t, err)
	if _, err := second.TryLock(root + "/x"); !errors.Is(err, storage.ErrBusy) {
		t.Errorf("a second lock: %v", err)
	}
	lock.(*lease).renewed.Store(time.Now().Add(-leaseTime).Unix())
	if err := storage.WriteFile(first, root+"/y", nil); err == nil || !strings.Contains(err.Error(), "could not be renewed") {
		t.Errorf("a write under a lapsed lease: %v", err)
	}
	check(t, lock.Close())

	const noProcess = 1<<22 + 1
	check(t, storage.WriteFile(second, fmt.Sprintf("%s/x.held/%s-%d-dead", root, machine(), noProcess), nil))
	lock, err = second.TryLock(root + "/x")
	check(t, err)
	check(t, lock.Close())

	check(t, storage.WriteFile(second, root+"/x.held/elsewhere-1-x", nil))
	if _, err := second.TryLock(root + "/x"); !errors.Is(err, storage.ErrBusy) {
		t.Errorf("beside another machine's fresh lease: %v", err)
	}
	lock, err = healthy(aged{store}).TryLock(root + "/x")
	check(t, err)
	check(t, lock.Close())
}

// aged is a store on which another machine's files are old.
type aged struct{ backend }

func (a aged) list(key string, deep bool) ([]entry, error) {
	entries, err := a.backend.list(key, deep)
	for i, e := range entries {
		if strings.HasPrefix(e.name, "elsewhere") {
			entries[i].modified = e.modified.Add(-2 * leaseTime)
		}
	}
	return entries, err
}

func TestReadAtFetchesLittleMoreThanIsAsked(t *testing.T) {
	f, m := process(memory(), 1<<60)
	random, data := rand.New(rand.NewPCG(1, 2)), make([]byte, 3<<20)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	check(t, storage.WriteFile(f, root+"/f", data))
	file, err := f.Open(root + "/f")
	check(t, err)
	asked, at := int64(0), 0
	for range 300 {
		if random.IntN(3) == 0 {
			at = random.IntN(len(data))
		}
		p := make([]byte, random.IntN(2000))
		n, err := file.ReadAt(p, int64(at))
		if want := data[at:min(len(data), at+len(p))]; !bytes.Equal(p[:n], want) || (err != nil) != (n < len(p)) {
			t.Fatalf("%d bytes at %d: got %d, %v", len(p), at, n, err)
		}
		asked, at = asked+int64(n), at+n
	}
	if fetched := m.bytesRead.Load(); fetched > 3*asked {
		t.Errorf("fetched %d bytes for %d", fetched, asked)
	}
	check(t, storage.WriteFile(f, root+"/f", data[1:]))
	if _, err := io.ReadAll(file); !errors.Is(err, errReplaced) {
		t.Errorf("reading a replaced file: %v", err)
	}
}

func TestQualify(t *testing.T) {
	conf := t.TempDir()
	check(t, os.WriteFile(filepath.Join(conf, "core-site.xml"), []byte(`<configuration><property><name>fs.defaultFS</name><value> hdfs://${name}/ </value></property>
		<property><name>name</name><value>prod</value></property></configuration>`), 0o666))
	t.Setenv("HADOOP_CONF_DIR", conf)
	t.Setenv("HADOOP_USER_NAME", "etl")
	for path, want := range map[string]string{
		"/user/hive/warehouse/": "hdfs://prod/user/hive/warehouse",
		"orders":                "hdfs://prod/user/etl/orders",
		"hdfs:///a/../b":        "hdfs://prod/b",
		"hdfs:/b":               "hdfs://prod/b",
		"file:///tmp/x":         "/tmp/x",
		"S3A://bucket//a b/%20": "s3a://bucket/a b/%20",
		"s3://key:secret@b/x":   "cannot hold a login",
		"s3:///x":               "names no host or bucket",
		"ftp://host/x":          "ftp:// is not supported",
	} {
		got, err := New(&Settings{}).Qualify(path)
		if got != want && (err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%s gives %s, %v", path, got, err)
		}
	}
}
