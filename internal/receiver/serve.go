package receiver

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"
)

// ServeHTTP implements http.Handler.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if r.ctx.Err() != nil {
		panic(http.ErrAbortHandler)
	}
	if r.habits.closesConnections {
		w.Header().Set("Connection", "close")
	}
	route := req.Method + " " + req.URL.Path
	switch {
	case req.Method == http.MethodPost:
		r.serveDelivery(w, req)
	case route == "GET /handled":
		r.serveSource(w, req, r.Handled)
	case route == "GET /state":
		r.serveSource(w, req, r.State)
	case route == "PUT /feed":
		r.serveReconciler(w, req, r.takeFeedPage)
	case route == "PUT /feed/start":
		r.serveReconciler(w, req, r.startFeed)
	case route == "PUT /feed/end":
		r.serveReconciler(w, req, r.endFeed)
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
	if r.habits.caseSensitiveHeaders {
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
	return refuse(noAnswer, reason)
}

const maxHead = 64 << 10
