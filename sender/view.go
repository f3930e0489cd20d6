package sender

import (
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// View is the engine standing still. It is valid only inside Inspect.
type View struct{ e *Engine }

// Inspect runs f under the engine's lock, so that what f sees agrees exactly
// with the records so far. Like a Sink, f must not call the engine.
func (e *Engine) Inspect(f func(View)) {
	e.lock()
	defer e.mu.Unlock()
	f(View{e})
}

// Now returns the simulated time.
func (v View) Now() simtime.Time { return v.e.m.now }

// Clock describes the simulated clock.
func (v View) Clock() *record.Clock { return v.e.clockRecord() }

// LastDeliveryID returns what Config.LastDeliveryID needs to continue the run.
func (v View) LastDeliveryID() int64 { return v.e.m.lastDelivery }

// Webhook returns a webhook's present state.
func (v View) Webhook(id string) (Webhook, bool) {
	if h := v.e.byID[id]; h != nil {
		return h.Webhook, true
	}
	return Webhook{}, false
}

// Webhooks yields every webhook, oldest first.
func (v View) Webhooks(yield func(Webhook) bool) {
	for _, h := range v.e.hooks {
		if !yield(h.Webhook) {
			return
		}
	}
}

// Head returns the first delivery in a webhook's queue and when it may go. The
// id is zero if nothing waits.
func (v View) Head(webhookID string) (deliveryID int64, due simtime.Time) {
	if h := v.e.byID[webhookID]; h != nil && len(h.queue) > 0 {
		return h.queue[0].ID, h.queue[0].Due
	}
	return 0, 0
}
