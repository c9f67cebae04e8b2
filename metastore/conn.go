package metastore

import (
	"context"
	"net"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

const (
	// maxReplyBytes is the size that the server allows its own requests by default.
	maxReplyBytes = 100 << 20
	// headBytes is enough of a reply to tell which protocol it is in.
	headBytes = 5
)

type service = hms.ThriftHiveMetastoreClient

// conn is one connection in the binary protocol, unframed. It serves one call at a time.
type conn struct {
	socket *meteredSocket
	api    *service
}

func dial(ctx context.Context, address string, deadline time.Time) (*conn, error) {
	dialer := net.Dialer{Deadline: deadline}
	raw, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	socket := &meteredSocket{Conn: raw}
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(socket), &thrift.TConfiguration{
		MaxMessageSize:    maxReplyBytes,
		TBinaryStrictRead: thrift.BoolPtr(true),
	})
	return &conn{socket: socket, api: hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol))}, nil
}

// exchange runs one request and explains its failure.
func (c *conn) exchange(ctx context.Context, deadline time.Time, request func(*service) error) *fault {
	*c.socket = meteredSocket{Conn: c.socket.Conn}
	if err := c.socket.SetDeadline(deadline); err != nil {
		return socketFault(err, nil)
	}
	// Closing is what interrupts a blocked read.
	raw := c.socket.Conn
	stop := context.AfterFunc(ctx, func() { _ = raw.Close() })
	err := request(c.api)
	if !stop() {
		return &fault{kind: unreachable, cause: ctx.Err()}
	}
	if err == nil {
		return nil
	}
	return replyFault(err, c.socket)
}

// meteredSocket bounds one reply, where Thrift bounds only each value in it, and
// keeps the evidence of a failure, which the generated code does not pass on whole.
type meteredSocket struct {
	net.Conn
	readBytes int
	head      []byte
	err       error
}

func (s *meteredSocket) Read(p []byte) (int, error) {
	if s.readBytes > maxReplyBytes {
		s.err = errReplyTooLarge
		return 0, s.err
	}
	n, err := s.Conn.Read(p)
	s.readBytes += n
	s.head = append(s.head, p[:min(n, headBytes-len(s.head))]...)
	if err != nil {
		s.err = err
	}
	return n, err
}

func (s *meteredSocket) Write(p []byte) (int, error) {
	n, err := s.Conn.Write(p)
	if err != nil {
		s.err = err
	}
	return n, err
}
