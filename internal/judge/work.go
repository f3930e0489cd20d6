package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Each type of event has its own work: these calls, these lines, this state. It is
// learnt from ordinary events of that type, its examples.

// mostExamples bounds those that are kept of one type.
const mostExamples = 3

// mostEarly bounds the control events that are kept to show that one handling can show less often.
const mostEarly = 24

// controlType is the type of the control events.
func (j *Judge) controlType() string { return cmp.Or(j.settings.Handles...) }

// noteExample keeps an event that has just been accepted, if it came in its card's order.
func (j *Judge) noteExample(e *event) {
	inOrder := e.rank == 0 || e.card.events[e.rank-1].accepted > 0
	if e.trial == nil && e.rank == 0 && e.EventType == j.controlType() && len(j.sources.early) < mostEarly && j.Receiver.Disturbed == 0 {
		j.sources.early = append(j.sources.early, e)
	}
	if e.EventType == j.controlType() || e.Test || !inOrder || e.superseded() {
		return
	}
	if kept := j.examples(e.EventType); len(kept) < mostExamples {
		j.sources.examples[e.EventType] = append(kept, e)
	}
}

// examples returns the events that show what the ordinary work of a type is.
func (j *Judge) examples(eventType string) []*event {
	s := &j.sources
	if eventType == j.controlType() {
		return slices.DeleteFunc([]*event{s.firstControl, s.lastSentinel}, func(e *event) bool { return e == nil })
	}
	return slices.DeleteFunc(slices.Clone(s.examples[eventType]), func(e *event) bool { return !e.cameOnce() || e.fault != nil })
}

// cameOnce reports whether only one request has carried the event.
func (e *event) cameOnce() bool { return !e.resent && e.failures == 0 && !e.counterfeited }

// calls returns those for an event that a service took, or all if service is empty.
// A service that honours an Idempotency-Key acts once on the same key with the same body.
func (j *Judge) calls(e *event, service string) []*record.Call {
	var calls []*record.Call
	for _, c := range e.work.calls {
		keyed := c.Key != "" && slices.Contains(j.settings.Idempotent, c.Service)
		repeats := func(other *record.Call) bool { return c.Key == other.Key && isSameCall(c, other) }
		if (service == "" || c.Service == service) && (!keyed || !slices.ContainsFunc(calls, repeats)) {
			calls = append(calls, c)
		}
	}
	return calls
}

func isSameCall(a, b *record.Call) bool { return a.Service == b.Service && a.Digest == b.Digest }

// count returns how often a source shows an event, and whether it does so only by its title.
func (j *Judge) count(e *event, source string) (n int, byTitle bool) {
	if source != record.SourceHandled {
		calls := j.calls(e, source)
		return len(calls), len(calls) > 0 && calls[0].ByTitle
	}
	if ids := e.work.ids(); ids > 0 {
		return ids, false
	}
	// An id outranks a mark: a receiver that reads the current card shows this event's
	// title beside the id of an older one.
	marks := e.work.marks()
	if marks > 0 && e.card.reread && slices.ContainsFunc(e.card.events, func(other *event) bool { return other.work.ids() > 0 }) {
		return 0, false
	}
	return marks, marks > 0
}

// usual returns how often a source shows an ordinary event of a type, or zero.
func (j *Judge) usual(eventType, source string) int {
	var counts []int
	for _, e := range j.examples(eventType) {
		if n, _ := j.count(e, source); n > 0 {
			counts = append(counts, n)
		}
	}
	switch {
	case len(counts) == 0:
		return 0
	case eventType == j.controlType():
		return j.fewest(slices.Min(counts), source) // the newest event may stand in one more place, as "last seen"
	}
	return slices.Max(counts) // an example whose card changed again at once may have been cut short
}

// fewest lowers a count to that of any early control event. Two workers that share a
// table with no lock may double the examples, but not one that is left to one instance.
func (j *Judge) fewest(count int, source string) int {
	for _, e := range j.sources.early {
		if count == 1 {
			break
		}
		if n, _ := j.count(e, source); n > 0 && e.EventType == j.controlType() && !e.disturbed && j.isOvertaken(e) {
			count = min(count, n)
		}
	}
	return count
}

// isOvertaken reports whether the receiver has gone on to the next event, so that this one's work is whole.
func (j *Judge) isOvertaken(e *event) bool {
	return e.place < len(j.taken) && j.taken[e.place].showings > 0 && j.taken[e.place-1] == e
}

// once returns how many appearances in a source mean one handling of an event.
func (j *Judge) once(e *event, source string) int {
	if source == record.SourceHandled && j.settings.Once > 0 {
		return j.settings.Once
	}
	return cmp.Or(j.usual(e.EventType, source), j.usual(j.controlType(), source), 1)
}

// times returns how often a source shows that an event was handled.
func (j *Judge) times(e *event, source string) int {
	n, byTitle := j.count(e, source)
	if n <= 1 {
		return n
	}
	once := j.once(e, source)
	times := (n + once - 1) / once
	if byTitle {
		times -= j.unseenBeside(e, source)
	}
	return max(times, 1)
}

// unseenBeside counts the other accepted events of a card that a source does not show.
// Their work may have been done with the card as it is now, under this event's title.
func (j *Judge) unseenBeside(e *event, source string) int {
	unseen := 0
	for _, other := range e.card.events {
		if n, _ := j.count(other, source); n == 0 && other.accepted > 0 {
			unseen++
		}
	}
	return unseen
}

// mostTimes returns how often an event was handled, by the source that shows it most.
func (j *Judge) mostTimes(e *event) int {
	most := 0
	for _, source := range j.settings.Sources {
		most = max(most, j.times(e, source))
	}
	return most
}

// missingFrom returns a source that should show an event's work and does not, or "".
// A receiver may call a service for some events only, so any source will do, but
// an event that met a fault must show wherever the examples of its type do.
func (j *Judge) missingFrom(e *event) string {
	unseen := j.mostTimes(e) == 0
	if !unseen && !e.disturbed {
		return ""
	}
	for _, source := range j.settings.Sources {
		isUsual := (unseen || e.rank == 0) && j.usual(e.EventType, source) > 0
		if n, _ := j.count(e, source); isUsual && n == 0 || n < j.owed(e, source) {
			return source
		}
	}
	if unseen {
		return j.settings.Sources[0]
	}
	return ""
}

// Countable reports whether the work of a type shows in --handled or in a call.
func (j *Judge) Countable(eventType string) bool {
	return slices.ContainsFunc(j.settings.Sources, func(source string) bool { return j.usual(eventType, source) > 0 })
}

// ShowsSeveralTimes reports whether any source shows an ordinary control event more than once.
func (j *Judge) ShowsSeveralTimes() bool {
	return slices.ContainsFunc(j.settings.Sources, func(source string) bool { return j.usual(j.controlType(), source) > 1 })
}

// changedState reports whether --state has shown an event, or its archive has deleted the card.
func (j *Judge) changedState(e *event) bool {
	return e.wasHeld || e.EventType == archivedType && e.rank > 0 && j.sources.works[record.SourceState] && len(e.card.shown) == 0
}

// Work returns what an ordinary event of each type was seen to cause, the control's type first.
func (j *Judge) Work() []record.Work {
	var table []record.Work
	for _, eventType := range appendNew(nil, append([]string{j.controlType()}, slices.Sorted(maps.Keys(j.sources.examples))...)...) {
		examples := j.examples(eventType)
		work := record.Work{EventType: eventType, Shows: map[string]int{}, State: slices.ContainsFunc(examples, j.changedState)}
		var words []string
		for _, source := range j.settings.Sources {
			switch n := j.usual(eventType, source); {
			case n == 0:
			case source == record.SourceHandled:
				work.Shows[source], words = n, append(words, timesWord(n)+" in --handled")
			default:
				work.Shows[source], words = n, append(words, text.Count(n, "call", "calls")+" to "+source)
			}
		}
		if work.State {
			words = append(words, "the card's state")
		}
		work.Words = cmp.Or(strings.Join(words, ", "), "nothing seen")
		if len(examples) > 0 && (len(work.Shows) > 0 || j.matters(eventType)) {
			table = append(table, work)
		}
	}
	return table
}

// matters reports whether it is news that a type has no work.
func (j *Judge) matters(eventType string) bool {
	template, err := fixtures.Builtin().Get(eventType)
	return slices.Contains(j.settings.Handles, eventType) || err == nil && template.ObjectType() == "card"
}
