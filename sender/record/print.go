package record

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/shell"
)

// HTTP returns the request as it goes on the wire, with CRLF line ends.
func (r *Request) HTTP() string {
	var b strings.Builder
	path, host := r.URL, r.Headers.Get("Host")
	if u, err := url.Parse(r.URL); err == nil {
		path = u.RequestURI()
		if host == "" {
			host = u.Host
		}
	}
	fmt.Fprintf(&b, "POST %s HTTP/1.1\r\nHost: %s\r\n", path, host)
	for _, h := range r.Headers {
		if !strings.EqualFold(h.Name, "Host") {
			fmt.Fprintf(&b, "%s: %s\r\n", h.Name, h.Value)
		}
	}
	body := r.Bytes()
	fmt.Fprintf(&b, "Content-Length: %d\r\n\r\n%s", len(body), body)
	return b.String()
}

// Curl returns a command for a POSIX shell that sends the request. It holds no
// control characters but its own newlines, whatever the request does.
func (r *Request) Curl() string {
	var b strings.Builder
	body, data := r.Bytes(), "--data-binary @-"
	// An argument cannot hold a NUL, nor, on Linux, more than 128 KiB.
	if shell.Printable(body) && len(body) < 100<<10 {
		data = "--data-raw " + shell.Quote(body)
	} else {
		b.WriteString(shell.Printf(body) + " | ")
	}
	b.WriteString("curl -sS -i --globoff --url " + shell.Quote(r.URL))
	for _, h := range r.Headers {
		line := h.Name + ": " + h.Value
		if h.Value == "" {
			line = h.Name + ";" // curl's way to send an empty header
		}
		b.WriteString(" \\\n  -H " + shell.Quote(line))
	}
	return b.String() + " \\\n  " + data
}
