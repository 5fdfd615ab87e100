// Package warehouse owns the layout of table directories and changes them all or nothing.
//
// A writer begins a Txn, stages a new version of each directory that it changes, and commits:
//
//	PARENT/.sqimport-NAME/lock   held while a writer owns PARENT/NAME
//	PARENT/.sqimport-NAME/new/   the next version, holding the marker .run-ID until it is in place
//	PARENT/.sqimport-NAME/run    the way to the commit record
//	ROOT/.sqimport.commit-ID     the commit record: the directories to swap
//	PARENT/.sqimport.old-ID/     a replaced version that a reader still has pinned
//
// Nothing visible changes before the record is durable. From then on anyone can
// finish the swaps, and every command does so first, in Recover. On a store that
// cannot swap directories, a storage.Installer does that step file by file.
package warehouse

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
)

// The files beside a table's parts.
const (
	TableFile    = "_table.hql"
	ManifestFile = "_manifest.json"
	SuccessFile  = "_SUCCESS"
	IndexFile    = "_create_tables.hql"
)

// Txn changes directories all together or not at all. Stage may be called from several goroutines.
type Txn struct {
	fs    storage.FS
	root  string
	id    string
	index bool

	mu      sync.Mutex
	stages  []*Stage
	created []string // directories made to hold stages, parents first
}

// Begin starts a transaction whose commit record lies in root: the warehouse, or the parent of
// a lone directory. It first finishes what a dead process committed there. Always call Close.
func Begin(ctx context.Context, fsys storage.FS, root string) (*Txn, error) {
	// Resolving a child lets the root itself be a mount point.
	inside, err := fsys.Resolve(storage.Join(root, recordPrefix))
	if err != nil {
		return nil, err
	}
	root = storage.Dir(inside)
	if err := Recover(ctx, fsys, root); err != nil {
		return nil, err
	}
	return &Txn{fs: fsys, root: root, id: rand.Text()}, nil
}

// Next starts another transaction on the same root, without looking through all of it again.
// Staging a directory still finishes what a dead process committed to that one.
func (t *Txn) Next() *Txn { return &Txn{fs: t.fs, root: t.root, id: rand.Text()} }

// Root returns the absolute path of the transaction's root.
func (t *Txn) Root() string { return t.root }

// Stem returns the name, less its extension, for a new data file in dir. On a store it also names
// the run, so that a file there is never overwritten under a reader.
func (t *Txn) Stem(dir, stem string) string {
	if t.fs.Installer(dir) == nil {
		return stem
	}
	return stem + "-" + strings.ToLower(t.id[:8])
}

// UpdateIndex makes the commit also rewrite the root's _create_tables.hql.
func (t *Txn) UpdateIndex() { t.index = true }

// Stage takes the writer's lock on the directory target, which need not exist, and returns an
// empty next version of it. Staged directories must not contain one another.
func (t *Txn) Stage(ctx context.Context, target string) (*Stage, error) {
	return t.stage(ctx, target, false)
}

// Resume is like Stage, but keeps the files and journal of a run that failed before it committed.
func (t *Txn) Resume(ctx context.Context, target string) (*Stage, error) {
	return t.stage(ctx, target, true)
}

// lockPatience outlasts the moment for which Recover holds a lock.
const lockPatience = 500 * time.Millisecond

func (t *Txn) stage(ctx context.Context, target string, resume bool) (*Stage, error) {
	target, err := t.fs.Resolve(target)
	if err != nil {
		return nil, err
	}
	if err := t.makeParents(storage.Dir(target)); err != nil {
		return nil, err
	}
	w, err := claim(ctx, t.fs, workPath(target), lockPatience)
	if errors.Is(err, storage.ErrBusy) {
		return nil, fmt.Errorf("another sqimport is writing %s; wait until it ends", target)
	} else if err != nil {
		return nil, err
	}
	s := &Stage{work: w, target: target, keep: resume && w.resumable()}
	t.mu.Lock()
	t.stages = append(t.stages, s)
	t.mu.Unlock()
	return s, s.prepare()
}

// makeParents makes dir, and remembers what was missing, so that a failed run leaves nothing behind.
func (t *Txn) makeParents(dir string) error {
	if t.fs.Installer(dir) != nil { // there a directory comes with its first file
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	at := len(t.created)
	for d := dir; ; d = storage.Dir(d) {
		if _, err := t.fs.Stat(d); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		t.created = slices.Insert(t.created, at, d)
	}
	return t.fs.MkdirAll(dir)
}

// Close ends the transaction and frees its locks. Unless it was committed, the staged work is
// thrown away, but for stages that hold a journal.
func (t *Txn) Close() {
	_ = storage.InParallel(t.stages, func(s *Stage) error {
		s.release(s.keep)
		return nil
	})
	for _, dir := range slices.Backward(t.created) {
		_ = t.fs.Remove(dir) // stays if anything was published in it
	}
	t.stages, t.created = nil, nil
}
