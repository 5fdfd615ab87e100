package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
)

// memoryObjects is a bucket in memory. Its listings come in short pages, with an empty one first.
type memoryObjects struct {
	mu      sync.Mutex
	objects map[string]memoryObject
}

type memoryObject struct {
	entry
	data []byte
}

func memory() *bucket {
	return &bucket{objects: &memoryObjects{objects: map[string]memoryObject{}}, patience: newPatience()}
}

func (m *memoryObjects) find(key string) (memoryObject, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if o, ok := m.objects[key]; ok {
		return o, nil
	}
	return memoryObject{}, fs.ErrNotExist
}

func (m *memoryObjects) get(_ context.Context, key string, offset, length int64) (io.ReadCloser, entry, error) {
	o, err := m.find(key)
	if length < 0 {
		length = o.size
	}
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(o.data), offset, length)), o.entry, err
}

func (m *memoryObjects) head(_ context.Context, key string) (entry, error) {
	o, err := m.find(key)
	return o.entry, err
}

func (m *memoryObjects) page(_ context.Context, q query) (entries []entry, next string, _ error) {
	if q.token == "" {
		return nil, ">", nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	last := q.token[1:]
	for _, key := range slices.Sorted(maps.Keys(m.objects)) {
		rest, within := strings.CutPrefix(key, q.prefix)
		e := m.objects[key].entry
		if dir, _, below := strings.Cut(rest, "/"); below && q.delimiter != "" {
			e = entry{name: q.prefix + dir + "/"}
		}
		if within && e.name > last && len(entries) == min(3, int(q.most)) {
			return entries, ">" + last, nil
		} else if within && e.name > last {
			entries, last = append(entries, e), e.name
		}
	}
	return entries, "", nil
}

func (m *memoryObjects) put(_ context.Context, key string, data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objects[key] = memoryObject{entry{name: key, size: int64(len(data)), modified: time.Now()}, slices.Clone(data)}
	return nil
}

type memoryUpload struct {
	to   *memoryObjects
	key  string
	data []byte
}

func (m *memoryObjects) begin(_ context.Context, key string) (chunked, error) {
	return &memoryUpload{to: m, key: key}, nil
}

func (u *memoryUpload) send(ctx context.Context, data []byte, last bool) error {
	if len(data) == 0 || !last && len(data) != minChunk {
		return errors.New("a chunk has a size that a store would refuse")
	}
	if u.data = append(u.data, data...); !last || ctx.Err() != nil {
		return ctx.Err()
	}
	return u.to.put(ctx, u.key, u.data)
}

func (*memoryUpload) abort(context.Context) error { return nil }

func (m *memoryObjects) copy(ctx context.Context, from, to string, _ int64) error {
	o, err := m.find(from)
	if err != nil {
		return err
	}
	return m.put(ctx, to, o.data)
}

func (m *memoryObjects) delete(_ context.Context, key string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.objects, key)
	return nil
}

func (*memoryObjects) status(err error) int {
	if errors.Is(err, fs.ErrNotExist) {
		return http.StatusNotFound
	}
	return 0
}

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestUploadsOfEverySize(t *testing.T) {
	f, data := healthy(memory()), randomBytes(2*minChunk+1)
	for _, size := range []int{0, 1, smallFile, smallFile + 1, minChunk, minChunk + 1, 2 * minChunk, 2*minChunk + 1} {
		w, err := f.Create(root + "/f")
		check(t, err)
		for piece := range slices.Chunk(data[:size], 100_000) {
			_, err := w.Write(piece)
			check(t, err)
		}
		check(t, w.Close())
		if got, err := storage.ReadFile(f, root+"/f"); !bytes.Equal(got, data[:size]) || err != nil {
			t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
		}
	}
}

func TestPublishingRemovesOtherToolsMarkersAndNothingOutside(t *testing.T) {
	store := memory()
	for _, key := range []string{"wh/a/", "wh/a/k=s3a/", "wh/a/k=emr_$folder$", "wh/a/k=emr/f", "wh/a/k=wasb", "wh/a/k=wasb/f", "wh/a/../other/f", "wh/other/f", "wh/gone/"} {
		check(t, store.objects.put(t.Context(), key, nil))
	}
	f := healthy(store)
	check(t, errors.Join(publish(t, f, root, "1"), publish(t, f, root, "2")))
	left, err := store.keys(query{most: pageSize})
	check(t, err)
	var got []string
	for _, e := range left {
		if !strings.HasPrefix(e.name, "wh/b/") {
			got = append(got, e.name)
		}
	}
	if want := "wh/a/ wh/a/../other/f wh/a/.sqimport.version wh/a/_version wh/a/k=2/one wh/a/k=2/two wh/other/f"; strings.Join(got, " ") != want {
		t.Errorf("left %s", got)
	}
}
