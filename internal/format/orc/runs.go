package orc

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// The kinds of run in version 2 of the integer encoding.
const (
	shortRepeatRun = iota
	directRun
	patchedRun
	deltaRun
)

const maxRun = 512

// widths holds the bit width that each five-bit code stands for.
var widths = [32]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

func widthCode(width int) int {
	code, _ := slices.BinarySearch(widths[:], width)
	return code
}

func zigzag(n int64) uint64   { return uint64(n<<1 ^ n>>63) }
func unzigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }

// appendInts appends integers in version 2: long runs with a fixed step as such, and the rest bit-packed.
func appendInts(dst []byte, values []int64, signed bool) []byte {
	const worthwhile = 16
	loose := 0
	for i := 0; i+worthwhile <= len(values); {
		step, end := values[i+1]-values[i], i+2
		for end < min(len(values), i+maxRun) && values[end]-values[end-1] == step {
			end++
		}
		if end-i < worthwhile || step > 1<<32 || step < -1<<32 {
			i = end - 1
			continue
		}
		first := uint64(values[i])
		if signed {
			first = zigzag(values[i])
		}
		dst = appendRunHeader(appendPacked(dst, values[loose:i], signed), deltaRun, 0, end-i)
		dst = binary.AppendVarint(binary.AppendUvarint(dst, first), step)
		i, loose = end, end
	}
	return appendPacked(dst, values[loose:], signed)
}

func appendRunHeader(dst []byte, kind, code, count int) []byte {
	return binary.BigEndian.AppendUint16(dst, uint16(kind<<14|code<<9|(count-1)))
}

func appendPacked(dst []byte, values []int64, signed bool) []byte {
	var unsigned [maxRun]uint64
	for run := range slices.Chunk(values, maxRun) {
		var all uint64
		for i, n := range run {
			if unsigned[i] = uint64(n); signed {
				unsigned[i] = zigzag(n)
			}
			all |= unsigned[i]
		}
		// Widths that divide into bytes compress better, and read faster.
		width := (bits.Len64(all) + 7) &^ 7
		if all < 16 {
			width = 1 << bits.Len(uint(bits.Len64(all|1)-1))
		}
		dst = appendRunHeader(dst, directRun, widthCode(width), len(run))
		for i, u := range unsigned[:len(run)] {
			switch used := i * width % 8; {
			case width >= 8:
				dst = binary.BigEndian.AppendUint64(dst, u<<(64-width))[:len(dst)+width/8]
			case used == 0:
				dst = append(dst, byte(u<<(8-width)))
			default:
				dst[len(dst)-1] |= byte(u << (8 - width - used))
			}
		}
	}
	return dst
}

// appendByteRuns appends bytes as runs of 3 to 130 that are equal, and of up to 128 that are not.
func appendByteRuns(dst, values []byte) []byte {
	repeats := func(b []byte) bool { return len(b) >= 3 && b[0] == b[1] && b[0] == b[2] }
	for len(values) > 0 {
		n := 1
		if repeats(values) {
			for n < min(len(values), 130) && values[n] == values[0] {
				n++
			}
			dst = append(dst, byte(n-3), values[0])
		} else {
			for n < min(len(values), 128) && !repeats(values[n:]) {
				n++
			}
			dst = append(append(dst, byte(-n)), values[:n]...)
		}
		values = values[n:]
	}
	return dst
}

// runEncoding is how a stream's numbers are held.
type runEncoding uint8

const (
	bitRuns runEncoding = iota
	byteRuns
	intRunsV1
	intRunsV2
)

// numbers reads a stream of runs.
type numbers struct {
	source
	encoding runEncoding
	signed   bool
	decoded  []int64
	taken    int
	patches  []int64
}

// peek returns the next n numbers, or fewer at the end of the stream. They last until the next call.
func (r *numbers) peek(n int) []int64 {
	if len(r.decoded)-r.taken < n {
		r.decoded, r.taken = r.decoded[:copy(r.decoded, r.decoded[r.taken:])], 0
		for len(r.decoded) < n && r.more() {
			if r.encoding == intRunsV2 {
				r.runV2()
			} else {
				r.runV1()
			}
		}
	}
	return r.decoded[r.taken:min(len(r.decoded), r.taken+n)]
}

// next is peek, but moves on, and fails with zeros if there are too few.
func (r *numbers) next(n int) []int64 {
	values := r.peek(n)
	if r.taken += len(values); len(values) < n {
		r.fail(errShort)
		return make([]int64, n)
	}
	return values
}

func (r *numbers) scalar() int64 {
	switch {
	case r.encoding <= byteRuns:
		return int64(int8(r.byte()))
	case r.signed:
		return unzigzag(r.varint().Lo)
	}
	return int64(r.varint().Lo)
}

func (r *numbers) add(n int64) {
	if r.encoding != bitRuns {
		r.decoded = append(r.decoded, n)
		return
	}
	r.decoded = append(r.decoded, n>>7&1, n>>6&1, n>>5&1, n>>4&1, n>>3&1, n>>2&1, n>>1&1, n&1)
}

// runV1 decodes a run of bits, of bytes or of version 1 integers, which share their framing.
func (r *numbers) runV1() {
	header := int64(int8(r.byte()))
	for range -header {
		r.add(r.scalar())
	}
	if header < 0 {
		return
	}
	var step int64
	if r.encoding == intRunsV1 {
		step = int64(int8(r.byte()))
	}
	first := r.scalar()
	for i := range header + 3 {
		r.add(first + i*step)
	}
}

func (r *numbers) runV2() {
	header, start := int(r.byte()), len(r.decoded)
	kind, code := header>>6, header>>1&31
	if kind == shortRepeatRun {
		r.decoded = r.unpack(r.decoded, 1, 8*(header>>3+1))
		for range header&7 + 2 {
			r.decoded = append(r.decoded, r.decoded[start])
		}
	} else if count := header&1<<8 + int(r.byte()) + 1; kind == directRun {
		r.decoded = r.unpack(r.decoded, count, widths[code])
	} else if kind == patchedRun {
		r.patched(count, widths[code])
		return
	} else {
		r.deltas(count, code)
		return
	}
	if r.signed {
		for i, u := range r.decoded[start:] {
			r.decoded[start+i] = unzigzag(uint64(u))
		}
	}
}

func (r *numbers) deltas(count, code int) {
	n := r.scalar()
	step := unzigzag(r.varint().Lo)
	if code == 0 {
		for i := range int64(count) {
			r.decoded = append(r.decoded, n+i*step)
		}
		return
	}
	start := len(r.decoded) + 2
	r.decoded = r.unpack(append(r.decoded, n, n+step), max(count-2, 0), widths[code])
	for i := start; i < len(r.decoded); i++ {
		r.decoded[i] = r.decoded[i-1] + r.decoded[i]*(step>>63|1)
	}
}

// patched decodes offsets from a base, of which a few have their high bits in a list of patches.
func (r *numbers) patched(count, width int) {
	third, fourth := int(r.byte()), int(r.byte())
	baseBits, patchWidth, gapWidth := 8*(third>>5+1), widths[third&31], fourth>>5+1
	if patchWidth+gapWidth > 64 {
		r.fail(errShort)
		return
	}
	base := r.unpack(r.patches[:0], 1, baseBits)[0]
	if sign := int64(1) << (baseBits - 1); base&sign != 0 {
		base = -(base &^ sign)
	}
	r.decoded = r.unpack(r.decoded, count, width)
	run, at := r.decoded[len(r.decoded)-count:], 0
	r.patches = r.unpack(r.patches[:0], fourth&31, widths[widthCode(patchWidth+gapWidth)])
	for _, patch := range r.patches {
		if at += int(uint64(patch) >> patchWidth); at >= count {
			r.fail(errShort)
			return
		}
		run[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range run {
		run[i] += base
	}
}

// unpack appends count numbers of so many bits each.
func (r *numbers) unpack(dst []int64, count, width int) []int64 {
	packed := r.padded((count*width + 7) / 8)
	for bit := 0; bit < count*width; bit += width {
		// A width over 56 is 64, which starts on a byte.
		dst = append(dst, int64(binary.BigEndian.Uint64(packed[bit/8:])<<(bit%8)>>(64-width)))
	}
	return dst
}
