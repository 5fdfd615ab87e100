package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

var scheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:/`)

// localPath returns a path without Hadoop's file: scheme.
func localPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "file:/"); ok {
		return "/" + strings.TrimLeft(rest, "/")
	}
	return path
}

// path declares a flag that takes a local path.
func (g *flagGroup) path(to *string, spaced, usage string) *flagGroup {
	return g.parsed(spaced, usage, func(value string) error {
		switch *to = localPath(value); {
		case value == "":
			return errors.New("the path is empty")
		case scheme.MatchString(*to):
			return fmt.Errorf("%s is not supported; give a path on a local or mounted file system", scheme.FindString(*to)+"/")
		}
		return nil
	})
}

// warehouseDir returns the warehouse that holds Hive's tables, given the value of --warehouse-dir.
func warehouseDir(flag string) string {
	return cmp.Or(flag, localPath(os.Getenv("SQIMPORT_WAREHOUSE")), "warehouse")
}
