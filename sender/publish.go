package sender

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Publish queues events for every webhook that subscribes to them, or only for
// those of webhookIDs, and returns the deliveries that it made.
func (e *Engine) Publish(events []*Event, inject Injections, webhookIDs ...string) ([]Delivery, error) {
	deliveries := e.Prepare(events, inject, webhookIDs...)
	return deliveries, e.Enqueue(deliveries...)
}

// Prepare is the first half of Publish: it numbers the deliveries and sends
// nothing, so that they can be stored first. They must reach Enqueue in the
// order in which they were prepared.
func (e *Engine) Prepare(events []*Event, inject Injections, webhookIDs ...string) []Delivery {
	e.mu.Lock()
	defer e.mu.Unlock()
	var deliveries []Delivery
	for _, h := range e.hooks {
		if h.State == record.Disabled || len(webhookIDs) > 0 && !slices.Contains(webhookIDs, h.ID) {
			continue
		}
		for _, event := range events {
			if event.Test || h.Subscribes(event.Type) {
				deliveries = append(deliveries, *e.m.prepare(h, event, inject))
			}
		}
	}
	noteSequences(deliveries...)
	return deliveries
}

// PrepareRedelivery makes, for Enqueue, a new delivery with the body of an
// earlier one.
func (e *Engine) PrepareRedelivery(of Delivery) (Delivery, error) {
	var d Delivery
	err := e.change(of.WebhookID, func(h *hook) error {
		if h.State == record.Disabled {
			return ErrDisabled
		}
		d = *e.m.redeliver(h, of)
		return nil
	})
	return d, err
}

// Enqueue puts prepared or stored deliveries at the end of their queues. One
// whose webhook has been removed since is dropped.
func (e *Engine) Enqueue(deliveries ...Delivery) error {
	wall := e.lock()
	defer e.mu.Unlock()
	for i := range deliveries {
		if h := e.byID[deliveries[i].WebhookID]; h != nil {
			d := deliveries[i].clone()
			if e.m.enqueue(h, &d); len(h.queue) == 1 {
				e.m.await(h, wall)
			}
			e.dispatch(h)
		}
	}
	e.notify()
	return e.Err()
}

// Reserve numbers a delivery of an event that will go as a Probe instead.
func (e *Engine) Reserve(webhookID string, event *Event) (Delivery, error) {
	var d Delivery
	err := e.change(webhookID, func(h *hook) error {
		d = *e.m.prepare(h, event, nil)
		h.Queued-- // it takes no place in the queue, and leaves the jitter alone
		noteSequences(d)
		return nil
	})
	return d, err
}

// Stream queues a backlog for one webhook, whatever that subscribes to.
func (e *Engine) Stream(webhookID string, b Backlog) error {
	return e.change(webhookID, func(h *hook) error {
		switch {
		case h.State == record.Disabled:
			return ErrDisabled
		case h.drawn < h.backlog.Len:
			return errors.New("the webhook still has a backlog")
		}
		h.backlog, h.drawn = b, 0
		h.backlog.At = func(i int) *Event {
			event := b.At(i)
			usedSequences.use(cmp.Or(event.Sequence, h.NextSequence), int64(min(b.Len-i, backlogLease)))
			return event
		}
		e.m.counts.Pending += b.Len
		e.m.topUp(h)
		return nil
	})
}
