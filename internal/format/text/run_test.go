package text

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/schema"
)

func TestRunsReadAsRowsDo(t *testing.T) {
	columns := []schema.Column{{Name: "n", Type: schema.Of(schema.Int)}, {Name: "d", Type: schema.DecimalOf(6, 2)}, {Name: "s", Type: schema.Of(schema.String)}}
	read := func(text string, limit int64, pause int) (all []byte) {
		d, err := NewDecoder(&format.Lines{R: strings.NewReader(text), Limit: limit}, columns, schema.Dialect{Field: ",", Line: "\n", Escape: `\`, NullString: "null", NullOther: "null"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		d.pause = pause
		b := batch.New(columns)
		for err = d.Read(b); err == nil; err = d.Read(b) {
			for i := range b.Rows * len(columns) {
				if v := &b.Columns[i%len(columns)]; !v.Nulls[i/len(columns)] {
					all = format.Spell(append(all, '='), v, i/len(columns))
				}
				all = append(all, '|')
			}
		}
		if !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		return fmt.Append(all, d.Malformed())
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, odd := range []string{"1,2\n3,4,5,6\n", "\n\n\n", "1,2,a\r\n", "1,2,a\\,b\n", "x,null,é\n", "1,1.234,\xff\n", "1,,\n"} {
		var text strings.Builder
		for n := range 6000 {
			if fmt.Fprintf(&text, "%d,%d.%02d,word %d\n", n, n%900, n%100, random.IntN(n+1)); n == 4000 {
				text.WriteString(odd)
			}
		}
		for _, limit := range []int64{0, 30_000 + random.Int64N(100)} {
			if string(read(text.String(), limit, 0)) != string(read(text.String(), limit, math.MaxInt)) {
				t.Errorf("the rows differ with %q and the limit %d", odd, limit)
			}
		}
	}
}
