package describe

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// longSilence is how long no record must come before the wait is worth showing.
const longSilence = 2 * time.Second

// manyRequests is the count from which they are shown, so that one long step is seen to move.
const manyRequests = 1000

// Activity follows what a run of scenarios is doing, for a status line. The zero
// value is ready for use.
type Activity struct {
	run      record.Run
	requests int
	// over holds each scenario that has begun, and whether it has its result.
	over     map[string]bool
	scenario string
	// sweeps holds the latest case of each scenario that is a sweep.
	sweeps     map[string]*record.Fault
	retryAfter Countdown
	lastRecord time.Time
	// waiting is the wait that is under way. It began at waitBegan, and is given up at waitEnds.
	waiting   *record.Waiting
	waitBegan time.Time
	waitEnds  Countdown
	// soak is the latest word of a soak, which came at soakAt.
	soak   *record.Soak
	soakAt time.Time
}

// Add takes the next record, which came at a wall time.
func (a *Activity) Add(r record.Record, wall time.Time) {
	if a.over == nil {
		a.over, a.sweeps = map[string]bool{}, map[string]*record.Fault{}
	}
	before := a.scenario
	if scenario := ledger.ScenarioOf(r); scenario != record.ByControl {
		a.scenario = cmp.Or(scenario, a.scenario)
	}
	switch r := r.(type) {
	case *record.Progress:
		// Its steps are over, though its result may have to wait for the end of the run.
		if r.Stage == record.Ended || r.Stage == record.Observed {
			a.scenario = before
		}
		if r.Stage == record.Ended && r.Scenario == before {
			a.scenario = ""
		}
		return // a wait for the sources goes on through these
	case *record.Event, *record.Reading:
		return
	case *record.Run:
		a.run = *r
	case *record.Soak:
		a.soak, a.soakAt = r, wall
	case *record.Step:
		if !slices.Contains(a.run.LeftOut, r.Scenario) {
			a.over[r.Scenario] = false
		}
	case *record.Result:
		a.over[r.ID] = true
	case *record.Attempt:
		a.requests++
	case *record.Wait:
		a.retryAfter = NewCountdown(r, wall)
	case *record.Waiting:
		a.wait(r, wall)
	case *record.Fault:
		if r.Case > 0 && r.Cases > 0 {
			a.sweeps[a.scenario] = r
		}
	}
	a.lastRecord = wall
}

func (a *Activity) wait(w *record.Waiting, wall time.Time) {
	if w.For == "" {
		a.waiting = nil
		return
	}
	if a.waiting == nil || a.waiting.For != w.For {
		a.waitBegan = wall
	}
	a.waiting, a.waitEnds = w, Countdown{wall.Add(simtime.FromSeconds(w.AtMostS))}
}

// inHand returns the scenario that the run is busy with, or "". One that has its
// result is never that, whatever records still name it.
func (a *Activity) inHand() string {
	scenario := a.scenario
	if a.waiting != nil {
		scenario = a.waiting.Scenario
	}
	if over, begun := a.over[scenario]; over || !begun {
		return ""
	}
	return scenario
}

// Words says how far the run has come, as in "52 of 70: dependency/cut, fault 7 of 22".
func (a *Activity) Words(wall time.Time) string {
	words := "Starting"
	switch {
	case a.run.Command == "trace":
		words = "Tracing"
	case len(a.over) > 0:
		words = fmt.Sprintf("%d of %d", min(len(a.over), a.run.Scenarios), a.run.Scenarios)
	}
	if scenario := a.inHand(); scenario != "" {
		words += ": " + scenario
		if sweep := a.sweeps[scenario]; sweep != nil {
			words += fmt.Sprintf(", fault %d of %d", sweep.Case, sweep.Cases)
		}
	}
	if a.requests >= manyRequests {
		words += fmt.Sprintf(", %d requests", a.requests)
	}
	if a.soak != nil {
		words = soakWords(a.soak, wall.Sub(a.soakAt))
	}
	if left := a.retryAfter.Words(wall); left != "" {
		return words + ", " + left
	}
	// A short wait has no record, and nor has any in an old journal.
	if silence := wall.Sub(a.lastRecord); silence >= longSilence && a.waiting == nil {
		words += fmt.Sprintf(", waiting: %d s", silence/time.Second)
	}
	return words
}

// Wait says what the run is waiting for and how long that may take, and then why.
// Both are empty if it is not waiting.
func (a *Activity) Wait(wall time.Time) (what, why string) {
	if a.waiting == nil {
		return "", ""
	}
	what = fmt.Sprintf("Waiting for %s: %d s", a.waiting.For, wall.Sub(a.waitBegan)/time.Second)
	if left := a.waitEnds.Left(wall); left > 0 {
		what += fmt.Sprintf(", at most %.0f s more", math.Ceil(left.Seconds()))
	}
	if why = a.waiting.Why; why != "" {
		why = strings.ToUpper(why[:1]) + strings.TrimSuffix(why[1:], ".") + "."
	}
	return what + ".", why
}

// Share returns how much of a soak's search is over, from 0 to 1, if one is under way.
func (a *Activity) Share(wall time.Time) (share float64, searching bool) {
	if a.soak == nil || a.soak.Phase != record.Searching {
		return 0, false
	}
	left := a.soak.LeftS - wall.Sub(a.soakAt).Seconds()
	return min(1-left/a.soak.ForS, 1), true
}

// Countdown follows a wait in real time.
type Countdown struct{ ends time.Time }

// NewCountdown begins the wait for a Retry-After at a wall time.
func NewCountdown(w *record.Wait, wall time.Time) Countdown {
	return Countdown{wall.Add(simtime.FromSeconds(w.RealS))}
}

// Left returns what remains of the wait, or zero.
func (c Countdown) Left(wall time.Time) time.Duration { return max(c.ends.Sub(wall), 0) }

// Words says how much is left, or "" once nothing is.
func (c Countdown) Words(wall time.Time) string {
	if left := c.Left(wall); left > 0 {
		return fmt.Sprintf("Retry-After: %.0f s left", math.Ceil(left.Seconds()))
	}
	return ""
}
