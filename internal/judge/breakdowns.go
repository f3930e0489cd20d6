package judge

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Breakdown is a time when the receiver stopped serving.
type Breakdown struct {
	// Problem is Died, WornOut, Banned or Throttled.
	Problem diagnosis.Problem
	// Requests counts those that it had answered since it was started.
	Requests int
	refusal  *record.Attempt
	death    *record.Process
	output   string
	// onNewSecret is set if it has accepted nothing since it was started after a rotation.
	onNewSecret bool
}

// Breakdown returns the last time that the receiver stopped serving.
func (j *Judge) Breakdown() Breakdown { return *j.trouble.latest }

// halted notes that the receiver stopped serving while t, which may be nil, was in hand.
func (j *Judge) halted(t *trial) {
	h, r := &j.trouble, &j.Receiver
	o := &Breakdown{Requests: r.Requests, refusal: r.Refusal, death: r.Death}
	o.onNewSecret = t != nil && t.scenario.Has(scenarios.Rotate) && r.Started > t.began && !r.Serving()
	if r.UntilTrouble > 0 {
		o.Requests = r.UntilTrouble - 1
	}
	switch a := r.Refusal; {
	case a == nil, r.Death != nil:
		o.Problem = diagnosis.Died
	case a.Error != "" && a.Error != record.ErrTimeout, a.Status == http.StatusBadGateway:
		o.Problem = diagnosis.Died
	case a.Status == http.StatusTooManyRequests, sender.NamesTime(a):
		o.Problem = diagnosis.Throttled
	case a.Refused() && r.Forged > r.Started:
		o.Problem = diagnosis.Banned
	default:
		o.Problem = diagnosis.WornOut
	}
	o.output = j.Receiver.Output
	if r.Death != nil {
		o.output = r.Death.Output
	}
	h.latest, h.unexplained, h.silentDeath = o, cmp.Or(h.unexplained, o), nil
	// It may refuse everything by now, so the trials since its last 2xx must be played again.
	for _, other := range j.trials {
		other.void = other.void || other == t || other.lastSent > r.Accepted
	}
}

// finding describes the breakdown as nobody's fault in particular.
func (o *Breakdown) finding() finding {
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
		f.Actual = nameOf(o.death) + " died: " + o.death.How
	} else if o.refusal != nil {
		f.Actual, f.Attempt = answerOf(o.refusal), o.refusal
	}
	return f
}

// blame makes the latest breakdown a trial's finding.
func (j *Judge) blame(t *trial, proven bool) {
	o := j.trouble.latest
	j.trouble.unexplained = nil
	f := o.finding()
	problem, fact := o.Problem, ""
	switch {
	case o.Problem == diagnosis.Died && proven:
		// An advised probe only warns of a death that it is known to have caused.
		problem, f.grave = diagnosis.DiedOfIt, false
	case o.Problem == diagnosis.Died:
		problem = diagnosis.DiedDuring
	case o.onNewSecret && o.Problem != diagnosis.Throttled:
		problem, fact, f.Status = diagnosis.NewSecret, o.refusal.Answer(), record.Fail
	case o.Problem == diagnosis.WornOut && proven:
		problem, fact = diagnosis.Wedged, o.refusal.Answer()
	// In a user's scenario, a receiver that has first taken many events has more likely worn out.
	case o.Problem == diagnosis.WornOut && (t.scenario.Focused || len(j.taken) < manyEvents):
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
	if !t.scenario.Disturbs() {
		for _, e := range t.events {
			j.faults.fatalTypes = appendNew(j.faults.fatalTypes, e.EventType)
		}
	}
	t.findings = slices.Insert(t.findings, 0, f)
	t.over, t.void, t.blamed, t.assertions = true, false, true, nil
}

func forges(sc *scenarios.Scenario) bool {
	return slices.ContainsFunc(sc.Steps, func(s *scenarios.Step) bool {
		return s.Tamper.Counterfeit() && s.Tamper.Body != scenarios.BodyHalf
	})
}
