package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// DefaultPartition is the value of a partition key that is NULL or empty.
const DefaultPartition = "__HIVE_DEFAULT_PARTITION__"

// Partition is one partition of a table.
type Partition struct {
	Values []string // one for each partition key
	// Location is as declared, and empty for the usual directory.
	Location string
	// Own has the columns and format that the partition has kept or been given, or is nil if they are its table's.
	Own *schema.Table
	// Name is key=value/key=value, and Dir holds the files. Catalog.Partitions sets both.
	Name, Dir string
}

// Form returns a copy of a table's columns and format, for a partition to keep.
func Form(t *schema.Table) *schema.Table {
	return &schema.Table{Name: "partitions", Columns: slices.Clone(t.Columns), Layout: t.Layout, SerDe: t.SerDe,
		SerDeProperties: maps.Clone(t.SerDeProperties), Properties: maps.Clone(t.Properties)}
}

// Escape writes the characters that Hive keeps out of directory names as %XX.
func Escape(s string) string {
	var b strings.Builder
	for i := range len(s) {
		if c := s[i]; c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// Unescape is the inverse of Escape. It keeps a % that starts no escape.
func Unescape(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '%' && i+2 < len(s) {
			if code, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		b.WriteByte(c)
	}
	return b.String()
}

// PartitionDir returns the name of the directory for one key's value.
func PartitionDir(key, value string) string {
	if value == "" {
		value = DefaultPartition
	}
	return Escape(strings.ToLower(key)) + "=" + Escape(value)
}

// PartitionName returns the path, below the table's, of the partition with these values of the leading keys.
func PartitionName(keys []schema.Column, values []string) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = PartitionDir(keys[i].Name, v)
	}
	return strings.Join(parts, "/")
}

// FullSpec returns the values of a PARTITION clause that must give one for every key.
func FullSpec(t *schema.Table, spec syntax.PartitionSpec) ([]string, error) {
	if err := CheckSpec(t, spec); err != nil {
		return nil, err
	}
	values := make([]string, len(t.PartitionKeys))
	for i, key := range t.PartitionKeys {
		j := slices.IndexFunc(spec, func(v syntax.PartitionValue) bool { return v.Key == key.Name && v.Operator == "=" })
		if j < 0 {
			return nil, fmt.Errorf("table %s is partitioned, so PARTITION (...) must give a value for %s", t.Name, key.Name)
		}
		values[i] = spec[j].Value
	}
	return values, nil
}

// CheckSpec returns an error if a PARTITION clause names anything but the table's keys.
func CheckSpec(t *schema.Table, spec syntax.PartitionSpec) error {
	for _, v := range spec {
		if schema.IndexOf(t.PartitionKeys, v.Key) < 0 {
			return fmt.Errorf("%s is not a partition key of table %s", v.Key, t.Name)
		}
	}
	return nil
}

// Partitions returns a table's partitions in name order: the declared ones and, if the data
// lies beside the TableFile, every key=value directory. A table without keys has one, with no name.
func (c *Catalog) Partitions(e *Entry) ([]Partition, error) {
	if len(e.Table.PartitionKeys) == 0 {
		return []Partition{{Dir: e.DataDir}}, nil
	}
	var partitions []Partition
	for _, p := range e.Declared {
		p.Name = PartitionName(e.Table.PartitionKeys, p.Values)
		if p.Dir = storage.Join(e.DataDir, p.Name); p.Location != "" {
			p.Dir = c.Path(p.Location)
		}
		partitions = append(partitions, p)
	}
	slices.SortStableFunc(partitions, byName)
	partitions = slices.CompactFunc(partitions, func(a, b Partition) bool { return a.Name == b.Name })
	if e.Table.Location != "" {
		return partitions, nil
	}
	found, err := c.Discover(e)
	if err != nil {
		return nil, err
	}
	declared := partitions
	for _, p := range found {
		if i, ok := slices.BinarySearchFunc(declared, p, byName); !ok {
			partitions = append(partitions, p)
		} else if partitions[i].Location == "" {
			partitions[i].Dir = p.Dir
		}
	}
	slices.SortFunc(partitions, byName)
	return partitions, nil
}

func byName(a, b Partition) int { return strings.Compare(a.Name, b.Name) }

// Discover returns the partitions that the directories under a table's DataDir stand for, in name order.
// Other programs may spell a directory with capitals or other escapes.
func (c *Catalog) Discover(e *Entry) ([]Partition, error) {
	level := []Partition{{Dir: e.DataDir}}
	for _, key := range e.Table.PartitionKeys {
		var deeper []Partition
		for _, parent := range level {
			dirs, err := c.directories(parent.Dir)
			if err != nil {
				return nil, err
			}
			for _, dir := range dirs {
				if k, v, ok := strings.Cut(dir, "="); ok && strings.EqualFold(Unescape(k), key.Name) {
					values := append(slices.Clone(parent.Values), Unescape(v))
					deeper = append(deeper, Partition{Values: values, Name: PartitionName(e.Table.PartitionKeys, values), Dir: storage.Join(parent.Dir, dir)})
				}
			}
		}
		level = deeper
	}
	slices.SortStableFunc(level, byName)
	for i := 1; i < len(level); i++ {
		if a, b := level[i-1], level[i]; a.Name == b.Name {
			return nil, fmt.Errorf("the directories %s and %s of %s are the same partition; move their files into one",
				storage.Rel(e.DataDir, a.Dir), storage.Rel(e.DataDir, b.Dir), e)
		}
	}
	return level, nil
}

// File is a data file.
type File struct {
	Path string
	Size int64
}

// Files returns the visible files in and below dir, in name order.
func (c *Catalog) Files(dir string) ([]File, error) {
	info, err := c.fsys.Stat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []File{{Path: dir, Size: info.Size()}}, nil
	}
	entries, err := c.fsys.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, entry := range entries {
		if !storage.Hidden(entry.Name()) {
			below, err := c.Files(storage.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		}
	}
	return files, nil
}
