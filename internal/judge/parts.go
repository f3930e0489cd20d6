package judge

import (
	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// An event's work may have several parts: its card, a row, a call to each service. A
// fault can cost it one of them, while the others show as usual.

// part is what one source shows of one kind of event.
type part struct {
	source, eventType string
	// openedBy is the type of the event before it, since a new card's work may differ from a known one's.
	openedBy string
}

// partOf reports false for an event whose work may depend on what else its card has met.
func partOf(e *event, source string) (part, bool) {
	p := part{source: source, eventType: e.EventType}
	if e.rank == 1 {
		p.openedBy = e.card.events[0].EventType
	}
	return p, e.rank == 0 || e.rank == 1 && e.cameInTurn
}

// notePart takes an event that a source shows.
func (s *sources) notePart(e *event, source string) {
	if p, isTypical := partOf(e, source); isTypical {
		s.parts[p] = true
	}
}

// owesPart reports whether a fault was aimed at an event, and a source has shown others of its kind.
func (j *Judge) owesPart(e *event, source string) bool {
	p, isTypical := partOf(e, source)
	return e.fault != nil && e.disturbed && isTypical && j.sources.parts[p] && !e.superseded()
}

// owesCard is owesPart for --state. A state that forgets, as one in memory does at a
// restart, proves nothing by an absence.
func (j *Judge) owesCard(e *event) bool {
	first := j.sources.firstControl
	return j.owesPart(e, record.SourceState) && !e.card.deleted && first != nil && len(first.card.shown) > 0
}

// lacksCard reports whether all of an event's work has shown except its card.
func (j *Judge) lacksCard(e *event) bool {
	return j.owesCard(e) && j.missingFrom(e) == "" && !j.changedState(e)
}

func (j *Judge) explainLostCard(e *event) finding {
	f := newFinding(record.Fail, diagnosis.PartLost, "", "all of its work done", e.label()+" was handled, but its card's state does not show it")
	f.Sent, f.Lines, f.output = e.describe(), e.workLines(), e.output
	return withFault(f, e.trial, e.fault.Fault)
}
