package play

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/sighting"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// trialEvents holds a trial's events, and the cards that they are about.
type trialEvents struct {
	// objects holds ids by label and type.
	objects map[[2]string]string
	// named holds events, and deliveries their latest deliveries, by name.
	named      map[string][]*event
	deliveries map[string][]sender.Delivery
	dates      dates
	// made holds the ids of all its events.
	made []string
	// comparesTitles is set if the sources' lines are evidence, however many there are.
	comparesTitles bool
}

type event struct {
	*sender.Event
	mark, title string
	// alias is the id that a tampered header gave it.
	alias string
	// numbers holds its first delivery for each webhook, with the attempts made by requests.
	numbers map[string]*sender.Delivery
	// known is set once the API has its object.
	known bool
}

func (p *Player) newTrialEvents(sc *scenarios.Scenario) trialEvents {
	return trialEvents{
		objects:    map[[2]string]string{},
		named:      map[string][]*event{},
		deliveries: map[string][]sender.Delivery{},
		dates:      newDates(sc, p.Subject.Reconcile != nil),
		comparesTitles: slices.ContainsFunc(sc.Steps, func(s *scenarios.Step) bool {
			return slices.ContainsFunc(s.Expect, func(x *scenarios.Expectation) bool { return x.Intact })
		}),
	}
}

// makeEvents makes the new events of a step, with its stories told count times.
func (p *Player) makeEvents(ctx context.Context, step activeStep, count int) ([]*event, error) {
	if err := p.renumber(step, step.webhooks, step.Gap); err != nil {
		return nil, err
	}
	times := p.stepTimes(step)
	var made []*event
	for _, story := range step.Stories {
		templates, err := p.marked(story)
		if err != nil {
			return nil, err
		}
		for range count {
			objects := step.trial.objects
			if step.OwnCards {
				objects = map[[2]string]string{}
			}
			for i, template := range templates {
				key := [2]string{step.Card, template.ObjectType()}
				if objects[key] == "" {
					objects[key] = fixtures.NewObjectID(template.ObjectType())
				}
				at, err := p.date(ctx, step, template, objects[key], times[i])
				if err != nil {
					return nil, err
				}
				made = append(made, p.makeEvent(step, template, story[i], objects[key], at))
			}
		}
	}
	if step.As != "" {
		step.trial.named[step.As] = append(step.trial.named[step.As], made...)
	}
	return made, nil
}

// marked returns the templates of a story, with room for a mark in each title that
// the scenario has not chosen.
func (p *Player) marked(story []scenarios.Draft) ([]*fixtures.Template, error) {
	templates := make([]*fixtures.Template, len(story))
	for i, draft := range story {
		templates[i] = draft.Template
		if !p.marks() || draft.Titled || draft.Template.Text(draft.TitlePath) == "" {
			continue
		}
		if p.watch.marked[draft.Template] == nil {
			title := fixtures.Quote(scenarios.MarkHolder + " " + draft.Template.Text(draft.TitlePath))
			marked, err := draft.Template.With(fixtures.Override{Path: draft.TitlePath, JSON: title})
			if err != nil {
				return nil, err
			}
			p.watch.marked[draft.Template] = marked
		}
		templates[i] = p.watch.marked[draft.Template]
	}
	return templates, nil
}

func (p *Player) makeEvent(step activeStep, template *fixtures.Template, draft scenarios.Draft, objectID string, at time.Time) *event {
	e := newEvent(template, objectID, at)
	if draft.Titled {
		e.title = strings.ReplaceAll(template.Text(draft.TitlePath), scenarios.MarkHolder, e.mark)
	}
	if step.SameData != "" {
		other := step.trial.lastOf(step.SameData)
		e.Data, e.mark, e.title = other.Data, other.mark, other.title
	}
	step.trial.made = append(step.trial.made, e.ID)
	p.announce(e, &record.Event{Trial: step.trial.Number, Step: step.trial.step, Note: draft.Note}, template.Pinned(), step.trial.comparesTitles)
	return e
}

func newEvent(template *fixtures.Template, objectID string, at time.Time) *event {
	e := &event{Event: template.Event(sender.NewEventID(), objectID, at), numbers: map[string]*sender.Delivery{}}
	if strings.Contains(e.Data, scenarios.MarkHolder) {
		e.mark = sighting.NewMark()
		e.Data = strings.ReplaceAll(e.Data, scenarios.MarkHolder, e.mark)
	}
	return e
}

// announce records a new event, and has the sources searched for it. If
// quoted is set, the lines that show it are kept even in a long scenario.
func (p *Player) announce(e *event, r *record.Event, pinned, quoted bool) {
	r.EventID, r.EventType, r.ObjectID = e.ID, e.Type, e.Object.ID
	r.CreatedAt, r.Mark, r.Title, r.Test = e.CreatedAt.Unix(), e.mark, e.title, e.Test
	p.Emit(r)
	p.expectInStores(e)
	if p.marks() {
		p.index().Add(sighting.Event{ID: e.ID, ObjectID: e.Object.ID, Mark: e.mark, Title: e.title, Pinned: pinned}, quoted)
	}
}

// lastOf returns the last of the events that have a name.
func (c *trialEvents) lastOf(name string) *event { return c.named[name][len(c.named[name])-1] }

// number gives events their sequences, in their order, and lets a thin receiver read them back.
func (p *Player) number(step activeStep, events []*event) error {
	for _, e := range events {
		for _, id := range step.webhooks {
			if _, err := p.numbered(e, id); err != nil {
				return err
			}
		}
		p.makeKnown(e)
	}
	return nil
}

// numbered returns the delivery id and sequence that an event has for a webhook.
func (p *Player) numbered(e *event, webhookID string) (*sender.Delivery, error) {
	if e.numbers[webhookID] == nil {
		d, err := p.engine.Reserve(webhookID, e.Event)
		if err != nil {
			return nil, err
		}
		e.numbers[webhookID] = &d
	}
	return e.numbers[webhookID], nil
}

func (p *Player) makeKnown(e *event) {
	if !e.known && p.API != nil {
		e.known = true
		p.API.AddObjects([]*sender.Event{e.Event})
	}
}

// inEveryOrder returns events with each card's in another order, the first card's unchanged.
func inEveryOrder(events []*event) []*event {
	var shuffled []*event
	for n := 0; len(events) > 0; n++ {
		length := 1
		for length < len(events) && events[length].Object.ID == events[0].Object.ID {
			length++
		}
		// The digits of n, in bases that count down, choose each event in turn.
		left, digits := slices.Clone(events[:length]), n
		for len(left) > 0 {
			i := digits % len(left)
			digits /= len(left)
			shuffled = append(shuffled, left[i])
			left = slices.Delete(left, i, i+1)
		}
		events = events[length:]
	}
	return shuffled
}
