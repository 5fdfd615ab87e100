package hql

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// magic is how the files of a binary format begin.
var magic = map[schema.Format]string{schema.ORC: "ORC", schema.Parquet: "PAR1", schema.Avro: "Obj\x01"}

// load copies files into a table. Without LOCAL it then removes the originals, as Hive moves them.
func (x *statement) load(s *syntax.Load) {
	d := x.editTable(s.Table)
	if d.Table.Handler != "" {
		syntax.Fail(s.Table.Pos, "%s is keyed, so its rows must come from INSERT", d)
	}
	path := x.path(s.Pos, s.Path, s.Local)
	matches := must(storage.Glob(x.store.FS, path))
	if len(matches) == 0 {
		syntax.Fail(s.Pos, "no file matches %s", path)
	}
	values := x.partitionValues(s.Table.Pos, d.Table, s.Partition)
	place := must(d.Open(values, s.Overwrite))
	taken := must(place.Names())
	dir := must(d.AddPartition(values, ""))
	for _, match := range matches {
		for _, file := range must(d.Catalog.Files(match)) {
			if storage.Contains(dir, file.Path) && !s.Local {
				syntax.Fail(s.Pos, "%s is already in %s", file.Path, d)
			}
			check(x.copyFile(file, storage.Join(place.Dir, takeName(taken, filepath.Base(file.Path))), d.Form(values).Layout.Format))
			if !s.Local {
				x.afterwards = append(x.afterwards, func() error { return x.store.FS.RemoveAll(file.Path) })
			}
		}
	}
}

// takeName takes a visible name that is not in use, and keeps the extension, which tells the compression.
func takeName(taken map[string]bool, name string) string {
	if storage.Hidden(name) {
		name = "file" + name
	}
	extension, free := filepath.Ext(name), name
	for n := 1; taken[strings.ToLower(free)]; n++ {
		free = fmt.Sprintf("%s_copy_%d%s", strings.TrimSuffix(name, extension), n, extension)
	}
	taken[strings.ToLower(free)] = true
	return free
}

func (x *statement) copyFile(file catalog.File, to string, format schema.Format) error {
	in, err := x.store.FS.Open(file.Path)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // it is only read
	start := make([]byte, len(magic[format]))
	if _, err := in.ReadAt(start, 0); file.Size > 0 && (err != nil || string(start) != magic[format]) {
		return fmt.Errorf("%s is not in the table's format, %s; load it into a text table and INSERT from that", file.Path, format)
	}
	out, err := x.store.FS.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
