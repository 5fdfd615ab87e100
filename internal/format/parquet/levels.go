package parquet

import (
	"bytes"
	"errors"
	"slices"
	"unsafe"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// addLevels adds a column's definition and repetition levels to the page. It returns
// the leaf's own vector, and which of its entries are values.
func (l *leaf) addLevels(column *batch.Vector) (*batch.Vector, []int32, error) {
	w := l.file.workspace
	if len(l.children) > 1 {
		w.present = w.present[:0]
		for row := range column.Len() {
			if err := l.shred(column, row, l.children[1:], 0, 0, 0); err != nil {
				return nil, nil, err
			}
		}
		for _, child := range l.children[1:] {
			column = &column.Children[child]
		}
		l.entries = len(l.defs)
		return column, w.present, nil
	}
	n := column.Len()
	nulls := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(column.Nulls))), n)
	if l.entries += n; bytes.IndexByte(nulls, 1) < 0 {
		for len(w.all) < n {
			w.all = append(w.all, int32(len(w.all)))
		}
		return column, w.all[:n], nil
	}
	l.fillLevels(l.entries)
	defs, present, count := l.defs[l.entries-n:], slices.Grow(w.present[:0], n)[:n], 0
	for i, null := range nulls {
		defs[i], present[count] = null^1, int32(i)
		count += int(null ^ 1)
	}
	w.present = present
	return column, present[:count], nil
}

var ones = bytes.Repeat([]byte{1}, batch.MaxRows)

// fillLevels extends the definition levels of a flat column, which are not kept up while there is no NULL.
func (l *leaf) fillLevels(entries int) {
	for len(l.defs) < entries {
		l.defs = append(l.defs, ones[:min(len(ones), entries-len(l.defs))]...)
	}
}

// shred adds the levels for entry i of v, which lies inside so many lists, and follows path down to the leaf.
func (l *leaf) shred(v *batch.Vector, i int, path []int, def, rep, lists byte) error {
	switch {
	case v.Nulls[i]:
	case len(path) == 0:
		def = l.def
		l.file.present = append(l.file.present, int32(i))
	case v.Class == batch.Members:
		return l.shred(&v.Children[path[0]], i, path[1:], def+1, rep, lists)
	case v.Offsets[i] == v.Offsets[i+1]:
		def++
	default:
		child := &v.Children[path[0]]
		if def += 2; v.Type.Kind == schema.Map && path[0] == 0 {
			if slices.Contains(child.Nulls[v.Offsets[i]:v.Offsets[i+1]], true) {
				return errors.New("a map's key is NULL, which Parquet cannot hold")
			}
			def-- // a key has no level of its own
		}
		for j := v.Offsets[i]; j < v.Offsets[i+1]; j++ {
			if err := l.shred(child, j, path[1:], def, rep, lists+1); err != nil {
				return err
			}
			rep = lists + 1
		}
		return nil
	}
	if l.defs = append(l.defs, def); l.rep > 0 {
		l.reps = append(l.reps, rep)
	}
	return nil
}
