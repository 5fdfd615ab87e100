package remote

import (
	"errors"
	"fmt"
	"io"

	gcs "cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob/gcsblob"
)

const gcsLogin = "check GOOGLE_APPLICATION_CREDENTIALS"

// openGCS follows Google's application default credentials, or STORAGE_EMULATOR_HOST.
func openGCS(name string, _ *Settings) (backend, error) {
	client, err := gcs.NewClient(background, gcs.WithJSONReads())
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, gcsLogin)
	}
	// Only we write our keys, so every request is safe to repeat.
	client.SetRetry(gcs.WithPolicy(gcs.RetryAlways), gcs.WithMaxAttempts(attempts),
		gcs.WithErrorFunc(func(err error) bool { return gcs.ShouldRetry(err) || errors.Is(err, io.EOF) }),
		gcs.WithBackoff(gax.Backoff{Initial: firstBackoff, Max: maxBackoff}))
	opened, err := gcsblob.OpenBucket(background, nil, name, &gcsblob.Options{Client: client})
	if err != nil {
		return nil, err
	}
	return newBucket(opened, gcsLogin), nil
}
