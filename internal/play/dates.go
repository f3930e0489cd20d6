package play

import (
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
)

// A card's created_at rises by whole seconds and is never in the future, so events
// are back-dated. That will not do for a card that the receiver may know from an
// earlier run, nor for a reconciler that keeps a watermark: their events are dated
// by the clock, and wait for its next second.

// patientSeconds is how many such waits a trial makes for order's sake alone.
const patientSeconds = 10

// calendar keeps created_at rising across the trials of a check.
type calendar struct {
	// latest is zero unless Backdate was called.
	latest time.Time
}

// Backdate makes room in the past for the events of scenarios that are to be played.
func (p *Player) Backdate(all []*scenarios.Scenario) {
	const forControls = 100
	seconds := forControls
	for _, sc := range all {
		seconds += secondsOf(sc)
	}
	p.calendar.latest = time.Now().Add(-time.Duration(seconds) * time.Second)
}

// take returns the first of so many seconds, which is no later than limit.
func (c *calendar) take(seconds int, limit time.Time) time.Time {
	first := c.latest.Add(time.Second)
	if c.latest.IsZero() || first.After(limit) {
		return limit
	}
	c.latest = c.latest.Add(time.Duration(seconds) * time.Second)
	return first
}

// dates is how one trial's events are dated.
type dates struct {
	// next is the earliest time for its next event, and left how many seconds it still needs.
	next time.Time
	left int
	// byClock is set if all its events are dated by the clock, and strict if they
	// may arrive out of order, so that no two of a card may share a second.
	byClock, strict bool
	waits           int
	// cards holds the latest time of each card that is dated by the clock.
	cards map[string]time.Time
}

func newDates(sc *scenarios.Scenario, reconciler bool) dates {
	return dates{
		left:    secondsOf(sc),
		byClock: reconciler && sc.Has(scenarios.Reconcile),
		strict: slices.ContainsFunc(sc.Steps, func(s *scenarios.Step) bool {
			return s.Of != "" || s.Lost || s.EveryOrder || s.Inject[sender.Reorder] > 0
		}),
		cards: map[string]time.Time{},
	}
}

func secondsOf(sc *scenarios.Scenario) int {
	seconds := 0
	for _, step := range sc.Steps {
		seconds += longestStory(step)
	}
	return seconds
}

func longestStory(step *scenarios.Step) int {
	longest := 0
	for _, story := range step.Stories {
		longest = max(longest, len(story))
	}
	return longest
}

// stepTimes returns the back-dated time of each event in one of a step's stories.
func (p *Player) stepTimes(step activeStep) []time.Time {
	d, length := &step.trial.dates, longestStory(step.Step)
	first := p.calendar.take(length, time.Now().Add(-time.Duration(max(d.left, length)-1)*time.Second))
	if first.Before(d.next) && !step.OwnCards {
		first = d.next
	}
	d.left -= length
	d.next = first.Add(time.Duration(length) * time.Second)
	if step.Age != nil {
		first = time.Now().Add(-*step.Age - time.Duration(length-1)*time.Second)
	}
	times := make([]time.Time, length)
	for i := range times {
		times[i] = first.Add(time.Duration(i) * time.Second)
		if step.SameSecond != "" {
			times[i] = step.trial.lastOf(step.SameSecond).CreatedAt
		}
	}
	return times
}

// date returns an event's created_at: backdated, unless it has to go by the clock.
func (p *Player) date(ctx context.Context, step activeStep, template *fixtures.Template, objectID string, backdated time.Time) (time.Time, error) {
	d := &step.trial.dates
	if !d.byClock && !template.Pinned() || step.Age != nil || step.SameSecond != "" {
		return backdated, nil
	}
	if template.Pinned() {
		objectID = template.Text("object.id")
	}
	if wait := time.Until(d.cards[objectID].Add(time.Second)); wait > 0 && (d.strict || d.waits < patientSeconds) {
		d.waits++
		if err := sleep(ctx, wait); err != nil {
			return backdated, err
		}
	}
	d.cards[objectID] = time.Now().Truncate(time.Second)
	return d.cards[objectID], nil
}
