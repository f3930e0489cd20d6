package scenarios

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// newCard, as a step's card, asks for one that no other step is about.
const newCard = "new"

// cast holds the events of a trial and the objects that they are about.
type cast struct {
	events []*event
	// objects holds ids by label and type, and lives, by object id, the events
	// that --state could still show.
	objects map[[2]string]string
	lives   map[string][]*event
	// second is the created_at of the latest event.
	second time.Time
	// stateBefore is what --state showed at the start, if titles could recur.
	stateBefore string
}

// event is an event with what the trial knows of its fate.
type event struct {
	*sender.Event
	trial *trial
	name  string
	// mark is the text by which --state can show it, besides its id. Only a
	// tagged one is sure to be the event's own.
	mark   string
	tagged bool
	// alias is the id that a tampered header gave it.
	alias string
	// numbers holds its first delivery for each webhook, with the attempts made
	// by requests.
	numbers    map[string]*sender.Delivery
	deliveries []*delivery
	// genuine is set once it was sent in a way that may be acted on, and accepted
	// once the receiver has taken it.
	genuine, accepted bool
	known, inFeed     bool
	// ownCard is set when no other step makes an event for its object.
	ownCard bool
	// stirred is set while it may yet change the state, and superseded while it
	// is left out of its object's life.
	stirred, superseded bool
	// wasHeld is set once --state has shown it.
	wasHeld bool
	// refusal is the request for it that was rightly refused, if that is all
	// that the receiver has seen of it.
	refusal *look
	// seen is how often --handled last showed it, and forgotten how many
	// showings the source lost in restarts.
	seen, forgotten int
}

func (t *trial) newCast(ctx context.Context) cast {
	c := cast{objects: map[[2]string]string{}, lives: map[string][]*event{}}
	// Back-dated, so that created_at can rise strictly and never be ahead.
	span := time.Duration(t.sc.seconds) * time.Second
	if c.second = time.Now().Add(-span); !t.createdAt.IsZero() && t.createdAt.Before(c.second) {
		c.second, t.createdAt = t.createdAt, t.createdAt.Add(span)
	}
	for _, s := range t.sc.steps {
		if s.titled && t.sc.asksState && t.State != nil {
			c.stateBefore, _ = t.State(ctx) // it may not exist until an event has been handled
			break
		}
	}
	return c
}

// makeEvents makes the new events of a step.
func (t *trial) makeEvents(s *step, webhookIDs []string) ([]*event, error) {
	next := t.afterTaken()
	for _, id := range webhookIDs {
		if s.gap == 0 && !t.gapless {
			continue
		}
		if err := t.engine.Update(id, func(w *sender.Webhook) {
			if t.gapless {
				w.NextSequence = next
			}
			w.NextSequence += int64(s.gap)
		}); err != nil {
			return nil, err
		}
	}
	span := time.Duration(len(s.templates)) * time.Second
	before, fresh := t.second, s.count > 1 || strings.EqualFold(s.card, newCard)
	switch t.second = t.second.Add(span); {
	case s.age != nil:
		before = time.Now().Add(-*s.age - span)
	case s.sameSecond != "":
		before = t.lastOf(s.sameSecond).CreatedAt.Add(-time.Second)
	case s.count > 1: // new cards have no past to stay ahead of
		before = time.Now().Add(-span)
	}
	var made []*event
	for range s.count {
		objects := t.objects
		if fresh {
			objects = map[[2]string]string{}
		}
		for i, template := range s.templates {
			key := [2]string{s.card, template.ObjectType()}
			if objects[key] == "" {
				objects[key] = fixtures.NewObjectID(template.ObjectType())
			}
			at := before.Add(time.Second)
			if s.sameSecond == "" {
				at = at.Add(time.Duration(i) * time.Second)
			}
			e, err := newEvent(template, objects[key], at, t.sc.asksState && t.State != nil && !s.titled)
			if err != nil {
				return nil, err
			}
			if e.trial, e.name, e.ownCard = t, s.as, fresh; s.sameData != "" {
				other := t.lastOf(s.sameData)
				e.Data, e.mark, e.tagged = other.Data, other.mark, other.tagged
			}
			made, t.lives[e.Object.ID] = append(made, e), append(t.lives[e.Object.ID], e)
		}
	}
	t.eventsOf[s], t.events = made, append(t.events, made...)
	return made, nil
}

// recall puts events back in their objects' lives.
func (c *cast) recall(events []*event) {
	for _, e := range events {
		if e.superseded {
			e.superseded, c.lives[e.Object.ID] = false, append(c.lives[e.Object.ID], e)
		}
	}
}

// stir notes that the receiver has been given cause to act on events.
func (c *cast) stir(events []*event) {
	c.recall(events)
	for _, e := range events {
		e.stirred = true
	}
}

// hold notes that --state has come to rest on events, so that a long scenario
// need not search it for their whole past at every step.
func (c *cast) hold(events []*event) {
	for _, e := range events {
		c.lives[e.Object.ID] = slices.DeleteFunc(c.lives[e.Object.ID], func(other *event) bool {
			other.stirred = other.queued()
			other.superseded = other != e && !other.stirred
			return other.superseded
		})
		e.wasHeld = true
	}
}

func (e *event) queued() bool {
	return slices.ContainsFunc(e.deliveries, func(d *delivery) bool { return d.state == record.Pending })
}

// lastOf returns the last of the events that have a name.
func (t *trial) lastOf(name string) *event {
	events := t.eventsOf[t.named[name]]
	return events[len(events)-1]
}

// newEvent makes an event. A tag in its title lets --state show which one is held.
func newEvent(template *fixtures.Template, objectID string, at time.Time, tag bool) (*event, error) {
	e := &event{numbers: map[string]*sender.Delivery{}}
	path := titleOf(template)
	if e.mark = template.Text(path); tag && e.mark != "" {
		title := e.mark
		e.mark, e.tagged = sender.NewID("ref", 6), true
		var err error
		if template, err = template.With(fixtures.Override{Path: path, JSON: fixtures.Quote(e.mark + " " + title)}); err != nil {
			return nil, err
		}
	}
	e.Event = template.Event(sender.NewEventID(), objectID, at)
	return e, nil
}

// numbered returns the delivery id and sequence that an event has for a webhook.
func (r *Runner) numbered(e *event, webhookID string) (*sender.Delivery, error) {
	if e.numbers[webhookID] == nil {
		d, err := r.engine.Reserve(webhookID, e.Event)
		if err != nil {
			return nil, err
		}
		e.numbers[webhookID] = &d
	}
	return e.numbers[webhookID], nil
}

// makeKnown lets a thin receiver read the event's object back.
func (r *Runner) makeKnown(e *event) error {
	if e.known || e.Test || r.Feed == nil {
		return nil
	}
	e.known = true
	return r.Feed.AddObjects([]*sender.Event{e.Event})
}

// label names the event in a finding.
func (e *event) label() string {
	if e.name != "" {
		return e.name + " (" + e.ID + ")"
	}
	return e.Type + " (" + e.ID + ")"
}
