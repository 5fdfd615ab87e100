package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

func (d *Decoder) metadata(key string) string {
	if i := slices.IndexFunc(d.footer.KeyValueMetadata, func(kv meta.KeyValue) bool { return kv.Key == key }); i >= 0 {
		return d.footer.KeyValueMetadata[i].Value
	}
	return ""
}

// zone returns the zone into which Hive converts the file's instants, or nil. It converts only what Java wrote.
func (d *Decoder) zone() (*time.Location, error) {
	if !strings.HasPrefix(d.footer.CreatedBy, "parquet-mr") {
		return nil, nil
	}
	return format.WriterZone(d.metadata(format.WriterZoneKey))
}

// Plain reports whether any reader that matches flat columns by name gives the values that a Decoder would.
// That is so unless a type differs from the table's, or a timestamp needs a zone or may have nanoseconds.
func Plain(r io.ReaderAt, size int64, columns []schema.Column) bool {
	d, err := NewDecoder(r, size, columns, nil)
	if err != nil {
		return false
	}
	inMicros := d.footer.CreatedBy == createdBy || d.metadata("org.apache.spark.version") != ""
	for _, c := range d.cursors {
		leaf, at := c.leaf, schema.IndexOf(columns, c.leaf.Name)
		if len(c.path) > 1 || at < 0 || leaf.unsigned || leaf.zone != nil || leaf.toMicros == 0 || leaf.physical == meta.Int96 && !inMicros {
			return false
		}
		if leaf.Name != columns[at].Name && strings.ContainsFunc(leaf.Name+columns[at].Name, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return false // other readers ignore the case of ASCII letters only
		}
		if t := columns[at].Type; !t.Equal(leaf.Type) && (!t.Kind.IsText() || leaf.Type.Kind != schema.String) {
			return false
		}
	}
	return true
}

// Seek makes the decoder pass over the row groups whose statistics show that a column holds none of the keys.
func (d *Decoder) Seek(column string, keys *batch.Vector) {
	at := slices.IndexFunc(d.cursors, func(c *cursor) bool { return len(c.path) == 1 && strings.EqualFold(c.leaf.Name, column) })
	if at < 0 || d.footer.CreatedBy != createdBy { // other writers have ordered their bounds in other ways
		return
	}
	leaf := d.cursors[at].leaf
	kind := keys.Type.Kind
	if ordered := kind.IsInteger() && leaf.Type.Kind.IsInteger() || kind == schema.String && leaf.Type.Kind == kind; !ordered {
		return
	}
	d.footer.RowGroups = slices.DeleteFunc(d.footer.RowGroups, func(g meta.RowGroup) bool {
		if leaf.index >= len(g.Columns) {
			return false
		}
		s := &g.Columns[leaf.index].MetaData.Statistics
		for i := range keys.Len() {
			if len(s.MaxValue) == 0 || !keys.Nulls[i] && within(keys, i, s.MinValue, s.MaxValue) {
				return false
			}
		}
		return true
	})
}

func within(keys *batch.Vector, i int, least, greatest []byte) bool {
	order, n := binary.LittleEndian, len(least)
	switch {
	case keys.Class == batch.Bytes:
		return bytes.Compare(least, keys.BytesAt(i)) <= 0 && bytes.Compare(keys.BytesAt(i), greatest) <= 0
	case n == 4 && len(greatest) == n:
		return int64(int32(order.Uint32(least))) <= keys.Ints[i] && keys.Ints[i] <= int64(int32(order.Uint32(greatest)))
	case n == 8 && len(greatest) == n:
		return int64(order.Uint64(least)) <= keys.Ints[i] && keys.Ints[i] <= int64(order.Uint64(greatest))
	}
	return true
}
