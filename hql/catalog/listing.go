package catalog

import (
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
)

// Only an import gives a directory a name with capitals, and only a listing finds it. So that a script
// does not list a large warehouse for each statement, such a listing serves again for a moment.
const (
	largeListing = 200
	listingLife  = 250 * time.Millisecond
)

type listing struct {
	dir      string
	expires  time.Time
	capitals map[string]string // by their lower case
}

// Refresh forgets what the catalog has seen of the warehouse, after another program may have changed it.
func (c *Catalog) Refresh() { c.listed = listing{} }

// child returns the directory in parent called name in any letter case, or else the path for a new one.
func (c *Catalog) child(parent, name string) (dir string, exists bool, err error) {
	name = strings.ToLower(name)
	isDir := func(name string) bool {
		dir = storage.Join(parent, name)
		info, err := c.fsys.Stat(dir)
		return err == nil && info.IsDir()
	}
	if c.listed.dir == parent && time.Now().Before(c.listed.expires) {
		if spelled, ok := c.listed.capitals[name]; !ok || !isDir(spelled) {
			exists = isDir(name)
			return dir, exists, nil
		}
		return dir, true, nil
	}
	names, err := c.directories(parent)
	found, capitals := name, map[string]string{}
	for _, spelled := range names {
		lower := strings.ToLower(spelled)
		if lower != spelled && capitals[lower] == "" {
			capitals[lower] = spelled
		}
		if lower == name && !exists {
			found, exists = spelled, true
		}
	}
	if err == nil && len(names) >= largeListing {
		c.listed = listing{dir: parent, expires: time.Now().Add(listingLife), capitals: capitals}
	}
	return storage.Join(parent, found), exists, err
}
