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
	// restartBudget is how long a check may spend on starts before it leaves kills out.
	restartBudget = 45 * time.Second
)

// sweep plays a send with a fault: a fresh event for each of its cases.
func (m move) sweep(ctx context.Context) error {
	if m.Fault.At != scenarios.AtAnswer && !m.receiver.unrecovered {
		limit := m.settle(false)
		if len(m.services()) == 0 && m.Fault.At != scenarios.AtStart {
			limit = latestTimedKill
		}
		if err := m.learnPoints(ctx, limit); err != nil {
			return err
		}
	}
	cases, err := m.cases()
	if err != nil {
		return err
	}
	cases = slices.Repeat(cases, m.Count)
	for i, c := range cases {
		fault := record.Fault{Scenario: m.trial.Scenario.ID, Do: c.do, In: c.in, At: c.at, Case: i + 1, Cases: len(cases)}
		if c.do == scenarios.FaultKill && m.Probing && i > 0 && m.receiver.starts > restartBudget {
			fault.Case, fault.Cases = 0, len(cases)-i
			m.emitFault(fault, record.LeftOut)
			return nil
		}
		if goOn, err := m.playCase(ctx, c, fault); err != nil || !goOn {
			return err
		}
	}
	return nil
}

// playCase sends a fresh event into a fault, mends that, and retries as Sursa would.
// It reports whether another case could still show anything.
func (m move) playCase(ctx context.Context, c faultCase, fault record.Fault) (goOn bool, err error) {
	events, err := m.makeEvents(ctx, 1)
	if err != nil {
		return false, err
	}
	e := events[0]
	fault.EventID = e.ID
	t, err := m.arm(ctx, e, c, fault)
	if err != nil {
		return false, err
	}
	defer m.disarm(t)
	if err := m.publish(events); err != nil {
		return false, err
	}
	if err := m.drain(ctx); err != nil {
		return false, err
	}
	a := m.latestAttempt()
	delivered := a != nil && a.EventID == e.ID && a.Accepted()
	if delivered && c.aims > 0 {
		// One slow request misleads the timing, and a kill after the answer tests something else.
		if t.release(); !t.hasFired() {
			c = c.aimedInto(time.Duration(a.DurationMS*float64(time.Millisecond)), c.share)
			fault.At = c.at
			return m.playCase(ctx, c, fault)
		}
	}
	if delivered {
		if goOn, err = m.awaitFiring(ctx, t); err != nil {
			return false, err
		}
	}
	t.release()
	if !t.hasFired() {
		m.emitFault(fault, record.Missed)
	}
	if err := m.springBack(ctx); err != nil || !goOn || t.outOfReach || m.isHalting() {
		return false, err
	}
	// To lose it to the next kill would be the same finding as to lose it to this one.
	if c.in == "" && a.Attempt == 1 {
		return true, nil
	}
	return true, m.awaitTurn(ctx, e.ID)
}

// awaitTurn waits until the receiver has had its turn at an event, so that the next
// case's fault cannot be taken for this one's. The event may be lost, or put off, so
// a later one that is handled does as well.
func (m move) awaitTurn(ctx context.Context, eventID string) error {
	handled := func() bool { return m.Judge().Handled(eventID) }
	if err := m.awaitHandled(ctx, eventID, m.workTime(), m.isHalting); err != nil || handled() {
		return err
	}
	later, err := m.AwaitServing(ctx, 0)
	if err != nil || later == "" {
		return err
	}
	// A connection that the fault left dead may cost that one too, so it is not waited for long.
	return m.awaitHandled(ctx, later, min(m.settle(false)/4, 20*m.workTime()), func() bool { return handled() || m.isHalting() })
}

// isHalting reports whether a process has died that no fault explains.
func (p *Player) isHalting() bool { return p.hasDied() && !p.receiver.faulted }

// awaitFiring waits until a worker comes to the trap's point, or has handled the
// event without. It reports false if neither happened.
func (m move) awaitFiring(ctx context.Context, t *trap) (bool, error) {
	began := time.Now()
	// It nearly always fires within the usual time, and a slow source would hold up the mending.
	t.awaitFired(ctx, m.workTime())
	limit := m.settle(m.receiver.faulted || t.do == scenarios.FaultKill)
	over := func() bool { return t.hasFired() || m.isHalting() }
	if err := m.awaitHandled(ctx, t.event.ID, limit, over); err != nil {
		return false, err
	}
	if !t.hasFired() && time.Since(began) >= limit {
		m.watch.inVain = limit
		return false, nil
	}
	// The last messages, such as COMMIT's reply, come after the work has shown.
	linger := quietFor + t.delay
	if len(m.judge.Sources) == 0 {
		linger += m.workTime()
	}
	t.awaitFired(ctx, linger)
	return true, context.Cause(ctx)
}
