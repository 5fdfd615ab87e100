package udf

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

func numericHistogram(c *Call) plan.Expr {
	point := schema.StructOf(schema.Column{Name: "x", Type: doubleType}, schema.Column{Name: "y", Type: doubleType})
	return c.returns(schema.ArrayOf(point)).histogram(c.constantInt(1, 0), func(bins []bin, out *batch.Vector) {
		points := &out.Children[0]
		for _, b := range bins {
			points.Children[0].AppendFloat(b.centre)
			points.Children[1].AppendFloat(b.height)
			points.EndEntry()
		}
		out.EndEntry()
	})
}

func approximatePercentile(c *Call) plan.Expr {
	wanted := c.fractions()
	if slices.Contains(wanted, 0) || slices.Contains(wanted, 1) {
		c.fail("a percentile must lie strictly between 0 and 1; use min or max")
	}
	return c.histogram(c.constantInt(2, 10000), func(bins []bin, out *batch.Vector) {
		if out.Class != batch.List {
			out.AppendFloat(quantile(bins, wanted[0]))
			return
		}
		for _, p := range wanted {
			out.Children[0].AppendFloat(quantile(bins, p))
		}
		out.EndEntry()
	})
}

func quantile(bins []bin, p float64) float64 {
	var total, below float64
	for _, b := range bins {
		total += b.height
	}
	i := 0
	for ; (below+bins[i].height)/total < p; i++ {
		below += bins[i].height
	}
	if i == 0 {
		return bins[0].centre
	}
	return bins[i-1].centre + (p*total-below)*(bins[i].centre-bins[i-1].centre)/bins[i].height
}

func (c *Call) histogram(most int64, report func([]bin, *batch.Vector)) plan.Expr {
	if most < 2 {
		c.fail("a histogram needs at least 2 bins")
	}
	return c.accumulate(func() plan.Accumulator { return &histogram{most: int(most), report: report} })
}

type bin struct{ centre, height float64 }

// histogram is Ben-Haim and Tom-Tov's, as in Hive: when there are too many bins, the closest two join.
type histogram struct {
	bins   []bin
	most   int
	ties   rand.PCG
	report func([]bin, *batch.Vector)
}

func (h *histogram) Add(args []plan.Input, row int) error {
	if v := args[0]; !v.Nulls[row&v.Mask] {
		h.insert(bin{v.Floats[row&v.Mask], 1})
	}
	return nil
}

func (h *histogram) Merge(other plan.Accumulator) {
	for _, b := range other.(*histogram).bins {
		h.insert(b)
	}
}

func (h *histogram) insert(b bin) {
	i, found := slices.BinarySearchFunc(h.bins, b, func(x, y bin) int { return cmp.Compare(x.centre, y.centre) })
	if found {
		h.bins[i].height += b.height
		return
	}
	if h.bins = slices.Insert(h.bins, i, b); len(h.bins) <= h.most {
		return
	}
	at, least, ties := 0, h.bins[1].centre-h.bins[0].centre, uint64(1)
	for i := 1; i < h.most; i++ {
		if gap := h.bins[i+1].centre - h.bins[i].centre; gap < least {
			at, least, ties = i, gap, 1
		} else if gap == least {
			if ties++; h.ties.Uint64()%ties == 0 {
				at = i
			}
		}
	}
	left, right := h.bins[at], h.bins[at+1]
	height := left.height + right.height
	h.bins = slices.Replace(h.bins, at, at+2, bin{left.centre*(left.height/height) + right.centre/height*right.height, height})
}

func (h *histogram) Result(out *batch.Vector) {
	if len(h.bins) == 0 {
		out.AppendNull()
	} else {
		h.report(h.bins, out)
	}
}
