package mysqldb

import "encoding/binary"

// blockRows keeps a block of usual rows in the processor's nearest cache, and their numbers within a byte.
const blockRows = 128

// block is some rows that lie together in memory. Decoding them a column at a time gives each
// type a loop of its own, in which no row waits for the one before.
type block struct {
	data []byte
	rows int
	// A row's packet is data[start:end], and its next value lies at at. Any byte can index these, which spares the loops a check.
	start, at, end [256]int
}

// nextBlock fills b with at least one row, or returns io.EOF. It adds up to most rows, while
// they have arrived and take less than room bytes. They last until the next call.
func (r *Rows) nextBlock(b *block, most int, room int64) error {
	first, err := r.Next()
	if err != nil {
		return err
	}
	w := r.wire
	b.data, b.rows, b.start[0], b.end[0] = first, 1, 0, len(first)
	from := w.start - len(first)
	if from < 0 || &w.buf[from] != &first[0] { // too large for the buffer
		return nil
	}
	b.data = w.buf[from:w.end]
	at, taken := len(first), int64(0)
	for room -= int64(len(first)); b.rows < most && taken < room && at+headerSize < len(b.data); b.rows++ {
		header := binary.LittleEndian.Uint32(b.data[at:])
		n := int(header & maxPayload)
		if n == 0 || at+headerSize+n > len(b.data) || uint8(header>>24) != w.sequence || b.data[at+headerSize] != 0x00 {
			break
		}
		b.start[b.rows], b.end[b.rows] = at+headerSize, at+headerSize+n
		at, taken = at+headerSize+n, taken+int64(n)
		w.sequence++
	}
	w.start, r.Bytes = from+at, r.Bytes+taken
	return nil
}
