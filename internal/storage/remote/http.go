package remote

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// idleConnections keeps a connection for each reader of footers, at any concurrency in use.
const idleConnections = 512

// HTTPClient returns a client that counts the bytes that it receives. It follows
// no redirect, which would take credentials to another server.
func (m *Meter) HTTPClient(adjust ...func(*http.Transport)) *http.Client {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: 15 * time.Second,
		DisableCompression: true, // ranges are of the stored bytes
	}
	for _, change := range adjust {
		change(transport)
	}
	return &http.Client{
		Transport:     countingTransport{m, transport},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type countingTransport struct {
	meter *Meter
	next  http.RoundTripper
}

func (t countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = countingBody{response.Body, t.meter}
	}
	return response, err
}

type countingBody struct {
	io.ReadCloser
	meter *Meter
}

func (b countingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.meter.Received(n)
	return n, err
}

// RangeHeader asks for the bytes that fill p.
func RangeHeader(p []byte, offset int64) string {
	return fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)
}

// ReadRange fills p from the answer to RangeHeader, and closes its body. It returns
// less than len(p) only where the headers show that the object ends there.
func ReadRange(p []byte, offset int64, body io.ReadCloser, contentRange string, contentLength int64) (int, error) {
	defer body.Close()
	first, size := int64(0), contentLength // without a Content-Range, the whole object follows
	if contentRange != "" {
		var last int64
		if _, err := fmt.Sscanf(strings.TrimSpace(contentRange), "bytes %d-%d/%d", &first, &last, &size); err != nil {
			return 0, Malformed("the answer has the Content-Range %q", contentRange)
		}
	}
	if size >= 0 && offset >= size {
		return 0, nil
	}
	if first != offset || size < 0 {
		return 0, &Error{Message: "the server does not answer with the range that was asked for"}
	}
	n, err := io.ReadFull(body, p[:min(int64(len(p)), size-offset)])
	if err != nil {
		return 0, NetworkError(fmt.Errorf("the answer broke off after %d bytes: %w", n, err))
	}
	return n, nil
}
