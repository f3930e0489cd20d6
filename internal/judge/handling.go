package judge

import (
	"strconv"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// onWork is part of each condition about how often an event was handled.
type onWork struct{}

func (onWork) source() string    { return record.SourceHandled }
func (onWork) final(*event) bool { return false }

// handled is "handled: N".
type handled struct {
	onWork
	times int
}

func (c handled) final(*event) bool { return c.times == scenarios.AtLeastOnce }

func (c handled) expected() string {
	if c.times == scenarios.AtLeastOnce {
		return "handled"
	}
	return "handled " + timesWord(c.times)
}

func (c handled) test(j *Judge, e *event) Status {
	switch times := j.mostTimes(e); {
	case c.times != 0 && j.missingFrom(e) != "", times < c.times:
		return j.lacks(e)
	case c.times == scenarios.AtLeastOnce, times == c.times:
		return Met
	case c.times > 0 && j.isExcused(e):
		return Met
	}
	return Wrong
}

func (c handled) explain(j *Judge, as *assertion, e *event, waited string) finding {
	times := j.mostTimes(e)
	switch {
	case c.times != 0 && j.missingFrom(e) != "" && e.accepted > 0:
		return j.explainLoss(as, e, waited)
	case c.times > 0 && times > c.times:
		return j.explainRepeat(as, e)
	}
	f := newFinding(record.Fail, diagnosis.Unmet, "", c.expected(), e.label()+" was handled "+timesWord(times))
	f.Advice, f.Lines = e.trial.authored(as.step), e.work.showing().Lines
	return f
}

// promise is what a 2xx promises: the event is handled, and once.
type promise struct{ onWork }

func (promise) expected() string { return "handled once" }

func (promise) test(j *Judge, e *event) Status {
	switch {
	case j.owes(e) && j.missingFrom(e) != "" && (j.Countable(e.EventType) || e.EventType == j.controlType() || !j.changedState(e)):
		return j.lacks(e)
	case j.lacksCard(e):
		return Awaited
	case e.trial.scenario.Focused && j.doublesEverything():
		return Met // that is for the probes of duplicates to say
	case j.isRepeated(e) && !j.isExcused(e):
		return Wrong
	}
	return Met
}

func (promise) explain(j *Judge, as *assertion, e *event, waited string) finding {
	if j.lacksCard(e) {
		return j.explainLostCard(e)
	}
	if j.isRepeated(e) {
		return j.explainRepeat(as, e)
	}
	return j.explainLoss(as, e, waited)
}

// remark returns what is still to be said of an event that has met an assertion, if anything is.
func (j *Judge) remark(as *assertion, e *event) (f finding, found bool) {
	switch c := as.condition.(type) {
	case promise:
		if j.isRepeated(e) && j.isExcused(e) && !j.doublesEverything() {
			return j.explainRepeat(as, e), true
		}
		return j.doubledByHabit(as, e)
	case handled:
		if c.times > 0 && j.mostTimes(e) > c.times {
			return j.explainRepeat(as, e), true
		}
		if c.times > 0 {
			return j.doubledByHabit(as, e)
		}
	case intact:
		if len(titleLines(e)) == 0 {
			return c.explain(j, as, e, ""), true
		}
	}
	return f, false
}

// unhandled is the condition on an event that was only ever refused.
type unhandled struct{ onWork }

func (unhandled) expected() string { return "a refused event that is not handled" }

func (unhandled) test(j *Judge, e *event) Status {
	if j.mostTimes(e) > 0 {
		return Wrong
	}
	return Met
}

func (c unhandled) explain(j *Judge, as *assertion, e *event, _ string) finding {
	status, problem := record.Fail, diagnosis.RefusedYetDone
	if len(e.work.calls) == 0 && j.showsRequests() {
		status, problem = record.Unverified, diagnosis.LogsRequests
	}
	f := newFinding(status, problem, "", c.expected(), e.refusal.Answer()+", and yet "+e.EventID+" shows as handled")
	f.Sent, f.Attempt, f.Lines = describe(as.step, e), e.refusal, e.work.showing().Lines
	return f
}

// called is "calls: N".
type called struct {
	onWork
	times int
}

func (c called) expected() string { return "calls: " + strconv.Itoa(c.times) }

func (c called) test(j *Judge, e *event) Status {
	switch n := len(j.calls(e, "")); {
	case n < c.times:
		return j.lacks(e)
	case n > c.times:
		return Wrong
	}
	return Met
}

func (c called) explain(j *Judge, as *assertion, e *event, waited string) finding {
	n := len(j.calls(e, ""))
	f := newFinding(record.Fail, diagnosis.Unmet, "", c.expected(), strconv.Itoa(n)+" for "+e.label())
	if n < c.times {
		f.Actual += " within " + waited + " (--settle)"
	}
	f.Advice = e.trial.authored(as.step)
	if e.fault != nil {
		f.Fault = e.fault.Words
	}
	return f
}
