// Package azure reads Azure Blob Storage and Data Lake Storage Gen2, both through
// the Blob API, which lists a whole prefix at once.
package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"statvet/internal/storage/remote"
)

const (
	endpointKey   = "adls.endpoint"
	connectionKey = "adls.connection-string"
	sasKey        = "adls.sas-token"
	tokenKey      = "adls.token"
	nameKey       = "adls.auth.shared-key.account.name"
	sharedKey     = "adls.auth.shared-key.account.key"
)

// Service opens containers, which share its connections and credentials.
type Service struct {
	properties remote.Properties
	options    container.ClientOptions
	identity   func(context.Context) (azcore.TokenCredential, error)
}

// New checks the properties, and touches neither a file nor the network.
func New(p remote.Properties, meter *remote.Meter) (*Service, error) {
	_, err := p.Endpoint(endpointKey)
	s := &Service{properties: p, identity: remote.Lazy(defaultIdentity)}
	s.options.Transport, s.options.Retry = meter.HTTPClient(), policy.RetryOptions{MaxRetries: -1}
	return s, errors.Join(err, p.Together(nameKey, sharedKey))
}

func defaultIdentity(ctx context.Context) (azcore.TokenCredential, error) {
	identity, err := azidentity.NewDefaultAzureCredential(nil)
	if err == nil {
		_, err = identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{"https://storage.azure.com/.default"}})
	}
	if err != nil {
		return nil, fmt.Errorf("no Azure credentials (run az login, or set AZURE_CLIENT_ID and its secret, or the property %s.ACCOUNT): %s",
			sasKey, strings.Join(strings.Fields(err.Error()), " "))
	}
	return identity, nil
}

// account is the storage account of a location.
type account struct{ name, host string }

// access is what one source of settings says about an account.
type access struct{ connection, endpoint, sas, key, token string }

func (a account) fromProperties(p remote.Properties) access {
	own := func(key string) string { return p.Get(key+"."+a.host, key+"."+a.name, key) }
	found := access{endpoint: p.Get(endpointKey), sas: own(sasKey), token: p.Get(tokenKey)}
	// To Iceberg's Java library, a connection string is an endpoint.
	if connection := own(connectionKey); strings.HasPrefix(connection, "http") {
		found.endpoint = connection
	} else if a.owns(connection) {
		found.connection = connection
	}
	if p.Get(nameKey) == a.name {
		found.key = p.Get(sharedKey)
	}
	return found
}

func (a account) fromEnvironment() (found access) {
	if connection := strings.TrimSpace(os.Getenv("AZURE_STORAGE_CONNECTION_STRING")); a.owns(connection) {
		found.connection = connection
	}
	if name := os.Getenv("AZURE_STORAGE_ACCOUNT"); name == "" || name == a.name {
		found.key, found.sas = os.Getenv("AZURE_STORAGE_KEY"), os.Getenv("AZURE_STORAGE_SAS_TOKEN")
	}
	return found
}

// owns keeps another account's connection string from reading its container of the same name.
func (a account) owns(connection string) bool {
	return strings.Contains(connection+";", "AccountName="+a.name+";") || strings.Contains(connection, "//"+a.name+".")
}

// endpoint refuses a host outside Azure, since whoever may create a table chooses
// its location, and the host would be sent the user's token.
func (a account) endpoint() (string, error) {
	labels := strings.SplitN(a.host, ".", 3)
	clouds := []string{"core.windows.net", "core.usgovcloudapi.net", "core.chinacloudapi.cn", "fabric.microsoft.com"}
	if len(labels) < 3 || !slices.Contains(clouds, labels[2]) || url.PathEscape(a.name) != a.name || strings.ContainsAny(a.name, "@:") {
		return "", fmt.Errorf("%s is no storage account of Azure; for another server set the property %s", a.host, endpointKey)
	}
	return "https://" + a.name + ".blob." + labels[2], nil
}

// Open returns the client of "container@account.dfs.core.windows.net". It takes the
// credentials of the catalog, or else of the properties, the environment or the
// SDK's default chain.
func (s *Service) Open(ctx context.Context, authority string, vended remote.Properties) (remote.Bucket, error) {
	name, host, _ := strings.Cut(strings.ToLower(authority), "@")
	if name == "" || host == "" {
		return nil, errors.New("the location names no container; write abfss://container@account.dfs.core.windows.net/path")
	}
	a := account{host: host}
	a.name, _, _ = strings.Cut(host, ".")
	own := a.fromProperties(s.properties)
	var chosen access
	for _, source := range []access{a.fromProperties(vended), own, a.fromEnvironment()} {
		if source != (access{endpoint: source.endpoint}) {
			chosen = source
			break
		}
	}
	chosen.endpoint = cmp.Or(own.endpoint, chosen.endpoint)
	client, err := s.client(ctx, a, name, chosen)
	return bucket{client}, err
}

func (s *Service) client(ctx context.Context, a account, name string, how access) (_ *container.Client, err error) {
	if how.connection != "" {
		return container.NewClientFromConnectionString(how.connection, name, &s.options)
	}
	if how.endpoint == "" {
		if how.endpoint, err = a.endpoint(); err != nil {
			return nil, err
		}
	}
	address := strings.TrimRight(strings.Replace(how.endpoint, ".dfs.", ".blob.", 1), "/") + "/" + url.PathEscape(name)
	switch {
	case how.sas != "":
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(how.sas, "?"), &s.options)
	case how.key != "":
		key, err := container.NewSharedKeyCredential(a.name, how.key)
		if err != nil {
			return nil, fmt.Errorf("the key of account %s: %w", a.name, err)
		}
		return container.NewClientWithSharedKeyCredential(address, key, &s.options)
	case how.token != "":
		return container.NewClient(address, staticToken(how.token), &s.options)
	}
	identity, err := s.identity(ctx)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, identity, &s.options)
}

type staticToken string

func (t staticToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: string(t), ExpiresOn: time.Now().Add(time.Hour)}, nil
}
