package sender

import (
	"fmt"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Webhook is a registered address with its state. AddWebhook fills in what is
// left zero, so a stored one can be added again as it was.
type Webhook struct {
	ID string
	// Name and Scenario label its records. They also feed its jitter, which the
	// ID cannot, being fresh in every run.
	Name, Scenario string
	Target         wire.Target
	// Events holds the patterns subscribed to. None means every type.
	Events []string
	Thin   bool
	Secret *signature.Secret
	// Previous also signs, until OverlapUntil.
	Previous     *signature.Secret
	OverlapUntil simtime.Time
	// State is record.Active, record.Paused or record.Disabled.
	State string
	// Failures counts failed attempts in a row.
	Failures int
	// NextSequence is the sequence of the next event.
	NextSequence int64
	// Queued counts the deliveries made for it so far.
	Queued int64
}

// Subscribes reports whether events of a type are delivered to the webhook.
func (w *Webhook) Subscribes(eventType string) bool {
	return len(w.Events) == 0 || slices.ContainsFunc(w.Events, func(p string) bool { return Match(p, eventType) })
}

// Secrets returns the secrets that are live at now, newest first.
func (w *Webhook) Secrets(now simtime.Time) []*signature.Secret {
	if w.Previous != nil && now < w.OverlapUntil {
		return []*signature.Secret{w.Secret, w.Previous}
	}
	return []*signature.Secret{w.Secret}
}

// Delivery is one event on its way to one webhook.
type Delivery struct {
	ID        int64
	WebhookID string
	Event     *Event
	Sequence  int64
	Thin      bool
	// Position is its place among the webhook's deliveries, which feeds the jitter.
	Position int64
	// RedeliveryOf is the delivery that this one repeats, or zero.
	RedeliveryOf int64
	// Attempts counts those made, and Due is when the next one may go.
	Attempts int
	Due      simtime.Time

	inject    []string // still to come
	reordered bool
	patience  patience
}

// Backlog is a run of events that are made only as a webhook's queue drains,
// so that its length costs no memory. At(i) must always give the same event.
type Backlog struct {
	Len    int
	At     func(i int) *Event
	Inject Injections
}

// hook is a webhook as the machine holds it.
type hook struct {
	Webhook
	queue   []*Delivery
	backlog Backlog
	drawn   int // how much of the backlog has been queued
	// duplicate is the delivery just made, if it is to be sent once more.
	duplicate *Delivery
	stamps    stamps
	downUntil simtime.Time
	script    []Answer
	// notBefore is the wall time until which a Retry-After is waited out.
	notBefore time.Time

	worker worker // belongs to the Engine
}

// key names the webhook for random draws.
func (h *hook) key() string { return h.Scenario + "/" + h.Name }

// dueAt returns when the webhook next has something to send.
func (h *hook) dueAt() simtime.Time {
	switch {
	case h.State != record.Active:
		return simtime.Never
	case h.duplicate != nil:
		return 0
	case len(h.queue) == 0:
		return simtime.Never
	}
	return h.queue[0].Due
}

// Record describes the webhook as it is at now.
func (w *Webhook) Record(reason string, now simtime.Time) *record.Webhook {
	url := record.HideQuery(w.Target.URL)
	r := &record.Webhook{
		WebhookID: w.ID, State: w.State, Reason: reason, ElapsedS: now.Seconds(),
		Name: w.Name, Scenario: w.Scenario, URL: url, Failures: w.Failures,
	}
	if len(w.Secrets(now)) > 1 {
		r.OverlapUntilS = w.OverlapUntil.Seconds()
	}
	if w.State == record.Paused && w.Failures >= record.PauseAfter {
		r.Notice = fmt.Sprintf("The webhook for %s is paused after %d failed attempts in a row. Its events are kept, and go out in order once it is resumed.", url, record.PauseAfter)
	}
	return r
}
