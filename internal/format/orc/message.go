// Package orc writes and reads ORC files.
//
// A file is stripes, a footer and a postscript. A stripe is the streams of each
// column and then a footer of its own. The metadata is in Protocol Buffers.
package orc

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

const magic = "ORC"

// The field numbers of the messages that we use.
const (
	postFooterLength, postCodec, postChunkSize, postVersion, postWriterVersion, postMagic = 1, 2, 3, 4, 6, 8000

	fileHeaderLength, fileContentLength, fileStripes, fileTypes, fileRows = 1, 2, 3, 4, 6
	fileStatistics, fileIndexStride, fileWriter, fileCalendar             = 7, 8, 9, 11

	stripeOffset, stripeIndexLength, stripeDataLength, stripeFooterLength, stripeRows = 1, 2, 3, 4, 5

	footerStreams, footerEncodings, footerTimeZone = 1, 2, 3
	streamKind, streamColumn, streamLength         = 1, 2, 3
	encodingKind, encodingDictionarySize           = 1, 2
	statisticsValues, statisticsHasNull            = 1, 10

	typeKind, typeChildren, typeNames, typeLength, typePrecision, typeScale = 1, 2, 3, 4, 5, 6
)

// The kinds of stream that hold values.
const (
	presentStream = iota
	dataStream
	lengthStream
	dictionaryStream
	_
	secondaryStream
	streamKinds
)

// The kinds of encoding.
const (
	direct = iota
	dictionary
	directV2
	dictionaryV2
)

const julianCalendar, prolepticCalendar = 1, 2

// kinds and codecs are in the order of their numbers. A union is Void, and an instant is a Timestamp.
var (
	kinds = []schema.Kind{
		schema.Boolean, schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Float, schema.Double, schema.String,
		schema.Binary, schema.Timestamp, schema.Array, schema.Map, schema.Struct, schema.Void, schema.Decimal, schema.Date,
		schema.Varchar, schema.Char, schema.Timestamp,
	}
	codecs = []schema.Codec{schema.Uncompressed, schema.Deflate, schema.Snappy, "", schema.LZ4, schema.Zstd}
)

const instantKind = 18

// epochSeconds is 2015-01-01, from which timestamps count.
var epochSeconds = value.Days(2015, 1, 1) * 86_400

// builder is a message being written.
type builder []byte

func (b builder) number(field protowire.Number, n int64) builder {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), uint64(n))
}

func (b builder) bytes(field protowire.Number, content []byte) builder {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), content)
}

// message is a message that has been read. A number is kept as its varint, so a repeated one reads the same packed or not.
type message map[protowire.Number][][]byte

func parse(b []byte) (message, error) {
	m := message{}
	for len(b) > 0 {
		field, wireType, size := protowire.ConsumeField(b)
		if size < 0 {
			return nil, format.Damaged("its metadata cannot be read")
		}
		_, _, tag := protowire.ConsumeTag(b)
		content := b[tag:size]
		if wireType == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(content)
		}
		m[field], b = append(m[field], content), b[size:]
	}
	return m, nil
}

func (m message) bytes(field protowire.Number) []byte {
	if all := m[field]; len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// number returns a field, or 0. It is held below 2⁵⁶, so that sums of false lengths cannot overflow.
func (m message) number(field protowire.Number) int64 {
	n, _ := protowire.ConsumeVarint(m.bytes(field))
	return int64(min(n, 1<<56))
}

func (m message) count(field protowire.Number) (n int) {
	for _, content := range m[field] {
		for _, c := range content {
			n += int(^c >> 7)
		}
	}
	return n
}

func (m message) messages(field protowire.Number) (all []message, err error) {
	all = make([]message, len(m[field]))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = parse(m[field][i])
	}
	return all, err
}
