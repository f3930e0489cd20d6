package wire

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// maxIdle is far below any server's idle timeout, so that reuse does not race
	// with the receiver's close.
	maxIdle = 500 * time.Millisecond
	// closeWithin is how soon after its answer a server closes, if it does.
	closeWithin = 5 * time.Millisecond
	// smallRequest fits a socket's buffer, so writing it cannot block.
	smallRequest = 16 << 10
	// writeGrace is how long a large body may still take after a 2xx.
	writeGrace = 500 * time.Millisecond
)

// ClosedOnReuse is the Detail of a failure that may be no more than a race with
// the receiver's idle close.
const ClosedOnReuse = "the receiver closed a connection that --keep-alive had reused"

// Config holds the settings of a Client.
type Config struct {
	// Timeout covers dial, TLS, write and read. Zero means no limit.
	Timeout time.Duration
	TLS     *tls.Config
	// KeepAlive reuses a connection after a 2xx that was read to its end.
	KeepAlive bool
	// Strict allows only https on public addresses.
	Strict bool
}

// Answer is how an exchange ended: with a Response, or with an Error, which is
// one of the record.Err constants.
type Answer struct {
	Response      *record.Response
	Error, Detail string
	// Duration runs until the head of the response has arrived.
	Duration time.Duration
}

// Client makes one exchange at a time.
type Client struct {
	*Config
	conn      net.Conn
	socket    net.Conn        // conn, or what carries its TLS
	raw       syscall.RawConn // of socket
	url       string
	idleSince time.Time
	unwatch   func() bool
	budget    budget
	in        *bufio.Reader
	out       []byte
	// closes is set once the receiver is known to close connections unannounced,
	// and tried once that has been looked for.
	closes, tried bool
	last          lastAnswer
}

// Do sends the request once. Whatever the receiver does is an Answer; an error
// means that ctx ended or that this machine could not do its part. A connection
// that is kept alive stays tied to the ctx that opened it.
func (c *Client) Do(ctx context.Context, req *Request) (Answer, error) {
	var err error
	if c.out, err = req.append(c.out[:0], c.KeepAlive); err != nil {
		return Answer{}, err
	}
	if c.conn != nil && !c.tried {
		c.tried, c.closes = true, c.closesSoon()
	}
	start := time.Now()
	if c.closes || c.url != req.Target.URL || start.Sub(c.idleSince) >= maxIdle {
		c.Close()
	}
	reused := c.conn != nil
	answer, err := c.exchange(ctx, req, start)
	if err == nil {
		return answer, nil
	}
	c.Close()
	answer.Duration = time.Since(start)
	var failed *failure
	switch {
	case ctx.Err() != nil:
		return Answer{}, context.Cause(ctx)
	case !errors.As(err, &failed):
		return Answer{}, err
	case failed.kind != record.ErrDNS && (errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)):
		answer.Error, answer.Detail = record.ErrTimeout, "no answer within "+simtime.Format(c.Timeout)
	case failed.kind == record.ErrClosed && reused:
		answer.Error, answer.Detail, c.closes = failed.kind, ClosedOnReuse, true
	default:
		answer.Error, answer.Detail = failed.kind, failed.Error()
	}
	return answer, nil
}

// closesSoon watches an idle connection for a moment. A request cannot be sent
// twice, so this has to be learnt before the first reuse.
func (c *Client) closesSoon() bool {
	_ = c.socket.SetReadDeadline(time.Now().Add(closeWithin)) // if this fails, so does the read
	_, err := c.conn.Read(make([]byte, 1))
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

func (c *Client) exchange(ctx context.Context, req *Request, start time.Time) (Answer, error) {
	var deadline time.Time
	if c.Timeout > 0 {
		deadline = start.Add(c.Timeout)
	}
	reused := c.conn != nil
	if err := c.connect(ctx, req, deadline); err != nil {
		return Answer{}, err
	}
	// A failed write is not the verdict: a receiver may answer 413 and close.
	var written chan error
	switch {
	case req.Cut != nil && req.Cut.Resume == nil:
		_ = req.write(c.conn, c.out)
		return Answer{}, &failure{record.ErrClosed, errors.New("we closed the connection halfway through the body")}
	case len(c.out) <= smallRequest && reused:
		c.writeAndAwait(req)
	case len(c.out) <= smallRequest:
		_ = req.write(c.conn, c.out)
	default:
		written = make(chan error, 1)
		go func(conn net.Conn, out []byte) { written <- req.write(conn, out) }(c.conn, c.out)
	}
	answer, reusable, err := c.readAnswer(start)
	if written != nil {
		// This ends a write that the answer overtook. A receiver that said 2xx may
		// still be reading.
		end := time.Now()
		if err == nil && answer.Response.Status/100 == 2 {
			end = end.Add(writeGrace)
		}
		_ = c.socket.SetWriteDeadline(end)
		if <-written != nil {
			c.conn, reusable = c.socket, false // TLS's goodbye would block as the write did
		}
	}
	if c.idleSince = start.Add(answer.Duration); !reusable {
		c.Close()
	}
	return answer, err
}

// writeAndAwait writes, and returns once there is something to read. That spares
// the read that would find nothing, a third of an exchange's system calls. It
// would miss bytes that came before the write, so it is not for a new connection.
func (c *Client) writeAndAwait(req *Request) {
	written := false
	_ = c.raw.Read(func(uintptr) bool { // the read that follows meets the same error
		if written {
			return true
		}
		written = true
		return req.write(c.conn, c.out) != nil
	})
}

func (c *Client) connect(ctx context.Context, req *Request, deadline time.Time) error {
	t, fresh := req.Target, c.conn == nil
	if fresh {
		socket, err := c.Dial(ctx, t, deadline)
		if err != nil {
			return err
		}
		c.conn, c.socket, c.url = socket, socket, t.URL
		c.unwatch = context.AfterFunc(ctx, func() { _ = socket.Close() })
		if c.raw, err = socket.SyscallConn(); err != nil {
			return err
		}
	}
	if err := c.socket.SetDeadline(deadline); err != nil {
		return fmt.Errorf("cannot set a deadline: %w", err)
	}
	if fresh && t.TLS {
		secure, err := c.handshake(c.socket, req)
		if err != nil {
			return err
		}
		c.conn = secure
	}
	if c.in == nil {
		c.in = bufio.NewReader(&c.budget)
	}
	c.budget = budget{LimitedReader: io.LimitedReader{R: c.conn, N: maxHead}, seen: c.budget.seen[:0]}
	c.in.Reset(&c.budget)
	return nil
}

// Close drops the connection, if one is kept. The Client can be used again.
func (c *Client) Close() {
	if c.conn != nil {
		c.unwatch()
		_ = c.conn.Close() // the exchange is over, whatever this says
		c.conn, c.socket = nil, nil
	}
}
