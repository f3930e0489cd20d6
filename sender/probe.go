package sender

import (
	"context"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/hide"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Want is the right answer to a Probe.
type Want struct {
	Words string
	Met   func(*record.Attempt) bool
}

// The two usual right answers.
var (
	Accepted = Want{"2xx", (*record.Attempt).Accepted}
	Refused  = Want{"a refusal (4xx, not 410 or 429)", (*record.Attempt).Refused}
)

// Probe is a request outside the queue. It is not retried, does not count as a
// failure and cannot disable the webhook.
type Probe struct {
	// Name becomes the record's "injected".
	Name       string
	Event      *Event
	Sequence   int64
	DeliveryID int64
	Attempt    int
	// Counterfeit marks a request that Sursa would not send. Its timestamp does not push
	// up those of the event's later repeats.
	Counterfeit bool
	// Tamper changes the request once it has been signed.
	Tamper func(*Request)
	Want   Want
	// Once takes a Retry-After as the answer, where otherwise it is waited out
	// and the request is made again.
	Once bool
}

const (
	// maxAsks bounds a receiver that keeps asking for no time at all.
	maxAsks = 100
	minAsk  = 100 * time.Millisecond
)

// Probe sends p to a webhook and returns the last record that it made.
func (e *Engine) Probe(ctx context.Context, webhookID string, p Probe) (*record.Attempt, error) {
	var h *hook
	if err := e.change(webhookID, func(found *hook) error { h = found; return nil }); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(e.ctx, func() { cancel(e.Err()) })()
	return e.probe(ctx, h, p)
}

// Test sends a test event at once, whatever the webhook's state and queue.
func (e *Engine) Test(ctx context.Context, webhookID string, event *Event) (*record.Attempt, error) {
	d, err := e.Reserve(webhookID, event)
	if err != nil {
		return nil, err
	}
	return e.Probe(ctx, webhookID, Probe{Name: TestEvent, Event: event, Sequence: d.Sequence, DeliveryID: d.ID, Want: Accepted, Once: true})
}

func (e *Engine) probe(ctx context.Context, h *hook, p Probe) (*record.Attempt, error) {
	client := wire.Client{Config: &e.wire}
	defer client.Close()
	var spent patience
	for asks := 1; ; asks++ {
		wall := e.lock()
		d := &Delivery{ID: p.DeliveryID, WebhookID: h.ID, Event: p.Event, Sequence: p.Sequence, Thin: h.Thin, Attempts: max(p.Attempt-1, 0)}
		at, v := e.m.now, envelope{h.Target, h.Secrets(e.m.now), wall.Unix()}
		if !p.Counterfeit {
			v.timestamp = h.stamps.next(p.Event.ID, wall)
		}
		e.mu.Unlock()

		req := NewRequest(v.target, d, v.timestamp, v.secrets, e.config.Headers)
		if p.Tamper != nil {
			p.Tamper(req)
			e.hider.AddURL(req.Target.URL)
		}
		answer, err := client.Do(ctx, &req.Request)
		if err != nil {
			return nil, err
		}
		a := e.attempt(d, req, v.secrets, answer)
		a.Injected, a.Expected, a.Counterfeit = p.Name, p.Want.Words, p.Counterfeit

		wall = e.lock()
		if err := e.Err(); err != nil { // the summary may have been written
			e.mu.Unlock()
			return nil, err
		}
		a.ElapsedS, a.Scenario = at.Seconds(), h.Scenario
		wait := e.m.judge(a, p, &spent, asks, wall)
		a = hide.Record(e.hider, a) // the caller gets what the sink does
		e.emit(a)
		if wait == 0 {
			e.mu.Unlock()
			return a, e.Err()
		}
		if err := e.pause(ctx, h, d, wait); err != nil {
			return nil, err
		}
	}
}

// judge completes the record of a probe. It returns how long to wait before sending it
// again, or zero if this answer is final.
func (m *machine) judge(a *record.Attempt, p Probe, spent *patience, asks int, wall time.Time) time.Duration {
	asked, asksForTime := RetryAfter(a.Response, wall)
	switch {
	case p.Want.Met(a):
		a.Outcome = record.Right
		m.counts.Injected.Right++
	case asksForTime && !p.Once:
		a.Outcome, a.RetryAfterS = record.Unverified, simtime.Seconds(asked)
		if wait := spent.grant(max(asked, minAsk), m.realWait); wait > 0 && asks < maxAsks {
			a.WaitS = simtime.Seconds(wait)
			return wait
		}
		m.counts.Injected.Unverified++
	case a.Error == record.ErrRefused || a.Error == record.ErrDNS || a.Error == record.ErrTLS:
		a.Outcome = record.Unverified
		m.counts.Injected.Unverified++
	default:
		a.Outcome = record.Wrong
		m.counts.Injected.Wrong++
	}
	return 0
}
