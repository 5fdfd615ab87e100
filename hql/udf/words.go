package udf

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

func wordFunctions() []Function {
	return []Function{
		{Names: "sentences", Signatures: "string, string?, string? -> array<array<string>>", Help: "The words of each sentence, as Java's BreakIterator finds them.", Row: sentences},
		{Names: "ngrams", Kind: Aggregate, Signatures: "array<array<string>>, int, int, int? | array<string>, int, int, int?",
			Help: "The k most frequent runs of n words, with exact counts.", Bind: func(c *Call) plan.Expr {
				const longest = 1000
				n := c.constantInt(1, 0)
				if n < 1 || n > longest {
					c.fail("n must be from 1 to %d", longest)
				}
				return topGrams(c, make([]*string, n))
			}},
		{Names: "context_ngrams", Kind: Aggregate, Signatures: "array<array<string>>, array<string>, int, int? | array<string>, array<string>, int, int?",
			Help: "The k most frequent words in the NULL places of a context, with exact counts.", Bind: func(c *Call) plan.Expr {
				words := &c.constant(1).Children[0]
				context := make([]*string, words.Len())
				for i := range context {
					if !words.Nulls[i] {
						context[i] = new(string(words.BytesAt(i)))
					}
				}
				if !slices.Contains(context, nil) {
					c.fail("the context needs a NULL for each word to find")
				}
				return topGrams(c, context)
			}},
	}
}

func topGrams(c *Call, context []*string) plan.Expr {
	k := int(c.constantInt(2, 0))
	if k < 1 {
		c.fail("k must be positive")
	}
	gram := schema.StructOf(schema.Column{Name: "ngram", Type: schema.ArrayOf(stringType)}, schema.Column{Name: "estfrequency", Type: doubleType})
	return c.returns(schema.ArrayOf(gram)).accumulate(func() plan.Accumulator { return &grams{context: context, k: k, counts: map[string]*int64{}} })
}

// grams counts the words that fill the nil places of a context.
type grams struct {
	context []*string
	k       int
	counts  map[string]*int64 // by the words, each followed by gramSeparator
	key     []byte
}

// gramSeparator is in no valid UTF-8.
const gramSeparator = "\xff"

func (g *grams) Add(args []plan.Input, row int) error {
	v, from := args[0].Vector, row&args[0].Mask
	to := from + 1
	if v.Children[0].Class == batch.List {
		v, from, to = &v.Children[0], v.Offsets[from], v.Offsets[to]
	}
	for sentence := from; sentence < to; sentence++ {
		for start := v.Offsets[sentence]; start+len(g.context) <= v.Offsets[sentence+1]; start++ {
			g.count(&v.Children[0], start)
		}
	}
	return nil
}

func (g *grams) count(words *batch.Vector, start int) {
	g.key = g.key[:0]
	for i, want := range g.context {
		if word := words.BytesAt(start + i); want == nil {
			g.key = append(append(g.key, word...), gramSeparator...)
		} else if *want != string(word) {
			return
		}
	}
	if n := g.counts[string(g.key)]; n != nil {
		*n++
	} else {
		g.counts[string(g.key)] = new(int64(1))
	}
}

func (g *grams) Merge(other plan.Accumulator) {
	for key, n := range other.(*grams).counts {
		if g.counts[key] == nil {
			g.counts[key] = new(int64)
		}
		*g.counts[key] += *n
	}
}

func (g *grams) Result(out *batch.Vector) {
	if len(g.counts) == 0 {
		out.AppendNull()
		return
	}
	words := func(key string) []string { return strings.Split(key[:len(key)-1], gramSeparator) }
	keys := slices.SortedFunc(maps.Keys(g.counts), func(a, b string) int { return cmp.Compare(*g.counts[b], *g.counts[a]) })
	// Only the leaders, and those that tie with the last of them, need ordering by their words.
	k := min(g.k, len(keys))
	least := *g.counts[keys[k-1]]
	keys = slices.DeleteFunc(keys, func(key string) bool { return *g.counts[key] < least })
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(cmp.Compare(*g.counts[b], *g.counts[a]), slices.Compare(words(a), words(b)))
	})
	gram := &out.Children[0]
	for _, key := range keys[:k] {
		for _, word := range words(key) {
			appendString(&gram.Children[0].Children[0], word)
		}
		gram.Children[0].EndEntry()
		gram.Children[1].AppendFloat(float64(*g.counts[key]))
		gram.EndEntry()
	}
	out.EndEntry()
}
