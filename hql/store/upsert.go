package store

import (
	"errors"
	"slices"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/merge"
	"github.com/sqimport/sqimport/internal/reader"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// upsert rewrites the files that hold rows which the fresh file replaces.
func (s *Sink) upsert(place Place, fresh string) error {
	dir := place.Dir
	names, err := warehouse.DataFiles(s.fsys, dir)
	if err != nil {
		return err
	}
	names = append(slices.DeleteFunc(names, func(name string) bool { return name == fresh }), fresh)
	parts := make([]merge.Part, len(names))
	for i, name := range names {
		parts[i] = func(wanted []bool) (format.Decoder, error) {
			return reader.Open(s.fsys, storage.Join(dir, name), s.Table.Columns, s.Table.Layout, wanted)
		}
	}
	last := len(parts) - 1
	oldDrops, freshDrops, err := merge.Plan(s.ctx, merge.Options{Columns: s.Table.Columns, Key: []int{0}}, parts[:last], parts[last:])
	for i, drops := range append(oldDrops, freshDrops...) {
		if err == nil && drops.Count() > 0 {
			err = errors.Join(s.copyKept(place, parts[i], drops), s.fsys.RemoveAll(storage.Join(dir, names[i])))
		}
	}
	return err
}

func (s *Sink) copyKept(place Place, source merge.Part, drops merge.Drops) error {
	if drops.Count() == drops.Rows {
		return nil
	}
	file, err := s.create(place)
	if err != nil {
		return err
	}
	defer file.Abort()
	decoder, err := source(nil)
	if err != nil {
		return err
	}
	if err := errors.Join(drops.Filter(decoder, s.Table.Columns, file.Write), decoder.Close()); err != nil {
		return err
	}
	_, err = file.Close()
	return err
}
