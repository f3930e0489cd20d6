package judge

import (
	"cmp"
	"slices"

	"github.com/sursa-sim/sursa-sim/scenarios"
)

// A 2xx to a control event is a promise too. The trial whose fault interrupts such an
// event answers for it, and otherwise the next trial to end.

// noteControlEvent takes each event as it is accepted.
func (j *Judge) noteControlEvent(e *event) {
	if e.trial != nil || e.EventType != j.controlType() {
		return
	}
	j.sources.firstControl = cmp.Or(j.sources.firstControl, e)
	j.controls = append(j.controls, e)
	if t := j.current; t != nil && t.ended && !t.controls.closed {
		t.answerFor(e)
	}
}

func (t *trial) answerFor(e *event) {
	if e.owner != t {
		e.owner, t.controls.events = t, append(t.controls.events, e)
	}
}

// assignControls gives t the control events in hand: all of them if it is
// interrupting the receiver, and otherwise those that no trial has yet.
func (j *Judge) assignControls(t *trial, interrupts bool) {
	j.controls = slices.DeleteFunc(j.controls, func(e *event) bool { return j.mostTimes(e) > 0 })
	for _, e := range j.controls {
		if t != nil && (interrupts || e.owner == nil) {
			t.answerFor(e)
		}
	}
	if interrupts || !j.Has(scenarios.NeedHandled) {
		j.controls = nil
	}
}

// kept is the condition on the control events that a trial answers for.
type kept struct {
	onWork
	by *trial
}

func (kept) expected() string  { return "handled" }
func (kept) final(*event) bool { return true }

func (c kept) test(j *Judge, e *event) Status {
	// A trial that has failed has a better event to show, and a source that shows nothing proves no loss.
	if e.owner != c.by || c.by.failed() || j.mostTimes(e) > 0 || !j.Countable(e.EventType) || e.superseded() {
		return Met
	}
	return j.lacks(e)
}

func (kept) explain(j *Judge, as *assertion, e *event, waited string) finding {
	return j.explainLoss(as, e, waited)
}
