package sender

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// AddWebhook registers a webhook and returns it with its blanks filled in.
func (e *Engine) AddWebhook(w Webhook) (Webhook, error) {
	wall := e.lock()
	defer e.mu.Unlock()
	switch {
	case w.Target.URL == "" || w.Secret == nil:
		return w, errors.New("a webhook needs a target and a secret")
	case e.byID[w.ID] != nil:
		return w, fmt.Errorf("there is a webhook %s already", w.ID)
	}
	e.added++
	w.ID, w.Name = cmp.Or(w.ID, NewID("wh_", 8)), cmp.Or(w.Name, strconv.Itoa(e.added))
	w.State = cmp.Or(w.State, record.Active)
	if w.NextSequence == 0 {
		w.NextSequence = FirstSequence(wall)
	}
	h := &hook{Webhook: w}
	h.worker.client.Config = &e.wire
	e.hooks, e.byID[w.ID] = append(e.hooks, h), h
	e.emit(e.m.describe(h, record.ReasonRegistered))
	return w, e.Err()
}

// change runs f on a webhook under the lock, and then sends what is due.
func (e *Engine) change(webhookID string, f func(*hook) error) error {
	e.lock()
	defer e.mu.Unlock()
	h := e.byID[webhookID]
	if h == nil {
		return ErrNoWebhook
	}
	if err := f(h); err != nil {
		return err
	}
	e.dispatch(h)
	e.notify()
	return e.Err()
}

// Webhook returns a webhook's present state.
func (e *Engine) Webhook(id string) (Webhook, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return View{e}.Webhook(id)
}

// Webhooks returns all webhooks, oldest first.
func (e *Engine) Webhooks() []Webhook {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(View{e}.Webhooks)
}

// Update changes a webhook's settings, such as Target, Events and Thin, in f,
// which runs under the engine's lock.
func (e *Engine) Update(webhookID string, f func(*Webhook)) error {
	return e.change(webhookID, func(h *hook) error {
		f(&h.Webhook)
		e.emit(e.m.describe(h, record.ReasonChanged))
		return nil
	})
}

// Remove deletes a webhook and cancels its deliveries.
func (e *Engine) Remove(webhookID string) error {
	return e.change(webhookID, func(h *hook) error {
		e.m.setState(h, record.Deleted, record.ReasonByHand)
		e.forget(h)
		return nil
	})
}

// Retire stops serving a webhook without a record, and leaves its deliveries as
// they are. It is for a webhook whose scenario is over.
func (e *Engine) Retire(webhookID string) error {
	return e.change(webhookID, func(h *hook) error {
		h.State = record.Deleted
		e.forget(h)
		return nil
	})
}

func (e *Engine) forget(h *hook) {
	delete(e.byID, h.ID)
	e.hooks = slices.DeleteFunc(e.hooks, func(other *hook) bool { return other == h })
	if h.stopWaiting(); !h.worker.running {
		h.worker.client.Close()
	}
}

// Pause holds an active webhook's deliveries until Resume.
func (e *Engine) Pause(webhookID string) error {
	return e.change(webhookID, func(h *hook) error {
		if h.State == record.Active {
			e.m.setState(h, record.Paused, record.ReasonByHand)
			h.stopWaiting()
		}
		return nil
	})
}

// Resume makes a webhook active, clears its count of failures, and sends the
// head of its queue at once.
func (e *Engine) Resume(webhookID string) error {
	return e.change(webhookID, func(h *hook) error {
		h.stopWaiting()
		e.m.resume(h)
		return nil
	})
}

// Rotate gives a webhook a new secret. The present one also signs for the
// length of overlap, and any older one is dropped (guide §8).
func (e *Engine) Rotate(webhookID string, secret *signature.Secret, overlap time.Duration) error {
	if overlap < 0 || overlap > MaxOverlap {
		return fmt.Errorf("an overlap is from 0 to 168 hours, not %s", simtime.Format(overlap))
	}
	return e.change(webhookID, func(h *hook) error {
		h.Secret, h.Previous, h.OverlapUntil = secret, h.Secret, e.m.now.Add(overlap)
		e.emit(e.m.describe(h, record.ReasonRotated))
		return nil
	})
}

// Revoke ends the overlap of a rotation.
func (e *Engine) Revoke(webhookID string) error {
	return e.change(webhookID, func(h *hook) error {
		h.Previous, h.OverlapUntil = nil, 0
		e.emit(e.m.describe(h, record.ReasonRevoked))
		return nil
	})
}

// Outage makes a webhook's receiver unreachable for a length of simulated time.
func (e *Engine) Outage(webhookID string, length time.Duration) error {
	return e.change(webhookID, func(h *hook) error {
		h.downUntil = e.m.now.Add(length)
		e.emit(e.m.describe(h, record.ReasonOutage))
		return nil
	})
}

// Script answers a webhook's next attempts in the receiver's place, as a proxy
// in front of it might. A 2xx lets its attempt through to the receiver.
func (e *Engine) Script(webhookID string, answers []Answer) error {
	return e.change(webhookID, func(h *hook) error {
		h.script = slices.Clone(answers)
		return nil
	})
}
