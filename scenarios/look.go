package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

// look is an expectation of --handled or --state that has yet to be observed.
type look struct {
	trial   *trial
	step    *step
	line    int
	advised bool
	events  []*event
	// state asks that the events are held as current; otherwise each is to be
	// handled a number of times.
	state bool
	times int
	// refusal is the answer that makes it a check that nothing was handled.
	refusal *record.Attempt
	// optional is set when it is no loss if the look cannot be observed.
	optional bool
	// awaited is set once its events have been waited for, and late if in vain.
	awaited, late bool
}

// What a reading says of a look.
const (
	met      = iota
	awaiting // something is yet to appear
	broken
)

// watch notes what x asks of the sources.
func (t *trial) watch(s *step, x *expectation) {
	if t.over {
		return
	}
	if x.handled != nil {
		l := &look{trial: t, step: s, line: x.line, advised: x.advised, events: t.eventsOf[x.about], times: *x.handled, optional: x.ifObserved}
		switch {
		case l.optional && slices.ContainsFunc(l.events, func(e *event) bool { return !e.accepted }): // the answer has said it
		case t.Handled != nil:
			t.looks = append(t.looks, l)
		case !l.optional:
			t.cannotSee(x.line, l.expected(), flagHandled)
		}
	}
	if x.state == "" {
		return
	}
	// Of a story, the last event for each card is the one to be held.
	l := &look{trial: t, step: s, line: x.line, advised: x.advised, state: true}
	events, taken := t.eventsOf[t.named[x.state]], map[string]bool{}
	for _, e := range slices.Backward(events) {
		if !taken[e.Object.ID] {
			taken[e.Object.ID], l.events = true, append(l.events, e)
		}
	}
	t.recall(l.events)
	if t.State == nil {
		t.cannotSee(x.line, "the state of "+x.state, flagState)
	} else {
		t.looks = append(t.looks, l)
	}
}

// watchRefused adds that what was only ever refused must not have been handled.
func (t *trial) watchRefused() {
	for _, e := range t.events {
		if e.refusal != nil && !e.genuine && t.Handled != nil {
			t.looks = append(t.looks, e.refusal)
		}
	}
}

func (l *look) expected() string {
	switch {
	case l.state:
		return "the state of " + l.events[0].label()
	case l.refusal != nil:
		return "a refused event that is not handled"
	case l.times == atLeastOnce:
		return "handled"
	}
	return "handled " + timesWord(l.times)
}

func timesWord(n int) string {
	if n < 3 {
		return []string{"not at all", "once", "twice"}[n]
	}
	return fmt.Sprint(n, " times")
}

// queued reports whether a delivery of one of the look's events is yet to be made.
func (l *look) queued() bool { return slices.ContainsFunc(l.events, (*event).queued) }

// test holds the look against a reading. It returns the first event that is
// amiss, and how many are.
func (l *look) test(v *view) (verdict int, first *event, amiss int) {
	for _, e := range l.events {
		if of := l.testEvent(v, e); of != met {
			if amiss++; first == nil || of == awaiting && verdict != awaiting {
				verdict, first = of, e
			}
		}
	}
	return verdict, first, amiss
}

func (l *look) testEvent(v *view, e *event) int {
	var absent bool
	if l.state {
		held := v.held(l.trial.lives[e.Object.ID], l.trial.stateBefore)
		// Another event with the very same title cannot be told from it.
		if slices.Contains(held, e) && !slices.ContainsFunc(held, func(other *event) bool { return other != e && other.mark != e.mark }) {
			return met
		}
		// A sentinel can overtake it by any time, so it is awaited until it has been seen somewhere.
		absent = len(held) == 0 || !e.wasHeld && v.handled.count(e.ID) == 0
	} else {
		times := v.times(e)
		if times == l.times || l.times == atLeastOnce && times > 0 {
			return met
		}
		absent = times < max(l.times, 1)
	}
	// What was not answered 2xx is never waited for.
	if absent && e.accepted && !l.late {
		return awaiting
	}
	return broken
}

// fail notes that the last reading does not meet the look.
func (l *look) fail(v *view, e *event, amiss int) {
	t := l.trial
	f := finding{Finding: record.Finding{Status: record.Fail, Line: l.line, Expected: l.expected(), Attempt: l.refusal}, advice: l.step.advice}
	f.Sent = sent(l.step, l.refusal)
	switch times := v.times(e); {
	case l.state:
		var held []string
		for _, other := range v.held(t.lives[e.Object.ID], t.stateBefore) {
			held = append(held, other.label())
		}
		f.Expected, f.Actual = "the state of "+e.label(), "--state shows "+text.Clip(strings.Join(held, " and "), 400)
		if len(held) == 0 {
			f.Actual = "--state shows no event of " + e.Object.ID
		}
	case l.refusal != nil:
		f.Actual = l.refusal.Answer() + ", and yet " + e.ID + " is in --handled"
		f.advice = advice{"The receiver refuses the request and handles its event all the same.",
			"Return right after the refusal, and store nothing before the verification. If --handled is a log that names refused events too, filter it."}
	case times == 0 && e.accepted:
		f.Actual = e.label() + " was not in --handled within " + simtime.Format(t.Settle)
		lost := advice{"The receiver took the event, and --handled never showed it.",
			"Look in its log for an error after the answer. If the event was handled, check that --handled shows event ids, or raise --settle."}
		if f.advice = f.or(lost); l.optional {
			f.advice, f.cost = l.step.advice.or(t.sc.advice).then(lost), "Such events are lost, while Sursa counts them as delivered."
		}
	default:
		if f.Actual = e.label() + " was handled " + timesWord(times); times > 1 {
			f.root = rootRepeats
		}
	}
	if f.advice = f.or(t.sc.advice); amiss > 1 {
		f.Actual += fmt.Sprintf("; %d of %d events are amiss", amiss, len(l.events))
	}
	if l.advised {
		f.Status = record.Warn
	}
	t.found(f)
	t.over = t.over || f.Status == record.Fail
}

// giveUp notes that the look could not be observed.
func (l *look) giveUp(why advice) {
	if !l.optional {
		l.trial.found(finding{Finding: record.Finding{Status: record.Unverified, Line: l.line, Expected: l.expected(), Actual: "could not be observed"}, advice: why})
	}
}

func (t *trial) giveUp(why advice) {
	for _, l := range t.looks {
		l.giveUp(why)
	}
	t.looks = nil
}
