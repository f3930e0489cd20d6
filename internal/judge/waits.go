package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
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

// observed judges the looks that were due, now that their wait has ended.
func (j *Judge) observed(t *trial, p *record.Progress) {
	sentinel := j.events[p.Sentinel]
	looks := slices.Clone(t.concerned(p.Step))
	if sentinel != nil {
		j.learnFromSentinel(t, sentinel, looks, p.WaitedS)
	}
	t.looks = t.looks[:len(t.looks)-len(looks)]
	for _, l := range looks {
		gaveUp := p.WaitedS > 0 && j.standing(l) == Awaited
		why, unseen := j.whyUnseen(l, sentinel)
		switch {
		case !t.isDue(l, p.Step) && !gaveUp:
			t.looks = append(t.looks, l)
		case unseen:
			j.report(t, l, why)
		default:
			j.conclude(t, l, p.WaitedS)
		}
	}
	t.fresh = len(t.looks)
	if t.ended && j.faults.trial == t {
		j.faults.trial = nil
	}
}

// learnFromSentinel sees whether the sources work, and the receiver with them.
func (j *Judge) learnFromSentinel(t *trial, sentinel *event, looks []*look, waitedS float64) {
	s := &j.sources
	if j.mostTimes(sentinel) > 0 {
		s.lastSentinel = sentinel
	}
	if waitedS == 0 {
		return
	}
	reads := func(source string) bool {
		return slices.ContainsFunc(looks, func(l *look) bool { return l.claim.source() == source })
	}
	if reads(record.SourceState) {
		s.blind[record.SourceState] = !s.works[record.SourceState]
	}
	if !reads(record.SourceHandled) {
		return
	}
	for _, source := range j.Sources {
		s.blind[source] = !s.works[source]
		if s.blind[source] && source == record.SourceHandled && len(s.handledTypes) > 0 {
			t.add(blind(source, "handled"))
		}
	}
	if j.mostTimes(sentinel) == 0 && len(s.handledTypes) > 0 && !s.shrunk() && s.stalled == "" {
		j.blameStall(simtime.Format(simtime.FromSeconds(waitedS)))
	}
}

func blind(source, expected string) finding {
	return newFinding(record.Unverified, diagnosis.Blind, flagOf(source), expected, "could not be observed")
}

// blameStall blames the first event after which nothing was handled. After a fault,
// each trial that has had nothing handled since has seen it fail to recover.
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
		afterFault := j.faults.trial != nil
		f := newFinding(record.Fail, diagnosis.Stalled, "", "later events are still handled", "none was handled within "+waited)
		if afterFault {
			f.problem, f.Advice = diagnosis.NeverResumes, diagnosis.NeverResumes.Explain("")
		}
		if e.fault != nil {
			f = withFault(f, e.trial, e.fault.Fault)
		}
		f.Sent, f.Line, f.grave = e.label(), e.step().Line, true
		blamed[e.trial] = true
		e.trial.stop(f)
		j.sources.stall("The receiver has handled nothing since " + e.trial.scenario.ID + ".")
		if !afterFault {
			return
		}
	}
}

// isHiddenByShrinking reports whether what --handled has dropped could change a look's
// verdict. Work that it has shown too often stands all the same.
func (j *Judge) isHiddenByShrinking(l *look, standing Standing) bool {
	if standing == Met {
		return j.sources.gone > 0
	}
	return j.sources.shrunk() && !slices.ContainsFunc(l.events, func(e *event) bool { return j.mostTimes(e) > 1 })
}

// whyUnseen reports whether the evidence is too weak to judge a look, and why.
func (j *Judge) whyUnseen(l *look, sentinel *event) (why finding, unseen bool) {
	source, expected := l.claim.source(), l.claim.expected()
	unverified := func(p diagnosis.Problem, fact string) (finding, bool) {
		return newFinding(record.Unverified, p, fact, expected, "could not be observed"), true
	}
	standing := j.standing(l)
	switch {
	case standing == Met && l.final():
		return why, false
	case j.sources.stalled != "":
		return unverified(diagnosis.Unobserved, j.sources.stalled)
	case source == record.SourceState && j.sources.blind[source]:
		return blind(source, expected), true
	case source == record.SourceHandled && j.isHiddenByShrinking(l, standing):
		return unverified(diagnosis.Shrank, "")
	case standing == Awaited && source == record.SourceHandled:
		return why, false
	case sentinel == nil && j.health.refusal != nil:
		return unverified(diagnosis.Unobserved, "The control event that marks the end of the receiver's work got "+answerOf(j.health.refusal)+".")
	case sentinel == nil:
		return why, false
	case source == record.SourceState && !sentinel.wasHeld:
		return blind(source, expected), true
	case source == record.SourceHandled && j.mostTimes(sentinel) == 0:
		return blind(j.Sources[0], expected), true
	}
	return why, false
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
