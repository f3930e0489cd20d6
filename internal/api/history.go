package api

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// keptAnswer is how many characters of a receiver's answer an attempt keeps.
const keptAnswer = 500

// webhook is what the Server knows of a webhook beyond the engine's own state.
type webhook struct {
	id string
	details
	// deliveries are in the order of their ids.
	deliveries []*delivery
	pending    int
}

// details is the part of a webhook that goes into its stored row unchanged.
type details struct {
	// Number counts webhooks from 1 as they are registered.
	Number      int64     `json:"number"`
	Description string    `json:"description,omitempty"`
	CreatedAt   time.Time `json:"created_at"`
	// Reason says why its state last changed.
	Reason string `json:"reason"`
	// Initial is set on the webhook of Config.Initial.
	Initial *initialFlags `json:"given,omitempty"`
}

// delivery is a delivery with its history. The tags are those of the Store.
type delivery struct {
	ID           int64 `json:"id"`
	Sequence     int64 `json:"sequence"`
	Position     int64 `json:"position"`
	RedeliveryOf int64 `json:"redelivery_of,omitempty"`
	Thin         bool  `json:"thin,omitempty"`
	// Queued is when it was made, and Changed when it last changed.
	Queued  simtime.Time `json:"queued"`
	Changed simtime.Time `json:"changed"`
	// The history's attempts are only appended to, so a copy of the delivery stays as it was.
	ledger.History
	// Injecting is replaced and never changed in place, for the same reason.
	sender.Injecting
	event *event
	// unannounced is set until the engine emits the delivery's first record.
	unannounced bool
}

// annotate adds the details that the API lists for an attempt, which are kept for 30
// days.
func annotate(brief *ledger.Attempt, a *record.Attempt) *ledger.Attempt {
	answer := a.Detail
	if a.Error == "" && a.Response != nil {
		answer = a.Response.Body
	}
	brief.Ended = time.Now().Unix()
	brief.Text = strings.Clone(text.Clip(answer, keptAnswer))
	return brief
}

// forEngine returns the delivery as the engine takes it.
func (d *delivery) forEngine(webhookID string) sender.Delivery {
	queued := sender.Delivery{
		ID: d.ID, WebhookID: webhookID, Event: d.event.Event, Sequence: d.Sequence, Thin: d.Thin,
		Position: d.Position, RedeliveryOf: d.RedeliveryOf, Attempts: len(d.Attempts),
	}
	queued.SetInjecting(d.Injecting)
	return queued
}

// search returns where the delivery with an id is, or would be.
func (w *webhook) search(id int64) (int, bool) {
	return slices.BinarySearchFunc(w.deliveries, id, func(d *delivery, id int64) int { return cmp.Compare(d.ID, id) })
}

// delivery returns the delivery with an id, or nil. A nil webhook has none.
func (w *webhook) delivery(id int64) *delivery {
	if w != nil {
		if i, ok := w.search(id); ok {
			return w.deliveries[i]
		}
	}
	return nil
}

func (w *webhook) add(d *delivery) {
	i := len(w.deliveries)
	if i > 0 && w.deliveries[i-1].ID > d.ID {
		i, _ = w.search(d.ID)
	}
	w.deliveries = slices.Insert(w.deliveries, i, d)
	d.event.holders++
	if d.State == record.Pending {
		w.pending++
	}
}

func (w *webhook) cancel(d *delivery) {
	if d.State == record.Pending {
		w.pending--
	}
	d.State = record.Cancelled
}

// addWebhook starts the history of a webhook, unless it has one.
func (s *Server) addWebhook(id string) *webhook {
	if s.webhooks[id] == nil {
		s.lastWebhook++
		s.webhooks[id] = &webhook{id: id, details: details{
			Number: s.lastWebhook, CreatedAt: time.Now().UTC().Truncate(time.Second), Reason: record.ReasonRegistered,
		}}
	}
	return s.webhooks[id]
}

// addDelivery starts the history of a delivery of e.
func (s *Server) addDelivery(of sender.Delivery, e *event, now simtime.Time) {
	if w := s.webhooks[of.WebhookID]; w != nil {
		d := &delivery{
			ID: of.ID, Sequence: of.Sequence, Position: of.Position, RedeliveryOf: of.RedeliveryOf, Thin: of.Thin,
			History: ledger.History{State: record.Pending}, Queued: now, Changed: now, Injecting: of.Injecting(), event: e, unannounced: true,
		}
		w.add(d)
		s.unsaved.delivery(w, d)
	}
}

// dropDeliveries forgets a webhook's first n deliveries.
func (s *Server) dropDeliveries(w *webhook, n int) {
	for _, d := range w.deliveries[:n] {
		s.unsaved.delete(deliveriesTable, numberKey(d.ID))
		s.release(d.event)
	}
	clear(w.deliveries[:n])
	w.deliveries = w.deliveries[n:]
	if n > len(w.deliveries) {
		w.deliveries = append([]*delivery(nil), w.deliveries...)
	}
}

// Record must be given every record of the engine. It keeps the history of the
// deliveries up to date, and feeds the stream.
func (s *Server) Record(r record.Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r := r.(type) {
	case *record.Run:
		s.run = r
	case *record.Webhook:
		s.noteWebhook(r)
	case *record.Delivery:
		s.noteDelivery(r)
	case *record.Attempt:
		s.noteAttempt(r)
	}
	s.broadcast(r)
	return nil
}

func (s *Server) noteWebhook(r *record.Webhook) {
	w := s.addWebhook(r.WebhookID)
	if r.State == record.Deleted {
		s.dropDeliveries(w, len(w.deliveries))
		delete(s.webhooks, w.id)
		s.unsaved.delete(webhooksTable, w.id)
		return
	}
	switch r.Reason {
	case record.ReasonFailures, record.ReasonGone, record.ReasonByHand, record.ReasonResumed:
		w.Reason = r.Reason
	}
	s.unsaved.webhook(w)
}

func (s *Server) noteDelivery(r *record.Delivery) {
	w, now := s.webhooks[r.WebhookID], simtime.Time(simtime.FromSeconds(r.ElapsedS))
	switch d := w.delivery(r.DeliveryID); {
	case d == nil && r.State == record.Pending:
		// It was queued straight on the engine. Its first attempt will show its body.
		e := &event{Event: &sender.Event{ID: r.EventID, Type: r.EventType}}
		s.addDelivery(sender.Delivery{ID: r.DeliveryID, WebhookID: r.WebhookID, Sequence: r.Sequence, RedeliveryOf: r.RedeliveryOf}, e, now)
	case d != nil && r.State == record.Cancelled:
		w.cancel(d)
		d.Changed = now
		s.unsaved.delivery(w, d)
	}
	if d := w.delivery(r.DeliveryID); d != nil {
		d.unannounced = false
	}
}

func (s *Server) noteAttempt(a *record.Attempt) {
	w := s.webhooks[a.WebhookID]
	d := w.delivery(a.DeliveryID)
	if d == nil {
		return
	}
	s.noteInjection(w, d, a)
	if a.Extra() {
		return
	}
	if !d.event.known() {
		body := a.Request.Bytes()
		d.event.Event = &sender.Event{ID: a.EventID, Type: a.EventType, Raw: &body}
	}
	wasPending := d.State == record.Pending
	annotate(d.Add(a), a)
	d.Changed = simtime.Time(simtime.FromSeconds(a.ElapsedS))
	if wasPending && d.State != record.Pending {
		w.pending--
	}
	s.unsaved.delivery(w, d)
}

// known reports whether the Server has the event's body, which a redelivery needs.
func (e *event) known() bool { return e.position != 0 || e.Raw != nil }
