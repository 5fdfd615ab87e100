package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// A row group ends at the first of these. The first bounds our memory, and the others that of readers.
const (
	groupHeldBytes  = 16 << 20
	groupPlainBytes = 128 << 20
	groupRows       = 1 << 20
	smallGroupRows  = 1 << 15
)

// createdBy must not start with parquet-mr, or Hive shifts INT96 into its own time zone.
// Java's reader drops statistics unless it finds a version in this form.
const createdBy = "sqimport version 1.0.0 (build go)"

// Encoder writes a Parquet file.
type Encoder struct {
	out             *format.Output
	codec           schema.Codec
	codecID         meta.CompressionCodec
	int64Timestamps bool
	smallGroups     bool
	elements        []meta.SchemaElement
	leaves          []*leaf
	// timestampHeavy is set when INT96 columns are a large enough share of the file to be worth slower compression.
	// What repeats in them is too short for the quick Snappy encoder.
	timestampHeavy bool

	// The more leaves there are, the less each may hold.
	pageBytes, dictionaryEntries, dictionaryBytes int

	*workspace
	spool          format.Spool
	rows, fileRows int64
	// groups holds the finished row groups' metadata, encoded, which is a tenth of its size as structs.
	groups     bytes.Buffer
	groupCount int
}

// NewEncoder returns an encoder for a layout whose codec Parquet has.
func NewEncoder(w io.Writer, columns []schema.Column, layout schema.Layout) *Encoder {
	e := &Encoder{out: format.NewOutput(w), int64Timestamps: layout.Int64Timestamps, smallGroups: layout.SmallGroups, workspace: workspaces.Get().(*workspace)}
	switch layout.Codec {
	case schema.Uncompressed:
		e.codec, e.codecID = schema.Uncompressed, meta.Uncompressed
	case schema.Gzip, schema.Deflate:
		e.codec, e.codecID = schema.Gzip, meta.Gzip
	case schema.Zstd:
		e.codec, e.codecID = schema.Zstd, meta.Zstd
	default:
		e.codec, e.codecID = schema.Snappy, meta.Snappy
	}
	e.elements = []meta.SchemaElement{{Name: "hive_schema", NumChildren: thrift.New(int32(len(columns)))}}
	for i, c := range columns {
		e.describe(c, i, position{}, meta.Optional)
	}
	timestamps := 0
	for _, l := range e.leaves {
		if l.physical == meta.Int96 {
			timestamps++
		}
	}
	e.timestampHeavy = 8*timestamps >= len(e.leaves)
	e.pageBytes = min(max(4<<20/len(e.leaves), 4<<10), 128<<10)
	if e.dictionaryBytes = min(16<<20/len(e.leaves), 1<<20); len(e.leaves) > 128 {
		// A row group this wide has too few rows for large dictionaries to pay.
		e.dictionaryBytes = max(e.dictionaryBytes/4, 2<<10)
	}
	// Nor does one whose values would each come only a few times in a group.
	e.dictionaryEntries = min(e.dictionaryBytes/8, max(groupRows/len(e.leaves), 256))
	e.out.Add([]byte(magic))
	return e
}

// Write implements format.Encoder.
func (e *Encoder) Write(b *batch.Batch) error {
	held, plain := 0, int64(0)
	for _, l := range e.leaves {
		if err := l.write(&b.Columns[l.children[0]]); err != nil {
			return fmt.Errorf("column %s: %w", strings.Join(l.names, "."), err)
		}
		held, plain = held+l.dictionary.size(), plain+l.plainBytes
	}
	if e.rows += int64(b.Rows); held+e.spool.Len() >= groupHeldBytes || plain >= groupPlainBytes || e.rows >= groupRows ||
		e.smallGroups && e.rows >= smallGroupRows {
		return e.endGroup()
	}
	return nil
}

func (e *Encoder) endGroup() error {
	if e.rows == 0 {
		return nil
	}
	group := meta.RowGroup{NumRows: e.rows, FileOffset: e.out.Offset(), Ordinal: int16(e.groupCount)}
	e.chunks = slices.Grow(e.chunks[:0], len(e.leaves))[:len(e.leaves)]
	group.Columns = e.chunks
	for i, l := range e.leaves {
		chunk := &group.Columns[i]
		chunk.FileOffset = e.out.Offset()
		if err := l.endChunk(&chunk.MetaData); err != nil {
			return err
		}
		group.TotalByteSize += chunk.MetaData.TotalUncompressedSize
	}
	group.TotalCompressedSize = e.out.Offset() - group.FileOffset
	e.spool.Reset()
	e.fileRows, e.rows, e.groupCount = e.fileRows+e.rows, 0, e.groupCount+1
	if err := thriftEncoder(&e.groups).Encode(&group); err != nil {
		return err
	}
	return e.out.Err()
}

func thriftEncoder(w io.Writer) *thrift.Encoder {
	return thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(w))
}

// The footer is FileMetaData, written in two halves around the encoded row groups.
// Thrift numbers each field from the one before, so the second half counts from 1 again.
type (
	footerStart struct {
		Version int32                `thrift:"1,required"`
		Schema  []meta.SchemaElement `thrift:"2,required"`
		NumRows int64                `thrift:"3,required"`
	}
	footerEnd struct {
		KeyValueMetadata []meta.KeyValue    `thrift:"1,required"`
		CreatedBy        string             `thrift:"2,required"`
		ColumnOrders     []meta.ColumnOrder `thrift:"3,required"`
	}
)

// Close implements format.Encoder.
func (e *Encoder) Close() error {
	if err := e.endGroup(); err != nil {
		return err
	}
	var footer bytes.Buffer
	if err := thriftEncoder(&footer).Encode(&footerStart{Version: 1, Schema: e.elements, NumRows: e.fileRows}); err != nil {
		return err
	}
	const nextFieldIsList, longListOfStructs = 0x19, 0xfc
	footer.Truncate(footer.Len() - 1) // the mark that ends a struct
	footer.Write(binary.AppendUvarint([]byte{nextFieldIsList, longListOfStructs}, uint64(e.groupCount)))
	footer.Write(e.groups.Bytes())
	// Without this key Hive 4 takes old dates for Julian ones.
	end := footerEnd{KeyValueMetadata: []meta.KeyValue{{Key: "writer.date.proleptic", Value: "true"}}, CreatedBy: createdBy}
	for range e.leaves {
		end.ColumnOrders = append(end.ColumnOrders, meta.ColumnOrder{Value: &meta.TypeDefinedOrder{}})
	}
	if err := thriftEncoder(&footer).Encode(&end); err != nil {
		return err
	}
	workspaces.Put(e.workspace)
	e.workspace, e.leaves = nil, nil
	e.out.Add(footer.Bytes())
	e.out.Add(append(binary.LittleEndian.AppendUint32(nil, uint32(footer.Len())), magic...))
	return e.out.Close()
}
