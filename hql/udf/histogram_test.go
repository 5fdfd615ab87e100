package udf

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestHistogramShortcutChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	quick, plain := &histogram{most: 20}, &histogram{most: 20}
	for range 5000 {
		b := bin{random.NormFloat64(), 1}
		plain.floor = 0
		plain.insert(b)
		quick.insert(b)
	}
	if !slices.Equal(quick.bins, plain.bins) || quick.searched*2 > plain.searched {
		t.Errorf("%v after %d gaps, want %v and far fewer than %d", quick.bins, quick.searched, plain.bins, plain.searched)
	}
}

func TestHistogramOfManyValues(t *testing.T) {
	const count = 200000
	for name, order := range map[string]func(int) int{"rising": func(i int) int { return i }, "scattered": func(i int) int { return i * 7919 % count }} {
		h := &histogram{most: 10000}
		for i := range count {
			h.insert(bin{float64(order(i)), 1})
		}
		h.trim()
		for _, p := range []float64{0.01, 0.5, 0.99} {
			if got := quantile(h.bins, p); len(h.bins) != h.most || math.Abs(got/count-p) > 0.001 {
				t.Errorf("%s: percentile %v of %d bins is %v", name, p, len(h.bins), got)
			}
		}
	}
}
