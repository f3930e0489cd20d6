package subject

import (
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/sursa-sim/sursa-sim/internal/subject/traffic"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
)

// maxCallBody is how much of a call's body is kept, in bytes.
const maxCallBody = 32 << 20

// standIn is an HTTP server behind a proxy. It implements Outbound.
type standIn struct {
	*proxy
	server *http.Server
	down   atomic.Bool
	answer atomic.Pointer[func(Call) sender.Answer]
}

func newStandIn(name, listen string) (*standIn, error) {
	behind, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return nil, err
	}
	s := new(standIn)
	s.proxy, err = newProxy(name, listen, wire.Target{Hostname: loopback, Port: portOf(behind)}, traffic.NewHTTPReader)
	if err != nil {
		defer behind.Close()
		return nil, err
	}
	s.server = &http.Server{Handler: s, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = s.server.Serve(behind) }() // it ends with close
	return s, nil
}

// Break leaves the connections alone: a service that is down answers 503.
func (s *standIn) Break() { s.down.Store(true) }

func (s *standIn) Mend() { s.down.Store(false) }

func (s *standIn) Serve(answer func(Call) sender.Answer) { s.answer.Store(&answer) }

func (s *standIn) close() {
	s.proxy.close()
	_ = s.server.Close() // nothing is lost
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := callBody(r)
	if err != nil {
		// A call that was cut short never reached the service.
		panic(http.ErrAbortHandler)
	}
	var headers strings.Builder
	_ = r.Header.Write(&headers) // a Builder does not fail
	call := Call{
		Method: r.Method, Address: r.RequestURI, Headers: headers.String(), Body: body,
		IdempotencyKey: r.Header.Get("Idempotency-Key"), Broken: s.down.Load(),
	}
	answer := sender.Answer{Status: http.StatusOK}
	if serve := s.answer.Load(); serve != nil && *serve != nil {
		answer = (*serve)(call)
	}
	if call.Broken {
		answer = sender.Answer{Status: http.StatusServiceUnavailable}
	}
	if answer.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	if wait := answer.RetryAfterHeader(); wait != "" {
		w.Header().Set("Retry-After", wait)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.Status)
	fmt.Fprintf(w, `{"ok":%t}`, answer.Status/100 == 2)
}

// callBody returns the start of a call's body, once all of it has come.
func callBody(r *http.Request) (string, error) {
	body, err := readCapped(r.Body)
	if err != nil {
		return "", err
	}
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return "", err
	}
	if strings.Contains(strings.ToLower(r.Header.Get("Content-Encoding")), "gzip") {
		if unzipped, err := gzip.NewReader(strings.NewReader(body)); err == nil {
			body, _ = readCapped(unzipped) // what there is of a damaged body may still name its event
		}
	}
	return body, nil
}

func readCapped(r io.Reader) (string, error) {
	var text strings.Builder
	_, err := io.Copy(&text, io.LimitReader(r, maxCallBody))
	return text.String(), err
}
