// Package remote is the file system that commands use: the local disk, and S3, HDFS, Azure and GCS by URL.
//
// A store gives only whole files, each written in one step, and listings. The rest of storage.FS
// is built on those here, in the same way for all of them:
//
//   - A staged or pinned directory is a tree in memory (tree.go), so a link costs no copy.
//   - A lock is a lease file that its holder keeps renewing (lock.go).
//   - A directory is replaced file by file, behind a version file that readers check (install.go).
//
// No client is made, and no credential sought, until a path names its store.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sqimport/sqimport/internal/storage"
)

// backend is one bucket, container or cluster. A key has no leading slash, and a missing one is fs.ErrNotExist.
type backend interface {
	// create returns a writer whose bytes appear under the key, all at once, when it is closed.
	create(key string) (io.WriteCloser, error)
	// read returns length bytes from offset, or all the rest if length is -1, and what the file is now.
	read(key string, offset, length int64) (io.ReadCloser, entry, error)
	stat(key string) (entry, error)
	// list returns a directory's entries or, if deep, all below it by their relative names.
	// It returns nothing for a missing directory.
	list(key string, deep bool) ([]entry, error)
	// move gives a file of this size another key. With keep set, the store may leave the old key too.
	move(from, to string, size int64, keep bool) error
	// remove deletes a file or an empty directory, and succeeds if there is none.
	remove(key string) error
	// removeDir is remove for a directory, which another tool may have marked in its own way.
	removeDir(key string) error
	removeAll(key string) error
}

// FS implements storage.FS.
type FS struct {
	storage.Local
	settings *Settings
	patience *patience

	opening  sync.Mutex
	backends map[string]backend

	mu     sync.Mutex
	trees  map[string]*node
	leases map[*lease]bool
}

// New returns a file system with these Hadoop settings.
func New(settings *Settings) *FS {
	return &FS{settings: settings, patience: newPatience(), backends: map[string]backend{}, trees: map[string]*node{}, leases: map[*lease]bool{}}
}

// Settings returns the settings, which count for a store until its first use.
func (f *FS) Settings() *Settings { return f.settings }

// Heed makes the end of ctx an interrupt. Requests go on after it, but a store that is slow or failing is no longer waited for.
func (f *FS) Heed(ctx context.Context) { f.patience.heed(ctx) }

var openers = map[string]func(authority string, settings map[string]string, p *patience) (backend, error){
	"s3": openS3, "s3a": openS3, "s3n": openS3, "gs": openGCS, "hdfs": openHDFS,
	"abfs": openAzure, "abfss": openAzure, "wasb": openAzure, "wasbs": openAzure,
}

// Qualify implements storage.FS. As in Hadoop, a relative path on a store begins at /user/NAME.
func (f *FS) Qualify(path string) (string, error) {
	if _, local := storage.LocalPath(path); local {
		return f.Local.Qualify(path)
	}
	if rest, ok := strings.CutPrefix(path, "hdfs:/"); ok && !strings.HasPrefix(rest, "/") {
		path = "hdfs:///" + rest
	}
	store, within := storage.Split(path)
	scheme, authority, _ := strings.Cut(store, "://")
	if authority == "" {
		defaultFS, err := f.settings.defaultFS()
		if err != nil {
			return "", err
		}
		if defaultFS == "" && store == "" {
			return f.Local.Qualify(path)
		} else if store != "" && !strings.HasPrefix(defaultFS, store) {
			return "", fmt.Errorf("%s names no host or bucket, and fs.defaultFS gives none", path)
		}
		if store = defaultFS; !filepath.IsAbs(within) {
			within = "/user/" + hadoopUser() + "/" + within
		}
		scheme, authority, _ = strings.Cut(store, "://")
	}
	switch scheme = strings.ToLower(scheme); {
	case openers[scheme] == nil:
		return "", fmt.Errorf("%s:// is not supported; use one of %s, or a local path", scheme, strings.Join(slices.Sorted(maps.Keys(openers)), ", "))
	case strings.Contains(authority, "@") && !strings.HasPrefix(scheme, "abfs") && !strings.HasPrefix(scheme, "wasb"), strings.HasPrefix(scheme, "s3") && strings.Contains(authority, ":"):
		return "", fmt.Errorf("a %s:// path cannot hold a login or a port; give those in the store's usual settings", scheme)
	}
	return storage.Join(scheme+"://"+authority, within), nil
}

func hadoopUser() string {
	name := os.Getenv("HADOOP_USER_NAME")
	if current, err := user.Current(); err == nil {
		name = cmp.Or(name, current.Username)
	}
	return name
}

// backend returns a store's client. One that could not be made is tried again the next time.
func (f *FS) backend(store string) (backend, error) {
	f.opening.Lock()
	defer f.opening.Unlock()
	if b := f.backends[store]; b != nil {
		return b, nil
	}
	scheme, authority, _ := strings.Cut(store, "://")
	if openers[scheme] == nil {
		return nil, errors.ErrUnsupported
	}
	settings, err := f.settings.All()
	if err != nil {
		return nil, err
	}
	b, err := openers[scheme](authority, settings, f.patience)
	if err == nil {
		f.backends[store] = b
	}
	return b, err
}

// on runs an operation on a path's backend, and names the path in its error.
func (f *FS) on(op, path string, run func(b backend, key string) error) error {
	store, within := storage.Split(path)
	b, err := f.backend(store)
	if err == nil {
		err = run(b, strings.Trim(within, "/"))
	}
	if err == nil {
		return nil
	}
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // only an outer one would repeat the path
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// change is on for an operation that writes, which a writer whose lock has lapsed must not.
func (f *FS) change(op, path string, run func(b backend, key string) error) error {
	if err := f.checkLeases(); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return f.on(op, path, run)
}

// Create implements storage.FS.
func (f *FS) Create(path string) (io.WriteCloser, error) {
	if !storage.IsRemote(path) {
		return f.Local.Create(path)
	}
	w := &writer{fs: f, path: path}
	err := f.change("create", path, func(b backend, key string) (err error) {
		w.to, err = b.create(key)
		return err
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Open implements storage.FS.
func (f *FS) Open(path string) (storage.File, error) {
	if !storage.IsRemote(path) {
		return f.Local.Open(path)
	}
	n, err := f.find("open", path)
	if err != nil {
		return nil, err
	}
	return newFile(f, n), nil
}

// Stat implements storage.FS.
func (f *FS) Stat(path string) (fs.FileInfo, error) {
	if !storage.IsRemote(path) {
		return f.Local.Stat(path)
	}
	n, err := f.find("stat", path)
	if err != nil {
		return nil, err
	}
	return n.entry, nil
}

// find returns what is at path: in a tree, or else on the store.
func (f *FS) find(op, path string) (node, error) {
	if n, inTree := f.lookup(path); inTree && n == nil {
		return node{}, &fs.PathError{Op: op, Path: path, Err: fs.ErrNotExist}
	} else if inTree {
		return *n, nil
	}
	n := node{source: path}
	err := f.on(op, path, func(b backend, key string) (err error) {
		n.entry, err = b.stat(key)
		return err
	})
	return n, err
}

// ReadDir implements storage.FS.
func (f *FS) ReadDir(path string) ([]fs.DirEntry, error) {
	if !storage.IsRemote(path) {
		return f.Local.ReadDir(path)
	}
	entries, inTree := f.children(path)
	if !inTree {
		err := f.on("list", path, func(b backend, key string) (err error) {
			entries, err = b.list(key, false)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(entries) == 0 {
		if _, err := f.Stat(path); err != nil {
			return nil, err
		}
	}
	listed := make([]fs.DirEntry, len(entries))
	for i, e := range entries {
		listed[i] = fs.FileInfoToDirEntry(e)
	}
	slices.SortFunc(listed, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return listed, nil
}

// MkdirAll implements storage.FS. On a store, a directory outside a tree exists once it holds a file.
func (f *FS) MkdirAll(path string) error {
	if !storage.IsRemote(path) {
		return f.Local.MkdirAll(path)
	}
	if n, inTree := f.lookup(path); inTree && n == nil {
		f.set(path, &node{entry: entry{dir: true}})
	}
	return nil
}

// Remove implements storage.FS.
func (f *FS) Remove(path string) error {
	if !storage.IsRemote(path) {
		return f.Local.Remove(path)
	}
	if entries, inTree := f.children(path); inTree && len(entries) > 0 {
		return &fs.PathError{Op: "remove", Path: path, Err: fs.ErrExist}
	} else if inTree {
		return f.RemoveAll(path)
	}
	return f.change("remove", path, backend.remove)
}

// RemoveAll implements storage.FS.
func (f *FS) RemoveAll(path string) error {
	if !storage.IsRemote(path) {
		return f.Local.RemoveAll(path)
	}
	n, inTree := f.lookup(path)
	f.set(path, nil)
	switch {
	case !inTree || n != nil && n.dir:
		return f.change("remove", path, backend.removeAll)
	case n != nil && n.source == path:
		return f.change("remove", path, backend.remove)
	}
	return nil
}

// Rename implements storage.FS, for files only on a store.
func (f *FS) Rename(from, to string) error {
	if !storage.IsRemote(from) && !storage.IsRemote(to) {
		return f.Local.Rename(from, to)
	}
	n, err := f.Stat(from)
	if err == nil && n.IsDir() {
		err = &fs.PathError{Op: "rename", Path: from, Err: errors.ErrUnsupported}
	}
	if err != nil {
		return err
	}
	fromStore, _ := storage.Split(from)
	toStore, key := storage.Split(to)
	if own, inTree := f.lookup(from); fromStore != toStore || inTree && own.source != from {
		if err := f.copy(from, to); err != nil {
			return err
		}
		return f.RemoveAll(from)
	}
	if err := f.change("rename", from, func(b backend, fromKey string) error { return b.move(fromKey, key[1:], n.Size(), false) }); err != nil {
		return err
	}
	f.set(from, nil)
	f.set(to, &node{entry: entry{size: n.Size()}, source: to})
	return nil
}

// Link implements storage.FS. In a tree it only notes where the bytes are, and elsewhere it copies.
func (f *FS) Link(from, to string) error {
	if !storage.IsRemote(from) && !storage.IsRemote(to) {
		return f.Local.Link(from, to)
	}
	if taken, err := storage.Exists(f, to); err != nil || taken {
		return cmp.Or(err, error(&fs.PathError{Op: "link", Path: to, Err: fs.ErrExist}))
	}
	if _, inTree := f.lookup(to); !inTree || !storage.IsRemote(from) {
		return f.copy(from, to)
	}
	n, err := f.find("link", from)
	if err == nil {
		f.set(to, &n)
	}
	return err
}

func (f *FS) copy(from, to string) error {
	in, err := f.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := f.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = errors.Join(err, out.Close()); err != nil {
		_ = f.RemoveAll(to) // it is cut short
	}
	return err
}

// Exchange implements storage.FS.
func (f *FS) Exchange(a, b string) error {
	if storage.IsRemote(a) || storage.IsRemote(b) {
		return errors.ErrUnsupported
	}
	return f.Local.Exchange(a, b)
}

// Sync implements storage.FS. A store's file is durable once it is closed.
func (f *FS) Sync(paths ...string) error {
	return f.Local.Sync(slices.DeleteFunc(slices.Clone(paths), storage.IsRemote)...)
}

// CopyAccess implements storage.FS. A directory on a store is changed in place, and keeps its access.
func (f *FS) CopyAccess(from, to string) error {
	if storage.IsRemote(from) || storage.IsRemote(to) {
		return nil
	}
	return f.Local.CopyAccess(from, to)
}

// Resolve implements storage.FS.
func (f *FS) Resolve(path string) (string, error) {
	if !storage.IsRemote(path) {
		return f.Local.Resolve(path)
	}
	if path = storage.Join(path); storage.Dir(path) == path {
		return "", fmt.Errorf("%s is the root of its store, which leaves no room to stage beside it; use a directory inside it", path)
	}
	return path, nil
}
