package soak

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sursa-sim/sursa-sim/scenarios"
)

// segment is some steps that make sense only together, such as a break and its mend.
type segment struct {
	// story says what it does, as in "a restart". It is empty for ordinary events.
	story string
	steps []scenarios.Step
	// counted is set if its event must show as handled once. It is asked only of an
	// event that is sent again, since each expectation makes the player wait.
	counted bool
}

// history is segments in their order. Any part of one is fair to a correct receiver,
// because its expectations are worked out from the segments that are there.
type history []segment

// tidy leaves out the segments that mean nothing, or are unfair, without some that have gone.
func (h history) tidy(control string) history {
	var kept history
	named, opened := map[string]bool{}, map[string]bool{}
	for _, m := range h {
		if m.follows(named, opened, control) {
			kept = append(kept, m)
		}
	}
	used := kept.used()
	kept = slices.DeleteFunc(kept, func(m segment) bool {
		return m.steps[0].Action == scenarios.Create && !used[m.steps[0].As]
	})
	for len(kept) > 0 && kept[len(kept)-1].steps[0].Action == scenarios.Sleep {
		kept = kept[:len(kept)-1]
	}
	return kept
}

// follows reports whether a segment has what it needs: the event that it repeats, or a
// card that the control's type has opened. If so, it adds what the segment gives.
func (m segment) follows(named, opened map[string]bool, control string) bool {
	for _, step := range m.steps {
		if step.Of != "" && !named[step.Of] {
			return false
		}
		if step.Action != scenarios.Send || !sharesCard(step) || opened[step.Card] {
			continue
		}
		if !slices.Equal(step.Events, []string{control}) || len(m.steps) > 1 {
			return false
		}
		opened[step.Card] = true
	}
	for _, step := range m.steps {
		// A late event must find its card open too.
		named[step.As] = step.Action != scenarios.Create || !sharesCard(step) || opened[step.Card] || step.Events[0] == control
	}
	return true
}

func sharesCard(step scenarios.Step) bool { return step.Card != "" && step.Card != scenarios.NewCard }

// used returns the names of the events that a step sends again, or expects something of.
func (h history) used() map[string]bool {
	names := map[string]bool{}
	for _, m := range h {
		for _, step := range m.steps {
			if step.Of != "" {
				names[step.Of] = true
			}
			for _, x := range step.Expect {
				names[x.State] = x.State != ""
			}
		}
	}
	return names
}

// sendsEvents reports whether there is anything in it to judge.
func (h history) sendsEvents() bool {
	return slices.ContainsFunc(h, func(m segment) bool {
		return slices.ContainsFunc(m.steps, func(s scenarios.Step) bool { return s.Events != nil })
	})
}

// length counts its steps.
func (h history) length() int {
	n := 0
	for _, m := range h {
		n += len(m.steps)
	}
	return n
}

// sight is what the run can see of the receiver's work.
type sight struct{ handled, state bool }

// plan is a tidy history, with the sources that it is held to.
type plan struct {
	part
	history history
	sees    sight
	control string
}

// scenario writes the history out, with what a correct receiver must show.
func (p plan) scenario() *scenarios.Scenario {
	sc, _ := p.write()
	return sc
}

// write also returns the segment that each step belongs to.
func (p plan) write() (sc *scenarios.Scenario, owners []segment) {
	h, sees := p.history, p.sees
	sc = &scenarios.Scenario{Invariants: true, Advised: p.part == refusedPart}
	used, counted, created := h.used(), map[string]bool{}, map[string]bool{}
	// touched is set while a card that several steps share has had an event since its state was seen.
	touched := false
	// answered is cleared by a restart, until the next event.
	answered := true
	expectState := func() {
		if sees.state {
			expectation(sc.Steps[len(sc.Steps)-1]).StateIs = scenarios.StateNewest
		}
		touched = false
	}
	for _, m := range h {
		// An event that is killed half done may rightly leave an older state for a while. And
		// one that is overwritten before it was seen would be waited for as if it were slow.
		if touched && (m.disturbs() || m.mayRewind()) {
			expectState()
		}
		for _, step := range m.steps {
			if !used[step.As] {
				step.As = ""
			}
			if step.As != "" {
				counted[step.As], created[step.As] = m.counted, step.Action == scenarios.Create
			}
			// An event that was only made has no delivery to repeat.
			if created[step.Of] {
				step.Action = scenarios.Request
			}
			if sees.handled && (counted[step.As] || counted[step.Of] || mustBeHandled(step.Fault) || step.Action == scenarios.Reconcile) {
				expectation(&step).Handled = new(1)
			}
			// A receiver may listen before it has started up, and only an answer shows that it has.
			if step.Action == scenarios.Restart && !answered {
				sc.Steps = append(sc.Steps, &scenarios.Step{Action: scenarios.Send, Events: []string{p.control}, Card: scenarios.NewCard})
			}
			answered = step.Action != scenarios.Restart && (answered || step.Action == scenarios.Send && !step.Lost)
			touched = touched || sharesCard(step) && step.Action != scenarios.Create
			sc.Steps = append(sc.Steps, &step)
		}
		owners = append(owners, slices.Repeat([]segment{m}, len(sc.Steps)-len(owners))...)
		// A newer event would hide what an old one has done to its card.
		if m.mayRewind() {
			expectState()
		}
	}
	expectState()
	rename(sc.Steps)
	return sc, owners
}

// mustBeHandled reports whether there is a fault, and all its events have to show. One
// whose call is refused need not, nor one that a newer event has overtaken.
func mustBeHandled(f *scenarios.Fault) bool {
	return f != nil && f.Do[0] != scenarios.FaultReject && f.Meanwhile != scenarios.MeanwhileNewer
}

// expectation returns the one expectation of a step, which is then its own to change.
func expectation(step *scenarios.Step) *scenarios.Expectation {
	x := &scenarios.Expectation{}
	if len(step.Expect) > 0 {
		*x = *step.Expect[0]
	}
	step.Expect = []*scenarios.Expectation{x}
	return x
}

func (m segment) disturbs() bool {
	return slices.ContainsFunc(m.steps, func(s scenarios.Step) bool { return s.Disturbs() })
}

func (m segment) mayRewind() bool {
	return slices.ContainsFunc(m.steps, func(s scenarios.Step) bool { return s.Of != "" || len(s.Events) > 1 })
}

// rename numbers the events from one, and leaves the first card unlabelled.
func rename(steps []*scenarios.Step) {
	names := map[string]string{}
	firstCard := ""
	for _, step := range steps {
		if step.As != "" {
			names[step.As] = fmt.Sprint("event-", len(names)+1)
		}
		step.As, step.Of = names[step.As], names[step.Of]
		if len(step.Expect) > 0 {
			x := expectation(step)
			x.State = names[x.State]
		}
		if sharesCard(*step) {
			firstCard = cmp.Or(firstCard, step.Card)
		}
		if step.Card == firstCard || step.Count > 1 {
			step.Card = ""
		}
	}
}
