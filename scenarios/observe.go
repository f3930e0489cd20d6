package scenarios

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

const (
	firstPoll, slowestPoll = time.Millisecond, 50 * time.Millisecond
	// A receiver that is still working through our events gets more than
	// --settle, up to this many times.
	maxSettles = 10
	// maxGrace bounds the wait, after the sentinel, for work that it overtook.
	maxGrace = time.Second
	// lifeCheck is how often a wait makes sure that the receiver lives.
	lifeCheck = 250 * time.Millisecond
	// doubt is how long a wrong reading is given to come right.
	doubt = time.Second
)

// observer is what the Runner has learnt of the sources.
type observer struct {
	// first is the earliest control event: the one that shows what "once" looks like.
	first *event
	// lag is the longest that an event has taken to show.
	lag time.Duration
	// minGrace is the least wait after a sentinel.
	minGrace time.Duration
	// slowest is the time that the control of a check took to be answered.
	slowest time.Duration
	// taken holds, in a check, the events that were accepted and not yet reported on.
	taken []*event
	// stalled is set once the receiver has stopped handling anything.
	stalled *advice
	// stateWorks is set once --state has shown an event, and stateBlind if it was
	// waited for in vain before that.
	stateWorks, stateBlind bool
}

// poll reads the sources until done says so, or until --settle has passed
// without progress, and returns the last reading. An error on the way is no
// reason to stop: a file may not exist yet, or a database be locked.
func (r *Runner) poll(ctx context.Context, handled, state bool, done func(v *view) (finished bool, progress int)) (*view, error) {
	began, best := time.Now(), 0
	deadline, lived := began.Add(r.Settle), began
	for pause := firstPoll; ; pause = min(pause*3/2, slowestPoll) {
		last := time.Now().After(deadline)
		v, err := r.read(ctx, handled, state)
		if failed := new(unreadable); errors.As(err, &failed) && failed.final {
			return nil, err
		}
		if err == nil {
			finished, progress := done(&v)
			if finished {
				return &v, nil
			}
			if progress > best && best > 0 && time.Since(began) < maxSettles*r.Settle {
				deadline, last = time.Now().Add(r.Settle), false
			}
			best = max(best, progress, 1)
		}
		if interrupted := sleep(ctx, pause); interrupted != nil {
			return nil, interrupted
		}
		if last || time.Since(lived) > lifeCheck {
			if lived = time.Now(); !r.listening(ctx) {
				return nil, errDied
			}
		}
		if last {
			return &v, err
		}
	}
}

// observe settles the looks of trials with one wait. To show that something did
// not happen it sends a later event, the sentinel, and waits for that.
// After errDied the looks remain.
func (r *Runner) observe(ctx context.Context, trials ...*trial) (err error) {
	defer func() {
		for _, t := range trials {
			if err == nil {
				t.looks = nil
			}
		}
	}()
	var looks []*look
	for _, t := range trials {
		for _, l := range t.looks {
			if l.state && r.stateBlind {
				l.giveUp(r.blindness(true))
			} else {
				looks = append(looks, l)
			}
		}
	}
	if len(looks) == 0 || r.stalled != nil {
		for _, l := range looks {
			l.giveUp(*r.stalled)
		}
		return nil
	}
	w := watch{Runner: r, looks: looks}
	for _, l := range looks {
		w.state, w.handled = w.state || l.state, w.handled || !l.state
	}
	if slices.ContainsFunc(looks, (*look).needsSentinel) {
		var a *record.Attempt
		if w.sentinel, a, err = r.sendControl(ctx, controlRequest{}); err != nil {
			return err
		}
		if a.Error != "" && !r.listening(ctx) {
			return errDied
		}
		if !a.Accepted() {
			for _, l := range looks {
				l.giveUp(advice{"The control event that marks the end of the receiver's work got " + answerOf(a) + ".", "See to that first."})
			}
			return nil
		}
	}
	w.began = time.Now()
	v, err := r.poll(ctx, w.handled, w.state, w.finished)
	if err != nil {
		return err
	}
	w.conclude(v)
	return nil
}

func (l *look) needsSentinel() bool { return l.state || l.late || l.optional || l.times != atLeastOnce }

// watch is one wait for looks.
type watch struct {
	*Runner
	looks          []*look
	handled, state bool
	sentinel       *event
	began, readyAt time.Time
}

// shows reports whether each source that is read shows the sentinel in full.
func (w *watch) shows(v *view) (handled, state bool) {
	if w.sentinel == nil {
		return true, true
	}
	// The newest event may stand in one more place than the others, as "last seen".
	if v.unit = v.handled.count(w.first.ID); v.unit == 0 {
		v.unit = v.handled.count(w.sentinel.ID)
	}
	return !w.handled || v.handled.count(w.sentinel.ID) >= max(v.unit, 1), !w.state || len(v.held([]*event{w.sentinel}, "")) > 0
}

func (w *watch) finished(v *view) (bool, int) {
	inHandled, inState := w.shows(v)
	ready, allMet := inHandled && inState, true
	for _, l := range w.looks {
		verdict, _, _ := l.test(v)
		ready, allMet = ready && verdict != awaiting, allMet && verdict == met
	}
	progress := len(v.handled.ids)
	if !ready {
		return false, progress
	}
	if w.readyAt.IsZero() {
		w.readyAt = time.Now()
		w.lag = max(w.lag, w.readyAt.Sub(w.began))
	}
	switch waited := time.Since(w.readyAt); {
	case !allMet:
		return waited >= doubt+3*w.lag, progress
	case w.sentinel == nil:
		return true, progress
	default:
		return waited >= min(max(w.lag, w.minGrace), maxGrace), progress
	}
}

func (w *watch) conclude(v *view) {
	inHandled, inState := w.shows(v)
	if !inHandled && w.stall(v) {
		for _, l := range w.looks {
			if verdict, _, _ := l.test(v); verdict != met || l.state || l.times != atLeastOnce {
				l.giveUp(*w.stalled)
			}
		}
		return
	}
	if w.state {
		w.stateWorks = w.stateWorks || inState
		w.stateBlind = !w.stateWorks
	}
	var held []*look
	for _, l := range w.looks {
		verdict, e, amiss := l.test(v)
		switch {
		case l.state && !inState, !l.state && !inHandled && l.needsSentinel() && (verdict == met || v.showings(e) > 0):
			l.giveUp(w.blindness(l.state))
		case verdict != met:
			l.fail(v, e, amiss)
		case l.state:
			held = append(held, l)
		}
	}
	for _, l := range held {
		l.trial.hold(l.events)
	}
}

// blindness explains a source that does not show a control event.
func (r *Runner) blindness(state bool) advice {
	flag, what := flagHandled, "the id"
	if state {
		flag, what = flagState, "the id or the title"
	}
	return advice{flag + " did not show " + what + " of a control event within " + simtime.Format(r.Settle) + ".",
		"Check what " + flag + " reads. If the receiver handles only some types, name them with --events."}
}

// stall blames the first event after which nothing was handled, if the receiver
// had been seen to work. Its probe fails; those after it can show nothing.
func (w *watch) stall(v *view) bool {
	from := len(w.taken)
	for from > 0 && v.showings(w.taken[from-1]) == 0 {
		from--
	}
	if from == len(w.taken) {
		return false
	}
	e := w.taken[from]
	w.stalled = &advice{"The receiver has handled nothing since " + e.trial.sc.ID + ".", "Mend that, and run this again."}
	e.trial.found(finding{
		Finding: record.Finding{Status: record.Fail, Sent: e.label(), Expected: "later events are still handled", Actual: "none was in --handled within " + simtime.Format(w.Settle)},
		advice: advice{"From about this event on, the receiver answers 2xx and handles nothing: its worker has died, or is stuck on one event.",
			"Look in its log. Catch errors for each event, set aside one that keeps failing, and never wait for a missing sequence."},
		cost:  "Every later event is lost, while Sursa counts them all as delivered.",
		grave: true,
	})
	return true
}

// countBeforeRestart reads --handled while the receiver is dead, if that can be done.
func (t *trial) countBeforeRestart(ctx context.Context) {
	if t.Handled == nil || len(t.events) == 0 {
		return
	}
	if v, err := t.read(ctx, true, false); err == nil {
		for _, e := range t.events {
			e.seen = max(e.seen, v.handled.count(e.ID))
		}
	}
}

// countAfterRestart notes what --handled has lost, as one in memory or a log
// that is begun anew does. It was handled all the same.
func (t *trial) countAfterRestart(ctx context.Context) error {
	if !slices.ContainsFunc(t.events, func(e *event) bool { return e.seen > 0 }) {
		return nil
	}
	v, err := t.poll(ctx, true, false, func(*view) (bool, int) { return true, 0 })
	if err != nil {
		return err
	}
	for _, e := range t.events {
		before := e.seen
		v.showings(e)
		e.forgotten += max(before-e.seen, 0)
	}
	return nil
}
