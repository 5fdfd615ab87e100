package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// Each client retries throttling and passing errors itself, with these limits.
const (
	attempts     = 8
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 3 * time.Second
)

const (
	// chunkSize is how much of an upload is held at once. Azure takes 50,000 chunks, so a part may reach 200 GB.
	chunkSize = 4 << 20
	// smallFile is the size up to which a file goes in one request, without a chunk's memory.
	smallFile = 256 << 10
	// maxCopy is the most that S3 copies in one request.
	maxCopy = 5 << 30
)

// bucket is an object store. A directory there is a prefix of some key.
type bucket struct {
	*blob.Bucket
	// put writes a small file, and begin starts a large one.
	begin   func(key string) (io.WriteCloser, error)
	put     func(key string, data []byte) error
	copying *blob.CopyOptions
	// denied says how to give the store credentials.
	denied string
}

// A request runs to its end: cleaning up and completing a commit both outlive a cancelled command.
var background = context.Background()

const contentType = "application/octet-stream"

func newBucket(b *blob.Bucket, denied string) *bucket {
	return &bucket{Bucket: b, denied: denied, put: func(key string, data []byte) error {
		return b.WriteAll(background, key, data, &blob.WriterOptions{ContentType: contentType, BufferSize: smallFile})
	}, begin: func(key string) (io.WriteCloser, error) {
		return b.NewWriter(background, key, &blob.WriterOptions{ContentType: contentType, BufferSize: chunkSize, MaxConcurrency: 1})
	}}
}

// storeError is a client's error, on one line.
type storeError struct {
	cause error
	hint  string
}

func (e storeError) Unwrap() error { return e.cause }

func (e storeError) Is(target error) bool { return target == fs.ErrPermission && e.hint != "" }

func (e storeError) Error() string {
	const most = 400
	text := strings.Join(strings.Fields(e.cause.Error()), " ")
	if _, rest, ok := strings.Cut(text, "(code="); ok { // gocloud's prefix repeats the key
		_, text, _ = strings.Cut(rest, "): ")
	}
	return fmt.Sprintf("%.*s%s", most, text, e.hint)
}

// explain maps a client's error. Where no key is looked up, only the bucket can be what is missing.
func (b *bucket) explain(err error, lookup bool) error {
	switch code := gcerrors.Code(err); {
	case err == nil:
		return nil
	case code == gcerrors.NotFound && lookup:
		return fs.ErrNotExist
	case code == gcerrors.NotFound:
		return errNoBucket
	case code == gcerrors.PermissionDenied || deniedWords.MatchString(err.Error()):
		return storeError{err, "; " + b.denied}
	}
	return storeError{cause: err}
}

var errNoBucket = errors.New("there is no such bucket or container; create it, or check the path")

var deniedWords = regexp.MustCompile(`(?i)credential|forbidden|denied|authenticat|authoriz|signature|accesskey`)

func (b *bucket) create(key string) (io.WriteCloser, error) { return &upload{bucket: b, key: key}, nil }

// upload holds back the start of a file, and streams it once that proves large.
type upload struct {
	bucket  *bucket
	key     string
	start   []byte
	failure error // to begin the stream, after which the start alone must not appear
	stream  io.WriteCloser
}

func (u *upload) Write(p []byte) (n int, err error) {
	held := 0
	if u.stream == nil {
		if len(u.start)+len(p) <= smallFile {
			u.start = append(u.start, p...)
			return len(p), nil
		}
		stream, err := u.bucket.begin(u.key)
		if err != nil {
			u.failure = u.bucket.explain(err, false)
			return 0, u.failure
		}
		u.stream, p, held = stream, append(u.start, p...), len(u.start)
	}
	n, err = u.stream.Write(p)
	return max(0, n-held), u.bucket.explain(err, false)
}

func (u *upload) Close() error {
	if u.failure != nil {
		return u.failure
	} else if u.stream == nil {
		return u.bucket.explain(u.bucket.put(u.key, u.start), false)
	}
	return u.bucket.explain(u.stream.Close(), false)
}

func (b *bucket) read(key string, offset, length int64) (io.ReadCloser, entry, error) {
	r, err := b.NewRangeReader(background, key, offset, length, nil)
	if err != nil {
		return nil, entry{}, b.explain(err, true)
	}
	return r, entry{size: r.Size(), modified: r.ModTime()}, nil
}

func (b *bucket) stat(key string) (entry, error) {
	e := entry{name: path.Base(key), dir: true}
	if key == "" {
		return e, nil
	}
	a, err := b.Attributes(background, key)
	if err = b.explain(err, true); err == nil {
		e.size, e.modified, e.dir = a.Size, a.ModTime, a.Metadata["hdi_isfolder"] == "true" // as Azure marks a directory
		return e, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return e, err
	}
	below, _, err := b.ListPage(background, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: key + "/"})
	if err == nil && len(below) == 0 {
		return e, fs.ErrNotExist
	}
	return e, b.explain(err, false)
}

func (b *bucket) list(key string, deep bool) ([]entry, error) {
	options := &blob.ListOptions{Prefix: strings.TrimPrefix(key+"/", "/"), Delimiter: "/"}
	if deep {
		options.Delimiter = ""
	}
	var entries []entry
	dirs := map[string]bool{}
	for objects := b.List(options); ; {
		o, err := objects.Next(background)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, b.explain(err, false)
		}
		// Other tools mark a directory with an empty object: NAME/, NAME_$folder$, or NAME itself.
		name, dir := strings.CutSuffix(strings.TrimPrefix(o.Key, options.Prefix), "/")
		if dirs[name] = dirs[name] || dir; name != "" && !strings.HasSuffix(name, "_$folder$") {
			entries = append(entries, entry{name: name, size: o.Size, modified: o.ModTime, dir: dir})
		}
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return !e.dir && e.size == 0 && dirs[e.name] }), nil
}

func (b *bucket) move(from, to string, size int64, keep bool) (err error) {
	if size <= maxCopy {
		err = b.explain(b.Copy(background, to, from, b.copying), true)
	} else {
		err = b.stream(from, to, size)
	}
	if err != nil || keep {
		return err
	}
	return b.remove(from)
}

// stream copies through this process. If it fails, nothing appears.
func (b *bucket) stream(from, to string, size int64) error {
	r, _, err := b.read(from, 0, -1)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	return b.explain(b.Upload(background, to, r, &blob.WriterOptions{ContentType: contentType, BufferSize: max(minChunk, int(size/9000)), MaxConcurrency: 1}), false)
}

func (b *bucket) remove(key string) error {
	if err := b.explain(b.Delete(background, key), true); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (b *bucket) removeAll(key string) error {
	entries, err := b.list(key, true)
	if err != nil {
		return err
	}
	keys := []string{key}
	for _, e := range entries {
		if keys = append(keys, key+"/"+e.name); e.dir {
			keys[len(keys)-1] += "/"
		}
	}
	return deepestFirst(keys, b.remove)
}
