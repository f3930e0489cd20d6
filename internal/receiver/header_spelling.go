package receiver

import (
	"net"
	"net/http"
	"strings"
	"sync"
)

// net/http hides how a header was spelt, so the flaw header-case reads that
// from the connection.

type connKey struct{}

type tapListener struct{ net.Listener }

func (l tapListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &tap{Conn: c}, nil
}

// tap keeps the first bytes that a connection reads.
type tap struct {
	net.Conn
	mu    sync.Mutex
	start []byte
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.start = append(t.start, p[:min(n, maxHead-len(t.start))]...)
	return n, err
}

// exactHeaders finds a header only under the guide's spelling of its name.
func exactHeaders(req *http.Request) func(string) string {
	t, ok := req.Context().Value(connKey{}).(*tap)
	if !ok {
		return req.Header.Get
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	head, _, _ := strings.Cut(string(t.start), "\r\n\r\n")
	return func(name string) string {
		if !strings.Contains(head, "\r\n"+name+":") {
			return ""
		}
		return req.Header.Get(name)
	}
}
