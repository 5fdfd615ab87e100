package hql

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// print writes a query's rows as the Hive CLI does.
func (x *statement) print(q *plan.Query) {
	if x.enabled("hive.cli.print.header") {
		x.printRow(q.Names...)
	}
	var text []byte
	x.run(q, func(b *batch.Batch) error {
		text = text[:0]
		for row := range b.Rows {
			for i := range b.Columns {
				text = append(appendCell(text, &b.Columns[i], row), '\t')
			}
			text[len(text)-1] = '\n'
		}
		_, err := x.out.Write(text)
		return err
	})
}

func (x *statement) printRow(cells ...string) {
	must(x.out.WriteString(strings.Join(cells, "\t") + "\n"))
}

func appendCell(dst []byte, v *batch.Vector, i int) []byte {
	switch {
	case v.Nulls[i]:
		return append(dst, "NULL"...)
	case v.Type.Kind.IsNested():
		return appendNested(dst, v, i)
	}
	return appendPrimitive(dst, v, i)
}

func appendPrimitive(dst []byte, v *batch.Vector, i int) []byte {
	if v.Type.Kind == schema.Binary && !utf8.Valid(v.BytesAt(i)) {
		return append(dst, string(bytes.Runes(v.BytesAt(i)))...)
	}
	return udf.Spell(dst, v, i)
}

// appendNested writes Hive's near-JSON, in which a map's keys keep their types.
func appendNested(dst []byte, v *batch.Vector, i int) []byte {
	switch k := v.Type.Kind; {
	case v.Nulls[i]:
		return append(dst, "null"...)
	case k == schema.Struct:
		separator := byte('{')
		for c, member := range v.Type.Fields {
			dst = append(udf.AppendQuoted(append(dst, separator), []byte(member.Name)), ':')
			dst, separator = appendNested(dst, &v.Children[c], i), ','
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
			if dst = appendNested(dst, &v.Children[0], j); k == schema.Map {
				dst = appendNested(append(dst, ':'), &v.Children[1], j)
			}
		}
		return append(dst, brackets[1])
	case k == schema.Decimal:
		return append(dst, udf.PartitionText(v, i, "")...)
	case k.IsText() || k == schema.Date || k == schema.Timestamp:
		return udf.AppendQuoted(dst, udf.Spell(nil, v, i))
	}
	return appendPrimitive(dst, v, i)
}
