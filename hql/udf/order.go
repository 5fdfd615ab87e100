package udf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// Compare orders entries of two vectors of one type, with NULL first and NaN last.
func Compare(a *batch.Vector, i int, b *batch.Vector, j int) int {
	if a.Nulls[i] || b.Nulls[j] {
		return int(boolInt(b.Nulls[j]) - boolInt(a.Nulls[i]))
	}
	switch a.Class {
	case batch.Ints:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case batch.Floats:
		return cmp.Compare(-b.Floats[j], -a.Floats[i])
	case batch.Wide:
		return cmp.Or(cmp.Compare(a.Wide[i].Hi, b.Wide[j].Hi), cmp.Compare(a.Wide[i].Lo, b.Wide[j].Lo))
	case batch.Bytes:
		return bytes.Compare(a.BytesAt(i), b.BytesAt(j))
	}
	var keyA, keyB [64]byte
	return bytes.Compare(appendOrderKey(keyA[:0], a, i), appendOrderKey(keyB[:0], b, j))
}

// OrderKey returns an expression that DuckDB orders as Hive orders e. They differ on nested values, inside which Hive has NULL first.
func OrderKey(e plan.Expr) plan.Expr {
	if !e.Type().Kind.IsNested() {
		return e
	}
	c := &Call{Name: "order_key", Args: []plan.Expr{e}, Result: schema.Of(schema.Binary)}
	return c.rows(func(r *Row) {
		v, i := r.entry(0)
		r.setAppended(appendOrderKey(r.out.Bytes, v, i))
	})
}

// appendOrderKey appends bytes that compare as the entry does. Maps go by size, and then by their entries in the order of the keys.
func appendOrderKey(key []byte, v *batch.Vector, i int) []byte {
	const sign = 1 << 63
	if v.Nulls[i] {
		return append(key, 0)
	}
	switch key = append(key, 1); v.Class {
	case batch.Ints:
		return binary.BigEndian.AppendUint64(key, uint64(v.Ints[i])^sign)
	case batch.Floats:
		bits := math.Float64bits(v.Floats[i])
		if math.IsNaN(v.Floats[i]) {
			bits = sign - 1
		} else if v.Floats[i] == 0 {
			bits = 0
		}
		return binary.BigEndian.AppendUint64(key, bits^(uint64(int64(bits)>>63)|sign))
	case batch.Wide:
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, uint64(v.Wide[i].Hi)^sign), v.Wide[i].Lo)
	case batch.Bytes:
		for _, b := range v.BytesAt(i) {
			if key = append(key, b); b == 0 {
				key = append(key, 1)
			}
		}
		return append(key, 0, 0)
	case batch.Members:
		for c := range v.Children {
			key = appendOrderKey(key, &v.Children[c], i)
		}
		return key
	}
	from, to := v.Offsets[i], v.Offsets[i+1]
	if v.Type.Kind == schema.Array {
		for j := from; j < to; j++ {
			key = appendOrderKey(append(key, 1), &v.Children[0], j)
		}
		return append(key, 0)
	}
	key = binary.BigEndian.AppendUint64(key, uint64(to-from))
	for _, j := range sortedEntries(&v.Children[0], from, to) {
		key = appendOrderKey(appendOrderKey(key, &v.Children[0], j), &v.Children[1], j)
	}
	return key
}

// sortedEntries returns the numbers from from up to to, in the order of those entries of v.
func sortedEntries(v *batch.Vector, from, to int) []int {
	order := make([]int, to-from)
	for i := range order {
		order[i] = from + i
	}
	slices.SortStableFunc(order, func(i, j int) int { return Compare(v, i, v, j) })
	return order
}

func sortArray(c *Call) plan.Expr {
	if !c.returns(c.typeOf(0)).Result.Fields[0].Type.Kind.IsNested() {
		return c.sql("list_sort($1, 'ASC', 'NULLS FIRST')")
	}
	return c.rows(func(r *Row) {
		children, from, to := r.elements(0)
		for _, i := range sortedEntries(&children[0], from, to) {
			r.out.Children[0].AppendFrom(&children[0], i)
		}
		r.out.EndEntry()
	})
}

func largest(c *Call) plan.Expr {
	if !c.returns(c.typeOf(0)).Result.Kind.IsNested() {
		return c.aggregate("max($1)")
	}
	c.Args = append(c.Args, OrderKey(c.Args[0]))
	return c.aggregate("arg_max($1, $2)")
}
