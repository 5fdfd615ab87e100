package loader

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// input is a file that can be read several times.
type input struct {
	name  string
	size  int64
	spool *os.File // holds what came through a pipe
}

// Expand replaces each pattern that is not itself a file's name with the files that it matches.
func Expand(patterns []string) ([]string, error) {
	var paths []string
	for _, pattern := range patterns {
		matches := []string{pattern}
		if _, err := os.Stat(pattern); err != nil && pattern != "-" {
			if matches, _ = filepath.Glob(pattern); len(matches) == 0 {
				return nil, fmt.Errorf("%s: %w", pattern, errors.Unwrap(err))
			}
		}
		paths = append(paths, matches...)
	}
	return paths, nil
}

func newInput(ctx context.Context, path string, stdin io.Reader) (*input, error) {
	if path == "-" {
		return spool(ctx, "standard input", stdin)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory; name the files in it, or use export for a warehouse table", path)
	case info.Mode().IsRegular():
		return &input{name: path, size: info.Size()}, nil
	}
	pipe, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer pipe.Close() //nolint:errcheck // only read
	return spool(ctx, path, pipe)
}

// spool copies a pipe to a file with no name. This also keeps a slow producer from holding the transaction open.
func spool(ctx context.Context, name string, pipe io.Reader) (*input, error) {
	file, err := os.CreateTemp("", "sqimport")
	if err != nil {
		return nil, err
	}
	in := &input{name: name, spool: file}
	copied := make(chan error, 1)
	go func() { // a read from a pipe cannot be interrupted
		err := os.Remove(file.Name())
		if err == nil {
			in.size, err = io.Copy(file, pipe)
		}
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), file.Close())
	}
	return in, nil
}

func (in *input) close() {
	if in.spool != nil {
		_ = in.spool.Close() // its contents are no longer wanted
	}
}

// text is an input's contents as UTF-8.
type text struct {
	io.Reader
	close func()
	// decoded is true if the bytes were in another encoding, so that U+FFFD marks those that made no sense.
	decoded bool
}

// meter counts the bytes read, and ends a long read that is cancelled.
type meter struct {
	ctx   context.Context
	from  io.Reader
	count *atomic.Int64
}

func (m meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.from.Read(p)
	m.count.Add(int64(n))
	return n, err
}

// open reads the input from its start, adding the bytes to count. A byte-order mark overrides enc, which may be nil for UTF-8.
func (in *input) open(ctx context.Context, enc encoding.Encoding, count *atomic.Int64) (*text, error) {
	t, file := &text{close: func() {}, decoded: enc != nil}, in.spool
	if file == nil {
		var err error
		if file, err = os.Open(in.name); err != nil {
			return nil, err
		}
		t.close = func() { _ = file.Close() } // only read
	}
	r := bufio.NewReader(meter{ctx, io.NewSectionReader(file, 0, in.size), count})
	// A failed Peek is left for the first Read to meet again.
	if magic, _ := r.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			t.close()
			return nil, err
		}
		r = bufio.NewReader(unzipped)
	}
	var decoder transform.Transformer = transform.Nop
	if enc != nil {
		decoder = enc.NewDecoder()
	}
	start, _ := r.Peek(4)
	t.decoded = t.decoded || bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
	if !t.decoded && len(start) == 4 && (start[0]|start[2] == 0 || start[1]|start[3] == 0) {
		t.close()
		return nil, errors.New("line 1 looks like UTF-16 with no byte-order mark; give --encoding utf-16le or utf-16be")
	}
	t.Reader = transform.NewReader(r, unicode.BOMOverride(decoder))
	return t, nil
}
