package play

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/subject"
)

const (
	firstPoll, slowestPoll = time.Millisecond, 50 * time.Millisecond
	// mostSentinels bounds those of one wait. The receiver may lose one, as it may any event.
	mostSentinels = 5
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

// nextPoll returns the pause before a source is read again. A command is costly to run, so
// the pause grows further in a wait that has shown nothing for long.
func nextPoll(pause time.Duration, since time.Time) time.Duration {
	return min(pause*3/2, max(slowestPoll, time.Since(since)/10), time.Second)
}

// wait is one wait for the sources, which several trials share.
type wait struct {
	player *Player
	trials []*trial
	// brief is set if what is awaited has had its whole time in an earlier trial.
	brief bool
	ending
	notice *notice
	search *search
	rework rework
	// sentinels are the later events that show when the receiver has done its work. The
	// id of one that was not accepted is empty. asked is when the latest was sent.
	sentinels []string
	asked     time.Time
	// sampled holds the types of which an ordinary event has been sent.
	sampled []string
	// began; progressed is when something new last showed; ready is since when
	// nothing has been lacking.
	began, progressed, ready time.Time
	checked, hurried         time.Time
	// limit is the time that ran out, if one did.
	limit time.Duration
}

// observe reads the sources until they show what trials need before their next
// steps, or at their ends, or until that has been waited for long enough.
func (p *Player) observe(ctx context.Context, trials []*trial, ending ending) error {
	now := time.Now()
	w := &wait{player: p, trials: trials, ending: ending, began: now, progressed: now, checked: now, hurried: now}
	w.notice, w.search, w.brief = p.newNotice(), newSearch(w), trials[0].brief
	outcome, err := w.poll(ctx)
	w.notice.end()
	if err != nil {
		return err
	}
	w.search.end(ctx, outcome == gaveUp)
	last := trials[len(trials)-1]
	if last.ended && (last.Scenario.Focused && len(w.sentinels) == 0 && !p.receiver().JustServed() || p.hasDied()) {
		// A ban looks like a row of right refusals, until something genuine is sent.
		if _, err := p.confirm(ctx, last); err != nil {
			return err
		}
	}
	w.end(ctx, outcome)
	return nil
}

// state adds up what the trials still lack.
func (w *wait) state(sentinel string) judge.WaitState {
	var all judge.WaitState
	for _, t := range w.trials {
		all = all.And(w.stateOf(t, sentinel))
	}
	return all
}

func (w *wait) stateOf(t *trial, sentinel string) judge.WaitState {
	return w.player.Judge().WaitState(judge.Wait{Trial: t.Number, Step: t.step, Sentinel: sentinel, Trusting: t.trusted >= trustAfter})
}

// sentinel returns the first that a source has shown, or else the latest.
func (w *wait) sentinel() (id string) {
	for _, id = range w.sentinels {
		if id != "" && w.player.Judge().Shown(id) {
			break
		}
	}
	return id
}

// poll reads until the wait is over. An error on the way is no reason to stop: a
// file may not exist yet, or a database be locked.
func (w *wait) poll(ctx context.Context) (outcome, error) {
	o := w.state("")
	if !o.Reads() {
		return met, nil
	}
	for pause := firstPoll; ; pause = nextPoll(pause, w.progressed) {
		if err := w.sendWhatIsAsked(ctx, o); err != nil {
			return gaveUp, err
		}
		overdue := w.overdue(o)
		unread := w.player.read(ctx, o.Handled, o.State)
		if errors.Is(unread, subject.ErrHopeless) {
			return gaveUp, unread
		}
		if o = w.state(""); o.Sentinel || o.Status != judge.Met {
			o = w.state(w.sentinel())
		}
		w.noteStatus(o, pause == firstPoll)
		if unread == nil && w.isOver(o) {
			if o.Status == judge.Met {
				return met, nil
			}
			return gaveUp, nil
		}
		if err := w.supervise(ctx, o, overdue); err != nil {
			return gaveUp, err
		}
		if w.mayPutOff && o.Patient && w.search.canBePutOff() {
			return putOff, nil
		}
		// What is awaited gets one whole reading after its time, but a source that hangs does not.
		if w.overdue(o) && (unread != nil || overdue && o.Status == judge.Awaited) {
			w.limit = w.settle(o)
			return gaveUp, unread
		}
		if unread == nil && o.Patient && !w.overdue(o) {
			w.concludeLost()
		}
		w.tell(o)
		if err := sleep(ctx, pause); err != nil {
			return gaveUp, err
		}
	}
}

// sendWhatIsAsked sends the ordinary events that the judge needs in order to tell.
func (w *wait) sendWhatIsAsked(ctx context.Context, o judge.WaitState) error {
	if o.Sample != "" && !slices.Contains(w.sampled, o.Sample) {
		w.sampled, w.sentinels = append(w.sampled, o.Sample), nil
		if err := w.player.Sample(ctx, o.Sample); err != nil {
			return err
		}
	}
	if w.needsSentinel(o) {
		return w.sendSentinel(ctx)
	}
	return nil
}

// needsSentinel is true at once where something must be seen not to happen. Otherwise
// one is needed only to tell a lost event from a blind source or a dead worker.
func (w *wait) needsSentinel(o judge.WaitState) bool {
	if len(w.sentinels) == 0 {
		return o.Sentinel || !w.ready.IsZero() || time.Since(w.began) > min(w.settle(judge.WaitState{})/3, 2*time.Second)
	}
	id, gap := w.sentinel(), w.settle(o)/8+2*w.player.watch.pace
	return len(w.sentinels) < mostSentinels && id != "" && !w.player.Judge().Shown(id) && time.Since(w.asked) > gap && time.Since(w.advanced()) > gap
}

func (w *wait) sendSentinel(ctx context.Context) error {
	id, err := w.player.confirm(ctx, w.trials[len(w.trials)-1])
	w.sentinels, w.asked, w.ready = append(w.sentinels, id), time.Now(), time.Time{}
	if len(w.sentinels) == 1 {
		w.progressed = w.asked
	}
	return err
}

func (w *wait) noteStatus(o judge.WaitState, first bool) {
	w.progressed = w.player.lastNews(w.progressed)
	w.noteRework()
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
		return len(w.sentinels) > 0 && since >= min(doubt+3*lag, w.player.settle(false))
	case o.Silence:
		return time.Since(w.began) > w.player.settle(false)
	case !o.Sentinel:
		return true
	case w.player.focused():
		return since >= min(max(lag/2, checkGrace), longestGrace)
	}
	return since >= min(lag/2, longestGrace)
}

// settle is how long the sources may show nothing new before the wait is given up.
func (w *wait) settle(o judge.WaitState) time.Duration {
	settle := w.player.settle(o.Patient)
	if w.brief {
		return max(settle/3, min(settle, doubt))
	}
	return settle
}

// left returns the time until then. There is no other limit: a receiver that keeps
// handling events is slow, and not dead.
func (w *wait) left(o judge.WaitState) time.Duration {
	settle := w.settle(o)
	if o.Patient {
		settle = max(settle-w.player.watch.inVain, min(settle, defaultSettle)/2)
	}
	// A slow receiver may be working on events that leave no trace.
	left := settle + paceEvents*w.player.watch.pace - time.Since(w.advanced())
	if o.Patient {
		return w.search.timeLeft(left)
	}
	return left
}

func (w *wait) overdue(o judge.WaitState) bool { return w.left(o) < 0 }

// tell says what the wait is for.
func (w *wait) tell(o judge.WaitState) {
	what, why := "a later event to show", "it marks the end of the receiver's work"
	w.notice.scenario = w.trials[len(w.trials)-1].Scenario.ID
	if a := o.Missing; a != nil {
		what, why = "the work of a "+a.EventType, "it got its 2xx, and no source shows it yet"
		w.notice.scenario = a.Scenario
	}
	if o.Patient {
		why = cmp.Or(w.search.reason(), "after a fault, a lease or a backoff may have to run out")
	}
	if w.advanced().Sub(w.began) > noticeAfter && time.Since(w.advanced()) < 2*longestPause && !w.search.isOvertaken() {
		why = "the receiver is working through earlier events, and each gives it more time"
	}
	w.notice.say(what, why, w.left(o))
}

// supervise looks after the receiver during a wait.
func (w *wait) supervise(ctx context.Context, o judge.WaitState, overdue bool) error {
	if o.Patient && time.Since(w.hurried) > hurryEvery {
		w.hurried = time.Now()
		if err := w.player.hurry(ctx); err != nil {
			return err
		}
	}
	if err := w.search.advance(ctx, o); err != nil {
		return err
	}
	if !overdue && !w.player.hasDied() && time.Since(w.checked) < lifeCheck {
		return nil
	}
	w.checked = time.Now()
	return w.player.checkAlive(ctx, w.trials[len(w.trials)-1])
}
