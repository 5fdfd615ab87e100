package parquet

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/codec"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

var (
	codecs = map[meta.CompressionCodec]schema.Codec{
		meta.Uncompressed: schema.Uncompressed, meta.Snappy: schema.Snappy, meta.Gzip: schema.Gzip, meta.Zstd: schema.Zstd, meta.Lz4Raw: schema.LZ4,
		meta.Lz4: codec.FramedLZ4,
	}
	encodings = map[meta.Encoding]encoding.Encoding{
		meta.Plain: &plain.Encoding{}, meta.RLE: &rle.Encoding{BitWidth: 1}, meta.ByteStreamSplit: &bytestreamsplit.Encoding{},
	}
	errPage = format.Damaged("a page does not hold what its header says")
)

// page is a decoded page. It has indexes into the dictionary, or else data.
type page struct {
	isDictionary bool
	entries      int // none for a dictionary
	defs, reps   []byte
	indexes      []int32
	data         encoding.Values
}

// pages reads the pages of a column chunk. It checks each length before the library's
// decoders see it: they, and the library's own page reader, allocate whatever a damaged file asks for.
type pages struct {
	file    *Decoder
	chunk   *meta.ColumnMetaData
	at, end int64

	// Memory that each page takes over from the last.
	body, defs, reps []byte
	indexes          []int32
	data             encoding.Values
}

func (p *pages) open(d *Decoder, m *meta.ColumnMetaData) error {
	if p.file, p.chunk, p.at = d, m, m.DataPageOffset; m.DictionaryPageOffset > 0 {
		p.at = m.DictionaryPageOffset
	}
	if p.end = p.at + m.TotalCompressedSize; p.at < 0 || p.end < p.at || p.end > d.size {
		return format.Damaged("a column lies outside it")
	}
	if codecs[m.Codec] == "" {
		return fmt.Errorf("the Parquet codec %s is not supported", m.Codec)
	}
	return nil
}

// peek returns the next n bytes of the chunk. They last until any column's next call.
func (p *pages) peek(n int64) ([]byte, error) {
	d := p.file
	d.stored = slices.Grow(d.stored[:0], int(n))[:n]
	_, err := d.r.ReadAt(d.stored, p.at)
	return d.stored, err
}

// stored returns the next page as the file has it.
func (p *pages) stored() (h meta.PageHeader, stored []byte, err error) {
	for window := int64(256); ; window *= 8 {
		if stored, err = p.peek(min(window, p.end-p.at)); err != nil {
			return h, nil, err
		}
		r := new(thrift.CompactProtocol).NewReaderFromBytes(stored)
		if thrift.NewDecoder(r).Decode(&h) == nil {
			p.at += int64(r.BytesRead())
			break
		} else if window >= p.end-p.at {
			return h, nil, format.Damaged("a page header cannot be read")
		}
	}
	size := int64(h.CompressedPageSize)
	if size < 0 || size > p.end-p.at {
		return h, nil, errPage
	}
	stored, err = p.peek(size)
	if p.at += size; err == nil && h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(stored) {
		err = format.Damaged("a page fails its checksum")
	}
	return h, stored, err
}

func (p *pages) next(leaf *node) (out page, err error) {
	h, stored, err := p.stored()
	if err != nil || h.Type == meta.IndexPage {
		return page{indexes: []int32{}}, err
	}
	c, how := codecs[p.chunk.Codec], meta.Plain
	var reps, defs []byte
	switch v1, v2 := &h.DataPageHeader.V, &h.DataPageHeaderV2.V; h.Type {
	case meta.DataPage:
		out.entries, how = int(v1.NumValues), v1.Encoding
	case meta.DataPageV2:
		out.entries, how = int(v2.NumValues), v2.Encoding
		reps, stored = stored[:v2.RepetitionLevelsByteLength], stored[v2.RepetitionLevelsByteLength:]
		defs, stored = stored[:v2.DefinitionLevelsByteLength], stored[v2.DefinitionLevelsByteLength:]
		if v2.IsCompressed.Valid && !v2.IsCompressed.V || len(stored) == 0 {
			c = schema.Uncompressed
		}
	default:
		out.isDictionary = true
	}
	if out.entries < 0 || int64(out.entries) > p.chunk.NumValues {
		return out, errPage
	}
	if p.body, err = codec.Decompress(p.body, stored, c, int(h.UncompressedPageSize)); err != nil {
		return out, err
	}
	body := slices.Clip(p.body)
	if h.Type == meta.DataPage {
		reps, body = cutLevels(body, leaf.lists)
		defs, body = cutLevels(body, leaf.present)
	}
	if p.reps, err = decodeLevels(p.reps, reps, leaf.lists, out.entries); err != nil {
		return out, err
	}
	if p.defs, err = decodeLevels(p.defs, defs, leaf.present, out.entries); err != nil {
		return out, err
	}
	out.reps, out.defs = p.reps, p.defs
	if how != dictionaryEncoding && how != meta.RLEDictionary {
		err = p.decodeValues(body, how, leaf, out.entries)
		out.data = p.data
		return out, err
	}
	if len(body) > 0 && !runsFit(body[1:], int(body[0]), out.entries) {
		return out, errPage
	}
	if p.indexes, err = new(rle.DictionaryEncoding).DecodeInt32(slices.Grow(p.indexes[:0], 1), body); err != nil {
		return out, errPage
	}
	out.indexes = p.indexes
	return out, nil
}

func cutLevels(body []byte, highest byte) (levels, rest []byte) {
	if highest == 0 {
		return nil, body
	}
	n := binary.LittleEndian.Uint32(body)
	return body[4:][:n], body[4:][n:]
}

func decodeLevels(dst, levels []byte, highest byte, entries int) (_ []byte, err error) {
	e := rle.Encoding{BitWidth: bits.Len8(highest)}
	if highest == 0 || entries == 0 {
		return dst[:0], nil
	}
	if !runsFit(levels, e.BitWidth, entries) {
		return nil, errPage
	}
	if dst, err = e.DecodeLevels(dst, levels); err != nil || len(dst) < entries {
		return nil, errPage
	}
	return dst[:entries], nil
}

// runsFit reports whether runs of the RLE encoding hold no more than so many values, and some padding.
func runsFit(runs []byte, width, most int) bool {
	for left := uint64(most) + 1024; len(runs) > 0; {
		header, n := binary.Uvarint(runs)
		count, size := header>>1, uint64(width+7)/8
		if n <= 0 || count > left {
			return false
		}
		if header&1 == 1 {
			count, size = 8*count, count*uint64(width)
		}
		if count > left {
			return false
		}
		left, runs = left-count, runs[min(uint64(n)+size, uint64(len(runs))):]
	}
	return true
}

func (p *pages) decodeValues(body []byte, how meta.Encoding, leaf *node, entries int) (err error) {
	e := encodings[how]
	switch {
	case how == meta.DeltaBinaryPacked || how == meta.DeltaLengthByteArray || how == meta.DeltaByteArray:
		p.data, err = decodeDeltas(body, how, leaf, entries)
		return err
	case e == nil:
		return fmt.Errorf("the Parquet encoding %s is not supported", how)
	case how == meta.RLE && (leaf.physical != meta.Boolean || !runsFit(body[4:], 1, entries)):
		return errPage
	}
	data, offsets := p.data.Data()
	switch leaf.physical {
	case meta.Boolean:
		p.data, err = encoding.DecodeBoolean(encoding.BooleanValues(data), body, e)
	case meta.Int32:
		p.data, err = encoding.DecodeInt32(encoding.Int32ValuesFromBytes(data), body, e)
	case meta.Int64:
		p.data, err = encoding.DecodeInt64(encoding.Int64ValuesFromBytes(data), body, e)
	case meta.Int96:
		p.data, err = encoding.DecodeInt96(encoding.Int96ValuesFromBytes(data), body, e)
	case meta.Float:
		p.data, err = encoding.DecodeFloat(encoding.FloatValuesFromBytes(data), body, e)
	case meta.Double:
		p.data, err = encoding.DecodeDouble(encoding.DoubleValuesFromBytes(data), body, e)
	case meta.ByteArray:
		p.data, err = encoding.DecodeByteArray(encoding.ByteArrayValues(data, offsets), body, e)
	case meta.FixedLenByteArray:
		p.data, err = encoding.DecodeFixedLenByteArray(encoding.FixedLenByteArrayValues(data, leaf.width), body, e)
	default:
		return errPage
	}
	if err != nil {
		return errPage
	}
	return nil
}
