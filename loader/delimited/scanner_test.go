package delimited

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func scan(in io.Reader, f Format, bufferSize int) string {
	s := NewScanner(in, f, 1<<20)
	s.buffer = s.buffer[:bufferSize]
	var out string
	for {
		r, err := s.Next()
		if errors.Is(err, io.EOF) {
			return out
		} else if err != nil {
			return out + err.Error()
		}
		out += fmt.Sprint(r.Line)
		for _, f := range r.Fields {
			out += map[bool]string{false: "[" + string(f.Text) + "]", true: "<" + string(f.Text) + ">"}[f.Marked]
		}
		out += map[bool]string{false: " ", true: "! "}[r.Malformed]
	}
}

var (
	plain   = Format{Field: ",", Quote: '"'}
	escaped = Format{Field: "§", Quote: '"', Escape: '\\', Spaced: true}
)

func TestScanner(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{plain, "a,b\r\n\n,\rc", "1[a][b] 2[] 3[][] 4[c] "},
		{plain, "\"a\r\n\"\"b\" ,c\"d\n\"\"", "1<a\r\n\"b>[c\"d] 3<> "},
		{plain, "\"a\"b,c\nd,", "1<a>[c]! 2[d][] "},
		{plain, "a\n\"b\n\",\"c", "1[a] line 3: a quote is never closed"},
		{plain, strings.Repeat(",", MaxFields), "line 1: more than 8192 fields; check the line ends and --fields-terminated-by"},
		{escaped, `\N§\\N§a\§\t©§"\""`, "1[\\N]<\\N><a§\t©><\"> "},
		{Format{Field: ",", Line: ';'}, "\"a\n,b;c", "1[\"a\n][b] 2[c] "},
	} {
		if got := scan(strings.NewReader(c.text), c.format, 1<<16); got != c.want {
			t.Errorf("%q\n got %q\nwant %q", c.text, got, c.want)
		}
	}
}

func TestBufferBoundariesChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", ",", "§", "©", `"`, `"`, `\`, "N", "\r", "\n", " "}
	for range 3000 {
		var text string
		for range random.IntN(20) {
			text += pieces[random.IntN(len(pieces))]
		}
		for _, f := range []Format{plain, escaped} {
			size := 1 + random.IntN(8)
			if got, want := scan(iotest.OneByteReader(strings.NewReader(text)), f, size), scan(strings.NewReader(text), f, 100); got != want {
				t.Fatalf("%q with a buffer of %d\n got %q\nwant %q", text, size, got, want)
			}
		}
	}
}
