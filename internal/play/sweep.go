package play

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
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
		goOn, err = p.spring(ctx, t)
		if err == nil && (t.isStuck || t.missed && try == tries) {
			t.record.Certain = t.isStuck || c.moment.IsCertain()
			p.emitFault(t.record, record.Missed)
			return goOn, nil
		}
		if err != nil || !goOn || !t.missed {
			return goOn, err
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

// spring plays a case, and reports whether another could still show anything.
func (p *Player) spring(ctx context.Context, t *trap) (goOn bool, err error) {
	p.traffic.show(t)
	defer func() {
		p.release(t, subject.Pass)
		p.traffic.show(nil)
	}()
	if err := t.play(p, ctx, t); err != nil {
		return false, err
	}
	if err := p.drain(ctx); err != nil {
		return false, err
	}
	a := p.receiver().Delivery
	if a == nil || !a.Accepted() || t.isStuck || t.outOfReach || p.isHalting() {
		return false, nil
	}
	// Do not wait for an event that was killed at its answer: the next kill tests the same thing.
	if t.moment.Point == nil && t.do == scenarios.FaultKill {
		return true, nil
	}
	return true, p.awaitTurn(ctx, t)
}

// strikeAtMoment sends the event, and strikes once it has come to the case's moment.
func (p *Player) strikeAtMoment(ctx context.Context, t *trap) error {
	t.record.Words, t.record.Background = t.describe(), t.moment.AfterAnswer
	p.traffic.with(func() { t.armed = true })
	if err := p.sendUnharmed(ctx, t); err != nil {
		return err
	}
	reached, err := p.awaitMoment(ctx, t)
	if err != nil || !reached {
		t.missed = true
		p.release(t, subject.Pass)
		return err
	}
	return t.fault.strike(p, ctx, t)
}

// awaitMoment reports whether the event comes to the trap's moment.
func (p *Player) awaitMoment(ctx context.Context, t *trap) (bool, error) {
	// A paused webhook makes no attempt.
	if w, _ := p.engine.Webhook(t.step.webhooks[0]); w.State != record.Active {
		return false, nil
	}
	p.traffic.awaitUpTo(ctx, sender.DefaultTimeout+time.Second, func() bool { return t.isReached() || t.first.isAnswered() })
	isOver := func() bool { return t.isReached() || !t.first.isAccepted() }
	// It nearly always comes within the usual time, and reading a slow source would keep it waiting.
	if p.traffic.awaitUpTo(ctx, workTime(t.path), isOver) {
		return p.traffic.holds(t.isReached), nil
	}
	began, limit := time.Now(), p.settle(p.receiver().Disturbed > 0)
	// If a later event overtakes it, an earlier fault has put it off, or lost it.
	var later []string
	var failed error
	waiting := p.newNotice()
	defer waiting.end()
	gaveUp := func() bool {
		waiting.say("a worker to take up an event", "it may still be getting over the fault before", limit-time.Since(began))
		if time.Since(began) > longestPause<<len(later) {
			var id string
			id, failed = p.AwaitServing(ctx, 0)
			later = append(later, id)
		}
		isHandled := func(id string) bool { return id != "" && p.Judge().Handled(id) }
		return failed != nil || p.traffic.holds(isOver) || p.isHalting() || slices.ContainsFunc(later, isHandled)
	}
	if err := p.awaitHandled(ctx, t.event.ID, limit, gaveUp); err != nil || failed != nil {
		return false, cmp.Or(err, failed)
	}
	// The last operations, such as COMMIT, come after the work has shown.
	if p.traffic.awaitUpTo(ctx, patience(t.path.LongestPause), t.isReached) {
		return true, nil
	}
	if t.isStuck = time.Since(began) >= limit; t.isStuck {
		p.watch.inVain = limit
	}
	return false, context.Cause(ctx)
}

// strikeAtStart takes the target down before the request. A cut brings it back
// first; an outage lasts until the attempt has ended, and a worker has had its turn.
func (p *Player) strikeAtStart(ctx context.Context, t *trap) error {
	name := t.target.Name()
	t.record.Words = nameOf(name) + " was down when the event arrived"
	if t.do == scenarios.FaultCut {
		t.record.Words = nameOf(name) + " had been down for a moment before the event arrived"
	}
	t.record.Background = t.path.IsAfterAnswer(name)
	if err := p.takeDown(ctx, t.target, t.record); err != nil {
		return err
	}
	if t.do == scenarios.FaultCut {
		// A worker that polls must meet it too.
		if len(t.path.Polls()) > 0 {
			_ = sleep(ctx, patience(t.path.LongestPause)) // it is mended after Ctrl-C too
		}
		if err := p.mend(ctx, name); err != nil {
			return err
		}
	}
	if err := p.sendUnharmed(ctx, t); err != nil {
		return err
	}
	if err := p.engine.Settle(ctx); err != nil {
		return err
	}
	if p.broken[name] != nil && p.traffic.holds(t.first.isAccepted) {
		if err := sleep(ctx, workTime(t.path)); err != nil {
			return err
		}
	}
	return p.mend(ctx, name)
}

// awaitTurn waits until the receiver has had its turn at an event, so that the next
// case's fault cannot be taken for this one's. The event may be lost, or put off, so
// a later one that is handled does as well.
func (p *Player) awaitTurn(ctx context.Context, t *trap) error {
	// A cut or an error meets only its own event, so a retry of this one can do no harm to the next case.
	isContained := (t.do == scenarios.FaultCut || t.do == scenarios.FaultError) && t.moment.Point != nil && t.path.TellsEventsApart()
	switch {
	case isContained:
		p.awaitEnd(ctx, t, func() time.Duration { return patience(t.path.WorkPause) })
		return nil
	case t.record.Race == nil: // a hold has waited already
		p.awaitEnd(ctx, t, func() time.Duration { return p.patienceIn(t) })
	}
	if p.traffic.holds(t.first.follower.Finished) && t.path.FirstLasting() != nil {
		return nil
	}
	if err := p.awaitHandled(ctx, t.event.ID, shortPause, p.isHalting); err != nil || p.Judge().Handled(t.event.ID) {
		return err
	}
	later, err := p.AwaitServing(ctx, 0)
	if err != nil || later == "" {
		return err
	}
	// A connection that the fault left dead may cost that one too, so it is not waited for long.
	limit := max(min(p.settle(false)/4, 20*workTime(t.path)), 2*p.slowestStart)
	err = p.awaitHandled(ctx, later, limit, p.isHalting)
	p.awaitPause(ctx, t, func() time.Duration { return quietFor })
	return err
}

// isHalting reports whether a process has died that no fault explains.
func (p *Player) isHalting() bool { return p.hasDied() && !p.receiver().Faulted }
