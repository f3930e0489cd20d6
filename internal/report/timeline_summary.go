package report

import (
	"cmp"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/shell"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// tally keeps what the summary of a run of deliveries needs beyond its counts.
type tally struct {
	ended, failures int
	paused          map[string]bool
	// failure is the last failed attempt that reached the receiver's address,
	// and simulated the last that did not.
	failure, simulated *record.Attempt
	// lost holds each webhook's last delivery whose answer was lost, and repeat
	// is the last refusal of such a delivery, which the receiver had accepted.
	lost   map[string]int64
	repeat *record.Attempt
	// missed holds the first extra request of each kind that got no right answer.
	missed []*record.Attempt
}

func (t *tally) webhook(w *record.Webhook) {
	if t.paused == nil {
		t.paused = map[string]bool{}
	}
	if w.State == record.Paused {
		t.paused[w.WebhookID] = true
	} else {
		delete(t.paused, w.WebhookID)
	}
}

func (t *tally) attempt(a *record.Attempt) {
	switch {
	case a.Outcome == record.Succeeded:
		t.ended++
	case a.Outcome == record.Right, a.Extra() && a.WaitS > 0:
	case a.Extra():
		for _, seen := range t.missed {
			if seen.Injected == a.Injected {
				return
			}
		}
		t.missed = append(t.missed, a)
	default:
		t.failures++
		if a.Outcome == record.Exhausted {
			t.ended++
		}
		if a.Simulated() {
			t.simulated = a
		} else {
			t.failure = a
		}
		if a.Injected == sender.LostAnswer {
			if t.lost == nil {
				t.lost = map[string]int64{}
			}
			t.lost[a.WebhookID] = a.DeliveryID
		}
		if t.lost[a.WebhookID] == a.DeliveryID && a.Refused() {
			t.repeat = a
		}
	}
}

func (t *timeline) summary(s *record.Summary) {
	if !t.Quiet {
		t.printf("")
	}
	undelivered := s.Exhausted + s.Pending + s.Cancelled
	judged := t.run.Command != "demo" && t.run.Command != "serve"
	word, colour := "OK", text.Green
	switch {
	case ending(s) != "":
		word, colour = ending(s), text.Yellow
	case !judged:
		word = "DONE"
	case undelivered+s.Injected.Wrong > 0:
		word, colour = "FAILED", text.Red
	case s.Injected.Unverified > 0:
		word, colour = "UNVERIFIED", text.Yellow
	}
	deliveries := counted(s.Succeeded, "succeeded", s.Exhausted, "exhausted", s.Pending, "pending", s.Cancelled, "cancelled")
	t.printf("%s  Deliveries: %s.%s", t.paint(colour, word), cmp.Or(deliveries, "none"),
		prefixed(" Injected requests: ", strings.TrimPrefix(counted(s.Injected.Right, "right", s.Injected.Wrong, "wrong", s.Injected.Unverified, "unverified")+".", ".")))
	attempts := text.Count(s.Attempts, "attempt", "attempts")
	if s.ElapsedS > 0 {
		attempts += " over " + record.Span(s.ElapsedS) + " of simulated time,"
	}
	t.printf("%s in %s. Seed %d.", attempts, record.Latency(s.DurationMS), t.run.Seed)
	if t.large() {
		t.load.print(t.Console, s)
	}
	if judged && ending(s) == "" {
		t.advise(undelivered > 0)
	}
}

// advise says what went wrong and what to do next.
func (t *timeline) advise(undelivered bool) {
	explained := false
	explain := func(d diagnosis.Diagnosis) {
		explained = true
		t.printf("")
		t.causeAndFix(d)
	}
	switch {
	case undelivered && t.tally.repeat != nil:
		duplicate := *t.tally.repeat
		duplicate.Injected = sender.Duplicate
		explain(diagnosis.OfInjection(&duplicate))
	case undelivered && t.tally.failure != nil:
		explain(diagnosis.OfAnswer(t.tally.failure))
		if t.tally.failure.Injected == sender.Reorder && t.tally.failure.Error == "" {
			t.field("", "Note", "This event was sent out of order. If the same command passes without reorder, that is the cause: answer 2xx to an early or a late event, and keep the newest state.")
		}
	case undelivered && t.tally.simulated != nil:
		explain(diagnosis.Diagnosis{
			Cause: "The simulated failures outlasted the attempts; the receiver itself refused nothing.",
			Fix:   "In production, redeliver what was exhausted, or catch up from the event feed.",
		})
	}
	if len(t.tally.paused) > 0 {
		t.field("", "Cost", "In production the webhook stays paused, and its events pile up, until an administrator resumes it.")
	}
	for _, a := range t.tally.missed {
		if a.Outcome == record.Wrong || !undelivered {
			explain(diagnosis.OfInjection(a))
		}
	}
	why := "finds the causes, and other faults"
	if !explained {
		why = "tests the rest of what production does"
	}
	t.printf("\n%s%s", t.paint(text.Bold, "Next      "), "sursa-sim check --to "+shell.Argument(t.run.URL))
	t.printf("          %s", t.paint(text.Dim, why))
}
