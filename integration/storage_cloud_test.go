//go:build integration && matrix

package integration

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"google.golang.org/api/option"
	gcs "google.golang.org/api/storage/v1"

	"statvet/integration/lab"
)

func storageGCS(t *testing.T) storageFolder {
	host, bucket := lab.Setting(t, "gcs", "STATVET_LAB_GCS"), storageName()
	api, err := gcs.NewService(t.Context(), option.WithHTTPClient(&http.Client{}), option.WithEndpoint(host+"/storage/v1/"))
	storageMust(t, err)
	_, err = api.Buckets.Insert("lab", &gcs.Bucket{Name: bucket}).Do()
	storageMust(t, err)
	return storageFolder{root: "gs://" + bucket + "/lake", properties: map[string]string{"gcs.service.host": host, "gcs.no-auth": "true"}, flat: true,
		put: func(ctx context.Context, path string, data []byte) error {
			_, err := api.Objects.Insert(bucket, &gcs.Object{Name: "lake/" + path}).Media(bytes.NewReader(data)).Context(ctx).Do()
			return err
		}}
}

func TestGCSContract(t *testing.T) {
	t.Parallel()
	storageGCS(t).contract(t)
}

func TestGCSAuditEqualsTheLocalOneThoughRequestsFail(t *testing.T) {
	t.Parallel()
	storageGCS(t).auditUnreliable(t, "gcs.service.host")
}

func TestGCSEmulatorFromTheEnvironment(t *testing.T) {
	f := storageGCS(t)
	t.Setenv("STORAGE_EMULATOR_HOST", strings.TrimPrefix(f.properties["gcs.service.host"], "http://"))
	storageWantRows(t, f.oneTable(t))
}

// storageAzure marks folders as a hierarchical namespace and Hadoop's wasb driver do.
func storageAzure(t *testing.T, scheme string) (storageFolder, *container.Client) {
	endpoint, key, name := lab.Setting(t, "azure", "STATVET_LAB_AZURE"), lab.Setting(t, "azure", "STATVET_LAB_AZURE_KEY"), storageName()
	credential, err := container.NewSharedKeyCredential("lab", key)
	storageMust(t, err)
	client, err := container.NewClientWithSharedKeyCredential(endpoint+"/"+name, credential, nil)
	storageMust(t, err)
	_, err = client.Create(t.Context(), nil)
	storageMust(t, err)
	return storageFolder{
		root: scheme + "://" + name + "@lab.dfs.core.windows.net/lake", flat: true,
		properties: map[string]string{"adls.endpoint": endpoint, "adls.auth.shared-key.account.name": "lab", "adls.auth.shared-key.account.key": key},
		put: func(ctx context.Context, path string, data []byte) error {
			options := &blockblob.UploadBufferOptions{}
			path, folder := strings.CutSuffix(path, "/")
			if folder {
				options.Metadata = map[string]*string{"hdi_isfolder": new("true")}
			}
			_, err := client.NewBlockBlobClient("lake/"+path).UploadBuffer(ctx, data, options)
			return err
		},
	}, client
}

func TestAzureContract(t *testing.T) {
	t.Parallel()
	f, _ := storageAzure(t, "abfss")
	f.contract(t)
}

func TestAzureAuditEqualsTheLocalOneThoughRequestsFail(t *testing.T) {
	t.Parallel()
	f, _ := storageAzure(t, "wasbs")
	f.auditUnreliable(t, "adls.endpoint")
}

func TestAzureCredentials(t *testing.T) {
	f, client := storageAzure(t, "abfs")
	table, endpoint := f.oneTable(t), f.properties["adls.endpoint"]
	storageWantFailure(t, "403", "aHVudGVyMg==", f.with("adls.auth.shared-key.account.key", "aHVudGVyMg==").args(table)...)

	withToken := func(expiry time.Time) (args []string, signature string) {
		signed, err := client.GetSASURL(sas.ContainerPermissions{Read: true, List: true}, expiry, nil)
		storageMust(t, err)
		_, token, _ := strings.Cut(signed, "?")
		_, signature, _ = strings.Cut(token, "sig=")
		return f.with("adls.sas-token.lab.dfs.core.windows.net", token).args(table), signature[:20]
	}
	args, _ := withToken(time.Now().Add(time.Hour))
	storageWantRows(t, args...)
	args, signature := withToken(time.Now().Add(-time.Hour))
	storageWantFailure(t, "403", signature, args...)

	t.Setenv("AZURE_STORAGE_CONNECTION_STRING",
		"DefaultEndpointsProtocol=http;AccountName=lab;AccountKey="+f.properties["adls.auth.shared-key.account.key"]+";BlobEndpoint="+endpoint)
	storageWantRows(t, table)
}
