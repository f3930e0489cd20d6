package tui

import (
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// hook is a webhook with its queue.
type hook struct {
	record.Webhook
	// queue holds the pending deliveries, the one being tried first.
	queue []*delivery
	byID  map[int64]*delivery
	// unseen counts the planned deliveries that no record has named yet.
	seen, unseen int
	// realUntil ends a Retry-After that is being waited out in real time.
	realUntil time.Time
}

// delivery is one row: a delivery, or the extra requests that share an id.
type delivery struct {
	hook               *hook
	eventID, eventType string
	// state is empty if all its requests went outside the queue.
	state        string
	tries        []*try
	id, sequence int64
	// row rises with its place in the list.
	row int
	// made counts its attempts, also those from before these records began.
	made       int
	due        float64
	redelivery bool
}

// last returns the delivery's latest attempt, or its latest extra request if it
// has nothing else, or nil.
func (d *delivery) last() *try {
	for _, t := range slices.Backward(d.tries) {
		if !t.extra() || d.state == "" {
			return t
		}
	}
	return nil
}

// upNext reports whether the delivery's next attempt is its webhook's next.
func (d *delivery) upNext() bool {
	return d.hook != nil && d.state == record.Pending && d.hook.queue[0] == d
}

// lastFailure returns the position of its latest failed request, or -1.
func (d *delivery) lastFailure() int {
	for i, t := range slices.Backward(d.tries) {
		if t.failed() {
			return i
		}
	}
	return -1
}

// answer is the part of an attempt that many have in common.
type answer struct {
	status                           int
	err, outcome, injected, expected string
}

func (a *answer) extra() bool { return (&record.Attempt{Outcome: a.outcome}).Extra() }

func (a *answer) failed() bool { return a.outcome != record.Succeeded && a.outcome != record.Right }

// try is an attempt or an extra request, in brief.
type try struct {
	*answer
	// full is nil once the request and the response have been dropped.
	full                                *record.Attempt
	number, failures                    int
	at, ms                              float64
	wait, nominal, jittered, retryAfter float64
}

// attempt returns as much of the record of t as is held.
func (d *delivery) attempt(t *try) *record.Attempt {
	if t.full != nil {
		return t.full
	}
	return &record.Attempt{
		WebhookID: d.hook.WebhookID, DeliveryID: d.id, EventID: d.eventID, EventType: d.eventType, Sequence: d.sequence,
		Attempt: t.number, ElapsedS: t.at, Status: t.status, Error: t.err, DurationMS: t.ms, Outcome: t.outcome,
		WaitS: t.wait, NominalS: t.nominal, JitteredS: t.jittered, RetryAfterS: t.retryAfter,
		Failures: t.failures, Injected: t.injected, Expected: t.expected,
	}
}

// front moves a pending delivery to the head of the queue: a reordering shows
// only when the later delivery is tried first.
func (h *hook) front(d *delivery) {
	if i := slices.Index(h.queue, d); i > 0 {
		copy(h.queue[1:], h.queue[:i])
		h.queue[0] = d
	}
}

func (h *hook) depth() int { return len(h.queue) + h.unseen }
