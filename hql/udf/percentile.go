package udf

import (
	"maps"
	"math"
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
)

// fractions returns the percentiles that a call asks for.
func (c *Call) fractions() []float64 {
	wanted := &c.constant(1).Vector
	if wanted.Class == batch.List {
		wanted = &wanted.Children[0]
	}
	if slices.Contains(wanted.Nulls, true) || slices.ContainsFunc(wanted.Floats, func(p float64) bool { return !(0 <= p && p <= 1) }) {
		c.fail("a percentile must be from 0 to 1")
	}
	return wanted.Floats
}

func percentile(c *Call) plan.Expr {
	wanted := c.fractions()
	return c.accumulate(func() plan.Accumulator { return &tally{wanted: wanted, counts: map[int64]int64{}} })
}

// tally counts each distinct value, as Hive does.
type tally struct {
	wanted []float64
	counts map[int64]int64
}

func (t *tally) Add(args []plan.Input, row int) error {
	if v := args[0]; !v.Nulls[row&v.Mask] {
		t.counts[v.Ints[row&v.Mask]]++
	}
	return nil
}

func (t *tally) Merge(other plan.Accumulator) {
	for n, count := range other.(*tally).counts {
		t.counts[n] += count
	}
}

func (t *tally) Result(out *batch.Vector) {
	if len(t.counts) == 0 {
		out.AppendNull()
		return
	}
	values := slices.Sorted(maps.Keys(t.counts))
	upTo, total := make([]int64, len(values)), int64(0)
	for i, n := range values {
		total += t.counts[n]
		upTo[i] = total
	}
	at := func(position float64) float64 {
		i, _ := slices.BinarySearch(upTo, int64(position)+1)
		return float64(values[i])
	}
	results := out
	if out.Class == batch.List {
		results = &out.Children[0]
		defer out.EndEntry()
	}
	for _, p := range t.wanted {
		position := p * float64(total-1)
		if low, high := math.Floor(position), math.Ceil(position); at(low) == at(high) {
			results.AppendFloat(at(low))
		} else {
			results.AppendFloat((high-position)*at(low) + (position-low)*at(high))
		}
	}
}
