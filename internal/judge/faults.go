package judge

import (
	"fmt"
	"net/http"
	"slices"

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
	// fired and missed count the cases of sweeps.
	fired, missed int
}

// firing is a fault that was aimed at an event.
type firing struct {
	*record.Fault
	// afterAnswer is set if the event had its 2xx by then, or would have, and answeredInside if it
	// got that before the fault was mended.
	afterAnswer, answeredInside bool
}

// disturb notes that the events in the receiver's hands may have been hit.
func (j *Judge) disturb() {
	for _, e := range j.faults.inHand {
		e.disturbed, e.firstFault, e.doneBefore = true, j.Receiver.Now, j.mostTimes(e)
		if hasTwinCalls(e) {
			e.doneBefore++
		}
	}
	j.faults.inHand = nil
}

func (j *Judge) addFault(f *record.Fault) {
	t, e := j.current, j.events[f.EventID]
	if t == nil {
		return
	}
	t.inHand.faults = append(t.inHand.faults, f)
	switch f.Change {
	case record.Fired:
		j.faults.latest = f
		if f.Do != scenarios.FaultKill {
			j.faults.trial = t
		}
		if e != nil {
			j.faults.fired++
			e.fault, e.disturbed = &firing{Fault: f, afterAnswer: e.accepted > 0 || f.Background}, true
		}
	case record.Mended:
		if e != nil && e.fault != nil {
			e.fault.answeredInside = e.accepted > 0
		}
	case record.Missed:
		j.faults.missed++
	case record.Encrypted:
		j.note("The traffic through " + f.In + " is encrypted, so its points have numbers and no words. Without TLS, as with sslmode=disable, findings quote your own commands.")
	}
}

// judgeFaults judges the deliveries of a step with a fault, and what it could not try.
func (j *Judge) judgeFaults(t *trial, index int) {
	step, sent := t.scenario.Steps[index], &t.steps[index]
	for _, d := range sent.deliveries {
		if f, bad := j.judgeFaulted(d); bad {
			f.Line, f.step = step.Line, step
			t.add(f)
			t.over = t.over || d.state != record.Succeeded
		}
	}
	explained := false
	for _, r := range sent.faults {
		var f finding
		switch r.Change {
		case record.Unused:
			f = newFinding(record.Unverified, diagnosis.NoTraffic, r.In, "traffic through "+r.In, "none came")
		case record.Pointless:
			f = untried(diagnosis.NoPoints, r.In, "the event's id in the traffic through "+r.In, "it never showed")
		default:
			continue
		}
		f.Line, explained = step.Line, true
		t.add(f)
	}
	if slices.ContainsFunc(sent.events, func(e *event) bool { return e.fault != nil }) || t.over {
		return
	}
	if !explained {
		t.add(newFinding(record.Unverified, diagnosis.NeverFired, "", "a fault that fires", "none did"))
	}
	t.over = true
}

func (j *Judge) judgeFaulted(d *delivery) (f finding, bad bool) {
	e := d.event
	if len(d.attempts) == 0 {
		return f, false
	}
	last := d.attempts[len(d.attempts)-1]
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
	case e.fault != nil && e.fault.Do == scenarios.FaultHold && !e.fault.answeredInside:
		first := d.attempts[0]
		f = newFinding(record.Fail, diagnosis.WaitsForCall, fault.In, "an answer that does not wait", first.Answer()+" only after the call had ended, in "+record.Latency(first.DurationMS))
	default:
		return f, false
	}
	f.Sent = e.label()
	return withFault(f, e.trial, fault), true
}

// killRepeats is how often a scenario repeats a kill that races with the receiver.
const killRepeats = 5

// withFault adds a fault's words to a finding, with a scenario that repeats that one case.
func withFault(f finding, t *trial, fault *record.Fault) finding {
	if fault == nil {
		return f
	}
	f.Fault = fault.Words
	// A user's scenario that has just the one case is its own reproduction.
	if fault.EventID == "" || t.scenario.File != "" && fault.Cases == 1 && len(t.scenario.Steps) == 1 {
		return f
	}
	step := &scenarios.Step{
		Action: scenarios.Send,
		Events: []string{"default"},
		Fault:  &scenarios.Fault{Do: []string{fault.Do}, In: fault.In, At: fault.At},
		Expect: []*scenarios.Expectation{{Handled: new(1)}},
	}
	if fault.Do == scenarios.FaultKill && fault.In == "" {
		step.Count = killRepeats
	}
	if i := slices.IndexFunc(t.events, func(e *event) bool { return e.EventID == fault.EventID }); i >= 0 {
		step.Events = t.events[i].step().Events
	}
	f.reproduce = string((&scenarios.Scenario{Plain: t.scenario.Plain, Steps: []*scenarios.Step{step}}).YAML())
	return f
}
