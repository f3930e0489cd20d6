package judge

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// judgeAnswers holds an expectation against the attempts of the step that it is about.
func (j *Judge) judgeAnswers(t *trial, step *scenarios.Step, x *scenarios.Expectation) {
	about := t.scenario.Steps[x.About]
	if about.Action != scenarios.Send && about.Action != scenarios.Redeliver {
		j.judgeRequests(t, step, x)
		return
	}
	if x.Delivery != "" && x.Delivery != record.Pending && !x.Advised {
		delete(t.owed, x.About)
	}
	j.judgeDeliveries(t, step, x)
}

func (j *Judge) judgeWebhooks(t *trial, step *scenarios.Step, x *scenarios.Expectation) {
	for _, w := range t.webhooksCalled(x.To) {
		if w.state != x.Webhook {
			actual := fmt.Sprintf("%s, after %d failed attempts in a row", w.state, w.failures)
			t.unmet(step, x, "webhook "+w.name+" "+x.Webhook, actual, nil)
		}
	}
}

func (t *trial) concerns(x *scenarios.Expectation) func(webhookID string) bool {
	chosen := t.webhooksCalled(x.To)
	return func(id string) bool {
		return slices.ContainsFunc(chosen, func(w *webhook) bool { return w.id == id })
	}
}

func (j *Judge) judgeDeliveries(t *trial, step *scenarios.Step, x *scenarios.Expectation) {
	concerns, judged := t.concerns(x), 0
	for _, d := range t.steps[x.About].deliveries {
		if concerns(d.webhook) {
			judged++
			j.judgeDelivery(t, step, x, d)
		}
	}
	expectsNone := x.Delivery == scenarios.NoDelivery || x.Attempts != nil && *x.Attempts == 0
	if judged == 0 && !expectsNone {
		t.unmet(step, x, "a delivery", "none was made: the event was lost, or the webhook is disabled or does not subscribe to it", nil)
	}
}

func (j *Judge) judgeDelivery(t *trial, step *scenarios.Step, x *scenarios.Expectation, d *delivery) {
	var last *record.Attempt
	if n := len(d.attempts); n > 0 {
		last = d.attempts[n-1]
	}
	actual := func() string {
		if last == nil {
			return d.state + ", with no attempt made"
		}
		return fmt.Sprintf("%s, after attempt %d got %s", d.state, len(d.attempts), last.Answer())
	}
	switch {
	case x.Delivery != "" && x.Delivery != d.state:
		j.wrongAnswer(t, step, x, "delivery "+x.Delivery, actual(), last)
	case x.Attempts != nil && *x.Attempts != len(d.attempts):
		t.unmet(step, x, "attempts: "+strconv.Itoa(*x.Attempts), actual(), last)
	case last == nil:
		if x.Status != nil || x.Statuses != nil || x.Waits != nil || x.Latency != nil || x.Signatures > 0 {
			t.unmet(step, x, "an attempt to judge", actual(), nil)
		}
	case x.Status != nil && !x.Status.Match(last):
		j.wrongAnswer(t, step, x, x.Status.String(), answerOf(last), last)
	default:
		t.judgeSeries(step, x, d.attempts)
	}
}

func (j *Judge) judgeRequests(t *trial, step *scenarios.Step, x *scenarios.Expectation) {
	concerns := t.concerns(x)
	answers := slices.DeleteFunc(slices.Clone(t.steps[x.About].requests), func(a *record.Attempt) bool { return !concerns(a.WebhookID) })
	if len(answers) == 0 {
		t.unmet(step, x, "a request to judge", "none was sent", nil)
		return
	}
	if x.Status != nil {
		// Of the copies of one genuine request, the receiver need only take one.
		taken := map[int64]bool{}
		for _, a := range answers {
			taken[a.DeliveryID] = taken[a.DeliveryID] || x.Status.Match(a) && !a.Counterfeit
		}
		for _, a := range answers {
			harmless := a.Error == "" && a.Status != http.StatusGone
			if !x.Status.Match(a) && (!taken[a.DeliveryID] || !harmless) {
				j.wrongAnswer(t, step, x, x.Status.String(), answerOf(a), a)
			}
		}
	}
	t.judgeSeries(step, x, answers)
	t.doubted = t.doubted || slices.ContainsFunc(answers, j.trouble.isNewlySlow)
}

// judgeSeries holds what concerns a run of attempts as a whole against them.
func (t *trial) judgeSeries(step *scenarios.Step, x *scenarios.Expectation, attempts []*record.Attempt) {
	last := attempts[len(attempts)-1]
	for _, a := range attempts {
		if x.Latency != nil && a.Error == "" && simtime.FromSeconds(a.DurationMS/1000) > *x.Latency {
			t.unmet(step, x, "an answer within "+simtime.Format(*x.Latency), a.Answer()+" after "+record.Latency(a.DurationMS), a)
		}
	}
	if x.Statuses != nil {
		t.judgeStatuses(step, x, attempts)
	}
	if x.Waits != nil {
		t.judgeWaits(step, x, attempts)
	}
	if x.Signatures == 0 {
		return
	}
	if n := len(strings.Fields(last.Request.Headers.Get(signature.StandardHeader))); n != x.Signatures {
		t.unmet(step, x, "signatures: "+strconv.Itoa(x.Signatures), strconv.Itoa(n), last)
	}
}

func (t *trial) judgeStatuses(step *scenarios.Step, x *scenarios.Expectation, attempts []*record.Attempt) {
	var answers []string
	same := len(attempts) == len(x.Statuses)
	for i, a := range attempts {
		answers = append(answers, a.Answer())
		same = same && x.Statuses[i:i+1].Match(a)
	}
	if !same {
		t.unmet(step, x, "the answers "+strings.Join(x.Statuses, ", "), strings.Join(answers, ", "), attempts[len(attempts)-1])
	}
}

func (t *trial) judgeWaits(step *scenarios.Step, x *scenarios.Expectation, attempts []*record.Attempt) {
	var expected, waits []string
	same := true
	for _, a := range attempts {
		if a.Outcome != record.Retry {
			continue
		}
		wait, n := simtime.FromSeconds(a.WaitS), len(waits)
		same = same && n < len(x.Waits) && x.Waits[n].Least <= wait && wait <= x.Waits[n].Most
		waits = append(waits, simtime.Format(wait))
	}
	if same && len(waits) == len(x.Waits) {
		return
	}
	for _, wait := range x.Waits {
		expected = append(expected, wait.Words)
	}
	t.unmet(step, x, "the waits "+strings.Join(expected, ", "), "the waits ["+strings.Join(waits, ", ")+"]", attempts[len(attempts)-1])
}

// judgeInjections holds the extra requests of a send against their right answers.
func (j *Judge) judgeInjections(t *trial, step *scenarios.Step, index int) {
	for _, a := range t.steps[index].injected {
		if a.Outcome == record.Right {
			continue
		}
		f := newFinding(record.Fail, diagnosis.Unmet, "", a.Expected, answerOf(a))
		f.Advice = diagnosis.OfInjection(a).Advice()
		switch {
		case askedForTime(a):
			f.Status, f.problem = record.Unverified, diagnosis.AskedForTime
		case a.Counterfeit && a.Error == record.ErrClosed:
			f = newFinding(record.Warn, diagnosis.Closes, "", a.Expected, answerOf(a))
		case a.Counterfeit && a.Accepted():
			f.problem = diagnosis.AcceptedForgery
		case a.Injected == sender.Duplicate:
			f.problem = diagnosis.TurnedAway
		}
		f.Line, f.Attempt = step.Line, a
		f.Sent = "a " + a.Injected + " copy of " + a.EventType
		t.add(f)
		t.doubted = true
	}
}

// askedForTime reports whether a request ended on a Retry-After that was not waited out.
func askedForTime(a *record.Attempt) bool { return a.Outcome == record.Unverified && a.Error == "" }

// unmet notes an expectation that only the scenario's author can explain.
func (t *trial) unmet(step *scenarios.Step, x *scenarios.Expectation, expected, actual string, a *record.Attempt) {
	f := newFinding(record.Fail, diagnosis.Unmet, "", expected, actual)
	f.Advice, f.Attempt = t.authored(step), a
	if a != nil {
		f.Sent = a.EventType
	}
	t.miss(step, x, f)
}

// wrongAnswer notes an attempt that did not end as expected. a is nil if none was made.
func (j *Judge) wrongAnswer(t *trial, step *scenarios.Step, x *scenarios.Expectation, expected, actual string, a *record.Attempt) {
	if a == nil || a.Simulated() {
		t.unmet(step, x, expected, actual, a)
		return
	}
	f := explainAnswer(a, x, t.authored(step))
	f.Expected, f.Actual, f.Attempt = expected, actual, a
	f.Sent = describe(t.scenario.Steps[x.About], j.events[a.EventID])
	if a.Status/100 == 5 || a.Error != "" {
		f.output = t.steps[x.About].output()
	}
	f.recurrence = recursAsError(t, t.scenario.Steps[x.About], f)
	t.doubted = true
	t.miss(step, x, f)
}

// miss adds the finding of an expectation, and ends the trial if later steps build on this one.
func (t *trial) miss(step *scenarios.Step, x *scenarios.Expectation, f finding) {
	f.Line, f.step = x.Line, step
	f.softenIf(x.Advised)
	t.add(f)
	standsAlone := step.Action == scenarios.Request && step.As == "" && f.problem != diagnosis.Hangs
	if f.Status == record.Unverified || f.Status == record.Fail && !standsAlone {
		t.over = true
	}
}

// explainAnswer says what is wrong with an answer that x does not allow.
func explainAnswer(a *record.Attempt, x *scenarios.Expectation, authored diagnosis.Advice) finding {
	explained := func(status string, p diagnosis.Problem, fact string) finding {
		return newFinding(status, p, fact, "", "")
	}
	wantsRefusal := slices.Contains(x.Status, scenarios.StatusRefused) && !slices.Contains(x.Status, scenarios.StatusAccepted)
	wantsSuccess := x.Delivery == record.Succeeded || slices.Contains(x.Status, scenarios.StatusAccepted)
	switch {
	case askedForTime(a):
		return explained(record.Unverified, diagnosis.AskedForTime, diagnosis.RetryAfterWords(a))
	case a.Error == record.ErrTimeout && a.Extra():
		f := explained(record.Fail, diagnosis.Hangs, "")
		if !a.Counterfeit {
			f.Advice = f.Then(authored)
		}
		return f
	case a.Status == http.StatusGone:
		return explained(record.Fail, diagnosis.Gone, "")
	case a.Accepted() && a.Counterfeit:
		if isPage(a) {
			authored = diagnosis.OrAPage.Then(authored)
		}
		return finding{Finding: record.Finding{Status: record.Fail}, problem: diagnosis.AcceptedForgery, Advice: authored}
	case wantsRefusal && a.Status/100 == 5:
		return explained(record.Warn, diagnosis.Throws, a.Answer())
	case wantsRefusal && a.Error == record.ErrClosed:
		return explained(record.Warn, diagnosis.Closes, "")
	case wantsRefusal && a.Error == "" && !a.Accepted():
		return explained(record.Fail, diagnosis.NoRefusal, a.Answer())
	case wantsRefusal && a.Error != "":
		authored = diagnosis.OfAnswer(a).Advice()
	case wantsSuccess && !a.Accepted():
		if authored.Cause == "" {
			authored = diagnosis.OfAnswer(a).Advice()
		}
		authored.Fix = diagnosis.Fill(authored.Fix, a)
		return finding{Finding: record.Finding{Status: record.Fail}, problem: diagnosis.TurnedAway, Advice: authored}
	}
	return finding{Finding: record.Finding{Status: record.Fail}, problem: diagnosis.Unmet, Advice: authored}
}

// output returns what the receiver wrote during the step.
func (s *sent) output() string {
	for _, p := range s.processes {
		if p.Change == record.Wrote {
			return p.Output
		}
	}
	return ""
}
