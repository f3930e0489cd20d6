package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// storedRun is the part of a Store's contents that goes to the engine.
type storedRun struct {
	clock    clockRow
	webhooks []storedWebhook
}

type storedWebhook struct {
	sender.Webhook
	row *webhookRow
}

// scanJSON visits the rows of a table of JSON.
func scanJSON[T any](store Store, table string, visit func(key []byte, row *T) error) error {
	return store.Scan(table, func(key, value []byte) error {
		row := new(T)
		if err := json.Unmarshal(value, row); err != nil {
			return err
		}
		return visit(key, row)
	})
}

// load reads the whole Store into memory.
func (s *Server) load() error {
	s.stored = &storedRun{}
	err := scanJSON(s.config.Store, clockTable, func(_ []byte, r *clockRow) error {
		s.stored.clock, s.feed.last, s.lastWebhook = *r, r.LastEvent, r.LastWebhook
		return nil
	})
	if err != nil {
		return err
	}
	return cmp.Or(s.loadWebhooks(), s.loadEvents(), s.loadReplies(), s.loadScript())
}

func (s *Server) loadScript() error {
	return scanJSON(s.config.Store, scriptTable, func(_ []byte, stored *script) error {
		s.script = *stored
		return nil
	})
}

func (s *Server) loadWebhooks() error {
	err := scanJSON(s.config.Store, webhooksTable, func(key []byte, r *webhookRow) error {
		w, err := r.forEngine(string(key))
		s.webhooks[w.ID] = &webhook{id: w.ID, details: r.details}
		s.stored.webhooks = append(s.stored.webhooks, storedWebhook{w, r})
		return err
	})
	slices.SortFunc(s.stored.webhooks, func(a, b storedWebhook) int { return cmp.Compare(a.row.Number, b.row.Number) })
	return err
}

// loadEvents reads the events and their deliveries. An expired event that a
// delivery still needs goes back into the feed too, where no page shows it.
func (s *Server) loadEvents() error {
	var events []*event
	err := s.config.Store.Scan(eventsTable, func(key, value []byte) error {
		e, err := decodeEvent(key, value)
		events = append(events, e)
		return err
	})
	if err != nil {
		return err
	}
	s.feed.byID, s.feed.objects = make(map[string]*event, len(events)), make(map[objectKey]object, len(events))
	for _, e := range events {
		if !e.Test {
			s.feed.add(e)
		}
	}
	return scanJSON(s.config.Store, deliveriesTable, func(_ []byte, r *deliveryRow) error {
		w, d := s.webhooks[r.WebhookID], r.delivery
		i, ok := slices.BinarySearchFunc(events, r.EventKey, func(e *event, key int64) int { return cmp.Compare(e.position, key) })
		if !ok || w == nil {
			return fmt.Errorf("delivery %d has lost its event or its webhook", r.ID)
		}
		d.event = events[i]
		w.add(&d)
		return nil
	})
}

func (s *Server) loadReplies() error {
	err := scanJSON(s.config.Store, repliesTable, func(key []byte, r *savedReply) error {
		r.key = string(key)
		s.replies.add(r)
		return nil
	})
	slices.SortFunc(s.replies.inOrder, func(a, b *savedReply) int { return cmp.Compare(a.At, b.At) })
	return err
}

// restore gives the engine the stored webhooks and their queues. It finishes even
// after an interrupt, or the last commit would store a webhook without its queue.
func (s *Server) restore() error {
	if s.stored == nil {
		return nil
	}
	webhooks := s.stored.webhooks
	s.stored = nil
	for _, w := range webhooks {
		_, _ = s.engine.AddWebhook(w.Webhook) // load has checked it
		var duplicate *sender.Delivery
		var queue []sender.Delivery
		s.locked(func() { duplicate, queue = s.webhooks[w.ID].storedQueue(w.row) })
		_ = s.engine.Restore(w.ID, duplicate, queue) // its only error is the engine's own
	}
	return s.engine.Err()
}

// storedQueue returns what the webhook had still to send.
func (w *webhook) storedQueue(row *webhookRow) (duplicate *sender.Delivery, queue []sender.Delivery) {
	for _, d := range w.deliveries {
		switch {
		case d.State == record.Succeeded && slices.Contains(d.ToCome, sender.Duplicate):
			duplicate = new(d.forEngine(w.id))
		case d.State != record.Pending:
		case d.ID == row.Head && len(d.Attempts) > 0:
			// It may have overtaken the delivery before it, so it goes to the front.
			head := d.forEngine(w.id)
			head.Due = row.Due
			queue = slices.Insert(queue, 0, head)
		default:
			queue = append(queue, d.forEngine(w.id))
		}
	}
	return duplicate, queue
}
