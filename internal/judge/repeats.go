package judge

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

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
	// Two events of a card may rightly lead to the same call, with the card as it is now.
	if len(e.work.calls) < 2 || len(e.card.events) > 1 {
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
	case e.afterFault && !e.resent:
		return true
	case !e.disturbed, e.doneBefore > 1:
		return false
	case !e.resent, e.doneBefore == 0:
		return true
	}
	// It was done before the fault and sent again. The duplicate is to blame, unless
	// the fault also brought back a later event that was never sent again.
	return slices.ContainsFunc(j.taken, func(other *event) bool {
		alike := other.firstFault == e.firstFault && other.doneBefore == 1 && other.accepted > e.accepted
		return alike && !other.resent && j.mostTimes(other) > 1
	})
}

func (j *Judge) explainRepeat(as *assertion, e *event) finding {
	actual := e.label() + " was handled " + timesWord(max(j.mostTimes(e), 2))
	lines := e.work.showing().Lines
	for _, c := range e.work.calls {
		lines = append(lines, c.Method+" "+c.Service+" "+c.Excerpt)
	}
	explained := func(status string, p diagnosis.Problem) finding {
		f := newFinding(status, p, "", as.condition.expected(), actual)
		f.Lines, f.Sent = lines, describe(e.step(), e)
		return f
	}
	switch {
	case j.isExcused(e) && e.fault != nil:
		return withFault(explained(record.Warn, diagnosis.RepeatsOnFault), e.trial, e.fault.Fault)
	case j.isExcused(e):
		return explained(record.Warn, diagnosis.RepeatsOnFault)
	case e.cameOnce(), j.doublesEverything():
		return explained(record.Fail, diagnosis.Doubled)
	case len(e.work.effects("")) < 2 && j.logsRequests(e, 2):
		return explained(record.Unverified, diagnosis.LogsRequests)
	}
	f := explained(record.Fail, diagnosis.Repeated)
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

// cameOnce reports whether only one request has carried the event.
func (e *event) cameOnce() bool { return !e.resent && e.failures == 0 && !e.counterfeited }

// manyEvents is the fewest ids that a cache of them is likely to hold.
const manyEvents = 50

// logsRequests reports whether an event that seems to have been handled so many
// times has more likely only been named by a log of requests.
func (j *Judge) logsRequests(e *event, times int) bool {
	control := j.sources.firstControl
	if control != nil && !hasEveryLine(e.work.showing(), control.work.showing(), times) {
		return true
	}
	// Of an event that shows very often not all lines are kept, so other duplicates must tell.
	unread := len(e.work.showing().Lines) < e.work.showing().IDs
	if control != nil && unread && slices.ContainsFunc(j.taken, func(other *event) bool {
		return other.resent && j.mostTimes(other) > 1 && !hasEveryLine(other.work.showing(), control.work.showing(), 2)
	}) {
		return true
	}
	// A receiver that both acts on forgeries and repeats duplicates is rarer than such a log.
	var namesRefused, namesDuplicate bool
	for _, other := range j.events {
		times := j.times(other, record.SourceHandled)
		namesRefused = namesRefused || other.refusal != nil && other.arrived == 0 && times > 0
		namesDuplicate = namesDuplicate || other.resent && times > 1
	}
	return namesRefused && namesDuplicate
}

// changing matches what differs between two lines that one statement has written:
// numbers and ids, and the padding and commas of a table or a list.
var changing = regexp.MustCompile(`[\w-]*\d[\w.:-]*|\PL`)

var eventID = regexp.MustCompile(`(?i)\bevt_\w`)

// hasEveryLine reports whether an event shows each kind of line that a control has,
// as often as so many handlings would. It is true if that cannot be told.
func hasEveryLine(event, control record.Showing, times int) bool {
	if len(event.Lines) != event.IDs || len(control.Lines) != control.IDs {
		return true
	}
	// Two pieces of one long list differ by the neighbours that they take in.
	isList := func(line string) bool { return len(eventID.FindAllString(line, 2)) > 1 }
	if slices.ContainsFunc(event.Lines, isList) {
		return true
	}
	kinds := map[string]int{}
	for _, line := range event.Lines {
		kinds[changing.ReplaceAllString(line, "")]++
	}
	matched := 0
	for _, line := range control.Lines {
		n := kinds[changing.ReplaceAllString(line, "")]
		if n > 0 && n < times {
			return false
		}
		matched += min(n, 1)
	}
	// Lines that match none of the control's may hold text that differs for each event.
	return matched == len(control.Lines) || matched == 0 && times > 1
}

// sameLines returns the lines of a control if they are several, and all the same.
func (j *Judge) sameLines() []string {
	control := j.sources.firstControl
	if j.settings.Once > 0 || control == nil || j.sources.once(func(e *event) int { return len(e.work.last.Lines) }) < 2 {
		return nil
	}
	lines := control.work.last.Lines
	if len(lines) < 2 || strings.Contains(lines[0], record.Cut) || len(slices.Compact(slices.Clone(lines))) > 1 {
		return nil
	}
	return lines
}

func (j *Judge) explainSameLines(as *assertion) finding {
	lines := j.sameLines()
	f := newFinding(record.Warn, diagnosis.SameLines, strconv.Itoa(len(lines)), as.condition.expected(), "even a control event shows "+timesWord(len(lines)))
	f.Lines = lines
	return f
}
