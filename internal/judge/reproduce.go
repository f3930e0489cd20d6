package judge

import (
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// killRepeats is how often a scenario repeats a kill that races with the receiver.
const killRepeats = 5

// withFault adds a fault's words and point to a finding, with a scenario that repeats that one case.
func withFault(f finding, t *trial, fault *record.Fault) finding {
	if fault == nil {
		return f
	}
	f.Fault, f.In, f.At = fault.Words, fault.In, fault.At
	// A user's scenario that has just the one case is its own reproduction.
	if fault.EventID == "" || t.scenario.File != "" && fault.Cases == 1 && len(t.scenario.Steps) == 1 {
		return f
	}
	step := stepOf(t, fault)
	switch {
	case fault.Meanwhile == scenarios.MeanwhileNewer, f.problem == diagnosis.PartLost:
		step.Expect = []*scenarios.Expectation{{StateIs: scenarios.StateNewest}}
	case fault.Do != scenarios.FaultReject:
		step.Expect = []*scenarios.Expectation{{Handled: new(1)}}
	}
	if fault.Do == scenarios.FaultKill && fault.In == "" && fault.Crowd == nil {
		step.Count = killRepeats
	}
	f.reproduce = string((&scenarios.Scenario{Plain: t.scenario.Plain, Steps: []*scenarios.Step{step}}).YAML())
	return f
}

// stepOf returns a step that sends a new event into the same fault.
func stepOf(t *trial, fault *record.Fault) *scenarios.Step {
	step := &scenarios.Step{
		Action: scenarios.Send,
		Events: []string{"default"},
		Fault:  &scenarios.Fault{Do: []string{fault.Do}, In: fault.In, At: fault.At, Meanwhile: fault.Meanwhile},
	}
	if i := slices.IndexFunc(t.events, func(e *event) bool { return e.EventID == fault.EventID }); i >= 0 {
		step.Events = []string{t.events[i].EventType}
		if fault.KnownCard {
			step.After = t.events[i].card.events[0].EventType
		}
	}
	return step
}

// withHold explains a failure by the hold that its card has met, if it has met one.
func (j *Judge) withHold(f finding, e *event) finding {
	i := slices.IndexFunc(e.card.events, func(other *event) bool { return other.fault != nil && other.fault.Do == scenarios.FaultHold })
	if i < 0 || f.Status != record.Fail {
		return f
	}
	held := e.card.events[i]
	fault := held.fault.Fault
	isLost := e.accepted > 0 && j.mostTimes(e) == 0 && !e.wasHeld
	switch {
	case f.problem == diagnosis.Repeated && fault.Meanwhile == scenarios.MeanwhileCopy:
		f.Advice, f.general = diagnosis.CheckThenAct, false
	case f.problem == diagnosis.WrongState && e.card.shown[held] && e != held:
		f.Advice = diagnosis.Overtaken
	case isLost && ranAhead(fault):
		f.problem, f.Advice = diagnosis.QueuedEarly, diagnosis.QueuedEarly.Explain("")
	case isLost && fault.Meanwhile != "":
		f.problem, f.Advice = diagnosis.LostInRace, diagnosis.LostInRace.Explain("")
	case isLost && !fault.Harmless && fault.Answered && !j.isSlowCall(fault):
		f.problem, f.Advice = diagnosis.AnswersEarly, diagnosis.AnswersEarly.Explain("")
	}
	if fault.Meanwhile != "" || f.problem == diagnosis.QueuedEarly || f.problem == diagnosis.Doubled {
		f.Race = fault.Race
	}
	return withFault(f, held.trial, fault)
}

// ranAhead reports whether a worker took the event up while a point that the answer waits for was held.
func ranAhead(fault *record.Fault) bool {
	held := slices.IndexFunc(fault.Race, func(p record.Point) bool { return p.In == fault.In && p.At == fault.At })
	return held > 0 && !fault.Background && slices.ContainsFunc(fault.Race[:held], func(p record.Point) bool {
		isRivals := fault.Meanwhile != "" && !strings.HasPrefix(p.Process, "worker")
		return p.AtMS > fault.Race[held].AtMS && !isRivals
	})
}
