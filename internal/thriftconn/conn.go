// Package thriftconn connects to Hive's Thrift services.
package thriftconn

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

// Endpoint is a service, at one or more addresses.
type Endpoint struct {
	// Catalog is the metastore's catalog, or "" for its default one.
	Catalog   string
	addresses []string
}

// ParseMetastore reads a target and its properties. It contacts nothing.
func ParseMetastore(target string, properties map[string]string) (*Endpoint, error) {
	e := &Endpoint{Catalog: properties["metastore.catalog.default"]}
	for uri := range strings.SplitSeq(target, ",") {
		u, err := url.Parse(strings.TrimSpace(uri))
		if err != nil || u.Scheme != "thrift" || u.Hostname() == "" {
			return nil, errors.New("invalid metastore URI, want thrift://host[:port]")
		}
		e.addresses = append(e.addresses, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "9083")))
	}
	return e, nil
}

// Dial connects to the first address that answers.
func (e *Endpoint) Dial(ctx context.Context) (*Conn, error) {
	var failures error
	for _, address := range e.addresses {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			return &Conn{socket, thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(socket), nil)}, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}

// Conn is one connection. It serves one call at a time.
type Conn struct {
	socket   net.Conn
	protocol thrift.TProtocol
}

// Protocol reads and writes calls.
func (c *Conn) Protocol() thrift.TProtocol { return c.protocol }

// SetDeadline starts a call, which must end by the deadline.
func (c *Conn) SetDeadline(deadline time.Time) { _ = c.socket.SetDeadline(deadline) }

// Close closes the connection.
func (c *Conn) Close() error { return c.socket.Close() }
