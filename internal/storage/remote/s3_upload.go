package remote

import (
	"bytes"
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// multipart uploads one large object, filling a chunk while the one before is sent. The SDK's own
// uploader takes some 50 MB for each object, which four readers cannot afford.
type multipart struct {
	client      *s3.Client
	bucket, key string
	id          *string
	checksum    types.ChecksumAlgorithm

	filling, sending []byte
	sent             chan error // nil until a chunk is under way
	parts            []types.CompletedPart
	err              error
}

// minChunk is S3's least. It takes 10,000 chunks, so they grow by that much after every 500, up to 500 GB in all.
const minChunk = 5 << 20

func newMultipart(client *s3.Client, bucket, key string) (*multipart, error) {
	m := &multipart{client: client, bucket: bucket, key: key}
	if client.Options().RequestChecksumCalculation != aws.RequestChecksumCalculationWhenRequired {
		m.checksum = types.ChecksumAlgorithmCrc32
	}
	created, err := client.CreateMultipartUpload(background, &s3.CreateMultipartUploadInput{
		Bucket: &bucket, Key: &key, ContentType: aws.String(contentType), ChecksumAlgorithm: m.checksum,
	})
	if err != nil {
		return nil, err
	}
	m.id, m.filling = created.UploadId, make([]byte, 0, minChunk)
	return m, nil
}

func (m *multipart) Write(p []byte) (n int, err error) {
	for n < len(p) && m.err == nil {
		copied := copy(m.filling[len(m.filling):cap(m.filling)], p[n:])
		if n, m.filling = n+copied, m.filling[:len(m.filling)+copied]; len(m.filling) == cap(m.filling) {
			m.send()
		}
	}
	return n, m.err
}

func (m *multipart) await() {
	if m.sent != nil {
		m.err, m.sent = cmp.Or(m.err, <-m.sent), nil
	}
}

func (m *multipart) send() {
	if m.await(); m.err != nil {
		return
	}
	m.filling, m.sending = m.sending[:0], m.filling
	number, sent := int32(len(m.parts)+1), make(chan error, 1)
	if size := minChunk * int(1+number/500); cap(m.filling) < size {
		m.filling = make([]byte, 0, size)
	}
	m.sent = sent
	go func() {
		part, err := m.client.UploadPart(background, &s3.UploadPartInput{
			Bucket: &m.bucket, Key: &m.key, UploadId: m.id, PartNumber: &number, Body: bytes.NewReader(m.sending), ChecksumAlgorithm: m.checksum,
		})
		if err == nil {
			m.parts = append(m.parts, types.CompletedPart{PartNumber: &number, ETag: part.ETag, ChecksumCRC32: part.ChecksumCRC32})
		}
		sent <- err
	}()
}

func (m *multipart) Close() error {
	if len(m.filling) > 0 {
		m.send()
	}
	if m.await(); m.err == nil {
		_, m.err = m.client.CompleteMultipartUpload(background, &s3.CompleteMultipartUploadInput{
			Bucket: &m.bucket, Key: &m.key, UploadId: m.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: m.parts},
		})
		if errorCode(m.err) == "NoSuchUpload" { // an attempt whose reply was lost may have completed it
			_, m.err = m.client.HeadObject(background, &s3.HeadObjectInput{Bucket: &m.bucket, Key: &m.key})
		}
	}
	if m.err != nil { // or the chunks would be kept, and charged for
		_, _ = m.client.AbortMultipartUpload(background, &s3.AbortMultipartUploadInput{Bucket: &m.bucket, Key: &m.key, UploadId: m.id})
	}
	return m.err
}
