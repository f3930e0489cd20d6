package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/sender"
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
	envelope := fixtures.EnvelopeKeys()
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
	if story.Pinned() {
		s.engine.CatchUp()
	}
	events, size := make([]*sender.Event, story.AtOnce().Len()), 0
	for i := range events {
		e := story.At(i)
		if size += len(e.Data) + len(e.Extra) + len(e.Object.Extra); size > maxEventsBytes {
			return nil, overLimit.errorf("the events are over the limit of %d MiB in one call", maxEventsBytes>>20)
		}
		if e.Data[0] != '{' {
			return nil, invalid.errorf("data must be an object")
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
