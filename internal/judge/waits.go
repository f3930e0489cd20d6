package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Outlook says what evidence a trial still lacks, before a step or at its end.
type Outlook struct {
	// Handled and State say which sources are to be read. If neither, there is no wait.
	Handled, State bool
	// Sentinel asks for a later event, to show that the receiver has done its work.
	Sentinel bool
	Standing Standing
	// Patient is set when what is awaited has met a fault, so that a lease or a
	// backoff may have to run out.
	Patient bool
}

// Wait is a wait for the sources.
type Wait struct {
	Trial int
	// Step is the one that is about to be played, or the number of steps.
	Step int
	// Sentinel is the id of the later event, once that has been accepted.
	Sentinel string
	// Trusting leaves out what is awaited only to keep the receiver's work in order.
	Trusting bool
}

// Outlook says how a wait stands.
func (j *Judge) Outlook(w Wait) Outlook {
	t := j.trials[w.Trial]
	var o Outlook
	faulted := j.faults.last > t.began
	for _, l := range t.concerned(w.Step) {
		due := t.isDue(l, w.Step)
		if !due && (w.Trusting || l.queued()) {
			continue
		}
		state := l.claim.source() == record.SourceState
		o.State = o.State || state
		o.Handled = o.Handled || !state
		if j.cannotShow(l) {
			continue
		}
		o.Sentinel = o.Sentinel || due && (!l.final() || faulted)
		if standing := j.standing(l); due || standing == Awaited {
			o.Standing = max(o.Standing, standing)
		}
	}
	if sentinel := j.events[w.Sentinel]; sentinel != nil && j.awaitsSentinel(sentinel, o) {
		o.Standing = Awaited
	}
	o.Patient = faulted && o.Standing == Awaited
	return o
}

// Progress grows for as long as the sources keep showing new events.
func (j *Judge) Progress() int { return j.sources.shown }

// Handled reports whether each source that works shows an event as handled.
func (j *Judge) Handled(eventID string) bool {
	return j.sources.stalled != "" || !j.awaitsSentinel(j.events[eventID], Outlook{Handled: true})
}

// concerned returns the looks that may have to be waited for before a step.
func (t *trial) concerned(step int) []*look {
	switch {
	case t.closes(step):
		return t.looks
	case t.scenario.Steps[step].Action == "", t.scenario.Steps[step].Action == scenarios.Create:
		return nil
	}
	return t.looks[t.fresh:]
}

// closes reports whether a step may change how often earlier events are handled,
// so that every look must be judged before it.
func (t *trial) closes(index int) bool {
	if index >= len(t.scenario.Steps) {
		return true
	}
	step := t.scenario.Steps[index]
	disturbing := []scenarios.Action{scenarios.Restart, scenarios.Reconcile, scenarios.Break, scenarios.Mend, scenarios.Hook, scenarios.API}
	return step.Of != "" || step.Fault != nil || slices.Contains(disturbing, step.Action)
}

// isDue reports whether a look must be judged before a step. One that need not be
// is still waited for, so that the receiver works on events in their order.
func (t *trial) isDue(l *look, step int) bool {
	if t.closes(step) || l.queued() {
		return true
	}
	return l.claim.source() == record.SourceState && slices.ContainsFunc(l.events, func(e *event) bool { return !e.step().OwnCards })
}

// queued reports whether a delivery of one of the look's events is yet to be made.
func (l *look) queued() bool {
	return slices.ContainsFunc(l.events, func(e *event) bool { return e.pending > 0 })
}

// cannotShow reports whether waiting for a look is known to be in vain.
func (j *Judge) cannotShow(l *look) bool {
	return j.sources.stalled != "" || l.claim.source() == record.SourceState && j.sources.blind[record.SourceState]
}

// awaitsSentinel reports whether a source that is being read has yet to show the sentinel.
func (j *Judge) awaitsSentinel(sentinel *event, o Outlook) bool {
	if j.sources.stalled != "" {
		return false
	}
	if o.State && !j.sources.blind[record.SourceState] && !sentinel.wasHeld {
		return true
	}
	return o.Handled && slices.ContainsFunc(j.Sources, func(source string) bool {
		return !j.sources.blind[source] && j.times(sentinel, source) == 0
	})
}

// Reads reports whether there is anything to wait for.
func (o Outlook) Reads() bool { return o.Handled || o.State }

// And returns what two trials that share a wait lack between them.
func (o Outlook) And(other Outlook) Outlook {
	return Outlook{
		Handled:  o.Handled || other.Handled,
		State:    o.State || other.State,
		Sentinel: o.Sentinel || other.Sentinel,
		Standing: max(o.Standing, other.Standing),
		Patient:  o.Patient || other.Patient,
	}
}
