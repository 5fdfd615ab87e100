package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/sqimport/sqimport/schema"
)

// The most that one compressed byte can stand for, which exposes a false length before it is allocated.
const (
	maxSnappyRatio = 32
	maxLZ4Ratio    = 256
)

// ThoroughSnappy makes Compress write Snappy at under half the speed, finding matches as short as four bytes.
const ThoroughSnappy schema.Codec = "thorough snappy"

// FramedLZ4 makes Decompress read Parquet's older LZ4: in Hadoop's frames as Java writes it, or else bare, as Arrow once did.
const FramedLZ4 schema.Codec = "framed lz4"

var errTooLong = errors.New("it is longer than declared")

// Compress appends src to dst as one block. Deflate, Snappy and LZ4 blocks have no framing.
func Compress(dst, src []byte, c schema.Codec) ([]byte, error) {
	switch c {
	case schema.Uncompressed:
		return append(dst, src...), nil
	case schema.Snappy:
		dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
		return dst[:len(dst)+len(s2.EncodeSnappy(dst[len(dst):cap(dst)], src))], nil
	case ThoroughSnappy:
		dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
		return dst[:len(dst)+len(s2.EncodeSnappyBetter(dst[len(dst):cap(dst)], src))], nil
	case schema.LZ4:
		dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
		n, err := lz4.CompressBlock(src, dst[len(dst):cap(dst)], nil)
		return dst[:len(dst)+n], err
	case schema.Deflate:
		c = rawDeflate
	}
	z := compressors[c].Get().(compressor)
	defer compressors[c].Put(z)
	if whole, ok := z.(*zstd.Encoder); ok {
		return whole.EncodeAll(src, dst), nil
	}
	out := bytes.NewBuffer(dst)
	z.Reset(out)
	_, err := z.Write(src)
	err = errors.Join(err, z.Close())
	return out.Bytes(), err
}

// Decompress returns the content of a block, in buf's memory if that is enough. More than limit bytes is an error.
func Decompress(buf, block []byte, c schema.Codec, limit int) ([]byte, error) {
	out, err := decompress(buf[:0], block, c, limit)
	if err == nil && len(out) > limit {
		err = errTooLong
	}
	if err != nil {
		// The cause is not wrapped, because an io.EOF here is no end of file.
		return nil, fmt.Errorf("damaged %s block: %s", c, err.Error())
	}
	return out, nil
}

var (
	inflaters   = sync.Pool{New: func() any { return flate.NewReader(nil) }}
	zstdReaders = sync.Pool{New: func() any {
		z, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		return z
	}}
)

func decompress(buf, block []byte, c schema.Codec, limit int) ([]byte, error) {
	var r io.Reader
	var err error
	switch c {
	case schema.Uncompressed:
		return append(buf, block...), nil
	case schema.Snappy:
		n, err := s2.DecodedLen(block)
		if err != nil || n > min(limit, maxSnappyRatio*len(block)) {
			return nil, errTooLong
		}
		return s2.Decode(slices.Grow(buf, n)[:n], block)
	case schema.LZ4:
		n := min(limit, maxLZ4Ratio*len(block))
		buf = slices.Grow(buf, n)[:n]
		n, err := lz4.UncompressBlock(block, buf)
		return buf[:max(n, 0)], err
	case FramedLZ4:
		out := bytes.NewBuffer(buf)
		if _, err := out.ReadFrom(io.LimitReader(&frameReader{r: bytes.NewReader(block), codec: schema.LZ4}, int64(limit)+1)); err == nil {
			return out.Bytes(), nil
		}
		return decompress(buf, block, schema.LZ4, limit)
	case schema.Deflate:
		r = inflaters.Get().(io.Reader)
		defer inflaters.Put(r)
		err = r.(flate.Resetter).Reset(bytes.NewReader(block), nil)
	case schema.Zstd:
		z := zstdReaders.Get().(*zstd.Decoder)
		defer zstdReaders.Put(z)
		r, err = z, z.Reset(bytes.NewReader(block))
	default:
		r, err = NewReader(bytes.NewReader(block), c)
	}
	if err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(buf)
	_, err = out.ReadFrom(io.LimitReader(r, int64(limit)+1))
	return out.Bytes(), err
}
