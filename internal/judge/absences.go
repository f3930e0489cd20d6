package judge

import (
	"maps"
	"slices"
)

// That something did not happen stays open until the run ends, since one worker can
// overtake another.

// bounded is a condition that work which shows later can still break.
type bounded interface {
	// exceeded reports whether the sources show too much of an event.
	exceeded(j *Judge, e *event) bool
	// expectsNone is true if the scenario itself says that there is no work.
	expectsNone() bool
}

func (c handled) expectsNone() bool { return c.times == 0 }
func (c called) expectsNone() bool  { return c.times == 0 }
func (unhandled) expectsNone() bool { return false }

func (c handled) exceeded(j *Judge, e *event) bool {
	if e.disturbed && c.times > 0 {
		return e.doneBefore > c.times
	}
	return j.mostTimes(e) > c.times
}

func (c called) exceeded(j *Judge, e *event) bool {
	return len(j.calls(e, "")) > c.times && (c.times == 0 || !e.disturbed)
}

func (unhandled) exceeded(j *Judge, e *event) bool { return j.mostTimes(e) > 0 }

func (as *assertion) expectsNone() bool {
	c, ok := as.condition.(bounded)
	return ok && c.expectsNone()
}

// keepOpen follows an assertion that has been met, if it could yet be broken.
func (j *Judge) keepOpen(as *assertion) {
	if _, ok := as.condition.(bounded); ok && !as.final() {
		as.met = j.Receiver.Now
		as.trial.open = append(as.trial.open, as)
	}
}

// overturned returns an event that breaks an open assertion, and has not been sent again since.
func (j *Judge) overturned(as *assertion) *event {
	c, _ := as.condition.(bounded)
	for _, e := range as.events {
		if e.lastArrived < as.met && c.exceeded(j, e) {
			return e
		}
	}
	return nil
}

// Open reports whether a trial that has passed could yet fail, and whether that is
// since its scenario expects that there is no work.
func (j *Judge) Open(trial int) (open, expectsNone bool) {
	t := j.trials[trial]
	open = len(t.open) > 0 && !t.failed()
	return open, open && slices.ContainsFunc(t.open, (*assertion).expectsNone)
}

// Overturned reports whether the sources now show what a trial was passed for lacking.
func (j *Judge) Overturned(trial int) bool {
	return slices.ContainsFunc(j.trials[trial].open, func(as *assertion) bool { return j.overturned(as) != nil })
}

// closeAll judges the open assertions for the last time.
func (j *Judge) closeAll() {
	for _, number := range slices.Sorted(maps.Keys(j.trials)) {
		t := j.trials[number]
		for _, as := range t.open {
			if e := j.overturned(as); e != nil {
				j.report(as, as.condition.explain(j, as, e, ""))
			}
		}
		t.open = nil
	}
}
