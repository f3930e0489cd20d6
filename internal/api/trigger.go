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

// trigger is the body of a call to /sim/events.
type trigger struct {
	// events holds fixture names and events.
	events   []json.RawMessage
	count    int
	set      overrides
	inject   []string
	feedOnly bool
}

// readTrigger takes a body that is itself an event as a list of that one.
func (c *call) readTrigger() (*trigger, error) {
	t := &trigger{count: 1}
	fields := []field{
		{"events", &t.events, "a list of fixture names and events"}, {"count", &t.count, "a whole number"},
		{"set", &t.set, `an object such as {"data.card.title":"Refunds"}`},
		{"inject", &t.inject, `a list such as ["duplicate","stale=0.5"]`}, {"feed_only", &t.feedOnly, "true or false"},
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
	case len(members) > 0 && len(t.events) > 0:
		return nil, invalid.errorf(`send either one event, starting with "type", or a list under "events"`)
	case len(members) == 1 && bytes.HasPrefix(c.given["type"], []byte(`"`)):
		t.events = []json.RawMessage{c.given["type"]}
	case len(members) > 0:
		t.events = []json.RawMessage{[]byte("{" + strings.Join(members, ",") + "}")}
	}
	return t, t.check()
}

func (t *trigger) check() error {
	switch {
	case len(t.events) == 0:
		return invalid.errorf(`there is no event: send {"type":"card.published"}, or a list under "events"`)
	case t.count < 1:
		return invalid.errorf("count must be 1 or more, not %d", t.count)
	case t.count > MaxEvents/len(t.events):
		return overLimit.errorf("count is over the limit of %d events in one call", MaxEvents)
	case len(t.set) > maxOverrides || len(t.set)*len(t.events) > maxTemplateWork:
		return overLimit.errorf("set is over the limit of %d paths, or of %d changes in all", maxOverrides, maxTemplateWork)
	case t.feedOnly && len(t.inject) > 0:
		return invalid.errorf("feed_only delivers nothing, so there is nothing to inject into")
	}
	for _, override := range t.set {
		if override.Path == "sequence" {
			return invalid.errorf("cannot set sequence: each webhook numbers its own deliveries")
		}
	}
	return nil
}

// template reads an item of a trigger.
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

// batch holds the events of a trigger.
type batch struct {
	events []*sender.Event
	// sequels has an item for each one in the trigger's list, which the events
	// repeat. It is nil where the user gave the data, which is sent as it is.
	sequels []*fixtures.Sequel
}

func (s *Server) makeEvents(t *trigger) (*batch, error) {
	b := &batch{sequels: make([]*fixtures.Sequel, len(t.events))}
	templates := make([]*fixtures.Template, len(t.events))
	sequels := s.config.Catalog.Sequels(t.set)
	for i, item := range t.events {
		var err error
		if templates[i], err = s.template(item, fmt.Sprintf("event %d", i+1)); err != nil {
			return nil, invalid.errorf("%v", err)
		}
		if !hasData(item) {
			b.sequels[i] = sequels.Of(templates[i])
		}
	}
	story, err := fixtures.NewStory(templates, t.set, t.count, time.Now())
	if err != nil {
		return nil, invalid.errorf("%v", err)
	}
	if story.Pinned() {
		s.engine.CatchUp()
	}
	b.events = make([]*sender.Event, story.AtOnce().Len())
	var size sizeLimit
	for i := range b.events {
		e := story.At(i)
		if err := size.add(e); err != nil {
			return nil, err
		}
		if e.Data[0] != '{' {
			return nil, invalid.errorf("data must be an object")
		}
		if t.feedOnly && e.Test {
			return nil, invalid.errorf("a test event never goes into the feed")
		}
		// A captured event's sequence is dropped, or the webhook would count on from it.
		e.Sequence, e.CreatedAt = 0, e.CreatedAt.Truncate(time.Second)
		b.events[i] = e
	}
	return b, nil
}

func hasData(item json.RawMessage) bool {
	var event struct{ Data json.RawMessage }
	return json.Unmarshal(item, &event) == nil && event.Data != nil
}

// keepFields carries each object's fields over from its previous event. It must
// be part of the change that adds the events, or two calls could undo each other.
func (s *Server) keepFields(b *batch) error {
	inBatch := map[objectKey]*sender.Event{}
	var size sizeLimit
	for i, e := range b.events {
		if e.Test {
			continue
		}
		previous := cmp.Or(inBatch[keyOf(e)], s.latestAbout(keyOf(e)))
		inBatch[keyOf(e)] = e
		if sequel := b.sequels[i%len(b.sequels)]; sequel != nil && previous != nil {
			var err error
			if e.Data, err = sequel.Data(previous, e); err != nil {
				return invalid.errorf("%v", err)
			}
		}
		if err := size.add(e); err != nil {
			return err
		}
	}
	return nil
}

// sizeLimit adds up the bytes of one call's events.
type sizeLimit int

func (total *sizeLimit) add(e *sender.Event) error {
	*total += sizeLimit(len(e.Data) + len(e.Extra) + len(e.Object.Extra))
	if *total > maxEventsBytes {
		return overLimit.errorf("the events are over the limit of %d MiB in one call", maxEventsBytes>>20)
	}
	return nil
}
