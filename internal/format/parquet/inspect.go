package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// clock returns how a leaf's dates or timestamps were counted. Only Java's writers have ways of their own, and
// where one does not name its way, it is taken for what Hive takes it for.
func (d *Decoder) clock(leaf *node) (c format.Clock, err error) {
	if !strings.HasPrefix(d.footer.CreatedBy, "parquet-mr") || leaf.Type.Kind != schema.Date && !leaf.instant {
		return c, nil
	}
	switch {
	case strings.HasPrefix(d.footer.CreatedBy, "parquet-mr-trino"):
	case leaf.physical == meta.Int96:
		c = format.JavaClock(d.metadata, "3.1", "legacyINT96", true)
	case !leaf.instant || d.metadata["org.apache.spark.version"] != "": // Hive's INT64 came after its old ways
		c = format.JavaClock(d.metadata, "3.0", "legacyDateTime", d.metadata["writer.date.proleptic"] != "true")
	}
	if leaf.instant {
		c.Zone, err = format.WriterZone(d.metadata[format.WriterZoneKey])
	}
	return c, err
}

// Plain reports whether any reader that matches flat columns by name gives the values that a Decoder would.
// That is so unless a type differs from the table's, or a time needs a zone or a calendar or may have nanoseconds.
func Plain(r io.ReaderAt, size int64, columns []schema.Column) bool {
	d, err := NewDecoder(r, size, columns, nil)
	if err != nil {
		return false
	}
	inMicros := d.footer.CreatedBy == createdBy || d.metadata["org.apache.spark.version"] != ""
	for _, c := range d.cursors {
		leaf, at := c.leaf, schema.IndexOf(columns, c.leaf.Name)
		if len(c.path) > 1 || at < 0 || leaf.unsigned || leaf.unread || leaf.clock.Zone != nil || leaf.toMicros == 0 || leaf.physical == meta.Int96 && !inMicros {
			return false
		}
		if leaf.Name != columns[at].Name && strings.ContainsFunc(leaf.Name+columns[at].Name, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return false // other readers ignore the case of ASCII letters only
		}
		if t := columns[at].Type; !t.Equal(leaf.Type) && (!t.Kind.IsText() || leaf.Type.Kind != schema.String) {
			return false
		}
		if slices.ContainsFunc(d.footer.RowGroups, func(g meta.RowGroup) bool { return !plainChunk(g, leaf) }) {
			return false
		}
	}
	return true
}

// plainChunk reports whether a leaf's part of a row group has only days that both calendars share, and encodings that all readers have.
func plainChunk(g meta.RowGroup, leaf *node) bool {
	if leaf.index >= len(g.Columns) {
		return false
	}
	chunk := &g.Columns[leaf.index].MetaData
	if leaf.clock.Julian && chunk.Statistics.NullCount != chunk.NumValues {
		least := chunk.Statistics.MinValue
		if len(least) == 0 {
			least = chunk.Statistics.Min
		}
		if len(least) != 4 || int32(binary.LittleEndian.Uint32(least)) < value.GregorianStart {
			return false
		}
	}
	floats := leaf.physical == meta.Float || leaf.physical == meta.Double
	return chunk.Codec != meta.Lz4 && (floats || !slices.Contains(chunk.Encoding, meta.ByteStreamSplit))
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
