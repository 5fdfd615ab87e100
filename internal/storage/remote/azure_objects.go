package remote

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// azureObjects is a container, which may have Data Lake's hierarchical namespace.
type azureObjects struct{ *container.Client }

func (azureObjects) status(err error) int {
	if failed, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return failed.StatusCode
	}
	return 0
}

// isFolder reports whether a blob stands for a directory. The case of a key depends on how it came.
func isFolder(metadata map[string]*string) bool {
	for key, v := range metadata {
		if strings.EqualFold(key, "hdi_isfolder") {
			return strings.EqualFold(value(v), "true")
		}
	}
	return false
}

func (a azureObjects) get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, entry, error) {
	o, err := a.NewBlobClient(key).DownloadStream(ctx, &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: max(length, 0)}})
	if err != nil {
		return nil, entry{}, err
	}
	return o.Body, entry{size: wholeSize(value(o.ContentRange), value(o.ContentLength)), modified: value(o.LastModified)}, nil
}

func (a azureObjects) head(ctx context.Context, key string) (entry, error) {
	o, err := a.NewBlobClient(key).GetProperties(ctx, nil)
	return entry{size: value(o.ContentLength), modified: value(o.LastModified), dir: isFolder(o.Metadata)}, err
}

func (a azureObjects) page(ctx context.Context, q query) (entries []entry, next string, err error) {
	var blobs []*container.BlobItem
	include := container.ListBlobsInclude{Metadata: true}
	if q.delimiter == "" {
		page, err := a.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{
			Prefix: &q.prefix, Marker: optional(q.token), MaxResults: &q.most, Include: include,
		}).NextPage(ctx)
		if err != nil {
			return nil, "", err
		}
		blobs, next = value(page.Segment).BlobItems, value(page.NextMarker)
	} else {
		page, err := a.NewListBlobsHierarchyPager(q.delimiter, &container.ListBlobsHierarchyOptions{
			Prefix: &q.prefix, Marker: optional(q.token), MaxResults: &q.most, Include: include,
		}).NextPage(ctx)
		if err != nil {
			return nil, "", err
		}
		blobs, next = value(page.Segment).BlobItems, value(page.NextMarker)
		for _, dir := range value(page.Segment).BlobPrefixes {
			entries = append(entries, entry{name: value(dir.Name)})
		}
	}
	for _, o := range blobs {
		is := value(o.Properties)
		entries = append(entries, entry{name: value(o.Name), size: value(is.ContentLength), modified: value(is.LastModified), dir: isFolder(o.Metadata)})
	}
	return entries, next, nil
}

// validation has Azure check a body that travels without TLS. TLS checks the others, far faster than MD5.
func validation(to *blockblob.Client, data []byte) blob.TransferValidationType {
	if strings.HasPrefix(to.URL(), "https:") {
		return nil
	}
	sum := md5.Sum(data)
	return blob.TransferValidationTypeMD5(sum[:])
}

// target returns the client of a blob that is to be written, unless Azure would give it another name.
func (a azureObjects) target(key string) (*blockblob.Client, error) {
	if strings.Contains(key+"/", "./") || strings.Contains(key, `\`) {
		return nil, errors.New("no name on Azure can end in a dot or hold a backslash; change the name or the partition's value")
	}
	return a.NewBlockBlobClient(key), nil
}

func (a azureObjects) put(ctx context.Context, key string, data []byte) error {
	to, err := a.target(key)
	if err == nil {
		_, err = to.Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), &blockblob.UploadOptions{TransactionalValidation: validation(to, data)})
	}
	return err
}

// blocks is a blob that is made of blocks. Their names are this upload's own.
type blocks struct {
	*blockblob.Client
	upload string
	ids    []string
}

func (a azureObjects) begin(_ context.Context, key string) (chunked, error) {
	to, err := a.target(key)
	if err != nil {
		return nil, err
	}
	return &blocks{Client: to, upload: rand.Text()}, nil
}

func (b *blocks) send(ctx context.Context, data []byte, last bool) error {
	id := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s%06d", b.upload, len(b.ids)))
	_, err := b.StageBlock(ctx, id, streaming.NopCloser(bytes.NewReader(data)), &blockblob.StageBlockOptions{TransactionalValidation: validation(b.Client, data)})
	if b.ids = append(b.ids, id); err == nil && last {
		_, err = b.CommitBlockList(ctx, b.ids, nil)
	}
	return err
}

// abort has no request to make: Azure drops blocks that are not committed within a week.
func (*blocks) abort(context.Context) error { return nil }

func (a azureObjects) copy(ctx context.Context, from, to string, _ int64) error {
	target, err := a.target(to)
	if err != nil {
		return err
	}
	started, err := target.StartCopyFromURL(ctx, a.NewBlobClient(from).URL(), nil)
	state, why := value(started.CopyStatus), ""
	if bloberror.HasCode(err, bloberror.PendingCopyOperation) { // by an attempt whose reply was lost, or a writer that died
		state, err = blob.CopyStatusTypePending, nil
	}
	for attempt := 1; err == nil && state == blob.CopyStatusTypePending; attempt++ {
		if err = pause(ctx, backoff(attempt)); err == nil {
			var now blob.GetPropertiesResponse
			now, err = target.GetProperties(ctx, nil)
			state, why = value(now.CopyStatus), value(now.CopyStatusDescription)
		}
	}
	if err == nil && state != blob.CopyStatusTypeSuccess {
		return fmt.Errorf("the copy ended as %s: %s", state, why)
	}
	return err
}

func (a azureObjects) delete(ctx context.Context, key string) error {
	_, err := a.NewBlobClient(key).Delete(ctx, nil)
	if bloberror.HasCode(err, bloberror.SnapshotsPresent) { // a hierarchical namespace refuses this option
		_, err = a.NewBlobClient(key).Delete(ctx, &blob.DeleteOptions{DeleteSnapshots: new(blob.DeleteSnapshotsOptionTypeInclude)})
	}
	// There a directory with entries stays, and no name ends in a slash.
	if bloberror.HasCode(err, "DirectoryIsNotEmpty", "OperationNotSupportedOnDirectory") || strings.HasSuffix(key, "/") && a.status(err) == http.StatusBadRequest {
		return nil
	}
	return err
}
