package capture

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	maxHeaders = 1000
	blank      = " \t\r\n"
)

// net/http cannot read these captures: it needs a request line and exact
// framing, and loses the headers' order and spelling.
var (
	requestLine = regexp.MustCompile(`^\s*(?:POST \S+|[A-Z]+ \S+ +HTTP/[\d.]+)\s*$`)
	statusLine  = regexp.MustCompile(`^\s*HTTP/[\d.]+ \d{3}\b`)
	headerStart = regexp.MustCompile(`^[ \t]*(:?[\w.-]+)[ \t]*:`)
	usualHeader = regexp.MustCompile(`(?i)^\s*(?:webhook-|x-kb-|content-|host\s*:|:[a-z]+:)`)
)

// findLine returns the offset of the first line of s that fits one of the
// patterns, or len(s).
func findLine(s string, patterns ...*regexp.Regexp) int {
	at := 0
	for line := range strings.Lines(s) {
		for _, pattern := range patterns {
			if pattern.MatchString(line[:min(len(line), 8<<10)]) {
				return at
			}
		}
		at += len(line)
	}
	return at
}

var errManyHeaders = fmt.Errorf("the request is over the limit of %d headers", maxHeaders)

// http reads the raw requests in all, which errors call name.
func (s *Scanner) http(all, name string) error {
	before := s.found
	line, counted := 1, 0
	where := func(rest string) string {
		at := len(all) - len(rest)
		line, counted = line+strings.Count(all[counted:at], "\n"), at
		return fmt.Sprintf("%s:%d", name, line)
	}
	// What a log prints around a request is passed over, and so is an answer.
	for rest := all; ; {
		at := findLine(rest, requestLine, statusLine, usualHeader)
		if rest = rest[at:]; rest == "" {
			break
		}
		first, after, _ := strings.Cut(rest, "\n")
		if statusLine.MatchString(first) {
			rest = after[findLine(after, requestLine):]
			continue
		}
		r := &Request{Where: where(rest)}
		if requestLine.MatchString(first) {
			rest = after
		}
		var err error
		if rest, err = r.readHead(rest); err != nil {
			return fmt.Errorf("%s: %w", where(rest), err)
		}
		if rest, err = r.readBody(rest); err != nil {
			return fmt.Errorf("%s: %w", r.Where, err)
		}
		if err := s.emit(r); err != nil {
			return err
		}
	}
	if s.found == before && strings.Trim(all, blank) != "" {
		return fmt.Errorf("%s %w. %s", name, ErrNoRequest, whatToGive)
	}
	return nil
}

// readHead reads header lines and returns what follows them, or on an error
// the line at fault onwards.
func (r *Request) readHead(rest string) (string, error) {
	spaced := false // a viewer has put empty lines between the headers
	for rest != "" {
		line, after, _ := strings.Cut(rest, "\n")
		name := headerStart.FindStringSubmatch(line)
		switch line = strings.Trim(line, blank); {
		case line == "":
			next := strings.TrimLeft(after, blank)
			if !headerStart.MatchString(next) || !spaced && r.Headers.Index("Content-Length") >= 0 {
				return after, nil
			}
			spaced, after = true, next
		case line[0] == '{': // the empty line was lost
			return rest, nil
		case name == nil:
			return rest, errors.New("this line is not a header, 'Name: value'. If a long header was wrapped, join its lines; an empty line goes before the body")
		case len(r.Headers) == maxHeaders:
			return rest, errManyHeaders
		case name[1][0] != ':': // HTTP/2's pseudo-headers stand for the request line
			r.Headers = append(r.Headers, record.Header{Name: name[1], Value: strings.Trim(line[strings.IndexByte(line, ':')+1:], blank)})
		}
		rest = after
	}
	return rest, nil
}
