package lakehouse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"statvet/internal/redact"
)

const (
	headerPrefix = "header."
	// A busy server is asked again after 0.2, 0.4 and 0.8 seconds.
	busyRetries    = 3
	firstRetryWait = 200 * time.Millisecond
	// maxErrorBytes has room for the stack traces that Java servers add.
	maxErrorBytes = 1 << 20
	maxRedirects  = 5
)

// restClient sends authenticated GET requests to one REST catalog.
type restClient struct {
	http *http.Client
	// base ends in "/v1/".
	base    string
	header  http.Header
	tokens  oauth2.TokenSource
	timeout time.Duration
}

func newRESTClient(address *url.URL, properties map[string]string, timeout time.Duration) *restClient {
	base := url.URL{Scheme: address.Scheme, User: address.User, Host: address.Host}
	c := &restClient{
		http: &http.Client{
			Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute},
			CheckRedirect: stayOnServer,
			Timeout:       timeout,
		},
		base:    base.String() + strings.TrimSuffix(strings.TrimRight(address.EscapedPath(), "/"), "/v1") + "/v1/",
		header:  http.Header{"Accept": {"application/json"}, "User-Agent": {"statvet"}},
		timeout: timeout,
	}
	for key, value := range properties {
		if name, ok := strings.CutPrefix(key, headerPrefix); ok {
			c.header.Set(name, value)
		}
	}
	if token := strings.TrimSpace(properties["token"]); token != "" {
		c.tokens = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})
	} else if credential := strings.TrimSpace(properties["credential"]); credential != "" {
		id, secret, found := strings.Cut(credential, ":")
		if !found {
			id, secret = "", credential
		}
		flow := clientcredentials.Config{
			ClientID: id, ClientSecret: secret, AuthStyle: oauth2.AuthStyleInParams,
			TokenURL: cmp.Or(properties["oauth2-server-uri"], c.base+"oauth/tokens"),
			Scopes:   []string{cmp.Or(properties["scope"], "catalog")},
		}
		// Tokens are renewed for as long as the catalog is open, whatever context opened it.
		c.tokens = flow.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, c.http))
	}
	return c
}

// stayOnServer keeps credentials from following a redirect elsewhere.
func stayOnServer(next *http.Request, earlier []*http.Request) error {
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		return fmt.Errorf("redirected to %s://%s; use that address if it is the catalog", next.URL.Scheme, next.URL.Host)
	}
	if len(earlier) > maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	return nil
}

// get decodes the answer for an escaped path below "/v1/" into result.
func (c *restClient) get(ctx context.Context, path string, params url.Values, result any) error {
	for attempt := 0; ; attempt++ {
		err := c.getOnce(ctx, path, params, result)
		if refusal, ok := errors.AsType[*statusError](err); !ok || !refusal.busy() || attempt == busyRetries {
			return err
		}
		select {
		case <-time.After(firstRetryWait << attempt):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *restClient) getOnce(parent context.Context, path string, params url.Values, result any) error {
	ctx, cancel := context.WithTimeout(parent, c.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+path, nil)
	if err != nil {
		return err
	}
	request.URL.RawQuery, request.Header = params.Encode(), c.header.Clone()
	var issued []string
	if c.tokens != nil {
		token, err := c.tokens.Token()
		if err != nil {
			return fmt.Errorf("getting an OAuth2 token: %w", err)
		}
		request.Header.Set("Authorization", "Bearer "+token.AccessToken)
		issued = []string{token.AccessToken}
	}
	return redact.Error(timeoutError(parent, ctx, c.timeout, c.send(request, result)), issued)
}

func (c *restClient) send(request *http.Request, result any) error {
	response, err := c.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // callers say what was asked for
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // nothing was written
	if response.StatusCode != http.StatusOK {
		var body struct{ Error struct{ Message string } }
		_ = json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&body) // a proxy's page has no message
		return &statusError{status: response.StatusCode, message: body.Error.Message}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxMetadataBytes)).Decode(result); err != nil {
		return fmt.Errorf("the answer is not an Iceberg REST catalog's JSON: %w", err)
	}
	return nil
}

// statusError is a refusal. It matches fs.ErrNotExist and fs.ErrPermission.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.status, http.StatusText(e.status))
	if e.message != "" {
		text += ": " + e.message
	}
	if e.status == http.StatusUnauthorized {
		text += " (check the token or credential property)"
	}
	return text
}

func (e *statusError) Is(target error) bool {
	return target == fs.ErrNotExist && e.status == http.StatusNotFound ||
		target == fs.ErrPermission && (e.status == http.StatusUnauthorized || e.status == http.StatusForbidden)
}

func (e *statusError) busy() bool {
	return e.status == http.StatusTooManyRequests || e.status >= http.StatusBadGateway && e.status <= http.StatusGatewayTimeout
}
