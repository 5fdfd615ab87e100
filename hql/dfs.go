package hql

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/codec"
	"github.com/sqimport/sqimport/internal/storage"
)

// dfsCommand is one run of Hadoop's file system shell.
type dfsCommand struct {
	*statement
	fsys  storage.FS
	name  string
	flags map[string]bool
	paths []string
}

// dfsFlags has the commands, each with the flags that it takes.
var dfsFlags = map[string]string{
	"-ls": "-R -d -h -C", "-lsr": "", "-du": "-s -h", "-cat": "", "-text": "", "-test": "-e -d -f", "-mkdir": "-p", "-touchz": "",
	"-rm": "-r -R -f -skipTrash", "-rmr": "-f -skipTrash", "-rmdir": "", "-mv": "", "-moveFromLocal": "",
	"-cp": "-f -p", "-put": "-f -p", "-copyFromLocal": "-f -p", "-get": "-f -p", "-copyToLocal": "-f -p", "-getmerge": "",
}

func (x *statement) dfs(c *syntax.Command) {
	words := strings.Fields(c.Argument)
	if len(words) == 0 {
		syntax.Fail(c.Pos, "expected a command such as -ls after dfs")
	}
	d := &dfsCommand{statement: x, fsys: x.store.FS, name: words[0], flags: map[string]bool{}}
	allowed, known := dfsFlags[d.name]
	if !known {
		syntax.Fail(c.Pos, "dfs %s is not supported; there are %s", d.name, strings.Join(slices.Sorted(maps.Keys(dfsFlags)), ", "))
	}
	for _, word := range words[1:] {
		if !strings.HasPrefix(word, "-") {
			d.paths = append(d.paths, strings.Trim(word, `"'`))
		} else if d.flags[word] = true; !slices.Contains(strings.Fields(allowed), word) {
			syntax.Fail(c.Pos, "dfs %s does not take %s", d.name, word)
		}
	}
	if d.paths == nil && d.name == "-ls" {
		d.paths = []string{"."}
	} else if d.paths == nil {
		syntax.Fail(c.Pos, "dfs %s needs a path", d.name)
	}
	defer x.store.Catalog.Refresh()
	switch d.name {
	case "-mkdir":
		for _, path := range d.paths {
			check(d.fsys.MkdirAll(x.path(0, path, false)))
		}
	case "-touchz":
		for _, path := range d.paths {
			if info, err := d.fsys.Stat(x.path(0, path, false)); err == nil && (info.IsDir() || info.Size() > 0) {
				syntax.Fail(0, "%s exists, and is not an empty file", path)
			}
			check(storage.WriteFile(d.fsys, x.path(0, path, false), nil))
		}
	case "-getmerge":
		d.concatenate()
	case "-mv", "-moveFromLocal", "-cp", "-put", "-copyFromLocal", "-get", "-copyToLocal":
		d.transfer()
	default:
		for _, path := range d.expand(d.paths, false) {
			d.visit(path, must(d.fsys.Stat(path)))
		}
	}
}

func (d *dfsCommand) expand(patterns []string, local bool) (paths []string) {
	for _, pattern := range patterns {
		matches := must(storage.Glob(d.fsys, d.path(0, pattern, local)))
		if len(matches) == 0 && (!d.flags["-f"] || !strings.HasPrefix(d.name, "-rm")) {
			syntax.Fail(0, "%s does not exist", pattern)
		}
		paths = append(paths, matches...)
	}
	return paths
}

func (d *dfsCommand) children(dir string) (paths []string) {
	for _, entry := range must(d.fsys.ReadDir(dir)) {
		paths = append(paths, storage.Join(dir, entry.Name()))
	}
	return paths
}

func (d *dfsCommand) visit(path string, info fs.FileInfo) {
	switch d.name {
	case "-ls", "-lsr", "-du":
		if !info.IsDir() || d.flags["-d"] || d.flags["-s"] {
			d.list(path, false)
			return
		}
		for _, child := range d.children(path) {
			d.list(child, d.flags["-R"] || d.name == "-lsr")
		}
	case "-cat", "-text":
		check(d.read(path, d.out))
	case "-test":
		if d.flags["-d"] && !info.IsDir() || d.flags["-f"] && info.IsDir() {
			syntax.Fail(0, "%s fails the test", path)
		}
	case "-rmdir":
		check(d.fsys.Remove(path))
	default:
		if info.IsDir() && d.name != "-rmr" && !d.flags["-r"] && !d.flags["-R"] {
			syntax.Fail(0, "%s is a directory; add -r to remove it", path)
		}
		d.requireRemovable(path)
		check(d.fsys.RemoveAll(path))
	}
}

// requireRemovable guards the local disk from a script that was written for a cluster's file system.
func (d *dfsCommand) requireRemovable(path string) {
	working, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	target := cmp.Or(resolved(path), path)
	for _, precious := range []string{d.store.Root, working, home, os.TempDir()} {
		if precious != "" && storage.Contains(target, cmp.Or(resolved(precious), precious)) || !storage.IsRemote(path) && storage.Dir(target) == "/" {
			syntax.Fail(0, "will not remove %s, which is at the top of the disk or holds the warehouse or the working, home or temporary directory", path)
		}
	}
}

func resolved(path string) string {
	path, _ = filepath.EvalSymlinks(path)
	return path
}

func (d *dfsCommand) list(path string, recursive bool) {
	info := must(d.fsys.Stat(path))
	switch {
	case d.name == "-du":
		d.printRow(fmt.Sprintf("%d  %s", d.size(path), path))
	case d.flags["-C"]:
		d.printRow(path)
	default:
		d.printRow(fmt.Sprintf("%s   - - - %10d %s %s", info.Mode(), info.Size(), info.ModTime().Format("2006-01-02 15:04"), path))
	}
	if recursive && info.IsDir() {
		for _, child := range d.children(path) {
			d.list(child, true)
		}
	}
}

func (d *dfsCommand) size(path string) (bytes int64) {
	if info := must(d.fsys.Stat(path)); !info.IsDir() {
		return info.Size()
	}
	for _, child := range d.children(path) {
		bytes += d.size(child)
	}
	return bytes
}

func (d *dfsCommand) read(path string, to io.Writer) error {
	f, err := d.fsys.Open(path)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // it is only read
	var from io.Reader = f
	if d.name == "-text" {
		plain := must(codec.NewReader(f, must(codec.OfFile(path))))
		defer plain.Close() //nolint:errcheck // likewise
		from = plain
	}
	_, err = io.Copy(to, from)
	return cmp.Or(err, d.ctx.Err())
}

// write makes a file of others, and puts it in place only when it is whole.
func (d *dfsCommand) write(to string, from ...string) {
	draft := to
	if !storage.IsRemote(to) {
		draft = storage.Join(storage.Dir(to), "."+filepath.Base(to)+"._COPYING_")
	}
	out := must(d.fsys.Create(draft))
	var err error
	for _, path := range from {
		err = cmp.Or(err, d.read(path, out))
	}
	if err = errors.Join(err, out.Close()); err != nil {
		check(errors.Join(err, d.fsys.RemoveAll(draft)))
	}
	if draft != to {
		check(cmp.Or(d.fsys.Sync(draft), d.fsys.Rename(draft, to)))
	}
}

// ends returns the sources and the destination of a copy.
func (d *dfsCommand) ends() (sources []string, to string) {
	toLocal := strings.HasPrefix(d.name, "-get") || d.name == "-copyToLocal"
	if len(d.paths) == 1 && d.name != "-mv" && d.name != "-cp" {
		d.paths = append(d.paths, ".")
	} else if len(d.paths) == 1 {
		syntax.Fail(0, "dfs %s needs a source and a destination", d.name)
	}
	last := len(d.paths) - 1
	return d.expand(d.paths[:last], d.name == "-put" || strings.HasSuffix(d.name, "FromLocal")), d.path(0, d.paths[last], toLocal)
}

func (d *dfsCommand) concatenate() {
	sources, to := d.ends()
	var paths []string
	for _, source := range sources {
		for _, f := range must(d.store.Catalog.Files(source)) {
			paths = append(paths, f.Path)
		}
	}
	d.write(to, paths...)
}

func (d *dfsCommand) transfer() {
	sources, destination := d.ends()
	info, err := d.fsys.Stat(destination)
	into := err == nil && info.IsDir()
	if len(sources) > 1 && !into {
		syntax.Fail(0, "%s is not a directory", destination)
	}
	for _, from := range sources {
		to, moves := destination, d.name == "-mv" || d.name == "-moveFromLocal"
		if into {
			to = storage.Join(to, filepath.Base(from))
		}
		if storage.Contains(from, to) {
			syntax.Fail(0, "%s cannot go into itself", from)
		} else if must(storage.Exists(d.fsys, to)) && !d.flags["-f"] {
			syntax.Fail(0, "%s already exists", to)
		}
		if !moves {
			d.copy(from, to)
		} else if d.requireRemovable(from); storage.IsRemote(from) || storage.IsRemote(to) || d.fsys.Rename(from, to) != nil {
			d.copy(from, to)
			check(d.fsys.RemoveAll(from))
		}
	}
}

func (d *dfsCommand) copy(from, to string) {
	if !must(d.fsys.Stat(from)).IsDir() {
		d.write(to, from)
		return
	}
	check(d.fsys.MkdirAll(to))
	for _, child := range d.children(from) {
		d.copy(child, storage.Join(to, filepath.Base(child)))
	}
}
