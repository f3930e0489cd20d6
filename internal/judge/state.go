package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/health"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// A receiver may archive a card by deleting it.
const archivedType = "card.archived"

// onState is part of each condition about which event a card holds.
type onState struct{}

func (onState) source() string    { return record.SourceState }
func (onState) final(*event) bool { return false }

func (e *event) setState(s record.Showing) {
	e.state = s
	if shows(s) {
		e.wasHeld, e.card.shown[e] = true, true
	} else {
		delete(e.card.shown, e)
	}
}

// holds returns the events that --state shows as the card's current one, oldest
// first. An id counts for more than a title.
func (c *card) holds() []*event {
	shown := slices.SortedFunc(maps.Keys(c.shown), func(a, b *event) int { return cmp.Compare(a.rank, b.rank) })
	byID := slices.DeleteFunc(slices.Clone(shown), func(e *event) bool { return e.state.IDs == 0 })
	if len(byID) > 0 {
		return byID
	}
	return shown
}

// rereadAs returns the event whose title a card shows, if the receiver reads the card
// from the API, or nil. The id beside that title tells only which event made it read.
func (c *card) rereadAs() *event {
	if !c.reread {
		return nil
	}
	var oldest *event
	for e := range c.shown {
		if e.state.Marks > 0 && (oldest == nil || e.rank < oldest.rank) {
			oldest = e
		}
	}
	return oldest
}

// notHeld is the status of an event that its card should hold and does not. A
// sentinel can overtake it by any time, so it is awaited until it has been seen somewhere.
func (j *Judge) notHeld(e *event) Status {
	unseen := !e.wasHeld && j.mostTimes(e) == 0
	if e.accepted > 0 && (unseen || len(e.card.shown) == 0) {
		return Awaited
	}
	return Wrong
}

func (j *Judge) wrongState(as *assertion, e *event, expected string) finding {
	var labels, lines []string
	for _, other := range e.card.holds() {
		labels, lines = append(labels, other.label()), append(lines, other.state.Lines...)
	}
	actual := "the state shows " + text.Clip(strings.Join(labels, " and "), 400)
	if len(labels) == 0 {
		actual = "the state shows no event of " + e.ObjectID
	}
	f := newFinding(record.Fail, diagnosis.WrongState, "", expected, actual)
	f.Advice, f.Lines = e.trial.authored(as.step), lines
	// Before order is blamed, see whether the event was handled at all.
	if e.accepted > 0 && !e.wasHeld && j.mostTimes(e) == 0 {
		f.Actual += ", and no source has shown " + e.EventID
		f.loss = as.trial.scenario.Focused
		if j.Has(scenarios.NeedHandled) && j.Countable(e.EventType) {
			f.recurrence = recursAsLoss(as.trial, e)
		}
		if j.isPlain(e) {
			f.problem, f.Advice = diagnosis.LostAtRandom, diagnosis.LostAtRandom.Explain("")
		}
	}
	return f
}

// held is "state: NAME".
type held struct {
	onState
	name string
}

func (c held) expected() string { return "the state of " + c.name }

// final is true if the receiver has had no other event for the card since its
// state was last judged.
func (held) final(e *event) bool {
	return e.EventType != archivedType && (len(e.card.touched) == 0 || len(e.card.touched) == 1 && e.card.touched[e])
}

func (held) test(j *Judge, e *event) Status {
	holds := e.card.holds()
	// Another event with the very same title cannot be told from it.
	differs := func(other *event) bool {
		return other != e && (other.state.IDs > 0 || other.Mark != e.Mark || other.Title != e.Title)
	}
	if slices.Contains(holds, e) && !slices.ContainsFunc(holds, differs) {
		return Met
	}
	if e.card.rereadAs() == e && !slices.ContainsFunc(holds, func(other *event) bool { return other.rank > e.rank }) {
		return Met
	}
	if len(holds) == 0 && e.EventType == archivedType {
		return Met
	}
	return j.notHeld(e)
}

func (held) explain(j *Judge, as *assertion, e *event, _ string) finding {
	return j.wrongState(as, e, "the state of "+e.label())
}

// absent is "state: none".
type absent struct{ onState }

func (absent) expected() string { return "no state" }

func (absent) test(j *Judge, e *event) Status {
	if len(e.card.shown) == 0 {
		return Met
	}
	return j.notHeld(e)
}

func (absent) explain(j *Judge, as *assertion, e *event, _ string) finding {
	return j.wrongState(as, e, "no event of "+e.ObjectID)
}

// newest is "state: newest".
type newest struct {
	onState
	// references are the last events of the shuffled cards that came in order. A type
	// that leaves no trace in --state even then cannot be expected to in another order.
	references []*event
}

func (newest) expected() string { return "the newest event of each card" }

// final is true of a card that must hold its last event, if it would be for held.
func (c newest) final(last *event) bool {
	isDue := len(c.references) == 0 && last.accepted > 0 && last.rank == len(last.card.events)-1
	return isDue && last.Mark != "" && !last.card.deleted && held{}.final(last)
}

func references(t *trial) []*event {
	if !t.shuffled {
		return nil
	}
	return slices.DeleteFunc(lastOfEachCard(t.events), func(e *event) bool {
		return len(e.card.events) < 2 || !slices.IsSortedFunc(e.card.events, byArrival)
	})
}

func byArrival(a, b *event) int { return cmp.Compare(a.arrived, b.arrived) }

// isSilent reports whether events of a type leave no trace in --state.
func (c newest) isSilent(j *Judge, eventType string) bool {
	return eventType != j.settings.Handles[0] && slices.ContainsFunc(c.references, func(e *event) bool {
		return e.EventType == eventType && held{}.test(j, e) != Met
	})
}

// due returns the oldest event that a card may hold, or nil if it need hold none.
// An event is not due if it is silent, or came after a newer one that is.
func (c newest) due(j *Judge, of *card) *event {
	var firstSilent health.Moment
	for _, e := range slices.Backward(of.events) {
		switch {
		case e.accepted == 0:
		case e.fault != nil && e.fault.Do == scenarios.FaultReject: // its job may rightly be set aside
		case c.isSilent(j, e.EventType):
			if firstSilent == 0 || e.arrived < firstSilent {
				firstSilent = e.arrived
			}
		case firstSilent == 0 || e.arrived < firstSilent:
			return e
		}
	}
	return nil
}

func (c newest) test(j *Judge, last *event) Status {
	due := c.due(j, last.card)
	if due == nil || last.card.deleted || due.Mark == "" && due.Title == "" {
		return Met
	}
	if titled := last.card.rereadAs(); titled != nil && titled.rank >= due.rank {
		return Met
	}
	holds := last.card.holds()
	archived := slices.ContainsFunc(last.card.events[due.rank:], func(e *event) bool { return e.EventType == archivedType })
	if len(holds) == 0 && archived || len(holds) > 0 && holds[0].rank >= due.rank {
		return Met
	}
	return j.notHeld(due)
}

func (c newest) explain(j *Judge, as *assertion, last *event, _ string) finding {
	due := c.due(j, last.card)
	f := j.wrongState(as, due, "the state of "+due.label())
	f.Advice = f.Or(diagnosis.Advice{Cause: diagnosis.Rewound.Cause, Fix: diagnosis.Rewound.Fix})
	if last.trial.scenario.Cost == "" {
		f.Cost = diagnosis.Rewound.Cost
	}
	arrived := slices.DeleteFunc(slices.Clone(last.card.events), func(e *event) bool { return e.arrived == 0 })
	slices.SortFunc(arrived, byArrival)
	var order []string
	for _, e := range arrived {
		order = append(order, fmt.Sprintf("%s (no. %d)", e.EventType, e.rank+1))
	}
	f.Sent = text.Clip("a card's events, in this order: "+strings.Join(order, ", "), 400)
	return f
}
