package udf

import (
	"cmp"
	"math"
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
	bins []bin
	most int
	ties rand.PCG
	// floor is at most the smallest gap between bins, and searched counts the gaps that have been looked at.
	floor    float64
	searched int
	report   func([]bin, *batch.Vector)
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

// searchBudget is how many gaps a histogram looks at one join at a time, as Hive does. By then Hive's
// own answer depends on how its input was split, and bins are joined in bulk.
const searchBudget = 1 << 24

func (b bin) join(right bin) bin {
	height := b.height + right.height
	return bin{b.centre*(b.height/height) + right.centre/height*right.height, height}
}

// gap returns the distance from bin i to the next.
func (h *histogram) gap(i int) float64 {
	if i < 0 || i+1 >= len(h.bins) {
		return math.Inf(1)
	}
	return h.bins[i+1].centre - h.bins[i].centre
}

func (h *histogram) insert(b bin) {
	i, end := 0, len(h.bins)
	for i < end {
		if middle := (i + end) / 2; cmp.Less(h.bins[middle].centre, b.centre) {
			i = middle + 1
		} else {
			end = middle
		}
	}
	if i < len(h.bins) && cmp.Compare(h.bins[i].centre, b.centre) == 0 {
		h.bins[i].height += b.height
		return
	}
	if len(h.bins) >= h.most && h.absorb(b, i) {
		return
	}
	switch h.bins = slices.Insert(h.bins, i, b); {
	case len(h.bins) <= h.most:
	case h.searched < searchBudget:
		h.joinClosest()
	case len(h.bins) > h.most+h.most/2:
		h.trim()
	}
}

// absorb joins b, which belongs before bin i, to a neighbour if those two are sure to be the closest.
func (h *histogram) absorb(b bin, i int) bool {
	left, right := math.Inf(1), math.Inf(1)
	if i > 0 {
		left = b.centre - h.bins[i-1].centre
	}
	if i < len(h.bins) {
		right = h.bins[i].centre - b.centre
	}
	switch {
	case left < right && left < h.floor:
		i--
		h.bins[i] = h.bins[i].join(b)
	case right < left && right < h.floor:
		h.bins[i] = b.join(h.bins[i])
	default:
		return false
	}
	if h.searched < searchBudget {
		h.floor = min(h.floor, h.gap(i-1), h.gap(i))
	}
	return true
}

func (h *histogram) joinClosest() {
	at, least, ties := 0, h.gap(0), uint64(1)
	h.floor = math.Inf(1)
	for i := 1; i < h.most; i++ {
		gap := h.bins[i+1].centre - h.bins[i].centre
		if gap < h.floor {
			h.floor = max(gap, least)
		}
		if gap < least {
			at, least, ties = i, gap, 1
		} else if gap == least {
			if ties++; h.ties.Uint64()%ties == 0 {
				at = i
			}
		}
	}
	h.bins, h.searched = slices.Replace(h.bins, at, at+2, h.bins[at].join(h.bins[at+1])), h.searched+h.most
}

// trim joins the bins across the smallest gaps, until no more are left than were asked for.
func (h *histogram) trim() {
	for len(h.bins) > h.most {
		gaps := make([]float64, len(h.bins)-1)
		for i := range gaps {
			gaps[i] = h.gap(i)
		}
		slices.Sort(gaps)
		excess, kept := len(h.bins)-h.most, h.bins[:0]
		h.floor = gaps[excess-1]
		for i := 0; i < len(h.bins); i++ {
			b := h.bins[i]
			if excess > 0 && i+1 < len(h.bins) && cmp.Compare(h.gap(i), h.floor) <= 0 {
				b, i, excess = b.join(h.bins[i+1]), i+1, excess-1
			}
			kept = append(kept, b)
		}
		h.bins = kept
	}
}

func (h *histogram) Result(out *batch.Vector) {
	if h.trim(); len(h.bins) == 0 {
		out.AppendNull()
	} else {
		h.report(h.bins, out)
	}
}
