package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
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

// Outage is a time when the receiver stopped serving.
type Outage struct {
	// Problem is Died, WornOut, Banned or Throttled.
	Problem diagnosis.Problem
	// Requests counts those that it had answered since it was started.
	Requests int
	refusal  *record.Attempt
	death    *record.Process
	output   string
}

// Outage returns the last time that the receiver stopped serving.
func (j *Judge) Outage() Outage { return *j.health.latest }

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

// halted notes that the receiver stopped serving while t, which may be nil, was in hand.
func (j *Judge) halted(t *trial) {
	h := &j.health
	o := &Outage{Requests: h.requests, refusal: h.refusal, death: h.death}
	if h.untilTrouble > 0 {
		o.Requests = h.untilTrouble - 1
	}
	switch a := h.refusal; {
	case a == nil, h.death != nil:
		o.Problem = diagnosis.Died
	case a.Error != "" && a.Error != record.ErrTimeout, a.Status == http.StatusBadGateway:
		o.Problem = diagnosis.Died
	case a.Status == http.StatusTooManyRequests, sender.NamesTime(a):
		o.Problem = diagnosis.Throttled
	case a.Refused() && h.forgeries > 0:
		o.Problem = diagnosis.Banned
	default:
		o.Problem = diagnosis.WornOut
	}
	o.output = j.faults.output
	if h.death != nil {
		o.output = h.death.Output
	}
	h.latest, h.unexplained, h.deathUnreported = o, cmp.Or(h.unexplained, o), false
	// What a receiver in this state has answered proves nothing, a refusal least of all.
	for _, other := range j.trials {
		other.void = other.void || other == t || other.lastSent > h.lastAccepted
	}
}

// finding describes the outage as nobody's fault in particular.
func (o *Outage) finding() finding {
	fact := countRequests(o.Requests)
	status := record.Fail
	switch o.Problem {
	case diagnosis.Throttled:
		fact += " it answers " + o.refusal.Answer() + " with " + diagnosis.RetryAfterWords(o.refusal)
		status = record.Unverified
	case diagnosis.Banned:
		status = record.Unverified
	}
	f := newFinding(status, o.Problem, fact, "a receiver that goes on accepting ordinary deliveries", "")
	f.output, f.grave = o.output, true
	if o.death != nil {
		f.Actual = fmt.Sprintf("the %s died: %s", o.death.Name, o.death.How)
	} else if o.refusal != nil {
		f.Actual, f.Attempt = answerOf(o.refusal), o.refusal
	}
	return f
}

// blame lays the latest outage at a trial's door.
func (j *Judge) blame(t *trial, proven bool) {
	o := j.health.latest
	j.health.unexplained = nil
	f := o.finding()
	problem, fact := o.Problem, ""
	switch {
	case o.Problem == diagnosis.Died && proven:
		// An advised probe excuses a death only if it is surely the cause.
		problem, f.grave = diagnosis.DiedOfIt, false
	case o.Problem == diagnosis.Died:
		problem = diagnosis.DiedDuring
	case o.Problem == diagnosis.WornOut && proven:
		problem, fact = diagnosis.Wedged, o.refusal.Answer()
	// In a user's scenario, a receiver that has first taken many events has more likely worn out.
	case o.Problem == diagnosis.WornOut && (j.Probing || len(j.taken) < manyEvents):
		problem, fact = diagnosis.WedgedMaybe, o.refusal.Answer()
	}
	if problem != o.Problem {
		f.problem, f.Advice = problem, problem.Explain(fact)
	}
	if len(t.findings) > 0 {
		own := t.findings[len(t.findings)-1]
		f.Sent, f.Line, f.step = own.Sent, own.Line, own.step
		if own.step != nil && own.problem == diagnosis.TurnedAway && f.Status == record.Fail {
			f.Advice = t.authored(own.step).Then(f.Advice)
		}
	} else if proven && !forges(t.scenario) {
		f.Advice = diagnosis.Advice{Fix: t.scenario.Fix}.Then(f.Advice)
	}
	t.findings = slices.Insert(t.findings, 0, f)
	t.over, t.void, t.looks = true, false, nil
}

func forges(sc *scenarios.Scenario) bool {
	return slices.ContainsFunc(sc.Steps, func(s *scenarios.Step) bool {
		return s.Tamper.Counterfeit() && s.Tamper.Body != scenarios.BodyHalf
	})
}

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
