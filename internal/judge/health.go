package judge

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// An answer is slow past slowMS, if the first one took less than promptMS.
	slowMS, promptMS = 2000, 500
)

// health is how the receiver as a whole has been doing.
type health struct {
	// requests and forgeries count those since it was last started.
	requests, forgeries int
	// lastAccepted is the latest 2xx to a genuine request, and untilTrouble how
	// many requests had been made when answers first went wrong after it.
	lastAccepted moment
	untilTrouble int
	firstMS      float64
	// refusal is the latest control's attempt, unless that was accepted.
	refusal *record.Attempt
	// whileStarting holds the 503s that came before its first 2xx, which are no limiter's.
	whileStarting []*record.Attempt
	// askedSince is set by a control, and cleared by the next request of a step.
	askedSince bool
	// death is the process that ended by itself, until one is started.
	death *record.Process
	// deathUnreported is set until that has halted the play, or a fault explains it.
	deathUnreported bool
	// notStarted is the last process that did not come up.
	notStarted *record.Process
	// latest is the last time that it stopped serving, and unexplained the first
	// that no trial has been blamed for.
	latest, unexplained *Outage
	// lapses holds a finding for each lesser trouble: a limiter, slowness, a leak.
	lapses []finding
	// formats holds whether each half-forged request was accepted.
	formats map[string]bool
}

// noteAnswer takes every attempt.
func (j *Judge) noteAnswer(a *record.Attempt, genuine bool) {
	h := &j.health
	if a.Simulated() {
		return
	}
	h.requests++
	if a.Counterfeit {
		h.forgeries++
	}
	j.noteLeaks(a)
	if a.Status == http.StatusServiceUnavailable && h.lastAccepted <= j.faults.started {
		h.whileStarting = append(h.whileStarting, a)
	}
	switch {
	case genuine && a.Accepted():
		h.lastAccepted, h.untilTrouble = j.now, 0
		h.firstMS = cmp.Or(h.firstMS, a.DurationMS)
	case a.Outcome != record.Right && h.untilTrouble == 0:
		h.untilTrouble = h.requests
	}
	switch a.Injected {
	case record.ByControl:
		j.noteControl(a)
	case record.ForgedLegacy, record.ForgedStandard, record.ForgedBoth:
		if a.Accepted() || a.Refused() || a.Error == record.ErrClosed || a.Status == http.StatusInternalServerError {
			h.formats[a.Injected] = a.Accepted()
		}
	}
}

func (j *Judge) noteControl(a *record.Attempt) {
	h := &j.health
	h.askedSince = true
	if !a.Accepted() {
		h.refusal = a
		return
	}
	if h.refusal != nil && j.faults.last == 0 {
		j.noteLimiter(h.refusal)
	}
	h.refusal = nil
	j.sources.firstControl = cmp.Or(j.sources.firstControl, j.events[a.EventID])
	if h.isNewlySlow(a) && j.current != nil && j.current.doubted {
		f := newFinding(record.Warn, diagnosis.Slowed, countRequests(h.requests), "ordinary deliveries as prompt as at first", a.Answer()+" after "+record.Latency(a.DurationMS))
		f.Attempt = a
		h.lapse(f)
	}
}

func (h *health) isNewlySlow(a *record.Attempt) bool {
	return a.Accepted() && a.DurationMS > slowMS && h.firstMS < promptMS && !h.has(diagnosis.Slowed)
}

// noteLimiter takes an answer that was not the last word on its request.
func (j *Judge) noteLimiter(a *record.Attempt) {
	if !sender.Throttled(a) || slices.Contains(j.health.whileStarting, a) {
		return
	}
	answer := a.Answer() + " with " + diagnosis.RetryAfterWords(a)
	f := newFinding(record.Warn, diagnosis.Limiter, answer, "a Retry-After in whole seconds", answer+", after "+countRequests(j.health.requests-1))
	f.Attempt = a
	j.health.lapse(f)
	if t := j.current; t != nil && t.scenario.Invariants && !j.Probing && !t.has(diagnosis.Limiter) {
		t.add(f)
	}
}

func (h *health) has(p diagnosis.Problem) bool { return slices.ContainsFunc(h.lapses, is(p)) }
func (t *trial) has(p diagnosis.Problem) bool  { return slices.ContainsFunc(t.findings, is(p)) }

func is(p diagnosis.Problem) func(finding) bool {
	return func(f finding) bool { return f.problem == p }
}

func (h *health) lapse(f finding) {
	if !h.has(f.problem) {
		h.lapses = append(h.lapses, f)
	}
}

func countRequests(n int) string { return text.Count(n, "request", "requests") }

// verifies names the signatures that the receiver was seen to verify.
func (h *health) verifies() string {
	legacyForged, knowsLegacy := h.formats[record.ForgedLegacy]
	standardForged, knowsStandard := h.formats[record.ForgedStandard]
	bothForged, knowsBoth := h.formats[record.ForgedBoth]
	switch {
	case !knowsLegacy, !knowsStandard, h.unexplained != nil:
		return ""
	case !legacyForged && !standardForged:
		return "both"
	case !standardForged:
		return "standard"
	case !legacyForged:
		return "legacy"
	case !knowsBoth:
		return ""
	case bothForged:
		return "none"
	}
	return "either"
}
