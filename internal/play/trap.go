package play

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// withholdFor lets an answer that does not depend on a withheld message get out first.
	withholdFor = 15 * time.Millisecond
	// An outage at a message lasts until the attempt has ended, within these bounds.
	shortestOutage, longestOutage = 20 * time.Millisecond, 300 * time.Millisecond
	// holdFor is how much longer than an answer usually takes a call is held.
	holdFor = time.Second
)

// trap is a fault that waits for a point in one event's handling. It fires on
// whichever goroutine sees that point, and the Player's own puts things right.
type trap struct {
	faultCase
	player *Player
	event  *event
	fault  record.Fault
	// delay is the time after the request at which it fires, if it goes by time.
	delay time.Duration
	// answered closes when the first attempt has ended, and fired when it has fired.
	answered, fired chan struct{}
	answer          sync.Once
	// firing is held while it fires, so that nobody sees its effect and takes it for unfired.
	firing sync.Mutex
	// released is set once it may no longer fire.
	released bool
	// undo ends what was set up to fire it.
	undo func()
	// mend puts things right, once it has fired.
	mend       func(context.Context) error
	outOfReach bool
}

func (p *Player) armed() *trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.trap
}

func (p *Player) setTrap(t *trap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trap = t
}

// disarm ends a case on every way out of it.
func (p *Player) disarm(t *trap) {
	t.release()
	p.setTrap(nil)
}

// arm sets the trap for a case.
func (p *Player) arm(ctx context.Context, e *event, c faultCase, fault record.Fault) (*trap, error) {
	t := &trap{faultCase: c, player: p, event: e, fault: fault, undo: func() {}}
	t.answered, t.fired = make(chan struct{}), make(chan struct{})
	t.mend = func(context.Context) error { return nil }
	if c.do == scenarios.FaultKill && c.at != scenarios.AtStart {
		t.mend = t.restart
	}
	var err error
	switch n, isMessage := messageNumber(c.at); {
	case c.at == scenarios.AtStart:
		err = t.fireAtStart(ctx)
	case isMessage:
		t.aimAtMessage(n)
	case c.at == scenarios.AtAnswer:
		t.fault.Words = "killed right after its answer"
	case c.do == scenarios.FaultKill:
		err = t.aimAtTime()
	}
	p.setTrap(t)
	return t, err
}

// fire does the fault, unless it has been done or called off.
func (t *trap) fire(do func()) {
	t.firing.Lock()
	defer t.firing.Unlock()
	if !t.released {
		t.released = true
		do()
		close(t.fired)
	}
}

// release stops it from firing.
func (t *trap) release() {
	t.undo() // first, so that a message which is being withheld still counts
	t.firing.Lock()
	defer t.firing.Unlock()
	t.released = true
}

func (t *trap) hasFired() bool {
	t.firing.Lock()
	defer t.firing.Unlock()
	select {
	case <-t.fired:
		return true
	default:
		return false
	}
}

// undoFault puts right what the trap has done, if it has fired.
func (p *Player) undoFault(ctx context.Context) error {
	t := p.armed()
	if t == nil || t.mend == nil || !t.hasFired() {
		return nil
	}
	mend := t.mend
	t.mend = nil
	if t.do != scenarios.FaultKill {
		p.revivals = 0
	}
	return mend(ctx)
}

// noteAttempt runs in the engine's sink, which is the soonest that an answer is known.
func (t *trap) noteAttempt(a *record.Attempt) {
	if t == nil || a.EventID != t.event.ID {
		return
	}
	if t.at == scenarios.AtAnswer && a.Accepted() {
		t.fire(func() { t.player.Subject.Processes.Strike(subject.All) })
	}
	t.answer.Do(func() { close(t.answered) })
}

func (t *trap) awaitAnswer(limit time.Duration) {
	select {
	case <-t.answered:
	case <-time.After(limit):
	}
}

func (t *trap) awaitFired(ctx context.Context, limit time.Duration) {
	select {
	case <-t.fired:
	case <-time.After(limit):
	case <-ctx.Done():
	}
}

// fireAtStart takes the target down before the request. A cut brings it back at
// once; an outage lasts until the attempt has ended, and a worker has had its turn.
func (t *trap) fireAtStart(ctx context.Context) error {
	p := t.player
	t.fault.Words = nameOf(t.in) + " was down when the event arrived"
	if t.do == scenarios.FaultCut {
		t.fault.Words = nameOf(t.in) + " had been down for a moment before the event arrived"
	}
	t.fault.Background = p.baseline != nil && p.baseline.background[t.in]
	t.fire(func() {})
	if err := p.takeDown(ctx, t.target, t.fault); err != nil {
		return err
	}
	if t.do == scenarios.FaultCut {
		return p.mend(ctx, t.in)
	}
	t.mend = func(ctx context.Context) error {
		if p.receiver().Delivery.Accepted() {
			if err := sleep(ctx, p.workTime()); err != nil {
				return err
			}
		}
		return p.mend(ctx, t.in)
	}
	return nil
}

func (t *trap) aimAtMessage(n int) {
	d, isProxied := t.target.(proxied)
	if !isProxied {
		return
	}
	p := t.player
	var outage sync.WaitGroup
	strike := func(point subject.Point) {
		t.awaitAnswer(withholdFor)
		t.fault.Words = pointWords(t.faultCase, point)
		p.emitFault(t.fault, record.Fired)
		switch t.do {
		case scenarios.FaultKill:
			p.Subject.Processes.Strike(subject.All)
		case scenarios.FaultDown:
			d.Break()
			outage.Go(func() {
				time.Sleep(shortestOutage)
				t.awaitAnswer(longestOutage)
				d.Mend()
			})
		}
	}
	trace := d.Trace(subject.Aim{Words: t.event.words(), At: n, Strike: func(point subject.Point) {
		t.fire(func() { strike(point) })
	}})
	t.undo = func() {
		trace.End()
		outage.Wait()
	}
	if t.do != scenarios.FaultKill {
		t.mend = func(context.Context) error {
			t.release()
			p.emitFault(t.fault, record.Mended)
			return nil
		}
	}
}

func (t *trap) aimAtTime() (err error) {
	if t.delay, err = simtime.Parse(t.at); err != nil {
		return err
	}
	t.fault.Words = "killed " + t.at + " after the request began"
	timer := time.AfterFunc(t.delay, func() {
		t.fire(func() {
			t.player.emitFault(t.fault, record.Fired)
			t.player.Subject.Processes.Strike(subject.All)
		})
	})
	t.undo = func() { timer.Stop() }
	return nil
}

// restart follows a kill.
func (t *trap) restart(ctx context.Context) error {
	p := t.player
	if t.at == scenarios.AtAnswer {
		p.emitFault(t.fault, record.Fired) // a sink cannot emit
	}
	t.outOfReach = !p.stop(ctx, 0, false)
	_, err := p.start(ctx, p.launch())
	p.emitFault(t.fault, record.Mended)
	return err
}

// answerCall gives the first call for the trap's event the answer of its fault.
func (t *trap) answerCall(usual sender.Answer) sender.Answer {
	if t.at != "" {
		return usual
	}
	answer := usual
	t.fire(func() {
		switch t.do {
		case scenarios.FaultHold:
			t.fault.Words = t.in + " held the call"
		case scenarios.FaultClose:
			answer, t.fault.Words = sender.Answer{}, t.in+" closed the connection of the call"
		default:
			answer, _ = sender.ParseAnswer(t.do) // the scenario's parser has checked it
			t.fault.Words = fmt.Sprintf("%s answered the call with %d %s", t.in, answer.Status, http.StatusText(answer.Status))
		}
		t.player.emitFault(t.fault, record.Fired)
		if t.do == scenarios.FaultHold {
			t.awaitAnswer(holdFor + 2*t.player.workTime())
		}
		t.player.emitFault(t.fault, record.Mended)
	})
	return answer
}

// pointWords names a fault at a message in the user's terms.
func pointWords(c faultCase, point subject.Point) string {
	words := map[string]string{
		scenarios.FaultCut:  "the connection to " + c.in + " was cut",
		scenarios.FaultDown: c.in + " went down",
		scenarios.FaultKill: "killed",
	}[c.do]
	switch {
	case point.Reply && point.After != "":
		return words + " after `" + point.After + "` had run, before its reply"
	case point.After != "" && point.Before != "" && point.After != point.Before:
		return words + " after `" + point.After + "`, before `" + point.Before + "`"
	case point.Before != "":
		return words + " before `" + point.Before + "`"
	}
	return words + " at message " + c.at + " of the event's traffic through " + c.in
}
