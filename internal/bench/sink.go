package main

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"
)

// sink is a net/http server that answers 204, or 500 at /fail. It does the
// counting, so no sender's own account of itself is relied on.
type sink struct {
	url, tlsURL string
	requests    atomic.Int64
}

func startSink() (*sink, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &sink{url: "http://" + l.Addr().String()}
	go func() { _ = http.Serve(l, s) }() // until the process ends
	secure := httptest.NewUnstartedServer(s)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	s.tlsURL = secure.URL
	return s, nil
}

func (s *sink) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if _, err := io.Copy(io.Discard, req.Body); err != nil || req.URL.Path == "/fail" {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	s.requests.Add(1)
	w.WriteHeader(http.StatusNoContent)
}

// rate returns the requests a second over a length of time. It begins a moment
// after the first request, which leaves out each sender's start-up.
func (s *sink) rate(length time.Duration) float64 {
	for began, before := time.Now(), s.requests.Load(); s.requests.Load() == before && time.Since(began) < 30*time.Second; {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(200 * time.Millisecond)
	began, before := time.Now(), s.requests.Load()
	time.Sleep(length)
	return float64(s.requests.Load()-before) / time.Since(began).Seconds()
}
