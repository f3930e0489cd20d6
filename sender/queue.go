package sender

import (
	"cmp"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// A backlog keeps this much in the queue, so that a viewer sees what waits.
const (
	lookahead      = 16
	lookaheadBytes = 256 << 10
)

// prepare makes a delivery of e, with the next delivery id and sequence.
func (m *machine) prepare(h *hook, e *Event, inject Injections) *Delivery {
	m.lastDelivery++
	h.Queued++
	return &Delivery{
		ID: m.lastDelivery, WebhookID: h.ID, Event: e, Sequence: h.sequenceFor(e), Thin: h.Thin,
		Position: h.Queued, inject: inject.draw(m.seed, h.key(), h.Queued),
	}
}

// sequenceFor numbers an event. A test event repeats the latest number, so that
// it leaves no gap among the real ones.
func (w *Webhook) sequenceFor(e *Event) int64 {
	if e.Test {
		return cmp.Or(e.Sequence, w.NextSequence-1)
	}
	sequence := cmp.Or(e.Sequence, w.NextSequence)
	w.NextSequence = sequence + 1
	return sequence
}

// enqueue puts d at the end of the queue, or just before it if the delivery
// there is to be reordered and has not been touched.
func (m *machine) enqueue(h *hook, d *Delivery) {
	m.counts.Pending++
	joined := d.Record(record.Pending, m.now)
	joined.Attempts, joined.DueS = d.Attempts, d.Due.Seconds()
	m.emit(joined)
	n := len(h.queue)
	h.queue = append(h.queue, d)
	if n > 0 && (n > 1 || !h.worker.sending) {
		if ahead := h.queue[n-1]; ahead.Attempts == 0 && !ahead.reordered && ahead.take(Reorder) != "" {
			ahead.reordered, d.reordered = true, true
			h.queue[n-1], h.queue[n] = d, ahead
		}
	}
	if h.State == record.Disabled || h.State == record.Deleted {
		m.cancel(h)
	}
}

// dequeue removes the head of the queue, which has ended in state.
func (m *machine) dequeue(h *hook, state string) {
	m.counts.Pending--
	if state == record.Succeeded {
		m.counts.Succeeded++
	} else {
		m.counts.Exhausted++
	}
	h.queue[0] = nil
	h.queue = h.queue[1:]
	m.topUp(h)
}

// topUp draws from the backlog. The queue keeps at least two deliveries, as a
// reordering needs.
func (m *machine) topUp(h *hook) {
	for h.drawn < h.backlog.Len && len(h.queue) < lookahead {
		if n := len(h.queue); n >= 2 && n*len(h.queue[n-1].Event.Data) > lookaheadBytes {
			return
		}
		h.drawn++
		m.counts.Pending-- // counted when the backlog was added, and again by enqueue
		m.enqueue(h, m.prepare(h, h.backlog.At(h.drawn-1), h.backlog.Inject))
	}
}

// cancel drops all that waits for h.
func (m *machine) cancel(h *hook) {
	m.recordUnsent(h)
	for _, d := range h.queue {
		m.emit(d.Record(record.Cancelled, m.now))
	}
	n := len(h.queue) + h.backlog.Len - h.drawn
	m.counts.Pending -= n
	m.counts.Cancelled += n
	h.queue, h.backlog, h.drawn = nil, Backlog{}, 0
}

// redeliver makes a new delivery with the body of an earlier one.
func (m *machine) redeliver(h *hook, of Delivery) *Delivery {
	m.lastDelivery++
	h.Queued++
	return &Delivery{
		ID: m.lastDelivery, WebhookID: h.ID, Event: of.Event, Sequence: of.Sequence, Thin: of.Thin,
		Position: h.Queued, RedeliveryOf: of.ID,
	}
}

// Record describes the delivery as being in state at now.
func (d *Delivery) Record(state string, now simtime.Time) *record.Delivery {
	return &record.Delivery{
		WebhookID: d.WebhookID, DeliveryID: d.ID, EventID: d.Event.ID, EventType: d.Event.Type,
		Sequence: d.Sequence, State: state, ElapsedS: now.Seconds(), RedeliveryOf: d.RedeliveryOf,
	}
}

// clone returns a copy that the machine will not change.
func (d *Delivery) clone() Delivery {
	c := *d
	c.inject = slices.Clone(d.inject)
	return c
}
