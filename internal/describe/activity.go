package describe

import (
	"cmp"
	"fmt"
	"math"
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
	planned, requests int
	// begun holds the scenarios that have started; one may start more than once.
	begun    map[string]bool
	scenario string
	// sweeps holds the latest case of each scenario that is a sweep.
	sweeps     map[string]*record.Fault
	retryAfter Countdown
	lastRecord time.Time
	// soak is the latest word of a soak, which came at soakAt.
	soak   *record.Soak
	soakAt time.Time
}

// Add takes the next record, which came at a wall time.
func (a *Activity) Add(r record.Record, wall time.Time) {
	if a.begun == nil {
		a.begun, a.sweeps = map[string]bool{}, map[string]*record.Fault{}
	}
	if scenario := ledger.ScenarioOf(r); scenario != record.ByControl {
		a.scenario = cmp.Or(scenario, a.scenario)
	}
	switch r := r.(type) {
	case *record.Progress, *record.Event, *record.Reading:
		return // a wait for the sources goes on through these
	case *record.Run:
		a.planned = r.Scenarios
	case *record.Soak:
		a.soak, a.soakAt = r, wall
	case *record.Step:
		a.begun[r.Scenario] = true
	case *record.Attempt:
		a.requests++
	case *record.Wait:
		a.retryAfter = NewCountdown(r, wall)
	case *record.Fault:
		if r.Case > 0 && r.Cases > 0 {
			a.sweeps[a.scenario] = r
		}
	}
	a.lastRecord = wall
}

// Words says how far the run has come, as in "52 of 70: dependency/cut, fault 7 of 22".
func (a *Activity) Words(wall time.Time) string {
	words := "Starting"
	if len(a.begun) > 0 {
		words = fmt.Sprintf("%d of %d: %s", min(len(a.begun), a.planned), a.planned, a.scenario)
	}
	if sweep := a.sweeps[a.scenario]; sweep != nil {
		words += fmt.Sprintf(", fault %d of %d", sweep.Case, sweep.Cases)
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
	if silence := wall.Sub(a.lastRecord); silence >= longSilence {
		words += fmt.Sprintf(", %s: %d s", a.waiting(), silence/time.Second)
	}
	return words
}

// Share returns how much of a soak's search is over, from 0 to 1, if one is under way.
func (a *Activity) Share(wall time.Time) (share float64, searching bool) {
	if a.soak == nil || a.soak.Phase != record.Searching {
		return 0, false
	}
	left := a.soak.LeftS - wall.Sub(a.soakAt).Seconds()
	return min(1-left/a.soak.ForS, 1), true
}

func (a *Activity) waiting() string {
	if a.soak != nil {
		return "waiting" // it may be in a pause of its own
	}
	return "waiting for the receiver"
}

// Countdown follows a Retry-After that is being waited out in real time.
type Countdown struct{ ends time.Time }

// NewCountdown begins a wait at a wall time.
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
