package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// WaitState says what evidence a trial still lacks, before a step or at its end.
type WaitState struct {
	// Handled and State say which sources are to be read. If neither, there is no wait.
	Handled, State bool
	// Sentinel asks for a later event, to show that the receiver has done its work.
	Sentinel bool
	Status   Status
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

// WaitState says how a wait stands.
func (j *Judge) WaitState(w Wait) WaitState {
	t := j.trials[w.Trial]
	var o WaitState
	faulted := max(j.Receiver.Disturbed, j.Receiver.Held) > t.began
	for _, as := range t.concerned(w.Step) {
		due := t.isDue(as, w.Step)
		if !due && (w.Trusting || as.queued()) {
			continue
		}
		state := as.condition.source() == record.SourceState
		o.State = o.State || state
		o.Handled = o.Handled || !state
		if j.cannotShow(as) {
			continue
		}
		o.Sentinel = o.Sentinel || due && (!as.final() || faulted)
		if status := j.status(as); due || status == Awaited {
			o.Status = max(o.Status, status)
		}
	}
	if sentinel := j.events[w.Sentinel]; sentinel != nil && j.awaitsSentinel(sentinel, o) {
		o.Status = Awaited
	}
	o.Patient = faulted && o.Status == Awaited
	return o
}

// Progress grows for as long as the sources keep showing new events.
func (j *Judge) Progress() int { return j.sources.shown }

// Handled reports whether each source that works shows an event as handled.
func (j *Judge) Handled(eventID string) bool {
	return j.sources.stalled != "" || !j.awaitsSentinel(j.events[eventID], WaitState{Handled: true})
}

// concerned returns the assertions that may have to be waited for before a step.
func (t *trial) concerned(step int) []*assertion {
	switch {
	case t.closes(step):
		return t.assertions
	case t.scenario.Steps[step].Action == "", t.scenario.Steps[step].Action == scenarios.Create:
		return nil
	}
	return t.assertions[t.fresh:]
}

// closes reports whether a step may change how often earlier events are handled,
// so that every assertion must be judged before it.
func (t *trial) closes(index int) bool {
	if index >= len(t.scenario.Steps) {
		return true
	}
	step := t.scenario.Steps[index]
	return step.Of != "" || step.Disturbs()
}

// isDue reports whether an assertion must be judged before a step. One that need not be
// is still waited for, so that the receiver works on events in their order.
func (t *trial) isDue(as *assertion, step int) bool {
	if t.closes(step) || as.queued() {
		return true
	}
	return as.condition.source() == record.SourceState && slices.ContainsFunc(as.events, func(e *event) bool { return !e.step().OwnCards })
}

// queued reports whether a delivery of one of the assertion's events is yet to be made.
func (as *assertion) queued() bool {
	return slices.ContainsFunc(as.events, func(e *event) bool { return e.pending > 0 })
}

// cannotShow reports whether waiting for an assertion is known to be in vain.
func (j *Judge) cannotShow(as *assertion) bool {
	return j.sources.stalled != "" || as.condition.source() == record.SourceState && j.sources.blind[record.SourceState]
}

// awaitsSentinel reports whether a source that is being read has yet to show the sentinel.
func (j *Judge) awaitsSentinel(sentinel *event, o WaitState) bool {
	if j.sources.stalled != "" {
		return false
	}
	if o.State && !j.sources.blind[record.SourceState] && !sentinel.wasHeld {
		return true
	}
	return o.Handled && slices.ContainsFunc(j.settings.Sources, func(source string) bool {
		return !j.sources.blind[source] && j.times(sentinel, source) == 0
	})
}

// Reads reports whether there is anything to wait for.
func (o WaitState) Reads() bool { return o.Handled || o.State }

// And returns what two trials that share a wait lack between them.
func (o WaitState) And(other WaitState) WaitState {
	return WaitState{
		Handled:  o.Handled || other.Handled,
		State:    o.State || other.State,
		Sentinel: o.Sentinel || other.Sentinel,
		Status:   max(o.Status, other.Status),
		Patient:  o.Patient || other.Patient,
	}
}
