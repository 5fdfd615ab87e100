package hql

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// print writes a query's rows.
func (x *statement) print(q *plan.Query) {
	x.result.Columns(q.Columns())
	cells, text := make([][]byte, len(q.Outputs)), make([]byte, 0, 256)
	x.run(q, func(b *batch.Batch) error {
		for row := range b.Rows {
			text = text[:0]
			for i := range b.Columns {
				if cells[i] = nil; !b.Columns[i].Nulls[row] {
					start := len(text)
					text = appendCell(text, &b.Columns[i], row, x.options.Format == JSON)
					cells[i] = text[start:]
				}
			}
			if err := x.result.Row(cells); err != nil {
				return err
			}
		}
		return nil
	})
}

// heading starts a result of text, such as that of SHOW, in columns of these names.
func (x *statement) heading(names ...string) {
	columns := make([]schema.Column, len(names))
	for i, name := range names {
		columns[i] = schema.Column{Name: name, Type: schema.Of(schema.String)}
	}
	x.result.Columns(columns)
}

// printRow prints a row of text. Hive pads some cells, which only its own format keeps.
func (x *statement) printRow(texts ...string) {
	if x.result.columns == nil {
		x.heading([]string{"result", "value", "detail"}[:len(texts)]...)
		x.result.header = false
	}
	if x.options.Format != TSV {
		texts = append(texts, make([]string, max(0, len(x.result.columns)-len(texts)))...)
	}
	cells := make([][]byte, len(texts))
	for i, text := range texts {
		if x.options.Format != TSV {
			text = strings.TrimRight(text, " ")
		}
		cells[i] = append([]byte{}, text...)
	}
	check(x.result.Row(cells))
}

func appendPrimitive(dst []byte, v *batch.Vector, i int) []byte {
	if v.Type.Kind == schema.Binary && !utf8.Valid(v.BytesAt(i)) {
		return append(dst, string(bytes.Runes(v.BytesAt(i)))...)
	}
	return udf.Spell(dst, v, i)
}

// appendNested writes Hive's near-JSON, in which a map's keys keep their types. With strict it is JSON.
func appendNested(dst []byte, v *batch.Vector, i int, strict bool) []byte {
	switch k := v.Type.Kind; {
	case v.Nulls[i]:
		return append(dst, "null"...)
	case v.Type.Union:
		tag := v.Children[0].Ints[i]
		if strict {
			dst = fmt.Appendf(dst, `{"%d":`, tag)
		} else {
			dst = fmt.Appendf(dst, "{%d:", tag)
		}
		return append(appendNested(dst, &v.Children[1+tag], i, strict), '}')
	case k == schema.Struct:
		separator := byte('{')
		for c, member := range v.Type.Fields {
			dst = append(udf.AppendQuoted(append(dst, separator), []byte(cmp.Or(member.Declared, member.Name))), ':')
			dst, separator = appendNested(dst, &v.Children[c], i, strict), ','
		}
		return append(dst, '}')
	case k.IsNested():
		brackets := "[]"
		if k == schema.Map {
			brackets = "{}"
		}
		dst = append(dst, brackets[0])
		for j := v.Offsets[i]; j < v.Offsets[i+1]; j++ {
			if j > v.Offsets[i] {
				dst = append(dst, ',')
			}
			if strict && k == schema.Map {
				dst = udf.AppendQuoted(dst, appendPrimitive(nil, &v.Children[0], j))
			} else {
				dst = appendNested(dst, &v.Children[0], j, strict)
			}
			if k == schema.Map {
				dst = appendNested(append(dst, ':'), &v.Children[1], j, strict)
			}
		}
		return append(dst, brackets[1])
	case k == schema.Decimal:
		return append(dst, udf.PartitionText(v, i, "")...)
	case k.IsText() || k == schema.Date || k == schema.Timestamp || k == schema.LocalTimestamp:
		return udf.AppendQuoted(dst, udf.Spell(nil, v, i))
	case strict:
		return appendJSON(dst, appendPrimitive([]byte{}, v, i), k)
	}
	return appendPrimitive(dst, v, i)
}

func appendCell(dst []byte, v *batch.Vector, i int, strict bool) []byte {
	if v.Type.Kind.IsNested() {
		return appendNested(dst, v, i, strict)
	}
	return appendPrimitive(dst, v, i)
}
