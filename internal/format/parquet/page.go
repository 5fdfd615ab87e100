package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/codec"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// workspace is the scratch memory that a file's leaves share.
type workspace struct {
	all, present              []int32 // all is 0, 1, 2, ...
	words                     []int64
	encoded, body, compressed []byte
	chunks                    []meta.ColumnChunk
	kept                      []*buffers // by leaf

	header        meta.PageHeader
	headerBytes   bytes.Buffer
	headerEncoder *thrift.Encoder
}

// dictionaryEncoding has a newer name for the same bytes, which the oldest readers do not know.
const dictionaryEncoding = meta.PlainDictionary //nolint:staticcheck

var workspaces = sync.Pool{New: func() any {
	w := new(workspace)
	w.headerEncoder = thriftEncoder(&w.headerBytes)
	return w
}}

func (l *leaf) endPage() (err error) {
	if l.entries == 0 {
		return nil
	}
	w := l.file.workspace
	body := w.body[:0]
	if l.rep > 0 {
		if body, err = w.appendLevels(body, l.reps, l.rep); err != nil {
			return err
		}
	}
	if len(l.defs) == 0 {
		// One run says that every value is present.
		run := append(binary.AppendUvarint(w.encoded[:0], uint64(l.entries)<<1), 1)
		body = append(binary.LittleEndian.AppendUint32(body, uint32(len(run))), run...)
	} else {
		l.fillLevels(l.entries)
		if body, err = w.appendLevels(body, l.defs, l.def); err != nil {
			return err
		}
	}
	page := meta.DataPageHeader{NumValues: int32(l.entries), DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE}
	page.Statistics.NullCount = int64(l.entries - l.values)
	switch {
	case len(l.indexes) > 0:
		encoding := rle.Encoding{BitWidth: max(1, bits.Len(uint(l.dictionary.len()-1)))}
		if w.encoded, err = encoding.EncodeInt32(w.encoded, l.indexes); err != nil {
			return err
		}
		body, page.Encoding = append(append(body, byte(encoding.BitWidth)), w.encoded...), dictionaryEncoding
		l.indexedPages++
	case l.physical == meta.Boolean:
		start := len(body)
		body = append(body, make([]byte, (len(l.plain)+7)/8)...)
		for i, bit := range l.plain {
			body[start+i/8] |= bit << (i % 8)
		}
		l.plainPages++
	default:
		body = append(body, l.plain...)
		l.plainPages++
	}
	l.total, l.nulls = l.total+int64(l.entries), l.nulls+page.Statistics.NullCount
	l.resetPage()
	w.body = format.Empty(body)
	header, compressed, err := l.seal(meta.PageHeader{Type: meta.DataPage, DataPageHeader: thrift.New(page)}, body)
	l.pages = l.file.spool.Keep(l.file.spool.Keep(l.pages, header), compressed)
	return err
}

func (w *workspace) appendLevels(dst, levels []byte, highest byte) (_ []byte, err error) {
	encoding := rle.Encoding{BitWidth: bits.Len8(highest)}
	w.encoded, err = encoding.EncodeLevels(w.encoded, levels)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(w.encoded))), w.encoded...), err
}

// seal compresses a page and completes its header. The results last until the next call.
func (l *leaf) seal(h meta.PageHeader, body []byte) (header, compressed []byte, err error) {
	if len(body) > math.MaxInt32/4*3 {
		return nil, nil, errors.New("a row's values take more than the 1.5 GiB that a Parquet page holds")
	}
	w := l.file.workspace
	c := l.file.codec
	if c == schema.Snappy && l.physical == meta.Int96 && l.file.timestampHeavy {
		c = codec.ThoroughSnappy
	}
	if compressed, err = codec.Compress(w.compressed, body, c); err != nil {
		return nil, nil, err
	}
	w.compressed = format.Empty(compressed)
	h.UncompressedPageSize, h.CompressedPageSize, h.CRC = int32(len(body)), int32(len(compressed)), int32(crc32.ChecksumIEEE(compressed))
	w.header = h
	w.headerBytes.Reset()
	err = w.headerEncoder.Encode(&w.header)
	l.plainBytes += int64(w.headerBytes.Len() + len(body))
	return w.headerBytes.Bytes(), compressed, err
}

// endChunk writes the leaf's part of a row group, and describes it in m.
func (l *leaf) endChunk(m *meta.ColumnMetaData) error {
	if l.indexing && l.indexedPages == 0 && 2*l.dictionary.len() > l.values {
		l.unindex()
	}
	if err := l.endPage(); err != nil {
		return err
	}
	out := l.file.out
	start := out.Offset()
	*m = meta.ColumnMetaData{Type: l.physical, PathInSchema: l.names, Codec: l.file.codecID, NumValues: l.total, Encoding: []meta.Encoding{meta.RLE}}
	if l.indexedPages > 0 {
		if err := l.writeDictionary(); err != nil {
			return err
		}
		m.DictionaryPageOffset, m.Encoding = start, append(m.Encoding, dictionaryEncoding)
		m.EncodingStats = []meta.PageEncodingStats{
			{PageType: meta.DictionaryPage, Encoding: dictionaryEncoding, Count: 1},
			{PageType: meta.DataPage, Encoding: dictionaryEncoding, Count: l.indexedPages},
		}
	}
	if l.plainPages > 0 {
		m.Encoding = append(m.Encoding, meta.Plain)
		m.EncodingStats = append(m.EncodingStats, meta.PageEncodingStats{PageType: meta.DataPage, Encoding: meta.Plain, Count: l.plainPages})
	}
	m.DataPageOffset = out.Offset()
	out.Add(l.pages...)
	m.TotalCompressedSize, m.TotalUncompressedSize, m.Statistics = out.Offset()-start, l.plainBytes, l.statistics()
	l.startChunk()
	return nil
}

func (l *leaf) writeDictionary() error {
	l.boundDictionary()
	body := l.dictionary.plain
	if l.class != batch.Bytes {
		body = l.appendWords(l.file.body[:0], l.dictionary.words)
		l.file.body = body
	}
	page := meta.DictionaryPageHeader{NumValues: int32(l.dictionary.len()), Encoding: dictionaryEncoding}
	header, compressed, err := l.seal(meta.PageHeader{Type: meta.DictionaryPage, DictionaryPageHeader: thrift.New(page)}, body)
	l.file.out.Add(header, compressed)
	return err
}
