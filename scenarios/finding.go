package scenarios

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/scenarios/diagnosis"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// maxFindings bounds those of one status that a result lists.
const maxFindings = 20

// finding is an unmet expectation with its explanation.
type finding struct {
	record.Finding
	advice
	// cost, if set, replaces the scenario's.
	cost string
	// needs is the flag that would verify it.
	needs string
	// root is the probe that would explain it, if that failed in the same way.
	root string
}

// The probes whose failure brings others down with it.
const (
	rootForgeries = "signature/wrong-secret"
	rootRepeats   = "duplicate/retry"
)

func adviceOf(d diagnosis.Diagnosis) advice { return advice{d.Cause, d.Fix} }

func (a advice) or(other advice) advice {
	return advice{cmp.Or(a.cause, other.cause), cmp.Or(a.fix, other.fix)}
}

func (t *trial) found(f finding) {
	same := 0
	for _, other := range t.findings {
		if other.Status == f.Status {
			same++
		}
	}
	if same < maxFindings {
		t.findings = append(t.findings, f)
	}
}

func (t *trial) worst() *finding {
	for _, status := range []string{record.Fail, record.Warn, record.Unverified} {
		if i := slices.IndexFunc(t.findings, func(f finding) bool { return f.Status == status }); i >= 0 {
			return &t.findings[i]
		}
	}
	return nil
}

func (t *trial) failed() bool { return t.worst() != nil && t.worst().Status == record.Fail }

func answerOf(a *record.Attempt) string {
	if a.Detail != "" {
		return a.Answer() + " (" + a.Detail + ")"
	}
	return a.Answer()
}

// sent says in words what a step sent.
func sent(s *step, a *record.Attempt) string {
	if s == nil || a == nil {
		return ""
	}
	what := a.EventType
	if s.of != "" {
		what += " again"
	}
	return strings.Join(append([]string{what}, s.tamper.words()...), ", ")
}

// unmet notes that x, which stands in step s, was not met; a, if set, is the
// attempt in question.
func (t *trial) unmet(s *step, x *expectation, expected, actual string, a *record.Attempt) {
	f := finding{
		Finding: record.Finding{Status: record.Fail, Line: x.line, Sent: sent(x.about, a), Expected: expected, Actual: actual, Attempt: a},
		advice:  s.advice.or(t.sc.advice),
	}
	wrongStatus := a != nil && x.status != nil && !x.status.match(a)
	refusalWanted := slices.Contains(x.status, statusRefused)
	switch {
	case a == nil:
	case a.Error == record.ErrTimeout && a.Extra() && wrongStatus:
		f.advice = advice{"The receiver never answers this request.", "Answer on every path, error handlers too. An exception in an async handler often leaves the request open."}.orIf(!refusalWanted, s, t)
		f.cost = "Each such request holds a connection; a genuine one fails all nine attempts and blocks the queue for 65 hours."
	case a.Status == http.StatusGone && wrongStatus:
		f.advice, f.cost = adviceOf(diagnosis.OfAnswer(a)), "One 410 to a real delivery, say after a wrong secret was deployed, disables the webhook and cancels all that waits."
	case a.Status/100 == 5 && wrongStatus && refusalWanted:
		f.Status, f.cost = record.Warn, "Anyone can make the handler throw, and forgeries look like outages in your monitoring."
		f.advice = advice{"The receiver fails with " + a.Answer() + " instead of refusing: an exception escapes.",
			"Catch what the verification throws and answer 400 or 401. Compare lengths in bytes before a constant-time comparison."}
	case a.Error != "" && a.Extra() && wrongStatus && (refusalWanted || f.cause == ""):
		f.advice = adviceOf(diagnosis.OfAnswer(a))
	case wrongStatus && refusalWanted && !a.Accepted():
		f.advice = advice{"The receiver answers " + a.Answer() + ", which is not a refusal.", "Answer 400 or 401 to a request that does not verify. Send 429 only with a Retry-After."}
		f.cost = "A delivery that fails to verify is hard to tell from other trouble in Sursa's list of attempts."
	case wrongStatus && !refusalWanted && (a.Status == http.StatusTooManyRequests || a.Status == http.StatusServiceUnavailable) && a.Extra():
		// A limiter that names no time says nothing of what the request tests.
		f.advice = advice{"The receiver answers " + a.Answer() + " without a Retry-After.", "Add Retry-After, or let the webhook route through the rate limiter."}.orIf(a.Status != http.StatusTooManyRequests, s, t)
	case f.cause == "" && !a.Accepted() && !simulated(a) && (x.delivery == record.Succeeded || slices.Contains(x.status, statusAccepted)):
		f.advice = adviceOf(diagnosis.OfAnswer(a))
	}
	if x.advised {
		f.Status = record.Warn
	}
	if wrongStatus && refusalWanted && a.Accepted() && x.about.tamper.forged() {
		f.root = rootForgeries
	}
	t.found(f)
	// A request stands alone, so the next can still tell something. Other steps
	// build on each other.
	if f.Status == record.Fail && (s.action != doRequest || s.as != "") {
		t.over = true
	}
}

// orIf yields to what the step or its scenario says, if they do and when is set.
func (a advice) orIf(when bool, s *step, t *trial) advice {
	if own := s.advice.or(t.sc.advice); when && own.cause != "" {
		return advice{a.cause + " " + own.cause, own.fix + " " + a.fix}
	}
	return a
}

// unanswered notes a request that got only a Retry-After.
func (t *trial) unanswered(s *step, x *expectation, a *record.Attempt) {
	t.over = true
	t.found(finding{
		Finding: record.Finding{
			Status: record.Unverified, Line: x.line, Sent: sent(s, a), Expected: x.status.String(),
			Actual: fmt.Sprintf("%s with Retry-After %s", a.Answer(), record.Span(a.RetryAfterS)), Attempt: a,
		},
		advice: advice{"The receiver asked for more time than is waited out, so it never gave its answer.", "Raise --real-wait, or let the webhook route through the rate limiter."},
		needs:  "--real-wait",
	})
}

// cannotSee notes an expectation that needs a flag which was not given.
func (t *trial) cannotSee(line int, expected, flag string) {
	if slices.ContainsFunc(t.findings, func(f finding) bool { return f.needs == flag }) {
		return
	}
	t.found(finding{
		Finding: record.Finding{Status: record.Unverified, Line: line, Expected: expected, Actual: "cannot be observed without " + flag},
		needs:   flag,
	})
}

// report turns a trial into a result.
func (r *Runner) report(t *trial) {
	sc := t.sc
	result := &record.Result{
		ID: sc.ID, Status: record.Pass, Name: sc.Name, File: sc.File, Advised: sc.Advised, Known: r.Known[sc],
		Rule: sc.Rule, DurationMS: float64(t.took.Microseconds()) / 1000, Output: t.lastWords,
	}
	for _, f := range t.findings {
		result.Findings = append(result.Findings, f.Finding)
	}
	if worst := t.worst(); worst != nil {
		result.Status, result.Cause, result.Fix = worst.Status, worst.cause, worst.fix
		result.Needs = t.missingFlags()
		r.partial = r.partial || slices.ContainsFunc(t.findings, func(f finding) bool { return f.Status == record.Unverified })
		switch flags := strings.Join(result.Needs, " and "); {
		case r.roots[worst.root] != nil:
			root := r.roots[worst.root]
			result.Follows, result.Cause, result.Fix, result.Cost = root.ID, "It follows from "+root.ID+". "+root.Cause, root.Fix, sc.Cost
		case worst.Status != record.Unverified:
			result.Cause = cmp.Or(result.Cause, "Expected "+worst.Expected+"; got "+worst.Actual+".")
			result.Cost = cmp.Or(worst.cost, sc.Cost)
		case result.Cause == "":
			result.Cause, result.Fix = "Part of it cannot be observed without "+flags+".", "Run it with "+flags+"."
		}
	}
	if t.skipped != "" && !t.failed() {
		result.Status, result.Cause, result.Fix, result.Cost, result.Needs, result.Findings = record.Skip, t.skipped, "", "", nil, nil
	}
	// Only the plainest forgery shows that nothing is verified.
	if worst := t.worst(); sc.File == "" && worst != nil && worst.root == sc.ID && (sc.ID != rootForgeries || worst.Line <= sc.steps[0].expects[0].line) {
		r.roots[sc.ID] = result
	}
	r.grade(result)
	if r.Repeat != nil && result.Status != record.Pass && result.Status != record.Skip {
		result.Repeat = r.hide(r.Repeat(sc))
	}
	for _, flag := range result.Needs {
		if result.Status != record.Fail && !slices.Contains(r.needs, flag) {
			r.needs = append(r.needs, flag)
		}
	}
	r.results.Add(result.Status)
	r.engine.Emit(result)
}

// grade applies advised, --strict and --known-failure.
func (r *Runner) grade(result *record.Result) {
	switch {
	case result.Known && result.Status == record.Pass:
		result.Status, result.Cause, result.Fix = record.Fail, "It passes, and is listed as a known failure.", "Remove it from --known-failure."
	case result.Status != record.Fail && result.Status != record.Warn:
	case result.Known, result.Advised && !r.Strict:
		result.Status = record.Warn
	case r.Strict:
		result.Status = record.Fail
	}
}

// missingFlags lists the flags that would verify the rest of the trial.
func (t *trial) missingFlags() []string {
	given := map[string]bool{flagHandled: t.Handled != nil, flagState: t.State != nil, flagExec: t.Process != nil, flagReconcile: t.Reconcile != nil}
	flags := slices.DeleteFunc(t.sc.Needs(), func(flag string) bool { return given[flag] })
	for _, f := range t.findings {
		if f.needs != "" && !slices.Contains(flags, f.needs) {
			flags = append(flags, f.needs)
		}
	}
	return flags
}

func (r *Runner) skipAll(all []*Scenario, why string) {
	for _, sc := range all {
		t := r.newTrial(sc)
		t.skipped, r.partial = why, true
		r.report(t)
	}
}
