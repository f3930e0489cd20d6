package play

import (
	"context"
	"slices"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// tries is on how many events a case is tried. The first may fail before its point,
// on a connection that an earlier case has left dead.
const tries = 3

// sweep plays a send with a fault: a fresh event for each of its cases.
func (p *Player) sweep(ctx context.Context, step activeStep) error {
	cases, err := p.cases(ctx, step)
	if err != nil {
		return err
	}
	count := step.Count
	if step.Fault.Timing() == scenarios.AfterAnswer && p.focused() {
		count = p.killsForLuck(count)
		// An event that is queued before its answer is never only in memory, so no luck is needed.
		if p.paths.all((*path.Path).IsQueuedByAnswer) {
			count = 1
		}
		// The events of the kills that are left out are in hand at the one that is made.
		if err := p.sendPlain(ctx, step, step.Count-count); err != nil {
			return err
		}
	}
	cases = slices.Repeat(cases, count)
	for i, c := range cases {
		// The first is always tried, so that the step has an event to judge.
		if i > 0 && step.Fault.Meanwhile == scenarios.MeanwhileNewer && c.moment.Point != nil && p.paths.serial[c.moment.Scope] {
			continue
		}
		fault := record.Fault{Scenario: step.trial.Scenario.ID, Do: c.do, At: c.at, Meanwhile: step.Fault.Meanwhile, Case: i + 1, Cases: len(cases)}
		if c.target != nil {
			fault.In = c.target.Name()
		}
		if goOn, err := p.playCase(ctx, step, c, fault); err != nil || !goOn {
			return err
		}
	}
	return nil
}

func (p *Player) sendPlain(ctx context.Context, step activeStep, count int) error {
	events, err := p.makeEvents(ctx, step, count)
	if err != nil {
		return err
	}
	if err := p.publish(step, events); err != nil {
		return err
	}
	return p.drain(ctx)
}

// playCase sends a fresh event into a fault, mends that, and retries as Sursa would.
// It reports whether another case could still show anything.
func (p *Player) playCase(ctx context.Context, step activeStep, c faultCase, fault record.Fault) (goOn bool, err error) {
	for try := 1; ; try++ {
		t, err := p.arm(ctx, step, c, fault)
		if err != nil {
			return false, err
		}
		goOn, err = p.tryCase(ctx, t)
		if err == nil && (t.isStuck || t.missed && try == tries) {
			t.record.Certain = t.isStuck || c.moment.IsNeeded()
			p.emitFault(t.record, record.Missed)
			return goOn, nil
		}
		if err != nil || !goOn || !t.missed {
			return goOn, err
		}
		// A statement may be left out when events come in quick succession, as a NOTIFY is.
		if err := sleep(ctx, shortPause); err != nil {
			return false, err
		}
	}
}

// arm makes the case's event, with its card opened first if the story says so.
func (p *Player) arm(ctx context.Context, step activeStep, c faultCase, fault record.Fault) (*trap, error) {
	story := c.story
	if step.Fault.Meanwhile == scenarios.MeanwhileNewer {
		story = append(slices.Clone(story), story[len(story)-1])
	}
	t := &trap{faultCase: c, step: step, record: fault, nextEvent: p.newCard(step, story)}
	for range c.story {
		if t.event != nil {
			if err := p.openCard(ctx, t); err != nil {
				return nil, err
			}
		}
		var err error
		if t.event, err = t.nextEvent(ctx); err != nil {
			return nil, err
		}
		t.first = newFlight(t.event, record.RaceFirst, c.path)
	}
	t.record.EventID, t.record.KnownCard = t.event.ID, len(c.story) > 1
	return t, nil
}

// openCard delivers the trap's present event with no fault, and waits for its work.
func (p *Player) openCard(ctx context.Context, t *trap) error {
	s := &sampler{reader: readerOf(t.event), learner: &p.paths.learner}
	p.traffic.show(s)
	defer p.traffic.show(nil)
	if err := p.sendUnharmed(ctx, t); err != nil {
		return err
	}
	if err := p.drain(ctx); err != nil {
		return err
	}
	return p.awaitWork(ctx, t.event.ID, s)
}

func (p *Player) sendUnharmed(_ context.Context, t *trap) error {
	return p.publish(t.step, []*event{t.event})
}

// newCard returns what makes the events of a story in turn, all about one new card.
func (p *Player) newCard(step activeStep, story []scenarios.Draft) func(context.Context) (*event, error) {
	alone := *step.Step
	alone.Stories = [][]scenarios.Draft{story}
	times := p.stepTimes(activeStep{&alone, step.trial, step.webhooks})
	card := fixtures.NewObjectID(story[0].Template.ObjectType())
	made := 0
	return func(ctx context.Context) (*event, error) {
		templates, err := p.marked(story)
		if err != nil {
			return nil, err
		}
		if err := p.renumber(step, step.webhooks, step.Gap); err != nil {
			return nil, err
		}
		at, err := p.date(ctx, step, templates[made], card, times[made])
		if err != nil {
			return nil, err
		}
		e := p.makeEvent(step, templates[made], story[made], card, at)
		made++
		if step.As != "" {
			step.trial.named[step.As] = append(step.trial.named[step.As], e)
		}
		return e, nil
	}
}
