package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// largeRun is the number of deliveries from which a run is a load test: it
	// shows only its first failures, and ends with figures.
	largeRun = 50
	// largeRunLines bounds the failures and changes of state that it shows.
	largeRunLines = 30
	// maxQueued bounds the waiting deliveries that a timeline remembers.
	maxQueued = 1000
)

// timeline prints deliveries attempt by attempt.
type timeline struct {
	*Console
	run       *record.Run
	webhooks  map[string]string // names by id
	tally     tally
	load      load
	lines     int
	current   heading // the delivery whose heading stands above
	last      string  // the failure shown last
	lastShown string  // the answer on the line above
	wait      describe.Countdown
	// queued holds waiting deliveries by event id, so that a fault which strikes a
	// first attempt can be printed under its delivery's heading.
	queued map[string]heading
	// retryAt is when a paced wait ends in real time.
	retryAt time.Time
}

// heading names a delivery.
type heading struct {
	webhookID, eventID, eventType string
	id, sequence                  int64
}

// Timeline returns the plain view of a run of deliveries.
func Timeline(c *Console) record.Sink {
	t := &timeline{Console: c, run: &record.Run{}, webhooks: map[string]string{}, queued: map[string]heading{}}
	return func(r record.Record) error { return c.locked(func() { t.add(r) }) }
}

func (t *timeline) add(r record.Record) {
	if ledger.IsIncident(r) && t.room() {
		t.incident(r)
	}
	switch r := r.(type) {
	case *record.Delivery:
		if r.State != record.Pending {
			delete(t.queued, r.EventID)
		} else if !t.large() && len(t.queued) < maxQueued {
			t.queued[r.EventID] = heading{r.WebhookID, r.EventID, r.EventType, r.DeliveryID, r.Sequence}
		}
	case *record.Run:
		t.run = r
		t.progress(func() []string { return []string{t.status()} })
		if !t.Quiet && r.URL == "" && r.Config != "" {
			t.printf("The settings are those of %s.", text.Safe(r.Config))
		}
		if !t.Quiet && r.URL != "" {
			t.printf("Sending to %s (seed %d, pace %s%s)", text.Safe(r.URL), r.Seed, text.Safe(r.Pace), prefixed(", with ", text.Safe(r.Config)))
			if t.large() {
				t.printf("%s", t.paint(text.Dim, fmt.Sprintf("Of %d deliveries, only failed attempts are shown.", r.Deliveries)))
			}
		}
	case *record.Step:
		if !t.Quiet && r.Caption != "" {
			t.printf("")
			for _, line := range t.Pen.Wrap(text.Safe(r.Caption), lineWidth) {
				t.printf("%s", t.paint(text.Cyan, line))
			}
			t.current = heading{}
		}
	case *record.Webhook:
		t.webhooks[r.WebhookID] = r.Name
		t.tally.webhook(r)
		if words := change(r); words != "" && t.room() {
			t.printf("\n%s %s", t.paint(text.Yellow, "Webhook "+text.Safe(r.Name)), words)
			t.field("  ", "Notice", prefixed("To the administrators: ", r.Notice))
			t.current = heading{}
		}
	case *record.Wait:
		t.wait = describe.NewCountdown(r, time.Now())
		if t.room() {
			t.printf("      %s", t.paint(text.Dim, "waiting "+record.Span(math.Ceil(r.RealS))+" in real time, as Retry-After asks (see --real-wait)"))
		}
	case *record.Attempt:
		t.tally.attempt(r)
		t.load.add(r)
		if r.Outcome == record.Succeeded || r.Outcome == record.Exhausted {
			delete(t.queued, r.EventID)
		}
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
	t.lines++
	if t.lines == largeRunLines+1 {
		t.printf("\n%s", t.paint(text.Dim, "Further failures are only counted; --journal or --json keeps them all."))
	}
	return t.lines <= largeRunLines
}

func (t *timeline) status() string {
	if left := t.wait.Words(time.Now()); left != "" {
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

// turnTo prints a delivery's heading, unless it stands above.
func (t *timeline) turnTo(h heading) {
	if h == t.current {
		return
	}
	t.current = h
	about := fmt.Sprintf("%s  sequence %d", text.Safe(h.eventID), h.sequence)
	if len(t.webhooks) > 1 {
		about += "  webhook " + text.Safe(t.webhooks[h.webhookID])
	}
	t.printf("\n%s  %s", t.paint(text.Bold, text.Safe(h.eventType)), t.paint(text.Dim, about))
}

var incidentColours = map[describe.Tone]text.Ink{describe.Harm: text.Yellow, describe.Trouble: text.Red, describe.Relief: text.Cyan, describe.Neutral: text.Dim}

// incident prints a fault, a change of a process or a call.
func (t *timeline) incident(r record.Record) {
	elapsed, eventIDs := ledger.Circumstances(r)
	h := describe.Incident(r)
	if len(eventIDs) > 0 && !slices.Contains(eventIDs, t.current.eventID) {
		if waiting, ok := t.queued[eventIDs[0]]; ok {
			t.turnTo(waiting)
		} else {
			h.Words += " (for " + strings.Join(eventIDs, ", ") + ")"
		}
	}
	lead := fmt.Sprintf("  %-10s %7s  ", text.Safe(h.Label), "+"+record.Span(elapsed))
	for _, line := range t.Pen.Wrap(h.Sign+" "+text.Excerpt(h.Words, 400), lineWidth-len(lead)) {
		t.printf("%s%s", lead, t.paint(incidentColours[h.Tone], line))
		lead = strings.Repeat(" ", len(lead))
	}
}

func (t *timeline) attempt(a *record.Attempt) {
	t.turnTo(heading{a.WebhookID, a.EventID, a.EventType, a.DeliveryID, a.Sequence})
	label, next, colour := fmt.Sprintf("attempt %d", a.Attempt), a.Next(), text.Red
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
	case simulated: // not red, since the receiver did nothing wrong
		colour = text.Yellow
	case a.Outcome == record.Succeeded || a.Outcome == record.Right:
		colour = text.Green
		if !a.Extra() {
			t.last = ""
		}
	default:
		explanation = cmp.Or(a.Detail, diagnosis.Gist(a.Response))
		if failure := answer + "\n" + explanation; failure != t.last {
			t.last = failure
			break
		}
		explanation = ""
		if a.Attempt > 1 && !a.Extra() && t.lastShown == answer {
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
		t.printf("      %s", t.paint(text.Dim, "expected "+text.Safe(a.Expected)))
	}
}
