package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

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

// overrides is a JSON object of paths and values, in its own order.
type overrides []fixtures.Override

// UnmarshalJSON implements json.Unmarshaler.
func (o *overrides) UnmarshalJSON(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return errors.New("not an object")
	}
	for dec.More() {
		var value json.RawMessage
		path, err := dec.Token()
		if err := cmp.Or(err, dec.Decode(&value)); err != nil {
			return err
		}
		*o = append(*o, fixtures.Override{Path: fmt.Sprint(path), JSON: string(value)})
	}
	return nil
}

// order is the body of a call to /sim/events.
type order struct {
	// events holds fixture names and events.
	events   []json.RawMessage
	count    int
	set      overrides
	inject   []string
	feedOnly bool
}

// readOrder takes a body that is itself an event as a list of that one.
func (c *call) readOrder() (*order, error) {
	o := &order{count: 1}
	fields := []field{
		{"events", &o.events, "a list of fixture names and events"}, {"count", &o.count, "a whole number"},
		{"set", &o.set, `an object such as {"data.card.title":"Refunds"}`},
		{"inject", &o.inject, `a list such as ["duplicate","stale=0.5"]`}, {"feed_only", &o.feedOnly, "true or false"},
	}
	envelope := []string{"type", "id", "created_at", "org_id", "api_version", "sequence", "object", "payload", "data", "test"}
	for _, name := range envelope {
		fields = append(fields, field{name: name, into: new(json.RawMessage)})
	}
	if err := c.read(maxEventsBody, fields...); err != nil {
		return nil, err
	}
	var members []string
	for _, name := range envelope {
		if value := c.given[name]; value != nil {
			members = append(members, `"`+name+`":`+string(value))
		}
	}
	switch {
	case len(members) > 0 && len(o.events) > 0:
		return nil, invalid.errorf(`send either one event, starting with "type", or a list under "events"`)
	case len(members) == 1 && bytes.HasPrefix(c.given["type"], []byte(`"`)):
		o.events = []json.RawMessage{c.given["type"]}
	case len(members) > 0:
		o.events = []json.RawMessage{[]byte("{" + strings.Join(members, ",") + "}")}
	}
	return o, o.check()
}

func (o *order) check() error {
	switch {
	case len(o.events) == 0:
		return invalid.errorf(`there is no event: send {"type":"card.published"}, or a list under "events"`)
	case o.count < 1:
		return invalid.errorf("count must be 1 or more, not %d", o.count)
	case o.count > MaxEvents/len(o.events):
		return overLimit.errorf("count is over the limit of %d events in one call", MaxEvents)
	case len(o.set) > maxOverrides || len(o.set)*len(o.events) > maxTemplateWork:
		return overLimit.errorf("set is over the limit of %d paths, or of %d changes in all", maxOverrides, maxTemplateWork)
	case o.feedOnly && len(o.inject) > 0:
		return invalid.errorf("feed_only delivers nothing, so there is nothing to inject into")
	}
	for _, override := range o.set {
		if override.Path == "sequence" {
			return invalid.errorf("cannot set sequence: each webhook numbers its own deliveries")
		}
	}
	return nil
}

// template reads an item of an order.
func (s *Server) template(item json.RawMessage, where string) (*fixtures.Template, error) {
	var name string
	if item[0] == '"' && json.Unmarshal(item, &name) == nil {
		return s.config.Catalog.Get(name)
	}
	switch templates, err := s.config.Catalog.Read(bytes.NewReader(item), where); {
	case err != nil:
		return nil, errors.New(strings.Replace(err.Error(), where+":1:", where+":", 1))
	case len(templates) > 1:
		return nil, fmt.Errorf("%s must be a fixture's name or one event", where)
	default:
		return templates[0], nil
	}
}

// makeEvents returns the events of an order.
func (s *Server) makeEvents(o *order) ([]*sender.Event, error) {
	var all []*fixtures.Template
	for i, item := range o.events {
		t, err := s.template(item, fmt.Sprintf("event %d", i+1))
		if err != nil {
			return nil, invalid.errorf("%v", err)
		}
		all = append(all, t)
	}
	story, err := fixtures.NewStory(all, o.set, o.count, time.Now())
	if err != nil {
		return nil, invalid.errorf("%v", err)
	}
	events, size := make([]*sender.Event, story.Len()), 0
	for i := range events {
		e := story.At(i)
		if size += len(e.Data) + len(e.Extra) + len(e.Object.Extra); size > maxEventsBytes {
			return nil, overLimit.errorf("the events are over the limit of %d MiB in one call", maxEventsBytes>>20)
		}
		if o.feedOnly && e.Test {
			return nil, invalid.errorf("a test event never goes into the feed")
		}
		// A captured event's own number would set the webhook's count back for good.
		e.Sequence, e.CreatedAt = 0, e.CreatedAt.Truncate(time.Second)
		events[i] = e
	}
	return events, nil
}

func (s *Server) postEvents(c *call) (reply, error) {
	o, err := c.readOrder()
	if err != nil {
		return reply{}, err
	}
	inject, err := scenarios.ParseInjections(o.inject)
	if err != nil {
		return reply{}, invalid.errorf("inject: %v", err)
	}
	events, err := s.makeEvents(o)
	if err != nil {
		return reply{}, err
	}
	deliveries, err := s.publish(events, inject, o.feedOnly)
	return reply{http.StatusOK, eventList{events, "deliveries", deliveries}}, err
}

// Publish stores and sends one event of each fixture, all about one new card.
func (s *Server) Publish(names []string, inject sender.Injections) error {
	o := &order{count: 1}
	for _, name := range names {
		o.events = append(o.events, json.RawMessage(fixtures.Quote(name)))
	}
	events, err := s.makeEvents(o)
	if err == nil {
		_, err = s.publish(events, inject, false)
	}
	return err
}

// publish accepts all of events or none, and counts their deliveries.
func (s *Server) publish(events []*sender.Event, inject sender.Injections, feedOnly bool) (int, error) {
	var deliveries []sender.Delivery
	err := s.change(func() (err error) {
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
