package lakehouse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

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
	// statusTokenExpired is the REST specification's own.
	statusTokenExpired = 419
)

// restClient sends authenticated GET requests to one REST catalog.
type restClient struct {
	http *http.Client
	// base ends in "/v1/".
	base    string
	header  http.Header
	tokens  *tokens
	signer  *signer
	timeout time.Duration
}

func newRESTClient(ctx context.Context, address *url.URL, properties map[string]string, timeout time.Duration) (*restClient, error) {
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
	c.tokens = newTokens(properties, c.base+"oauth/tokens", c.http)
	var err error
	c.signer, err = newSigner(ctx, address.Hostname(), properties)
	return c, err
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
func (c *restClient) get(ctx context.Context, path string, params url.Values, extra http.Header, result any) error {
	for attempt := 0; ; attempt++ {
		err := c.getOnce(ctx, path, params, extra, result)
		refusal, ok := errors.AsType[*statusError](err)
		if !ok || !refusal.busy() && (!refusal.tokenDropped || attempt > 0) || attempt == busyRetries {
			return err
		}
		select {
		case <-time.After(firstRetryWait << attempt):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *restClient) getOnce(parent context.Context, path string, params url.Values, extra http.Header, result any) error {
	ctx, cancel := context.WithTimeout(parent, c.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+path, nil)
	if err != nil {
		return err
	}
	request.URL.RawQuery, request.Header = params.Encode(), c.header.Clone()
	maps.Copy(request.Header, extra)
	maps.DeleteFunc(request.Header, func(_ string, values []string) bool { return values[0] == "" })
	token, err := c.tokens.get(ctx)
	if err != nil {
		return fmt.Errorf("getting an OAuth2 token: %w", timeoutError(parent, ctx, c.timeout, err))
	} else if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	var issued []string
	if c.signer != nil {
		if issued, err = c.signer.sign(request); err != nil {
			return err
		}
	}
	err = c.send(request, result)
	if refusal, ok := errors.AsType[*statusError](err); ok && (refusal.status == http.StatusUnauthorized || refusal.status == statusTokenExpired) {
		refusal.tokenDropped = c.tokens.drop(token)
	}
	return redact.Error(timeoutError(parent, ctx, c.timeout, err), append(issued, token))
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
		var body struct {
			Error struct{ Message string }
			// Message is where AWS explains a signature that it refuses.
			Message string
		}
		_ = json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&body) // a proxy's page has no message
		return &statusError{status: response.StatusCode, message: cmp.Or(body.Error.Message, body.Message)}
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
	// tokenDropped is set if the next request will have a new token.
	tokenDropped bool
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
