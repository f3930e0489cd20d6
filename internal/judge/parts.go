package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// An event's work may have several parts: its card, a row, a call to each service. A
// fault can cost it one of them, while the others show as usual.

// eventKind is the same for events that have the same parts.
type eventKind struct {
	eventType string
	// openedBy is the type of the event before it, since a new card's work may differ from a known one's.
	openedBy string
}

// kindOf reports false for an event whose work may depend on what else its card has met.
func kindOf(e *event) (eventKind, bool) {
	kind := eventKind{eventType: e.EventType}
	if e.rank == 1 {
		kind.openedBy = e.card.events[0].EventType
	}
	return kind, e.rank == 0 || e.rank == 1 && e.cameInTurn
}

// noteTypical keeps an ordinary event that has just been accepted. Any other may
// cause more work than its kind does, such as an alert about an error.
func (s *sources) noteTypical(e *event) {
	isOrdinary := !e.disturbed && (e.trial == nil || slices.Contains(s.examples[e.EventType], e))
	if kind, hasKind := kindOf(e); hasKind && isOrdinary && len(s.typical[kind]) < mostExamples {
		s.typical[kind] = append(s.typical[kind], e)
	}
}

// typicalOf returns the ordinary events of the same kind as one that a fault was aimed at.
func (j *Judge) typicalOf(e *event) []*event {
	kind, hasKind := kindOf(e)
	if e.fault == nil || !e.disturbed || !hasKind || e.superseded() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.sources.typical[kind]), func(typical *event) bool { return typical.fault != nil || !typical.cameOnce() })
}

// owed returns how often a source must show an event that a fault was aimed at. Each
// call is a part of its own, while a line in a log may only stand for another.
func (j *Judge) owed(e *event, source string) int {
	fewest := 0
	for _, typical := range j.typicalOf(e) {
		if n, _ := j.count(typical, source); n > 0 && (fewest == 0 || n < fewest) {
			fewest = n
		}
	}
	if source == record.SourceHandled {
		return min(fewest, 1)
	}
	return fewest
}

// owesCard is owed for --state. A state that forgets, as one in memory does at a
// restart, proves nothing by an absence.
func (j *Judge) owesCard(e *event) bool {
	first := j.sources.firstControl
	hasCard := func(typical *event) bool { return typical.wasHeld && len(typical.card.shown) > 0 }
	return slices.ContainsFunc(j.typicalOf(e), hasCard) && !e.card.deleted && first != nil && len(first.card.shown) > 0
}

// lacksCard reports whether all of an event's work has shown except its card.
func (j *Judge) lacksCard(e *event) bool {
	return j.owesCard(e) && j.missingFrom(e) == "" && !j.changedState(e)
}

func (j *Judge) explainLostCard(e *event) finding {
	f := newFinding(record.Fail, diagnosis.PartLost, "", "all of its work done", e.label()+" was handled, but its card's state does not show it")
	f.Sent, f.Lines, f.output = e.describe(), e.workLines(), e.output
	f.missing = !e.fault.HandOver
	if e.fault.HandOver {
		f.Status, f.problem, f.Advice = record.Warn, diagnosis.LostAtPop, diagnosis.LostAtPop.Explain("")
	}
	return withFault(f, e.trial, e.fault.Fault)
}
