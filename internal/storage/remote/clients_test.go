package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sqimport/sqimport/internal/storage"
)

// These tests play what the stores document and their test servers never do.

var roots = map[string]string{"s3": "s3://lake", "azure": "abfss://lake@tester.dfs.core.windows.net", "gcs": "gs://lake"}

// serve leads every client to a handler on loopback, which takes one request at a time. It returns the handler's URL.
func serve(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, body []byte)) string {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		handle(w, r, body)
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "not-a-secret", "AWS_REGION": "us-east-1",
		"AWS_PROFILE": "", "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "HADOOP_CONF_DIR": t.TempDir(),
		"AZURE_STORAGE_CONNECTION_STRING": "BlobEndpoint=" + server.URL + "/tester;SharedAccessSignature=sig=SECRET", "STORAGE_EMULATOR_HOST": server.URL,
	} {
		t.Setenv(name, value)
	}
	return server.URL
}

func TestAnInterruptEndsTheWaitForAStore(t *testing.T) {
	var interrupts sync.Map // by the name of a file
	serve(t, func(w http.ResponseWriter, r *http.Request, _ []byte) {
		if interrupt, ok := interrupts.Load(filepath.Base(r.URL.Path)); ok {
			interrupt.(context.CancelFunc)()
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { check(t, silent.Close()) }()
	var tries sync.WaitGroup
	for _, path := range []string{roots["s3"] + "/s3", roots["azure"] + "/azure", roots["gcs"] + "/gcs", "hdfs://" + silent.Addr().String() + "/hdfs"} {
		tries.Go(func() {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			if interrupts.Store(filepath.Base(path), interrupt); strings.HasPrefix(path, "hdfs") {
				interrupt()
			}
			f := New(&Settings{})
			f.Heed(ctx)
			if _, err := f.Stat(path); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: %v", path, err)
			}
		})
	}
	tries.Wait()
}

func TestAnInterruptEndsUploadsButNotCleaningUp(t *testing.T) {
	store := memory()
	ctx, interrupt := context.WithCancel(t.Context())
	store.patience.heed(ctx)
	interrupt()
	f := healthy(store)
	if err := storage.WriteFile(f, root+"/large", make([]byte, minChunk+1)); !errors.Is(err, context.Canceled) {
		t.Errorf("an upload: %v", err)
	}
	check(t, errors.Join(storage.WriteFile(f, root+"/small", nil), f.RemoveAll(root)))
}

func TestS3FollowsABucketToItsRegionAndEncrypts(t *testing.T) {
	var seen []string
	serve(t, func(w http.ResponseWriter, r *http.Request, _ []byte) {
		region := strings.Split(r.Header.Get("Authorization"), "/")[2]
		seen = append(seen, region+" "+r.Header.Get("X-Amz-Server-Side-Encryption")+" "+r.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"))
		if w.Header().Set("X-Amz-Bucket-Region", "eu-west-1"); region != "eu-west-1" {
			w.WriteHeader(http.StatusMovedPermanently)
		}
	})
	f := New(&Settings{set: map[string]string{"fs.s3a.encryption.algorithm": "SSE-KMS", "fs.s3a.bucket.lake.encryption.key": "k"}})
	check(t, errors.Join(storage.WriteFile(f, "s3://lake/a", []byte("a")), storage.WriteFile(f, "s3://lake/b", nil)))
	if got := strings.Join(seen, ", "); got != "us-east-1 aws:kms k, eu-west-1 aws:kms k, eu-west-1 aws:kms k" {
		t.Error(got)
	}
}

func TestS3SignsChunksForAServerWithoutChecksums(t *testing.T) {
	for _, refuses := range []bool{false, true} {
		signed := 0
		serve(t, func(w http.ResponseWriter, r *http.Request, body []byte) {
			switch {
			case refuses && r.Header.Get("X-Amz-Checksum-Algorithm") != "":
				w.WriteHeader(http.StatusNotImplemented)
			case r.Method == http.MethodPost:
				_, _ = io.WriteString(w, "<Result><UploadId>1</UploadId></Result>")
			case r.Header.Get("X-Amz-Content-Sha256") == fmt.Sprintf("%x", sha256.Sum256(body)) && r.Header.Get("X-Amz-Checksum-Crc32") == "":
				signed++
			}
		})
		if check(t, storage.WriteFile(New(&Settings{}), "s3://lake/f", make([]byte, minChunk+1))); signed != 2 {
			t.Errorf("%d chunks were signed", signed)
		}
	}
}

func TestAzureListsAnEmptyDirectoryOfADataLake(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request, _ []byte) {
		blobs, next := "", "more"
		if r.URL.Query().Get("marker") == next && r.URL.Query().Get("include") == "metadata" {
			blobs, next = `<Blob><Name>t/k=1</Name><Properties><Content-Length>0</Content-Length></Properties><Metadata><hdi_isfolder>true</hdi_isfolder></Metadata></Blob>`, ""
		}
		w.Header().Set("Content-Type", "application/xml")
		_, _ = fmt.Fprintf(w, "<EnumerationResults><Blobs>%s</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", blobs, next)
	})
	tree, err := New(&Settings{}).listTree(roots["azure"] + "/t")
	if check(t, err); len(tree.children) != 1 || !tree.children["k=1"].dir {
		t.Errorf("listed %v", tree.children)
	}
}

func TestAzureKeepsASignatureOutOfErrors(t *testing.T) {
	serve(t, func(http.ResponseWriter, *http.Request, []byte) {})
	b, err := New(&Settings{}).backend(roots["azure"])
	check(t, err)
	_, err = http.Get(strings.Replace(b.(*bucket).objects.(azureObjects).URL(), "http:", "https:", 1)) //nolint:bodyclose // it cannot succeed
	if said := (storeError{cause: err}).Error(); !strings.Contains(err.Error(), "SECRET") || strings.Contains(said, "SECRET") {
		t.Errorf("%v became %s", err, said)
	}
}

func TestAzureRefusesANameThatItWouldChange(t *testing.T) {
	serve(t, func(w http.ResponseWriter, _ *http.Request, _ []byte) { w.WriteHeader(http.StatusCreated) })
	f := New(&Settings{})
	for name, refused := range map[string]bool{"k=Inc./f": true, "f.": true, `a\b`: true, ".k=a.b/f": false} {
		if err := storage.WriteFile(f, roots["azure"]+"/"+name, nil); (err != nil) != refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAccountOf(t *testing.T) {
	for connection, want := range map[string]string{
		"AccountName=a;AccountKey=eA==":                                           "a",
		"BlobEndpoint=https://a.blob.core.windows.net/;SharedAccessSignature=x=y": "a",
		"BlobEndpoint=http://127.0.0.1:1/a;SharedAccessSignature=x=y":             "",
	} {
		if got := accountOf(connection); got != want {
			t.Errorf("%s is for %q", connection, got)
		}
	}
}

func TestAllowedBy(t *testing.T) {
	for umask, want := range map[string]fs.FileMode{"022": 0o755, "77": 0o700, "u=rwx,g=rx,o=": 0o750, "ug=rwx": 0o770, "u+q": 0, "u=r?x": 0} {
		if got, err := allowedBy(umask); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s allows %o, %v", umask, got, err)
		}
	}
}

func TestGCSSendsAgainWhatWasNotKept(t *testing.T) {
	var stored []byte
	var ranges []string
	serve(t, func(w http.ResponseWriter, r *http.Request, body []byte) {
		var from int
		_, err := fmt.Sscanf(r.Header.Get("Content-Range"), "bytes %d-", &from)
		if err != nil {
			w.Header().Set("Location", "http://"+r.Host+"/session")
			return
		}
		stored, ranges = append(stored[:from], body...), append(ranges, r.Header.Get("Content-Range"))
		switch len(ranges) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			stored = stored[:1<<20]
			fallthrough
		case 3:
			w.Header().Set("Range", fmt.Sprintf("bytes=0-%d", len(stored)-1))
			w.WriteHeader(http.StatusPermanentRedirect)
		default:
			_, _ = fmt.Fprintf(w, `{"crc32c": %q}`, strings.TrimPrefix(r.Header.Get(hashHeader), "crc32c="))
		}
	})
	data := randomBytes(minChunk + 1)
	check(t, storage.WriteFile(New(&Settings{}), "gs://lake/f", data))
	const want = "bytes 0-5242879/*, bytes 0-5242879/*, bytes 1048576-5242879/*, bytes 5242880-5242880/5242881"
	if got := strings.Join(ranges, ", "); got != want || !bytes.Equal(stored, data) {
		t.Errorf("stored %d bytes from %s", len(stored), got)
	}
}

func TestGCSLogsInAndContinuesACopy(t *testing.T) {
	var seen []string
	address := serve(t, func(w http.ResponseWriter, r *http.Request, _ []byte) {
		seen = append(seen, r.RequestURI+" "+cmp.Or(r.Header.Get("Authorization"), "-"))
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token": "T", "expires_in": 3600, "rewriteToken": "a b", "done": %t}`, r.URL.RawQuery != "")
	})
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	check(t, err)
	account, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "tester@localhost", "token_uri": address + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	file := filepath.Join(t.TempDir(), "account.json")
	check(t, errors.Join(err, os.WriteFile(file, account, 0o600)))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
	g := &gcsObjects{newPatience().httpClient(), address, "lake"}
	check(t, g.logIn())
	check(t, g.copy(t.Context(), "a/b c", "d+", 1))
	const rewrite = "/storage/v1/b/lake/o/a%2Fb%20c/rewriteTo/b/lake/o/d%2B"
	if got, want := strings.Join(seen, "\n"), "/token -\n"+rewrite+" Bearer T\n"+rewrite+"?rewriteToken=a+b Bearer T"; got != want {
		t.Error(got)
	}
}
