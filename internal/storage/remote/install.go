package remote

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/storage"
)

const (
	// versionName is a file in each published directory. It holds the ID of the plan that made the
	// present version, after busyPrefix while that plan is being carried out.
	versionName = ".sqimport.version"
	busyPrefix  = "installing "
	planName    = ".sqimport.plan"
	// keepName holds up a directory that would otherwise be empty.
	keepName = ".keep"
)

// plan is how a staged directory becomes its target. Its names are relative to both.
type plan struct {
	ID     string           `json:"id"`
	Target string           `json:"target"` // from the staged directory
	Add    map[string]int64 `json:"add"`    // with sizes
	Delete []string         `json:"delete"` // a directory's ends in a slash
	Remove bool             `json:"remove,omitempty"`
}

// Installer implements storage.FS.
func (f *FS) Installer(path string) storage.Installer {
	if !storage.IsRemote(path) {
		return nil
	}
	return f
}

// Draft implements storage.Installer.
func (f *FS) Draft(staged string) error {
	root, err := f.listTree(staged)
	if err == nil {
		f.plant(staged, root)
	}
	return err
}

// Seal implements storage.Installer.
func (f *FS) Seal(staged, target string, remove bool) error {
	p := plan{ID: rand.Text(), Target: storage.Rel(staged, target), Add: map[string]int64{}, Remove: remove}
	stays := map[string]bool{versionName: true}
	var foreign, empty []string
	f.mu.Lock()
	f.trees[staged].walk("", func(name string, n *node) {
		if remove || name == planName {
			return
		}
		switch stays[name] = true; {
		case n.dir && len(n.children) == 0:
			empty = append(empty, name+"/"+keepName)
		case n.dir || n.source == storage.Join(target, name):
		default:
			if p.Add[name] = n.size; n.source != storage.Join(staged, name) {
				foreign = append(foreign, name)
			}
		}
	})
	f.mu.Unlock()
	for _, name := range empty {
		p.Add[name], stays[name] = 0, true
	}
	err := errors.Join(
		storage.InParallel(foreign, func(name string) error { return f.copy(storage.Join(staged, name), storage.Join(staged, name)) }),
		storage.InParallel(empty, func(name string) error { return storage.WriteFile(f, storage.Join(staged, name), nil) }))
	if err != nil {
		return err
	}
	old, err := f.listTree(target)
	if err != nil {
		return err
	}
	old.walk("", func(name string, n *node) {
		if !stays[name] && n.dir {
			p.Delete = append(p.Delete, name+"/")
		} else if !stays[name] {
			p.Delete = append(p.Delete, name)
		}
	})
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return storage.WriteFile(f, storage.Join(staged, planName), data)
}

// Install implements storage.Installer.
func (f *FS) Install(staged string) error { return f.install(staged, false) }

// Finish implements storage.Installer.
func (f *FS) Finish(staged string) error { return f.install(staged, true) }

func (f *FS) install(staged string, onlyBegun bool) error {
	f.plant(staged, nil)
	data, err := storage.ReadFile(f, storage.Join(staged, planName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var p plan
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	if err != nil {
		return err
	}
	target := storage.Follow(staged, p.Target)
	versionPath := storage.Join(target, versionName)
	switch version, err := f.version(target); {
	case err != nil:
		return err
	case version == p.ID:
		return f.Remove(storage.Join(staged, planName))
	case version != busyPrefix+p.ID && onlyBegun:
		return nil
	}
	if err := storage.WriteFile(f, versionPath, []byte(busyPrefix+p.ID)); err != nil {
		return err
	}
	if err := f.replaceFiles(staged, target, p); err != nil {
		return err
	}
	if p.Remove {
		err = f.Remove(versionPath)
		_ = f.change("remove", target, backend.removeDir) // it stays if another engine has added a file
	} else {
		err = storage.WriteFile(f, versionPath, []byte(p.ID))
	}
	if err != nil {
		return err
	}
	return f.Remove(storage.Join(staged, planName))
}

// replaceFiles adds the new data before it deletes the old, so that a crash loses nothing even to
// another engine. The files that describe the data come last.
func (f *FS) replaceFiles(staged, target string, p plan) error {
	var data, describing []string
	for name := range p.Add {
		if storage.Hidden(name) {
			describing = append(describing, name)
		} else {
			data = append(data, name)
		}
	}
	add := func(name string) error {
		_, to := storage.Split(storage.Join(target, name))
		return f.change("publish", storage.Join(staged, name), func(b backend, from string) error {
			err := b.move(from, to[1:], p.Add[name], true)
			if errors.Is(err, fs.ErrNotExist) { // an earlier attempt has moved it
				if e, statErr := b.stat(to[1:]); statErr == nil && e.size == p.Add[name] {
					return nil
				}
			}
			return err
		})
	}
	if err := storage.InParallel(data, add); err != nil {
		return err
	}
	remove := func(name string) error {
		if strings.HasSuffix(name, "/") {
			return f.change("remove", storage.Join(target, name), backend.removeDir)
		}
		return f.Remove(storage.Join(target, name))
	}
	if err := deepestFirst(p.Delete, remove); err != nil {
		return err
	}
	return storage.InParallel(describing, add)
}

// deepestFirst is storage.InParallel, but finishes with a directory's entries before the directory.
func deepestFirst(names []string, do func(string) error) error {
	levels := map[int][]string{}
	for _, name := range names {
		depth := strings.Count(strings.TrimSuffix(name, "/"), "/")
		levels[depth] = append(levels[depth], name)
	}
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(levels))) {
		if err := storage.InParallel(levels[depth], do); err != nil {
			return err
		}
	}
	return nil
}

// version returns what a directory's version file holds, or "".
func (f *FS) version(dir string) (version string, err error) {
	data, err := f.readNow(storage.Join(dir, versionName))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(data), err
}

// readNow returns a small file in one request, whichever version it is.
func (f *FS) readNow(path string) (data []byte, err error) {
	err = f.on("read", path, func(b backend, key string) (err error) {
		for range readAttempts {
			var body io.ReadCloser
			if body, _, err = b.read(key, 0, -1); err != nil {
				return err
			}
			data, err = io.ReadAll(body)
			if _ = body.Close(); err == nil {
				break
			}
		}
		return err
	})
	return data, err
}

// maxDescription is the size up to which a directory's own hidden files are read when it is pinned.
const maxDescription = 64 << 20

// Pin implements storage.FS. On a store it lists the directory between two equal readings of its
// version file, and reads at once the files that a later version would overwrite.
func (f *FS) Pin(dir string) (string, io.Closer, error) {
	if !storage.IsRemote(dir) {
		return f.Local.Pin(dir)
	}
	busy := &fs.PathError{Op: "pin", Path: dir, Err: storage.ErrBusy}
	before, err := f.version(dir)
	if err != nil {
		return "", nil, err
	} else if strings.HasPrefix(before, busyPrefix) {
		return "", nil, busy
	}
	root, err := f.listTree(dir)
	if err == nil && len(root.children) == 0 {
		_, err = f.Stat(dir)
	}
	if err != nil {
		return "", nil, err
	}
	delete(root.children, versionName)
	var describing []string
	for name, n := range root.children {
		if name[0] == '_' && !n.dir && n.size > 0 && n.size <= maxDescription {
			describing = append(describing, name)
		}
	}
	err = storage.InParallel(describing, func(name string) (err error) {
		n := root.children[name]
		n.data, err = f.readNow(n.source)
		n.size = int64(len(n.data))
		return err
	})
	if after, versionErr := f.version(dir); versionErr != nil {
		return "", nil, versionErr
	} else if after != before {
		return "", nil, busy
	} else if err != nil {
		return "", nil, err
	}
	pinned := pin{f, storage.Join(dir, ".pin-"+rand.Text())}
	f.plant(pinned.path, root)
	return pinned.path, pinned, nil
}

type pin struct {
	fs   *FS
	path string
}

func (p pin) Close() error {
	p.fs.plant(p.path, nil)
	return nil
}
