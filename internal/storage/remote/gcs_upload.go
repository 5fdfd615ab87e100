package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
)

func crc32c(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

func (g *gcsObjects) uploadURL(key, kind string) string {
	return g.endpoint + "/upload/storage/v1/b/" + g.bucket + "/o?" + url.Values{"uploadType": {kind}, "name": {key}}.Encode()
}

// hashHeader makes GCS refuse an object that has another checksum.
const hashHeader = "X-Goog-Hash"

var errDamaged = errors.New("the store's checksum is not that of the bytes that were sent")

// confirm removes a damaged object that a server has taken in spite of hashHeader.
func (g *gcsObjects) confirm(ctx context.Context, made gcsObject, sum uint32) error {
	if made.CRC32C != "" && made.CRC32C != crcText(sum) {
		return errors.Join(errDamaged, g.delete(ctx, made.Name))
	}
	return nil
}

func (g *gcsObjects) put(ctx context.Context, key string, data []byte) error {
	var made gcsObject
	sum := crc32c(0, data)
	header := http.Header{"Content-Type": {contentType}, hashHeader: {"crc32c=" + crcText(sum)}}
	if err := g.call(ctx, http.MethodPost, g.uploadURL(key, "media"), header, data, into(&made)); err != nil {
		return err
	}
	return g.confirm(ctx, made, sum)
}

// resumable is an upload session. GCS passes over bytes that it already has, so a chunk can be sent again.
type resumable struct {
	*gcsObjects
	session string
	stored  int64
	sum     uint32
}

func (g *gcsObjects) begin(ctx context.Context, key string) (chunked, error) {
	r := &resumable{gcsObjects: g}
	description, err := json.Marshal(map[string]string{"name": key, "contentType": contentType})
	if err == nil {
		err = g.call(ctx, http.MethodPost, g.uploadURL(key, "resumable"), http.Header{"Content-Type": {"application/json"}}, description, func(reply *http.Response) error {
			r.session = reply.Header.Get("Location")
			return discard(reply)
		})
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// send goes on until GCS has the whole chunk, as a reply may say that it kept only a part.
func (r *resumable) send(ctx context.Context, data []byte, last bool) error {
	r.sum = crc32c(r.sum, data)
	start, end := r.stored, r.stored+int64(len(data))
	header, total := http.Header{"Content-Type": {contentType}}, "*"
	if last {
		total = fmt.Sprint(end)
		header.Set(hashHeader, "crc32c="+crcText(r.sum))
	}
	for range attempts {
		var made *gcsObject
		header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%s", r.stored, end-1, total))
		err := r.call(ctx, http.MethodPut, r.session, header, data[r.stored-start:], func(reply *http.Response) error {
			if reply.StatusCode != http.StatusPermanentRedirect {
				return into(&made)(reply)
			}
			lastByte := int64(-1)
			_, _ = fmt.Sscanf(reply.Header.Get("Range"), "bytes=0-%d", &lastByte)
			r.stored = lastByte + 1
			return discard(reply)
		})
		switch {
		case err != nil:
			return err
		case last && made != nil:
			return r.confirm(ctx, *made, r.sum)
		case !last && r.stored == end:
			return nil
		case made != nil || r.stored < start || r.stored >= end:
			return fmt.Errorf("the store has %d bytes of the upload after %d were sent", r.stored, end)
		}
	}
	return errors.New("the store keeps taking only a part of the upload")
}

func (r *resumable) abort(ctx context.Context) error {
	return r.call(ctx, http.MethodDelete, r.session, nil, nil, discard)
}
