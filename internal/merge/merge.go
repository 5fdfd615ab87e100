// Package merge upserts by key, in bounded memory.
//
// Plan reads only the key columns of the old and the new parts, and finds the rows that
// newer ones replace. A part that loses no row is then kept as it is, and Filter copies the others:
//
//	old, fresh, err := merge.Plan(ctx, options, oldParts, freshParts)
//	...
//	if old[i].Count() > 0 {
//		err = old[i].Filter(decoder, columns, file.Write)
//	}
//
// It is a partitioned hash join on whole keys, which compare as bytes; NULLs are equal.
// Besides Options.Memory it takes one bit for each row.
package merge

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"io"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

// Options describes a merge.
type Options struct {
	Columns []schema.Column
	Key     []int // positions in Columns
	// SpillDir is a local directory for the keys that memory cannot hold. It defaults to the system's temporary one.
	SpillDir string
	// Memory is roughly how many bytes the keys may take. It defaults to 64 MiB.
	Memory int
	// Workers is how many parts are read at once. It defaults to the number of processors.
	Workers int
}

// Part opens a stream of rows, which must be the same each time. Only the wanted columns need be filled.
type Part func(wanted []bool) (format.Decoder, error)

// A row's id is its part's number, the old parts first, above its own number. So of two rows the later has the greater id.
const rowBits = 40

// Plan returns, for each part, the rows that an upsert drops: an old row whose key is
// among the fresh, and a fresh row whose key comes again in the same part or a later one.
func Plan(ctx context.Context, o Options, old, fresh []Part) (oldDrops, freshDrops []Drops, err error) {
	if len(o.Key) == 0 {
		return nil, nil, errors.New("a merge needs a key")
	}
	o.Memory, o.Workers = cmp.Or(o.Memory, 64<<20), cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	j := &join{Options: o, seed: maphash.MakeSeed(), filter: newFilter(o.Memory / 8), drops: make([]Drops, len(old)+len(fresh))}
	j.stores = make([]store, o.Workers)
	defer func() {
		for i := range j.stores {
			err = errors.Join(err, j.stores[i].close())
		}
	}()
	err = j.each(ctx, len(fresh), func(ctx context.Context, worker, i int) error {
		return j.scan(ctx, &j.stores[worker], fresh[i], len(old)+i, freshSide)
	})
	if err != nil {
		return nil, nil, err
	}
	j.filter.shrink(j.freshRows.Load())
	err = j.each(ctx, len(old), func(ctx context.Context, worker, i int) error {
		return j.scan(ctx, &j.stores[worker], old[i], i, oldSide)
	})
	if err != nil {
		return nil, nil, err
	}
	tables := make([]table, o.Workers)
	err = j.each(ctx, partitions, func(_ context.Context, worker, partition int) error { return j.match(&tables[worker], partition) })
	return j.drops[:len(old)], j.drops[len(old):], err
}

type join struct {
	Options
	seed      maphash.Seed
	filter    filter  // of the fresh keys, so that most old ones need not be kept
	stores    []store // one for each worker
	drops     []Drops
	freshRows atomic.Int64
}

// each shares n tasks among the workers.
func (j *join) each(ctx context.Context, n int, do func(ctx context.Context, worker, task int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for worker := range min(j.Workers, n) {
		group.Go(func() error {
			for task := int(taken.Add(1)); task <= n; task = int(taken.Add(1)) {
				if err := cmp.Or(do(ctx, worker, task-1), ctx.Err()); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// scan puts a part's keys into s.
func (j *join) scan(ctx context.Context, s *store, part Part, number, side int) (err error) {
	wanted := make([]bool, len(j.Columns))
	for _, c := range j.Key {
		wanted[c] = true
	}
	d, err := part(wanted)
	if err != nil {
		return err
	}
	var key []byte
	var rows int64
	err = eachBatch(d, j.Columns, func(b *batch.Batch) error {
		for row := range b.Rows {
			key = key[:0]
			for _, c := range j.Key {
				key = b.Columns[c].AppendKey(key, row)
			}
			hash := maphash.Bytes(j.seed, key)
			if side == freshSide {
				j.filter.add(hash)
			} else if !j.filter.mayHold(hash) {
				continue
			}
			s.add(side, partitionOf(hash), key, uint64(number)<<rowBits+uint64(rows)+uint64(row))
		}
		if rows += int64(b.Rows); s.held > j.Memory/4/j.Workers {
			return cmp.Or(s.spill(j.SpillDir), ctx.Err())
		}
		return ctx.Err()
	})
	if j.drops[number] = (Drops{rows, make([]uint64, (rows+63)/64)}); side == freshSide {
		j.freshRows.Add(rows)
	}
	return errors.Join(err, d.Close())
}

func eachBatch(d format.Decoder, columns []schema.Column, do func(*batch.Batch) error) error {
	for b := batch.New(columns); ; {
		if err := d.Read(b); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := do(b); err != nil {
			return err
		}
	}
}

// match marks the drops within one partition. If that is too large for memory, it takes a share of the keys at a time.
func (j *join) match(t *table, partition int) error {
	size := 0
	for i := range j.stores {
		size += j.stores[i].buckets[freshSide][partition].tableBytes
	}
	shares := uint64(size/max(j.Memory/4/j.Workers, 64<<10) + 1)
	for share := range shares {
		t.reset()
		for _, side := range []int{freshSide, oldSide} {
			visit := func(key []byte, id uint64) {
				hash := maphash.Bytes(j.seed, key)
				if shares > 1 && hash>>32%shares != share {
					return
				}
				switch e := t.find(key, uint32(hash)); {
				case e != nil && side == freshSide:
					j.drop(min(id, e.id))
					e.id = max(id, e.id)
				case e != nil:
					j.drop(id)
				case side == freshSide:
					t.add(key, uint32(hash), id)
				}
			}
			for i := range j.stores {
				if err := j.stores[i].each(side, partition, &t.scratch, visit); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (j *join) drop(id uint64) {
	row := id & (1<<rowBits - 1)
	atomic.OrUint64(&j.drops[id>>rowBits].bits[row/64], 1<<(row%64))
}
