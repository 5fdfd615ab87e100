package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

// gcsObjects is a bucket on GCS, by its JSON API. Google's own client brings gRPC and OpenTelemetry,
// which double the time that every command takes to start.
type gcsObjects struct {
	client           *http.Client
	endpoint, bucket string
}

const gcsLogin = "check GOOGLE_APPLICATION_CREDENTIALS"

// openGCS follows Google's application default credentials, or STORAGE_EMULATOR_HOST.
func openGCS(name string, _ map[string]string, p *patience) (backend, error) {
	g := &gcsObjects{p.httpClient(), strings.TrimSuffix(os.Getenv("STORAGE_EMULATOR_HOST"), "/"), url.PathEscape(name)}
	if g.endpoint == "" {
		g.endpoint = "https://storage.googleapis.com"
		if err := g.logIn(); err != nil {
			return nil, fmt.Errorf("%w; %s", err, gcsLogin)
		}
	} else if !strings.Contains(g.endpoint, "://") {
		g.endpoint = "http://" + g.endpoint
	}
	return &bucket{g, p, gcsLogin}, nil
}

func (g *gcsObjects) logIn() error {
	tokens := context.WithValue(context.Background(), oauth2.HTTPClient, g.client)
	source, err := google.DefaultTokenSource(tokens, "https://www.googleapis.com/auth/cloud-platform")
	g.client = &http.Client{Transport: &oauth2.Transport{Source: source, Base: g.client.Transport}}
	return err
}

// gcsError is a reply that reports a failure.
type gcsError struct {
	status int
	Body   struct{ Message string } `json:"error"`
}

func (e *gcsError) Error() string {
	return fmt.Sprintf("status %d: %s", e.status, cmp.Or(e.Body.Message, http.StatusText(e.status)))
}

func (*gcsObjects) status(err error) int {
	if failed, ok := errors.AsType[*gcsError](err); ok {
		return failed.status
	}
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.Response.StatusCode < http.StatusRequestTimeout {
		return http.StatusUnauthorized
	}
	return 0
}

// call makes a request, and hands its reply to read, which must close the body. A passing failure of either is retried.
func (g *gcsObjects) call(ctx context.Context, method, address string, header http.Header, body []byte, read func(*http.Response) error) error {
	once := func() error {
		request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return err
		}
		maps.Copy(request.Header, header)
		reply, err := g.client.Do(request)
		if err != nil {
			return err
		} else if reply.StatusCode < http.StatusBadRequest {
			return read(reply)
		}
		failed := &gcsError{status: reply.StatusCode}
		_ = into(failed)(reply) // a proxy's is not JSON
		return failed
	}
	for attempt := 1; ; attempt++ {
		err := once()
		status := g.status(err)
		passing := status == 0 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
		if err == nil || !passing || attempt == attempts {
			return err
		}
		if err := pause(ctx, backoff(attempt)); err != nil {
			return err
		}
	}
}

// into returns a reader of replies that decodes their JSON.
func into[T any](v *T) func(*http.Response) error {
	return func(reply *http.Response) error {
		data, err := io.ReadAll(reply.Body)
		if _ = reply.Body.Close(); err != nil {
			return err
		}
		return json.Unmarshal(data, v)
	}
}

func discard(reply *http.Response) error {
	_, _ = io.Copy(io.Discard, reply.Body) // so that the connection is used again
	return reply.Body.Close()
}

// gcsObject is what the API says of an object.
type gcsObject struct {
	Name    string
	Size    int64 `json:",string"`
	Updated time.Time
	CRC32C  string
}

func (o gcsObject) entry() entry { return entry{name: o.Name, size: o.Size, modified: o.Updated} }

func (g *gcsObjects) path(key string) string {
	return "/b/" + g.bucket + "/o/" + strings.ReplaceAll(url.QueryEscape(key), "+", "%20")
}

func (g *gcsObjects) url(key string) string { return g.endpoint + "/storage/v1" + g.path(key) }

func (g *gcsObjects) get(ctx context.Context, key string, offset, length int64) (body io.ReadCloser, e entry, err error) {
	header, encoding := http.Header{"Accept-Encoding": {"gzip"}}, "" // or GCS unpacks what is stored so, and ignores the range
	if wanted := byteRange(offset, length); wanted != "" {
		header.Set("Range", wanted)
	}
	err = g.call(ctx, http.MethodGet, g.url(key)+"?alt=media", header, nil, func(reply *http.Response) error {
		body, encoding = reply.Body, reply.Header.Get("Content-Encoding")
		e.size = wholeSize(reply.Header.Get("Content-Range"), reply.ContentLength)
		if stored, err := strconv.ParseInt(reply.Header.Get("X-Goog-Stored-Content-Length"), 10, 64); err == nil {
			e.size = stored
		}
		e.modified, _ = http.ParseTime(reply.Header.Get("Last-Modified"))
		return nil
	})
	if err == nil && encoding == "gzip" && !strings.HasSuffix(key, ".gz") {
		_ = body.Close()
		return nil, e, errors.New("it is stored with Content-Encoding: gzip; give it a name that ends in .gz, or upload it unpacked")
	}
	return body, e, err
}

func (g *gcsObjects) head(ctx context.Context, key string) (entry, error) {
	var o gcsObject
	err := g.call(ctx, http.MethodGet, g.url(key), nil, nil, into(&o))
	return o.entry(), err
}

func (g *gcsObjects) page(ctx context.Context, q query) (entries []entry, next string, err error) {
	var page struct {
		Items         []gcsObject
		Prefixes      []string
		NextPageToken string
	}
	values := url.Values{
		"prefix": {q.prefix}, "delimiter": {q.delimiter}, "pageToken": {q.token}, "maxResults": {fmt.Sprint(q.most)},
		"fields": {"items(name,size,updated),prefixes,nextPageToken"},
	}
	maps.DeleteFunc(values, func(_ string, v []string) bool { return v[0] == "" })
	err = g.call(ctx, http.MethodGet, g.endpoint+"/storage/v1/b/"+g.bucket+"/o?"+values.Encode(), nil, nil, into(&page))
	for _, o := range page.Items {
		entries = append(entries, o.entry())
	}
	for _, dir := range page.Prefixes {
		entries = append(entries, entry{name: dir})
	}
	return entries, page.NextPageToken, err
}

func (g *gcsObjects) copy(ctx context.Context, from, to string, _ int64) error {
	for more := ""; ; {
		var progress struct {
			Done         bool
			RewriteToken string
		}
		err := g.call(ctx, http.MethodPost, g.url(from)+"/rewriteTo"+g.path(to)+more, http.Header{"Content-Type": {"application/json"}}, []byte("{}"), into(&progress))
		if err != nil || progress.Done {
			return err
		} else if progress.RewriteToken == "" {
			return errors.New("the store neither finished a copy nor offered to continue it")
		}
		more = "?rewriteToken=" + url.QueryEscape(progress.RewriteToken)
	}
}

func (g *gcsObjects) delete(ctx context.Context, key string) error {
	return g.call(ctx, http.MethodDelete, g.url(key), nil, nil, discard)
}
