package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

const (
	// largeRun is the number of deliveries from which a run is a load test: it
	// shows only its first failures, and ends with figures.
	largeRun = 50
	// largeRunLines bounds the failures and changes of state that it shows.
	largeRunLines = 30
)

// timeline prints deliveries attempt by attempt.
type timeline struct {
	*Console
	run       *record.Run
	webhooks  map[string]string // names by id
	tally     tally
	load      load
	lines     int
	current   int64  // the delivery whose heading stands above
	last      string // the failure shown last
	lastShown string // the answer on the line above
	wait      countdown
	// retryAt is when a paced wait ends in real time.
	retryAt time.Time
}

// Timeline returns the plain view of a run of deliveries.
func Timeline(c *Console) record.Sink {
	t := &timeline{Console: c, run: &record.Run{}, webhooks: map[string]string{}}
	return func(r record.Record) error {
		if _, ok := r.(*record.Delivery); ok {
			return nil
		}
		return c.locked(func() { t.add(r) })
	}
}

func (t *timeline) add(r record.Record) {
	switch r := r.(type) {
	case *record.Run:
		t.run = r
		t.progress(t.status)
		if !t.Quiet && r.URL != "" {
			t.printf("Sending to %s (seed %d, pace %s)", text.Safe(r.URL), r.Seed, text.Safe(r.Pace))
			if t.large() {
				t.printf("%s", t.paint(dim, fmt.Sprintf("Of %d deliveries, only failed attempts are shown.", r.Deliveries)))
			}
		}
	case *record.Step:
		if !t.Quiet && r.Caption != "" {
			t.printf("\n%s", t.paint(cyan, strings.Join(text.Wrap(text.Safe(r.Caption), 96), "\n")))
			t.current = 0
		}
	case *record.Webhook:
		t.webhooks[r.WebhookID] = r.Name
		t.tally.webhook(r)
		if words := change(r); words != "" && t.room() {
			t.printf("\n%s %s", t.paint(yellow, "Webhook "+text.Safe(r.Name)), words)
			t.field("  ", "Notice", prefixed("To the administrators: ", r.Notice))
			t.current = 0
		}
	case *record.Wait:
		t.wait.start(r)
		if t.room() {
			t.printf("      %s", t.paint(dim, "waiting "+record.Span(math.Ceil(r.RealS))+" in real time, as Retry-After asks (see --real-wait)"))
		}
	case *record.Attempt:
		t.tally.attempt(r)
		t.load.add(r)
		if r.Outcome == record.Retry && len(t.webhooks) == 1 {
			pace, _ := sender.ParsePace(t.run.Pace) // without one there is no countdown
			t.retryAt = time.Now().Add(min(simtime.FromSeconds(r.WaitS), time.Duration(pace)))
		}
		if fine := r.Outcome == record.Succeeded || r.Outcome == record.Right; (!fine || !t.large()) && t.room() {
			t.attempt(r)
		}
	case *record.Summary:
		t.summary(r)
	}
}

func (t *timeline) large() bool { return t.run.Deliveries > largeRun }

// room reports whether another line of the timeline may be printed.
func (t *timeline) room() bool {
	if t.Quiet || !t.large() {
		return !t.Quiet
	}
	if t.lines++; t.lines == largeRunLines+1 {
		t.printf("\n%s", t.paint(dim, "Further failures are only counted; --journal or --json keeps them all."))
	}
	return t.lines <= largeRunLines
}

func (t *timeline) status() string {
	if left := t.wait.words(); left != "" {
		return left
	}
	if t.run.Deliveries == 0 {
		return ""
	}
	if left := time.Until(t.retryAt); left > time.Second {
		return "Next attempt in " + simtime.Format(left.Round(time.Second))
	}
	return fmt.Sprintf("%d of %s done, %s", t.tally.ended,
		text.Count(t.run.Deliveries, "delivery", "deliveries"), text.Count(t.tally.failures, "failed attempt", "failed attempts"))
}

func (t *timeline) attempt(a *record.Attempt) {
	if a.DeliveryID != t.current {
		t.current = a.DeliveryID
		about := fmt.Sprintf("%s  sequence %d", text.Safe(a.EventID), a.Sequence)
		if len(t.webhooks) > 1 {
			about += "  webhook " + text.Safe(t.webhooks[a.WebhookID])
		}
		t.printf("\n%s  %s", t.paint(bold, text.Safe(a.EventType)), t.paint(dim, about))
	}
	label, next, colour := fmt.Sprintf("attempt %d", a.Attempt), a.Next(), red
	answer, latency, explanation, simulated := a.Answer(), record.Latency(a.DurationMS), "", false
	switch {
	case a.Outcome == record.Wrong:
		label, next = a.Injected, "wrong answer"
	case a.Extra():
		label = a.Injected
	case a.Injected == sender.Outage:
		answer, latency, simulated = "simulated outage", "", true
	case a.Injected == sender.LostAnswer && a.Response != nil:
		answer, simulated = fmt.Sprintf("%d, lost on its way back", a.Response.Status), true
	case a.Injected == sender.Scripted:
		latency, next = "", next+" [scripted answer]"
	case a.Injected == sender.Reorder:
		next += " [out of order]"
	case a.Injected != "":
		next += " [" + a.Injected + "]"
	}
	switch {
	case simulated: // our doing, so not in the colour of a fault
		colour = yellow
	case a.Outcome == record.Succeeded || a.Outcome == record.Right:
		colour = green
		if !a.Extra() {
			t.last = ""
		}
	default:
		explanation = cmp.Or(a.Detail, diagnosis.Gist(a.Response))
		if failure := answer + "\n" + explanation; failure != t.last {
			t.last = failure
		} else if explanation = ""; a.Attempt > 1 && !a.Extra() && t.lastShown == answer {
			answer = "the same"
		}
	}
	if answer != "the same" {
		t.lastShown = answer
	}
	t.printf("  %-9s %8s  %s %8s  %s", text.Safe(label), "+"+record.Span(a.ElapsedS),
		t.paint(colour, fmt.Sprintf("%-25s", text.Safe(answer))), latency, text.Safe(next))
	t.quote("      ", explanation, 6)
	if a.Outcome == record.Wrong {
		t.printf("      %s", t.paint(dim, "expected "+text.Safe(a.Expected)))
	}
}
