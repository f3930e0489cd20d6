package play

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// tryCase plays a case once, and reports whether another could still show anything.
func (p *Player) tryCase(ctx context.Context, t *trap) (goOn bool, err error) {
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
	t.record.HandOver = t.do != scenarios.FaultHold && slices.Contains(t.path.HandOver(), t.moment.Point)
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
	isHandled := func(id string) bool { return id != "" && p.Judge().Handled(id) }
	isDecided := func() bool {
		return failed != nil || p.traffic.holds(isOver) || p.isHalting() || slices.ContainsFunc(later, isHandled)
	}
	waiting := p.newNotice()
	defer waiting.end()
	err := p.awaitHandled(ctx, t.event.ID, limit, func() bool {
		waiting.say("a worker to take up an event", "it may still be getting over an earlier fault", limit-time.Since(began))
		if time.Since(began) > longestPause<<len(later) {
			var id string
			id, failed = p.AwaitServing(ctx, 0)
			later = append(later, id)
		}
		return isDecided()
	})
	if err != nil || failed != nil {
		return false, cmp.Or(err, failed)
	}
	// The last operations, such as COMMIT, come after the work has shown.
	if p.traffic.awaitUpTo(ctx, patience(t.path.LongestPause), t.isReached) {
		return true, nil
	}
	if t.isStuck = !isDecided() && !isHandled(t.event.ID); t.isStuck {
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
	switch {
	case t.fault.contained && t.moment.Point != nil && t.path.TellsEventsApart():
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
