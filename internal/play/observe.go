package play

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	firstPoll, slowestPoll = time.Millisecond, 50 * time.Millisecond
	// A receiver that is still working through our events gets more than --settle,
	// up to this many times.
	mostSettles = 10
	// The grace is the wait, after the sentinel, for work that it overtook.
	checkGrace, longestGrace = 30 * time.Millisecond, 300 * time.Millisecond
	// doubt is the least time that a wrong reading is given to come right.
	doubt = time.Second
	// lifeCheck is how often a wait makes sure that the receiver lives.
	lifeCheck = 250 * time.Millisecond
	// hurryEvery is how often a wait after a fault runs the hook "hurry".
	hurryEvery = time.Second
	// trustAfter is after how many prompt steps a receiver is trusted to handle an
	// event before the next. Reading --handled at every step takes quadratic time.
	trustAfter = 100
)

// wait is one wait for the sources, which several trials share.
type wait struct {
	player *Player
	trials []*trial
	// sentinel is the later event that shows when the receiver has done its work,
	// and sentinels counts those sent.
	sentinel  string
	sentinels int
	// began; progressed is when something new last showed; ready is since when
	// nothing has been lacking.
	began, progressed, ready time.Time
	progress                 int
	checked, hurried         time.Time
	// limit is the time that ran out, if one did.
	limit time.Duration
}

// observe reads the sources until they show what trials need before their next
// steps, or at their ends, or until that has been waited for long enough.
func (p *Player) observe(ctx context.Context, trials []*trial) error {
	now := time.Now()
	w := &wait{player: p, trials: trials, began: now, progressed: now, checked: now, hurried: now}
	met, err := w.poll(ctx)
	if err != nil {
		return err
	}
	last := trials[len(trials)-1]
	if last.ended && (last.Scenario.Focused && w.sentinels == 0 && !p.receiver().JustServed() || p.hasDied()) {
		// A ban looks like a row of right refusals, until something genuine is sent.
		if _, err := p.confirm(ctx, last); err != nil {
			return err
		}
	}
	observed := record.Progress{Stage: record.Observed, Sentinel: w.sentinel}
	if !met {
		observed.WaitedS = cmp.Or(w.limit, time.Since(w.began)).Seconds()
		p.recordOutput(ctx, time.Time{})
	}
	for _, t := range trials {
		observed.Trial, observed.Scenario, observed.Step = t.Number, t.Scenario.ID, t.step
		p.Emit(new(observed))
	}
	return nil
}

// state adds up what the trials still lack.
func (w *wait) state(sentinel string) judge.WaitState {
	var all judge.WaitState
	for _, t := range w.trials {
		all = all.And(w.player.Judge().WaitState(judge.Wait{Trial: t.Number, Step: t.step, Sentinel: sentinel, Trusting: t.trusted >= trustAfter}))
	}
	return all
}

// poll reports whether all came to be met. An error on the way is no reason to
// stop: a file may not exist yet, or a database be locked.
func (w *wait) poll(ctx context.Context) (met bool, err error) {
	o := w.state("")
	if !o.Reads() {
		return true, nil
	}
	for pause := firstPoll; ; pause = min(pause*3/2, slowestPoll) {
		if w.needsSentinel(o) {
			if err := w.sendSentinel(ctx); err != nil {
				return false, err
			}
		}
		overdue := w.overdue(o)
		unread := w.player.read(ctx, o.Handled, o.State)
		if errors.Is(unread, subject.ErrHopeless) {
			return false, unread
		}
		if o = w.state(""); o.Sentinel || o.Status != judge.Met {
			o = w.state(w.sentinel)
		}
		w.noteStatus(o, pause == firstPoll)
		if unread == nil && w.isOver(o) {
			return o.Status == judge.Met, nil
		}
		if err := w.supervise(ctx, o, overdue); err != nil {
			return false, err
		}
		// What is awaited gets one whole reading after its time, but a source that hangs does not.
		if w.overdue(o) && (unread != nil || overdue && o.Status == judge.Awaited) {
			w.limit = w.player.settle(o.Patient)
			return false, unread
		}
		if err := sleep(ctx, pause); err != nil {
			return false, err
		}
	}
}

// needsSentinel is true at once where something must be seen not to happen. Otherwise
// one is needed only to tell a lost event from a blind source or a dead worker.
func (w *wait) needsSentinel(o judge.WaitState) bool {
	if w.sentinels == 1 && w.sentinel != "" && o.Patient && time.Since(w.began) > w.player.settle(true)/4 {
		// A connection that the fault left dead may have cost the first one.
		return !w.player.Judge().Handled(w.sentinel)
	}
	late := time.Since(w.began) > min(w.player.settle(false)/3, 2*time.Second)
	return w.sentinels == 0 && (o.Sentinel || late || !w.ready.IsZero())
}

func (w *wait) sendSentinel(ctx context.Context) (err error) {
	w.sentinels++
	w.ready = time.Time{}
	w.sentinel, err = w.player.confirm(ctx, w.trials[len(w.trials)-1])
	if w.sentinels == 1 {
		w.progressed = time.Now()
	}
	return err
}

func (w *wait) noteStatus(o judge.WaitState, first bool) {
	if progress := w.player.Judge().Progress(); progress != w.progress {
		w.progress, w.progressed = progress, time.Now()
	}
	switch {
	case o.Status == judge.Awaited:
		w.ready = time.Time{}
	case w.ready.IsZero():
		w.ready = time.Now()
	}
	for _, t := range w.trials {
		if o.Status != judge.Met {
			t.trusted = 0
		} else if first {
			t.trusted++
		}
	}
}

// isOver reports whether more waiting could change nothing.
func (w *wait) isOver(o judge.WaitState) bool {
	lag, since := w.ready.Sub(w.began), time.Since(w.ready)
	switch {
	case o.Status == judge.Awaited:
		return false
	case o.Status == judge.Wrong:
		return w.sentinels > 0 && since >= min(doubt+3*lag, w.player.settle(false))
	case !o.Sentinel:
		return true
	case w.player.focused():
		return since >= min(max(lag/2, checkGrace), longestGrace)
	}
	return since >= min(lag/2, longestGrace)
}

func (w *wait) overdue(o judge.WaitState) bool {
	settle := w.player.settle(o.Patient)
	if o.Patient {
		settle = max(settle-w.player.watch.inVain, min(settle, defaultSettle)/2)
	}
	return time.Since(w.progressed) > settle || time.Since(w.began) > mostSettles*settle
}

// supervise looks after the receiver during a wait.
func (w *wait) supervise(ctx context.Context, o judge.WaitState, overdue bool) error {
	if o.Patient && time.Since(w.hurried) > hurryEvery {
		w.hurried = time.Now()
		if err := w.player.hurry(ctx); err != nil {
			return err
		}
	}
	if !overdue && !w.player.hasDied() && time.Since(w.checked) < lifeCheck {
		return nil
	}
	w.checked = time.Now()
	return w.player.checkAlive(ctx, w.trials[len(w.trials)-1])
}

// awaitHandled waits up to limit for one event to show as handled, or for stop to say so.
func (p *Player) awaitHandled(ctx context.Context, eventID string, limit time.Duration, stop func() bool) error {
	began := time.Now()
	for pause := firstPoll; !stop() && time.Since(began) < limit; pause = min(pause*3/2, slowestPoll) {
		if err := p.read(ctx, true, false); errors.Is(err, subject.ErrHopeless) {
			return err
		}
		if p.Judge().Handled(eventID) {
			break
		}
		if err := errors.Join(sleep(ctx, pause), p.reviveAfterFault(ctx)); err != nil {
			return err
		}
	}
	return nil
}
