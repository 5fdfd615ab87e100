package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	hs "github.com/beltran/gohive/hiveserver"

	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

const pageRows = 10000

// Rows is a statement's result. Times and intervals are typed STRING, and nested types have no fields.
type Rows struct {
	Columns []schema.Column

	ctx       context.Context
	conn      *Conn
	operation *hs.TOperationHandle
	types     []hs.TTypeId
	carried   []schema.Column // Columns as they travel, with nested values as text
	ahead     *batch.Batch    // a page that has been fetched but not visited
}

var kinds = map[hs.TTypeId]schema.Kind{
	hs.TTypeId_BOOLEAN_TYPE: schema.Boolean, hs.TTypeId_TINYINT_TYPE: schema.TinyInt, hs.TTypeId_SMALLINT_TYPE: schema.SmallInt,
	hs.TTypeId_INT_TYPE: schema.Int, hs.TTypeId_BIGINT_TYPE: schema.BigInt, hs.TTypeId_FLOAT_TYPE: schema.Float,
	hs.TTypeId_DOUBLE_TYPE: schema.Double, hs.TTypeId_BINARY_TYPE: schema.Binary,
	hs.TTypeId_ARRAY_TYPE: schema.Array, hs.TTypeId_MAP_TYPE: schema.Map, hs.TTypeId_STRUCT_TYPE: schema.Struct,
}

func (c *Conn) readResult(ctx context.Context, operation *hs.TOperationHandle, read func(*Rows) error) error {
	reply, err := checked(c.client.GetResultSetMetadata(c.life, &hs.TGetResultSetMetadataReq{OperationHandle: operation}))
	if err != nil || reply.Schema == nil || len(reply.Schema.Columns) == 0 {
		return err
	}
	r := newRows(ctx, c, operation, reply.Schema.Columns)
	// Spark gives a statement that has no result an empty one of this name.
	if c.spark && len(r.Columns) == 1 && r.Columns[0].Name == "Result" {
		if r.ahead, err = r.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return read(r)
}

func newRows(ctx context.Context, c *Conn, operation *hs.TOperationHandle, columns []*hs.TColumnDesc) *Rows {
	r := &Rows{ctx: ctx, conn: c, operation: operation}
	for _, column := range columns {
		id, t := hs.TTypeId_STRING_TYPE, schema.Of(schema.String)
		if entries := column.TypeDesc.Types; len(entries) > 0 && entries[0].PrimitiveEntry != nil {
			entry := entries[0].PrimitiveEntry
			id = entry.Type
			if kind, ok := kinds[id]; ok {
				t = schema.Of(kind)
			} else if q := entry.TypeQualifiers; id == hs.TTypeId_DECIMAL_TYPE && q != nil && q.Qualifiers[hs.SCALE] != nil {
				t = schema.Type{Kind: schema.Decimal, Precision: schema.MaxPrecision, Scale: int(q.Qualifiers[hs.SCALE].GetI32Value())}
			}
		}
		r.Columns, r.types = append(r.Columns, schema.Column{Name: column.ColumnName, Type: t}), append(r.types, id)
		if t.Kind.IsNested() {
			t = schema.Of(schema.String)
		}
		r.carried = append(r.carried, schema.Column{Type: t})
	}
	return r
}

// Each hands visit each row, spelled as the Hive CLI spells it, with nil for NULL. The cells last until visit returns.
func (r *Rows) Each(visit func(cells [][]byte) error) error {
	cells, text := make([][]byte, len(r.Columns)), []byte{}
	for {
		b, err := r.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for row := range b.Rows {
			text = text[:0]
			for i := range cells {
				v, start := &b.Columns[i], len(text)
				if cells[i] = nil; v.Nulls[row] {
					continue
				}
				text = udf.Spell(text, v, row)
				if cells[i] = text[start:]; !utf8.Valid(cells[i]) {
					cells[i] = []byte(string(bytes.Runes(cells[i])))
				}
			}
			if err := visit(cells); err != nil {
				return err
			}
		}
	}
}

// next returns a page, or io.EOF. Only an empty page marks the end, as servers always deny having more rows.
func (r *Rows) next() (*batch.Batch, error) {
	if b := r.ahead; b != nil {
		r.ahead = nil
		return b, nil
	}
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	reply, err := checked(r.conn.client.FetchResults(r.conn.life, &hs.TFetchResultsReq{OperationHandle: r.operation, MaxRows: pageRows}))
	if err != nil {
		return nil, errors.New(err.Error()) // a connection's EOF is not the result's
	}
	page := reply.Results
	if page == nil || len(page.Columns) == 0 && len(page.Rows) == 0 && len(page.BinaryColumns) == 0 {
		return nil, io.EOF
	}
	if len(page.Columns) != len(r.Columns) {
		return nil, errors.New("the server sends rows in a form that is not supported; set hive.server2.thrift.resultset.serialize.in.tasks to false")
	}
	b := batch.New(r.carried)
	for i, column := range page.Columns {
		v := &b.Columns[i]
		if err := fill(v, column, r.types[i]); err != nil {
			return nil, fmt.Errorf("column %s: %w", r.Columns[i].Name, err)
		}
		if i > 0 && v.Len() != b.Rows {
			return nil, errors.New("the server sent columns of different lengths")
		}
		b.Rows = v.Len()
	}
	if b.Rows == 0 {
		return nil, io.EOF
	}
	return b, nil
}

func fill(v *batch.Vector, c *hs.TColumn, id hs.TTypeId) (err error) {
	switch ints := v.Type.Kind.IsInteger(); {
	case c.BoolVal != nil && v.Type.Kind == schema.Boolean:
		each(v, c.BoolVal.Values, c.BoolVal.Nulls, func(b bool) {
			if v.AppendInt(0); b {
				v.Ints[v.Len()-1] = 1
			}
		})
	case c.ByteVal != nil && ints:
		each(v, c.ByteVal.Values, c.ByteVal.Nulls, func(n int8) { v.AppendInt(int64(n)) })
	case c.I16Val != nil && ints:
		each(v, c.I16Val.Values, c.I16Val.Nulls, func(n int16) { v.AppendInt(int64(n)) })
	case c.I32Val != nil && ints:
		each(v, c.I32Val.Values, c.I32Val.Nulls, func(n int32) { v.AppendInt(int64(n)) })
	case c.I64Val != nil && ints:
		each(v, c.I64Val.Values, c.I64Val.Nulls, v.AppendInt)
	case c.DoubleVal != nil && v.Type.Kind == schema.Float:
		each(v, c.DoubleVal.Values, c.DoubleVal.Nulls, func(f float64) { v.AppendFloat(float64(float32(f))) })
	case c.DoubleVal != nil && v.Type.Kind == schema.Double:
		each(v, c.DoubleVal.Values, c.DoubleVal.Nulls, v.AppendFloat)
	case c.BinaryVal != nil && v.Class == batch.Bytes:
		each(v, c.BinaryVal.Values, c.BinaryVal.Nulls, v.AppendBytes)
	case c.StringVal != nil:
		each(v, c.StringVal.Values, c.StringVal.Nulls, func(s string) {
			if id == hs.TTypeId_TIMESTAMP_TYPE && strings.Contains(s, ".") {
				s = strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
			}
			if v.Class == batch.Bytes {
				v.AppendBytes([]byte(s))
			} else if err == nil {
				err = format.Parse(v, []byte(s), true)
			}
		})
	default:
		return fmt.Errorf("the server sent values that are not %s", v.Type.DDL())
	}
	return err
}

// each appends a column's values. The bitmap of NULLs stops after its last one.
func each[T any](v *batch.Vector, values []T, nulls []byte, add func(T)) {
	for i, value := range values {
		if i/8 < len(nulls) && nulls[i/8]>>(i%8)&1 != 0 {
			v.AppendNull()
		} else {
			add(value)
		}
	}
}
