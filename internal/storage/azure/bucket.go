package azure

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"statvet/internal/storage/remote"
)

type bucket struct{ client *container.Client }

func (b bucket) List(ctx context.Context, query remote.Query) (remote.Page, error) {
	options := container.ListBlobsFlatOptions{Prefix: &query.Prefix, Include: container.ListBlobsInclude{Metadata: true}}
	if query.Limit > 0 {
		options.MaxResults = &query.Limit
	}
	if query.Token != "" {
		options.Marker = &query.Token
	}
	if !query.Shallow {
		out, err := b.client.NewListBlobsFlatPager(&options).NextPage(ctx)
		if err != nil || out.Segment == nil {
			return remote.Page{}, failure(err)
		}
		return page(out.Segment.BlobItems, nil, out.NextMarker), nil
	}
	out, err := b.client.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{
		Prefix: options.Prefix, Include: options.Include, MaxResults: options.MaxResults, Marker: options.Marker,
	}).NextPage(ctx)
	if err != nil || out.Segment == nil {
		return remote.Page{}, failure(err)
	}
	return page(out.Segment.BlobItems, out.Segment.BlobPrefixes, out.NextMarker), nil
}

func page(items []*container.BlobItem, folders []*container.BlobPrefix, next *string) remote.Page {
	p := remote.Page{Next: value(next)}
	for _, item := range items {
		properties := value(item.Properties)
		p.Objects = append(p.Objects, remote.Object{
			Key: key(value(item.Name), item.Metadata), Size: value(properties.ContentLength),
			Modified: value(properties.LastModified), Version: version(properties.ETag),
		})
	}
	for _, folder := range folders {
		p.Objects = append(p.Objects, remote.Object{Key: value(folder.Name)})
	}
	return p
}

// key ends in a slash for the empty blob that stands for a folder, in a
// hierarchical namespace and under Hadoop's wasb driver.
func key(name string, metadata map[string]*string) string {
	for field, text := range metadata {
		if strings.EqualFold(field, "hdi_isfolder") && strings.EqualFold(value(text), "true") {
			return strings.TrimSuffix(name, "/") + "/"
		}
	}
	return name
}

// version drops the quotes, which a header has and a listing has not.
func version(tag *azcore.ETag) string { return strings.Trim(string(value(tag)), `"`) }

func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}

func (b bucket) Head(ctx context.Context, name string) (remote.Object, error) {
	out, err := b.client.NewBlobClient(name).GetProperties(ctx, nil)
	if err != nil {
		return remote.Object{}, failure(err)
	}
	return remote.Object{Key: key(name, out.Metadata), Size: value(out.ContentLength), Modified: value(out.LastModified), Version: version(out.ETag)}, nil
}

func (b bucket) Read(ctx context.Context, name string, p []byte, offset int64) (int, error) {
	out, err := b.client.NewBlobClient(name).DownloadStream(ctx, &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: int64(len(p))}})
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok && refusal.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return 0, nil
	} else if err != nil {
		return 0, failure(err)
	}
	length := int64(-1)
	if out.ContentLength != nil {
		length = *out.ContentLength
	}
	return remote.ReadRange(p, offset, out.Body, value(out.ContentRange), length)
}

// failure classifies an error, or with nil a listing that lacks its list.
func failure(err error) error {
	if err == nil {
		return remote.Malformed("the answer is not a listing of blobs")
	}
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return remote.StatusError(refusal.StatusCode, refusal.RawResponse.Header, refusal.ErrorCode)
	}
	return remote.NetworkError(err)
}
