package sender_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// patience bounds a test that would otherwise hang. No test measures time.
const patience = 30 * time.Second

// rig is an engine whose records are kept.
type rig struct {
	*sender.Engine
	t       *testing.T
	ctx     context.Context
	mu      sync.Mutex
	grown   chan struct{}
	records []record.Record
}

func newRig(t *testing.T, config sender.Config) *rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return newRigIn(ctx, t, config)
}

func newRigIn(ctx context.Context, t *testing.T, config sender.Config) *rig {
	r := &rig{t: t, ctx: ctx, grown: make(chan struct{}, 1)}
	config.Sink = func(rec record.Record) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.records = append(r.records, rec)
		select {
		case r.grown <- struct{}{}:
		default:
		}
		return nil
	}
	r.Engine = sender.New(ctx, config)
	t.Cleanup(r.Close)
	return r
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) add(url string, w sender.Webhook) sender.Webhook {
	r.t.Helper()
	var err error
	w.Target, err = wire.ParseTarget(url)
	r.ok(err)
	if w.Secret == nil {
		w.Secret = signature.Generate()
	}
	w, err = r.AddWebhook(w)
	r.ok(err)
	return w
}

// hook adds a webhook, counting from 1, whose receiver gives the answers.
func (r *rig) hook(answers ...string) (string, *receiver) {
	r.t.Helper()
	to := answering(r.t, answers...)
	return r.add(to.URL, sender.Webhook{NextSequence: 1}).ID, to
}

func (r *rig) publish(n int, inject sender.Injections, to ...string) []sender.Delivery {
	r.t.Helper()
	events := make([]*sender.Event, n)
	for i := range events {
		events[i] = event()
	}
	deliveries, err := r.Publish(events, inject, to...)
	r.ok(err)
	return deliveries
}

// send publishes n events and runs the clock until nothing more is due.
func (r *rig) send(n int, inject sender.Injections) []sender.Delivery {
	r.t.Helper()
	deliveries := r.publish(n, inject)
	r.ok(r.Drain(r.ctx))
	return deliveries
}

func (r *rig) state(id string) string {
	w, _ := r.Webhook(id)
	return w.State
}

func all[T record.Record](r *rig) []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	var found []T
	for _, rec := range r.records {
		if rec, ok := rec.(T); ok {
			found = append(found, rec)
		}
	}
	return found
}

// await returns the nth record of a kind, once there is one.
func await[T record.Record](r *rig, n int) T {
	r.t.Helper()
	for len(all[T](r)) < n {
		select {
		case <-r.grown:
		case <-r.ctx.Done():
			r.t.Fatalf("record %d never came; the attempts were %s", n, r.story())
		}
	}
	return all[T](r)[n-1]
}

func (r *rig) attempts() []*record.Attempt { return all[*record.Attempt](r) }

// story writes each request as SEQUENCE.ATTEMPT:OUTCOME, or NAME:OUTCOME for an extra one.
func (r *rig) story() string {
	var words []string
	for _, a := range r.attempts() {
		name := strconv.FormatInt(a.Sequence, 10) + "." + strconv.Itoa(a.Attempt)
		if a.Extra() {
			name = a.Injected
		}
		words = append(words, name+":"+a.Outcome)
	}
	return strings.Join(words, " ")
}

func event() *sender.Event {
	return &sender.Event{
		ID: sender.NewEventID(), Type: "card.verified", CreatedAt: time.Now(),
		Object: sender.Object{Type: "card", ID: "c1"}, Data: `{"card":{"id":"c1"}}`,
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// arrival is a request as a receiver saw it.
type arrival struct {
	http.Header
	body string
}

func (a arrival) stamp() int64 {
	n, _ := strconv.ParseInt(a.Get("webhook-timestamp"), 10, 64)
	return n
}

type receiver struct {
	*httptest.Server
	mu   sync.Mutex
	seen []arrival
}

func (rc *receiver) arrivals() []arrival {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return append([]arrival(nil), rc.seen...)
}

// serve starts a receiver. Its handler is told how many requests came before.
func serve(t *testing.T, handle func(n int, w http.ResponseWriter, req *http.Request)) *receiver {
	rc := &receiver{}
	rc.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		rc.mu.Lock()
		n := len(rc.seen)
		rc.seen = append(rc.seen, arrival{req.Header, string(body)})
		rc.mu.Unlock()
		handle(n, w, req)
	}))
	t.Cleanup(func() { rc.CloseClientConnections(); rc.Close() })
	return rc
}

// answering gives the answers in turn, and the last one ever after. Each is
// "hang", "close", a status, or a status, a space and a Retry-After.
func answering(t *testing.T, answers ...string) *receiver {
	return serve(t, func(n int, w http.ResponseWriter, req *http.Request) {
		word, retryAfter, _ := strings.Cut(answers[min(n, len(answers)-1)], " ")
		switch word {
		case "hang":
			<-req.Context().Done()
			fallthrough
		case "close":
			panic(http.ErrAbortHandler)
		}
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		w.Header().Set("Location", "/elsewhere")
		status, _ := strconv.Atoi(word)
		w.WriteHeader(status)
	})
}

// capture returns the URL of a receiver of one request, and the bytes of that.
func capture(t *testing.T) (string, <-chan string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	got := make(chan string, 1)
	go func() {
		defer close(got)
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		var raw bytes.Buffer
		if req, err := http.ReadRequest(bufio.NewReader(io.TeeReader(conn, &raw))); err == nil {
			_, _ = io.Copy(io.Discard, req.Body)
		}
		got <- raw.String()
		_, _ = io.WriteString(conn, "HTTP/1.1 204 No Content\r\n\r\n")
	}()
	return "http://" + listener.Addr().String() + "/sursa", got
}
