package scenarios

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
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
	// grave makes even an advised probe fail: ordinary deliveries no longer work.
	grave bool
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

// then adds other's words after a's.
func (a advice) then(other advice) advice {
	return advice{strings.TrimSpace(a.cause + " " + other.cause), strings.TrimSpace(a.fix + " " + other.fix)}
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

func (t *trial) failed() bool {
	return slices.ContainsFunc(t.findings, func(f finding) bool { return f.Status == record.Fail })
}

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
		f.advice = advice{"The receiver never answers this request.", "Answer on every path, error handlers too. An exception in an async handler often leaves the request open."}
		if !refusalWanted {
			f.advice = f.then(s.advice.or(t.sc.advice))
		}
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
	case wrongStatus && !t.checking && a.Status == http.StatusTooManyRequests && a.Extra():
		f.advice = advice{"The receiver answers " + a.Answer() + " without a Retry-After.", "Add Retry-After, or let the webhook route through the rate limiter."}
	case f.cause == "" && !a.Accepted() && !simulated(a) && (x.delivery == record.Succeeded || slices.Contains(x.status, statusAccepted)):
		f.advice = adviceOf(diagnosis.OfAnswer(a))
	}
	if x.advised {
		f.Status = record.Warn
	}
	if wrongStatus && refusalWanted && a.Accepted() && x.about.tamper.counterfeit() {
		f.root = rootForgeries
	}
	t.found(f)
	// A request stands alone, so the next can still tell something. Other steps
	// build on each other.
	if f.Status == record.Fail && (s.action != doRequest || s.as != "") {
		t.over = true
	}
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
