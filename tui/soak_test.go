package tui

import (
	"fmt"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestASoakShowsItsProgressAndThenItsResults(t *testing.T) {
	s := newStage(t, "soak", nil)
	s.add(&record.Soak{Phase: record.Searching, ForS: 60, LeftS: 30, Histories: 4, Events: 50, Faults: 9})
	s.shows("", "■■■■■□□□□□", "4 histories, 50 events, 9 faults, 30s left", "tab results")
	s.add(&record.Soak{Phase: record.Shrinking, LeftS: 50, Steps: 12, Replays: 3})
	s.shows("", "12 steps after 3 replays")
	s.add(&record.Result{ID: "soak/histories", Status: record.Fail}, &record.Summary{Verdict: record.VerdictFailed})
	s.shows("", "✗ fail", "tab requests")
}

func TestASoakHoldsFewRowsAndWebhooks(t *testing.T) {
	b := newBoard()
	b.add(&record.Run{Command: "soak"}, b.latest().clock.since)
	for n := range int64(3 * maxSoakDeliveries) {
		a := &record.Attempt{WebhookID: fmt.Sprint(n), DeliveryID: n, Scenario: record.ByControl, Status: 204, Outcome: record.Right}
		b.add(a, b.latest().clock.since)
	}
	if r := b.latest(); len(r.Deliveries) > maxSoakDeliveries || len(r.Webhooks) > maxSoakDeliveries {
		t.Errorf("%d rows, %d webhooks", len(r.Deliveries), len(r.Webhooks))
	}
}
