package executor

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive"
	"github.com/beltran/gohive/hiveserver"
)

// maxHiveReplyBytes is far above any reply without rows.
const maxHiveReplyBytes = 16 << 20

// hiveConn is a connection that serves one call at a time.
type hiveConn struct {
	api        *hiveserver.TCLIServiceClient
	setTimeout func(time.Duration)
	close      func()
}

// within returns the client, with a time limit for its next call.
func (c *hiveConn) within(timeout time.Duration) *hiveserver.TCLIServiceClient {
	c.setTimeout(timeout)
	return c.api
}

func hiveClient(transport thrift.TTransport) *hiveserver.TCLIServiceClient {
	protocol := thrift.NewTBinaryProtocolConf(transport, &thrift.TConfiguration{MaxMessageSize: maxHiveReplyBytes, TBinaryStrictRead: new(true)})
	return hiveserver.NewTCLIServiceClient(thrift.NewTStandardClient(protocol, protocol))
}

// password is never empty: with auth NONE the server wants one, and ignores it.
func (h *hiveServer) password() string { return cmp.Or(h.config.Password.Reveal(), "none") }

func (h *hiveServer) connect(ctx context.Context) (*hiveConn, error) {
	if h.config.Transport == "http" {
		return h.connectHTTP()
	}
	dial := (&net.Dialer{Timeout: callTimeout}).DialContext
	if h.config.TLS {
		dial = (&tls.Dialer{NetDialer: &net.Dialer{Timeout: callTimeout}, Config: h.tls}).DialContext
	}
	socket, err := dial(ctx, "tcp", h.config.Address)
	if err != nil {
		return nil, byTransport(err)
	}
	conn := &hiveConn{
		setTimeout: func(timeout time.Duration) { _ = socket.SetDeadline(time.Now().Add(timeout)) }, // fails only once closed
		close:      func() { _ = socket.Close() },
	}
	var transport thrift.TTransport = thrift.NewStreamTransportRW(socket)
	if h.config.Auth != "nosasl" {
		conn.setTimeout(callTimeout)
		defer context.AfterFunc(ctx, conn.close)()
		host, _, _ := net.SplitHostPort(h.config.Address)
		transport, err = gohive.NewTSaslTransport(transport, host, "PLAIN", map[string]string{"username": h.user(), "password": h.password()}, maxHiveReplyBytes)
		if err == nil {
			err = transport.Open()
		}
		if err != nil {
			conn.close()
			return nil, cmp.Or(ctx.Err(), h.unopened(err))
		}
	}
	conn.api = hiveClient(transport)
	return conn, nil
}

func (h *hiveServer) connectHTTP() (*hiveConn, error) {
	endpoint := &url.URL{Scheme: "http", Host: h.config.Address}
	if h.config.TLS {
		endpoint.Scheme = "https"
	}
	client := httpClient(h.tls)
	client.Jar, _ = cookiejar.New(nil) // load balancers pin a session by cookie
	transport, err := thrift.NewTHttpClientWithOptions(endpoint.JoinPath(cmp.Or(h.config.HTTPPath, "cliservice")).String(), thrift.THttpClientOptions{Client: client})
	if err != nil {
		return nil, err
	}
	transport.(*thrift.THttpClient).SetHeader("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(h.user()+":"+h.password())))
	return &hiveConn{api: hiveClient(transport), setTimeout: func(timeout time.Duration) { client.Timeout = timeout }, close: client.CloseIdleConnections}, nil
}

var deniedWords = regexp.MustCompile(`(?i)validating the login|authentication failed|unsupported mechanism|HTTP Response code: 40[134]`)

// unopened classifies a failure before any statement was sent.
func (h *hiveServer) unopened(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || deniedWords.MatchString(err.Error()) {
		return fmt.Errorf("%s refused the session: %w", h.config.Address, err)
	}
	return fmt.Errorf("%w: %s opened no session; if it is up, check auth, transport and tls: %w", ErrUnavailable, h.config.Address, err)
}
