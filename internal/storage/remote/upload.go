package remote

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io/fs"
	"sync"
)

// chunked is a large object on its way to a store. Nothing appears until it is finished.
type chunked interface {
	// send adds the next chunk, and finishes the object if that is the last.
	send(ctx context.Context, data []byte, last bool) error
	// abort drops the chunks, which the store would keep and charge for.
	abort(ctx context.Context) error
}

const (
	// minChunk is S3's least, and a multiple of GCS's 256 KiB. S3 takes 10,000 chunks, so they grow by
	// that much after every growEvery, up to 500 GB in all. Azure's 50,000 reach 12 TB.
	minChunk  = 5 << 20
	growEvery = 500
	// smallFile is the size up to which a file takes only the memory that it needs.
	smallFile = 256 << 10
)

var spareChunks = sync.Pool{New: func() any { return new([minChunk]byte) }}

func release(chunk []byte) {
	if cap(chunk) == minChunk {
		spareChunks.Put((*[minChunk]byte)(chunk[:minChunk]))
	}
}

// crcText spells a checksum as S3 and GCS take it.
func crcText(sum uint32) string {
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, sum))
}

// upload writes an object, filling a chunk while the one before is sent. The makers' own uploaders
// take some 50 MB for each object, which four readers cannot afford.
type upload struct {
	bucket *bucket
	key    string

	filling []byte
	chunks  int
	stream  chunked
	sent    chan error // nil unless a chunk is under way
	err     error
}

func (u *upload) Write(p []byte) (n int, err error) {
	if u.chunks == 0 && len(u.filling)+len(p) <= smallFile {
		u.filling = append(u.filling, p...)
		return len(p), u.err
	}
	for n < len(p) && u.err == nil {
		size := minChunk * (1 + u.chunks/growEvery)
		switch {
		case len(u.filling) == size: // only now is it known not to be the last
			u.send(false)
		case cap(u.filling) < size && size == minChunk:
			u.filling = append(spareChunks.Get().(*[minChunk]byte)[:0], u.filling...)
		case cap(u.filling) < size:
			u.filling = make([]byte, 0, size)
		default:
			copied := copy(u.filling[len(u.filling):size], p[n:])
			n, u.filling = n+copied, u.filling[:len(u.filling)+copied]
		}
	}
	return n, u.err
}

func (u *upload) await() {
	if u.sent != nil {
		u.err, u.sent = cmp.Or(u.err, <-u.sent), nil
	}
}

var errUploadGone = errors.New("the store has dropped the upload")

func (u *upload) send(last bool) {
	if u.await(); u.err == nil && u.stream == nil {
		u.err = u.bucket.request(0, errNoBucket, func(ctx context.Context) (err error) {
			u.stream, err = u.bucket.objects.begin(ctx, u.key)
			return err
		})
	}
	if u.err != nil {
		return
	}
	data, sent := u.filling, make(chan error, 1)
	u.filling, u.sent = nil, sent
	u.chunks++
	go func() {
		// Only data is this large, and an interrupted command has no more use for it.
		interrupt := u.bucket.patience.Load().interrupt
		err := u.bucket.request(0, errUploadGone, func(context.Context) error { return u.stream.send(interrupt, data, last) })
		if err == nil { // after a failure the transport may still be reading it
			release(data)
		}
		sent <- err
	}()
}

func (u *upload) Close() error {
	if u.stream == nil && u.err == nil {
		u.err = u.bucket.request(int64(len(u.filling)), errNoBucket, func(ctx context.Context) error { return u.bucket.objects.put(ctx, u.key, u.filling) })
		if u.err == nil {
			release(u.filling)
		}
	} else if u.stream != nil {
		u.send(true)
		if u.await(); u.err != nil {
			_ = u.bucket.request(0, nil, u.stream.abort)
		}
	}
	err := u.err
	*u = upload{err: cmp.Or(err, fs.ErrClosed)}
	return err
}
