package udf

import (
	"bytes"
	"os"
	"strings"
	"unicode/utf16"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

func character(r *Row) {
	var code int64
	if r.args[0].Class == batch.Ints {
		code = r.int(0)
	} else if code = truncate(r.float(0), schema.Int); r.float(0) < 0 {
		code = -1
	}
	if code < 0 {
		r.setStr("")
	} else {
		r.setStr(string(rune(code % 256)))
	}
}

func field(r *Row) {
	wanted, at := r.entry(0)
	for i := 1; r.has(i) && !r.null(0); i++ {
		v, j := r.entry(i)
		if r.null(i) || v.Type.Kind != wanted.Type.Kind {
			continue
		}
		if v.Type.Scale == wanted.Type.Scale && Compare(wanted, at, v, j) == 0 ||
			v.Type.Scale != wanted.Type.Scale && bytes.Equal(trimZeros(spellArg(r, 0), wanted.Type), trimZeros(spellArg(r, i), v.Type)) {
			r.setInt(int64(i))
			return
		}
	}
	r.setInt(0)
}

// levenshtein counts in UTF-16 units, as Java does.
func levenshtein(r *Row) {
	a, b := utf16.Encode([]rune(r.str(0))), utf16.Encode([]rune(r.str(1)))
	costs := make([]int64, len(b)+1)
	for j := range costs {
		costs[j] = int64(j)
	}
	for _, x := range a {
		diagonal := costs[0]
		costs[0]++
		for j, y := range b {
			diagonal, costs[j+1] = costs[j+1], min(costs[j]+1, costs[j+1]+1, diagonal+boolInt(x != y))
		}
	}
	r.setInt(costs[len(b)])
}

func inFile(c *Call) plan.Expr {
	c.constant(1)
	return withCompiled(readLines, func(r *Row, lines map[string]bool) { r.setBool(lines[r.str(0)]) })(c)
}

func readLines(path string) (map[string]bool, error) {
	data, err := os.ReadFile(path)
	lines := map[string]bool{}
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))) {
		lines[strings.TrimSuffix(line, "\n")] = true
	}
	return lines, err
}
