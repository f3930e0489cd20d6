package judge

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// faults is what has been done to the receiver, and to what is behind it.
type faults struct {
	// latest is the last fault to fire, and trial the one that fired it, until its
	// events have been judged.
	latest *record.Fault
	trial  *trial
	// inHand lists the events that have arrived since the last fault.
	inHand []*event
	// judged counts the events that were judged after a fault.
	judged int
	// path is the latest that was learnt.
	path *record.Path
	// fired and missed count the cases of sweeps.
	fired, missed int
	// fatalTypes are those of the trials that stopped the receiver with no fault.
	fatalTypes []string
}

// firing is a fault that was aimed at an event.
type firing struct {
	*record.Fault
	// afterAnswer is set if the event had its 2xx by then, or would have.
	afterAnswer bool
	// unanswered and blocking are set if Sursa had no 2xx, or a later event was not
	// handled, for as long as its calls were rejected.
	unanswered, blocking bool
}

// disturb notes that the events in the receiver's hands may have been hit.
func (j *Judge) disturb() {
	for _, e := range j.faults.inHand {
		e.disturbed, e.firstFault, e.doneBefore = true, j.Receiver.Now, j.mostTimes(e)
		e.callsBefore = len(j.calls(e, ""))
	}
	j.faults.inHand = nil
}

func (j *Judge) addFault(f *record.Fault) {
	t := j.current
	if t == nil {
		return
	}
	t.inHand.faults = append(t.inHand.faults, f)
	switch e := j.events[f.EventID]; {
	case f.Change == record.Fired:
		j.fire(t, f)
	case f.Change == record.Missed:
		j.faults.missed++
	case f.Change == record.Mended && e != nil && e.fault != nil:
		e.fault.Fault = f
		e.disturbed = e.disturbed || !f.Harmless
		if f.Do == scenarios.FaultReject {
			e.fault.unanswered, e.fault.blocking = e.accepted == 0, f.Later != "" && !j.Handled(f.Later)
			e.judged = true // a call that is refused for good need not be made
		}
	}
}

func (j *Judge) fire(t *trial, f *record.Fault) {
	j.faults.latest = f
	if f.Do != scenarios.FaultKill && !f.Harmless {
		j.faults.trial = t
	}
	if f.EventID != "" {
		j.faults.fired++
	}
	for _, id := range append([]string{f.EventID}, f.Crowd...) {
		if e := j.events[id]; e != nil {
			e.fault = &firing{Fault: f, afterAnswer: e.accepted > 0 || f.Background}
			e.disturbed = e.disturbed || !f.Harmless
		}
	}
}

// HasWork reports whether the receiver must handle a type of event, or was seen to.
// A type that may stop it by itself does not count, since a fault would get the blame.
func (j *Judge) HasWork(eventType string) bool {
	if eventType != j.controlType() && slices.Contains(j.faults.fatalTypes, eventType) {
		return false
	}
	return slices.Contains(j.settings.Handles, eventType) || j.sources.handledTypes[eventType]
}

// judgeFaults judges the deliveries of a step with a fault, and reports whether
// it has sent any event for its expectations to be about.
func (j *Judge) judgeFaults(t *trial, index int) bool {
	step, own := t.scenario.Steps[index], &t.steps[index]
	for _, d := range own.deliveries {
		if f, bad := j.judgeFaulted(d); bad && !t.has(f.problem) {
			f.Line, f.step = step.Line, step
			t.add(f)
			t.over = t.over || d.state != record.Succeeded || f.problem == diagnosis.BlockedByRefusal
		}
	}
	// Where a step stands for every point, a path may rightly have none for it.
	standsForAll := step.Fault.At == scenarios.AtEvery || step.Fault.At == ""
	explained := own.hasTriedFault()
	// For a known card only the points that are left over are tried, and those may all be heartbeats.
	if standsForAll && step.After != "" {
		explained = slices.ContainsFunc(t.steps[:index+1], sent.hasTriedFault)
	}
	if !explained && !t.over && (len(own.events) > 0 || !standsForAll) {
		f := newFinding(record.Unverified, diagnosis.NeverFired, "", "a fault that fires", "none did"+j.pointNames())
		f.Line = step.Line
		t.stop(f)
	}
	return len(own.events) > 0
}

func (s sent) hasTriedFault() bool {
	return slices.ContainsFunc(s.faults, func(f *record.Fault) bool { return f.Change != record.Missed })
}

func (j *Judge) pointNames() string {
	if j.faults.path == nil {
		return ""
	}
	var names []string
	for _, point := range j.faults.path.Points {
		if point.At != "" {
			names = append(names, point.At)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; the points are " + strings.Join(names, ", ")
}

// judgeCoverage notes what a trial's faults were meant to break, and did not.
func (j *Judge) judgeCoverage(t *trial) {
	var all []*record.Fault
	for _, sent := range t.steps {
		all = append(all, sent.faults...)
	}
	firedIn := func(in string) bool {
		return slices.ContainsFunc(all, func(f *record.Fault) bool { return f.Change == record.Fired && f.In == in })
	}
	for _, r := range all {
		switch {
		case r.Change == record.Unused:
			t.add(newFinding(record.Unverified, diagnosis.NoTraffic, r.In, "traffic through "+r.In, "none came"))
		case r.Change == record.Pointless && !firedIn(r.In):
			t.add(untried(diagnosis.NoPoints, r.In, "an event's operations in "+r.In, "it had none"))
		case r.Change == record.Missed && r.Certain && !t.over:
			f := untried(diagnosis.NeverFired, "", "a fault at "+r.At, "no event came to that point")
			f.In, f.At = r.In, r.At
			t.add(f)
		}
	}
	breaksCalls := slices.ContainsFunc(t.scenario.Steps, func(s *scenarios.Step) bool { return s.Fault != nil && s.Fault.At == "" })
	if breaksCalls && len(all) == 0 && len(t.findings) == 0 {
		t.add(untried(diagnosis.PassedOver, "No event calls an outside service.", "a call to break", "none came"))
	}
}

func (j *Judge) judgeFaulted(d *delivery) (f finding, bad bool) {
	e := d.event
	if len(d.attempts) == 0 {
		return f, false
	}
	first, last := d.attempts[0], d.attempts[len(d.attempts)-1]
	fault := j.faults.latest
	if e.fault != nil {
		fault = e.fault.Fault
	}
	failing := func(p diagnosis.Problem) finding {
		f := newFinding(record.Fail, p, "", "the delivery succeeds once all is mended", fmt.Sprintf("attempt %d got %s", last.Attempt, answerOf(last)))
		f.Attempt, f.output = last, j.Receiver.Output
		return f
	}
	switch {
	case last.Status == http.StatusGone:
		f = failing(diagnosis.GoneOnError)
	case d.state != record.Succeeded && j.Receiver.Refusal != nil:
		f = failing(diagnosis.NeverRecovers)
		if last.Error == record.ErrRefused {
			f = failing(diagnosis.StaysDown)
		}
		f.grave = true
		j.sources.stall("The receiver has refused everything since the fault in " + e.trial.scenario.ID + ".")
	case d.state != record.Succeeded:
		f = failing(diagnosis.RefusedForGood)
	case e.fault == nil:
		return f, false
	case e.fault.unanswered:
		f = newFinding(record.Fail, diagnosis.PassesOnRefusal, fault.In, "2xx, whatever the service answers", answerOf(first))
		f.Attempt = first
	case e.fault.blocking:
		f = newFinding(record.Fail, diagnosis.BlockedByRefusal, fault.In, "later events are still handled", "the next one was not, for as long as the call was refused")
	case j.isSlowCall(fault) && !fault.Answered:
		f = newFinding(record.Fail, diagnosis.WaitsForCall, fault.In, "an answer that does not wait", first.Answer()+" only after the call had ended, in "+record.Latency(first.DurationMS))
	default:
		return f, false
	}
	f.Sent = e.label()
	return withFault(f, e.trial, fault), true
}

func (j *Judge) isSlowCall(f *record.Fault) bool {
	return f.Do == scenarios.FaultHold && f.Meanwhile == "" && slices.Contains(j.settings.Sources, f.In)
}
