package judge

import (
	"cmp"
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
	// Silence asks for the whole of --settle, since an event that must have no work is about to be sent again.
	Silence bool
	// Sample is a type of which an ordinary event must be sent, to learn what its work is.
	Sample string
	// Missing is the 2xx of an event whose work is awaited.
	Missing *record.Attempt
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
	resent := t.resentBy(w.Step)
	faulted := max(j.Receiver.Disturbed, j.Receiver.Held) > t.began
	for _, as := range t.concerned(w.Step) {
		due := t.isDue(as, w.Step)
		if !due && (w.Trusting || as.queued()) {
			continue
		}
		o.State = o.State || j.readsState(as)
		o.Handled = o.Handled || as.readsWork()
		if j.cannotShow(as) {
			continue
		}
		o.Sentinel = o.Sentinel || due && (!as.final() || faulted)
		if status := j.status(as); due || status == Awaited {
			o.Status = max(o.Status, status)
			if status == Awaited && o.Missing == nil {
				o.Missing = j.firstAwaited(as).answer
			}
		}
		o.Silence = o.Silence || as.expectsNone() && slices.ContainsFunc(as.events, func(e *event) bool { return slices.Contains(resent, e) })
		if due {
			o.Sample = cmp.Or(o.Sample, j.lacksExample(as))
		}
	}
	// What a fault has repeated must have shown, before a duplicate adds to it.
	settles := j.Has(scenarios.NeedHandled) && slices.ContainsFunc(resent, func(e *event) bool {
		return e.accepted > 0 && j.Receiver.Disturbed > e.lastArrived
	})
	faulted = faulted && o.Reads()
	o.Handled, o.Sentinel = o.Handled || settles, o.Sentinel || settles
	if sentinel := j.events[w.Sentinel]; sentinel != nil && j.awaitsSentinel(sentinel, o) {
		o.Status = Awaited
	}
	o.Patient = faulted && o.Status == Awaited
	return o
}

// resentBy returns the earlier events that a step sends again.
func (t *trial) resentBy(index int) []*event {
	if index >= len(t.scenario.Steps) {
		return nil
	}
	if step := t.scenario.Steps[index]; step.Of != "" && step.Action != scenarios.Delete {
		return t.steps[t.named[step.Of]].events
	}
	return nil
}

// firstAwaited returns the event that an assertion which is Awaited lacks.
func (j *Judge) firstAwaited(as *assertion) *event {
	return as.events[slices.IndexFunc(as.events, func(e *event) bool { return as.condition.test(j, e) == Awaited })]
}

// lacksExample returns the type of a duplicate that is to be counted, if no ordinary event of it has come.
func (j *Judge) lacksExample(as *assertion) string {
	if c, counts := as.condition.(handled); !counts || c.times <= 0 {
		return ""
	}
	for _, e := range as.events {
		if e.resent && e.EventType != j.controlType() && len(j.examples(e.EventType)) == 0 {
			return e.EventType
		}
	}
	return ""
}

func (as *assertion) readsWork() bool { return as.condition.source() == record.SourceHandled }

// readsState is true of a promise too, for a type whose only work may be a card's state.
func (j *Judge) readsState(as *assertion) bool {
	if _, isPromise := as.condition.(promise); isPromise && j.Has(scenarios.NeedState) {
		return slices.ContainsFunc(as.events, func(e *event) bool {
			return j.owesCard(e) || e.EventType != j.controlType() && (as.trial.scenario.Focused || slices.Contains(j.settings.Handles, e.EventType))
		})
	}
	return !as.readsWork()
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
		return j.times(sentinel, source) == 0 && j.mayShow(sentinel.EventType, source)
	})
}

// mayShow reports whether a source is worth waiting for. Each type has its own work,
// so the control's sources stand in only while that of another type is unknown.
func (j *Judge) mayShow(eventType, source string) bool {
	isKnown := eventType != j.controlType() && j.Countable(eventType)
	return j.usual(eventType, source) > 0 || !isKnown && !j.sources.blind[source]
}

// IsSureToShow reports whether an event is of a type whose work a source should show.
func (j *Judge) IsSureToShow(eventID string) bool {
	eventType := j.events[eventID].EventType
	return slices.Contains(j.settings.Handles, eventType) || j.Countable(eventType)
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
		Silence:  o.Silence || other.Silence,
		Sample:   cmp.Or(o.Sample, other.Sample),
		Missing:  cmp.Or(o.Missing, other.Missing),
		Patient:  o.Patient || other.Patient,
	}
}
