package api

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
)

// The limits of one call to /sim/events.
const (
	MaxEvents       = 100_000
	maxEventsBody   = 64 << 20
	maxEventsBytes  = 256 << 20
	maxDeliveries   = 1_000_000
	maxOverrides    = 100
	maxTemplateWork = 200_000 // events listed, times overrides
)

func (s *Server) postEvents(c *call) (reply, error) {
	t, err := c.readTrigger()
	if err != nil {
		return reply{}, err
	}
	inject, err := scenarios.ParseInjections(t.inject)
	if err != nil {
		return reply{}, invalid.errorf("inject: %v", err)
	}
	b, err := s.makeEvents(t)
	if err != nil {
		return reply{}, err
	}
	deliveries, err := s.publish(b, inject, t.feedOnly)
	return reply{http.StatusOK, eventList{b.events, "deliveries", deliveries}}, err
}

// Publish stores and sends one event of each fixture, all about one new card.
func (s *Server) Publish(names []string, inject sender.Injections) error {
	t := &trigger{count: 1}
	for _, name := range names {
		t.events = append(t.events, json.RawMessage(fixtures.Quote(name)))
	}
	b, err := s.makeEvents(t)
	if err == nil {
		_, err = s.publish(b, inject, false)
	}
	return err
}

// publish accepts all of the events or none, and counts their deliveries.
func (s *Server) publish(b *batch, inject sender.Injections, feedOnly bool) (int, error) {
	events := b.events
	var deliveries []sender.Delivery
	err := s.change(func() (err error) {
		if err := s.keepFields(b); err != nil {
			return err
		}
		s.inspect(func(v sender.View) { err = s.admit(v, events, feedOnly) })
		if err := cmp.Or(err, s.engine.Err()); err != nil {
			return err
		}
		if !feedOnly {
			deliveries = s.engine.Prepare(events, inject)
		}
		s.inspect(func(v sender.View) {
			kept := make(map[*sender.Event]*event, len(events))
			for _, e := range events {
				if !e.Test {
					kept[e] = s.addEvent(e, v.Now())
				}
			}
			for _, d := range deliveries {
				if kept[d.Event] == nil {
					kept[d.Event] = s.addEvent(d.Event, v.Now())
				}
				s.addDelivery(d, kept[d.Event], v.Now())
			}
		})
		s.prepared = append(s.prepared, deliveries...)
		return nil
	})
	return len(deliveries), err
}

// admit refuses events whose ids are taken, or that make too many deliveries.
func (s *Server) admit(v sender.View, events []*sender.Event, feedOnly bool) error {
	ids, types := make(map[string]struct{}, len(events)), map[string]int{}
	for _, e := range events {
		if _, twice := ids[e.ID]; twice || s.feed.get(e.ID, v.Now()) != nil {
			return conflict.errorf("there is an event %.100q already: leave its id out to make a new one, or redeliver it", e.ID)
		}
		ids[e.ID] = struct{}{}
		types[e.Type]++
	}
	if feedOnly || len(events)*len(s.webhooks) <= maxDeliveries {
		return nil
	}
	deliveries := 0
	for w := range v.Webhooks {
		for name, n := range types {
			if name == sender.TestType || w.Subscribes(name) {
				deliveries += n
			}
		}
	}
	if deliveries > maxDeliveries {
		return overLimit.errorf("these events make %d deliveries, over the limit of %d in one call", deliveries, maxDeliveries)
	}
	return nil
}
