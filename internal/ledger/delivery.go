package ledger

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// History is what has become of one delivery. The tags are those of a server's
// database.
type History struct {
	// State is empty if all its requests went outside the queue.
	State    string     `json:"state"`
	Attempts []*Attempt `json:"attempts,omitempty"`
}

// Add appends an attempt, moves the state on, and returns what it appended.
func (h *History) Add(a *record.Attempt) *Attempt {
	brief := Brief(a)
	h.Attempts = append(h.Attempts, brief)
	switch {
	case a.Extra():
	case a.Outcome == record.Succeeded, a.Outcome == record.Exhausted:
		h.State = a.Outcome
	case h.State == "":
		h.State = record.Pending
	}
	return brief
}

// Last returns the latest attempt, or the latest extra request if there is
// nothing else, or nil.
func (h *History) Last() *Attempt {
	for _, a := range slices.Backward(h.Attempts) {
		if !a.Extra() || h.State == "" {
			return a
		}
	}
	return nil
}

// LastFailure returns the position of the latest failed request, or -1.
func (h *History) LastFailure() int {
	for i, a := range slices.Backward(h.Attempts) {
		if a.Failed() {
			return i
		}
	}
	return -1
}

// Delivery is a delivery, or the extra requests that share an id.
type Delivery struct {
	History
	Webhook            *Webhook
	EventID, EventType string
	ID, Sequence       int64
	// Row counts the deliveries that came before it.
	Row int
	// Made counts its attempts, also those from before these records began.
	Made int
	// DueS is when its next attempt may go.
	DueS       float64
	Redelivery bool

	incidents []placedIncident
}

// Record returns as much of the record of one of its attempts as was kept.
func (d *Delivery) Record(a *Attempt) *record.Attempt {
	return a.Record(&record.Delivery{
		WebhookID: d.Webhook.WebhookID, DeliveryID: d.ID, EventID: d.EventID, EventType: d.EventType, Sequence: d.Sequence,
	})
}

// UpNext reports whether the delivery's next attempt is its webhook's next.
func (d *Delivery) UpNext() bool {
	return d.Webhook != nil && d.State == record.Pending && d.Webhook.Queue[0] == d
}

// Webhook is a webhook with its queue.
type Webhook struct {
	record.Webhook
	// Queue holds the pending deliveries, the one being tried first.
	Queue []*Delivery

	byID map[int64]*Delivery
	// seen counts the deliveries that records have named, and unseen those that
	// are only planned.
	seen, unseen int
}

// Depth counts the deliveries that wait, as of the latest call of Counts.
func (w *Webhook) Depth() int { return len(w.Queue) + w.unseen }

// moveToFront puts a pending delivery at the head of the queue. No record tells
// of a reordering: it shows when the later delivery is tried first.
func (w *Webhook) moveToFront(d *Delivery) {
	if i := slices.Index(w.Queue, d); i > 0 {
		copy(w.Queue[1:], w.Queue[:i])
		w.Queue[0] = d
	}
}
