package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
)

// objects is the client of one bucket or container. Only we write our keys, so every request is safe to repeat.
type objects interface {
	// get returns length bytes from offset, or all the rest if length is -1, and what the object is now.
	get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, entry, error)
	head(ctx context.Context, key string) (entry, error)
	// page returns some entries, named by their whole keys, and the token of the next page if there is one.
	page(ctx context.Context, q query) (entries []entry, next string, err error)
	// put writes an object in one request, and begin starts one that is larger than a chunk. The store checks the bytes of both.
	put(ctx context.Context, key string, data []byte) error
	begin(ctx context.Context, key string) (chunked, error)
	copy(ctx context.Context, from, to string, size int64) error
	delete(ctx context.Context, key string) error
	// status returns the HTTP status in an error of this client, or 0.
	status(err error) int
}

// query asks for a page of the keys with a prefix. With a delimiter, each directory is one entry that ends in it.
type query struct {
	prefix, delimiter, token string
	most                     int32
}

// Each client retries throttling and passing errors, with these limits.
const (
	attempts     = 8
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 3 * time.Second
)

// backoff returns the wait after an attempt, counted from 1.
func backoff(attempt int) time.Duration {
	most := min(firstBackoff<<min(attempt, attempts), maxBackoff)
	return most/2 + rand.N(most/2)
}

const (
	contentType = "application/octet-stream"
	pageSize    = 1000
	// Other tools mark a directory with an empty object: NAME/, NAME itself, or NAME and folderSuffix.
	folderSuffix = "_$folder$"
)

// bucket is an object store. A directory there is a prefix of some key.
type bucket struct {
	objects  objects
	patience *patience
	// login says how to give the store credentials.
	login string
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
	text := e.cause.Error()
	if failed, ok := errors.AsType[*url.Error](e.cause); ok { // a query can hold a signature
		if _, secret, ok := strings.Cut(failed.URL, "?"); ok {
			text = strings.ReplaceAll(text, "?"+secret, "")
		}
	}
	return fmt.Sprintf("%.*s%s", most, strings.Join(strings.Fields(text), " "), e.hint)
}

var errNoBucket = errors.New("there is no such bucket or container; create it, or check the path")

// request runs a request of so many bytes. Missing is what it means if the store finds nothing.
func (b *bucket) request(size int64, missing error, do func(context.Context) error) error {
	return b.patience.request(size, func(ctx context.Context) error {
		err := do(ctx)
		if err == nil || errors.Is(err, context.Canceled) {
			return err
		}
		switch status, text := b.objects.status(err), strings.ToLower(err.Error()); {
		case status == http.StatusNotFound:
			return missing
		case status == http.StatusRequestedRangeNotSatisfiable:
			return errReplaced
		case status == http.StatusUnauthorized, status == http.StatusForbidden, strings.Contains(text, "credential"):
			return storeError{err, "; " + b.login}
		}
		return storeError{cause: err}
	})
}

// optional returns nil for an empty string.
func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// value returns what an optional field of a reply holds.
func value[T any](field *T) (v T) {
	if field != nil {
		v = *field
	}
	return v
}

// byteRange returns the Range header for get, which is empty for a whole object, as an empty one has no range.
func byteRange(offset, length int64) string {
	switch {
	case length >= 0:
		return fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)
	case offset > 0:
		return fmt.Sprintf("bytes=%d-", offset)
	}
	return ""
}

// wholeSize returns an object's size from the Content-Range and Content-Length of a reply to get.
func wholeSize(contentRange string, length int64) int64 {
	_, total, _ := strings.Cut(contentRange, "/")
	_, _ = fmt.Sscan(total, &length)
	return length
}

func (b *bucket) create(key string) (io.WriteCloser, error) { return &upload{bucket: b, key: key}, nil }

func (b *bucket) read(key string, offset, length int64) (body io.ReadCloser, e entry, err error) {
	err = b.request(0, fs.ErrNotExist, func(ctx context.Context) (err error) {
		body, e, err = b.objects.get(ctx, key, offset, length)
		return err
	})
	return patientReader{body, b.patience}, e, err
}

func (b *bucket) stat(key string) (e entry, err error) {
	dir := entry{name: path.Base(key), dir: true}
	if key == "" {
		return dir, nil
	}
	err = b.request(0, fs.ErrNotExist, func(ctx context.Context) (err error) {
		e, err = b.objects.head(ctx, key)
		return err
	})
	if e.name = dir.name; !errors.Is(err, fs.ErrNotExist) {
		return e, err
	}
	below, err := b.keys(query{prefix: key + "/", most: 1})
	if err == nil && len(below) == 0 {
		err = fs.ErrNotExist
	}
	return dir, err
}

// keys returns all that a query finds or, if it asks for one entry, the first. Any page may be empty.
func (b *bucket) keys(q query) (all []entry, err error) {
	for {
		err := b.request(0, errNoBucket, func(ctx context.Context) error {
			entries, next, err := b.objects.page(ctx, q)
			all, q.token = append(all, entries...), next
			return err
		})
		if err != nil || q.token == "" || q.most == 1 && len(all) > 0 {
			return all, err
		}
	}
}

func (b *bucket) list(key string, deep bool) ([]entry, error) {
	q := query{prefix: strings.TrimPrefix(key+"/", "/"), delimiter: "/", most: pageSize}
	if deep {
		q.delimiter = ""
	}
	found, err := b.keys(q)
	if err != nil {
		return nil, err
	}
	var entries []entry
	dirs := map[string]bool{}
	for _, e := range found {
		name, slash := strings.CutSuffix(strings.TrimPrefix(e.name, q.prefix), "/")
		// No path names a key with an empty or dotted step, and cleaning one could lead out of the directory.
		if !fs.ValidPath(name) || name == "." || strings.HasSuffix(name, folderSuffix) {
			continue
		}
		if e.name, e.dir = name, e.dir || slash; !e.dir || !dirs[name] {
			entries, dirs[name] = append(entries, e), dirs[name] || e.dir
		}
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return !e.dir && e.size == 0 && dirs[e.name] }), nil
}

func (b *bucket) move(from, to string, size int64, keep bool) error {
	err := b.request(size, fs.ErrNotExist, func(ctx context.Context) error { return b.objects.copy(ctx, from, to, size) })
	if err != nil || keep {
		return err
	}
	return b.remove(from)
}

func (b *bucket) remove(key string) error {
	return b.request(0, nil, func(ctx context.Context) error { return b.objects.delete(ctx, key) })
}

func (b *bucket) removeDir(key string) error {
	return storage.InParallel([]string{key, key + "/", key + folderSuffix}, b.remove)
}

func (b *bucket) removeAll(key string) error {
	entries, err := b.keys(query{prefix: key + "/", most: pageSize})
	if err != nil {
		return err
	}
	var keys []string
	for _, e := range entries {
		keys = append(keys, e.name)
	}
	return deepestFirst(append(keys, key, key+folderSuffix), b.remove)
}
