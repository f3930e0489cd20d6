package sender

import (
	"slices"
	"strconv"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// The injections that can be asked for by name.
const (
	Duplicate  = "duplicate"
	Reorder    = "reorder"
	Stale      = "stale"
	Future     = "future"
	Forged     = "forged"
	LostAnswer = record.InjectedLostAnswer
)

// Other values of a record's "injected": an attempt that an outage or a
// scripted answer stopped short of the receiver, and a test event.
const (
	Outage    = record.InjectedOutage
	Scripted  = record.InjectedAnswer
	TestEvent = "test"
)

// InjectionNames lists the injections. Their positions feed the random draws,
// so a new one goes at the end.
func InjectionNames() []string {
	return []string{Duplicate, Reorder, Stale, Future, Forged, LostAnswer}
}

// Injections maps the name of an injection to the share of deliveries, from 0
// to 1, that get it.
type Injections map[string]float64

// draw returns the injections that fall to one delivery.
func (in Injections) draw(seed uint64, webhook string, position int64) []string {
	if len(in) == 0 {
		return nil
	}
	var drawn []string
	for i, name := range InjectionNames() {
		if chance(seed, webhook, position, MaxAttempts+1+i) < in[name] {
			drawn = append(drawn, name)
		}
	}
	return drawn
}

// Injecting is how far a delivery's injections have come. A store keeps it, so
// that they go on after a restart.
type Injecting struct {
	// ToCome names the injections that have yet to happen.
	ToCome []string `json:"inject,omitempty"`
	// Reordered is set once the delivery has changed places with its neighbour.
	Reordered bool `json:"reordered,omitempty"`
}

// Injecting returns how far the delivery's injections have come.
func (d *Delivery) Injecting() Injecting {
	return Injecting{slices.Clone(d.inject), d.reordered}
}

// SetInjecting gives a stored delivery its injections back.
func (d *Delivery) SetInjecting(in Injecting) {
	d.inject, d.reordered = slices.Clone(in.ToCome), in.Reordered
}

// Restore gives a webhook its stored queue, in order. A duplicate, if not nil,
// is a delivery that has succeeded and is still to be sent once more.
func (e *Engine) Restore(webhookID string, duplicate *Delivery, queue []Delivery) error {
	return e.change(webhookID, func(h *hook) error {
		for i := range queue {
			d := queue[i].clone()
			e.m.enqueue(h, &d)
		}
		h.duplicate = duplicate
		e.m.await(h, time.Now())
		return nil
	})
}

// take removes the first of names that is still to be injected into d.
func (d *Delivery) take(names ...string) string {
	i := slices.IndexFunc(d.inject, func(name string) bool { return slices.Contains(names, name) })
	if i < 0 {
		return ""
	}
	name := d.inject[i]
	d.inject = slices.Delete(d.inject, i, i+1)
	return name
}

// injection returns the extra request that an injection adds to a delivery.
func injection(name string, d *Delivery) Probe {
	p := Probe{Name: name, Event: d.Event, Sequence: d.Sequence, DeliveryID: d.ID, Attempt: d.Attempts + 1, Want: Refused, Counterfeit: true}
	shift := func(by time.Duration) func(*Request) {
		return func(r *Request) { r.Sign(strconv.FormatInt(r.Timestamp+int64(by/time.Second), 10), r.Secrets...) }
	}
	switch name {
	case Stale:
		p.Tamper = shift(-10 * time.Minute)
	case Future:
		p.Tamper = shift(10 * time.Minute)
	case Forged:
		p.Tamper = func(r *Request) { r.Sign(strconv.FormatInt(r.Timestamp, 10), signature.Generate()) }
	case Duplicate:
		p.Attempt, p.Want, p.Counterfeit = min(p.Attempt, MaxAttempts), Accepted, false
	}
	return p
}
