package receiver

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// ServeHTTP implements http.Handler.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if r.ctx.Err() != nil {
		panic(http.ErrAbortHandler)
	}
	if r.habits.closes {
		w.Header().Set("Connection", "close")
	}
	switch route := req.Method + " " + req.URL.Path; {
	case req.Method == http.MethodPost:
		r.serveDelivery(w, req)
	case route == "GET /handled":
		r.serveSource(w, req, r.Handled)
	case route == "GET /state":
		r.serveSource(w, req, r.State)
	case route == "PUT /feed":
		r.serveFeed(w, req)
	default:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "POST a delivery to any path, or GET /handled or /state", http.StatusMethodNotAllowed)
	}
}

// Serve answers on l until ctx ends or the receiver stops, and returns the
// cause. The flaw header-case needs it, since net/http hides a header's spelling.
func (r *Receiver) Serve(ctx context.Context, l net.Listener) error {
	server := &http.Server{
		Handler: r, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHead,
		ConnContext: func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
	}
	if r.habits.exactCase {
		l = tapListener{l}
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-r.ctx.Done():
		return errors.Join(context.Cause(r.ctx), server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(r.ctx, 200*time.Millisecond)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return errors.Join(context.Cause(ctx), server.Close())
	}
	return context.Cause(ctx)
}

// crash stops the receiver as an uncaught exception would.
func (r *Receiver) crash(reason string) *reply {
	r.stop(ErrCrashed)
	return refuse(0, reason)
}

const maxHead = 64 << 10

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
