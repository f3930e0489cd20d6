package judge

import (
	"fmt"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// look is something that the sources have yet to show of some events.
type look struct {
	claim   claim
	events  []*event
	step    *scenarios.Step
	line    int
	advised bool
	// optional is set when it is no loss if it cannot be observed.
	optional bool
	// closed is set once its wait is over.
	closed bool
}

// claim is what a look asks of each of its events.
type claim interface {
	// test holds it against what the sources show now.
	test(j *Judge, e *event) Standing
	// explain describes an event that has not met it, after a wait of that length.
	explain(j *Judge, l *look, e *event, waited string) finding
	expected() string
	// source is record.SourceState, or record.SourceHandled for work wherever it shows.
	source() string
	// final reports whether nothing that the receiver still has in hand could undo
	// it. Any other claim is judged only once a later event has shown.
	final(e *event) bool
}

// Standing is what the sources say of a look so far.
type Standing int

// The standings, from best to worst for the length of a wait.
const (
	Met Standing = iota
	// Wrong may yet come right, if the source was read in the midst of a change.
	Wrong
	// Awaited lacks something that may yet appear.
	Awaited
)

// addLooks notes what an expectation asks of the sources.
func (j *Judge) addLooks(t *trial, step *scenarios.Step, x *scenarios.Expectation) {
	add := func(c claim, events []*event, need scenarios.Need) *look {
		l := &look{claim: c, events: events, step: step, line: x.Line, advised: x.Advised, optional: x.IfObserved}
		if j.Has[need] {
			t.looks = append(t.looks, l)
		} else if !l.optional {
			f := lacking(need, c.expected())
			f.Line = x.Line
			t.add(f)
		}
		return l
	}
	var events []*event
	if x.About >= 0 {
		events = t.steps[x.About].events
	}
	// With if-observed, an event that was refused has had its finding.
	if x.Handled != nil && (!x.IfObserved || !slices.ContainsFunc(events, func(e *event) bool { return e.accepted == 0 })) {
		for _, e := range events {
			e.judged = true
		}
		add(handled{times: *x.Handled}, events, scenarios.NeedHandled)
	}
	if x.Calls != nil {
		add(called{times: *x.Calls}, events, scenarios.NeedOutbound)
	}
	switch {
	case x.State != "":
		add(held{name: x.State}, lastOfEachCard(t.steps[t.named[x.State]].events), scenarios.NeedState)
	case x.StateIs == scenarios.StateNone:
		add(absent{}, lastOfEachCard(events), scenarios.NeedState)
	case x.StateIs == scenarios.StateNewest:
		l := add(newest{teachers: teachers(t)}, lastOfEachCard(unwatched(t.events)), scenarios.NeedState)
		for _, e := range l.events {
			e.card.watcher = l
		}
	}
	switch {
	case !x.Intact:
	case j.Has[scenarios.NeedState] || !j.Has[scenarios.NeedHandled]:
		add(intact{in: record.SourceState}, events, scenarios.NeedState)
	default:
		add(intact{in: record.SourceHandled}, events, scenarios.NeedHandled)
	}
}

// addImpliedLooks adds what goes without saying: a refused event is not handled
// and, with invariants, an accepted one is.
func (j *Judge) addImpliedLooks(t *trial) {
	if t.scenario.Has(scenarios.API) && !t.metAPIError && !t.failed() {
		t.add(untried(diagnosis.PassedOver, "The receiver never called the API.", "a call that meets the API's error", "none came"))
	}
	if !j.Has[scenarios.NeedHandled] {
		return
	}
	refused, promised := map[int][]*event{}, map[int][]*event{}
	for _, e := range t.events {
		switch {
		case e.refusal != nil && e.arrived == 0:
			refused[e.Step] = append(refused[e.Step], e)
		case t.scenario.Invariants && e.accepted > 0 && !e.Test && !e.judged:
			promised[e.Step] = append(promised[e.Step], e)
		}
	}
	for index, step := range t.scenario.Steps {
		if events := refused[index]; events != nil {
			t.looks = append(t.looks, &look{claim: unhandled{}, events: events, step: step, line: step.Line, optional: true})
		}
		if events := promised[index]; events != nil {
			t.looks = append(t.looks, &look{claim: promise{}, events: events, step: step, line: step.Line, optional: step.Fault == nil})
		}
	}
}

// unwatched leaves out the events of cards whose newest state an open look asks
// for already. Otherwise each step of a long scenario would add all earlier cards again.
func unwatched(events []*event) []*event {
	var left []*event
	for _, e := range events {
		if l := e.card.watcher; l == nil || l.closed || l.advised || l.events[0].trial != e.trial {
			left = append(left, e)
		}
	}
	return left
}

func lastOfEachCard(events []*event) []*event {
	var last []*event
	taken := map[*card]bool{}
	for _, e := range slices.Backward(events) {
		if !taken[e.card] {
			taken[e.card] = true
			last = append(last, e)
		}
	}
	slices.Reverse(last)
	return last
}

func (j *Judge) standing(l *look) Standing {
	worst := Met
	// From the end, since the latest event is the likeliest to be still awaited.
	for _, e := range slices.Backward(l.events) {
		worst = max(worst, l.claim.test(j, e))
		if worst == Awaited {
			break
		}
	}
	return worst
}

func (l *look) final() bool {
	return !slices.ContainsFunc(l.events, func(e *event) bool { return !l.claim.final(e) })
}

// conclude judges a look. One problem is one finding, however many events have it.
func (j *Judge) conclude(t *trial, l *look, waitedS float64) {
	waited := simtime.Format(simtime.FromSeconds(waitedS))
	var found []finding
	seen := map[diagnosis.Problem]int{}
	for _, e := range l.events {
		if e.disturbed && l.claim.source() == record.SourceHandled {
			j.faults.judged++
		}
		if l.claim.source() == record.SourceState {
			clear(e.card.stirred)
			// An archive that has deleted its card will never show, and is not to be waited for again.
			e.wasHeld = e.wasHeld || e.EventType == archivedType && e.accepted > 0 && len(e.card.shown) == 0
		}
		if l.claim.test(j, e) == Met && !j.isNoteworthy(l, e) {
			continue
		}
		f := l.claim.explain(j, l, e, waited)
		seen[f.problem]++
		if seen[f.problem] == 1 {
			found = append(found, f)
		}
	}
	for _, f := range found {
		if len(l.events) > 1 {
			f.Actual += fmt.Sprintf("; seen %s in %d", timesWord(seen[f.problem]), len(l.events))
		}
		j.report(t, l, f)
	}
}

func (j *Judge) report(t *trial, l *look, f finding) {
	f.Line, f.step = l.line, l.step
	if f.problem == diagnosis.RepeatsOnFault {
		j.health.lapse(f)
		// A check has one probe for all of these, so that skipping it is enough.
		if _, implied := l.claim.(promise); implied || j.Probing {
			return
		}
	}
	if f.Status == record.Unverified && l.optional && !j.mayHideAFailure(l, f) {
		return
	}
	f.softenIf(l.advised)
	t.add(f)
	t.over = t.over || f.Status == record.Fail
}

// mayHideAFailure reports whether a look that could not be judged has shown something amiss.
func (j *Judge) mayHideAFailure(l *look, f finding) bool {
	return f.problem == diagnosis.LogsRequests || f.problem == diagnosis.Shrank && j.standing(l) != Met
}

func timesWord(n int) string {
	if n < 3 {
		return []string{"not at all", "once", "twice"}[n]
	}
	return fmt.Sprint(n, " times")
}
