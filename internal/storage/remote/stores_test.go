//go:build stores

package remote

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/testdb/teststore"
)

func TestStoresKeepNoDamagedUpload(t *testing.T) {
	for _, kind := range []string{"s3", "azure", "gcs"} {
		t.Run(kind, func(t *testing.T) {
			store := teststore.New(t, kind)
			proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: store.Addr})
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if len(body) == 1000 {
					body[500]++
				}
				r.Body = io.NopCloser(bytes.NewReader(body))
				proxy.ServeHTTP(w, r)
			}))
			defer server.Close()
			store.Use(t, server.Listener.Addr().String())
			f := New(&Settings{})
			for _, size := range []int{1000, minChunk + 1000} {
				check(t, storage.WriteFile(f, store.Root+"/whole", randomBytes(size+1)))
				err := storage.WriteFile(f, store.Root+"/f", randomBytes(size))
				if kept, existsErr := storage.Exists(f, store.Root+"/f"); err == nil || kept || existsErr != nil {
					t.Errorf("%d damaged bytes: %v, kept %t, %v", size, err, kept, existsErr)
				}
			}
		})
	}
}

func TestStoreCopiesALargeObjectInParts(t *testing.T) {
	store, f, data := teststore.New(t, "s3"), New(&Settings{}), randomBytes(2*minChunk+1)
	check(t, storage.WriteFile(f, store.Root+"/a b+c", data))
	f.backends[store.Root].(*bucket).objects.(*s3Objects).copyPiece = minChunk
	check(t, f.Rename(store.Root+"/a b+c", store.Root+"/d"))
	if got, err := storage.ReadFile(f, store.Root+"/d"); !bytes.Equal(got, data) || err != nil {
		t.Errorf("got %d bytes: %v", len(got), err)
	}
}
