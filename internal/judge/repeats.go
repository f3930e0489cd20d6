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

// manyEvents is the fewest ids that a cache of them is likely to hold.
const manyEvents = 50

// isRepeated reports whether an event's work shows more often than that of its type does.
func (j *Judge) isRepeated(e *event) bool {
	// The work of other types than the control's may differ from card to card.
	hasMeasure := e.EventType == j.controlType() || !e.cameOnce()
	return hasMeasure && j.mostTimes(e) > 1 && j.Countable(e.EventType)
}

// doublesEverything reports whether even a control event shows more often than --once allows.
func (j *Judge) doublesEverything() bool {
	control := j.sources.firstControl
	return j.settings.Once > 0 && control != nil && j.mostTimes(control) > 1 && !j.isExcused(control)
}

// isExcused reports whether a fault can explain an event's repeated work: it can if it
// came before that work was finished and recorded.
func (j *Judge) isExcused(e *event) bool {
	switch {
	case e.after != nil && !e.resent:
		return true
	case !e.disturbed, e.doneBefore > 1:
		return false
	case !e.resent, j.mostTimes(e) <= e.doneBeforeResend:
		return true
	case e.doneBefore == 0 && (e.doneBeforeResend == 0 || j.Receiver.Disturbed > e.lastArrived):
		return true
	}
	// The repeat came with the duplicate. That is to blame, unless the fault has also
	// brought back a later event that was never sent again.
	return slices.ContainsFunc(j.taken, func(other *event) bool {
		alike := other.firstFault == e.firstFault && other.doneBefore == 1 && other.accepted > e.accepted
		return alike && !other.resent && j.mostTimes(other) > 1
	})
}

func (j *Judge) explainRepeat(as *assertion, e *event) finding {
	explained := func(status string, p diagnosis.Problem, fact string) finding {
		f := newFinding(status, p, fact, as.condition.expected(), e.label()+" was handled "+timesWord(max(j.mostTimes(e), 2)))
		f.Lines, f.Sent = e.workLines(), e.describe()
		return f
	}
	repeatsCall := slices.ContainsFunc(j.settings.Sources, func(source string) bool {
		return source != record.SourceHandled && j.times(e, source) > 1
	})
	retried, times := j.sameCall(j.sources.firstControl)
	switch {
	case repeatsCall && (times > 2 || times == 2 && e.cameOnce()):
		return explained(record.Unverified, diagnosis.StandIn, retried)
	case j.isExcused(e):
		f := explained(record.Warn, diagnosis.RepeatsOnFault, "")
		if !repeatsCall && j.Has(scenarios.NeedBreakable) {
			f = explained(record.Warn, diagnosis.RepeatsInStore, "")
		}
		if e.fault != nil {
			f = withFault(f, e.trial, e.fault.Fault)
		}
		return f
	case e.cameOnce(), j.doublesEverything():
		return explained(record.Fail, diagnosis.Doubled, "")
	case !repeatsCall && j.showsRequests():
		return explained(record.Unverified, diagnosis.LogsRequests, "")
	}
	f := explained(record.Fail, diagnosis.Repeated, "")
	if _, implied := as.condition.(promise); implied {
		f.Advice, f.general = diagnosis.Forgetful.Then(f.Advice), true
	} else {
		f.Advice = e.trial.authored(as.step).Or(diagnosis.Advice{Cause: diagnosis.Forgetful.Cause, Fix: diagnosis.Forgetful.Fix}).Then(f.Advice)
	}
	if e.between >= manyEvents {
		f.Cause += " " + strconv.Itoa(e.between) + " other events came in between, so it may keep only the latest ids."
	}
	return f
}

// workLines quotes all that the sources show of an event's work.
func (e *event) workLines() []string {
	lines := e.work.showing().Lines
	for _, c := range e.work.calls[:min(len(e.work.calls), maxFindings)] {
		lines = append(lines, c.Method+" "+c.Service+" "+c.Excerpt)
	}
	return lines
}

// showsRequests reports whether --handled names requests as well as work: a duplicate or
// a refusal has added to it what no handling does, or both have added to it.
func (j *Judge) showsRequests() bool {
	var namesRefused, namesDuplicate bool
	for _, e := range j.events {
		n, _ := j.count(e, record.SourceHandled)
		once, refused := j.once(e, record.SourceHandled), e.refusal != nil && e.arrived == 0
		if (refused || e.resent || e.counterfeited) && (n%once != 0 || j.hasOtherLine(e, refused)) {
			return true
		}
		namesRefused = namesRefused || refused && n > 0
		namesDuplicate = namesDuplicate || e.resent && n > once
	}
	return namesRefused && namesDuplicate
}

// values matches all in a line but its words: numbers and ids, padding and punctuation.
var values = regexp.MustCompile(`[\w-]*\d[\w.:-]*|\PL`)

// hasOtherLine reports whether --handled names an event in other words than it does an
// ordinary one. Unless it was refused, it must have the ordinary words as well.
func (j *Judge) hasOtherLine(e *event, refused bool) bool {
	ordinary := map[string]bool{}
	for _, example := range j.examples(e.EventType) {
		for _, line := range example.work.showing().Lines {
			ordinary[values.ReplaceAllString(line, "")] = true
		}
	}
	var same, other bool
	for _, line := range e.work.showing().Lines {
		// Pieces of one long list differ by the neighbours that they take in.
		isOrdinary := ordinary[values.ReplaceAllString(line, "")] || strings.Count(line, "evt_") > 1
		same, other = same || isOrdinary, other || !isOrdinary
	}
	return len(ordinary) > 0 && other && (same || refused)
}

// sameCall returns the service that took the very same call more than once, and how
// often, for an event that came once and met no fault.
func (j *Judge) sameCall(e *event) (service string, times int) {
	if e == nil || len(e.work.calls) < 2 || !e.cameOnce() || e.after != nil {
		return "", 0
	}
	calls := j.calls(e, "")
	if e.disturbed {
		calls = calls[:e.callsBefore] // the fault explains any that come again
	}
	seen := map[string]int{}
	for _, c := range calls {
		// Two events of a card may rightly lead to the same call, with the card as it is now.
		if c.ByTitle && j.unseenBeside(e, c.Service) > 0 {
			continue
		}
		if seen[c.Service+c.Digest]++; seen[c.Service+c.Digest] > max(times, 1) {
			service, times = c.Service, seen[c.Service+c.Digest]
		}
	}
	return service, times
}

// doubledByHabit returns a warning if the ordinary work of an event is itself doubled.
func (j *Judge) doubledByHabit(as *assertion, e *event) (f finding, doubled bool) {
	control := j.sources.firstControl
	for _, ordinary := range []*event{e, control} {
		if service, times := j.sameCall(ordinary); times > 0 {
			f = newFinding(record.Warn, diagnosis.SameCall, service, "each call once", ordinary.label()+" made the same call "+timesWord(times))
			f.Lines, f.Sent = ordinary.workLines(), ordinary.describe()
			return f, true
		}
	}
	if _, counted := as.condition.(handled); !counted || j.settings.Once > 0 || j.usual(j.controlType(), record.SourceHandled) < 2 {
		return f, false
	}
	lines := control.work.last.Lines
	if len(lines) < 2 || strings.Contains(lines[0], record.Cut) || len(slices.Compact(slices.Clone(lines))) > 1 {
		return f, false
	}
	f = newFinding(record.Warn, diagnosis.SameLines, strconv.Itoa(len(lines)), as.condition.expected(), "even a control event shows "+timesWord(len(lines)))
	f.Lines = lines
	return f, true
}
