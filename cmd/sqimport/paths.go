package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/storage"
)

// path declares a flag that takes a path. One of storeFlags may be on a store, and any other is local.
func (g *flagGroup) path(to *string, spaced, usage string) *flagGroup {
	name, _ := names(spaced)
	return g.parsed(spaced, usage, func(value string) error {
		switch *to, _ = storage.LocalPath(value); {
		case value == "":
			return errors.New("the path is empty")
		case storage.IsRemote(*to) && !slices.Contains(storeFlags, name):
			return errors.New("the path must be local")
		}
		return nil
	})
}

// storeFlags take the paths that Hadoop would look for on its default file system.
var storeFlags = strings.Fields("warehouse-dir target-dir external-table-dir export-dir password-file hs2-password-file")

// qualifyPaths applies the flags that configure file systems, and then makes each of storeFlags absolute.
func (c *console) qualifyPaths(flags []flagArg) error {
	settings := c.fs.Settings()
	for _, name := range []string{"conf", "fs", "D", "hiveconf"} { // the later ones win
		for _, f := range flags {
			switch key, value, _ := strings.Cut(f.value, "="); {
			case f.name != name:
			case name == "conf":
				if err := settings.SetFrom(f.value); err != nil && !errors.Is(err, os.ErrNotExist) {
					return fmt.Errorf("-conf: %w", err)
				}
			case name == "fs":
				settings.Set("fs.defaultFS", f.value)
			default:
				settings.Set(strings.TrimSpace(key), value)
			}
		}
	}
	for i, f := range flags {
		if slices.Contains(storeFlags, f.name) && f.value != "" {
			path, err := c.fs.Qualify(f.value)
			if err != nil {
				return fmt.Errorf("--%s: %w", f.name, err)
			}
			flags[i].value = storage.URL(path)
		}
	}
	return nil
}

// warehouseDir returns the warehouse that holds Hive's tables, given the value of --warehouse-dir.
func (c *console) warehouseDir(flag string) (string, error) {
	if flag != "" {
		return flag, nil
	}
	return c.fs.Qualify(cmp.Or(os.Getenv("SQIMPORT_WAREHOUSE"), "warehouse"))
}
