package storage

import (
	"path"
	"path/filepath"
	"strings"
)

// A path is either local, or a store's root such as s3://bucket followed by slashes and names.
// Nothing in it is escaped. These functions take the place of those in path/filepath.

// Split returns a path's store, which is empty for the local disk, and the path within it.
func Split(p string) (store, within string) {
	scheme, rest, ok := strings.Cut(p, "://")
	if !ok || scheme == "" || strings.ContainsAny(scheme, "/. ") {
		return "", p
	}
	authority, within, _ := strings.Cut(rest, "/")
	return scheme + "://" + authority, "/" + within
}

// IsRemote reports whether a path is on a store.
func IsRemote(p string) bool {
	store, _ := Split(p)
	return store != ""
}

// IsAbs reports whether a path is on a store, or is local and absolute.
func IsAbs(p string) bool { return IsRemote(p) || filepath.IsAbs(p) }

// Abs returns a clean path that does not depend on the working directory.
func Abs(p string) (string, error) {
	if IsRemote(p) {
		return Join(p), nil
	}
	return filepath.Abs(p)
}

// Join adds names to a path, and cleans it.
func Join(p string, names ...string) string {
	store, within := Split(p)
	joined := path.Join(within, path.Join(names...))
	if store != "" && joined == "/" {
		return store
	}
	return store + joined
}

// Dir returns the directory that holds a path. A store's root holds itself.
func Dir(p string) string {
	if store, within := Split(p); store != "" {
		return Join(store, path.Dir(within))
	}
	return filepath.Dir(p)
}

// Rel returns the way from one absolute path to another, which is that path itself on another store.
func Rel(from, to string) string {
	fromStore, fromPath := Split(from)
	toStore, toPath := Split(to)
	if way, err := filepath.Rel(fromPath, toPath); err == nil && fromStore == toStore {
		return way
	}
	return to
}

// Follow is the inverse of Rel.
func Follow(from, way string) string {
	if IsAbs(way) {
		return way
	}
	return Join(from, way)
}

// Contains reports whether an absolute path is dir or lies below it.
func Contains(dir, p string) bool {
	way := Rel(dir, p)
	return !IsAbs(way) && filepath.IsLocal(way)
}

// URL returns an absolute path as Hadoop takes it.
func URL(p string) string {
	if IsRemote(p) {
		return p
	}
	return "file://" + p
}

// LocalPath returns a path without Hadoop's file: scheme, and whether it had that.
func LocalPath(p string) (string, bool) {
	rest, ok := strings.CutPrefix(p, "file:/")
	if !ok {
		return p, false
	}
	return "/" + strings.TrimLeft(strings.TrimPrefix(rest, "/localhost/"), "/"), true
}

// Glob returns the paths that match a pattern in name order, passing over hidden names as Hadoop does.
func Glob(fsys FS, pattern string) ([]string, error) {
	if found, err := Exists(fsys, pattern); found || err != nil {
		return []string{pattern}, err
	}
	dir, name := Dir(pattern), filepath.Base(pattern)
	if dir == pattern || !strings.ContainsAny(pattern, "*?[") {
		return nil, nil
	}
	dirs, err := Glob(fsys, dir)
	if err != nil {
		return nil, err
	}
	var matches []string
	for _, dir := range dirs {
		if info, err := fsys.Stat(dir); err != nil || !info.IsDir() {
			continue
		}
		entries, err := fsys.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if ok, err := path.Match(name, e.Name()); err != nil {
				return nil, err
			} else if ok && !Hidden(e.Name()) {
				matches = append(matches, Join(dir, e.Name()))
			}
		}
	}
	return matches, nil
}
