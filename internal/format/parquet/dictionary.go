package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/sqimport/sqimport/internal/batch"
)

// dictionary numbers distinct values in the order of their arrival. It holds either words or texts.
type dictionary struct {
	slots []int32 // a hash table with linear probing: a value's number plus one, or 0
	words []int64
	texts []text
	plain []byte // the texts in the PLAIN encoding

	missed []int32 // scratch
}

// text is a byte string in the dictionary. Up to 16 bytes, its length and key identify it.
type text struct {
	key      [2]uint64
	from, to uint32
}

// The seeds are random so that no data can be made to collide. They do not affect the file.
var (
	seeds    = [2]uint64{rand.Uint64(), rand.Uint64()}
	longSeed = maphash.MakeSeed()
)

func hash(a, b uint64) int {
	hi, lo := bits.Mul64(a^seeds[0], b^seeds[1])
	return int((hi ^ lo) * 0x9e3779b97f4a7c15 >> 33)
}

// spread is Fibonacci hashing, which gives evenly spaced numbers, such as ids and dates, a slot each.
func spread(word int64, slots int) int {
	at, _ := bits.Mul64((uint64(word)^uint64(word)>>40)*0x9e3779b97f4a7c15, uint64(slots))
	return int(at)
}

func (d *dictionary) len() int { return len(d.words) + len(d.texts) }

// size returns roughly the memory in use.
func (d *dictionary) size() int {
	return 4*len(d.slots) + 8*len(d.words) + 24*len(d.texts) + len(d.plain)
}

func (d *dictionary) reset() {
	d.words, d.texts, d.plain = d.words[:0], d.texts[:0], d.plain[:0]
	d.resize(128)
}

func (d *dictionary) resize(slots int) {
	d.slots = slices.Grow(d.slots[:0], slots)[:slots]
	clear(d.slots)
	place := func(number, at int) {
		for at &= slots - 1; d.slots[at] != 0; {
			at = (at + 1) & (slots - 1)
		}
		d.slots[at] = int32(number + 1)
	}
	for i, word := range d.words {
		place(i, spread(word, slots))
	}
	for i, t := range d.texts {
		place(i, hash(t.key[0], t.key[1]+uint64(t.to-t.from)))
	}
}

// added enters the newest value at a free slot. A collision costs a mispredicted
// branch, so the table is kept sparse while it is small. Once it is large, cache misses cost more.
func (d *dictionary) added(at int) int32 {
	n := d.len()
	if d.slots[at] = int32(n); 2*n > len(d.slots) || 4*n > len(d.slots) && len(d.slots) < 1<<16 || 16*n > len(d.slots) && len(d.slots) < 1<<10 {
		d.resize(2 * len(d.slots))
	}
	return int32(n)
}

// indexWords appends the number of each word.
func (d *dictionary) indexWords(dst []int32, words []int64) []int32 {
	dst = slices.Grow(dst, len(words))
	out := dst[len(dst):][:len(words)]
	if len(d.words) == 0 && len(words) > 0 {
		d.findWord(words[0])
	}
	// These loops are short and have no branch to mispredict, so their reads of a large table overlap.
	guess(out, words, d.slots)
	for _, i := range wrongGuesses(&d.missed, out, words, d.words) {
		out[i] = d.findWord(words[i])
	}
	return dst[:len(dst)+len(words)]
}

// guess takes the number in each word's own slot, or 0 if that is empty.
func guess(out []int32, words []int64, slots []int32) {
	for i, word := range words[:len(out)] {
		out[i] = max(slots[spread(word, len(slots))]-1, 0)
	}
}

func wrongGuesses(scratch *[]int32, numbers []int32, words, known []int64) []int32 {
	*scratch = slices.Grow((*scratch)[:0], len(numbers))
	wrong, n := (*scratch)[:len(numbers)], 0
	for i, word := range words[:len(numbers)] {
		differs := known[numbers[i]] ^ word
		wrong[n] = int32(i)
		n += int(uint64(differs|-differs) >> 63)
	}
	return wrong[:n]
}

// findWord returns a word's number, and adds it if it is new.
func (d *dictionary) findWord(word int64) int32 {
	at := spread(word, len(d.slots))
	for ; d.slots[at] != 0; at = (at + 1) & (len(d.slots) - 1) {
		if number := d.slots[at] - 1; d.words[number] == word {
			return number
		}
	}
	d.words = append(d.words, word)
	return d.added(at) - 1
}

// indexBytes appends the number of each present entry of v.
func (d *dictionary) indexBytes(dst []int32, v *batch.Vector, present []int32) []int32 {
	le := binary.LittleEndian
	dst = slices.Grow(dst, len(present))
	out := dst[len(dst):][:len(present)]
	for n, i := range present {
		b := v.BytesAt(int(i))
		var head, tail uint64
		if len(b) > 32 {
			head = maphash.Bytes(longSeed, b)
		} else {
			padded := b
			if cap(b) < 8 {
				padded = append(make([]byte, 0, 8), b...)
			}
			mask, last := lowBytes[min(len(b), 8)], max(len(b), 8)-8
			head, tail = le.Uint64(padded[:8])&mask, le.Uint64(padded[last:last+8])&mask
			if len(b) > 16 {
				head ^= uint64(hash(le.Uint64(b[8:]), le.Uint64(b[last-8:])))
			}
		}
		slots := d.slots
		at := hash(head, tail+uint64(len(b))) & (len(slots) - 1)
		number := slots[at]
		for ; number != 0; number = slots[at] {
			t := &d.texts[number-1]
			if t.key[0] == head && t.key[1] == tail && int(t.to-t.from) == len(b) && (len(b) <= 16 || bytes.Equal(d.plain[t.from:t.to], b)) {
				break
			}
			at = (at + 1) & (len(slots) - 1)
		}
		if number == 0 {
			d.plain = append(le.AppendUint32(d.plain, uint32(len(b))), b...)
			d.texts = append(d.texts, text{[2]uint64{head, tail}, uint32(len(d.plain) - len(b)), uint32(len(d.plain))})
			number = d.added(at)
		}
		out[n] = number - 1
	}
	return dst[:len(dst)+len(present)]
}

var lowBytes = [9]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}
