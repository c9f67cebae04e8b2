package lakehouse_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"statvet/lakehouse"
)

func TestRESTTokenIsReplacedWhenRefused(t *testing.T) {
	var issued, uses atomic.Int32
	target := startREST(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			if r.FormValue("audience") != "lake" {
				return refuse(w, http.StatusBadRequest, "no audience")
			}
			uses.Store(0)
			return reply(w, http.StatusOK, object{"access_token": fmt.Sprint("token", issued.Add(1))}) // without an expiry
		}
		valid := r.Header.Get("Authorization") == fmt.Sprint("Bearer token", issued.Load()) && uses.Add(1) <= 7
		return !valid && refuse(w, http.StatusUnauthorized, "expired")
	})
	wantAllTables(t, open(t, target+"?audience=lake", map[string]string{"token": "stale", "credential": "me:secret"}))
	equal(t, "tokens issued", issued.Load(), int32(2))
}

func TestRESTSignsBesideABearerToken(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	target := startREST(t, func(w http.ResponseWriter, r *http.Request) bool {
		signature := r.Header.Get("Authorization")
		valid := strings.HasPrefix(signature, "AWS4-HMAC-SHA256 Credential=id/") && strings.Contains(signature, "/eu-west-1/glue/aws4_request") &&
			r.Header.Get("Original-Authorization") == "Bearer bearer" && r.Header.Get("X-Amz-Security-Token") == "session"
		return !valid && reply(w, http.StatusForbidden, object{"message": "Credential should be scoped to correct service"})
	})
	properties := map[string]string{
		"rest.sigv4-enabled": "True", "rest.signing-region": "eu-west-1", "token": "bearer",
		"rest.access-key-id": "id", "rest.secret-access-key": "secret", "rest.session-token": "session",
	}
	wantAllTables(t, open(t, target+"?rest.signing-name=glue", properties))
	_, err := lakehouse.OpenCatalog(t.Context(), target, lakehouse.CatalogOptions{Properties: properties})
	if err == nil || !strings.Contains(err.Error(), "scoped to correct service") {
		t.Errorf("under the wrong name: %v", err)
	}
}

// grantsOf returns the storage properties of the table a.t by folder, as first given and as renewed.
func grantsOf(t *testing.T, properties map[string]string, load func(http.ResponseWriter, *http.Request) bool) map[string]string {
	target := startREST(t, func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/tables/t") && load(w, r)
	})
	grants := map[string]string{}
	catalog, err := lakehouse.OpenCatalog(t.Context(), target, lakehouse.CatalogOptions{Properties: properties,
		Grant: func(folder string, given map[string]string, renew func(context.Context) (map[string]string, error)) {
			renewed, err := renew(t.Context())
			check(t, err)
			equal(t, "renewed properties", renewed, given)
			grants[folder] = fmt.Sprint(given)
		}})
	check(t, err)
	defer catalog.Close()
	_, err = catalog.Table(t.Context(), "a", "t")
	check(t, err)
	return grants
}

func TestRESTVendsTheNearestCredentialForEachFolder(t *testing.T) {
	key := func(prefix, id string) object {
		return object{"prefix": prefix, "config": object{"s3.access-key-id": id}}
	}
	load := func(w http.ResponseWriter, r *http.Request) bool {
		return r.Header.Get("X-Iceberg-Access-Delegation") == "vended-credentials" && reply(w, http.StatusOK, object{
			"metadata-location":   "s3://b/t/metadata/v1.json",
			"metadata":            object{"location": "s3://b/t/", "properties": object{"write.data.path": "s3://data/t"}},
			"config":              object{"s3.access-key-id": "table", "client.region": "r", "token": "not for storage"},
			"storage-credentials": []object{key("s3a://b/t/", "long"), key("s3://b", "short"), key("s3://added/files", "added")},
		})
	}
	equal(t, "grants", grantsOf(t, nil, load), map[string]string{
		"s3://b/t":         "map[client.region:r s3.access-key-id:long]",
		"s3://data/t":      "map[client.region:r s3.access-key-id:table]",
		"s3://added/files": "map[client.region:r s3.access-key-id:added]",
	})
	equal(t, "grants when none are asked for", len(grantsOf(t, map[string]string{"header.x-iceberg-access-delegation": ""}, load)), 0)
}

func TestRESTLoadsATableWhoseCredentialsAreRefused(t *testing.T) {
	grants := grantsOf(t, nil, func(w http.ResponseWriter, r *http.Request) bool {
		return r.Header.Get("X-Iceberg-Access-Delegation") != "" && refuse(w, http.StatusForbidden, "not authorized to read data")
	})
	equal(t, "grants", len(grants), 0)
}
