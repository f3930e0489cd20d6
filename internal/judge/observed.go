package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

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
		l.closed = t.isDue(l, p.Step) || gaveUp
		switch {
		case !l.closed:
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
