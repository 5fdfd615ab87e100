package merge

import (
	"bytes"
	"math/bits"
	"slices"
	"sync/atomic"
)

// entryBytes is what a key costs in a table, besides itself.
const entryBytes = 48

// table maps keys to row ids. Unlike a Go map it does not allocate for each key.
type table struct {
	slots   []uint32 // with linear probing: an entry's number plus one, or 0
	entries []entry
	keys    []byte
	scratch []byte
}

type entry struct {
	id       uint64
	from, to int
	hash     uint32
}

func (t *table) reset() {
	t.entries, t.keys = t.entries[:0], t.keys[:0]
	t.resize(max(len(t.slots), 256))
}

func (t *table) resize(slots int) {
	t.slots = slices.Grow(t.slots[:0], slots)[:slots]
	clear(t.slots)
	for i := range t.entries {
		t.place(i)
	}
}

func (t *table) place(i int) {
	mask := uint32(len(t.slots) - 1)
	at := t.entries[i].hash & mask
	for t.slots[at] != 0 {
		at = (at + 1) & mask
	}
	t.slots[at] = uint32(i + 1)
}

func (t *table) find(key []byte, hash uint32) *entry {
	mask := uint32(len(t.slots) - 1)
	for at := hash & mask; t.slots[at] != 0; at = (at + 1) & mask {
		if e := &t.entries[t.slots[at]-1]; e.hash == hash && bytes.Equal(t.keys[e.from:e.to], key) {
			return e
		}
	}
	return nil
}

func (t *table) add(key []byte, hash uint32, id uint64) {
	t.entries, t.keys = append(t.entries, entry{id, len(t.keys), len(t.keys) + len(key), hash}), append(t.keys, key...)
	if t.place(len(t.entries) - 1); 2*len(t.entries) > len(t.slots) {
		t.resize(2 * len(t.slots))
	}
}

// filter is a Bloom filter that sets two bits of one word for each hash. Its length is a power of two.
type filter []uint64

func newFilter(bytes int) filter { return make(filter, 1<<bits.Len(uint(bytes/16))) }

func (f filter) locate(hash uint64) (word *uint64, mask uint64) {
	return &f[hash&uint64(len(f)-1)], 1<<(hash>>40&63) | 1<<(hash>>46&63)
}

func (f filter) add(hash uint64) { atomic.OrUint64(f.locate(hash)) }

func (f filter) mayHold(hash uint64) bool {
	word, mask := f.locate(hash)
	return *word&mask == mask
}

// shrink folds f down to the size that so many keys need, so that it fits the processor's cache if it can.
func (f *filter) shrink(keys int64) {
	for half := len(*f) / 2; int64(half) > keys/2; half /= 2 {
		for i, word := range (*f)[half:] {
			(*f)[i] |= word
		}
		*f = (*f)[:half]
	}
}
