package metastore

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"regexp"
	"strings"
	"syscall"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

// ErrNotFound is the cause when a database or table does not exist.
var ErrNotFound = errors.New("not found")

var (
	errReplyTooLarge = fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20)

	// The server reports these causes only in the text of a MetaException.
	deniedPattern  = regexp.MustCompile(`(?i)AccessControlException|AuthorizationException|(permission|access) denied|not authorized|does not have .*privilege`)
	passingPattern = regexp.MustCompile(`(?i)JDO(Fatal)?DataStoreException|SQL(Transient|Recoverable)|deadlock|communications link failure`)
)

type faultKind int

const (
	// rejected means that the server answered with an error; the connection is sound.
	rejected faultKind = iota
	// undecodable means that this reply could not be read, though others may be.
	undecodable
	// unreachable and timedOut mean that no other request would fare better.
	unreachable
	timedOut
)

// fault is a failed call, with its cause in words.
type fault struct {
	kind faultKind
	// passing is set when the same call may well succeed in a moment.
	passing bool
	message string
	cause   error
}

func (f *fault) Error() string {
	if f.message == "" {
		return f.cause.Error()
	}
	return f.message
}

func (f *fault) Unwrap() error { return f.cause }

// connectionFailed reports whether err is about the metastore as a whole, as
// opposed to what was asked of it.
func connectionFailed(err error) bool {
	f, ok := errors.AsType[*fault](err)
	return ok && (f.kind == unreachable || f.kind == timedOut)
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

func dialFault(err error) *fault {
	f := &fault{kind: unreachable, cause: err}
	dnsErr, isDNS := errors.AsType[*net.DNSError](err)
	switch {
	case isDNS && dnsErr.IsNotFound:
		f.message = "unknown host"
	case isDNS:
		f.message = "cannot look up the host: " + dnsErr.Err
	case isTimeout(err):
		// Without the cause, which would pass for the caller's own deadline.
		return &fault{kind: timedOut, message: "the host is down or behind a firewall: no connection"}
	case errors.Is(err, syscall.ECONNREFUSED):
		f.message, f.passing = "connection refused: is the metastore running on that port?", true
	default:
		f.passing = true
	}
	return f
}

// replyFault explains the error of a request that was sent over socket.
func replyFault(err error, socket *meteredSocket) *fault {
	if hint := foreignProtocol(socket.head); hint != "" {
		return &fault{kind: unreachable, message: hint, cause: err}
	}
	if socket.err != nil {
		return socketFault(socket.err, socket.head)
	}
	if f := serverFault(err); f != nil {
		return f
	}
	if e, ok := errors.AsType[thrift.TProtocolException](err); ok && e.TypeId() == thrift.SIZE_LIMIT {
		return &fault{kind: undecodable, cause: errReplyTooLarge}
	}
	return &fault{kind: undecodable, message: "cannot decode the reply: " + err.Error(), cause: err}
}

func socketFault(err error, head []byte) *fault {
	switch {
	case errors.Is(err, errReplyTooLarge):
		return &fault{kind: undecodable, cause: err}
	case isTimeout(err):
		return &fault{kind: timedOut, message: "it is hanging or overloaded: no answer", cause: err}
	case len(head) == 0:
		return &fault{kind: unreachable, passing: true, cause: err,
			message: "it closed the connection without answering: it may require SASL (Kerberos), TLS or the framed transport"}
	}
	return &fault{kind: unreachable, passing: true, message: "the connection broke in the middle of a reply", cause: err}
}

// foreignProtocol says what a server speaks, unless its reply starts like binary Thrift.
func foreignProtocol(head []byte) string {
	const (
		binaryThrift = 0x80
		saslBad      = 0x03
		saslError    = 0x04
		tlsAlert     = 0x15
	)
	switch {
	case len(head) == 0 || head[0] == binaryThrift:
		return ""
	case head[0] == saslBad || head[0] == saslError:
		return "it requires SASL (Kerberos) authentication"
	case head[0] == tlsAlert:
		return "it requires TLS"
	case bytes.HasPrefix(head, []byte("HTTP/")):
		return "not a Thrift server: it answers in HTTP"
	}
	return fmt.Sprintf("not a Thrift server in the binary protocol: its reply starts with %q", head)
}

// serverFault explains an exception that the server sent, and is nil for other errors.
func serverFault(err error) *fault {
	if app, ok := errors.AsType[thrift.TApplicationException](err); ok {
		switch app.TypeId() {
		case thrift.UNKNOWN_METHOD:
			return &fault{kind: unreachable, cause: err,
				message: "not a Hive Metastore of version 2.3 or later (HiveServer2, perhaps): " + app.Error()}
		case thrift.WRONG_METHOD_NAME, thrift.BAD_SEQUENCE_ID, thrift.INVALID_MESSAGE_TYPE_EXCEPTION:
			return nil
		}
		return rejection(app.Error())
	}
	exception, ok := errors.AsType[interface {
		error
		GetMessage() string
	}](err)
	if !ok {
		return nil
	}
	switch exception.(type) {
	case *hms.NoSuchObjectException, *hms.UnknownDBException, *hms.UnknownTableException:
		return &fault{kind: rejected, message: "not found: " + firstLine(exception.GetMessage()), cause: ErrNotFound}
	}
	return rejection(exception.GetMessage())
}

func rejection(text string) *fault {
	if deniedPattern.MatchString(text) {
		return &fault{kind: rejected, message: "access denied: " + firstLine(text), cause: fs.ErrPermission}
	}
	return &fault{kind: rejected, passing: passingPattern.MatchString(text), message: "server error: " + firstLine(text)}
}

// firstLine drops the Java stack trace that follows many messages.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return fmt.Sprintf("%.500s", strings.TrimSpace(line))
}
