package teststore

import (
	"bytes"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// Flaky leads the test's clients to the store through a proxy that fails now and then, and returns
// its count of failures. An object store's throttles, loses replies and cuts bodies short; a name
// node's drops connections.
func (s *Store) Flaky(t testing.TB) *atomic.Int64 {
	var requests, failures atomic.Int64
	if strings.HasPrefix(s.Root, "hdfs:") {
		s.Use(t, dropAt(t, s.Addr, &failures, "addBlock", "complete", "rename2"))
		return &failures
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.Addr})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch n := requests.Add(1); {
		case n%11 == 0:
			failures.Add(1)
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Query().Has("upload_id"): // unlike GCS, its fake stores a repeated chunk twice
			proxy.ServeHTTP(w, r)
		case n%13 == 0: // the request takes effect, and half of its reply arrives at most
			failures.Add(1)
			reply := httptest.NewRecorder()
			proxy.ServeHTTP(reply, r)
			if reply.Body.Len() > 4096 && !strings.Contains(reply.Header().Get("Content-Type"), "xml") && !strings.Contains(reply.Header().Get("Content-Type"), "json") {
				maps.Copy(w.Header(), reply.Header())
				w.WriteHeader(reply.Code)
				_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
			}
			panic(http.ErrAbortHandler)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.Use(t, server.Listener.Addr().String())
	return &failures
}

// dropAt proxies a name node, and closes the connection in the place of one call of each method, in turn.
func dropAt(t testing.TB, target string, failures *atomic.Int64, methods ...string) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	relay := func(client net.Conn) {
		defer func() { _ = client.Close() }()
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer func() { _ = server.Close() }()
		go func() { _, _ = io.Copy(client, server) }()
		for buf := make([]byte, 64<<10); err == nil; {
			var size int
			size, err = client.Read(buf)
			if n := failures.Load(); int(n) < len(methods) && bytes.Contains(buf[:size], []byte(methods[n])) && failures.CompareAndSwap(n, n+1) {
				return
			}
			_, _ = server.Write(buf[:size])
		}
	}
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			go relay(client)
		}
	}()
	return l.Addr().String()
}
