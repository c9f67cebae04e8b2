package storage_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"statvet/internal/storage"
	"statvet/internal/storage/storagetest"
)

// TestMain keeps the AWS SDK from the user's files and from the metadata address.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "AZURE_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newRouter(t *testing.T, properties map[string]string) *storage.Router {
	t.Helper()
	router, err := storage.New(properties, 0)
	if err != nil {
		t.Fatal(err)
	}
	return router
}

func putLocal(t *testing.T, dir string) func(map[string][]byte) {
	clock := time.Now().Add(-time.Hour) // the system's may not tick between two writes
	return func(files map[string][]byte) {
		clock = clock.Add(time.Second)
		for path, data := range files {
			folder, name := filepath.Split(dir + "/" + path)
			err := os.MkdirAll(folder, 0o750)
			if err == nil && name != "" {
				if err = os.WriteFile(folder+name, data, 0o600); err == nil {
					err = os.Chtimes(folder+name, clock, clock)
				}
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

func putS3(bucket *storagetest.S3, prefix string) func(map[string][]byte) {
	return func(files map[string][]byte) {
		for path, data := range files {
			bucket.Put(prefix+path, data)
		}
	}
}

func TestContractOnLocalFiles(t *testing.T) {
	dir := t.TempDir()
	storagetest.Contract(t, storagetest.Store{Storage: newRouter(t, nil), Root: dir, Put: putLocal(t, dir)})
}

func TestContractThroughARewrite(t *testing.T) {
	dir := t.TempDir()
	router := newRouter(t, map[string]string{"storage.rewrite": "dbfs:/mnt/lake=" + dir})
	storagetest.Contract(t, storagetest.Store{Storage: router, Root: "dbfs:/mnt/lake", Put: putLocal(t, dir)})
}

func TestContractOnTheStandInForS3(t *testing.T) {
	for root, share := range map[string]float64{"s3://lake": 0, "s3a://lake": 0.1} {
		t.Run(root, func(t *testing.T) {
			t.Parallel()
			bucket := &storagetest.S3{}
			router := newRouter(t, storagetest.S3Properties(serve(t, &storagetest.Faults{Next: bucket, Share: share})))
			storagetest.Contract(t, storagetest.Store{Storage: router, Root: root, Put: putS3(bucket, ""), Flat: true})
		})
	}
}
