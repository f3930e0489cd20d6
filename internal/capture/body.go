package capture

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

var chunkSize = regexp.MustCompile(`^([0-9a-fA-F]{1,8})(?:;[^\n]*)?[ \t\r]*(?:\n|$)`)

// readBody takes the request's body from the start of rest, and returns what is left.
func (r *Request) readBody(rest string) (string, error) {
	if encoding := r.Headers.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return "", errors.New("the request has a Content-Encoding, which Sursa never sends: save the decoded body and remove that header")
	}
	// Many logs join the chunks of a body, but still show Transfer-Encoding.
	chunked := strings.Contains(strings.ToLower(r.Headers.Get("Transfer-Encoding")), "chunked")
	if chunked && chunkSize.MatchString(rest) {
		return r.readChunks(rest)
	}
	if chunked || r.Headers.Index("Content-Length") < 0 {
		return r.readUnframed(rest)
	}
	length, err := contentLength(r.Headers)
	if err != nil {
		return "", err
	}
	if length <= len(rest) && length == len(strings.Trim(rest[:length], blank)) && endsBody(rest[length:]) {
		r.Body = rest[:length]
		return rest[length:], nil
	}
	end := findLine(rest, requestLine, statusLine)
	found := strings.Trim(rest[:end], blank)
	var fitting []string
	for _, body := range readings(rest[:end]) {
		if len(body) == length {
			fitting = append(fitting, body)
		}
	}
	switch {
	case len(fitting) > 0:
		r.Body, r.Others = fitting[0], fitting[1:]
	case length <= len(rest) && (len(found) < length || strings.HasSuffix(rest[:length], "\n")) && endsBody(rest[length:]):
		r.Body, end = rest[:length], length // it ends in white space of its own
	case found == "":
		return "", errNoBody
	default:
		r.Body, r.Doubt = found, &Doubt{length, found}
	}
	return rest[end:], nil
}

var errNoBody = errors.New("the request's body is missing: it goes after the headers and an empty line")

func contentLength(headers record.Headers) (int, error) {
	length, err := strconv.ParseUint(headers.Get("Content-Length"), 10, 31)
	if err != nil {
		return 0, errors.New("its Content-Length is not a number of bytes")
	}
	return int(length), nil
}

// endsBody reports whether a body can have ended just before rest: at the end of
// a line that no more JSON follows, or right where the next message starts.
func endsBody(rest string) bool {
	line, after, _ := strings.Cut(rest, "\n")
	if strings.Trim(line, blank) != "" {
		return findLine(line, requestLine, statusLine) == 0
	}
	after = strings.TrimLeft(after, blank)
	return after == "" || !strings.ContainsAny(after[:1], `"}]`)
}

// readings lists what a body may have been before an editor saved it as found:
// with or without white space around it, and with either kind of line end.
func readings(found string) []string {
	var list []string
	for _, body := range []string{strings.Trim(found, blank), strings.TrimSuffix(strings.TrimSuffix(found, "\n"), "\r"), found} {
		lf := strings.ReplaceAll(body, "\r\n", "\n")
		for _, reading := range []string{body, lf, strings.ReplaceAll(lf, "\n", "\r\n")} {
			if !slices.Contains(list, reading) {
				list = append(list, reading)
			}
		}
	}
	return list
}

func (r *Request) readUnframed(rest string) (string, error) {
	end := findLine(rest, requestLine, statusLine, usualHeader)
	all := readings(rest[:end])
	if r.Body, r.Others = all[0], all[1:]; r.Body == "" {
		return "", errNoBody
	}
	if len(r.Body) < end {
		r.Notes = append(r.Notes, "The capture has no Content-Length, so it cannot show whether the newline or space around the body was sent. It is taken as the editor's: Sursa sends none.")
	}
	return rest[end:], nil
}

func (r *Request) readChunks(rest string) (string, error) {
	var body strings.Builder
	for n := 1; ; n++ {
		head := chunkSize.FindStringSubmatch(rest)
		if head == nil {
			return "", fmt.Errorf("the chunked body is cut short, or chunk %d does not start with its size", n)
		}
		size, _ := strconv.ParseInt(head[1], 16, 64) // the pattern admits only 32 bits of hex
		if rest = rest[len(head[0]):]; size == 0 {
			r.Body = body.String()
			return rest, nil
		}
		if size > int64(len(rest)) {
			return "", fmt.Errorf("the chunked body is cut short in chunk %d", n)
		}
		body.WriteString(rest[:size])
		var ended bool
		if rest, ended = strings.CutPrefix(strings.TrimPrefix(rest[size:], "\r"), "\n"); !ended {
			return "", fmt.Errorf("chunk %d of the body does not have the size that it states", n)
		}
	}
}

// FromParts makes a request of a body's exact bytes and its headers. Only a
// Content-Length can show that a final newline is not part of it.
func FromParts(where string, headers record.Headers, body string) (*Request, error) {
	r := &Request{Where: where, Headers: headers, Body: body}
	if headers.Index("Content-Length") < 0 {
		return r, nil
	}
	length, err := contentLength(headers)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", where, err)
	case length <= len(body) && strings.Trim(body[length:], blank) == "":
		r.Body = body[:length]
	default:
		r.Doubt = &Doubt{length, body}
	}
	return r, nil
}
