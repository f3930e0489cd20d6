package sursatest

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func template(catalog *fixtures.Catalog, name string, set []string) (*fixtures.Template, error) {
	t, err := catalog.Get(name)
	if err != nil {
		return nil, err
	}
	overrides, err := fixtures.ParseOverrides(set)
	if err != nil {
		return nil, err
	}
	return t.With(overrides...)
}

// NewRequest returns a signed delivery of a fixture to /sursa, to give to a
// handler's ServeHTTP. Each of set is "path=text" or "path:=json". Like
// httptest.NewRequest, it panics on a bad argument.
func NewRequest(secret, event string, set ...string) *http.Request {
	key, badSecret := signature.Parse(secret)
	t, badEvent := template(fixtures.Builtin(), event, set)
	if err := errors.Join(badSecret, badEvent); err != nil {
		panic("sursatest: " + err.Error())
	}
	d := &sender.Delivery{ID: sender.FirstSequence(time.Now()), Event: t.New()}
	if d.Sequence = d.Event.Sequence; d.Sequence == 0 {
		d.Sequence = nextSequence()
	}
	signed := sender.NewRequest(wire.Target{}, d, time.Now().Unix(), []*signature.Secret{key}, nil)
	req := httptest.NewRequest(http.MethodPost, "/sursa", strings.NewReader(signed.Body))
	for _, h := range signed.Headers {
		req.Header.Set(h.Name, h.Value)
	}
	return req
}

var sequences struct {
	sync.Mutex
	last int64
}

// nextSequence rises with each call, so that later requests are never old news.
func nextSequence() int64 {
	sequences.Lock()
	defer sequences.Unlock()
	sequences.last = max(sequences.last+1, sender.FirstSequence(time.Now()))
	return sequences.last
}

// Sender is one webhook whose clock moves only when the test says so. Each
// method returns once all that is due has been sent and answered.
type Sender struct {
	tb       testing.TB
	settings *settings
	engine   *sender.Engine
	webhook  string
	objects  map[string]string // ids by type
	// createdAt is that of the latest event.
	createdAt  time.Time
	deliveries map[string]sender.Delivery

	mu       sync.Mutex
	attempts []*record.Attempt
}

// backdate is how far in the past a Sender's events begin, so that each can be a
// second after the last and yet not in the future.
const backdate = time.Hour

// NewSender returns a Sender to a handler. It ends with the test. A Retry-After
// moves only its clock, and is never waited out in real time.
func NewSender(tb testing.TB, handler http.Handler, secret string, options ...Option) *Sender {
	tb.Helper()
	s := &Sender{
		tb: tb, settings: serve(tb, handler, secret, options), createdAt: time.Now().Add(-backdate),
		objects: map[string]string{}, deliveries: map[string]sender.Delivery{},
	}
	s.engine = sender.New(tb.Context(), sender.Config{Seed: s.settings.seed, RealWait: sender.None, Sink: s.record})
	tb.Cleanup(s.engine.Close)
	s.webhook = must(s.engine.AddWebhook(sender.Webhook{Target: s.settings.Subject.Target, Secret: s.settings.Secret, Thin: s.settings.Thin}))(tb).ID
	return s
}

func (s *Sender) record(r record.Record) error {
	if a, isAttempt := r.(*record.Attempt); isAttempt {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.attempts = append(s.attempts, a)
	}
	return nil
}

func (s *Sender) settle(err error) {
	s.tb.Helper()
	ok(s.tb, err)
	ok(s.tb, s.engine.Settle(s.tb.Context()))
}

// Send queues a fixture, changed as for NewRequest, and returns the event's id.
// A Sender's events concern one card.
func (s *Sender) Send(event string, set ...string) string {
	s.tb.Helper()
	t := must(template(s.settings.Catalog, event, set))(s.tb)
	if s.objects[t.ObjectType()] == "" {
		s.objects[t.ObjectType()] = fixtures.NewObjectID(t.ObjectType())
	}
	if next := s.createdAt.Add(time.Second); next.Before(time.Now()) {
		s.createdAt = next
	}
	at := s.createdAt
	if t.Pinned() {
		at = time.Now() // the handler may know the card from an earlier run
	}
	e := t.Event(sender.NewEventID(), s.objects[t.ObjectType()], at)
	deliveries, err := s.engine.Publish([]*sender.Event{e}, nil)
	for _, d := range deliveries {
		s.deliveries[e.ID] = d
	}
	s.settle(err)
	return e.ID
}

// Advance moves the clock on, making each retry that falls due.
func (s *Sender) Advance(d time.Duration) {
	s.tb.Helper()
	s.settle(s.engine.Advance(s.tb.Context(), d))
}

// Drain moves the clock on until nothing more is due.
func (s *Sender) Drain() {
	s.tb.Helper()
	s.settle(s.engine.Drain(s.tb.Context()))
}

// Redeliver queues an event again, as an administrator can.
func (s *Sender) Redeliver(eventID string) {
	s.tb.Helper()
	earlier, known := s.deliveries[eventID]
	if !known {
		s.tb.Fatalf("sursatest: no delivery was made of the event %q", eventID)
	}
	s.settle(s.engine.Enqueue(must(s.engine.PrepareRedelivery(earlier))(s.tb)))
}

// Resume makes a paused or disabled webhook active again.
func (s *Sender) Resume() {
	s.tb.Helper()
	s.settle(s.engine.Resume(s.webhook))
}

// Rotate changes the secret. The old one also signs for the length of overlap.
func (s *Sender) Rotate(secret string, overlap time.Duration) {
	s.tb.Helper()
	s.settle(s.engine.Rotate(s.webhook, must(signature.Parse(secret))(s.tb), overlap))
}

// State returns the webhook's state: "active", "paused" or "disabled".
func (s *Sender) State() string {
	w, _ := s.engine.Webhook(s.webhook)
	return w.State
}

// Attempts returns every attempt so far, oldest first.
func (s *Sender) Attempts() []*record.Attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.attempts)
}
