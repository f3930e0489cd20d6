package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/health"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// event is an event with its fate.
type event struct {
	*record.Event
	// trial is nil for a control event.
	trial *trial
	card  *card
	// owner is the trial that answers for a control event, once one does.
	owner *trial
	// rank is its place in its card's life.
	rank int
	// cameInTurn is set if the event before it had been handled when it arrived.
	cameInTurn bool

	// arrived is when it first reached the receiver in a way that may be acted on,
	// and accepted when the receiver took it.
	arrived, accepted health.Moment
	// lastArrived is the latest time that it did.
	lastArrived health.Moment
	// place counts the events that had been accepted by then.
	place int
	// resent is set if it reached the receiver again after that, and between is how
	// many events had been accepted in the meantime.
	resent  bool
	between int
	// counterfeited is set if a counterfeit of it was sent, whatever the answer.
	counterfeited bool
	// reconciled is set once the reconciler has run with it in the feed.
	reconciled bool
	// answer is the 2xx that it got, and refusal the refusal of a counterfeit of it.
	answer, refusal *record.Attempt
	// failures counts the attempts that failed before it was accepted.
	failures int
	pending  int
	// judged is set once an expectation has asked how often it was handled.
	judged bool

	// output is what the receiver wrote as it had the event in hand.
	output string
	work   work
	state  record.Showing
	// wasHeld is set once --state has shown it, and showings counts the news of it in any source.
	wasHeld  bool
	showings int
	fault    *firing
	// leftover is what the stores showed of it, when it was waited for in vain.
	leftover *record.Leftover
	// disturbed is set if it has met a fault or a kill. firstFault is the first that
	// came after it had arrived, and doneBefore how often it had been handled by then.
	disturbed  bool
	firstFault health.Moment
	doneBefore int
	// callsBefore counts its calls until then.
	callsBefore int
	// doneBeforeResend is how often it had been handled when it was sent again after a fault.
	doneBeforeResend int
	// after is the latest fault, if it came after a dependency had failed. A pool may
	// then still hold dead connections.
	after *record.Fault
}

// card is an object with its events, oldest first.
type card struct {
	events []*event
	// shown holds the events that --state shows, and touched those that have reached
	// the receiver since its state was last judged.
	shown, touched map[*event]bool
	deleted        bool
	// reread is set once the receiver has read the card from the API.
	reread bool
	// newest is the latest assertion that asks for its newest state.
	newest *assertion
}

func (h *history) addEvent(r *record.Event) {
	c := h.cards[r.ObjectID]
	if c == nil {
		c = &card{shown: map[*event]bool{}, touched: map[*event]bool{}}
		h.cards[r.ObjectID] = c
	}
	t := h.trials[r.Trial]
	e := h.events[r.EventID]
	// A scenario may give two of its events one id, and they are then one event.
	if e == nil || e.trial != t {
		e = &event{Event: r, trial: t, card: c, rank: len(c.events)}
		h.events[r.EventID] = e
		c.events = append(c.events, e)
	}
	if t != nil {
		h.current = t
		t.events = append(t.events, e)
		t.inHand.events = append(t.inHand.events, e)
	}
}

// label names the event in a finding.
func (e *event) label() string {
	name := e.EventType
	if e.trial != nil && e.step().As != "" && len(e.trial.steps[e.Step].events) == 1 {
		name = e.step().As
	}
	return name + " (" + e.EventID + ")"
}

// step returns the step that made a trial's event.
func (e *event) step() *scenarios.Step { return e.trial.scenario.Steps[e.Step] }

// describe says in words how the event was made.
func (e *event) describe() string {
	if e.trial == nil {
		return "an ordinary " + e.EventType + ", as a control"
	}
	return describe(e.step(), e)
}

// superseded reports whether the receiver has taken a newer event for its card,
// and so may skip this one.
func (e *event) superseded() bool {
	return slices.ContainsFunc(e.card.events[e.rank+1:], func(newer *event) bool { return newer.arrived > 0 })
}
