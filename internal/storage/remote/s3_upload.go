package remote

import (
	"bytes"
	"context"
	"hash/crc32"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/encoding/httpbinding"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/sync/errgroup"
)

// Every server checks a body whose SHA-256 is in the request's signature. A CRC-32 there takes a tenth
// of the time, so chunks have that instead wherever the server has said that it will check it.
var (
	signedBody = s3.WithAPIOptions(func(stack *middleware.Stack) error {
		sign := &v4.ComputePayloadSHA256{}
		_, err := stack.Finalize.Swap(sign.ID(), sign)
		return err
	})
	unsignedBody = s3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
)

// crcFor returns a body's CRC-32 if it is wanted, and the option that sends the body.
func crcFor(data []byte, wanted bool) (*string, func(*s3.Options)) {
	if !wanted {
		return nil, signedBody
	}
	return new(crcText(crc32.ChecksumIEEE(data))), unsignedBody
}

func (s *s3Objects) put(ctx context.Context, key string, data []byte) error {
	_, err := inRegion(s, func(c *s3.Client) (*s3.PutObjectOutput, error) {
		crc, option := crcFor(data, c.Options().RequestChecksumCalculation == aws.RequestChecksumCalculationWhenSupported)
		return c.PutObject(ctx, &s3.PutObjectInput{
			Bucket: s.bucket, Key: &key, Body: bytes.NewReader(data), ContentType: new(contentType), ChecksumCRC32: crc,
			ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey,
		}, option)
	})
	return err
}

// multipart is an object that is made of parts.
type multipart struct {
	*s3Objects
	key, id *string
	crc     bool
	size    int64
	parts   []types.CompletedPart
}

func (s *s3Objects) begin(ctx context.Context, key string) (chunked, error) {
	m, err := s.beginWith(ctx, key, types.ChecksumAlgorithmCrc32)
	if status := s.status(err); status == http.StatusBadRequest || status == http.StatusNotImplemented {
		m, err = s.beginWith(ctx, key, "")
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (s *s3Objects) beginWith(ctx context.Context, key string, checksum types.ChecksumAlgorithm) (*multipart, error) {
	created, err := inRegion(s, func(c *s3.Client) (*s3.CreateMultipartUploadOutput, error) {
		return c.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
			Bucket: s.bucket, Key: &key, ContentType: new(contentType), ChecksumAlgorithm: checksum,
			ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey,
		})
	})
	if err != nil {
		return nil, err
	}
	return &multipart{s3Objects: s, key: &key, id: created.UploadId, crc: created.ChecksumAlgorithm == types.ChecksumAlgorithmCrc32}, nil
}

func (m *multipart) nextNumber() *int32 { return new(int32(len(m.parts) + 1)) }

func (m *multipart) send(ctx context.Context, data []byte, last bool) error {
	crc, option := crcFor(data, m.crc)
	part, err := m.client.Load().UploadPart(ctx, &s3.UploadPartInput{
		Bucket: m.bucket, Key: m.key, UploadId: m.id, PartNumber: m.nextNumber(), Body: bytes.NewReader(data), ChecksumCRC32: crc,
	}, option)
	if err != nil {
		return err
	}
	m.size += int64(len(data))
	if m.parts = append(m.parts, types.CompletedPart{PartNumber: m.nextNumber(), ETag: part.ETag, ChecksumCRC32: crc}); !last {
		return nil
	}
	return m.complete(ctx)
}

func (m *multipart) complete(ctx context.Context) error {
	_, err := m.client.Load().CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: m.bucket, Key: m.key, UploadId: m.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: m.parts},
	})
	if m.status(err) == http.StatusNotFound { // an attempt whose reply was lost may have completed it
		if made, headErr := m.head(ctx, *m.key); headErr == nil && made.size == m.size {
			return nil
		}
	}
	return err
}

func (m *multipart) abort(ctx context.Context) error {
	_, err := m.client.Load().AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: m.bucket, Key: m.key, UploadId: m.id})
	return err
}

// copy copies a large object in pieces at once, which is several times as quick, where the server can.
func (s *s3Objects) copy(ctx context.Context, from, to string, size int64) error {
	source := httpbinding.EscapePath(*s.bucket+"/"+from, false)
	if size > 2*s.copyPiece {
		m, err := s.beginWith(ctx, to, "")
		if err != nil {
			return err
		}
		if err = m.copyPieces(ctx, source, size); err != nil {
			_ = m.abort(ctx)
		}
		if status := s.status(err); status != http.StatusBadRequest && status != http.StatusNotImplemented {
			return err
		}
	}
	_, err := inRegion(s, func(c *s3.Client) (*s3.CopyObjectOutput, error) {
		return c.CopyObject(ctx, &s3.CopyObjectInput{Bucket: s.bucket, Key: &to, CopySource: &source, ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey})
	})
	return err
}

func (m *multipart) copyPieces(ctx context.Context, source string, size int64) error {
	const mostParts, atOnce = 10_000, 4
	piece := max(m.copyPiece, size/mostParts+1)
	m.size, m.parts = size, make([]types.CompletedPart, (size+piece-1)/piece)
	group, copying := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range m.parts {
		group.Go(func() error {
			number, at := new(int32(i+1)), int64(i)*piece
			part, err := m.client.Load().UploadPartCopy(copying, &s3.UploadPartCopyInput{
				Bucket: m.bucket, Key: m.key, UploadId: m.id, PartNumber: number, CopySource: &source, CopySourceRange: new(byteRange(at, min(piece, size-at))),
			})
			if err == nil {
				m.parts[i] = types.CompletedPart{PartNumber: number, ETag: value(part.CopyPartResult).ETag}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return m.complete(ctx)
}
