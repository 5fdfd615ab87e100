package teststore

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

const (
	bucket  = "lake"
	account = "tester"
	secret  = "not-a-real-secret"
)

func answers(method, url, body string) error {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return nil
}

func (s *Store) minio() error {
	prefix, err := tool.Conda("minio", "minio-server")
	if err != nil {
		return err
	}
	s.Root, s.environ = "s3://"+bucket, func(addr string) []string {
		return []string{
			"AWS_ENDPOINT_URL=http://" + addr, "AWS_ACCESS_KEY_ID=" + account, "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_EC2_METADATA_DISABLED=true",
			"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		}
	}
	if err := os.MkdirAll(filepath.Join(s.dir, "data", bucket), 0o755); err != nil {
		return err
	}
	env := []string{"MINIO_ROOT_USER=" + account, "MINIO_ROOT_PASSWORD=" + secret, "MINIO_UPDATE=off", "MINIO_BROWSER=off", "HOME=" + s.dir}
	if err := s.serve(env, filepath.Join(prefix, "bin", "minio"), "server", "--quiet", "--address", s.Addr, "data"); err != nil {
		return err
	}
	return await(func() error { return answers(http.MethodGet, "http://"+s.Addr+"/minio/health/cluster", "") })
}

func (s *Store) azurite() error {
	dir, err := tool.Cached("azurite-3.35", func(dir string) error {
		return tool.Run(exec.Command("npm", "install", "--prefix", dir, "--no-audit", "--no-fund", "--ignore-scripts", "azurite@3.35"))
	})
	if err != nil {
		return err
	}
	key := base64.StdEncoding.EncodeToString([]byte(secret))
	connection := func(addr string) string {
		return fmt.Sprintf("DefaultEndpointsProtocol=http;AccountName=%s;AccountKey=%s;BlobEndpoint=http://%s/%[1]s;", account, key, addr)
	}
	s.Root = "wasbs://" + bucket + "@" + account + ".blob.core.windows.net"
	s.environ = func(addr string) []string { return []string{"AZURE_STORAGE_CONNECTION_STRING=" + connection(addr)} }
	err = s.serve([]string{"AZURITE_ACCOUNTS=" + account + ":" + key}, filepath.Join(dir, "node_modules", ".bin", "azurite-blob"),
		"--blobHost", "127.0.0.1", "--blobPort", port(s.Addr), "--inMemoryPersistence", "--silent", "--skipApiVersionCheck", "--disableTelemetry")
	if err != nil {
		return err
	}
	client, err := container.NewClientFromConnectionString(connection(s.Addr), bucket, nil)
	if err != nil {
		return err
	}
	return await(func() error {
		_, err := client.Create(context.Background(), nil)
		return err
	})
}

func (s *Store) fakeGCS() error {
	dir, err := tool.Cached("fake-gcs-server-1.56.1", func(dir string) error {
		cmd := exec.Command("go", "install", "-tags", "disable_grpc_modules", "github.com/fsouza/fake-gcs-server@v1.56.1")
		cmd.Env = append(os.Environ(), "GOBIN="+dir)
		return tool.Run(cmd)
	})
	if err != nil {
		return err
	}
	s.Root, s.environ = "gs://"+bucket, func(addr string) []string { return []string{"STORAGE_EMULATOR_HOST=" + addr} }
	err = s.serve(nil, filepath.Join(dir, "fake-gcs-server"), "-scheme", "http", "-host", "127.0.0.1", "-port", port(s.Addr),
		"-external-url", "http://"+s.Addr, "-public-host", s.Addr, "-backend", "memory", "-log-level", "error")
	if err != nil {
		return err
	}
	return await(func() error {
		return answers(http.MethodPost, "http://"+s.Addr+"/storage/v1/b", `{"name": "`+bucket+`"}`)
	})
}
