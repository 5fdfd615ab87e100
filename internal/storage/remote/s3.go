package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// s3Objects is a bucket on S3, or on a server that speaks its protocol.
type s3Objects struct {
	client     atomic.Pointer[s3.Client]
	bucket     *string
	encryption types.ServerSideEncryption
	kmsKey     *string
	// copyPiece is how much of a large object one request copies.
	copyPiece int64
}

// openS3 follows the AWS SDK's settings, and Hadoop's fs.s3a ones where those are given.
func openS3(name string, all map[string]string, p *patience) (backend, error) {
	s3a := func(key string) string { return cmp.Or(all["fs.s3a.bucket."+name+"."+key], all["fs.s3a."+key]) }
	s := &s3Objects{bucket: &name, copyPiece: 32 << 20}
	if err := s.encrypt(cmp.Or(s3a("encryption.algorithm"), s3a("server-side-encryption-algorithm")),
		cmp.Or(s3a("encryption.key"), s3a("server-side-encryption.key"))); err != nil {
		return nil, err
	}
	options := []func(*config.LoadOptions) error{
		config.WithRegion(s3a("endpoint.region")),
		config.WithDefaultRegion("us-east-1"),
		config.WithLogger(logging.Nop{}),
		config.WithRetryer(func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.MaxAttempts, o.RateLimiter = attempts, ratelimit.None
				o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) { return backoff(attempt), nil })
				o.Retryables = append(o.Retryables, retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}})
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
	c, err := config.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return nil, err
	}
	transport, ok := c.HTTPClient.(*awshttp.BuildableClient) // it is set if AWS_CA_BUNDLE is
	if !ok {
		transport = awshttp.NewBuildableClient()
	}
	s.client.Store(s3.NewFromConfig(c, func(o *s3.Options) {
		o.HTTPClient = transport.WithTransportOptions(p.tune).Freeze()
		o.ContinueHeaderThresholdBytes = -1 // or each chunk would first ask whether it is welcome
		if o.BaseEndpoint == nil {
			return
		}
		// Other servers have no host name for each bucket, and many refuse the newer checksums.
		o.UsePathStyle = s3a("path.style.access") != "false"
		if os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION") == "" {
			o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
		}
	}))
	return &bucket{s, p, "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and AWS_REGION"}, nil
}

// encrypt takes Hadoop's name for the encryption of new objects.
func (s *s3Objects) encrypt(algorithm, key string) error {
	switch strings.ToUpper(algorithm) {
	case "":
	case "AES256":
		s.encryption = types.ServerSideEncryptionAes256
	case "SSE-KMS":
		s.encryption, s.kmsKey = types.ServerSideEncryptionAwsKms, optional(key)
	case "DSSE-KMS":
		s.encryption, s.kmsKey = types.ServerSideEncryptionAwsKmsDsse, optional(key)
	default:
		return fmt.Errorf("the fs.s3a.encryption.algorithm %s is not supported; use AES256, SSE-KMS or DSSE-KMS", algorithm)
	}
	return nil
}

func (s *s3Objects) status(err error) int {
	if failed, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return failed.HTTPStatusCode()
	}
	return 0
}

// inRegion makes a request, and again if the store answers that the bucket is in another region.
func inRegion[Reply any](s *s3Objects, request func(*s3.Client) (Reply, error)) (Reply, error) {
	client := s.client.Load()
	reply, err := request(client)
	if status := s.status(err); status != http.StatusMovedPermanently && status != http.StatusBadRequest {
		return reply, err
	}
	failed, _ := errors.AsType[*smithyhttp.ResponseError](err)
	options, region := client.Options(), failed.Response.Header.Get("X-Amz-Bucket-Region")
	if region == "" || region == options.Region {
		return reply, err
	}
	options.Region = region
	client = s3.New(options)
	s.client.Store(client)
	return request(client)
}

func (s *s3Objects) get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, entry, error) {
	o, err := inRegion(s, func(c *s3.Client) (*s3.GetObjectOutput, error) {
		return c.GetObject(ctx, &s3.GetObjectInput{Bucket: s.bucket, Key: &key, Range: optional(byteRange(offset, length))})
	})
	if err != nil {
		return nil, entry{}, err
	}
	return o.Body, entry{size: wholeSize(value(o.ContentRange), value(o.ContentLength)), modified: value(o.LastModified)}, nil
}

func (s *s3Objects) head(ctx context.Context, key string) (entry, error) {
	o, err := inRegion(s, func(c *s3.Client) (*s3.HeadObjectOutput, error) {
		return c.HeadObject(ctx, &s3.HeadObjectInput{Bucket: s.bucket, Key: &key})
	})
	if err != nil {
		return entry{}, err
	}
	return entry{size: value(o.ContentLength), modified: value(o.LastModified)}, nil
}

func (s *s3Objects) page(ctx context.Context, q query) (entries []entry, next string, err error) {
	page, err := inRegion(s, func(c *s3.Client) (*s3.ListObjectsV2Output, error) {
		return c.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
			Bucket: s.bucket, Prefix: &q.prefix, Delimiter: optional(q.delimiter), ContinuationToken: optional(q.token), MaxKeys: &q.most,
			EncodingType: types.EncodingTypeUrl, // XML cannot hold every key
		})
	})
	if err != nil {
		return nil, "", err
	}
	for _, o := range page.Contents {
		entries = append(entries, entry{name: value(o.Key), size: value(o.Size), modified: value(o.LastModified)})
	}
	for _, dir := range page.CommonPrefixes {
		entries = append(entries, entry{name: value(dir.Prefix)})
	}
	for i := 0; i < len(entries) && page.EncodingType == types.EncodingTypeUrl; i++ {
		if entries[i].name, err = url.QueryUnescape(entries[i].name); err != nil {
			return nil, "", err
		}
	}
	if next = value(page.NextContinuationToken); value(page.IsTruncated) && next == "" {
		return nil, "", errors.New("the server cuts a listing short and cannot continue it; it must support ListObjectsV2")
	}
	return entries, next, nil
}

func (s *s3Objects) delete(ctx context.Context, key string) error {
	_, err := inRegion(s, func(c *s3.Client) (*s3.DeleteObjectOutput, error) {
		return c.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: s.bucket, Key: &key})
	})
	return err
}
