package play

import (
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// quietFor is how long after its last message an event's handling is taken to be over.
	quietFor = 30 * time.Millisecond
	// mostPoints bounds those of one dependency, since under TLS every message counts.
	mostPoints = 40
	// latestTimedKill is how far past its answer an event is followed, where no message shows its work.
	latestTimedKill = 200 * time.Millisecond
	// mostAims bounds the events on which a kill by time is tried, to come before an answer.
	mostAims = 8
)

// sweep plays a send with a fault: a fresh event for each of its cases.
func (p *Player) sweep(ctx context.Context, step activeStep) error {
	if step.Fault.At != scenarios.AtAnswer && !p.receiver().Unrecovered {
		limit := p.settle(false)
		if len(p.services()) == 0 && step.Fault.At != scenarios.AtStart {
			limit = latestTimedKill
		}
		if err := p.learnPoints(ctx, limit); err != nil {
			return err
		}
	}
	cases, err := p.cases(step)
	if err != nil {
		return err
	}
	cases = slices.Repeat(cases, step.Count)
	for i, c := range cases {
		fault := record.Fault{Scenario: step.trial.Scenario.ID, Do: c.do, In: c.in, At: c.at, Case: i + 1, Cases: len(cases)}
		if goOn, err := p.playCase(ctx, step, c, fault); err != nil || !goOn {
			return err
		}
	}
	return nil
}

// playCase sends a fresh event into a fault, mends that, and retries as Sursa would.
// It reports whether another case could still show anything.
func (p *Player) playCase(ctx context.Context, step activeStep, c faultCase, fault record.Fault) (goOn bool, err error) {
	events, err := p.makeEvents(ctx, step, 1)
	if err != nil {
		return false, err
	}
	e := events[0]
	fault.EventID = e.ID
	t, err := p.arm(ctx, e, c, fault)
	if err != nil {
		return false, err
	}
	defer p.disarm(t)
	if err := p.publish(step, events); err != nil {
		return false, err
	}
	if err := p.drain(ctx); err != nil {
		return false, err
	}
	a := p.receiver().Delivery
	delivered := a != nil && a.EventID == e.ID && a.Accepted()
	if delivered && c.aims > 0 {
		// One slow request misleads the timing, and a kill after the answer tests something else.
		if t.release(); !t.hasFired() {
			c = c.aimedInto(time.Duration(a.DurationMS*float64(time.Millisecond)), c.share)
			fault.At = c.at
			return p.playCase(ctx, step, c, fault)
		}
	}
	if delivered {
		if goOn, err = p.awaitFiring(ctx, step, t); err != nil {
			return false, err
		}
	}
	t.release()
	if !t.hasFired() {
		p.emitFault(fault, record.Missed)
	}
	if err := p.undoFault(ctx); err != nil || !goOn || t.outOfReach || p.isHalting() {
		return false, err
	}
	// Do not wait for this event: the next kill tests the same thing.
	if c.in == "" && a.Attempt == 1 {
		return true, nil
	}
	return true, p.awaitTurn(ctx, step, e.ID)
}

// awaitTurn waits until the receiver has had its turn at an event, so that the next
// case's fault cannot be taken for this one's. The event may be lost, or put off, so
// a later one that is handled does as well.
func (p *Player) awaitTurn(ctx context.Context, step activeStep, eventID string) error {
	handled := func() bool { return p.Judge().Handled(eventID) }
	if err := p.awaitHandled(ctx, eventID, p.workTime(), p.isHalting); err != nil || handled() {
		return err
	}
	later, err := p.AwaitServing(ctx, 0)
	if err != nil || later == "" {
		return err
	}
	// A connection that the fault left dead may cost that one too, so it is not waited for long.
	return p.awaitHandled(ctx, later, min(p.settle(false)/4, 20*p.workTime()), func() bool { return handled() || p.isHalting() })
}

// isHalting reports whether a process has died that no fault explains.
func (p *Player) isHalting() bool { return p.hasDied() && !p.receiver().Faulted }

// awaitFiring waits until a worker comes to the trap's point, or has handled the
// event without. It reports false if neither happened.
func (p *Player) awaitFiring(ctx context.Context, step activeStep, t *trap) (bool, error) {
	began := time.Now()
	// It nearly always fires within the usual time, and a slow source would hold up the mending.
	t.awaitFired(ctx, p.workTime())
	limit := p.settle(p.receiver().Faulted || t.do == scenarios.FaultKill)
	over := func() bool { return t.hasFired() || p.isHalting() }
	if err := p.awaitHandled(ctx, t.event.ID, limit, over); err != nil {
		return false, err
	}
	if !t.hasFired() && time.Since(began) >= limit {
		p.watch.inVain = limit
		return false, nil
	}
	// The last messages, such as COMMIT's reply, come after the work has shown.
	linger := quietFor + t.delay
	if !p.Judge().Has(scenarios.NeedHandled) {
		linger += p.workTime()
	}
	t.awaitFired(ctx, linger)
	return true, context.Cause(ctx)
}
