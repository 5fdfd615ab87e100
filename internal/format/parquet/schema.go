// Package parquet writes and reads Parquet files.
//
// It writes the profile that most readers accept: version 1 pages, PLAIN or
// dictionary encoding, INT96 timestamps and fixed-length decimals.
package parquet

import (
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/schema"
)

const (
	magic = "PAR1"
	// julianEpoch is the Julian day number of 1970-01-01, from which INT96 counts.
	julianEpoch = 2_440_588
)

// position is where a node lies in the schema.
type position struct {
	names    []string
	children []int // the column, then the child to take at each nested type
	def, rep byte  // the highest levels
}

func (p position) below(name string, repetition meta.FieldRepetitionType) position {
	p.names = append(slices.Clip(p.names), name)
	if repetition != meta.Required {
		p.def++
	}
	if repetition == meta.Repeated {
		p.rep++
	}
	return p
}

// describe adds the schema elements and leaves of c, which is child number index of what lies at p.
func (e *Encoder) describe(c schema.Column, index int, p position, repetition meta.FieldRepetitionType) {
	p = p.below(c.Name, repetition)
	p.children = append(slices.Clip(p.children), index)
	element := elementOf(c.Type, e.int64Timestamps)
	element.Name, element.RepetitionType = c.Name, thrift.New(repetition)
	e.elements = append(e.elements, element)
	kind := c.Type.Kind
	if !kind.IsNested() {
		e.leaves = append(e.leaves, newLeaf(e, c.Type, element, p))
		return
	}
	if kind != schema.Struct {
		name := "list"
		if kind == schema.Map {
			name = "key_value"
		}
		p = p.below(name, meta.Repeated)
		e.elements = append(e.elements, meta.SchemaElement{
			Name: name, RepetitionType: thrift.New(meta.Repeated), NumChildren: thrift.New(int32(len(c.Type.Fields))),
		})
	}
	for i, field := range c.Type.Fields {
		if kind == schema.Map && i == 0 {
			e.describe(field, i, p, meta.Required)
		} else {
			e.describe(field, i, p, meta.Optional)
		}
	}
}

func elementOf(t schema.Type, int64Timestamps bool) (e meta.SchemaElement) {
	annotate := func(converted deprecated.ConvertedType, logical meta.LogicalTypeValue) {
		e.ConvertedType, e.LogicalType.Value = thrift.New(converted), logical
	}
	physical := meta.Int32
	switch t.Kind {
	case schema.Boolean:
		physical = meta.Boolean
	case schema.TinyInt:
		annotate(deprecated.Int8, &meta.IntType{BitWidth: 8, IsSigned: true})
	case schema.SmallInt:
		annotate(deprecated.Int16, &meta.IntType{BitWidth: 16, IsSigned: true})
	case schema.BigInt:
		physical = meta.Int64
	case schema.Float:
		physical = meta.Float
	case schema.Double:
		physical = meta.Double
	case schema.Decimal:
		physical = meta.FixedLenByteArray
		e.Precision, e.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
		e.TypeLength = thrift.New(int32(math.Ceil((float64(t.Precision)*math.Log2(10) + 1) / 8)))
		annotate(deprecated.Decimal, &meta.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V})
	case schema.String, schema.Varchar, schema.Char:
		physical = meta.ByteArray
		annotate(deprecated.UTF8, &meta.StringType{})
	case schema.Binary:
		physical = meta.ByteArray
	case schema.Date:
		annotate(deprecated.Date, &meta.DateType{})
	case schema.Timestamp:
		if physical = meta.Int96; int64Timestamps {
			physical = meta.Int64
			annotate(deprecated.TimestampMicros, &meta.TimestampType{Unit: meta.TimeUnit{Value: &meta.MicroSeconds{}}})
		}
	case schema.Array:
		annotate(deprecated.List, &meta.ListType{})
	case schema.Map:
		annotate(deprecated.Map, &meta.MapType{})
	}
	switch {
	case t.Kind == schema.Struct:
		e.NumChildren = thrift.New(int32(len(t.Fields)))
	case t.Kind.IsNested():
		e.NumChildren = thrift.New(int32(1))
	default:
		e.Type = thrift.New(physical)
	}
	return e
}
