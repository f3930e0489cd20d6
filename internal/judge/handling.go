package judge

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// onWork is part of each claim about how often an event was handled.
type onWork struct{}

func (onWork) source() string    { return record.SourceHandled }
func (onWork) final(*event) bool { return false }

// lacks is the standing of an event whose work has not shown.
func (j *Judge) lacks(e *event) Standing {
	// What was not answered 2xx is never waited for, nor is a source that drops things.
	if e.accepted == 0 || j.sources.gone > 0 || j.sources.gapped && e.disturbed {
		return Wrong
	}
	return Awaited
}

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

func (c handled) test(j *Judge, e *event) Standing {
	switch times := j.mostTimes(e); {
	case c.times != 0 && j.missingFrom(e) != "", times < c.times:
		return j.lacks(e)
	case c.times == scenarios.AtLeastOnce, times == c.times && (times > 1 || !hasTwinCalls(e)):
		return Met
	case c.times > 0 && j.isExcused(e):
		return Met
	}
	return Wrong
}

func (c handled) explain(j *Judge, l *look, e *event, waited string) finding {
	times := j.mostTimes(e)
	switch {
	case c.times != 0 && j.missingFrom(e) != "" && e.accepted > 0:
		return j.explainLoss(l, e, waited)
	case c.times > 0 && (times > c.times || hasTwinCalls(e)):
		return j.explainRepeat(l, e)
	case times == c.times:
		return j.explainSameLines(l)
	}
	f := newFinding(record.Fail, diagnosis.Unmet, "", c.expected(), e.label()+" was handled "+timesWord(times))
	f.Advice, f.Lines = e.trial.authored(l.step), e.work.showing().Lines
	return f
}

// promise is what a 2xx promises: the event is handled, and once.
type promise struct{ onWork }

func (promise) expected() string { return "handled once" }

func (promise) test(j *Judge, e *event) Standing {
	switch {
	case j.owes(e) && j.missingFrom(e) != "":
		return j.lacks(e)
	case j.Probing && j.doublesEverything():
		return Met // that is for the probes of duplicates to say
	case j.isRepeated(e) && !j.isExcused(e):
		return Wrong
	}
	return Met
}

func (promise) explain(j *Judge, l *look, e *event, waited string) finding {
	if j.isRepeated(e) {
		return j.explainRepeat(l, e)
	}
	return j.explainLoss(l, e, waited)
}

// owes reports whether a receiver that has accepted an event must be seen to handle it.
func (j *Judge) owes(e *event) bool {
	recognisable := e.Mark != "" || j.sources.showsIDs
	// In a shuffled life, even the newest event may have come when there was nothing to do.
	return recognisable && !e.trial.shuffled && !e.card.deleted && !e.superseded() && slices.Contains(j.Handles, e.EventType)
}

// isRepeated reports whether an event's work shows more often than once would.
func (j *Judge) isRepeated(e *event) bool {
	if hasTwinCalls(e) {
		return true
	}
	// Only a control's type is known to show as the control does, and a source that
	// shows only titles may show a card's newest title for each of its events.
	control := j.sources.firstControl
	alike := control != nil && control.EventType == e.EventType && (e.work.count(true) > 0 || len(e.card.events) == 1)
	return alike && j.mostTimes(e) > 1
}

// doublesEverything reports whether even a control event was handled more than once.
func (j *Judge) doublesEverything() bool {
	control := j.sources.firstControl
	return control != nil && (j.mostTimes(control) > 1 || hasTwinCalls(control)) && !j.isExcused(control)
}

// hasTwinCalls reports whether a service took the very same call twice.
func hasTwinCalls(e *event) bool {
	if len(e.work.calls) < 2 || e.Mark == "" && len(e.card.events) > 1 {
		return false
	}
	seen := map[string]bool{}
	for _, c := range e.work.effects("") {
		if seen[c.Service+c.Digest] {
			return true
		}
		seen[c.Service+c.Digest] = true
	}
	return false
}

// isExcused reports whether a fault or a kill explains an event's repeated work.
func (j *Judge) isExcused(e *event) bool {
	switch {
	case !e.disturbed, e.doneBefore > 1:
		return false
	case !e.resent, e.doneBefore == 0:
		return true
	}
	// It was done before the fault and sent again. The duplicate is to blame, unless
	// the fault also brought back a later event that was never sent again.
	return slices.ContainsFunc(j.taken, func(other *event) bool {
		return other.accepted > e.accepted && other.doneBefore == 1 && !other.resent && j.mostTimes(other) > 1
	})
}

// isNoteworthy reports whether an event that meets a look still deserves a finding.
func (j *Judge) isNoteworthy(l *look, e *event) bool {
	switch c := l.claim.(type) {
	case promise:
		return j.isRepeated(e) && j.isExcused(e) && !j.doublesEverything()
	case handled:
		return c.times > 0 && (j.mostTimes(e) > c.times || j.sameLines() != nil)
	case intact:
		return len(titleLines(e)) == 0
	}
	return false
}

func (j *Judge) explainLoss(l *look, e *event, waited string) finding {
	source := j.missingFrom(e)
	if e.Mark == "" && !j.sources.showsIDs && len(j.sources.handledTypes) > 0 {
		const why = "The sources show titles and no ids, and this event's title has no mark: put {{mark}} in it."
		return newFinding(record.Unverified, diagnosis.Unobserved, why, l.claim.expected(), "could not be observed")
	}
	problem, fact := diagnosis.Lost, flagOf(source)
	if e.fault != nil {
		problem, fact = lossOf(e, e.fault.In != "" && slices.Contains(j.Sources, e.fault.In)), e.fault.In
	} else if j.faults.killed > e.accepted && e.trial.scenario.Has(scenarios.Restart) {
		problem = diagnosis.LostInCrash
	} else if e.answer != nil && isPage(e.answer) && len(j.sources.handledTypes) == 0 {
		problem = diagnosis.AnsweredWithPage
	}
	actual := e.label() + " was not handled within " + waited + " (--settle), going by " + flagOf(source)
	f := newFinding(record.Fail, problem, fact, l.claim.expected(), actual)
	f.Sent, f.Attempt, f.output = describe(e.step(), e), e.answer, j.faults.output
	switch {
	case e.fault != nil:
		return withFault(f, e.trial, e.fault.Fault)
	case problem == diagnosis.LostInCrash && !l.optional:
		f.Advice = stepAdvice(l.step).Or(f.Advice)
	case problem != diagnosis.Lost:
	case l.optional:
		f.Advice = e.trial.authored(l.step).Then(f.Advice)
	default:
		f.Advice = stepAdvice(l.step).Or(f.Advice)
	}
	if e.answer != nil {
		f.Fix = diagnosis.Fill(f.Fix, e.answer)
	}
	return f
}

func isPage(a *record.Attempt) bool {
	return a.Response != nil && diagnosis.Gist(a.Response) != a.Response.Body
}

func (j *Judge) explainRepeat(l *look, e *event) finding {
	actual := e.label() + " was handled " + timesWord(max(j.mostTimes(e), 2))
	lines := e.work.showing().Lines
	for _, c := range e.work.calls {
		lines = append(lines, c.Method+" "+c.Service+" "+c.Excerpt)
	}
	explained := func(status string, p diagnosis.Problem) finding {
		f := newFinding(status, p, "", l.claim.expected(), actual)
		f.Lines, f.Sent = lines, describe(e.step(), e)
		return f
	}
	control := j.sources.firstControl
	switch {
	case j.isExcused(e) && e.fault != nil:
		return withFault(explained(record.Warn, diagnosis.RepeatsOnFault), e.trial, e.fault.Fault)
	case j.isExcused(e):
		return explained(record.Warn, diagnosis.RepeatsOnFault)
	case !e.resent && e.failures == 0, j.doublesEverything():
		return explained(record.Fail, diagnosis.Doubled)
	case len(e.work.effects("")) < 2 && control != nil && !repeatsEveryLine(e.work.showing(), control.work.showing()):
		return explained(record.Unverified, diagnosis.LogsRequests)
	}
	f := explained(record.Fail, diagnosis.Repeated)
	if _, implied := l.claim.(promise); implied {
		f.Advice = diagnosis.Forgetful.Then(f.Advice)
	} else {
		f.Advice = e.trial.authored(l.step).Then(f.Advice)
	}
	if e.between >= manyEvents {
		f.Cause += " " + strconv.Itoa(e.between) + " other events came in between, so it may keep only the latest ids."
	}
	return f
}

// manyEvents is the fewest ids that a cache of them is likely to hold.
const manyEvents = 50

// changing matches what differs between two lines that one statement has written.
var changing = regexp.MustCompile(`[\w-]*\d[\w.:-]*`)

// repeatsEveryLine reports whether an event shows each kind of line that a control
// has at least twice, as a second handling would. It is true if that cannot be told.
func repeatsEveryLine(event, control record.Showing) bool {
	if len(event.Lines) != event.IDs || len(control.Lines) != control.IDs {
		return true
	}
	kinds := map[string]int{}
	for _, line := range event.Lines {
		kinds[changing.ReplaceAllString(line, "")]++
	}
	return !slices.ContainsFunc(control.Lines, func(line string) bool { return kinds[changing.ReplaceAllString(line, "")] == 1 })
}

// sameLines returns the lines of a control if they are several, and all the same.
func (j *Judge) sameLines() []string {
	control := j.sources.firstControl
	if j.Once > 0 || control == nil || j.sources.once(func(e *event) int { return len(e.work.last.Lines) }) < 2 {
		return nil
	}
	lines := control.work.last.Lines
	if len(lines) < 2 || strings.Contains(lines[0], record.Cut) || len(slices.Compact(slices.Clone(lines))) > 1 {
		return nil
	}
	return lines
}

func (j *Judge) explainSameLines(l *look) finding {
	lines := j.sameLines()
	f := newFinding(record.Warn, diagnosis.SameLines, strconv.Itoa(len(lines)), l.claim.expected(), "even a control event shows "+timesWord(len(lines)))
	f.Lines = lines
	return f
}

// unhandled is the claim on an event that was only ever refused.
type unhandled struct{ onWork }

func (unhandled) expected() string { return "a refused event that is not handled" }

func (unhandled) test(j *Judge, e *event) Standing {
	if j.mostTimes(e) > 0 {
		return Wrong
	}
	return Met
}

func (c unhandled) explain(_ *Judge, l *look, e *event, _ string) finding {
	f := newFinding(record.Fail, diagnosis.RefusedYetDone, "", c.expected(), e.refusal.Answer()+", and yet "+e.EventID+" shows as handled")
	f.Sent, f.Attempt, f.Lines = describe(l.step, e), e.refusal, e.work.showing().Lines
	return f
}

// called is "calls: N".
type called struct {
	onWork
	times int
}

func (c called) expected() string { return "calls: " + strconv.Itoa(c.times) }

func (c called) test(j *Judge, e *event) Standing {
	switch n := len(e.work.effects("")); {
	case n < c.times:
		return j.lacks(e)
	case n > c.times:
		return Wrong
	}
	return Met
}

func (c called) explain(_ *Judge, l *look, e *event, waited string) finding {
	n := len(e.work.effects(""))
	f := newFinding(record.Fail, diagnosis.Unmet, "", c.expected(), strconv.Itoa(n)+" for "+e.label())
	if n < c.times {
		f.Actual += " within " + waited + " (--settle)"
	}
	f.Advice = e.trial.authored(l.step)
	if e.fault != nil {
		f.Fault = e.fault.Words
	}
	return f
}
