package parquet

import (
	"encoding/binary"
	"math"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// leaf writes one physical column.
type leaf struct {
	file *Encoder
	position
	class    batch.Class
	isText   bool
	physical meta.Type
	width    int // of a fixed-length decimal

	*buffers
	entries, values int // of the page; entries include NULLs and empty lists
	chunk
}

// buffers is the memory of a leaf that passes from file to file.
type buffers struct {
	owner      []string // the leaf's names
	defs, reps []byte
	plain      []byte  // the page's values, with a byte for each boolean
	indexes    []int32 // or their places in the dictionary
	pages      [][]byte
	dictionary dictionary
}

// buffersOf returns the memory for the next leaf. Only the same column gets it again, or in time each would have the largest's.
func (e *Encoder) buffersOf(names []string) *buffers {
	i := len(e.leaves)
	if i == len(e.kept) || !slices.Equal(e.kept[i].owner, names) {
		e.kept = append(e.kept[:i], &buffers{owner: names})
	}
	return e.kept[i]
}

// chunk is the state of a leaf within one row group.
type chunk struct {
	indexing                 bool // values go into the dictionary
	proven                   bool // the dictionary has passed its trial
	runs                     int  // of equal values, during the trial
	indexedPages, plainPages int32
	total, nulls, plainBytes int64
	bounds                   bounds
}

func newLeaf(e *Encoder, t schema.Type, element meta.SchemaElement, p position) *leaf {
	l := &leaf{
		file: e, position: p, class: batch.ClassOf(t), isText: t.Kind.IsText(),
		physical: element.Type.V, width: int(element.TypeLength.V), buffers: e.buffersOf(p.names),
	}
	l.startChunk()
	return l
}

func (l *leaf) startChunk() {
	l.chunk = chunk{indexing: l.class != batch.Wide && l.physical != meta.Boolean}
	clear(l.pages)
	l.pages = l.pages[:0]
	l.dictionary.reset()
}

func (l *leaf) write(column *batch.Vector) error {
	v, present, err := l.addLevels(column)
	if err != nil {
		return err
	}
	if l.indexing && len(v.Bytes) > 1<<20 {
		// Spare the dictionary a copy of a huge value.
		l.unindex()
	}
	first := len(l.indexes)
	l.values += len(present)
	switch {
	case l.class == batch.Wide:
		for _, i := range present {
			l.bounds.addWide(v.Wide[i])
			l.plain = l.appendWide(l.plain, v.Wide[i])
		}
	case l.class == batch.Bytes && l.indexing:
		l.indexes = l.dictionary.indexBytes(l.indexes, v, present)
	case l.class == batch.Bytes:
		l.plain = slices.Grow(l.plain, len(v.Bytes)+4*len(present))
		for _, i := range present {
			text := v.BytesAt(int(i))
			l.bounds.addBytes(text)
			l.plain = append(binary.LittleEndian.AppendUint32(l.plain, uint32(len(text))), text...)
		}
	case l.indexing:
		l.indexes = l.dictionary.indexWords(l.indexes, l.words(v, present))
	default:
		words := l.words(v, present)
		l.bounds.addWords(words, l.class)
		l.plain = l.appendWords(l.plain, words)
	}
	if l.indexing && !l.dictionaryPays(l.indexes[first:]) {
		if l.indexedPages == 0 && !l.proven {
			l.unindex()
		} else {
			defer func() { l.indexing = false }()
			return l.endPage()
		}
	}
	if max(len(l.plain), 4*len(l.indexes), l.entries) >= l.file.pageBytes {
		return l.endPage()
	}
	return nil
}

// words returns the present entries of a vector of numbers, with floats as their bits.
func (l *leaf) words(v *batch.Vector, present []int32) []int64 {
	if l.class == batch.Ints && len(present) == len(v.Ints) {
		return v.Ints
	}
	words := slices.Grow(l.file.words[:0], len(present))[:len(present)]
	if l.file.words = words; l.class == batch.Ints {
		for n, i := range present {
			words[n] = v.Ints[i]
		}
		return words
	}
	for n, i := range present {
		words[n] = int64(math.Float64bits(v.Floats[i]))
	}
	return words
}

// dictionaryPays reports whether to go on indexing after the latest values.
//
// A trial foretells early that the dictionary would overflow: n values drawn from
// k hold about n²/2k repeats. Neighbours that repeat do not count, since compression finds those.
func (l *leaf) dictionaryPays(latest []int32) bool {
	size, limit := l.dictionary.len(), l.file.dictionaryEntries
	if !l.proven {
		runs := min(len(latest), 1)
		for i := 1; i < len(latest); i++ {
			runs += int(uint32(-(latest[i] ^ latest[i-1])) >> 31)
		}
		if l.runs += runs; size >= limit/16 {
			if repeats := l.runs - size; size*size > 2*repeats*limit {
				return false
			}
		}
		l.proven = size >= limit/16 || l.runs > limit/4
	}
	return size <= limit && len(l.dictionary.plain) <= l.file.dictionaryBytes
}

// unindex turns the page's indexes back into values, and makes the rest of the chunk PLAIN.
func (l *leaf) unindex() {
	d := &l.dictionary
	if l.indexing = false; l.class == batch.Bytes {
		for _, i := range l.indexes {
			l.plain = append(l.plain, d.plain[d.texts[i].from-4:d.texts[i].to]...)
		}
	} else {
		words := l.file.words[:0]
		for _, i := range l.indexes {
			words = append(words, d.words[i])
		}
		l.plain, l.file.words = l.appendWords(l.plain, words), words
	}
	if l.indexes = l.indexes[:0]; l.indexedPages == 0 {
		l.boundDictionary()
		d.reset()
	}
}

func (l *leaf) boundDictionary() {
	l.bounds.addWords(l.dictionary.words, l.class)
	for _, t := range l.dictionary.texts {
		l.bounds.addBytes(l.dictionary.plain[t.from:t.to])
	}
}

// appendWords appends numbers in the PLAIN encoding.
func (l *leaf) appendWords(dst []byte, words []int64) []byte {
	le := binary.LittleEndian
	dst = slices.Grow(dst, 12*len(words)+8)
	switch l.physical {
	case meta.Boolean:
		for _, n := range words {
			dst = append(dst, byte(n))
		}
	case meta.Int32:
		for _, n := range words {
			dst = le.AppendUint32(dst, uint32(n))
		}
	case meta.Float:
		for _, n := range words {
			dst = le.AppendUint32(dst, math.Float32bits(float32(math.Float64frombits(uint64(n)))))
		}
	case meta.Int96:
		for _, n := range words {
			days, micros := value.SplitTimestamp(n)
			dst = le.AppendUint32(le.AppendUint64(dst, uint64(micros*1000)), uint32(days+julianEpoch))
		}
	case meta.FixedLenByteArray:
		shift := (64 - 8*l.width) & 63
		for _, n := range words {
			dst = binary.BigEndian.AppendUint64(dst, uint64(n)<<shift)[:len(dst)+l.width]
		}
	default:
		for _, n := range words {
			dst = le.AppendUint64(dst, uint64(n))
		}
	}
	return dst
}

func (l *leaf) appendWide(dst []byte, n value.Int128) []byte {
	b := n.BigEndian()
	return append(dst, b[len(b)-l.width:]...)
}

func (l *leaf) resetPage() {
	l.defs, l.reps, l.plain, l.indexes = l.defs[:0], l.reps[:0], format.Empty(l.plain), l.indexes[:0]
	l.entries, l.values = 0, 0
}
