package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	maxHead = 64 << 10
	maxBody = 64 << 10
	// The status has decided the attempt by the time we read the body, so a body
	// that does not end gets only a moment; longer if it may explain a failure.
	successGrace = 100 * time.Millisecond
	failureGrace = 300 * time.Millisecond
)

// budget limits what is read from a connection, and keeps the error that ended it.
type budget struct {
	io.LimitedReader
	err   error
	reads int
	// seen is all that was read.
	seen []byte
}

func (b *budget) Read(p []byte) (n int, err error) {
	n, b.err = b.LimitedReader.Read(p)
	b.reads++
	b.seen = append(b.seen, p[:n]...)
	return n, b.err
}

// lastAnswer is the latest answer that came whole in one read and left the
// connection open. Under load the next is mostly the same, byte for byte, and
// so need not be parsed.
type lastAnswer struct {
	bytes    []byte
	response *record.Response
}

func clone(r *record.Response) *record.Response {
	c := *r
	c.Headers = slices.Clone(r.Headers)
	return &c
}

// readAnswer also reports whether the connection can be used again.
func (c *Client) readAnswer(start time.Time) (answer Answer, reusable bool, err error) {
	if _, err := c.in.Peek(1); err != nil {
		return answer, false, c.headFailure(err)
	}
	first, _ := c.in.Peek(c.in.Buffered())
	if c.last.response != nil && bytes.Equal(first, c.last.bytes) {
		return Answer{Response: clone(c.last.response), Duration: time.Since(start)}, true, nil
	}
	c.last = lastAnswer{bytes: append(c.last.bytes[:0], first...)}
	resp, err := c.readHead() //nolint:bodyclose // closing would drain it; the socket is closed instead
	if err != nil {
		return answer, false, err
	}
	answer.Duration = time.Since(start)
	answer.Response = c.readBody(resp)
	reusable = c.KeepAlive && resp.StatusCode/100 == 2 && !resp.Close && !answer.Response.Truncated && c.in.Buffered() == 0
	if reusable && c.budget.reads == 1 {
		c.last.response = clone(answer.Response)
	}
	return answer, reusable, nil
}

// readHead returns the first response that is not an interim one.
func (c *Client) readHead() (*http.Response, error) {
	for {
		if _, err := c.in.Peek(1); err != nil {
			return nil, c.headFailure(err)
		}
		// Another protocol's greeting may never end its line.
		const version = "HTTP/"
		start, _ := c.in.Peek(min(c.in.Buffered(), 40))
		if n := min(len(start), len(version)); string(start[:n]) != version[:n] {
			return nil, &failure{record.ErrProtocol, fmt.Errorf("the answer is not HTTP: it starts with %q", start)}
		}
		from := c.consumed()
		resp, err := http.ReadResponse(c.in, nil)
		if err != nil {
			resp = readCoded(c.budget.seen[from:c.consumed()], c.in)
		}
		switch {
		case resp == nil:
			return nil, c.headFailure(err)
		case resp.StatusCode < 100:
			return nil, &failure{record.ErrProtocol, fmt.Errorf("%03d is not a status", resp.StatusCode)}
		case resp.StatusCode >= 200 || resp.StatusCode == http.StatusSwitchingProtocols:
			return resp, nil
		}
	}
}

// consumed returns how much of the answer has been parsed.
func (c *Client) consumed() int { return len(c.budget.seen) - c.in.Buffered() }

func (c *Client) headFailure(err error) error {
	// The parser takes a line that was cut short for a malformed one.
	if c.budget.err != nil {
		err = c.budget.err
	}
	var network *net.OpError
	isNetwork := errors.As(err, &network)
	switch {
	case c.budget.N <= 0:
		return &failure{record.ErrProtocol, fmt.Errorf("the head of the answer is over %d KiB", maxHead>>10)}
	case isNetwork && network.Timeout():
		return &failure{record.ErrTimeout, err}
	case isNetwork && network.Op == "remote error": // a TLS alert after the handshake
		return &failure{record.ErrTLS, err}
	case isNetwork, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return &failure{record.ErrClosed, errors.New("the receiver closed the connection without answering")}
	}
	return &failure{record.ErrProtocol, fmt.Errorf("%.200s", err.Error())}
}

// readBody never calls Body.Close, which would drain a body of any length.
func (c *Client) readBody(resp *http.Response) *record.Response {
	out := &record.Response{Status: resp.StatusCode, Headers: make(record.Headers, 0, len(resp.Header))}
	for name, values := range resp.Header {
		out.Headers = append(out.Headers, record.Header{Name: name, Value: strings.Join(values, ", ")})
	}
	slices.SortFunc(out.Headers, func(a, b record.Header) int { return strings.Compare(a.Name, b.Name) })
	if resp.Body == http.NoBody {
		return out
	}
	if resp.ContentLength < 0 || resp.ContentLength > int64(c.in.Buffered()) {
		grace := failureGrace
		if resp.StatusCode/100 == 2 {
			grace = successGrace
		}
		_ = c.socket.SetReadDeadline(time.Now().Add(grace)) // if this fails, so does the read
	}
	c.budget.N = 2 * maxBody // leaves room for the framing of chunks
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	out.Body, out.Truncated = string(body[:min(len(body), maxBody)]), err != nil || len(body) > maxBody
	return out
}
