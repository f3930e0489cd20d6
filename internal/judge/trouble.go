package judge

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/health"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// An answer is slow past slowMS, if the first one took less than promptMS.
	slowMS, promptMS = 2000, 500
)

// trouble is what has gone wrong with the receiver as a whole.
type trouble struct {
	// firstMS is how long its first 2xx took.
	firstMS float64
	// silentDeath is a death that has not halted the play, and that no fault explains.
	silentDeath *Breakdown
	// latest is the last time that it stopped serving, and unexplained the first
	// that no trial has been blamed for.
	latest, unexplained *Breakdown
	// incidents holds a finding for each lesser trouble: a limiter, slowness, a leak.
	incidents []finding
	hooks     hookWatch
	// formats holds whether each half-forged request was accepted.
	formats map[string]bool
}

// noteAnswer takes every attempt, with the refusal of a control that came before it, if any.
func (j *Judge) noteAnswer(a, refusal *record.Attempt) {
	if a.Simulated() {
		return
	}
	j.noteLeaks(a)
	if health.Genuine(a) && a.Accepted() {
		j.trouble.firstMS = cmp.Or(j.trouble.firstMS, a.DurationMS)
	}
	switch a.Injected {
	case record.ByControl:
		if a.Accepted() {
			j.noteControl(a, refusal)
		}
	case record.OldSecret:
		if a.Accepted() {
			j.current.stop(untried(diagnosis.SecretNotTaken, "", "a receiver that holds the new secret", "it accepts the old one"))
		}
	case record.ForgedLegacy, record.ForgedStandard, record.ForgedBoth:
		if a.Accepted() || a.Refused() || a.Error == record.ErrClosed || a.Status == http.StatusInternalServerError {
			j.trouble.formats[a.Injected] = a.Accepted()
		}
	}
}

func (j *Judge) noteControl(a, refusal *record.Attempt) {
	h := &j.trouble
	if refusal != nil && j.Receiver.Disturbed == 0 {
		j.noteLimiter(refusal)
	}
	if h.isNewlySlow(a) && j.current != nil && j.current.doubted {
		f := newFinding(record.Warn, diagnosis.Slowed, countRequests(j.Receiver.Requests), "ordinary deliveries as prompt as at first", a.Answer()+" after "+record.Latency(a.DurationMS))
		f.Attempt = a
		h.noteIncident(f)
	}
}

func (h *trouble) isNewlySlow(a *record.Attempt) bool {
	return a.Accepted() && a.DurationMS > slowMS && h.firstMS < promptMS && !h.has(diagnosis.Slowed)
}

// noteLimiter takes an answer that was not the last word on its request.
func (j *Judge) noteLimiter(a *record.Attempt) {
	if !sender.Throttled(a) || slices.Contains(j.Receiver.Starting, a) {
		return
	}
	answer := a.Answer() + " with " + diagnosis.RetryAfterWords(a)
	f := newFinding(record.Warn, diagnosis.Limiter, answer, "a Retry-After in whole seconds", answer+", after "+countRequests(j.Receiver.Requests-1))
	f.Attempt = a
	j.trouble.noteIncident(f)
	if t := j.current; t != nil && t.scenario.Invariants && !t.scenario.Focused && !t.has(diagnosis.Limiter) {
		t.add(f)
	}
}

func (h *trouble) has(p diagnosis.Problem) bool { return slices.ContainsFunc(h.incidents, is(p)) }
func (t *trial) has(p diagnosis.Problem) bool   { return slices.ContainsFunc(t.findings, is(p)) }

func is(p diagnosis.Problem) func(finding) bool {
	return func(f finding) bool { return f.problem == p }
}

func (h *trouble) noteIncident(f finding) {
	if !h.has(f.problem) {
		h.incidents = append(h.incidents, f)
	}
}

func countRequests(n int) string { return text.Count(n, "request", "requests") }

// verifies names the signatures that the receiver was seen to verify.
func (h *trouble) verifies() string {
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
