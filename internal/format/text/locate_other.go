//go:build !amd64

package text

import "encoding/binary"

// locate returns a bit for each byte of block that equals a or b, and whether any byte is past ASCII, as a number that is not 0.
// It has no branch to mispredict.
func locate(block *[blockBytes]byte, a, b uint64) (found, foreign uint64) {
	const lows, highs = 0x0101010101010101, 0x8080808080808080
	for i := 0; i < blockBytes; i += 8 {
		word := binary.LittleEndian.Uint64(block[i:])
		x, y := word^lows*a, word^lows*b
		equal := ^((x&^highs + ^uint64(highs) | x) & (y&^highs + ^uint64(highs) | y)) & highs
		foreign |= word & highs
		found = found>>8 | equal*0x0002040810204081&(0xff<<56) // gathers the high bits
	}
	return found, foreign
}
