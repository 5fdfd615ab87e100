package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/format"
)

// decodeDeltas decodes the three delta encodings. The library's decoder gives wrong
// values for the 32-bit columns that DuckDB packs in 33 bits, and trusts every count.
func decodeDeltas(body []byte, how meta.Encoding, leaf *node, most int) (encoding.Values, error) {
	numbers, body, err := cutDeltas(body, most)
	if err != nil {
		return encoding.Values{}, err
	}
	switch isBytes := leaf.physical == meta.ByteArray || leaf.physical == meta.FixedLenByteArray; {
	case how == meta.DeltaBinaryPacked && leaf.physical == meta.Int64:
		return encoding.Int64Values(numbers), nil
	case how == meta.DeltaBinaryPacked && leaf.physical == meta.Int32:
		narrow := make([]int32, len(numbers))
		for i, n := range numbers {
			narrow[i] = int32(n)
		}
		return encoding.Int32Values(narrow), nil
	case how == meta.DeltaBinaryPacked || !isBytes:
		return encoding.Values{}, errPage
	}
	shared, lengths := make([]int64, len(numbers)), numbers
	if how == meta.DeltaByteArray {
		// Each value starts with so many bytes of the one before.
		shared = numbers
		if lengths, body, err = cutDeltas(body, len(shared)); err != nil {
			return encoding.Values{}, err
		}
	}
	var data, previous []byte
	offsets := make([]uint32, 1, len(lengths)+1)
	for i, length := range lengths {
		prefix, suffix := int(int32(shared[i])), int(int32(length))
		if prefix > len(previous) || len(data)+prefix+suffix > format.MaxValueBytes {
			return encoding.Values{}, errPage
		}
		data, body = append(append(data, previous[:prefix]...), body[:suffix]...), body[suffix:]
		previous, offsets = data[offsets[i]:], append(offsets, uint32(len(data)))
	}
	return encoding.ByteArrayValues(data, offsets), nil
}

// cutDeltas decodes up to most numbers of DELTA_BINARY_PACKED.
func cutDeltas(body []byte, most int) (numbers []int64, rest []byte, err error) {
	varint := func() uint64 {
		u, n := binary.Uvarint(body)
		if n <= 0 {
			err = errPage
		}
		body = body[max(n, 0):]
		return u
	}
	signed := func() int64 { u := varint(); return int64(u>>1) ^ -int64(u&1) }
	blockSize, parts, count, last := varint(), varint(), varint(), signed()
	if err != nil || count > uint64(most) || parts == 0 || blockSize < parts || blockSize > 1<<20 {
		return nil, nil, errPage
	}
	numbers = append(make([]int64, 0, count), last)
	for perPart := int(blockSize / parts); len(numbers) < int(count) && err == nil; {
		least := signed()
		widths := body[:parts]
		body = body[parts:]
		for _, w := range widths {
			width, n := int(w), min(perPart, int(count)-len(numbers))
			if n == 0 {
				break
			}
			for i := range n {
				last += least + int64(bitsAt(body, i*width, width))
				numbers = append(numbers, last)
			}
			body = body[min(perPart*width/8, len(body)):]
		}
	}
	return numbers[:count], body, err
}

// bitsAt returns width bits of b from the given one on, the lowest first.
func bitsAt(b []byte, from, width int) (n uint64) {
	for got := -(from % 8); got < width && width > 0; got += 8 {
		if c := uint64(b[(from+got)/8]); got < 0 {
			n = c >> -got
		} else {
			n |= c << got
		}
	}
	return n & (1<<width - 1)
}
