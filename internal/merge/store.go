package merge

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
)

const partitions = 256

// partitionOf uses the bits of a hash that tables and filters do not.
func partitionOf(hash uint64) int { return int(hash >> 56) }

const (
	oldSide = iota
	freshSide
)

// store holds one worker's keys by side and partition: in memory, and in one file once that is full.
type store struct {
	buckets [2][partitions]bucket
	held    int
	file    *os.File
	size    int64
}

type bucket struct {
	records    []byte // each is an id, a key's length and the key
	spilled    []extent
	tableBytes int // that all its keys would take
}

type extent struct{ offset, size int64 }

func (s *store) add(side, partition int, key []byte, id uint64) {
	b := &s.buckets[side][partition]
	before := len(b.records)
	b.records = append(binary.AppendUvarint(binary.LittleEndian.AppendUint64(b.records, id), uint64(len(key))), key...)
	s.held, b.tableBytes = s.held+len(b.records)-before, b.tableBytes+len(key)+entryBytes
}

func (s *store) spill(dir string) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(dir, ".sqimport-merge-"); err != nil {
			return fmt.Errorf("spilling merge keys: %w", err)
		}
		// Without a name the file cannot outlive a killed process. Where an open file cannot be removed, close does it.
		_ = os.Remove(s.file.Name())
	}
	for side := range s.buckets {
		for partition := range s.buckets[side] {
			b := &s.buckets[side][partition]
			if len(b.records) == 0 {
				continue
			}
			if _, err := s.file.Write(b.records); err != nil {
				return fmt.Errorf("spilling merge keys: %w", err)
			}
			b.spilled, s.size = append(b.spilled, extent{s.size, int64(len(b.records))}), s.size+int64(len(b.records))
			// No bucket may keep much more than its share of the memory.
			if b.records = b.records[:0]; cap(b.records) > 2*s.held/partitions {
				b.records = nil
			}
		}
	}
	s.held = 0
	return nil
}

// each visits a bucket's keys. It may be called from several goroutines, each with its own scratch.
func (s *store) each(side, partition int, scratch *[]byte, visit func(key []byte, id uint64)) error {
	b := &s.buckets[side][partition]
	eachRecord(b.records, visit)
	for _, e := range b.spilled {
		*scratch = slices.Grow((*scratch)[:0], int(e.size))[:e.size]
		if _, err := s.file.ReadAt(*scratch, e.offset); err != nil {
			return fmt.Errorf("reading spilled merge keys: %w", err)
		}
		eachRecord(*scratch, visit)
	}
	return nil
}

func eachRecord(records []byte, visit func(key []byte, id uint64)) {
	for len(records) > 0 {
		length, n := binary.Uvarint(records[8:])
		end := 8 + n + int(length)
		visit(records[8+n:end], binary.LittleEndian.Uint64(records))
		records = records[end:]
	}
}

func (s *store) close() error {
	if s.file == nil {
		return nil
	}
	return errors.Join(s.file.Close(), os.RemoveAll(s.file.Name()))
}
