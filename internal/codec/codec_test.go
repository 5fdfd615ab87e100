package codec

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/schema"
)

func TestParse(t *testing.T) {
	for name, want := range map[string]string{
		"GZIP": "gzip", "none": "none", "zstd": "zstd",
		"org.apache.hadoop.io.compress.DefaultCodec":   "deflate",
		"org.apache.hadoop.io.compress.BZip2Codec":     "bzip2",
		"org.apache.hadoop.io.compress.SnappyCodec":    "snappy",
		"org.apache.hadoop.io.compress.ZStandardCodec": "zstd",
		"com.hadoop.compression.lzo.LzopCodec":         `the LZO codec "com.hadoop.compression.lzo.LzopCodec" is not supported; snappy is the nearest in speed and size`,
		"xz":                                           `unknown compression codec "xz"; choose gzip, deflate, bzip2, snappy, lz4, zstd or none`,
	} {
		c, err := Parse(name)
		if got := string(c); err == nil && got != want || err != nil && err.Error() != want {
			t.Errorf("%s: got %q, %v; want %s", name, c, err, want)
		}
	}
}

func compressed(t *testing.T, c schema.Codec, content string) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, c)
	if _, err := io.WriteString(w, content); err != nil || w.Close() != nil {
		t.Fatal(c, err)
	}
	return file.Bytes()
}

func readAll[R io.Reader](r R, err error) string {
	var content []byte
	if err == nil {
		content, err = io.ReadAll(r)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return string(content)
}

func TestStreamsAndBlocks(t *testing.T) {
	var b strings.Builder
	for i := range 30_000 {
		fmt.Fprintln(&b, i, i*i)
	}
	long := b.String()
	for c := range extensions {
		for _, content := range []string{"", "x", long} {
			file := compressed(t, c, content)
			if got := readAll(NewReader(bytes.NewReader(file), c)); got != content {
				t.Errorf("%s: %d bytes came back as %.50q", c, len(content), got)
			}
			if got := readAll(NewReader(bytes.NewReader(bytes.Repeat(file, 2)), c)); got != content+content {
				t.Errorf("%s: two files of %d bytes, joined, came back as %d", c, len(content), len(got))
			}
			if content == "" {
				continue
			}
			if got := readAll(NewReader(bytes.NewReader(file[:len(file)-2]), c)); !strings.HasPrefix(got, "error: ") {
				t.Errorf("%s: a file that was cut short gave %.50q", c, got)
			}
			block, _ := Compress([]byte("kept"), []byte(content), c)
			if got, err := Decompress(nil, block[4:], c, len(content)); string(got) != content || string(block[:4]) != "kept" {
				t.Errorf("%s: a block came back as %.50q (%v)", c, got, err)
			}
			if _, err := Decompress(nil, block[4:], c, len(content)-1); err == nil {
				t.Errorf("%s: a block went past its limit", c)
			}
		}
	}
	if readAll(gzip.NewReader(bytes.NewReader(compressed(t, schema.Gzip, long)))) != long ||
		readAll(zlib.NewReader(bytes.NewReader(compressed(t, schema.Deflate, long)))) != long {
		t.Error("the standard library reads something else")
	}
}

func TestHadoopFraming(t *testing.T) {
	if got, want := string(compressed(t, schema.Snappy, "abc")), "\x00\x00\x00\x03"+"\x00\x00\x00\x05\x03\x08abc"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	// Hadoop cuts a large write into several blocks, and may end with an empty frame.
	file := "\x00\x00\x00\x05" + "\x00\x00\x00\x05\x03\x08abc" + "\x00\x00\x00\x04\x02\x04de" + "\x00\x00\x00\x00"
	if got := readAll(NewReader(strings.NewReader(file), schema.Snappy)); got != "abcde" {
		t.Errorf("got %q", got)
	}
}

func TestParquetsOlderLZ4(t *testing.T) {
	for _, block := range []string{"\x00\x00\x00\x03\x00\x00\x00\x04\x30abc", "\x30abc"} {
		if got, err := Decompress(nil, []byte(block), FramedLZ4, 3); string(got) != "abc" {
			t.Errorf("%q gave %q, %v", block, got, err)
		}
	}
}
