package play

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// outcome is how a wait ends.
type outcome int

const (
	met outcome = iota
	gaveUp
	// putOff: it is left to the next round.
	putOff
)

// ending is what only the last wait of a round may do.
type ending struct {
	mayPutOff bool
	// concluded, if set, is called when a trial has left the wait ahead of the others.
	concluded func()
}

// end concludes the trials that are still in the wait, unless it is put off for them.
func (w *wait) end(ctx context.Context, outcome outcome) {
	if outcome == gaveUp && w.hasStopped() {
		w.player.recordOutput(ctx, time.Time{})
	}
	for _, t := range w.trials {
		if outcome == putOff && w.stateOf(t, w.sentinel()).Status != judge.Met {
			t.Open = true
		} else {
			w.conclude(t, outcome)
		}
	}
}

// conclude has the judge take what the sources show of a trial as final.
func (w *wait) conclude(t *trial, outcome outcome) {
	t.Open = false
	observed := &record.Progress{Stage: record.Observed, Trial: t.Number, Scenario: t.Scenario.ID, Step: t.step, Sentinel: w.sentinel()}
	if outcome == gaveUp {
		observed.WaitedS = cmp.Or(w.limit, time.Since(w.began)).Seconds()
		if missing := w.stateOf(t, "").Missing; missing != nil && !w.hasStopped() {
			w.player.recordHandling(missing)
		}
	}
	w.player.Emit(observed)
}

// concludeLost gives up on the trials whose events are known to be lost, so that
// their findings do not wait for another trial's lease.
func (w *wait) concludeLost() {
	if w.concluded == nil {
		return
	}
	for _, t := range slices.Clone(w.trials) {
		if lost := w.search.lostBy(t); lost != nil && len(w.trials) > 1 {
			w.trials = slices.DeleteFunc(slices.Clone(w.trials), func(other *trial) bool { return other == t })
			w.search.recordLeftovers(lost)
			w.conclude(t, gaveUp)
			w.concluded()
		}
	}
}

// hasStopped reports whether a later event has been accepted, and not handled either.
func (w *wait) hasStopped() bool { return w.sentinel() != "" && !w.search.isOvertaken() }
