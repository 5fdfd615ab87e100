package remote

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"
)

// writer writes a file to a store.
type writer struct {
	fs   *FS
	path string
	to   io.WriteCloser
	size int64
}

func (w *writer) Write(p []byte) (int, error) {
	if len(p) == 0 { // HDFS would begin a block that it can never complete
		return 0, nil
	}
	n, err := w.to.Write(p)
	if w.size += int64(n); err != nil {
		return n, &fs.PathError{Op: "write", Path: w.path, Err: err}
	}
	return n, nil
}

func (w *writer) Close() error {
	if err := w.to.Close(); err != nil {
		return &fs.PathError{Op: "write", Path: w.path, Err: err}
	}
	w.fs.set(w.path, &node{entry: entry{size: w.size}, source: w.path})
	return nil
}

// errReplaced is what a reader meets when its table is replaced under it. A store cannot keep the
// old files for it, but no name is used twice, so it never reads a mixture.
var errReplaced = errors.New("it was replaced or removed while it was being read; run the command again")

const (
	// A read that goes on from an earlier one fetches twice as much as that did, up to maxWindow.
	maxWindow = 4 << 20
	// maxBuffered bounds the windows of one file.
	maxBuffered  = 32 << 20
	readAttempts = 6
)

// file reads one version of a file. Read streams it, and ReadAt fetches little more than is asked for.
type file struct {
	fs *FS
	node

	stream   io.ReadCloser
	position int64

	mu      sync.Mutex
	windows []window // the least recently fetched first
}

type window struct {
	offset int64
	data   []byte
}

func (w window) end() int64 { return w.offset + int64(len(w.data)) }

func newFile(f *FS, n node) *file {
	r := &file{fs: f, node: n}
	if n.data != nil {
		r.windows = []window{{data: n.data}}
	}
	return r
}

func (r *file) Stat() (fs.FileInfo, error) { return r.entry, nil }

func (r *file) Close() error {
	if stream := r.stream; stream != nil {
		r.stream = nil
		return stream.Close()
	}
	return nil
}

// open starts reading a range, if the file is still the one that was opened.
func (r *file) open(offset, length int64) (body io.ReadCloser, err error) {
	err = r.fs.on("read", r.source, func(b backend, key string) (err error) {
		var now entry
		body, now, err = b.read(key, offset, length)
		// A listing and a read round the time differently.
		if err == nil && (now.size != r.size || !r.modified.IsZero() && !now.modified.IsZero() && now.modified.Sub(r.modified).Abs() > time.Second) {
			_ = body.Close()
			return errReplaced
		} else if errors.Is(err, fs.ErrNotExist) {
			return errReplaced
		}
		return err
	})
	return body, err
}

// Read goes on from where it was if the connection breaks, which the clients leave to their callers.
func (r *file) Read(p []byte) (n int, err error) {
	if r.position >= r.size {
		return 0, io.EOF
	}
	if r.data != nil {
		n = copy(p, r.data[r.position:])
	}
	for attempt := 1; n == 0 && len(p) > 0; attempt++ {
		if r.stream == nil {
			stream, err := r.open(r.position, -1)
			if err != nil {
				return 0, err
			}
			r.stream = stream
		}
		if n, err = io.ReadAtLeast(r.stream, p, 1); err != nil {
			if _ = r.Close(); attempt == readAttempts {
				return 0, r.broken(err)
			}
		}
	}
	r.position += int64(n)
	return n, nil
}

// broken names the file in an error, and keeps a connection's end from passing for the file's.
func (r *file) broken(err error) error {
	return &fs.PathError{Op: "read", Path: r.source, Err: errors.New("the connection keeps breaking: " + err.Error())}
}

func (r *file) ReadAt(p []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at >= r.size {
			return n, io.EOF
		}
		i := slices.IndexFunc(r.windows, func(w window) bool { return w.offset <= at && at < w.end() })
		if i < 0 {
			if err := r.fetch(at, int64(len(p)-n)); err != nil {
				return n, err
			}
			i = len(r.windows) - 1
		}
		n += copy(p[n:], r.windows[i].data[at-r.windows[i].offset:])
	}
	return n, nil
}

// fetch adds a window of at least length bytes, or all that are left.
func (r *file) fetch(offset, length int64) error {
	if i := slices.IndexFunc(r.windows, func(w window) bool { return w.end() == offset }); i >= 0 {
		length = max(length, min(2*int64(len(r.windows[i].data)), maxWindow))
		r.windows = slices.Delete(r.windows, i, i+1)
	}
	w := window{offset, make([]byte, min(length, r.size-offset))}
	for attempt := 1; ; attempt++ {
		body, err := r.open(offset, int64(len(w.data)))
		if err != nil {
			return err
		}
		_, err = io.ReadFull(body, w.data)
		if _ = body.Close(); err == nil {
			break
		} else if attempt == readAttempts {
			return r.broken(err)
		}
	}
	held := len(w.data)
	for i, old := range slices.Backward(r.windows) {
		if held += len(old.data); held > maxBuffered {
			r.windows = slices.Delete(r.windows, 0, i+1)
			break
		}
	}
	r.windows = append(r.windows, w)
	return nil
}
