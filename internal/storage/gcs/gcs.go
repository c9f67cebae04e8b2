// Package gcs reads Google Cloud Storage through its JSON API.
package gcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	sdk "google.golang.org/api/storage/v1"

	"statvet/internal/storage/remote"
)

const (
	hostKey     = "gcs.service.host"
	tokenKey    = "gcs.oauth2.token"
	noAuthKey   = "gcs.no-auth"
	defaultHost = "https://storage.googleapis.com"

	objectFields = "name,size,updated,generation"
	// tokenTimeout bounds a renewal, which no request's context reaches.
	tokenTimeout = 30 * time.Second
)

// Service opens buckets, which share its connections and credentials.
type Service struct {
	properties remote.Properties
	http       *http.Client
	// host is empty unless the user chose one.
	host      string
	anonymous bool
	tokens    func(context.Context) (oauth2.TokenSource, error)
}

// New checks the properties, and touches neither a file nor the network.
func New(p remote.Properties, meter *remote.Meter) (*Service, error) {
	host, hostErr := p.Endpoint(hostKey)
	anonymous, authErr := p.Bool(noAuthKey)
	if emulator := strings.TrimSpace(os.Getenv("STORAGE_EMULATOR_HOST")); host == "" && emulator != "" {
		if host, anonymous = strings.TrimRight(emulator, "/"), true; !strings.Contains(host, "://") {
			host = "http://" + host
		}
	}
	return &Service{properties: p, http: meter.HTTPClient(), host: host, anonymous: anonymous, tokens: remote.Lazy(defaultTokens)}, errors.Join(hostErr, authErr)
}

func defaultTokens(context.Context) (oauth2.TokenSource, error) {
	lasting := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout})
	tokens, err := google.DefaultTokenSource(lasting, sdk.DevstorageReadOnlyScope)
	if err == nil {
		_, err = tokens.Token()
	}
	if err != nil {
		return nil, fmt.Errorf("no Google credentials (set GOOGLE_APPLICATION_CREDENTIALS, or the property %s or %s): %w", tokenKey, noAuthKey, err)
	}
	return tokens, nil
}

// Open returns a bucket's client. A catalog's token replaces the user's credentials,
// and only that token goes to a host of the catalog's choice.
func (s *Service) Open(ctx context.Context, name string, vended remote.Properties) (remote.Bucket, error) {
	if name == "" || strings.ContainsAny(name, "@:?# ") {
		return nil, errors.New("the location names no valid bucket; write gs://bucket/path")
	}
	client, host := *s.http, s.host
	if vendedHost, err := vended.Endpoint(hostKey); err == nil && vended.Get(tokenKey) != "" {
		host = cmp.Or(host, vendedHost)
	}
	if token := cmp.Or(vended.Get(tokenKey), s.properties.Get(tokenKey)); token != "" {
		client.Transport = &oauth2.Transport{Base: client.Transport, Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}
	} else if !s.anonymous {
		tokens, err := s.tokens(ctx)
		if err != nil {
			return nil, err
		}
		client.Transport = &oauth2.Transport{Base: client.Transport, Source: tokens}
	}
	endpoint := strings.TrimSuffix(cmp.Or(host, defaultHost), "/storage/v1") + "/storage/v1/"
	api, err := sdk.NewService(ctx, option.WithHTTPClient(&client), option.WithEndpoint(endpoint))
	if err != nil {
		return nil, err
	}
	b := &bucket{objects: api.Objects, name: name}
	if project := s.properties.Get("gcs.user-project"); project != "" {
		b.options = []googleapi.CallOption{googleapi.QueryParameter("userProject", project)}
	}
	return b, nil
}

type bucket struct {
	objects *sdk.ObjectsService
	name    string
	options []googleapi.CallOption
}

func (b *bucket) List(ctx context.Context, query remote.Query) (remote.Page, error) {
	call := b.objects.List(b.name).Context(ctx).Prefix(query.Prefix).Fields("kind,nextPageToken,prefixes,items(" + objectFields + ")")
	if query.Shallow {
		call.Delimiter("/")
	}
	if query.Limit > 0 {
		call.MaxResults(int64(query.Limit))
	}
	if query.Token != "" {
		call.PageToken(query.Token)
	}
	out, err := call.Do(b.options...)
	if err != nil {
		return remote.Page{}, failure(err)
	}
	if out == nil || out.Kind != "storage#objects" {
		return remote.Page{}, remote.Malformed("the answer is not a Cloud Storage listing")
	}
	page := remote.Page{Next: out.NextPageToken}
	for _, item := range out.Items {
		page.Objects = append(page.Objects, object(item))
	}
	for _, folder := range out.Prefixes {
		page.Objects = append(page.Objects, remote.Object{Key: folder})
	}
	return page, nil
}

func object(o *sdk.Object) remote.Object {
	modified, _ := time.Parse(time.RFC3339, o.Updated) // the generation tells versions apart
	return remote.Object{Key: o.Name, Size: int64(o.Size), Modified: modified, Version: fmt.Sprint(o.Generation)}
}

func (b *bucket) Head(ctx context.Context, key string) (remote.Object, error) {
	out, err := b.objects.Get(b.name, key).Context(ctx).Fields(objectFields).Do(b.options...)
	if err != nil {
		return remote.Object{}, failure(err)
	}
	return object(out), nil
}

func (b *bucket) Read(ctx context.Context, key string, p []byte, offset int64) (int, error) {
	call := b.objects.Get(b.name, key).Context(ctx)
	call.Header().Set("Range", remote.RangeHeader(p, offset))
	response, err := call.Download(b.options...) //nolint:bodyclose // ReadRange closes it
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok && refusal.Code == http.StatusRequestedRangeNotSatisfiable {
		return 0, nil
	} else if err != nil {
		return 0, failure(err)
	}
	return remote.ReadRange(p, offset, response.Body, response.Header.Get("Content-Range"), response.ContentLength)
}

func failure(err error) error {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		return remote.StatusError(refusal.Code, refusal.Header, cmp.Or(refusal.Message, refusal.Body))
	}
	return remote.NetworkError(err)
}
