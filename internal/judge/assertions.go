package judge

import (
	"fmt"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/health"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// assertion is something that the sources have yet to show of some events.
type assertion struct {
	condition condition
	trial     *trial
	events    []*event
	step      *scenarios.Step
	line      int
	advised   bool
	// optional is set when it is no loss if it cannot be observed.
	optional bool
	// closed is set once its wait is over.
	closed bool
	// met is when it was found to hold, if it stays open.
	met health.Moment
}

// condition is what an assertion asks of each of its events.
type condition interface {
	// test holds it against what the sources show now.
	test(j *Judge, e *event) Status
	// explain describes an event that has not met it, after a wait of that length.
	explain(j *Judge, as *assertion, e *event, waited string) finding
	expected() string
	// source is record.SourceState, or record.SourceHandled for work wherever it shows.
	source() string
	// final reports whether nothing that the receiver still has in hand could undo
	// it. Any other condition is judged only once a later event has shown.
	final(e *event) bool
}

// Status is what the sources say of an assertion so far.
type Status int

// The statuses, from best to worst for the length of a wait.
const (
	Met Status = iota
	// Wrong may yet come right, if the source was read in the midst of a change.
	Wrong
	// Awaited lacks something that may yet appear.
	Awaited
)

// addAssertions notes what an expectation asks of the sources.
func (j *Judge) addAssertions(t *trial, step *scenarios.Step, x *scenarios.Expectation) {
	add := func(c condition, events []*event, need scenarios.Need) *assertion {
		as := &assertion{condition: c, trial: t, events: events, step: step, line: x.Line, advised: x.Advised, optional: x.IfObserved}
		if j.Has(need) {
			t.assertions = append(t.assertions, as)
		} else if !as.optional {
			f := lacking(need, c.expected())
			f.Line = x.Line
			t.add(f)
		}
		return as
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
		as := add(newest{references: references(t)}, lastOfEachCard(unwatched(t.events)), scenarios.NeedState)
		for _, e := range as.events {
			e.card.newest = as
		}
	}
	switch {
	case !x.Intact:
	case j.Has(scenarios.NeedState) || !j.Has(scenarios.NeedHandled):
		add(intact{in: record.SourceState}, events, scenarios.NeedState)
	default:
		add(intact{in: record.SourceHandled}, events, scenarios.NeedHandled)
	}
}

// addImpliedAssertions adds what goes without saying: a refused event is not handled
// and, with invariants, an accepted one is.
func (j *Judge) addImpliedAssertions(t *trial) {
	if t.scenario.Has(scenarios.API) && !t.metAPIError && !t.failed() {
		t.add(untried(diagnosis.PassedOver, "The receiver never called the API.", "a call that meets the API's error", "none came"))
	}
	if !j.Has(scenarios.NeedHandled) {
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
			t.assertions = append(t.assertions, &assertion{condition: unhandled{}, trial: t, events: events, step: step, line: step.Line, optional: true})
		}
		if events := promised[index]; events != nil {
			t.assertions = append(t.assertions, &assertion{condition: promise{}, trial: t, events: events, step: step, line: step.Line, optional: step.Fault == nil})
		}
	}
	j.assignControls(t, false)
	if t.scenario.Invariants && len(t.assertions)+len(t.controls.events) > 0 {
		t.assertions = append(t.assertions, t.controls)
	}
}

// unwatched leaves out the events of cards whose newest state an open assertion asks
// for already. Otherwise each step of a long scenario would add all earlier cards again.
func unwatched(events []*event) []*event {
	var left []*event
	for _, e := range events {
		if as := e.card.newest; as == nil || as.closed || as.advised || as.events[0].trial != e.trial {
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

func (j *Judge) status(as *assertion) Status {
	worst := Met
	// From the end, since the latest event is the likeliest to be still awaited.
	for _, e := range slices.Backward(as.events) {
		worst = max(worst, as.condition.test(j, e))
		if worst == Awaited {
			break
		}
	}
	return worst
}

func (as *assertion) final() bool {
	return !slices.ContainsFunc(as.events, func(e *event) bool { return !as.condition.final(e) })
}

// conclude judges an assertion. One problem is one finding, however many events have it.
func (j *Judge) conclude(as *assertion, waitedS float64) {
	waited := simtime.Format(simtime.FromSeconds(waitedS))
	var found []finding
	seen := map[diagnosis.Problem]int{}
	for _, e := range as.events {
		if e.disturbed && e.trial != nil && as.condition.source() == record.SourceHandled {
			j.faults.judged++
		}
		if as.condition.source() == record.SourceState {
			clear(e.card.touched)
			// An archive that has deleted its card will never show, and is not to be waited for again.
			e.wasHeld = e.wasHeld || e.EventType == archivedType && e.accepted > 0 && len(e.card.shown) == 0
		}
		f, remarkable := finding{}, true
		if as.condition.test(j, e) == Met {
			f, remarkable = j.remark(as, e)
		} else {
			f = as.condition.explain(j, as, e, waited)
		}
		if !remarkable {
			continue
		}
		f = j.withLeftover(j.withHold(f, e), e)
		seen[f.problem]++
		if seen[f.problem] == 1 {
			found = append(found, f)
		} else if e.fault != nil {
			first := &found[slices.IndexFunc(found, func(other finding) bool { return other.problem == f.problem })]
			first.Alike = append(first.Alike, e.EventID)
		}
	}
	if len(found) == 0 {
		j.keepOpen(as)
	}
	for _, f := range found {
		if len(as.events) > 1 {
			f.Actual += fmt.Sprintf("; that holds for %d of %d events", seen[f.problem], len(as.events))
		}
		j.report(as, f)
	}
}

func (j *Judge) report(as *assertion, f finding) {
	t := as.trial
	f.Line, f.step, f.bySource = as.line, as.step, true
	j.sources.losesPlain = j.sources.losesPlain || f.problem == diagnosis.LostAtRandom
	if f.problem == diagnosis.RepeatsOnFault || f.problem == diagnosis.RepeatsInStore {
		j.trouble.noteIncident(f)
		// One probe reports all of these, so that a user who accepts them has only one to skip.
		if _, implied := as.condition.(promise); implied || t.scenario.Focused {
			return
		}
	}
	if f.Status == record.Unverified && as.optional && !j.mayHideAFailure(as, f) {
		return
	}
	f.softenIf(as.advised)
	t.add(f)
	t.over = t.over || f.Status == record.Fail
}

// mayHideAFailure reports whether an assertion that could not be judged has shown something amiss.
func (j *Judge) mayHideAFailure(as *assertion, f finding) bool {
	return f.problem == diagnosis.LogsRequests || f.problem == diagnosis.StandIn || f.problem == diagnosis.Shrank && j.status(as) != Met
}

func timesWord(n int) string {
	if n < 3 {
		return []string{"not at all", "once", "twice"}[n]
	}
	return fmt.Sprint(n, " times")
}
