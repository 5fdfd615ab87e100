package importer

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// caster gives columns the types that a flag or an existing table chose. A value goes by way of
// the text that Sqoop writes for it, and one that its new type cannot hold is an error.
type caster struct {
	columns []column
	casts   map[int]*batch.Vector
	out     batch.Batch
	text    []byte
}

func newCaster(columns []column) *caster {
	c := &caster{columns: columns, casts: map[int]*batch.Vector{}}
	for i, col := range columns {
		if !col.Read.Equal(col.Type) {
			v := batch.NewVector(col.Type)
			c.casts[i] = &v
		}
	}
	return c
}

// cast returns b with the columns' own types. The result lasts until the next call.
func (c *caster) cast(b *batch.Batch) (*batch.Batch, error) {
	if len(c.casts) == 0 {
		return b, nil
	}
	c.out.Rows, c.out.Columns = b.Rows, append(c.out.Columns[:0], b.Columns...)
	for i, to := range c.casts {
		from := &b.Columns[i]
		to.Reset()
		for row, null := range from.Nulls {
			if null {
				to.AppendNull()
				continue
			}
			c.text = spell(c.text[:0], from, row, to.Type.Kind)
			if err := format.Parse(to, c.text, true); err != nil || to.Type.Length > 0 && utf8.RuneCount(c.text) > to.Type.Length {
				return nil, rejected{fmt.Errorf("column %s holds %s, which the type chosen for it, %s, cannot hold",
					c.columns[i].Source.Name, format.Excerpt(c.text), to.Type.DDL())}
			}
		}
		c.out.Columns[i] = *to
	}
	return &c.out, nil
}

func spell(dst []byte, v *batch.Vector, row int, to schema.Kind) []byte {
	switch from := v.Type.Kind; {
	case from == schema.Binary:
		return value.AppendSpacedHex(dst, v.BytesAt(row))
	case from == schema.Timestamp && to == schema.Date && v.Ints[row]%value.MicrosPerDay == 0:
		return value.AppendDate(dst, v.Ints[row]/value.MicrosPerDay)
	case from == schema.Timestamp:
		return value.AppendJDBCTimestamp(dst, v.Ints[row])
	case to == schema.Binary:
		return base64.StdEncoding.AppendEncode(dst, v.BytesAt(row))
	case to.IsInteger() && v.Class == batch.Floats: // without Java's exponent
		return strconv.AppendFloat(dst, v.Floats[row], 'f', -1, 64)
	case to.IsInteger() || to == schema.Boolean:
		dst = format.Spell(dst, v, row)
		if point := slices.Index(dst, '.'); point > 0 && !slices.ContainsFunc(dst[point+1:], func(c byte) bool { return c != '0' }) {
			dst = dst[:point]
		}
		if to == schema.Boolean && len(dst) == 1 && (dst[0] == '0' || dst[0] == '1') {
			return fmt.Append(dst[:0], dst[0] == '1')
		}
		return dst
	}
	return format.Spell(dst, v, row)
}
