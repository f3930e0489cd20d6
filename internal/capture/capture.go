// Package capture reads requests that were saved earlier, as raw HTTP, curl
// commands, records or another tool's JSON, and says whether they are valid.
package capture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// MaxCapture is the largest file of raw HTTP, and the largest JSON value outside
// a journal, in bytes. A journal is read as a stream and may be of any size.
const MaxCapture = 2 * sender.MaxBody

// Request is one saved request.
type Request struct {
	// Where names its place in the input.
	Where   string
	Headers record.Headers
	// Body is the likeliest reading of the bytes that were sent, and Others are
	// further ones that the input does not rule out.
	Body   string
	Others []string
	// Notes say what was assumed in reading it.
	Notes []string
	// Doubt is set when the input contradicts itself about the body.
	Doubt *Doubt
	// Attempt is the record that it came from, if it came from one.
	Attempt *record.Attempt
}

// Doubt is a body that does not have the length that Content-Length gives.
type Doubt struct {
	Declared int
	// Found is all that stands where the body should.
	Found string
}

func (d *Doubt) String() string {
	return fmt.Sprintf("Content-Length says %d bytes, but the body has %d", d.Declared, len(d.Found))
}

// EventID returns the id that the request's record or headers give it.
func (r *Request) EventID() string {
	if r.Attempt != nil && r.Attempt.EventID != "" {
		return r.Attempt.EventID
	}
	if id := r.Headers.Get(signature.IDHeader); id != "" {
		return id
	}
	return r.Headers.Get("X-KB-Event-Id")
}

// Scanner finds the requests in an input.
type Scanner struct {
	// Request takes each request, in order.
	Request func(*Request) error
	// Other, if set, takes the records that are not attempts.
	Other func(record.Record)
	// Only, if not empty, lets a journal's lines about other event ids be passed
	// over unread. Request may still be given some of them.
	Only map[string]bool
	// Torn counts a journal's unfinished lines, which are passed over.
	Torn int

	name  string
	found int
}

// ErrNoRequest is wrapped by the error for an input without a request.
var ErrNoRequest = errors.New("holds no request")

const whatToGive = "Give a raw HTTP request (headers, an empty line, the body), a curl command, a journal, " +
	`or JSON with the "headers" and "body" of a request from Sursa, such as a HAR file. ` +
	"For a body alone, use verify --body FILE with -H, or send --raw FILE"

// Scan reads raw HTTP requests, curl commands, a journal, or JSON that holds
// records or requests. Errors call the input name and quote none of its values,
// since they may be credentials.
func (s *Scanner) Scan(input io.Reader, name string) error {
	s.name = name
	in := bufio.NewReaderSize(text.NewReader(input), 64<<10)
	start, err := in.Peek(4 << 10)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot read %s: %w", name, err)
	}
	switch start = bytes.TrimSpace(start); {
	case bytes.IndexByte(start[:min(len(start), 8)], 0) >= 0:
		return fmt.Errorf("%s is not UTF-8 text, nor UTF-16 with a byte order mark: save it as UTF-8", name)
	case bytes.Count(start, []byte("\r")) > 1 && !bytes.Contains(start, []byte("\n")):
		return fmt.Errorf("the lines of %s end in CR alone: save it with LF or CRLF", name)
	case bytes.HasPrefix(start, []byte(`{"kind":"`)):
		err = s.journal(in)
	case bytes.HasPrefix(start, []byte("{")), bytes.HasPrefix(bytes.TrimLeft(start, "[ \t\r\n"), []byte("{")):
		err = s.values(in, start[0] == '[')
	default:
		err = s.plainText(in)
	}
	switch {
	case err != nil || s.found > 0:
		return err
	case s.Torn > 0:
		return fmt.Errorf("%s %w: its record is cut short", name, ErrNoRequest)
	}
	return fmt.Errorf("%s %w. %s", name, ErrNoRequest, whatToGive)
}

func (s *Scanner) plainText(in io.Reader) error {
	source, err := text.ReadBytes(in, s.name, MaxCapture)
	if err != nil {
		return err
	}
	all := string(source)
	// A log may show a command and then the request that it made.
	if curlStart.MatchString(all) && findLine(all, requestLine) == len(all) {
		return s.curl(all)
	}
	return s.http(all, s.name)
}

func (s *Scanner) emitParts(where string, headers record.Headers, body string) error {
	r, err := FromParts(where, headers, body)
	if err != nil {
		return err
	}
	return s.emit(r)
}

// isSursaHeader reports whether name is one that marks a request as Sursa's.
func isSursaHeader(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "webhook-") || strings.HasPrefix(name, "x-kb-")
}

func (s *Scanner) emit(r *Request) error {
	s.found++
	return s.Request(r)
}
