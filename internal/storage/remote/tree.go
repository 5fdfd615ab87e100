package remote

import (
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
)

// entry is a file or directory on a store. It implements fs.FileInfo.
type entry struct {
	name     string
	size     int64
	modified time.Time // zero if unknown
	dir      bool
}

func (e entry) Name() string       { return e.name }
func (e entry) Size() int64        { return e.size }
func (e entry) ModTime() time.Time { return e.modified }
func (e entry) IsDir() bool        { return e.dir }
func (e entry) Sys() any           { return nil }

func (e entry) Mode() fs.FileMode {
	if e.dir {
		return fs.ModeDir | 0o755
	}
	return 0o644
}

// node is an entry of a tree: a directory that this process knows whole, because it has pinned it
// or is the only one to write there.
type node struct {
	entry
	// source is where a file's bytes are, and data has them if they were read ahead.
	source   string
	data     []byte
	children map[string]*node
}

// place puts n at a relative path below root, or removes what is there if n is nil.
func (root *node) place(name string, n *node) {
	dir := root
	parents, base := path.Split(name)
	for parent := range strings.SplitSeq(strings.TrimSuffix(parents, "/"), "/") {
		if parent == "" {
			continue
		}
		if next := dir.children[parent]; next == nil || !next.dir { // some stores list a directory as an empty file
			if n == nil {
				return
			}
			dir.place(parent, &node{entry: entry{dir: true}})
		}
		dir = dir.children[parent]
	}
	if n == nil {
		delete(dir.children, base)
		return
	}
	if dir.children == nil {
		dir.children = map[string]*node{}
	}
	n.name, dir.children[base] = base, n
}

// walk visits everything below root by its relative path.
func (root *node) walk(prefix string, visit func(name string, n *node)) {
	for name, n := range root.children {
		visit(prefix+name, n)
		n.walk(prefix+name+"/", visit)
	}
}

// listTree lists all that a directory holds now.
func (f *FS) listTree(dir string) (*node, error) {
	root := &node{entry: entry{name: path.Base(dir), dir: true}}
	return root, f.on("list", dir, func(b backend, key string) error {
		entries, err := b.list(key, true)
		for _, e := range entries {
			root.place(e.name, &node{entry: e, source: storage.Join(dir, e.name)})
		}
		return err
	})
}

// plant makes root the tree at dir, or forgets the tree there if root is nil.
func (f *FS) plant(dir string, root *node) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.trees[dir] = root; root == nil {
		delete(f.trees, dir)
	}
}

// treeOf returns the tree that holds a path, if any, and the way down from its root. The caller holds mu.
func (f *FS) treeOf(p string) (root *node, name string) {
	for dir := p; ; {
		if root := f.trees[dir]; root != nil {
			return root, strings.TrimPrefix(p[len(dir):], "/")
		}
		slash := strings.LastIndexByte(dir, '/')
		if slash < 0 {
			return nil, ""
		}
		dir = dir[:slash]
	}
}

func (f *FS) descend(p string) (n *node, inTree bool) {
	n, name := f.treeOf(p)
	if inTree = n != nil; name != "" {
		for step := range strings.SplitSeq(name, "/") {
			if n = n.children[step]; n == nil {
				break
			}
		}
	}
	return n, inTree
}

// lookup returns a copy of the node at a path, or nil, and whether the path is in a tree at all.
func (f *FS) lookup(p string) (*node, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n, inTree := f.descend(p)
	if n == nil {
		return nil, inTree
	}
	return &node{entry: n.entry, source: n.source, data: n.data}, true
}

func (f *FS) children(p string) (entries []entry, inTree bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n, inTree := f.descend(p)
	if n != nil {
		for _, child := range n.children {
			entries = append(entries, child.entry)
		}
	}
	return entries, inTree
}

// set puts n at a path if that is in a tree, or removes what is there if n is nil.
func (f *FS) set(p string, n *node) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch root, name := f.treeOf(p); {
	case root != nil && name != "":
		root.place(name, n)
	case n == nil:
		delete(f.trees, p)
	}
}
