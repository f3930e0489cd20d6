// Package sender is Sursa's webhook sender: signed requests, the schedule of
// retries and the states of a webhook, on a simulated clock.
//
// An Engine sends whatever is due as soon as it is. The clock moves only while
// someone calls Drain, Wait, Advance or Run. All that happens comes out as
// records; a Go error means that the engine itself could not go on.
package sender

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/hide"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// None means no limit as a Timeout, and no waiting as a RealWait.
const None time.Duration = -1

// Config holds an Engine's settings. Its zero value is Sursa at the instant pace.
type Config struct {
	Seed uint64
	Pace Pace
	// Attempts ends a delivery before the ninth attempt.
	Attempts int
	// Timeout is the real time that an attempt may take.
	Timeout time.Duration
	// RealWait is the longest Retry-After that is also waited out in real time.
	RealWait time.Duration
	// Headers are added to every request.
	Headers   record.Headers
	TLS       *tls.Config
	KeepAlive bool
	// StrictURL allows only https on public addresses, as Sursa does.
	StrictURL bool
	// Hide lists texts to keep out of records, besides secrets and credentials.
	Hide []string
	// Hider, if set, is shared with the caller, who has output of its own.
	Hider *hide.Hider
	// Sink takes the records. It runs under the engine's lock, so it must not
	// call the engine.
	Sink record.Sink
	// UnsentBytes bounds the Unsent records, which are made when a webhook is
	// disabled, or is still paused at Close.
	UnsentBytes int

	// Start and LastDeliveryID continue a stored run.
	Start          simtime.Time
	LastDeliveryID int64
	// Barrier, if set, runs after each attempt's records, outside the lock. The
	// webhook's next request waits for it, which lets a store catch up.
	Barrier func() error
}

// Errors of the methods that name a webhook.
var (
	ErrNoWebhook = errors.New("no such webhook")
	ErrDisabled  = errors.New("the webhook is disabled")
)

// ErrClosed is returned once the engine has been closed.
var ErrClosed = errors.New("the sender is closed")

// Engine delivers events. It is safe for concurrent use, and never holds its
// lock across HTTP, since receivers call back from inside their handlers.
type Engine struct {
	ctx       context.Context
	stop      context.CancelCauseFunc
	config    Config
	wire      wire.Config
	hider     *hide.Hider
	started   time.Time
	workers   sync.WaitGroup
	advancing sync.Mutex // makes concurrent advances add up

	mu      sync.Mutex
	m       machine
	clock   clock
	hooks   []*hook
	byID    map[string]*hook
	added   int
	busy    int           // webhooks whose worker is running
	changed chan struct{} // closed when those who drive the clock should look again
}

// New returns an Engine, which stops when ctx ends.
func New(ctx context.Context, config Config) *Engine {
	e := &Engine{
		config: config, started: time.Now(), byID: map[string]*hook{},
		hider: cmp.Or(config.Hider, new(hide.Hider)),
		wire: wire.Config{
			Timeout: max(cmp.Or(config.Timeout, DefaultTimeout), 0),
			TLS:     config.TLS, KeepAlive: config.KeepAlive, Strict: config.StrictURL,
		},
	}
	e.hider.Add(config.Hide...)
	for _, header := range config.Headers {
		e.hider.AddHeader(header)
	}
	e.ctx, e.stop = context.WithCancelCause(ctx)
	e.m = machine{
		seed: config.Seed, now: config.Start, emit: e.emit, unsentBytes: config.UnsentBytes,
		maxAttempts: min(cmp.Or(config.Attempts, MaxAttempts), MaxAttempts),
		realWait:    cmp.Or(config.RealWait, defaultRealWait),
		// Fresh in every run, and within 31 bits like the guide's example.
		lastDelivery: cmp.Or(config.LastDeliveryID, 100_000_000+rand.Int64N(1_000_000_000)),
	}
	e.clock = clock{pace: config.Pace, base: config.Start, since: e.started}
	e.clock.rest()
	return e
}

// lock takes the lock and brings the machine's time up to date.
func (e *Engine) lock() time.Time {
	e.mu.Lock()
	wall := time.Now()
	e.m.now = e.clock.at(wall)
	return wall
}

// emit is the one way from the engine to its sink, and so where records are hidden.
func (e *Engine) emit(r record.Record) {
	// Every change of a webhook's address or secret emits a Webhook record, so this is the
	// place to tell the hider of them.
	if changed, ok := r.(*record.Webhook); ok && e.byID[changed.WebhookID] != nil {
		h := e.byID[changed.WebhookID]
		e.hider.AddURL(h.Target.URL)
		e.hider.AddSecret(h.Secret, h.Previous)
	}
	if timed, ok := r.(interface{ Stamp(atMS float64) }); ok {
		timed.Stamp(float64(time.Since(e.started).Microseconds()) / 1000)
	}
	if e.config.Sink != nil {
		if err := e.config.Sink(hide.Record(e.hider, r)); err != nil {
			e.stop(err)
		}
	}
}

// Emit puts a record of the caller's into the stream, in order.
func (e *Engine) Emit(r record.Record) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.emit(r)
}

// Hider takes more to keep out of every later record. Any goroutine may use it,
// and so may a sink.
func (e *Engine) Hider() *hide.Hider { return e.hider }

// Err returns why the engine has stopped, or nil while it runs.
func (e *Engine) Err() error { return context.Cause(e.ctx) }

// Summary counts what has happened so far.
func (e *Engine) Summary() *record.Summary {
	wall := e.lock()
	defer e.mu.Unlock()
	s := e.m.counts
	s.ElapsedS, s.DurationMS = e.m.now.Seconds(), float64(wall.Sub(e.started).Microseconds())/1000
	return &s
}

// Close stops the engine and waits for it. An attempt in flight is dropped
// without a record: it is not the receiver's failure.
func (e *Engine) Close() {
	e.mu.Lock()
	for _, h := range e.hooks {
		if h.State == record.Paused && e.Err() == nil {
			e.m.recordUnsent(h)
		}
	}
	e.stop(ErrClosed)
	e.mu.Unlock()
	e.workers.Wait()
}

// notify wakes those who drive the clock.
func (e *Engine) notify() {
	if e.changed != nil {
		close(e.changed)
		e.changed = nil
	}
}
