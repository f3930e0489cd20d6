package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/health"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// observed judges the assertions that were due, now that their wait has ended.
func (j *Judge) observed(t *trial, p *record.Progress) {
	sentinel := j.events[p.Sentinel]
	assertions := slices.Clone(t.concerned(p.Step))
	if sentinel != nil {
		j.learnFromSentinel(t, sentinel, assertions, p.WaitedS)
	}
	t.assertions = t.assertions[:len(t.assertions)-len(assertions)]
	for _, as := range assertions {
		gaveUp := p.WaitedS > 0 && j.status(as) == Awaited
		why, unseen := j.whyUnseen(as, sentinel)
		as.closed = t.isDue(as, p.Step) || gaveUp
		switch {
		case !as.closed:
			t.assertions = append(t.assertions, as)
		case unseen:
			j.report(as, why)
		default:
			j.conclude(as, p.WaitedS)
		}
	}
	t.fresh = len(t.assertions)
	t.controls.closed = t.ended
}

// learnFromSentinel sees whether the sources work, and the receiver with them.
func (j *Judge) learnFromSentinel(t *trial, sentinel *event, assertions []*assertion, waitedS float64) {
	s := &j.sources
	if j.mostTimes(sentinel) > 0 {
		s.lastSentinel = sentinel
	}
	if waitedS == 0 {
		return
	}
	if slices.ContainsFunc(assertions, j.readsState) {
		s.blind[record.SourceState] = !s.works[record.SourceState]
	}
	if !slices.ContainsFunc(assertions, (*assertion).readsWork) {
		return
	}
	j.noteBlindSources()
	if s.blind[record.SourceHandled] && !s.works[record.SourceHandled] && len(s.handledTypes) > 0 {
		t.add(blind(record.SourceHandled, "handled"))
	}
	if j.mostTimes(sentinel) == 0 && len(s.handledTypes) > 0 && !s.shrunk() && s.stalled == "" {
		j.blameStall(simtime.Format(simtime.FromSeconds(waitedS)))
	}
}

// noteBlindSources stops the waiting for control events in sources that have shown none in their time.
func (j *Judge) noteBlindSources() {
	for _, source := range j.settings.Sources {
		j.sources.blind[source] = j.usual(j.controlType(), source) == 0
	}
}

func blind(source, expected string) finding {
	return newFinding(record.Unverified, diagnosis.Blind, flagOf(source), expected, "could not be observed")
}

// blameStall blames the first event after which nothing was handled. After a fault,
// it blames each trial that has sent an event since.
func (j *Judge) blameStall(waited string) {
	from := len(j.taken)
	for from > 0 && j.mostTimes(j.taken[from-1]) == 0 {
		from--
	}
	blamed := map[*trial]bool{}
	for _, e := range j.taken[from:] {
		if e.trial == nil || e.Test || blamed[e.trial] || e.trial.void {
			continue
		}
		afterFault := j.Receiver.Faulted
		f := newFinding(record.Fail, diagnosis.Stalled, "", "later events are still handled", "none was handled within "+waited)
		if afterFault {
			f.problem, f.Advice = diagnosis.NeverResumes, diagnosis.NeverResumes.Explain("")
		}
		if sc := e.trial.scenario; sc.Has(scenarios.Restart) && sc.Cause != "" && j.Receiver.Killed > e.trial.began {
			f.Advice = e.trial.authored(e.step()).Or(f.Advice)
		}
		if e.fault != nil {
			f = withFault(f, e.trial, e.fault.Fault)
		} else if e.after != nil {
			f.Fault = "it came soon after " + e.after.Words
		}
		f.Sent, f.Line, f.grave, f.output = e.label(), e.step().Line, true, j.Receiver.Output
		blamed[e.trial] = true
		e.trial.stop(f)
		j.sources.stall("The receiver has handled nothing since " + e.trial.scenario.ID + ".")
		if !afterFault {
			return
		}
	}
}

// isHiddenByShrinking reports whether what --handled has dropped could change an assertion's
// verdict. Work that it has shown too often stands all the same.
func (j *Judge) isHiddenByShrinking(as *assertion, status Status) bool {
	if status == Met {
		return j.sources.gone > 0
	}
	return j.sources.shrunk() && !slices.ContainsFunc(as.events, func(e *event) bool { return j.mostTimes(e) > 1 })
}

// areOvertaken reports whether the receiver has handled an event that came after all of these.
func (j *Judge) areOvertaken(events []*event) bool {
	var latest health.Moment
	for _, e := range events {
		latest = max(latest, e.lastArrived)
	}
	return latest > 0 && slices.ContainsFunc(j.taken, func(e *event) bool { return e.accepted > latest && j.mostTimes(e) > 0 })
}

// whyUnseen reports whether the evidence is too weak to judge an assertion, and why.
func (j *Judge) whyUnseen(as *assertion, sentinel *event) (why finding, unseen bool) {
	source, expected := as.condition.source(), as.condition.expected()
	unverified := func(p diagnosis.Problem, fact string) (finding, bool) {
		return newFinding(record.Unverified, p, fact, expected, "could not be observed"), true
	}
	status := j.status(as)
	switch {
	case status == Met && as.final():
		return why, false
	case j.sources.stalled != "" && status == Met && j.areOvertaken(as.events):
		return why, false
	case j.sources.stalled != "":
		return unverified(diagnosis.Unobserved, j.sources.stalled)
	case source == record.SourceState && j.sources.blind[source]:
		return blind(source, expected), true
	case source == record.SourceHandled && j.isHiddenByShrinking(as, status):
		return unverified(diagnosis.Shrank, "")
	case status == Awaited && source == record.SourceHandled:
		return why, false
	case sentinel == nil && j.Receiver.Refusal != nil:
		return unverified(diagnosis.Unobserved, "The control event that marks the end of the receiver's work got "+answerOf(j.Receiver.Refusal)+".")
	case sentinel == nil:
		return why, false
	case source == record.SourceState && !sentinel.wasHeld:
		return blind(source, expected), true
	case source == record.SourceHandled && j.mostTimes(sentinel) == 0:
		return blind(j.settings.Sources[0], expected), true
	}
	return why, false
}
