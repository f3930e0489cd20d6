package wire

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Request is a POST. Host, unless it is among the Headers, Content-Length and
// Connection are added.
type Request struct {
	Target  Target
	Headers record.Headers
	Body    string
	Cut     *Cut
}

// Cut interrupts a body after At bytes. The rest follows when Resume returns;
// without Resume the connection is closed there.
type Cut struct {
	At     int
	Resume func()
}

// CheckHeader refuses a header that would not stay one header on the wire.
func CheckHeader(h record.Header) error {
	valid := h.Name != ""
	for i := 0; valid && i < len(h.Name); i++ {
		c := h.Name[i]
		valid = 'a' <= c|0x20 && c|0x20 <= 'z' || c == '-' || strings.IndexByte("0123456789!#$%&'*+.^_`|~", c) >= 0
	}
	if !valid {
		return fmt.Errorf("%q is not a header name", h.Name)
	}
	if strings.IndexByte(h.Value, '\n') >= 0 || strings.IndexByte(h.Value, '\r') >= 0 || strings.IndexByte(h.Value, 0) >= 0 {
		return fmt.Errorf("the value of the header %s holds a line break or a NUL", h.Name)
	}
	for _, framing := range [...]string{"Content-Length", "Transfer-Encoding"} {
		if len(h.Name) == len(framing) && strings.EqualFold(h.Name, framing) {
			return fmt.Errorf("the header %s cannot be set: it follows from the body", framing)
		}
	}
	return nil
}

func (r *Request) append(b []byte, keepAlive bool) ([]byte, error) {
	host, hostAt := r.Target.host, r.Headers.Index("Host")
	if hostAt >= 0 {
		host = r.Headers[hostAt].Value
	}
	b = append(append(append(b, "POST "...), r.Target.path...), " HTTP/1.1\r\n"...)
	b = appendHeader(b, "Host", host)
	for i, h := range r.Headers {
		if err := CheckHeader(h); err != nil {
			return nil, err
		}
		if i != hostAt {
			b = appendHeader(b, h.Name, h.Value)
		}
	}
	b = append(strconv.AppendInt(append(b, "Content-Length: "...), int64(len(r.Body)), 10), "\r\n"...)
	if !keepAlive && r.Headers.Index("Connection") < 0 {
		b = appendHeader(b, "Connection", "close")
	}
	return append(append(b, "\r\n"...), r.Body...), nil
}

func appendHeader(b []byte, name, value string) []byte {
	return append(append(append(append(b, name...), ": "...), value...), "\r\n"...)
}

// write sends whole, which append made of r.
func (r *Request) write(w io.Writer, whole []byte) error {
	if r.Cut != nil {
		at := len(whole) - len(r.Body) + min(max(r.Cut.At, 0), len(r.Body))
		if _, err := w.Write(whole[:at]); err != nil || r.Cut.Resume == nil {
			return err
		}
		r.Cut.Resume()
		whole = whole[at:]
	}
	_, err := w.Write(whole)
	return err
}
