package remote

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

// openS3 follows the AWS SDK's settings, and Hadoop's fs.s3a ones where those are given.
func openS3(name string, settings *Settings) (backend, error) {
	all, err := settings.All()
	if err != nil {
		return nil, err
	}
	s3a := func(key string) string { return cmp.Or(all["fs.s3a.bucket."+name+"."+key], all["fs.s3a."+key]) }
	options := []func(*config.LoadOptions) error{
		config.WithRegion(s3a("endpoint.region")),
		config.WithDefaultRegion("us-east-1"),
		config.WithLogger(logging.Nop{}),
		config.WithRetryer(func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.MaxAttempts, o.Backoff, o.RateLimiter = attempts, backoff{}, ratelimit.None
			})
		}),
	}
	if key := s3a("access.key"); key != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(key, s3a("secret.key"), s3a("session.token"))))
	}
	if endpoint := s3a("endpoint"); endpoint != "" {
		if !strings.Contains(endpoint, "://") && s3a("connection.ssl.enabled") == "false" {
			endpoint = "http://" + endpoint
		} else if !strings.Contains(endpoint, "://") {
			endpoint = "https://" + endpoint
		}
		options = append(options, config.WithBaseEndpoint(endpoint))
	}
	c, err := config.LoadDefaultConfig(background, options...)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(c, func(o *s3.Options) {
		if o.BaseEndpoint == nil {
			return
		}
		// Other servers have no host name for each bucket, and many refuse the newer checksums.
		o.UsePathStyle = s3a("path.style.access") != "false"
		if os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION") == "" {
			o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
		}
	})
	opened, err := s3blob.OpenBucket(background, client, name, &s3blob.Options{RequestChecksumCalculation: client.Options().RequestChecksumCalculation})
	if err != nil {
		return nil, err
	}
	b := newBucket(opened, "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and AWS_REGION")
	// The library spells a space in the source as a plus sign, which not every server reads so.
	b.copying = &blob.CopyOptions{BeforeCopy: func(as func(any) bool) error {
		if input := (*s3.CopyObjectInput)(nil); as(&input) {
			*input.CopySource = strings.ReplaceAll(*input.CopySource, "+", "%20")
		}
		return nil
	}}
	// The library's own upload takes megabytes of buffers for any file.
	b.put = func(key string, data []byte) error {
		_, err := client.PutObject(background, &s3.PutObjectInput{Bucket: &name, Key: &key, Body: bytes.NewReader(data), ContentType: aws.String(contentType)})
		if errorCode(err) == "NoSuchBucket" {
			return errNoBucket
		}
		return err
	}
	b.begin = func(key string) (io.WriteCloser, error) { return newMultipart(client, name, key) }
	return b, nil
}

func errorCode(err error) string {
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		return e.ErrorCode()
	}
	return ""
}

// backoff begins at firstBackoff, where the SDK's own waits a second.
type backoff struct{}

func (backoff) BackoffDelay(attempt int, _ error) (time.Duration, error) {
	most := min(firstBackoff<<min(attempt, attempts), maxBackoff)
	return most/2 + rand.N(most/2), nil
}
